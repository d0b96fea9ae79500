"""What recording costs, and how much of it uncork keeps up with."""
import os
import pathlib
import re
import statistics
import subprocess
import time
from typing import Iterator

from harness import Bench, Command, Figure, benchmark


def recorded(bench: Bench, *arguments: object) -> tuple[int, int]:
    """Records, and returns the samples that were written and those that were lost."""
    summary = subprocess.run([bench.uncork, "record", "-f", *map(str, arguments)], check=True,
                             cwd=bench.folder, text=True, capture_output=True).stderr
    found = re.search(r"wrote (\d+) samples .* (\d+) lost", summary)
    assert found, summary
    return int(found[1]), int(found[2])


@benchmark
def record_cost(bench: Bench) -> Iterator[Figure]:
    """A machine's speed drifts by more than the target within ten seconds. So uncork's own CPU time
    is taken from long runs, and the slowing of the program from many pairs of short ones."""
    program = bench.build("examples/known_split.c")
    rounds_a_second = 100 / bench.cost([program, 100]).cpu
    record: Command = [bench.uncork, "record", "-f", "--"]
    stackless: Command = [bench.uncork, "record", "-f", "--no-call-graph", "--"]

    def run(prefix: Command, seconds: float) -> tuple[float, float]:
        """The CPU time of the program, and of all together."""
        script = f"TIMEFORMAT='%U %S'; (time {program} {round(seconds * rounds_a_second)}) 2>used"
        whole = bench.cost([*prefix, "bash", "-c", script]).cpu
        return sum(map(float, (bench.folder / "used").read_text().split())), whole

    own = statistics.median(whole / used - 1 for used, whole in (run(record, 10) for _ in range(3)))
    turns = [[run(prefix, 0.4)[0] for prefix in (record, [], stackless)] for _ in range(41)]
    slowing, floor = (statistics.median(turn[i] / turn[1] - 1 for turn in turns) for i in (0, 2))
    yield Figure("CPU added by recording", 100 * ((1 + slowing) * (1 + own) - 1), "%", at_most=3,
                 detail=f"{100 * own:.2f}% in uncork and {100 * slowing:.2f}% in the program, "
                        f"which samples without stacks slow by {100 * floor:.2f}%")


@benchmark
def busy_cores(bench: Bench) -> Iterator[Figure]:
    """Twice as many programs as CPUs, with stacks of 100 frames."""
    program = bench.build("examples/known_split.c")
    script = f"timeout 10 {program} 100000 100 & " * 2 * len(os.sched_getaffinity(0)) + "wait"
    samples, lost = recorded(bench, "sh", "-c", script)
    yield Figure("every core busy", lost, "samples lost", at_most=0, detail=f"{samples} written")
    samples, lost = recorded(bench, "-m", "256K", "sh", "-c", script)
    yield Figure("the same with rings of 256 KB", 100 * lost / (samples + lost), "% lost")


def seconds_by_thread(pid: int) -> dict[str, float]:
    return {(task / "comm").read_text().strip():
            int((task / "schedstat").read_text().split()[0]) / 1e9
            for task in pathlib.Path(f"/proc/{pid}/task").iterdir()}


@benchmark
def sample_rate(bench: Bench) -> Iterator[Figure]:
    """Each stage's capacity, from its CPU time at 20 kHz. With frame pointers the pipeline unwinds
    nothing, so what it does then is the part that only one thread can do."""
    program = bench.build("examples/known_split.c", "-fno-omit-frame-pointer")
    rate, seconds = 20000, 3

    def capacities(stacks: str) -> dict[str, float]:
        command = [bench.uncork, "record", "-qf", "-F", rate, "--call-graph", stacks, "--",
                   "timeout", seconds + 2, program, 100000, 25]
        with subprocess.Popen(list(map(str, command)), cwd=bench.folder,
                              env={**os.environ, "UNCORK_THREADS": "1"}) as recorder:
            time.sleep(1)
            before = seconds_by_thread(recorder.pid)
            time.sleep(seconds)
            return {name: rate * seconds / (used - before[name]) for name, used
                    in seconds_by_thread(recorder.pid).items() if used > before[name]}

    unwinding = capacities("dwarf")
    for stage, samples, cpus in (
            ("a thread that drains", unwinding[bench.uncork.name], 16),
            ("a thread that unwinds 30 frames", unwinding["uncork-pipeline"], 32),
            ("the thread that orders and writes", capacities("fp")["uncork-pipeline"], 256)):
        yield Figure(stage, samples / 999 / cpus, f"times the samples of {cpus} CPUs", at_least=1,
                     detail=f"{samples:.0f} a second")

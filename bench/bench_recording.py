"""What recording costs, and how much of it uncork keeps up with."""
import os
import pathlib
import re
import signal
import statistics
import subprocess
import time
from typing import Iterator

from harness import Bench, Command, Figure, benchmark

TURN_SECONDS = 0.4  # each stop wakes all of uncork's threads, so shorter turns add to its cost


def recorded(bench: Bench, *arguments: object) -> tuple[int, int]:
    """Records, and returns the samples that were written and those that were lost."""
    summary = subprocess.run([bench.uncork, "record", "-f", *map(str, arguments)], check=True,
                             cwd=bench.folder, text=True, capture_output=True).stderr
    found = re.search(r"wrote (\d+) samples .* (\d+) lost", summary)
    assert found, summary
    return int(found[1]), int(found[2])


def cpu_in_turns(bench: Bench, commands: list[Command]) -> list[float]:
    """A machine's speed drifts by more than the target within ten seconds. So the commands take
    short turns, while the others are stopped with all their processes."""
    waiting = {}
    for index, command in enumerate(commands):
        waiting[index] = subprocess.Popen(list(map(str, command)), cwd=bench.folder,
                                          stdout=subprocess.DEVNULL, process_group=0)
        os.killpg(waiting[index].pid, signal.SIGSTOP)
    used = [0.0] * len(commands)
    while waiting:
        for index, process in list(waiting.items()):
            os.killpg(process.pid, signal.SIGCONT)
            time.sleep(TURN_SECONDS)
            os.killpg(process.pid, signal.SIGSTOP)
            ended, status, usage = os.wait4(process.pid, os.WNOHANG)
            if ended:
                waiting.pop(index).returncode = status
                used[index] = 0 if status else usage.ru_utime + usage.ru_stime
    if not all(used):
        raise RuntimeError(f"{commands[used.index(0)]} failed")
    return used


@benchmark
def record_cost(bench: Bench) -> Iterator[Figure]:
    program = bench.build("examples/known_split.c")
    bare: Command = [program, round(10 * 100 / bench.cost([program, 100]).cpu)]
    record: Command = [bench.uncork, "record", "-qf", "--", *bare]
    stackless: Command = [bench.uncork, "record", "-qfo", "flat", "--no-call-graph", "--", *bare]
    runs = [cpu_in_turns(bench, [bare, record, stackless]) for _ in range(5)]
    total, floor = ([100 * (run[i] / run[0] - 1) for run in runs] for i in (1, 2))
    stacks = [whole - flat for whole, flat in zip(total, floor)]

    def spread(values: list[float]) -> str:
        return f"{min(values):.2f} to {max(values):.2f} in {len(values)} runs"
    # The kernel's timer interrupt costs what the host makes it cost, so only the rest has a target.
    yield Figure("CPU added by recording", statistics.median(total), "%",
                 detail=f"{spread(total)}; {statistics.median(floor):.2f}% without stacks")
    yield Figure("CPU added by stacks", statistics.median(stacks), "points", at_most=2,
                 detail=spread(stacks))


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

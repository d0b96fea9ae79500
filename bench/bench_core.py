"""The cost of counting and recording, and the quality of stacks."""
import json
import os
import shutil
import statistics
import subprocess
from typing import Iterator

from harness import ROOT, Bench, Command, Figure, Skip, benchmark

WORKLOADS = ROOT / "bench/workloads"


def python_with_dwarf() -> str:
    """Distributions strip theirs; one built from source, as by pyenv, is the hard case."""
    name = os.environ.get("BENCH_PYTHON") or shutil.which("python3") or "python3"
    path, runtime = subprocess.check_output(
        [name, "-c", "import sys; print(sys.executable); print(next((line.split()[-1] for line in "
         "open('/proc/self/maps') if 'libpython' in line), sys.executable))"],
        text=True).splitlines()
    if b".debug_info" not in subprocess.check_output(["readelf", "-S", runtime]):
        raise Skip(f"{path} has no debug information; name a CPython that has in BENCH_PYTHON")
    return path


def folded_samples(bench: Bench, recording: str) -> dict[str, int]:
    lines = bench.output([bench.uncork, "export", "-i", recording]).splitlines()
    return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}


def stack_quality(bench: Bench, name: str, command: Command) -> Iterator[Figure]:
    bench.output([bench.uncork, "record", "-f", "--", *command])
    stacks = folded_samples(bench, "perf.data")
    samples = sum(stacks.values())
    cut = sum(count for stack, count in stacks.items() if ";[truncated]" in stack)
    yield Figure(f"{name}: whole stacks", 100 * (samples - cut) / samples, "%", at_least=99,
                 detail=f"{samples} samples")
    yield Figure(f"{name}: size", (bench.folder / "perf.data").stat().st_size / samples,
                 "bytes a sample", at_most=400 if name == "CPython" else None)


@benchmark
def python_stacks(bench: Bench) -> Iterator[Figure]:
    yield from stack_quality(bench, "CPython",
                             [python_with_dwarf(), WORKLOADS / "interpreter.py", 50])


@benchmark
def compiler_stacks(bench: Bench) -> Iterator[Figure]:
    yield from stack_quality(bench, "g++", ["g++", "-O2", "-c", WORKLOADS / "compile_me.cpp"])


@benchmark
def record_cost(bench: Bench) -> Iterator[Figure]:
    """A machine's speed drifts by more than the target within ten seconds. So uncork's own CPU time
    is taken from long runs, and the slowing of the program from many pairs of short ones."""
    program = bench.build("examples/known_split.c")
    rounds_a_second = 100 / bench.cost([program, 100]).cpu
    record: Command = [bench.uncork, "record", "-f", "--"]

    def run(prefix: Command, seconds: float) -> tuple[float, float]:
        """The CPU time of the program, and of all together."""
        script = f"TIMEFORMAT='%U %S'; (time {program} {round(seconds * rounds_a_second)}) 2>used"
        whole = bench.cost([*prefix, "bash", "-c", script]).cpu
        return sum(map(float, (bench.folder / "used").read_text().split())), whole

    own = statistics.median(whole / used - 1 for used, whole in (run(record, 10) for _ in range(3)))
    slowing = statistics.median(run(record, 0.4)[0] / run([], 0.4)[0] - 1 for _ in range(41))
    yield Figure("CPU added by recording", 100 * ((1 + slowing) * (1 + own) - 1), "%", at_most=4,
                 detail=f"{100 * slowing:.2f}% in the program, {100 * own:.2f}% in uncork")


@benchmark
def stat_start(bench: Bench) -> Iterator[Figure]:
    """Timed by hyperfine, since Python's own start of a process would be a fifth of the result."""
    commands = [f"{tool} stat -e task-clock true"
                for tool in (bench.uncork, bench.peer("perf-6.12"))]
    bench.output(["hyperfine", "--shell=none", "--warmup=3", "--runs=30", "--export-json=times",
                  *commands * 5])
    results = json.loads((bench.folder / "times").read_text())["results"]
    ours, theirs = (statistics.median(time for run in results[turn::2] for time in run["times"])
                    for turn in (0, 1))
    yield Figure("stat -e task-clock true", theirs / ours, "times as fast as perf's", at_least=8,
                 detail=f"{1e3 * ours:.1f} ms against {1e3 * theirs:.1f} ms")

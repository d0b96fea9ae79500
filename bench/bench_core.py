"""The cost of counting and recording, and the quality of stacks."""
import json
import os
import shutil
import subprocess
from typing import Iterator

from harness import ROOT, Bench, Command, Figure, Skip, Timing, benchmark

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
    lines = bench.output([bench.uncork, "export", "--samples-only", "-i", recording]).splitlines()
    return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}


def perf_stack_quality(bench: Bench, command: Command) -> tuple[float, float]:
    """The share of whole stacks and the bytes a sample, with perf's own unwinding."""
    perf = bench.peer("perf-6.12")
    bench.output([perf, "record", "-N", "--no-bpf-event", "-F", 999, "--call-graph", "dwarf",
                  "-o", "theirs", "--", *command])
    stacks = bench.output([perf, "script", "-i", "theirs", "--no-inline", "-F", "ip,sym"]
                          ).strip().split("\n\n")
    whole = sum(stack.endswith(("_start", "_dl_start_user")) for stack in stacks)
    return 100 * whole / len(stacks), (bench.folder / "theirs").stat().st_size / len(stacks)


def stack_quality(bench: Bench, name: str, command: Command) -> Iterator[Figure]:
    their_share, their_size = perf_stack_quality(bench, command)
    bench.output([bench.uncork, "record", "-f", "--", *command])
    stacks = folded_samples(bench, "perf.data")
    samples = sum(stacks.values())
    cut = sum(count for stack, count in stacks.items() if ";[truncated]" in stack)
    yield Figure(f"{name}: whole stacks", 100 * (samples - cut) / samples, "%", at_least=99,
                 detail=f"{samples} samples; perf: {their_share:.1f}%")
    yield Figure(f"{name}: size", (bench.folder / "perf.data").stat().st_size / samples,
                 "bytes a sample", at_most=400 if name == "CPython" else None,
                 detail=f"perf: {their_size:.0f}")


@benchmark
def python_stacks(bench: Bench) -> Iterator[Figure]:
    yield from stack_quality(bench, "CPython",
                             [python_with_dwarf(), WORKLOADS / "interpreter.py", 50])


@benchmark
def compiler_stacks(bench: Bench) -> Iterator[Figure]:
    yield from stack_quality(bench, "g++", ["g++", "-O2", "-c", WORKLOADS / "compile_me.cpp"])


@benchmark
def compressed_size(bench: Bench) -> Iterator[Figure]:
    """The names take as much room in a short recording as in a long one."""
    for rate, target in (4000, 40), (999, None):
        bench.output([bench.uncork, "record", "-f", "-z", "-F", rate, "--", python_with_dwarf(),
                      WORKLOADS / "interpreter.py", 50])
        samples = sum(folded_samples(bench, "perf.data").values())
        yield Figure(f"CPython with -z at {rate} Hz",
                     (bench.folder / "perf.data").stat().st_size / samples, "bytes a sample",
                     at_most=target, detail=f"{samples} samples")


def start_up(bench: Bench, ours: str, theirs: str, turns: int, target: float) -> Figure:
    """Timed by hyperfine, since Python's own start of a process would be a fifth of the result."""
    commands = [f"{bench.uncork} {ours}", f"{bench.peer('perf-6.12')} {theirs}"]
    bench.output(["hyperfine", "--shell=none", "--warmup=2", "--runs=5", "--export-json=times",
                  *commands * turns])
    results = json.loads((bench.folder / "times").read_text())["results"]
    uncork, perf = (Timing([time for run in results[turn::2] for time in run["times"]])
                    for turn in (0, 1))
    return Figure(ours, perf.median / uncork.median, "times as fast as perf", at_least=target,
                  detail=f"{uncork} against {perf}")


@benchmark
def stat_start(bench: Bench) -> Iterator[Figure]:
    yield start_up(bench, "stat -e task-clock true", "stat -e task-clock true", turns=60,
                   target=8)


@benchmark
def record_start(bench: Bench) -> Iterator[Figure]:
    yield start_up(bench, "record --no-embed true", "record -N --no-bpf-event true", turns=20,
                   target=5)

"""What --heap costs, and how near it comes to heaptrack's exact figures."""
import collections
import glob
import os
import re
import shutil
import statistics
import subprocess
import time
from typing import Iterator

from bench_flight import footprint
from bench_outer_stacks import as_user
from bench_recording import cpu_in_turns, recorded
from harness import ROOT, Bench, Command, Figure, Skip, benchmark

WORKLOADS = ROOT / "bench/workloads"
SITE_DEPTH = 4
PAGE = 4096
Site = tuple[int, ...]


def programs(bench: Bench, scale: int) -> dict[str, Command]:
    """With a scale of 15 they take three to ten seconds."""
    os.environ["PYTHONMALLOC"] = "malloc"
    for name in "queries.sql", "interpreter.py":
        shutil.copy(WORKLOADS / name, bench.folder)
    bench.output(["g++", "-E", WORKLOADS / "compile_me.cpp", "-o", "input.ii"])
    compiler = bench.output(["g++", "-print-prog-name=cc1plus"]).strip()
    return {
        "cc1plus": [compiler, "-quiet", "-O1", "-fpreprocessed", "input.ii", "-o", os.devnull],
        "sqlite3": [bench.peer("sqlite3"), ":memory:", f".parameter set @rows {100_000 * scale}",
                    ".read queries.sql"],
        "Python": ["/usr/bin/python3", "interpreter.py", scale ** 2],
    }


def jemalloc() -> str:
    found = glob.glob("/usr/lib/*/libjemalloc.so.2")
    if not found:
        raise Skip("jemalloc is not installed")
    return f"LD_PRELOAD={found[0]}"


@benchmark
def heap_cost(bench: Bench) -> Iterator[Figure]:
    """As an ordinary user. jemalloc's profiler is held against jemalloc without it, which is faster
    than glibc."""
    uncork = as_user(bench)
    try:
        for name, bare in programs(bench, 15).items():
            commands: list[Command] = [
                bare, [*uncork, "record", "-qf", "--heap", "--", *bare],
                ["env", jemalloc(), *bare],
                ["env", jemalloc(), "MALLOC_CONF=prof:true,prof_final:true", *bare]]
            runs = [cpu_in_turns(bench, commands) for _ in range(5)]
            ratios = sorted(run[1] / run[0] for run in runs)
            profiler = statistics.median(run[3] / run[2] for run in runs)
            exact = bench.cost([bench.peer("heaptrack"), "--raw", "-o", "exact", *bare]).cpu
            alone = statistics.median(run[0] for run in runs)
            yield Figure(f"--heap on {name}: CPU", statistics.median(ratios), "times the bare run",
                         at_most=1.08,
                         detail=f"{ratios[0]:.3f} to {ratios[-1]:.3f} in {len(runs)} runs of "
                                f"{alone:.1f} s; jemalloc's profiler {profiler:.2f}, heaptrack "
                                f"{exact / alone:.1f}")
    finally:
        os.environ.pop("PYTHONMALLOC", None)


@benchmark
def heap_unsampled(bench: Bench) -> Iterator[Figure]:
    program = bench.build("bench/workloads/allocation_pairs.c")
    shimmed: Command = [bench.uncork, "record", "-qf", "--heap=1T", "-F", 1, "--", program]
    runs = [[float(bench.output(command)) for command in ([program], shimmed)] for _ in range(9)]
    bare, measured = (min(times) for times in zip(*runs))
    yield Figure("--heap: a malloc and its free, not sampled", measured - bare, "ns more",
                 at_most=3, detail=f"{measured:.1f} ns against {bare:.1f} ns")


def exact_sites(bench: Bench, command: Command) -> collections.Counter[Site]:
    """A site is where its innermost calls lie within their pages, which is so in every run."""
    bench.output([bench.peer("heaptrack"), "--raw", "-o", "exact", *command])
    traces: list[Site] = [()]
    sites: collections.Counter[Site] = collections.Counter()
    with subprocess.Popen(["zstd", "-dc", next(bench.folder.glob("exact.raw.*"))],
                          stdout=subprocess.PIPE) as unpacking:
        for line in unpacking.stdout or ():
            if line.startswith(b"+"):
                _, size, trace, _ = line.split()
                sites[traces[int(trace, 16)]] += int(size, 16)
            elif line.startswith(b"t"):
                _, call, parent = line.split()
                traces.append((int(call, 16) % PAGE, *traces[int(parent, 16)][:SITE_DEPTH - 1]))
    return sites


def sampled_sites(bench: Bench, command: Command) -> collections.Counter[Site]:
    bench.output([bench.uncork, "record", "-qf", "--heap", "--", *command])
    text = bench.output([bench.uncork, "script", "--event", "heap", "--native", "--no-inline",
                         "-F", "period,ip,dso"])
    sites: collections.Counter[Site] = collections.Counter()
    for sample in text.strip().split("\n\n"):
        leaf, *callers = (int(address, 16) for address, binary
                          in re.findall(r"\t *(\w+) \((.*)\)", sample)
                          if not re.search(r"\.py$|^<", binary))
        calls = leaf, *(address - 1 for address in callers[:SITE_DEPTH - 1])
        sites[tuple(call % PAGE for call in calls)] += int(sample.split()[0])
    return sites


@benchmark
def heap_shares(bench: Bench) -> Iterator[Figure]:
    """Of the bytes allocated. heaptrack does not see mmap, so sites that it lacks are left out."""
    try:
        for name, command in programs(bench, 3).items():
            exact, sampled = exact_sites(bench, command), sampled_sites(bench, command)
            whole = sum(sampled[site] for site in exact)
            errors = [100 * abs(sampled[site] / whole - size / exact.total())
                      for site, size in exact.most_common(10)]
            yield Figure(f"--heap on {name}: worst share of the ten largest sites", max(errors),
                         "points off", at_most=3,
                         detail=f"{whole / 2**20:.0f} MB estimated, of {exact.total() / 2**20:.0f}")
    finally:
        os.environ.pop("PYTHONMALLOC", None)


@benchmark
def heap_flood(bench: Bench) -> Iterator[Figure]:
    program = bench.build("tests/programs/heap.c", "-D_GNU_SOURCE")
    for option, rounds in ("--heap", 100_000), ("--heap=1", 1000):
        start = time.monotonic()
        written, lost = recorded(bench, option, "--", program, "churn", rounds)
        yield Figure(f"{option}: a loop that only allocates", lost, "samples lost", at_most=0,
                     detail=f"{written} written in {time.monotonic() - start:.1f} s")


@benchmark
def heap_memory(bench: Bench) -> Iterator[Figure]:
    """A program that frees all that it allocates, for a minute."""
    program = bench.build("tests/programs/heap.c", "-D_GNU_SOURCE")
    for options in map(str.split, ["", "--flight 2s", "--switch-output=5s --switch-max-files 2"]):
        command: Command = [bench.uncork, "record", "-qf", "--heap=8M", *options, "--", program,
                            "churn", 2**31 - 1]
        with subprocess.Popen(list(map(str, command)), cwd=bench.folder) as run:
            try:
                early, late = (least_footprint(run.pid, after) for after in (10, 30))
            finally:
                run.terminate()
        yield Figure(f"{' '.join(['--heap', *options[:1]])}: growth of uncork's memory",
                     late - early, "MB", at_most=2, detail=f"{early:.1f} MB, then {late:.1f} MB")
        for path in bench.folder.glob("perf.data*"):
            path.unlink()


def least_footprint(pid: int, after: float) -> float:
    """Over ten seconds, since buffers come and go."""
    time.sleep(after)
    looks = []
    for _ in range(50):
        looks.append(footprint(pid)[0])
        time.sleep(0.2)
    return min(looks)

"""Python's own frames: their cost, beside that of py-spy and austin, and how right they are."""
import json
import os
import pathlib
import re
import shutil
import statistics
import subprocess
import time
from typing import Iterator

from bench_outer_stacks import as_user
from bench_recording import cpu_in_turns
from harness import PEERS, ROOT, Bench, Command, Figure, Skip, benchmark

INSTALLED = PEERS.parent.with_name("uncork-pythons")
SECONDS = 8


def installed(path: str) -> pathlib.Path:
    if not (INSTALLED / path).exists():
        raise Skip(f"{INSTALLED / path} is missing; scripts/install-pythons installs it")
    return INSTALLED / path


def pythons(bench: Bench, *versions: str) -> Iterator[tuple[str, pathlib.Path]]:
    """Debian's, and copies of others that an ordinary user can reach."""
    yield "Debian's", pathlib.Path("/usr/bin/python3")
    for version in versions:
        folder = shutil.copytree(installed(version), bench.folder / version, symlinks=True)
        yield version, folder / "bin/python3"


def workload(bench: Bench, name: str) -> str:
    return str(shutil.copy(ROOT / "bench/workloads" / name, bench.folder))


def lasting(bench: Bench, python: pathlib.Path, name: str, seconds: float) -> Command:
    """A workload, with as many rounds as take that much CPU time."""
    script = workload(bench, name)
    return [python, script, round(seconds * 10 / bench.cost([python, script, 10]).cpu)]


def cpu_when_attached(bench: Bench, command: Command, peer: Command) -> float:
    """Of both. A peer that starts the command itself does not wait for it, which hides its time."""
    target = subprocess.Popen(list(map(str, command)), cwd=bench.folder)
    time.sleep(0.05)
    # py-spy at times stops for good, with the program. Its output is then missing.
    limited = ["timeout", "--foreground", "-sKILL", "60", *map(str, peer), str(target.pid)]
    watcher = subprocess.Popen(limited, cwd=bench.folder,
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    used = 0.0
    for process in target, watcher:
        _, process.returncode, usage = os.wait4(process.pid, 0)
        used += usage.ru_utime + usage.ru_stime
    return used


def cost_of_peers(bench: Bench, command: Command) -> str:
    peers: dict[str, Command] = {
        "py-spy --native": [installed("peers/bin/py-spy"), "record", "--native", "-r", 999, "-f",
                            "raw", "-o", "peer.txt", "-p"],
        "austin": [installed("peers/bin/austin"), "-i", 1001, "-o", "peer.txt", "-p"]}
    costs = []
    for name, peer in peers.items():
        (bench.folder / "peer.txt").write_text("")
        ratio = cpu_when_attached(bench, command, peer) / bench.cost(command).cpu
        has_worked = "<module>" in (bench.folder / "peer.txt").read_text(errors="replace")
        costs.append(f"{name} {ratio:.2f}" if has_worked else f"{name} failed")
    return ", ".join(costs)


@benchmark
def python_cost(bench: Bench) -> Iterator[Figure]:
    uncork = as_user(bench)
    for version, python in pythons(bench, "3.13"):
        for name in "calls.py", "interpreter.py":
            bare = lasting(bench, python, name, SECONDS)
            commands: list[Command] = [[*uncork[:-1], *bare],
                                       [*uncork, "record", "-qf", "-F", 999, "--", *bare]]
            ratios = [with_it / without for without, with_it in
                      (cpu_in_turns(bench, commands) for _ in range(3))]
            yield Figure(f"CPU of {name} with Python's frames, {version}",
                         statistics.median(ratios), "times", at_most=1.08,
                         detail=f"{min(ratios):.3f} to {max(ratios):.3f} in 3 runs; "
                                f"{cost_of_peers(bench, lasting(bench, python, name, 4))}")


def record_stacks(bench: Bench, command: Command) -> dict[str, int]:
    uncork = as_user(bench)
    bench.output([*uncork, "record", "-qf", "-F", 999, "--", *command])
    folded = bench.output([*uncork, "export", "--format", "folded", "--samples-only"])
    return {stack: int(count) for stack, _, count in
            (line.rpartition(" ") for line in folded.splitlines())}


def count(stacks: dict[str, int], pattern: str) -> int:
    return sum(samples for stack, samples in stacks.items() if re.search(pattern, stack))


def as_shares(weights: dict[str, int]) -> dict[str, float]:
    return {name: 100 * weight / sum(weights.values()) for name, weight in weights.items()}


def known_share(stacks: dict[str, int], name: str, version: str) -> Figure:
    total = sum(stacks.values())
    known = count(stacks, r"\.py\)|\(<frozen ")
    return Figure(f"samples with their Python stack, {name}, {version}", 100 * known / total, "%",
                  at_least=98, detail=f"of all {total}, the interpreter's start and end included")


@benchmark
def python_frames(bench: Bench) -> Iterator[Figure]:
    for version, python in pythons(bench, "3.9", "3.13", "3.14t"):
        stacks = record_stacks(bench, lasting(bench, python, "interpreter.py", SECONDS))
        yield known_share(stacks, "interpreter.py", version)
        stacks = record_stacks(bench, [python, workload(bench, "short_functions.py"), SECONDS])
        yield known_share(stacks, "short_functions.py", version)

        native = count(stacks, r"\.py\);.*(deflate|crc32)")
        right = count(stacks, r";packs \([^;]*;.*deflate|;sums \([^;]*;.*crc32")
        yield Figure(f"native work under the wrong Python function, {version}",
                     100 * (1 - right / native), "%", at_most=0.2, detail=f"of {native} samples")
        # The other two may spend time in the kernel, where an ordinary user gets no samples.
        times = json.loads((bench.folder / "times.json").read_text())
        timed = as_shares({name: times[name] for name in ("half", "third", "fifth")})
        found = as_shares({name: count(stacks, rf";{name} \(short_functions") for name in timed})
        yield Figure(f"error in a known split among functions of 0.1 ms, {version}",
                     max(abs(found[name] - timed[name]) for name in timed), "points", at_most=3,
                     detail=", ".join(f"{found[name]:.1f}% for {timed[name]:.1f}%"
                                      for name in timed))

"""Node's own frames, attached to real programs: how whole, how right, and at what cost."""
import collections
import dataclasses
import json
import os
import pathlib
import re
import shutil
import statistics
import subprocess
from typing import Iterator, Optional

from bench_outer_stacks import as_user
from harness import PEERS, ROOT, Bench, Command, Figure, Skip, benchmark

INSTALLED = PEERS.parent.with_name("uncork-nodes")
MODULES = pathlib.Path("/usr/share/nodejs")
VERSIONS = os.environ.get("UNCORK_NODES", "20 24 26").split()
ROUNDS = 5
REQUESTS = 60000
JAVASCRIPT = re.compile(r"(.*) \(([^ ()]*?)(?::\d+)?\)")
UNNAMED = re.compile(r"\[unknown.*|\[JIT\].*|\[(lib)?node[.\w]*\]")
UNSEEN_BY_V8 = re.compile("Heap::CollectGarbage|node::profiler::")  # the second writes its profile


@dataclasses.dataclass
class Workload:
    name: str
    arguments: Command
    load: Optional[str] = None  # the program that sends it requests


def install(bench: Bench, version: str) -> Command:
    """A copy that an ordinary user can reach."""
    if not (INSTALLED / version).exists():
        raise Skip(f"Node {version} is missing; scripts/install-nodes installs it")
    folder = shutil.copytree(INSTALLED / version, bench.folder / version, symlinks=True)
    return [*as_user(bench)[:-1], "env", "OPENSSL_CONF=", folder / "bin/node"]


def run(bench: Bench, node: Command, workload: Workload, *record: str) -> float:
    """Returns the CPU time of the program and of uncork, without that of the load."""
    def start(command: Command) -> subprocess.Popen[bytes]:
        return subprocess.Popen(list(map(str, command)), cwd=bench.folder, stdout=subprocess.PIPE)

    measured = [target := start([*node, *workload.arguments])]
    assert target.stdout
    port = target.stdout.readline().decode().strip()
    if record:
        measured.append(start([*record, "-qf", "-F", 999, "-p", target.pid]))
    load = start([workload.load, "-t1", "-c8", "-d1000",
                  f"http://127.0.0.1:{port}/rows?least=0.5"]) if workload.load else None
    target.stdout.read()
    used = 0.0
    for process in measured:
        _, process.returncode, usage = os.wait4(process.pid, 0)
        used += usage.ru_utime + usage.ru_stime
    if load:
        load.kill()
        load.wait()
    return used


def read_stacks(bench: Bench, *options: str) -> list[tuple[list[str], int]]:
    folded = bench.output([bench.uncork, "export", "-f", "--format", "folded", *options])
    return [(stack.split(";")[1:], int(count)) for stack, _, count in
            (line.rpartition(" ") for line in folded.splitlines())]


def as_shares(counts: collections.Counter[str]) -> dict[str, float]:
    return {name: 100 * count / counts.total() for name, count in counts.items()}


def own_shares(stacks: list[tuple[list[str], int]], files: set[str]) -> dict[str, float]:
    """As V8 counts: native code for the function that called it, and the collector for none."""
    counts: collections.Counter[str] = collections.Counter()
    for frames, count in stacks:
        functions = [found for frame in frames
                     if (found := JAVASCRIPT.fullmatch(frame)) and found[2] in files]
        if functions and not any(map(UNSEEN_BY_V8.search, frames)):
            counts[f"{functions[-1][1]} ({functions[-1][2]})"] += count
    return as_shares(counts)


def shares_by_v8(profile: pathlib.Path) -> tuple[dict[str, float], set[str]]:
    nodes = {node["id"]: node for node in json.loads(profile.read_text())["nodes"]}
    counts: collections.Counter[str] = collections.Counter()
    files = set()
    waiting = [(min(nodes), "")]
    while waiting:
        number, function = waiting.pop()
        frame = nodes[number]["callFrame"]
        if frame["url"]:
            files.add(file := os.path.basename(frame["url"]))
            function = f"{frame['functionName'] or '(anonymous)'} ({file})"
        counts[function] += nodes[number]["hitCount"]
        waiting += [(child, function) for child in nodes[number].get("children", [])]
    del counts[""]
    return as_shares(counts), files


def measure(bench: Bench, workload: Workload) -> Iterator[Figure]:
    for version in VERSIONS:
        node, name = install(bench, version), f"{workload.name}, Node {version}"
        ratios = [run(bench, node, workload, *map(str, as_user(bench)), "record") /
                  run(bench, node, workload) for _ in range(ROUNDS)]
        stacks = read_stacks(bench, "--samples-only")
        total = sum(count for _, count in stacks)
        whole = sum(count for frames, count in stacks if "[truncated]" not in frames)
        named = sum(count for frames, count in stacks if not any(map(UNNAMED.fullmatch, frames)))
        yield Figure(f"whole stacks, {name}", 100 * whole / total, "%", at_least=97,
                     detail=f"of {total} samples")
        yield Figure(f"samples with all of Node's frames named, {name}", 100 * named / total, "%",
                     at_least=97)

        profiled = [*node, "--cpu-prof", "--cpu-prof-name=v8.json"]
        peer = run(bench, profiled, workload) / run(bench, node, workload)
        yield Figure(f"CPU with uncork attached, {name}", statistics.median(ratios), "times",
                     at_most=1.10, detail=f"{min(ratios):.3f} to {max(ratios):.3f} in {ROUNDS} "
                                          f"runs; --cpu-prof {peer:.2f}")

        # V8 samples by the wall clock, so the kernel's time and the waits must count here too.
        run(bench, profiled, workload, str(bench.uncork), "record", "--off-cpu")
        (bench.folder / "perf.data").rename(bench.folder / "both.data")
        theirs, files = shares_by_v8(bench.folder / "v8.json")
        ours = own_shares(read_stacks(bench, "-i", "both.data"), files)
        hottest = {function for shares in (ours, theirs)
                   for function in sorted(shares, key=shares.__getitem__)[-10:]}
        gap, worst = max((abs(ours.get(each, 0) - theirs.get(each, 0)), each) for each in hottest)
        yield Figure(f"ten hottest functions against --cpu-prof, {name}", gap, "points", at_most=5,
                     detail=f"{worst}: {ours.get(worst, 0):.1f}% for {theirs.get(worst, 0):.1f}%")


@benchmark
def node_typescript(bench: Bench) -> Iterator[Figure]:
    """It checks the types in lodash and acorn."""
    if not (MODULES / "lodash/lodash.js").exists() or not (MODULES / "typescript").exists():
        raise Skip("node-typescript, node-lodash or node-acorn is not installed")
    (bench.folder / "ready.js").write_text("console.log()")
    yield from measure(bench, Workload("tsc", [
        "-r", "./ready.js", MODULES / "typescript/lib/tsc.js", "--allowJs", "--checkJs", "--noEmit",
        "--target", "es2020", MODULES / "lodash/lodash.js", MODULES / "acorn/dist/acorn.js"]))


@benchmark
def node_http(bench: Bench) -> Iterator[Figure]:
    server = shutil.copy(ROOT / "bench/workloads/http_server.js", bench.folder)
    yield from measure(bench, Workload("HTTP server", [server, REQUESTS], load=bench.peer("wrk")))

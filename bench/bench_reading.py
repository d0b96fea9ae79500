"""Reading perf's own recordings, against perf and samply.

Each command first runs once to have its answer compared and its heap measured, which also brings
the files into the page cache. Then all are timed in turn, with their output discarded.
"""
import collections
import json
import os
import re
import signal
import sys
from typing import Iterator, Mapping, Optional, TypeVar

from bench_core import WORKLOADS, python_with_dwarf
from harness import Bench, Command, Figure, Inspection, Timing, benchmark

ROUNDS = 9
# For comparing answers. Some builds of perf add parameters and return types to C++ names.
EXCERPT = "--no-demangle", "--time", "40%-45%"
Key = TypeVar("Key")
Stacks = collections.Counter[tuple[str, ...]]  # innermost first


def record(bench: Bench, *words: object, status: int = 0) -> str:
    """Returns the perf that made perf.data. Neither tool finds anything in ~/.debug for it."""
    perf = bench.peer("perf-6.12")
    # perf asks for the kernel's frames even of a user who may not see them, and is refused.
    frames = ["--user-callchains"] if os.geteuid() else []
    bench.output([perf, "record", "-N", "--no-bpf-event", *frames, "-o", "perf.data",
                  *map(str, words)], status)
    os.sync()
    return perf


def folded_stacks(text: str) -> Stacks:
    stacks: Stacks = collections.Counter()
    for line in text.splitlines():
        frames, count = line.rsplit(" ", 1)
        stacks[tuple(frames.replace(";[truncated]", "").split(";")[:0:-1])] += int(count)
    return stacks


def script_stacks(text: str) -> Stacks:
    """Without a name, a frame is its binary's, as in folded text."""
    def name(line: str) -> str:
        function, _, binary = line.split(maxsplit=1)[1][:-1].rpartition(" (")
        if function == "[unknown]":
            return f"[{os.path.basename(binary).strip('[]')}]"
        return function.rpartition("+0x")[0] or function
    names: dict[str, str] = {}
    return collections.Counter(
        tuple(names.get(line) or names.setdefault(line, name(line))
              for line in sample.split("\n")[1:]) for sample in text.split("\n\n")[:-1])


def innermost(stacks: Stacks, depth: int) -> Stacks:
    """Frames without a name count as equal, since the tools label generated code differently."""
    tops: Stacks = collections.Counter()
    for stack, count in stacks.items():
        tops[tuple("?" if name.startswith("[") else name for name in stack[:depth])] += count
    return tops


def report_rows(text: str) -> dict[str, float]:
    """Each row's first share, by thread, binary and function. Bare addresses count as one."""
    rows: dict[str, float] = collections.defaultdict(float)
    for share, cells in re.findall(r"^ +([\d.]+)% +(?:[\d.]+% +)?(\S.* \[[.k]\] .*)", text, re.M):
        rows[" ".join(cells.split()).partition(" 0x")[0]] += float(share)
    return rows


def check_agreement(what: str, ours: Mapping[Key, float], theirs: Mapping[Key, float],
                    least: float) -> str:
    """Not all can agree: perf misnames stubs, and each unwinder gives up in places of its own."""
    common = sum(min(weight, theirs.get(key, 0)) for key, weight in ours.items())
    share = 100 * common / max(sum(ours.values()), sum(theirs.values()), 1)
    if share < least:
        raise RuntimeError(f"uncork and its peer agree on only {share:.1f}% of {what}")
    return f"{share:.1f}% of {what} agree"


def check_count(what: str, ours: int, theirs: int) -> str:
    if ours != theirs or not ours:
        raise RuntimeError(f"uncork has {ours} {what}, and its peer {theirs}")
    return f"{ours} {what} in both"


def check_calls(bench: Bench, *flags: str) -> str:
    ours = folded_stacks(bench.output([bench.uncork, "export", *EXCERPT, *flags]))
    theirs = script_stacks(bench.output([bench.peer("perf-6.12"), "script", *EXCERPT, *flags]))
    return check_agreement("perf's innermost calls", innermost(ours, 2), innermost(theirs, 2), 85)


def compare(bench: Bench, name: str, ours: Command, peer: str, theirs: Command, target: float,
            agreement: str) -> Iterator[Figure]:
    own, other, cat = bench.race([ours, theirs, ["cat", "perf.data"]], ROUNDS)

    def describe(timing: Timing) -> str:
        return f"{timing}, {timing.median / cat.median:.1f} times cat"
    yield Figure(name, other.median / own.median, f"times as fast as {peer}", at_least=target,
                 detail=f"{describe(own)}, against {describe(other)}; {agreement}")


def compare_heaps(name: str, ours: Inspection, perf: Inspection) -> Figure:
    return Figure(f"{name}, peak heap", ours.heap / perf.heap, "of perf's", at_most=0.5,
                  detail=f"{ours.heap / 1e6:.1f} MB against {perf.heap / 1e6:.1f} MB")


def fold_against_samply(bench: Bench, name: str, script: Optional[Inspection],
                        target: float) -> Iterator[Figure]:
    """samply names nothing, so names are checked against perf, and the heap against `script`
    if that is given."""
    fold: Command = [bench.uncork, "export", "--format", "folded", "--no-inline"]
    # Unless told otherwise, samply would also spend time on gzip.
    samply: Command = [bench.peer("samply"), "import", "--save-only", "perf.data", "-o"]
    ours = bench.inspect(fold)
    stacks = folded_stacks(ours.text)
    bench.output([*samply, "samply.json"])
    threads = json.loads((bench.folder / "samply.json").read_text())["threads"]
    perf = bench.peer("perf-6.12")
    moments = bench.output([perf, "script", "-F", "tid,time", "--ns"]).splitlines()
    agreement = check_count("samples", stacks.total(), len(moments))
    # samply drops a sample that has the time of its thread's last one.
    check_count("samples at distinct times", len(set(moments)),
                sum(thread["samples"]["length"] for thread in threads))
    agreement += ", " + check_calls(bench, "--no-inline")
    yield from compare(bench, name, fold, "samply import", [*samply, os.devnull], target, agreement)
    if script:
        yield compare_heaps(name, ours, script)
    else:
        yield Figure(f"{name}, peak heap", ours.heap / 1e6, "MB", at_most=100,
                     detail=f"{len(stacks)} distinct stacks")


def fold_raw_stacks(bench: Bench, name: str, command: Command, target: float) -> Iterator[Figure]:
    perf = record(bench, "-F", 4000, "--call-graph", "dwarf", "--", *command)
    fold: Command = [bench.uncork, "export", "--format", "folded"]
    ours, theirs = bench.inspect(fold), bench.inspect([perf, "script"])
    own, other = folded_stacks(ours.text), script_stacks(theirs.text)
    agreement = check_count("samples", own.total(), other.total()) + ", " + check_calls(bench)
    yield from compare(bench, f"{name}: fold", fold, "perf script", [perf, "script"], target,
                       agreement)
    yield compare_heaps(f"{name}: fold", ours, theirs)
    yield from fold_against_samply(bench, f"{name}: fold --no-inline",
                                   bench.inspect([perf, "script", "--no-inline"]), target=2)


@benchmark
def read_interpreter(bench: Bench) -> Iterator[Figure]:
    yield from fold_raw_stacks(bench, "interpreter",
                               [python_with_dwarf(), WORKLOADS / "interpreter.py", 50], target=50)


@benchmark
def read_compiler(bench: Bench) -> Iterator[Figure]:
    yield from fold_raw_stacks(bench, "compiler",
                               ["g++", "-O2", "-c", WORKLOADS / "compile_me.cpp"], target=30)


def report_against_perf(bench: Bench, perf: str, flags: str, target: float) -> Iterator[Figure]:
    words = f"report --stdio --no-inline {flags}".split()
    name = f"million: {' '.join(words)}"
    ours, theirs = bench.inspect([bench.uncork, *words]), bench.inspect([perf, *words])
    own, other = (report_rows(bench.output([tool, *words, *EXCERPT]))
                  for tool in (str(bench.uncork), perf))
    agreement = check_agreement("the rows' shares", own, other, least=90)
    yield from compare(bench, name, [bench.uncork, *words], "perf", [perf, *words], target,
                       agreement)
    yield compare_heaps(name, ours, theirs)


def record_until(bench: Bench, size: str, *command: object) -> str:
    """How long a number of samples takes depends on the machine, so the size ends the recording."""
    pages = 1024 if os.geteuid() else 2048  # a user may lock less
    return record(bench, "-m", pages, "-F", 40000, "-g", "--max-size", size, "--", *command,
                  status=-signal.SIGTERM)


@benchmark
def read_many_stacks(bench: Bench) -> Iterator[Figure]:
    source = bench.folder / "many_stacks.c"
    source.write_text(bench.output([sys.executable, WORKLOADS / "many_stacks.py"]))
    program = bench.build(str(source), "-O1", "-fno-omit-frame-pointer")
    record_until(bench, "75M", program, 250000, 10**6)
    yield from fold_against_samply(bench, "many stacks: fold", None, target=6)


@benchmark
def read_million(bench: Bench) -> Iterator[Figure]:
    perf = record_until(bench, "265M", "node", WORKLOADS / "server_like.js", 10**9)
    script = "script", "--no-inline"
    ours, theirs = bench.inspect([bench.uncork, *script]), bench.inspect([perf, *script])
    yield from fold_against_samply(bench, "million: fold", theirs, target=10)
    yield from report_against_perf(bench, perf, "", target=50)
    yield from report_against_perf(bench, perf, "--no-children -g none", target=10)

    own, other = (innermost(script_stacks(bench.output([tool, *script, *EXCERPT])), depth=128)
                  for tool in (str(bench.uncork), perf))
    # perf drops the rare stack in which a wild frame pointer looks like one of the kernel's marks.
    agreement = check_agreement("the number of lines", {0: ours.lines}, {0: theirs.lines}, 99.99)
    agreement += ", " + check_agreement("the stacks", own, other, least=90)
    yield from compare(bench, "million: script --no-inline", [bench.uncork, *script], "perf",
                       [perf, *script], 20, agreement)
    yield compare_heaps("million: script --no-inline", ours, theirs)

"""Stacks beyond the kernel's copy: how many are whole, how many wrong, and what reading costs."""
import os
import pathlib
import re
import shutil
import statistics
from typing import Iterator

from bench_recording import cpu_in_turns
from harness import ROOT, Bench, Command, Figure, Skip, benchmark

SOURCES = ROOT / "tests/programs/stacks"
MILLISECONDS = 10000
CALLS = 15000  # a few seconds
# The kernel's copy alone, since a size that is given is a limit.
COPY_ONLY = ["--call-graph", "dwarf,65520"]
CRATES = 8


def as_user(bench: Bench) -> list[str]:
    """Returns the command that runs uncork as an ordinary user."""
    uncork = str(shutil.copy(bench.uncork, bench.folder))
    bench.folder.chmod(0o777)
    ordinary = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    return [*([] if os.geteuid() else ordinary), "env", f"HOME={bench.folder}", uncork]


def judge(bench: Bench, command: Command, *options: str) -> tuple[int, int, int]:
    """Returns the numbers of samples, of truncated stacks, and of leaves under the wrong root."""
    uncork = as_user(bench)
    bench.output([*uncork, "record", "-qf", *options, "--", *command])
    total = cut = wrong = 0
    folded = bench.output([*uncork, "export", "--format", "folded", "--samples-only"])
    for line in folded.splitlines():
        stack, _, count = line.rpartition(" ")
        leaf = re.search(r"leaf_(\d)", stack)
        total += int(count)
        if "[truncated]" in stack:
            cut += int(count)
        elif leaf and re.findall(r"root_(\d)", stack) != [leaf[1]]:
            wrong += int(count)
    return total, cut, wrong


def whole_and_right(bench: Bench, name: str, command: Command) -> Iterator[Figure]:
    total, cut, wrong = judge(bench, command)
    yield Figure(f"whole stacks, {name}", 100 * (1 - cut / total), "%", at_least=99,
                 detail=f"of {total} samples")
    yield Figure(f"wrong callers, {name}", 100 * wrong / total, "%", at_most=0.1)


def build_go(bench: Bench) -> pathlib.Path:
    program = bench.folder / "outer_go"
    bench.output([bench.peer("go"), "build", "-o", program, SOURCES / "outer.go",
                  SOURCES / "outer_cgo.go"])
    return program


@benchmark
def outer_stacks(bench: Bench) -> Iterator[Figure]:
    outer = bench.build("tests/programs/stacks/outer.c")
    yield from whole_and_right(bench, "250 KB deep", [outer, "deep-restless", MILLISECONDS])
    yield from whole_and_right(bench, "signal stack", [outer, "signal-restless", MILLISECONDS])
    outer_go = build_go(bench)
    yield from whole_and_right(bench, "cgo", [outer_go, "cgo", MILLISECONDS])
    yield from whole_and_right(bench, "Go's clock", [outer_go, "clock", MILLISECONDS])


def write_workspace(folder: pathlib.Path) -> None:
    """Crates of generic code and long expressions, on which rustc recurses as on real ones."""
    names = [f"part{number}" for number in range(CRATES)]
    (folder / "Cargo.toml").write_text(f"[workspace]\nmembers = {names}\n")
    for name in names:
        (folder / name / "src").mkdir(parents=True)
        (folder / name / "Cargo.toml").write_text(
            f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n')
        (folder / name / "src/lib.rs").write_text("".join(
            f"pub fn f{number}(v: Vec<u64>) -> std::collections::BTreeMap<u64, String> {{\n"
            "v.into_iter()" + f".map(|x| x * {number}).filter(|x| x % 3 > 0)" * 6 +
            '.map(|x| (x, format!("{}", x' + " ^ x >> 1" * 40 + "))).collect() }\n"
            for number in range(12)))


@benchmark
def cargo_build(bench: Bench) -> Iterator[Figure]:
    toolchain = pathlib.Path(bench.output([bench.peer("rustc"), "--print", "sysroot"]).strip())
    if not (toolchain / "bin/cargo").exists():
        raise Skip("cargo is not installed")
    if toolchain.is_relative_to(pathlib.Path.home()):  # which the ordinary user may not enter
        toolchain = shutil.copytree(toolchain, bench.folder / "toolchain",
                                    ignore=shutil.ignore_patterns("share"))
    write_workspace(bench.folder)
    cargo: Command = ["env", f"RUSTC={toolchain}/bin/rustc", toolchain / "bin/cargo", "build",
                      "--offline", "--target-dir"]
    total, cut, _ = judge(bench, [*cargo, "first"])
    total_before, cut_before, _ = judge(bench, [*cargo, "second"], *COPY_ONLY)
    yield Figure("whole stacks, cargo build", 100 * (1 - cut / total), "%", at_least=99,
                 detail=f"of {total} samples; {100 * (1 - cut_before / total_before):.1f}% from "
                        "the kernel's copy alone")


def added_cost(bench: Bench, name: str, command: Command, target: float) -> Figure:
    record: Command = [bench.uncork, "record", "-qf"]
    commands = [command, [*record, "-o", "with", "--", *command],
                [*record, "-o", "without", *COPY_ONLY, "--", *command]]
    runs = [cpu_in_turns(bench, commands) for _ in range(3)]
    points = [100 * (with_it - without) / bare for bare, with_it, without in runs]
    return Figure(f"CPU added by the same-CPU read, {name}", statistics.median(points), "points",
                  at_most=target, detail=f"{min(points):.2f} to {max(points):.2f} in 3 runs")


@benchmark
def outer_stacks_cost(bench: Bench) -> Iterator[Figure]:
    outer = bench.build("tests/programs/stacks/outer.c")
    # Half a point is what this method can tell from nothing.
    yield added_cost(bench, "not needed", [outer, "deep-thread-counted", CALLS, 8], 0.5)
    yield added_cost(bench, "250 KB deep", [outer, "deep-counted", CALLS], 5)
    yield added_cost(bench, "cgo", [build_go(bench), "cgo", CALLS, "counted"], 5)

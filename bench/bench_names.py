"""Compares uncork's functions, inlined calls and lines with llvm-symbolizer's."""
import os
import pathlib
import random
import re
import shutil
import struct
import subprocess
from typing import Iterator

from harness import ROOT, Bench, Figure, Skip, benchmark

ADDRESSES = 10_000
LOAD_ADDRESS = 1 << 40
Frame = tuple[str, str]  # the function, and FILE:LINE


def need(*tools: str) -> None:
    for tool in tools:
        if not shutil.which(tool):
            raise Skip(f"{tool} is not installed")


def write_recording(path: pathlib.Path, binary: pathlib.Path, offsets: list[int]) -> None:
    """A piped recording that maps the binary, and has a sample with a callchain at each offset."""
    def record(kind: int, body: bytes) -> bytes:
        body += bytes(-len(body) % 8)
        return struct.pack("=IHH", kind, 2, 8 + len(body)) + body
    attr = struct.pack("=IIQQQ", 1, 64, 0, 1, 0x23).ljust(64, b"\0")
    mapping = struct.pack("=IIQQQ", 1, 1, LOAD_ADDRESS, 1 << 32, 0) + bytes(binary) + b"\0"
    samples = (struct.pack("=QIIQqQ", LOAD_ADDRESS + at, 1, 1, 2, -512, LOAD_ADDRESS + at)
               for at in offsets)
    path.write_bytes(b"PERFILE2" + struct.pack("=Q", 16) + record(64, attr) + record(1, mapping) +
                     b"".join(record(9, sample) for sample in samples))


def our_frames(bench: Bench, binary: pathlib.Path, addresses: list[int]) -> list[list[Frame]]:
    segments = [[int(number, 16) for number in found] for found in re.findall(
        r"LOAD +(\w+) (\w+) \w+ (\w+)", bench.output(["readelf", "-lW", binary]))]
    write_recording(bench.folder / "made.data", binary,
                    [at - start + offset for at in addresses for offset, start, size in segments
                     if start <= at < start + size])
    text = bench.output([bench.uncork, "script", "-i", "made.data", "-F", "ip,sym,srcline",
                         "--no-demangle"])
    return [[(name.removesuffix(" (inlined)"), place if re.search(r":[1-9]\d*$", place) else "")
             for name, place in re.findall(r"^\t *\w+ (.*)\n(?:  (\S*).*)?", sample + "\n", re.M)]
            for sample in text.strip("\n").split("\n\n")]


def their_frames(binary: pathlib.Path, addresses: list[int], names: str) -> list[list[Frame]]:
    text = subprocess.run(["llvm-symbolizer", f"--obj={binary}", "--no-demangle",
                           f"--functions={names}"], input="\n".join(map(hex, addresses)),
                          text=True, capture_output=True, check=True).stdout
    return [[(name, f"{os.path.basename(file)}:{line}" if line != "0" else "")
             for name, file, line in re.findall(r"(.*)\n(.*):(\d+):\d+", answer)]
            for answer in text.strip().split("\n\n")]


def compare(bench: Bench, title: str, binary: pathlib.Path) -> Figure:
    """Names count as equal if they are aliases, or if one is the other within its scopes."""
    functions = [(int(start, 16), int(size, 16), name) for start, size, name in re.findall(
        r"^(\w+) (\w+) [tTWi] (.*)", bench.output(["nm", "-S", binary]), re.M)]
    starts = {name: start for start, _, name in functions}
    chance = random.Random(1)
    chosen = chance.choices(functions, [size for _, size, _ in functions], k=ADDRESSES)
    addresses = [start + chance.randrange(size) for start, size, _ in chosen]

    def is_same(ours: Frame, linked: Frame, short: Frame) -> bool:
        return ours[1] == linked[1] and (
            ours[0] in (linked[0], short[0]) or ours[0].endswith(f"::{short[0]}") or
            starts.get(ours[0], -1) == starts.get(linked[0]))
    agreed = inlined = 0
    for address, ours, linked, short in zip(addresses, our_frames(bench, binary, addresses),
                                            their_frames(binary, addresses, "linkage"),
                                            their_frames(binary, addresses, "short"), strict=True):
        inlined += len(linked) > 1
        if len(ours) == len(linked) and all(map(is_same, ours, linked, short)):
            agreed += 1
        elif os.environ.get("UNCORK_SHOW_DIFFERENCES"):
            print(f"{address:#x}\n  uncork: {ours}\n  llvm:   {linked}")
    return Figure(f"agreement with llvm-symbolizer on {title}", 100 * agreed / ADDRESSES, "%",
                  at_least=99.9, detail=f"{inlined} of {ADDRESSES} addresses in inlined calls")


@benchmark
def names_gcc(bench: Bench) -> Iterator[Figure]:
    need("llvm-symbolizer", "g++", "python3.11d")
    python = pathlib.Path(str(shutil.which("python3.11d"))).resolve()
    yield compare(bench, "CPython, by gcc", python)
    yield compare_cpp(bench, "g++")


@benchmark
def names_clang(bench: Bench) -> Iterator[Figure]:
    need("llvm-symbolizer", "clang++")
    yield compare_cpp(bench, "clang++")
    program = bench.folder / "uncork"
    sources = [path for path in ROOT.glob("src/**/*.c")
               if not path.match("no_*") and not re.search(r"\.inc\b", path.read_text())]
    flags = bench.output(["pkg-config", "--cflags", "libtraceevent", "capstone"]).split()
    bench.output(["clang", *flags, "-O2", "-g", "-w", "-shared", "-fPIC", "-D_GNU_SOURCE",
                  '-DUNCORK_VERSION=""', f"-I{ROOT}/src", f"-I{ROOT}/include",
                  f"-I{bench.uncork.parent}/src", *sources, "-o", program])
    yield compare(bench, "uncork's own sources, by clang", program)


def compare_cpp(bench: Bench, compiler: str) -> Figure:
    program = bench.folder / "program"
    bench.output([compiler, "-O2", "-g", "-shared", "-fPIC",
                  ROOT / "bench/workloads/compile_me.cpp", "-o", program])
    return compare(bench, f"C++ templates, by {compiler}", program)


@benchmark
def names_rust(bench: Bench) -> Iterator[Figure]:
    """The standard library comes with debug information, and is most of any small program."""
    need("llvm-symbolizer", "rustc")
    program = bench.folder / "program"
    bench.output(["rustc", "-O", "-g", "-Clink-dead-code", ROOT / "tests/programs/stacks/chain.rs",
                  "-o", program])
    yield compare(bench, "Rust's standard library", program)

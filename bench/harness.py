"""What benchmarks share.

A benchmark is a function in a file bench_*.py, marked with @benchmark. It takes a Bench, runs what
it compares in alternation, and yields a Figure for each target.
"""
import contextlib
import dataclasses
import os
import pathlib
import shutil
import statistics
import subprocess
import time
from typing import Callable, Iterator, Optional, Sequence, Union

ROOT = pathlib.Path(__file__).resolve().parent.parent
PEERS = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache"),
                     "uncork-peers/bin")
KEPT_OUTPUT = 300 << 20
Command = Sequence[Union[str, int, pathlib.Path]]


class Skip(Exception):
    """The benchmark cannot run here; the message says why."""


@dataclasses.dataclass
class Figure:
    name: str
    value: float
    unit: str
    at_least: Optional[float] = None
    at_most: Optional[float] = None
    detail: str = ""

    def meets_target(self) -> bool:
        return ((self.at_least is None or self.value >= self.at_least) and
                (self.at_most is None or self.value <= self.at_most))


@dataclasses.dataclass
class Cost:
    """Of a command with all its children, in seconds."""
    wall: float
    cpu: float


@dataclasses.dataclass
class Timing:
    """The wall-clock seconds of each of a command's runs."""
    runs: list[float] = dataclasses.field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.runs)

    def __str__(self) -> str:
        spread = f"{min(self.runs):.3g} to {max(self.runs):.3g} in {len(self.runs)} runs"
        return f"{self.median:.3g} s ({spread if len(self.runs) > 1 else 'one run'})"


@dataclasses.dataclass
class Inspection:
    """What one run of a command printed and used."""
    heap: int  # its peak of anonymous memory, in bytes; see peak_heap.c
    text: str  # the start of its output
    lines: int  # in all of its output


@dataclasses.dataclass
class Bench:
    uncork: pathlib.Path
    folder: pathlib.Path  # the working directory of every command; removed afterwards

    def peer(self, name: str) -> str:
        path = shutil.which(name, path=f"{PEERS}:{os.environ['PATH']}")
        if not path:
            raise Skip(f"{name} is not installed; scripts/install-peers installs it")
        return path

    def build(self, source: str, *flags: str) -> pathlib.Path:
        program = self.folder / pathlib.Path(source).stem
        self.output(["gcc", "-O2", "-g", "-fomit-frame-pointer", "-pthread", ROOT / source,
                     "-o", program, *flags])
        return program

    def output(self, command: Command, status: int = 0) -> str:
        done = subprocess.run([str(word) for word in command], cwd=self.folder, text=True,
                              errors="replace", stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode != status:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        return done.stdout

    def cost(self, command: Command) -> Cost:
        """Runs a command with its output discarded."""
        words = [str(word) for word in command]
        path = shutil.which(words[0]) or words[0]
        environment = dict(os.environ)
        # subprocess would add half a millisecond of its own.
        with open(os.devnull, "r+") as null, contextlib.chdir(self.folder):
            streams = [(os.POSIX_SPAWN_DUP2, null.fileno(), fd) for fd in range(3)]
            start = time.perf_counter()
            _, status, usage = os.wait4(
                os.posix_spawn(path, words, environment, file_actions=streams), 0)
            wall = time.perf_counter() - start
        if status:
            raise RuntimeError(f"{command} ended with status {os.waitstatus_to_exitcode(status)}")
        return Cost(wall, usage.ru_utime + usage.ru_stime)

    def alternate(self, commands: Sequence[Command], rounds: int) -> list[Cost]:
        """Returns each command's median cost. Taking turns spreads the machine's noise evenly."""
        runs = [[self.cost(command) for command in commands] for _ in range(rounds)]
        return [Cost(statistics.median(cost.wall for cost in costs),
                     statistics.median(cost.cpu for cost in costs)) for costs in zip(*runs)]

    def race(self, commands: Sequence[Command], rounds: int, patience: float = 15) -> list[Timing]:
        """Takes turns too, but a command drops out once it has used `patience` seconds."""
        timings = [Timing() for _ in commands]
        for _ in range(rounds):
            for command, timing in zip(commands, timings):
                if sum(timing.runs) < patience:
                    timing.runs.append(self.cost(command).wall)
        return timings

    def inspect(self, command: Command) -> Inspection:
        """Runs a command under peak_heap.c, which slows it, and keeps KEPT_OUTPUT bytes."""
        meter = self.folder / "peak_heap"
        if not meter.exists():
            self.build("bench/peak_heap.c", "-D_GNU_SOURCE")
        kept = bytearray()
        lines = 0
        with open(self.folder / "stderr", "w+", errors="replace") as messages:
            with subprocess.Popen([meter, "peak", *map(str, command)], cwd=self.folder, bufsize=0,
                                  stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                  stderr=messages) as process:
                while process.stdout and (chunk := process.stdout.read(1 << 16)):
                    kept += chunk if len(kept) < KEPT_OUTPUT else b""
                    lines += chunk.count(b"\n")
            if process.returncode:
                messages.seek(0)
                raise RuntimeError(f"{command} failed:\n{messages.read()}")
        return Inspection(int((self.folder / "peak").read_text()), kept.decode(errors="replace"),
                          lines)


Benchmark = Callable[[Bench], Iterator[Figure]]
BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(function: Benchmark) -> Benchmark:
    BENCHMARKS[function.__name__] = function
    return function

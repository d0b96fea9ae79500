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

    def output(self, command: Command) -> str:
        done = subprocess.run([str(word) for word in command], cwd=self.folder, text=True,
                              errors="replace", stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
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


Benchmark = Callable[[Bench], Iterator[Figure]]
BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(function: Benchmark) -> Benchmark:
    BENCHMARKS[function.__name__] = function
    return function

"""How well --latency finds what is serial, and what it and the command lines cost a build."""
import shutil
from typing import Iterator

from harness import ROOT, Bench, Command, Figure, benchmark


@benchmark
def serial_share(bench: Bench) -> Iterator[Figure]:
    """Two threads use a second of CPU time each, and then one thread does. That is half serial."""
    program = bench.build("tests/programs/serial_end.c", "-D_GNU_SOURCE", "-pthread")
    bench.output([bench.uncork, "record", "-qf", "--latency", program, 1000])
    lines = bench.output([bench.uncork, "export", "--weight", "latency"]).splitlines()
    weights = [(stack.split(";"), int(weight))
               for stack, weight in (line.rsplit(" ", 1) for line in lines)]
    serial = sum(weight for stack, weight in weights if "serial" in stack)
    yield Figure("error in the serial share of the latency",
                 abs(100 * serial / sum(weight for _, weight in weights) - 50), "points", at_most=2)


@benchmark
def build_cost(bench: Bench) -> Iterator[Figure]:
    """The CPU time of recording `make -j2` on examples/build, beyond that without the option."""
    folder = shutil.copytree(ROOT / "examples/build", bench.folder / "planted-build")
    record: Command = [bench.uncork, "record", "-qf"]
    make: Command = ["--", "make", "-sBj2", "-C", folder]
    bare, usual, latency = bench.alternate(
        [[*record, "--no-cmdlines", *make], [*record, *make], [*record, "--latency", *make]], 3)
    yield Figure("added to a build by command lines", 100 * (usual.cpu / bare.cpu - 1), "%")
    yield Figure("added to a build by --latency", 100 * (latency.cpu / usual.cpu - 1), "%")

"""The cost of marking a region."""
import statistics
import subprocess
from typing import Iterator

from harness import ROOT, Bench, Command, Figure, benchmark

ROUNDS = 5


def pair_cost(bench: Bench, name: str, command: Command, limit: float) -> Figure:
    """A call that is lost costs less, so only runs that lost none count."""
    runs = [subprocess.run([str(word) for word in command], cwd=bench.folder, text=True,
                           capture_output=True, check=True) for _ in range(ROUNDS)]
    costs = [float(run.stdout) for run in runs if "regions were lost" not in run.stderr]
    return Figure(f"region pair {name}", statistics.median(costs or [float("inf")]), "ns",
                  at_most=limit, detail=f"{len(costs)} of {ROUNDS} runs lost no call")


@benchmark
def regions(bench: Bench) -> Iterator[Figure]:
    pairs = bench.build("bench/workloads/region_pairs.c", f"-I{ROOT / 'include'}")
    yield pair_cost(bench, "outside uncork", [pairs, 100_000_000], 5)
    yield pair_cost(bench, "under record", [bench.uncork, "record", "-f", pairs, 1_000_000], 200)
    yield pair_cost(bench, "under stat",
                    [bench.uncork, "stat", "--per-region", pairs, 100_000], 7500)

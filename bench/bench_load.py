"""What is lost when hundreds of threads want the CPUs."""
import os
import re
import shutil
import statistics
import subprocess
from typing import Iterator

from harness import Bench, Command, Figure, Skip, benchmark

RUNS = 5


def percent_lost(bench: Bench, command: Command) -> float:
    summary = subprocess.run(list(map(str, command)), check=True, cwd=bench.folder, text=True,
                             capture_output=True).stderr
    found = re.search(r"wrote (\d+) samples .* (\d+) lost", summary)
    assert found, summary
    return 100 * int(found[2]) / (int(found[1]) + int(found[2]))


@benchmark
def runnable_threads(bench: Bench) -> Iterator[Figure]:
    """The threads share two CPUs with uncork, and six seconds of work."""
    if os.geteuid():
        raise Skip("needs root")
    program = bench.build("tests/programs/crowd.c")
    uncork = shutil.copy(bench.uncork, bench.folder)
    bench.folder.chmod(0o777)
    cpus = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]
    ordinary = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    for who, target in ("root", 1), ("a user", None):
        prefix = [] if who == "root" else ordinary
        for threads in 200, 500:
            record = [*cpus, *prefix, uncork, "record", "-fo", who, program, threads, 6000]
            losses = [percent_lost(bench, record) for _ in range(RUNS)]
            yield Figure(f"samples lost among {threads} threads, as {who}", statistics.mean(losses),
                         "%", at_most=target, detail=f"at most {max(losses):.2f}% in {RUNS} runs")
    record = [*cpus, *ordinary, uncork, "record", "-fo", "long", program, 500, 30000]
    yield Figure("samples lost among 500 threads in 15 s, as a user", percent_lost(bench, record),
                 "%")

"""The flight recorder beside constant process churn."""
import os
import pathlib
import subprocess
import time
from typing import Iterator

from harness import ROOT, Bench, Figure, benchmark

SECONDS = int(os.environ.get("BENCH_FLIGHT_SECONDS", 600))


def footprint(pid: int) -> tuple[float, int]:
    """Megabytes of its own memory, and descriptors."""
    status = pathlib.Path(f"/proc/{pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) / 1024, len(os.listdir(f"/proc/{pid}/fd"))


@benchmark
def flight(bench: Bench) -> Iterator[Figure]:
    """The same loop runs bare at the same time, so that both see the same machine."""
    program = bench.build("examples/known_split.c")
    loop = ["sh", "-c", f"n=0; until [ -e stop ]; do {program} 1; n=$((n + 1)); done; echo $n"]
    runs = [subprocess.Popen(command, cwd=bench.folder, text=True, stdout=subprocess.PIPE)
            for command in (loop, [str(bench.uncork), "record", "-q", "--flight", "10s", *loop])]
    try:
        time.sleep(SECONDS / 5)
        early = footprint(runs[1].pid)
        time.sleep(SECONDS * 4 / 5)
        late = footprint(runs[1].pid)
    finally:
        (bench.folder / "stop").touch()

    costs = []
    for run in runs:
        assert run.stdout
        processes = int(run.stdout.read())
        usage = os.wait4(run.pid, 0)[2]
        costs.append((usage.ru_utime + usage.ru_stime) / processes)
    yield Figure("flight recorder: growth of memory", late[0] - early[0], "MB", at_most=1,
                 detail=f"{early[0]:.1f} MB after {SECONDS // 5} s, {late[0]:.1f} MB after "
                        f"{SECONDS} s and {processes} processes")
    yield Figure("flight recorder: growth of descriptors", late[1] - early[1], "", at_most=2,
                 detail=f"{early[1]}, then {late[1]}")
    yield Figure("flight recorder: CPU added", 100 * (costs[1] / costs[0] - 1), "%", at_most=4,
                 detail=f"{1e3 * costs[1]:.2f} ms a process against {1e3 * costs[0]:.2f} ms")


@benchmark
def flight_window(bench: Bench) -> Iterator[Figure]:
    service = bench.build("tests/programs/service.c", f"-I{ROOT}/include")
    bench.output([bench.uncork, "record", "--flight", "1s", "-F", 1000, service,
                  *"early 300 steady 1100 spike 60 signal 0 last 700".split()])
    snapshot = min(bench.folder.glob("perf.data.*"))
    samples = bench.output([bench.uncork, "script", "-i", snapshot, "-G", "-F", "tid"]).count("\n")
    yield Figure("a window of 1 s at 1000 Hz", samples, "samples", at_least=850)

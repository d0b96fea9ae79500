"""How right the blame for a lock is without root, and what --off-cpu costs a server."""
import collections
import os
import pathlib
import signal
import statistics
import subprocess
from typing import Callable, Iterator

from bench_servers import AS_NOBODY, find, free_port
from bench_waits import as_user
from harness import Bench, Command, Figure, Skip, benchmark

MILLISECONDS = 5000
TRANSACTIONS = 10000  # for each of four clients, which takes about ten seconds
ROUNDS = 3
HOLDS = {"0.3 and 3 ms, running": (300, 3000), "0.3 ms, both running": (300, 300),
         "0.3 ms, one asleep": (-300, 300), "0.3 and 3 ms, asleep": (-300, -3000),
         "1 and 3 ms, one asleep": (1000, -3000)}


@benchmark
def blame(bench: Bench) -> Iterator[Figure]:
    """The program measures the waiting that each of two functions causes."""
    program = bench.build("tests/programs/contention.c", "-D_GNU_SOURCE")
    uncork = as_user(bench)
    for name, holds in HOLDS.items():
        lines = bench.output([*uncork, "record", "-qf", "--off-cpu", program, "mutex", MILLISECONDS,
                              *holds]).splitlines()
        measured = {function: int(time) for function, time in map(str.split, lines)}
        seen: collections.Counter[str] = collections.Counter()
        for line in bench.output([*uncork, "export", "--weight", "blame"]).splitlines():
            stack, time = line.rsplit(" ", 1)
            seen[next((each for each in measured if each in stack.split(";")), "")] += int(time)
        error = max(abs(seen[function] / seen.total() - time / sum(measured.values()))
                    for function, time in measured.items())
        yield Figure(f"largest error in a share of blame, holds of {name}", 100 * error, "points",
                     at_most=5, detail=f"{100 * seen[''] / seen.total():.1f}% is elsewhere")


def added_costs(bench: Bench, name: str, cost: Callable[[Command], float]) -> Iterator[Figure]:
    """`cost` gives the CPU time of a program and of the profiler that it is started with."""
    user, perf = [*as_user(bench), "record", "-qf"], [bench.peer("perf-6.12")]
    pairs: dict[str, tuple[Command, Command]] = {
        "--off-cpu without root": ([*user, "--"], [*user, "--off-cpu", "--"])}
    if not os.geteuid():
        root: Command = [bench.uncork, "record", "-qf", "-o", "root.data"]
        plain: Command = [*perf, "record", "-qg", "-o", "peer.data"]
        pairs["--off-cpu as root"] = [*root, "--"], [*root, "--off-cpu", "--"]
        pairs["perf record --off-cpu"] = [*plain, "--"], [*plain, "--off-cpu", "--"]
        pairs["perf lock record"] = [], [*perf, "lock", "record", "-qo", "peer.data", "--"]
    for title, (without, with_it) in pairs.items():
        trial = subprocess.run(list(map(str, [*with_it, "true"])), cwd=bench.folder, text=True,
                               capture_output=True)
        if trial.returncode or "BUILD_BPF_SKEL" in trial.stderr:
            print(f"{title} does not run here: {' '.join(trial.stderr.split())[:100]}")
            continue
        rounds = ROUNDS if title.endswith("without root") else 1
        added = [100 * (cost(with_it) / cost(without) - 1) for _ in range(rounds)]
        yield Figure(f"CPU added to {name} by {title}", statistics.median(added), "%",
                     at_most=5 if title.endswith("without root") else None,
                     detail=f"{min(added):.1f} to {max(added):.1f} in {rounds} runs")


@benchmark
def off_cpu_cost_threads(bench: Bench) -> Iterator[Figure]:
    crowd = bench.build("bench/workloads/crowd.c")
    yield from added_costs(bench, "200 mostly blocked threads",
                           lambda profiler: bench.cost([*profiler, crowd, 33]).cpu)


@benchmark
def off_cpu_cost_postgresql(bench: Bench) -> Iterator[Figure]:
    versions = pathlib.Path("/usr/lib/postgresql").glob("*/bin")
    tools = pathlib.Path(find("postgres", *versions)).parent
    if os.geteuid():
        raise Skip("it changes its user to run the server")
    bench.folder.chmod(0o777)
    bench.output([*AS_NOBODY, tools / "initdb", "-N", "-U", "bench", "data"])
    port = free_port()
    client: Command = ["-h", "127.0.0.1", "-p", port, "-U", "bench"]

    def cost(profiler: Command) -> float:
        as_nobody = [] if profiler[:1] == ["setpriv"] else AS_NOBODY
        server = [*profiler, *as_nobody, tools / "postgres", "-D", "data", "-p", port, "-Fk", ""]
        asking = list(map(str, [tools / "pg_isready", "-q", *client, "-d", "postgres"]))
        with subprocess.Popen(list(map(str, server)), cwd=bench.folder, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and subprocess.run(asking).returncode:
                continue
            bench.output([tools / "pgbench", *client, "-i", "postgres"])
            bench.output([tools / "pgbench", *client, "-c", 4, "-t", TRANSACTIONS, "postgres"])
            postmaster = (bench.folder / "data/postmaster.pid").read_text().split()[0]
            os.kill(int(postmaster), signal.SIGINT)
            _, process.returncode, usage = os.wait4(process.pid, 0)
        return float(usage.ru_utime + usage.ru_stime)

    yield from added_costs(bench, "pgbench's server", cost)

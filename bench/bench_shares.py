"""What it costs to account for all CPU time, and to sample short tasks."""
import os
import statistics
from typing import Iterator

from bench_recording import cpu_in_turns
from harness import Bench, Command, Figure, benchmark

ROUNDS = 10000


@benchmark
def short_tasks_cost(bench: Bench) -> Iterator[Figure]:
    """An event that names its privilege levels gets the same samples, and nothing more."""
    program = bench.build("bench/workloads/short_tasks.c")
    plain = "cpu-clock:uk" if os.geteuid() == 0 else "cpu-clock:u"
    for name, every, limit in (("no short threads", 0, 1.25), ("a fifth in short threads", 5, 2),
                               ("all in short threads", 1, 2)):
        bare: Command = [program, ROUNDS, every]
        commands = [bare]
        for event in plain, "cpu-clock":
            commands.append([bench.uncork, "record", "-qfo", event, "-e", event, "--", *bare])
        runs = [cpu_in_turns(bench, commands) for _ in range(5)]
        before, after = (statistics.median(100 * (run[i] / run[0] - 1) for run in runs)
                         for i in (1, 2))
        yield Figure(name, after / before, "times the CPU that plain sampling adds", at_most=limit,
                     detail=f"{after:.1f}% against {before:.1f}%")

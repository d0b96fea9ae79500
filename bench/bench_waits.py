"""How well an ordinary user's --off-cpu sees short waits, and what the looks cost."""
import collections
import os
import shutil
from typing import Iterator

from harness import Bench, Command, Figure, benchmark

MILLISECONDS = 3000


def as_user(bench: Bench) -> Command:
    """The words that start uncork without privileges."""
    bench.folder.chmod(0o777)
    ordinary = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    return [*([] if os.geteuid() else ordinary), shutil.copy(bench.uncork, bench.folder)]


def sleeping(bench: Bench, uncork: Command) -> collections.Counter[str]:
    """The microseconds of sleep under each function."""
    times: collections.Counter[str] = collections.Counter()
    for line in bench.output([*uncork, "export"]).splitlines():
        stack, time = line.rsplit(" ", 1)
        if stack.endswith("[sleeping]"):
            times.update(dict.fromkeys(stack.split(";"), int(time)))
    return times


@benchmark
def short_waits(bench: Bench) -> Iterator[Figure]:
    """The program is built with frame pointers, and times its own naps of 0.2 to 2 ms."""
    program = bench.build("tests/programs/short_waits.c", "-fno-omit-frame-pointer")
    uncork = as_user(bench)
    record = [*uncork, "record", "-qf", "--off-cpu", program]
    for mode in "naps", "phases", "pool":
        lines = bench.output([*record, mode, MILLISECONDS]).splitlines()
        measured = {name: int(time) for name, time in map(str.split, lines) if name != "late"}
        seen = sleeping(bench, uncork)
        whole = sum(seen[name] for name in measured) + seen["[unattributed]"]
        error = max(abs(seen[name] / whole - time / sum(measured.values()))
                    for name, time in measured.items())
        yield Figure(f"largest error in a share of short waits, {mode}", 100 * error, "points",
                     at_most=5)
    bench.output([*record, "lock", MILLISECONDS])
    seen = sleeping(bench, uncork)
    yield Figure("time of 0.3 ms lock waits with a stack",
                 100 * seen["take_lock"] / (seen["take_lock"] + seen["[unattributed]"]), "%",
                 at_least=90, detail="counting all unattributed sleep as the lock's")


@benchmark
def look_cost(bench: Bench) -> Iterator[Figure]:
    """The CPU time that --off-cpu adds to a recording, with the records of switches."""
    program = bench.build("tests/programs/short_waits.c")
    record = [*as_user(bench), "record", "-qf"]
    commands: dict[str, Command] = {"one long sleep": ["sleep", str(MILLISECONDS / 1000)],
                                    "short naps": [program, "naps", MILLISECONDS],
                                    "20 threads' naps": [program, "pool", MILLISECONDS]}
    for name, command in commands.items():
        plain, waits = bench.alternate([[*record, *command], [*record, "--off-cpu", *command]], 3)
        yield Figure(f"added by --off-cpu without root, {name}",
                     100 * (waits.cpu - plain.cpu) / waits.wall, "% of a CPU")

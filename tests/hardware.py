"""Checks of hardware counters that hold on any PMU: this machine's, and the arm64 guest's."""
import pytest

from counting import count, counts, json_lines

SOURCE = "tests/programs/instructions.c"
# Long enough for a program's start to stay within the tolerance.
LENGTH = 200_000_000


def close_to(expected):
    return pytest.approx(expected, rel=0.001)


def perf_count(user, perf, event, *command):
    """A number, or perf's excuse."""
    value = user.run(perf, "stat", "-x,", "-e", event, *command).stderr.split(",")[0]
    return int(value) if value.isdigit() else value


def regions(user, events, *command):
    """Maps each region to its counts."""
    lines = user.uncork("stat", "-j", "--per-region", "-e", events, *command).stderr.splitlines()
    return {name: counts("\n".join(line for line in lines if f'"{name}"' in line))
            for name in {row["region"] for row in json_lines("\n".join(lines))}}


class CounterChecks:
    """Needs the fixtures `loop`, which is SOURCE built, and `perf`."""

    def test_instructions_are_the_loops_and_perfs(self, anyone, loop, perf):
        command = loop, "plain", LENGTH
        ours = count(anyone, "-e", "instructions:u", *command)["instructions"]
        assert ours == close_to(LENGTH), ours
        assert ours == close_to(perf_count(anyone, perf, "instructions:u", *command)), ours

    def test_a_group_counts_together(self, user, loop, perf):
        rows = json_lines(user.uncork("stat", "-j", "-e", "{cycles:u,instructions:u,page-faults}",
                                      loop, "plain", LENGTH).stderr)
        cycles, instructions, faults = (float(row["counter-value"]) for row in rows)
        assert instructions == close_to(LENGTH) and cycles > LENGTH / 10 and faults > 0, rows
        assert len({row["event-runtime"] for row in rows}) == 1, rows

    def test_instructions_in_a_region(self, anyone, loop, perf):
        found = regions(anyone, "{instructions:u,cycles:u},page-faults", loop, "regions",
                        LENGTH // 10)
        assert found["loop"]["instructions"] == close_to(LENGTH // 10), found
        assert 0 < found["empty"]["instructions"] < 2000, found

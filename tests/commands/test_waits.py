"""record --off-cpu, and --weight."""
import re
import subprocess

import pytest

from marking import INCLUDE
from recordings import folded, samples_in
from stacks import x86_only

FRAME_POINTERS = "-fno-omit-frame-pointer"


@pytest.fixture
def waits(program):
    return program("tests/programs/waits.c", INCLUDE)


def record(user, *arguments):
    """Returns the microseconds of the long wait and of the whole, as the program measured them."""
    return map(int, user.uncork("record", "--off-cpu", *arguments).stdout.split())


def test_a_wait_is_shown_where_it_was_and_for_as_long(anyone, waits):
    waited, whole = record(anyone, waits)
    stacks = folded(anyone, "--weight", "time")
    assert stacks == folded(anyone)
    in_wait = samples_in(stacks, "_start", "main", "long_wait", "[sleeping]")
    assert in_wait == pytest.approx(waited, rel=0.03)
    # On a quiet machine this is 73%.
    assert in_wait / sum(stacks.values()) == pytest.approx(waited / whole, abs=0.06)
    naps = samples_in(stacks, "nap", "[sleeping]")
    unseen = samples_in(stacks, "[unattributed]", "[sleeping]")
    assert naps + unseen >= 95000 and (unseen == 0 or not anyone.is_root)
    assert sum(folded(anyone, "--region", "long").values()) == pytest.approx(waited, rel=0.03)

    report = anyone.uncork("report", "--weight", "time", "--sort", "sym", "-g", "none").stdout
    share = float(re.search(r"([\d.]+)% .* long_wait", report)[1])
    assert share == pytest.approx(100 * waited / whole, abs=6) and report.count("# Samples") == 1


def asleep_in(stacks, *names):
    return samples_in(stacks, *names, "[sleeping]")


@pytest.mark.alone
@pytest.mark.parametrize("flags", [[], [FRAME_POINTERS]])
def test_short_waits_get_their_shares(user, program, flags):
    short_waits = program("tests/programs/short_waits.c", *flags)
    lines = user.uncork("record", "--off-cpu", short_waits, "naps", 1500).stdout.splitlines()
    measured = {name: int(time) for name, time in map(str.split, lines)}
    stacks = folded(user)
    late = measured.pop("late")
    whole = sum(measured.values())
    # On a busy machine, a short nap and a long wait for a CPU can pass for a long nap.
    tolerance = 0.06 + late / whole
    off_cpu = asleep_in(stacks) + samples_in(stacks, "[preempted]")
    assert 0.85 * whole < off_cpu < 1.05 * whole
    # On a quiet machine, looks miss next to nothing.
    missed = samples_in(stacks, "[unattributed]") / off_cpu
    assert missed < 0.3 + late / whole
    for name, time in measured.items():
        share = asleep_in(stacks, "_start", "naps", name) / off_cpu
        assert time / whole - tolerance - missed < share < time / whole + tolerance


@pytest.mark.alone
def test_short_waits_for_a_lock_have_stacks(user, program):
    user.uncork("record", "--off-cpu", program("tests/programs/short_waits.c"), "lock", 1000)
    # At any moment, one of the two threads waits for the other.
    assert asleep_in(folded(user), "contend", "take_lock") > 600000


@pytest.mark.alone
def test_every_long_wait_of_many_threads_is_looked_at(user, program):
    user.uncork("record", "--off-cpu", program("tests/programs/short_waits.c"), "crowd", 1000)
    stacks = folded(user)
    assert asleep_in(stacks, "dozes", "long_nap") > 0.9 * asleep_in(stacks)


def test_waits_without_a_stack_are_not_called_whole(user, waits):
    summary = user.uncork("record", "--off-cpu", waits, "private").stderr
    assert float(re.search(r"([\d.]+)% whole stacks", summary)[1]) < 20
    assert "is in waits without a stack" in summary


def test_weights_and_other_readers(anyone, waits, peer):
    waited, _ = record(anyone, waits)

    def long_wait(weight):
        return samples_in(folded(anyone, "--event", "offcpu-time", "--weight", weight),
                          "long_wait", "[sleeping]")
    assert long_wait("samples") == 1
    assert long_wait("period") == pytest.approx(long_wait("time") * 1000, abs=500)
    lines = sorted(anyone.uncork("script", "-F", "time,period,event", "-G").stdout.split())
    for perf in peer("perf-6.1"), peer("perf-6.12"):
        assert sorted(anyone.run(perf, "script", "-F", "time,period,event").stdout.split()) == lines
        assert "long_wait" in anyone.run(perf, "script").stdout
        assert "long_wait" in anyone.run(perf, "report", "--stdio").stdout


def test_preemption_is_told_from_sleep(anyone, waits):
    anyone.uncork("record", "--off-cpu", waits, "compete")
    stacks = folded(anyone)
    where = "compute" if anyone.is_root else "[unattributed]"
    assert samples_in(stacks, where, "[preempted]") > 80000
    assert samples_in(stacks, "compute", "[sleeping]") == 0


@pytest.mark.parametrize("delay, expected", [([], 400000), (["-D", "100-200,300-350"], 150000)])
def test_threads_that_are_blocked_throughout(anyone, waits, delay, expected):
    process = anyone.start(waits, "block", stdin=subprocess.PIPE)
    assert process.stdout.readline() == "ready\n"
    anyone.uncork("record", "--off-cpu", *delay, "-p", process.pid, "sleep", "0.4")
    stacks = folded(anyone)
    for function in "block", "main":
        assert 0.6 * expected < samples_in(stacks, function, "[sleeping]") < expected + 200000


def test_a_refused_look_is_reported(user, waits):
    result = user.uncork("record", "--off-cpu", waits, "private")
    assert "looks at blocked threads were refused" in result.stderr
    assert samples_in(folded(user), "[unattributed]", "[sleeping]") >= 690000


@x86_only
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_wait_has_its_callers_in_code_with_frame_pointers(user, program, level):
    waits = program("tests/programs/waits.c", INCLUDE, level, FRAME_POINTERS, "-mno-red-zone")
    user.uncork("record", "--off-cpu", waits, "leaf")
    assert samples_in(folded(user), "_start", "main", "wait_in_leaf") >= 190000
    waited, _ = record(user, waits)
    whole = samples_in(folded(user), "_start", "main", "long_wait")
    assert whole == pytest.approx(waited, rel=0.03)


@x86_only
def test_a_frame_of_varying_size_is_cut_rather_than_guessed(user, waits):
    user.uncork("record", "--off-cpu", waits, "array")
    assert samples_in(folded(user), "[truncated]", "wait_under_array") >= 190000
    assert "needs a register" in user.uncork("report", "--quality").stdout


def test_time_needs_a_clock(user):
    user.uncork("record", "-e", "page-faults", "-c", "3", "true")
    assert "tells time" in user.uncork("report", "--weight", "time", status=1).stderr
    assert sum(folded(user, "--weight", "period").values()) == 3 * sum(folded(user).values()) > 0
    assert "none of" in user.uncork("script", "--weight", "mass", status=2).stderr

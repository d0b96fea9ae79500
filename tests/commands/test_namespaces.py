"""Regions and waits match their samples where pids and clocks are not the kernel's own."""
import shutil

import pytest

from harness import ROOT
from marking import INCLUDE, calls, per_region
from recordings import folded, samples_in

LATER = "unshare --time --fork --monotonic 100000 --boottime 200000"
EARLIER = "unshare --time --fork --monotonic -3"
OWN_PIDS = "unshare --pid --fork"
PYTHON = """
import threading, time, uncork
def work():
    with uncork.region("hot"):
        while time.thread_time() < 0.2:
            sum(range(10000))
thread = threading.Thread(target=work)
thread.start()
thread.join()
"""


@pytest.fixture
def regions(program):
    return program("tests/programs/regions.c", INCLUDE)


def expect_exact_region(user):
    stacks = folded(user, "--region", "hot")
    assert samples_in(stacks, "wanted") >= 0.98 * sum(stacks.values()) > 20
    assert samples_in(stacks, "wanted") == samples_in(folded(user), "wanted")


@pytest.mark.parametrize("around_uncork, flags, around_program", [
    (LATER, "", ""), (LATER, "-k boottime", ""), ("", "", LATER), (LATER, "", EARLIER),
    ("", "", OWN_PIDS), ("", "", f"{OWN_PIDS} {OWN_PIDS} {LATER}"),
    (f"{OWN_PIDS} --mount-proc", "", OWN_PIDS)])
def test_a_region_has_its_samples(root, regions, around_uncork, flags, around_program):
    root.shell(f"{around_uncork} uncork record {flags} -- {around_program} {regions} alternate")
    expect_exact_region(root)


def test_programs_with_the_same_pid_keep_their_regions_apart(root, regions):
    both = f"{OWN_PIDS} {regions} alternate & {OWN_PIDS} {regions} alternate; wait"
    assert "region" not in root.uncork("record", "sh", "-c", both).stderr
    expect_exact_region(root)
    rows, said = per_region(root, "sh", "-c", both.replace("alternate", "nested"))
    assert calls(rows) == {"outer": 200, "outer/inner": 4000} and "warning" not in said


def test_a_python_thread_in_a_pid_namespace(root):
    shutil.copy(ROOT / "python/uncork.py", root.folder)
    root.uncork("record", *OWN_PIDS.split(), "python3", "-c", PYTHON)
    assert sum(folded(root, "--region", "hot").values()) > 120


def test_waits_are_looked_at_in_a_time_namespace(root, program):
    root.folder.chmod(0o777)
    waits = program("tests/programs/waits.c", INCLUDE)
    said = root.shell(f"{LATER} setpriv --reuid=65534 --regid=65534 --clear-groups "
                      f"uncork record --off-cpu {waits}").stdout
    waited, whole = map(int, said.split())
    stacks = folded(root, "-f")
    assert samples_in(stacks, "long_wait", "[sleeping]") == pytest.approx(waited, rel=0.03)
    assert sum(stacks.values()) < 1.5 * whole


def test_a_flight_keeps_its_window_in_a_time_namespace(root, regions):
    root.shell(f"{LATER} uncork record --flight 10s -- {regions} alternate")
    root.shell("mv perf.data.* perf.data")
    expect_exact_region(root)

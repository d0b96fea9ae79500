"""The rings are emptied in time, however many threads want the CPUs."""
import contextlib
import ctypes
import os
import pathlib
import re

import pytest

from harness import wait_until
from recordings import sample_lines

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207
CROWD = 16 * os.cpu_count() + 8


@pytest.fixture
def crowd(program):
    return program("tests/programs/crowd.c")


def written_and_lost(summary):
    return map(int, re.search(r"wrote (\d+) samples .* (\d+) lost", summary).groups())


def threads_named(pid, name):
    return [task for task in pathlib.Path(f"/proc/{pid}/task").iterdir()
            if (task / "comm").read_text() == f"{name}\n"]


@contextlib.contextmanager
def stopped_alone(tid):
    """Unlike a signal, this leaves the other threads of the process running."""
    ptrace = ctypes.CDLL(None).ptrace
    assert ptrace(PTRACE_SEIZE, tid, None, None) == ptrace(PTRACE_INTERRUPT, tid, None, None) == 0
    os.waitpid(tid, 0)
    yield
    assert ptrace(PTRACE_DETACH, tid, None, None) == 0


@pytest.mark.alone
def test_root_loses_few_samples_among_many_runnable_threads(root, crowd):
    written, lost = written_and_lost(root.uncork("record", crowd, 300, 2000).stderr)
    assert lost < written / 100 and written > 1000


def test_the_program_gets_none_of_uncorks_priority(root):
    may_be_lowered = root.run("nice", "-n", -40, "nice").stdout.strip()
    niceness = "sleep 0.1; cut -d' ' -f19 /proc/$$/stat /proc/$PPID/stat"
    assert root.uncork("record", "sh", "-c", niceness).stdout.split() == \
        [str(os.nice(0)), "-20" if os.nice(0) <= 0 and may_be_lowered == "-20" else str(os.nice(0))]
    chosen = str(min(os.nice(0) + 5, 19))
    assert root.run("nice", "-n", 5, "uncork", "record", "-f", "sh", "-c", niceness) \
        .stdout.split() == [chosen, chosen]


def test_standby_threads_drain_for_one_that_is_held_up(anyone, crowd):
    recorder = anyone.start("uncork", "record", "-F", 100, "-m", "1M", crowd, CROWD, 1500, "idle")
    child = int(recorder.stdout.readline())
    wait_until(lambda: threads_named(recorder.pid, "uncork-standby"))
    with stopped_alone(recorder.pid):
        wait_until(lambda: "State:\tZ" in pathlib.Path(f"/proc/{child}/status").read_text())
    written, lost = written_and_lost(recorder.communicate(timeout=60)[1])
    # The rings hold 16 samples each.
    assert written > 110 and lost < 15
    times = [time for _, time, _ in sample_lines(anyone, "uncork")]
    assert len(set(times)) == len(times) == written

"""What each wait is for: report --waits, and the same in `profile` and in every stack."""
import subprocess

import pytest

from harness import ROOT
from recordings import folded, samples_in
from stacks import x86_only
from waiting import waits, waits_in

KERNEL_HEADERS = ["-idirafter", "/usr/include", "-idirafter", "/usr/include/x86_64-linux-gnu"]


def check_reasons(user, reasons, **others):
    port, faults = user.uncork("record", "--off-cpu", reasons).stdout.splitlines()
    expected = {
        "on_timer": "timer",
        "on_member": "mutex cache+0x28",
        "on_readers": "rwlock table_lock",
        "on_condition": "condition not_empty",
        "on_semaphore": "semaphore tokens",
        "on_thread": "thread join",
        "on_child": "child",
        "on_file_lock": f"file {user.folder}/locked [file]",
        "on_open": "file fifo",
        "on_pipe_read": "pipe from sleep",
        "on_pipe_write": "pipe to sleep",
        "on_unix_socket": "socket from sleep",
        "on_server": f"socket 127.0.0.1:{port}",
        "on_client": f"socket from 127.0.0.1 on port {port}",
        "on_connection": f"connection on port {port}",
        "on_events": "poll",
        "on_signal": "signal",
        **({"on_page": "page fault"} if faults == "faults" else {}),
        **others,
    }
    rows = {row.function: row for row in waits(user) if row.longest > 200000}
    assert {name: rows[name].cause for name in expected} == expected
    assert all(rows[name].count == rows[name].threads == 1 for name in expected)


def test_each_kind_of_wait_has_its_reason(anyone, program):
    check_reasons(anyone, program("tests/programs/reasons.c"))
    stacks = folded(anyone)
    assert samples_in(stacks, "on_member", "[mutex cache+0x28]", "[sleeping]") > 200000
    assert all(stack[-1] == "[sleeping]" for stack in stacks if "[timer]" in stack)


@x86_only
def test_those_of_musl_too(user, scratch):
    subprocess.run(["musl-gcc", "-O2", "-g", "-D_GNU_SOURCE", *KERNEL_HEADERS,
                    ROOT / "tests/programs/reasons.c", "-o", user.folder / "reasons"], check=True)
    # A thread that waits for one of its conditions has a futex of its own.
    check_reasons(user, "./reasons", on_condition="condition")


def test_a_pool_of_idle_workers_does_not_bury_a_lock_held_across_a_sleep(anyone, program):
    contention = program("tests/programs/contention.c")
    summary = anyone.uncork("profile", "--off-cpu", contention, "mutex", 600, -20000, -20000).stdout
    for rows in waits_in(summary), waits(anyone):
        assert (rows[0].function, rows[0].cause) == ("take_lock", "mutex queue_lock")
        pool = next(row for row in rows if row.cause == "condition pool_has_work")
        assert pool.is_idle and pool.threads == 16 and pool.total > 5 * rows[0].total
    caused = summary.split("Keeps others waiting")[1].splitlines()[1].split()
    assert caused[2:] == ["pass", "mutex", "queue_lock"]


def test_a_slow_consumer_in_a_pipeline(user):
    slow = "import sys, time\nfor i in range(10): sys.stdin.buffer.read(70000), time.sleep(0.03)"
    (user.folder / "slow.py").write_text(slow)
    pipeline = "yes | /usr/bin/python3 slow.py"
    summary = user.uncork("profile", "--off-cpu", "sh", "-c", pipeline).stdout
    assert "pipe to python3" in [row.cause for row in waits_in(summary)[:2]]


def test_short_waits_are_counted_though_few_are_seen(user, program):
    user.uncork("record", "--off-cpu", program("tests/programs/waits.c", f"-I{ROOT}/include"))
    rows = waits(user)
    naps = next(row for row in rows if (row.function, row.cause) == ("nap", "timer"))
    # Times are printed with as few as three digits.
    assert (naps.count + 0.5) * naps.longest * 1.006 >= naps.total and naps.count > 10


def test_a_window_of_time_has_its_part_of_a_wait(user):
    user.uncork("record", "--off-cpu", "sleep", "0.4")
    whole, = (row for row in waits(user) if row.cause == "timer")
    half, = (row for row in waits(user, "--time", "50%-100%") if row.cause == "timer")
    assert half.count == 1 and half.total == half.longest < 0.7 * whole.total


@pytest.mark.parametrize("arguments, message", [
    (["--waits"], "record with --off-cpu"), (["--weight", "blame"], "record with --off-cpu")])
def test_a_recording_without_waits_is_refused(user, arguments, message):
    user.uncork("record", "true")
    assert message in user.uncork("report", *arguments, status=1).stderr

"""--weight blame: who held a lock, or ended a wait; and deadlocks."""
import re
import subprocess

import pytest

from harness import ROOT
from recordings import samples_in
from stacks import build, x86_only
from waiting import blame, share, waits

HOLDS = "hold_a", "hold_b"


@pytest.fixture
def contention(program):
    return program("tests/programs/contention.c")


def record(user, *command, options=()):
    """Returns the microseconds of waiting that the program has measured, by holder."""
    lines = user.uncork("record", "-f", "--off-cpu", *options, *command).stdout.splitlines()
    return {name: int(time) for name, time in map(str.split, lines)}


def check_shares(stacks, measured, lock):
    """`make bench` has the exact figures. A loaded machine blurs these."""
    held = sum(samples_in(stacks, name) for name in HOLDS)
    assert held > 0.5 * sum(measured.values())
    assert samples_in(stacks, "hold_a") / held == pytest.approx(
        measured["hold_a"] / sum(measured.values()), abs=0.2)
    assert samples_in(stacks, "hold_own_lock") < 0.03 * held
    assert share(stacks, lock) > 0.95


@pytest.mark.alone
@pytest.mark.parametrize("kind, lock", [("mutex", "[mutex queue_lock]"),
                                        ("robust", "[mutex queue_lock]"),
                                        ("rwlock", "[rwlock table_lock]")])
def test_holders_that_sleep_and_holders_that_run(user, contention, kind, lock):
    measured = record(user, contention, kind, 1000, -2000, 2000)
    check_shares(blame(user), measured, lock)


@pytest.mark.alone
def test_in_a_pid_namespace(root, contention):
    measured = record(root, "unshare", "--pid", "--fork", contention, "mutex", 1000, -2000, 2000)
    check_shares(blame(root, "--comms", "contention"), measured, "[mutex queue_lock]")


@x86_only
@pytest.mark.alone
@pytest.mark.parametrize("who, kind", [("user", "recursive"), ("user", "plain"), ("root", "plain")])
def test_musl(request, who, kind):
    """Its plain mutex has no owner: that takes the waker, or the only thread that has run."""
    anyone = request.getfixturevalue(who)
    subprocess.run(["musl-gcc", "-O2", "-g", ROOT / "tests/programs/contention.c",
                    "-o", anyone.folder / "contention"], check=True)
    measured = record(anyone, "./contention", kind, 1000, -8000, -8000)
    check_shares(blame(anyone), measured, "[mutex queue_lock]")


def test_a_holder_that_cannot_be_known_is_unknown(user, program):
    user.uncork("record", "--off-cpu", program("tests/programs/reasons.c"))
    stacks = blame(user)
    assert stacks[("[unknown]", "[rwlock table_lock]", "[unknown holder]")] > 200000
    assert samples_in(stacks, "[mutex cache+0x28]", "main", "[timer]") > 200000
    assert not samples_in(stacks, "[futex not_empty]")


@pytest.mark.parametrize("locks, waiters", [(16, 1), (1, 200)])
def test_many_locks_and_many_waiters_are_counted_once(user, program, locks, waiters):
    """The locks lie in a waiter's own frame, or at the very start of a shared mapping."""
    many_locks = program("tests/programs/many_locks.c")
    done = user.uncork("record", "--off-cpu", many_locks, locks, waiters)
    assert "could not be read" not in done.stderr
    rows = waits(user)
    waited = sum(row.total for row in rows if row.cause == "mutex")
    assert waited > locks * waiters * 300000
    assert 0.7 * waited < samples_in(blame(user), "[mutex]", "main") < 1.15 * waited
    assert ("meet_twice", "barrier rounds") in [(row.function, row.cause) for row in rows]


def test_a_waker_is_not_blamed_for_other_waits_with_the_same_argument(root):
    """Both read(0, ...) and a sleep by the clock of that number have the first argument 0."""
    (root.folder / "reader.pl").write_text(
        "use threads; threads->create(sub { sleep 9 })->detach for 1..8; <STDIN>")
    root.uncork("record", "--off-cpu", "sh", "-c", "(sleep 0.5; echo) | perl reader.pl")
    assert 200000 < sum(blame(root).values()) < 1000000


def test_every_view_takes_it(user, contention):
    record(user, contention, "rwlock", 300, -5000, -5000)
    total = sum(blame(user).values())
    assert sum(blame(user, "-i", "perf.data", "perf.data").values()) == 2 * total
    halves = [sum(blame(user, "--time", part).values()) for part in ("0%-50%", "50%-100%")]
    assert sum(halves) == pytest.approx(total, rel=0.02) and min(halves) > 0
    for view in (["report"], ["report", "-s", "cmdline,sym"], ["script"],
                 ["export", "--format", "speedscope"],
                 ["export", "--format", "firefox"], ["export", "--format", "svg"]):
        assert "hold_" in user.uncork(*view, "--weight", "blame").stdout, view
    assert "of blame" in user.uncork("diff", "--weight", "blame", "perf.data", "perf.data").stdout
    piped = user.run("sh", "-c", "uncork record --off-cpu -o - true | uncork export --weight blame",
                     status=1)
    assert "save it to a file" in piped.stderr


def test_a_flight_recorder_has_the_blame_of_its_window(user, contention):
    record(user, contention, "mutex", 900, -5000, -5000, options=["--flight", "300ms"])
    window, = user.folder.glob("perf.data.*")
    waited = next(row.total for row in waits(user, "-i", window) if row.function == "take_lock")
    assert 0.5 * waited < sum(blame(user, "-i", window).values()) < 1.2 * waited < 720000


@pytest.mark.alone
def test_the_gil_is_blamed_on_python_functions(user):
    (user.folder / "gil.py").write_text(
        "import threading, time\n"
        "def hog():\n"
        "    end = time.time() + 0.8\n"
        "    while time.time() < end: sum(range(3000))\n"
        "def polite():\n"
        "    while thread.is_alive(): time.sleep(0.001)\n"
        "thread = threading.Thread(target=hog)\n"
        "thread.start()\n"
        "polite()\n")
    user.uncork("record", "--off-cpu", "/usr/bin/python3", "gil.py")
    assert share(blame(user), "[GIL]", "hog (gil.py)") > 0.6
    assert any(row.cause == "GIL" and "polite" in row.function for row in waits(user)[:2])


def test_root_gets_the_waker_of_any_wait(root):
    (root.folder / "wakers.rs").write_text("""
        use std::{sync::{mpsc, Arc, Mutex}, thread, time::Duration};
        fn produce() { thread::sleep(Duration::from_millis(20)) }
        fn hold() { thread::sleep(Duration::from_millis(200)) }
        fn main() {
            let (sender, receiver) = mpsc::channel();
            let consumer = thread::spawn(move || receiver.iter().count());
            for _ in 0..20 { produce(); sender.send(()).unwrap() }
            drop(sender);
            consumer.join().unwrap();
            let lock = Arc::new(Mutex::new(()));
            let (guard, other) = (lock.lock(), lock.clone());
            let waiter = thread::spawn(move || drop(other.lock()));
            hold();
            drop(guard);
            waiter.join().unwrap();
        }""")
    build(root, "rustc -g wakers.rs")
    root.uncork("record", "--off-cpu", "./wakers")
    stacks = blame(root)
    for function, expected in ("produce", 400000), ("hold", 200000):
        caused = sum(count for stack, count in stacks.items() if any(
            name.split("::")[-1] == function for name in stack))
        assert 0.7 * expected < caused < 1.5 * expected
    long_waits = {row.cause: row.is_idle for row in waits(root) if row.total > 150000}
    assert set(long_waits) == {"timer", "lock", "futex"} and not long_waits["lock"]


def check_deadlock(text):
    threads = re.findall(r"Thread (\d+) \(contention\) waits for mutex (\w+), which thread (\d+) "
                         r"holds:\n((?: {6}.*\n)+)", text)
    (one, _, other, _), (second, _, first, _) = threads
    assert (one, other) == (first, second) and one != other
    for _, lock, _, stack in threads:
        assert {"own_lock": "queue_then_own", "queue_lock": "own_then_queue"}[lock] in stack.split()


def test_a_deadlock_is_reported_with_each_stack(anyone, contention):
    done = anyone.uncork("profile", "--off-cpu", contention, "deadlock", 400)
    assert done.stderr.count("warning: deadlock") == 1
    check_deadlock(done.stdout)
    check_deadlock(anyone.uncork("report", "--waits").stdout)


def test_also_under_frequent_signals(user, contention):
    done = user.uncork("profile", "--off-cpu", contention, "deadlock", 600, "with signals")
    assert done.stderr.count("warning: deadlock") == 1
    check_deadlock(done.stdout)


def test_also_in_a_program_that_hangs_already(anyone, contention):
    process = anyone.start(contention, "deadlock", 60000)
    assert process.stdout.readline() == "ready\n"
    check_deadlock(anyone.uncork("profile", "--off-cpu", "-p", process.pid, "sleep", "0.4").stdout)


def test_mere_contention_is_no_deadlock(user, contention):
    done = user.uncork("profile", "--off-cpu", contention, "mutex", 400, -90000, -90000)
    assert "eadlock" not in done.stdout + done.stderr


def test_the_page_has_the_same_tables(user, contention, page):
    user.uncork("record", "--off-cpu", contention, "deadlock", 300)
    page.open(user, fragment="#view=waits")
    rows = page.run("return Array.from(document.querySelectorAll('#waits tbody tr'), row => "
                    "Array.from(row.cells, cell => (cell.querySelector('.name') || cell).innerText)"
                    ".slice(-2))")
    assert all([row.function, row.cause] in rows for row in waits(user))
    text = page.run("return document.getElementById('waits').innerText")
    assert text.count("which thread") == 2 and "own_then_queue" in text.split("Waits")[0]
    page.run("document.querySelector('#waits button').click()")
    assert "view=functions" in page.run("return location.hash")

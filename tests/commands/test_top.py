"""top, as plain tables and in a real terminal."""
import os
import re
import time

import pytest

from harness import ROOT, wait_until
from screen import Screen

IN_ORDER = r"\[\.\] half\n.*\[\.\] third\n.*\[\.\] descend$"


@pytest.fixture(scope="module")
def known_split(program):
    return program("examples/known_split.c")


def running(user, program, *arguments):
    target = user.start(program, *arguments)
    wait_until(lambda: os.readlink(f"/proc/{target.pid}/exe") == str(program))
    return target


def last_table(text):
    return text.rstrip().split("\n\n")[-1]


def shares(table):
    rows = re.findall(r"^ *([\d.]+)%.*\] (\w+)$", table, re.M)
    return {name: float(share) for share, name in rows}


def test_plain_tables_show_a_commands_split_and_the_cost(anyone, known_split):
    text = anyone.uncork("top", "-d", 0.2, known_split, 60).stdout
    assert text.count("Overhead  Shared Object") >= 2
    table = last_table(text)
    assert re.search(r": \d+ samples, \d+ lost; uncork uses [\d.]+% of a CPU", table)
    for name, share in ("half", 50), ("third", 30), ("descend", 20):
        assert shares(table)[name] == pytest.approx(share, abs=6)


def test_callers_and_other_keys(user, known_split):
    target = running(user, known_split, 100000)
    table = last_table(user.uncork("top", "-g", "-s", "comm,sym", "-d", 0.2, "--updates", 2, "-p",
                                   target.pid).stdout)
    assert re.search(r"% +known_split +\[\.\] half\n +[\d.]+% +from main$", table, re.M)
    assert float(re.search(r"([\d.]+)% +known_split +\[\.\] main$", table, re.M)[1]) > 90


def test_old_samples_fade(user, program):
    service = program("tests/programs/service.c", f"-I{ROOT}/include")
    table = last_table(user.uncork("top", "-d", 0.05, service, "early", 600, "last", 600).stdout)
    assert shares(table)["last"] > 1.5 * shares(table)["early"] > 0


def test_samples_that_were_overwritten_count_as_lost(user, program):
    exact = program("tests/programs/exact.c", "-no-pie")
    text = user.uncork("top", "-e", "faults", "-c", 1, "-m", 1, exact, 0, 0, 5000).stdout
    samples, lost = map(int, re.search(r"(\d+) samples, (\d+) lost", last_table(text)).groups())
    assert samples < 1000 and 5000 <= samples + lost < 5200


def test_a_cgroup_is_watched(root, known_split, cgroup):
    target = running(root, known_split, 100000)
    (cgroup / "cgroup.procs").write_text(str(target.pid))
    text = root.uncork("top", "-G", cgroup.name, "-d", 0.2, "--updates", 2).stdout
    target.kill()
    assert shares(last_table(text))["half"] > 30


def test_without_privileges_it_suggests_a_process(user):
    with open("/proc/sys/kernel/perf_event_paranoid") as level:
        if int(level.read()) < 1:
            pytest.skip("anyone may watch whole CPUs here")
    assert "-p PID" in user.uncork("top", "--stdio", status=1).stderr


def test_the_screen_ranks_searches_pauses_resizes_and_restores(user, known_split):
    target = running(user, known_split, 100000)
    screen = Screen(user, f"uncork top -d 0.1 -p {target.pid}")
    screen.shows(IN_ORDER, r"\d+ lost; uncork uses", "q quit")
    screen.press("/", "thi", "Enter").shows("third", without="half")
    screen.press("Escape").shows(IN_ORDER)

    def rows():
        return screen.shows(r"\[paused\]").splitlines()[1:]
    screen.press("p")
    paused = rows()
    user.run(known_split, 25)
    assert rows() == paused
    screen.press("p").shows("half", without="paused")

    screen.resize(60, 12)
    wait_until(lambda: "q quit" in screen.shows("half").splitlines()[11])
    screen.quits("q")


def test_the_screen_can_keep_to_one_thread(user, program):
    stacks = program("tests/programs/stacks.c")
    screen = Screen(user, f"uncork top -g -d 0.1 {stacks} family 20000")
    screen.shows("from in_thread", "from in_child")
    screen.press("t").shows("all threads", r"stacks\n.*stacks\n.*stacks$")
    callers = re.findall(r"from (in_thread|in_child)", screen.press("Down", "Enter").shows(
        r"\[thread \d+\]", "spin"))
    assert len(set(callers)) <= 1
    screen.quits("C-c", status=130)


def fill(pipe):
    os.set_blocking(pipe, False)
    os.write(pipe, bytes(1 << 20))
    os.set_blocking(pipe, True)


def test_a_full_pipe_stops_neither_draining_nor_sigterm(user, known_split):
    target = running(user, known_split, 100000)
    ends = [os.pipe() for _ in range(2)]
    tops = []
    for _, pipe in ends:
        fill(pipe)
        tops.append(user.start("uncork", "top", "-g", "-d", 0.1, "-p", target.pid, stdout=pipe))
        os.close(pipe)
    time.sleep(1.5)  # many times what a ring holds
    with open(ends[0][0]), open(ends[1][0]) as read_late:
        for top in tops:
            top.terminate()
        samples, lost = re.search(r"(\d+) samples, (\d+) lost",
                                  last_table(read_late.read())).groups()
        assert int(lost) < int(samples) / 2
        assert [top.wait(30) for top in tops] == [0, 0]

"""Servers that fork: the children that a process has before uncork attaches to it."""
import re
import subprocess

import pytest

from recordings import folded_whole, samples_in

WORK_MS = 150
LEFT_OUT = r"were busy: .*child \(\d+\).*--descendants"


@pytest.fixture
def measure(user, program):
    """Measures a new server while its children work. They end before the measurement does."""
    def run(*words):
        server = user.start(program("tests/programs/forking_server.c"), WORK_MS,
                            stdin=subprocess.PIPE)
        assert server.stdout.readline() == "ready\n"
        tool = user.start("uncork", *words, "-p", server.pid, "--", "sh", "-c", "echo on; read x",
                          stdin=subprocess.PIPE)
        assert tool.stdout.readline() == "on\n"
        print(file=server.stdin, flush=True)
        assert server.stdout.readline() == "done\n"
        stdout, stderr = tool.communicate("\n")
        assert tool.returncode == 0, stderr
        return stdout + stderr
    return run


@pytest.mark.parametrize("words", ["profile", "record --descendants"])
def test_children_are_followed_and_only_their_measured_time_counts(user, measure, words):
    assert "--descendants" not in measure(*words.split())
    stacks = folded_whole(user)
    for name in "child", "grandchild":
        assert samples_in(stacks, name, "work", f"serve_in_{name}") > 0.7 * WORK_MS
    assert sum(stacks.values()) < 2.6 * WORK_MS


def test_stat_counts_them_once(measure):
    text = measure("stat", "--descendants", "-x,", "-e", "task-clock")
    assert 1.9 * WORK_MS < float(text.split(",")[0]) < 2.9 * WORK_MS


def test_top_follows_them(measure):
    assert "serve_in_grandchild" in measure("top", "--descendants", "-d", "60")


@pytest.mark.parametrize("words", ["record", "stat", "top -d 60", "profile --no-descendants"])
def test_busy_children_that_are_left_out_are_named(measure, words):
    text = measure(*words.split())
    assert re.search(LEFT_OUT, text) and "serve_in" not in text


def test_their_time_is_not_put_down_to_the_parent(user, measure):
    measure("record")
    assert sum(folded_whole(user).values()) < 0.2 * WORK_MS


def test_idle_children_and_machine_formats_get_no_warning(user, measure):
    assert "busy" not in measure("stat", "-x,", "-e", "task-clock")
    idle = user.start("sh", "-c", "sleep 100 & echo ready; wait")
    idle.stdout.readline()
    assert "busy" not in user.uncork("record", "-p", idle.pid, "sleep", 0.1).stderr
    assert "give -p" in user.uncork("stat", "--descendants", "-t", idle.pid, status=1).stderr

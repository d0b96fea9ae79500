"""Stacks beyond the kernel's copy. How many are whole depends on the load, so `make bench` has that
target. Here no stack may be wrong, and clearly more than none must be whole."""
import os
import re
import subprocess

import pytest

from counting import machine
from oracle import C_WAYS, CGO_WAYS, GO_WAYS, briefly, count_on_way, count_wrong
from stacks import SOURCES, Stacks, need

SOME = 15
UNSUPPORTED = 77
OBSTACLE = "could not be read beyond the kernel's copy"


@pytest.fixture(scope="module")
def outer(program):
    return program("tests/programs/stacks/outer.c", "-fno-stack-clash-protection")


@pytest.fixture(scope="module")
def outer_go(scratch):
    need("go")
    path = scratch / "outer_go"
    subprocess.run(["go", "build", "-o", path, SOURCES / "outer.go", SOURCES / "outer_cgo.go"],
                   check=True, env={**os.environ, "CGO_ENABLED": "1"})
    return path


def expect_way(user, way):
    stacks = Stacks(user)
    assert count_wrong(stacks) == 0, briefly(stacks)
    assert count_on_way(stacks, way) >= SOME, briefly(stacks)
    return stacks


@pytest.mark.parametrize("mode", C_WAYS)
def test_c(user, outer, mode):
    user.uncork("record", outer, mode, 500)
    expect_way(user, C_WAYS[mode])


@pytest.mark.parametrize("mode, way", (GO_WAYS | CGO_WAYS).items(), ids=GO_WAYS | CGO_WAYS)
def test_go(user, outer_go, mode, way):
    user.uncork("record", outer_go, mode, 1500 if mode == "allocate" else 600)
    stacks = expect_way(user, way)
    assert not re.search(r"^[^;]*;runtime.(systemstack|asmcgocall|sigtramp)", stacks.text, re.M)


def test_as_root_and_with_several_unwinders(root, outer):
    root.uncork("record", "sh", "-c", f"{outer} deep 400 & {outer} deep-thread 400; wait",
                env={"UNCORK_THREADS": "2"})
    expect_way(root, C_WAYS["deep"])


def test_a_running_process(user, outer):
    process = user.start(outer, "deep-thread", 100000)
    result = user.uncork("record", "-p", process.pid, "sleep", 1)
    if "Yama" not in result.stderr:
        expect_way(user, C_WAYS["deep"])


@pytest.mark.parametrize("kilobytes, reason", [(1900, None), (2500, "more frames than a sample")])
def test_as_many_frames_as_a_sample_holds(user, outer, kilobytes, reason):
    result = user.uncork("record", "-F", 250, outer, "deep", 600, kilobytes)
    if reason:
        assert count_on_way(Stacks(user), ".*LEAF") == 0
        assert reason in " ".join(user.uncork("report", "--quality").stdout.split())
    else:
        expect_way(user, f"deep;(recurse;){{{kilobytes * 4 + 1}}}LEAF")
    assert " 0 lost" in result.stderr


@pytest.mark.parametrize("kilobytes, is_read", [(3900, True), (4500, False)])
def test_up_to_four_megabytes(user, outer, kilobytes, is_read):
    user.uncork("record", outer, "holes", 400, kilobytes)
    stacks = Stacks(user)
    assert count_wrong(stacks) == 0
    assert (count_on_way(stacks, ".*LEAF") >= SOME) == is_read, briefly(stacks)


@pytest.mark.parametrize("options, kilobytes, is_needed", [
    ([], 250, True), ([], 40, False), (["--call-graph", "dwarf,60000"], 250, False),
    (["--switch-events"], 250, False)])
def test_readers_start_only_where_they_are_needed(user, outer, options, kilobytes, is_needed):
    script = f"{outer} deep-thread 400 {kilobytes}; cat /proc/$PPID/task/*/comm"
    threads = user.uncork("record", *options, "sh", "-c", script).stdout.split()
    assert "uncork-pipeline" in threads and ("uncork-reader" in threads) == is_needed


@pytest.mark.parametrize("who, buffer", [("user", "plain"), ("root", "userfaultfd")])
def test_pages_that_are_not_in_memory_are_left_alone(request, program, who, buffer):
    user = request.getfixturevalue(who)
    path = program("tests/programs/stacks/under_buffer.c", "-DSPIN_MS=400",
                   "-fno-stack-clash-protection")
    result = user.uncork("record", path, buffer, status=None, timeout=30)
    if result.returncode == UNSUPPORTED:
        pytest.skip("needs userfaultfd")
    assert (result.returncode, result.stdout) == (0, "0\n")
    assert Stacks(user).count("main;has_buffer;(recurse;){501}leaf") >= SOME


def test_a_refusal_is_said_once_with_its_remedy(user, outer):
    result = user.uncork("record", outer, "deep-hidden", 300)
    [line] = [line for line in result.stderr.splitlines() if OBSTACLE in line]
    assert "run as root" in line
    assert count_on_way(Stacks(user), ".*LEAF") == 0


def test_a_reader_that_comes_late_gives_no_wrong_stacks(user, outer):
    """A thread under SCHED_BATCH never preempts when it wakes, so the stacks stay cut."""
    result = user.run("chrt", "--batch", 0, "uncork", "record", outer, "signal", 800)
    stacks = Stacks(user)
    assert count_wrong(stacks) == 0, briefly(stacks)
    assert stacks.count(r"root_\d;.*leaf_") == 0 < stacks.count(r"leaf_\d"), briefly(stacks)
    [line] = [line for line in result.stderr.splitlines() if OBSTACLE in line]
    assert "scheduler" in line and "chrt" in line


@pytest.mark.parametrize("scope, release, verdict, words", [
    (0, "6.1.0-9-amd64", "yes", "beyond"), (0, "6.12.1", "yes", "beyond"),
    (0, "6.8.0-31-generic", "limited", "as root"), (1, "6.12.1", "limited", "ptrace_scope=0"),
    (2, "6.12.1", "no", "ptrace_scope=1"), (3, "6.12.1", "no", "reboot")])
def test_doctor_foresees_obstacles(user, scope, release, verdict, words):
    env = machine(user, {"/proc/sys/kernel/yama/ptrace_scope": scope,
                         "/proc/sys/kernel/osrelease": release,
                         "/proc/sys/kernel/perf_event_paranoid": 2}, real_proc=False)
    found = re.search(r"^Deep stacks +(\w+)(.*(\n +->.*)?)", user.uncork("doctor", env=env).stdout,
                      re.M)
    assert found[1] == verdict and words in found[2]

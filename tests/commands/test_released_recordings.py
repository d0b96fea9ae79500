"""What an earlier release records, in each of its modes, reads the same with this build.

The views are compared whole, so the inputs avoid what the changelog says has changed: the programs
are in C, there is no --time, and raw stacks are taken where there is only one way to unwind them.
"""
import os
import shutil
import signal

import pytest

from counting import address_of
from harness import ROOT, wait_until
from recordings import report_rows
from skips import run_by
from stacks import x86_only

RELEASE = os.environ.get("UNCORK_RELEASE")
pytestmark = pytest.mark.skipif(not RELEASE, reason=run_by("test-release"))

VIEWS = ["script --ns", "script --no-inline -F comm,pid,tid,time,period,event,ip,sym,symoff,dso",
         "script -G --show-task-events --show-mmap-events", "export --format folded",
         "export --format jsonl", "evlist -v", "buildid-list"]
SERVICE = "./service early 40 requests 20 last 40"
HITS = "-e mem:$hit:xu ./exact 2 1 20"
# How to record, and a part of the folded stacks that shows that the mode took effect.
MODES = {
    "plain": (f"old record {SERVICE}", ";main;take_step;last"),
    "no stacks": (f"old record --no-call-graph {SERVICE}", "service;"),
    "-g": (f"old record -g {SERVICE}", ";main;take_step;last"),
    "frame pointers": (f"old record --call-graph fp {SERVICE}", ";main;"),
    "no names": (f"old record --no-embed {SERVICE}", ";main;take_step;last"),
    "binary gone": (f"old record {SERVICE}; rm service", ";main;take_step;last"),
    "raw stacks": (f"old record --no-unwind --call-graph dwarf,16384 {HITS}", ";work;hit 40"),
    "several events": (f"old record --call-graph dwarf,4096 -e faults {HITS}", "exact;"),
    "-z": (f"old record -z {SERVICE}", ";main;take_step;last"),
    "pipe": (f"old record -o - {SERVICE} | cat >perf.data", ";main;take_step;last"),
    "-z into a pipe": (f"old record -z -o - {SERVICE} | cat >perf.data", ";main;take_step;last"),
    "--off-cpu": (f"old record --off-cpu {SERVICE}", "[sleeping]"),
    "appended": (f"old record {SERVICE}; old record -A ./service steady 40",
                 ";main;take_step;steady"),
    "overwritten": (f"old record --overwrite -m 4 {SERVICE}", "last"),
    "flight recorder": (f"old record --flight 5s {SERVICE}; mv perf.data.* perf.data", ";last"),
}


@pytest.fixture(scope="module", autouse=True)
def old(tools):
    shutil.copy(ROOT / RELEASE, tools / "old")


@pytest.fixture
def record(program):
    service = program("tests/programs/service.c", f"-I{ROOT}/include", "-fno-omit-frame-pointer")
    exact = program("tests/programs/exact.c", "-no-pie")

    def run(user, script):
        for path in service, exact:
            shutil.copy(path, user.folder)
        user.shell(f"set -e; {script}", env={"hit": address_of(exact, "hit")})
    return run


def read_by_both(user, view):
    """Returns the text, which goes to standard error for `stat` and `trace`."""
    then, now = (user.run(tool, *view.split()) for tool in ("old", "uncork"))
    if not then.stdout:
        then.stdout, now.stdout = then.stderr, now.stderr
    assert now.stdout.splitlines() == then.stdout.splitlines(), view
    return now.stdout


def expect_the_same(user, evidence, name="perf.data"):
    for view in VIEWS:
        read_by_both(user, f"{view} -i {name}")
    for flags in ["--children"], ["--no-children", "-n", "-s", "comm,dso,sym,srcline"]:
        then, now = (report_rows(user, tool, "-i", name, *flags) for tool in ("old", "uncork"))
        assert sorted(now) == sorted(then) != []
    assert evidence in read_by_both(user, f"export -i {name}")


@pytest.mark.parametrize("mode", MODES)
def test_a_mode(user, record, mode):
    script, evidence = MODES[mode]
    record(user, script)
    expect_the_same(user, evidence)


def test_kernel_frames(root, record):
    record(root, "old record dd if=/dev/zero of=/dev/null bs=1M count=4000")
    expect_the_same(root, "vfs_read")


def test_regions(user, record):
    record(user, f"old record {SERVICE}")
    assert ";spike" in read_by_both(user, "export --region request")
    assert read_by_both(user, "export --format trace").count('"cat":"region"') == 21


def test_a_series(user, record):
    record(user, "old record --switch-output ./service early 40 signal 0 last 300")
    first, second = sorted(path.name for path in user.folder.glob("perf.data.*"))
    expect_the_same(user, ";early", first)
    expect_the_same(user, ";last", second)
    read_by_both(user, f"export -i {first} -i {second}")


def test_a_recorder_that_was_killed(user, record):
    record(user, "true")
    recorder = user.start("old", "record", "./service", "steady", 60000)
    wait_until(lambda: ";steady" in user.run("old", "export", status=None).stdout)
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()
    expect_the_same(user, ";steady")


@x86_only
@pytest.mark.parametrize("source", ["map", "dump"])
def test_names_of_generated_code(user, program, source):
    jit = program("tests/programs/stacks/jit.c")
    user.run("old", "record", "sh", "-c", f"echo $$ >pid; exec {jit} {source}")
    user.shell("rm -f /tmp/perf-$(cat pid).map jit-*.dump")
    expect_the_same(user, ";call_moved;second")


@pytest.mark.parametrize("flags", ["", "-I 20"])
def test_counts(user, record, flags):
    record(user, f"old stat record {flags} -e task-clock,faults {SERVICE}")
    for style in "", "-x,", "-j":
        assert "faults" in read_by_both(user, f"stat report {style}")


def test_system_calls(tracing_root, record):
    record(tracing_root, "old record -e 'syscalls:sys_*_getppid' ./exact 1 0 10")
    assert read_by_both(tracing_root, "trace -i perf.data").count("getppid(") == 20
    read_by_both(tracing_root, "trace -i perf.data --summary-only")
    expect_the_same(tracing_root, "exact")

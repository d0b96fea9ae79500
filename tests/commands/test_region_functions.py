"""--region-fn: by uprobes for root, and by breakpoints for an ordinary user."""
import os
import pathlib
import platform
import re
import resource
import subprocess

import pytest

from counting import json_lines
from marking import INCLUDE, calls, per_region, value
from recordings import folded, samples_in


@pytest.fixture
def caller(program):
    return program("tests/programs/calls.c")


def has_uprobes(user):
    return user.is_root and os.path.exists("/sys/bus/event_source/devices/uprobe")


@pytest.mark.alone  # other work moves calls between CPUs, whose counts are then estimates
@pytest.mark.parametrize("flags", [(), ("-no-pie", "-static"), ("-O0",)])
def test_calls_in_threads_and_after_a_fork_are_exact(anyone, program, flags):
    built = program("tests/programs/calls.c", *flags)
    rows, said = per_region(anyone, "--region-fn", "touch", built)
    assert calls(rows) == {"touch": 1000} and rows["touch"]["duration-min-ns"] > 0
    if "takes Linux 6.12" in said:
        pytest.skip("this kernel cannot read inherited counters at a hit")
    assert value(rows["touch"]) == pytest.approx(1000, abs=30 if "scaled" in said else 10)
    assert "warning" not in said


def test_recursion_and_an_empty_function(anyone, caller):
    rows, said = per_region(anyone, "--region-fn", "descend", "--region-fn", "empty", caller)
    assert calls(rows) == {"descend": 1000, "empty": 1000} and "return" not in said
    assert rows["descend"]["duration-max-ns"] > 20 * rows["descend"]["duration-min-ns"]


def test_a_function_of_a_library(anyone, caller):
    assert calls(per_region(anyone, "--region-fn", "getppid", caller)[0]) == {"getppid": 1000}


@pytest.mark.parametrize("function, number, why", [("tail", 10, "tail call"),
                                                   ("many_exits", 1000, "more exits")])
def test_where_breakpoints_fall_short_calls_are_counted(anyone, caller, function, number, why):
    if function == "many_exits" and platform.machine() != "x86_64":
        pytest.skip("it is written in x86 assembly")
    rows, said = per_region(anyone, "--region-fn", function, caller)
    assert calls(rows) == {function: number}
    if has_uprobes(anyone):
        assert rows[function]["duration-min-ns"] > (1e6 if function == "tail" else 0)
        assert "warning" not in said
    else:
        assert rows[function]["duration-min-ns"] is None
        assert f"only the calls of {function}" in said and why in said


def test_a_return_probe_is_named_as_the_cause_of_truncation(root, caller):
    if not has_uprobes(root):
        pytest.skip("this kernel has no uprobes")
    said = root.uncork("record", "-e", "context-switches", "-c", 1, "--region-fn", "tail",
                       caller).stderr
    assert "a return probe hides the callers" in said and "hand-written" not in said


def test_calls_that_never_return(anyone, caller):
    rows, said = per_region(anyone, "--region-fn", "jump_out", caller)
    assert calls(rows) == {"jump_out": 10} and "3 calls were not seen to return" in said


def test_a_call_that_changes_its_cpu(anyone, caller):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    rows, said = per_region(anyone, "--region-fn", "migrate", caller, "migrate")
    if rows["migrate"]["counter-value"] == "<not counted>":
        assert "6.12" in said or not has_uprobes(anyone) and "another CPU" in said
    else:
        assert value(rows["migrate"]) == pytest.approx(200, abs=10)


def test_samples_keep_their_callers(anyone, caller):
    anyone.uncork("record", "--region-fn", "burn", caller, "burn")
    stacks = folded(anyone, "--region", "burn")
    assert samples_in(stacks, "_start", "main", "burn") >= 0.9 * sum(stacks.values()) > 10
    assert samples_in(stacks, "burn_too") == 0


@pytest.mark.alone
@pytest.mark.parametrize("rings_kb", [512 + 256, 1024 + 256])
def test_the_rings_for_samples_leave_memory_for_the_calls(sole_user, caller, rings_kb):
    """The limit is one that each CPU's rings, with their two control pages, would just fill."""
    granted_kb = int(pathlib.Path("/proc/sys/kernel/perf_event_mlock_kb").read_text())
    limit = max(rings_kb + 8 - granted_kb, 0) * 1024 * os.cpu_count()
    if limit > resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] >= 0:
        pytest.skip("this user's limit is too low for so many CPUs")
    sole_user.run("prlimit", f"--memlock={limit}", "uncork", "record", "--region-fn", "burn",
                  caller, "burn")
    assert samples_in(folded(sole_user, "--region", "burn"), "main", "burn") > 10


def test_attaching(anyone, caller):
    process = anyone.start(caller, "wait", stdin=subprocess.PIPE)
    assert process.stdout.readline() == "ready\n"
    stat = anyone.start("uncork", "stat", "-j", "-e", "page-faults", "--region-fn", "touch", "-p",
                        process.pid, "--", "sh", "-c", "echo attached; exec sleep 60")
    assert stat.stdout.readline() == "attached\n"
    process.communicate("\n")
    assert [row["calls"] for row in json_lines(stat.communicate()[1])] == [1000]


def test_cpp_names(anyone, program):
    scope = program("tests/programs/scope.cpp", INCLUDE, "-O0")
    rows, _ = per_region(anyone, "--region-fn", "uncork::region::~region", scope)
    assert calls(rows) == {"uncork::region::~region": 4}


@pytest.mark.parametrize("function, why", [("nothing", "no function 'nothing'"),
                                           ("strlen", "several versions")])
def test_the_command_does_not_run_without_its_function(anyone, function, why):
    for subcommand in "stat", "record":
        result = anyone.uncork(subcommand, "--region-fn", function, "echo", "ran", status=125)
        assert why in result.stderr and result.stdout == ""
    anyone.uncork("stat", "--region-fn", function, "./absent", status=127)


def test_no_probe_is_left_behind(tracing_root, caller):
    defined = tracing_root.shell(f"""
        test -d /sys/kernel/tracing/events || mount -t tracefs nodev /sys/kernel/tracing
        uncork stat --region-fn touch {caller} & wait $!
        grep -c uncork_$!_ /sys/kernel/tracing/uprobe_events""", status=1)
    assert "1000 calls" in defined.stderr and defined.stdout == "0\n"


@pytest.fixture
def hot(program):
    return program("tests/programs/hot_function.c")


def rates(output):
    return [int(line) for line in output.split()]


def test_the_probes_share_is_told(anyone, hot):
    """All but a thousandth of this program's time goes on the probes."""
    result = anyone.uncork("record", "--region-fn", "serve", hot, 3)
    share, hits = re.search(r"about (\S+)% of the program's CPU time: (\d+) hits",
                            result.stderr).groups()
    assert int(hits) == 2 * sum(rates(result.stdout)) and 25 < float(share) <= 100


def test_the_flight_recorder_takes_a_dear_probe_off(anyone, hot):
    result = anyone.uncork("record", "-q", "--flight", "1s", "--region-fn", "serve", hot, 12)
    assert "took the probes of --region-fn off" in result.stderr
    assert rates(result.stdout)[-1] > rates(anyone.run(hot, 1).stdout)[0] / 5


def test_it_stays_if_it_is_cheap_or_allowed(user, hot):
    for options in ["--region-fn", "report"], ["--region-fn", "serve", "--max-probe-cost", "100%"]:
        said = user.uncork("record", "-v", "--flight", "1s", *options, hot, 7).stderr
        assert "of the program's CPU time: " in said and " off" not in said

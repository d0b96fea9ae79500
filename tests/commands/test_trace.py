"""Tracepoints: recorded with their formats, decoded by script, and joined by trace."""
import re
import subprocess

import pytest

from harness import wait_until
from recordings import folded, samples_in

CALL = re.compile(r"^ *([\d.]+) \( *([\d.]+) ms\): exact/\d+ getppid\(\) += \d+$", re.M)
RECORD = "record -R -c 1 -e syscalls:sys_enter_getppid"


@pytest.fixture(scope="module")
def exact(program):
    return program("tests/programs/exact.c", "-no-pie")


def test_each_call_is_one_decoded_line_for_every_reader(tracing_root, peer, exact):
    for calls, flags in (1000, []), (2000, ["-A"]):
        tracing_root.uncork(*RECORD.split(), *flags, exact, 1, 0, 500)
        for words in (["uncork", "script"], ["uncork", "trace", "-i", "perf.data"],
                      [peer("perf-6.1"), "script"], [peer("perf-6.12"), "script"]):
            lines = tracing_root.run(*words).stdout.splitlines()
            assert len(lines) == calls and all("getppid" in line for line in lines)


@pytest.mark.parametrize("writer, reader", [
    ("uncork", "uncork"), ("uncork", "perf-6.1"), ("uncork", "perf-6.12"), ("perf-6.1", "uncork"),
    ("perf-6.12", "uncork")])
def test_calls_pass_through_pipes_in_both_directions(tracing_root, peer, exact, writer, reader):
    writer, reader = (tool if tool == "uncork" else peer(tool) for tool in (writer, reader))
    done = tracing_root.shell(f"{writer} {RECORD},syscalls:sys_exit_getppid --no-bpf-event -o - "
                              f"{exact} 0 0 1000 | {reader} script -i -")
    assert done.stdout.count("sys_enter_getppid") == 1000
    assert len(re.findall(r"sys_exit_getppid: 0x\w+", done.stdout)) == 1000


@pytest.mark.parametrize("recorder", ["uncork", "perf-6.12"])
def test_fields_are_decoded_as_perf_does(tracing_root, peer, recorder):
    perf = peer("perf-6.12")
    tracing_root.run(recorder, "record", "-N", "--no-bpf-event", "-o", "perf.data", "-e",
                     "sched:sched_switch,sched:*_exec,kmem:kmalloc,raw_syscalls:sys_enter",
                     "sleep", 0.01)
    ours = tracing_root.uncork("script").stdout
    assert "prev_comm=sleep" in ours or "sleep:" in ours
    assert ours.splitlines() == tracing_root.run(perf, "script").stdout.splitlines()


def test_a_killed_recording_still_has_its_formats(tracing_root):
    tracing_root.uncork("record", "-e", "syscalls:sys_enter_close", "sh", "-c",
                        "exec 9</dev/null 9<&-; sleep 0.6; kill -9 $PPID", status=-9)
    assert "close(fd: 9)" in tracing_root.uncork("trace", "-i", "perf.data").stdout


def test_tracepoints_have_stacks_when_asked(tracing_root, exact):
    tracing_root.uncork(*RECORD.split(), "--call-graph", "dwarf,4096", exact, 0, 0, 100)
    assert samples_in(folded(tracing_root), "main", "work") == 100


@pytest.mark.parametrize("events", ["syscalls:sys_*_getppid", "raw_syscalls:*"])
def test_entry_and_exit_share_a_line_in_time_order(tracing_root, exact, events):
    tracing_root.uncork("record", "-R", "-e", events, exact, 2, 1, 250)
    output = tracing_root.uncork("trace", "-s", "-i", "perf.data").stdout
    times = [float(time) for time, _ in CALL.findall(output)]
    assert len(times) == 1000 and times == sorted(times)
    assert re.search(r"^ +getppid +1000 +0 ", output, re.M)


def test_a_command_is_traced_live(tracing_root):
    done = tracing_root.uncork("trace", "-e", "openat,*nanosleep,sched:sched_process_exit", "sh",
                               "-c", "echo hello; sleep 0.1; cat /none", status=1)
    assert done.stdout == "hello\n" and "mmap(" not in done.stderr
    assert float(re.search(r"\( *([\d.]+) ms\): sleep/\d+ clock_nanosleep", done.stderr)[1]) >= 100
    assert re.search(r"cat/\d+ openat\(dfd: -100, .* = -1 ENOENT", done.stderr)
    assert "sched:sched_process_exit(comm=cat" in done.stderr
    others = tracing_root.uncork("trace", "-e", "!openat", "true").stderr
    assert "openat(" not in others and re.search(r"exit_group\(error_code: 0\) += \?", others)


def test_a_running_process_is_traced_as_it_goes(tracing_root, exact):
    target = tracing_root.start("sh", "-c", f"while read -r _; do {exact} 0 0 10; done",
                                stdin=subprocess.PIPE)
    log = tracing_root.folder / "log"
    tracer = tracing_root.start("uncork", "trace", "-o", log, "-p", target.pid)

    def provoke():
        target.stdin.write("\n")
        target.stdin.flush()
        return log.exists() and CALL.search(log.read_text())
    wait_until(provoke)
    target.communicate()
    assert tracer.wait() == 0


def test_what_cannot_be_traced_is_explained(user):
    user.uncork("record", "true")
    assert "-R" in user.uncork("trace", "-i", "perf.data", status=1).stderr
    assert "mean 'openat'" in user.uncork("trace", "-e", "opneat", "true", status=125).stderr

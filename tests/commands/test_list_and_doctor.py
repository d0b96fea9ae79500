import json
import re

import pytest

from counting import count, machine


def listed(user, *arguments, **options):
    return json.loads(user.uncork("list", "--json", *arguments, **options).stdout)


def test_all_that_is_listed_can_be_counted(anyone):
    names = [entry["EventName"] for entry in listed(anyone, "hw", "sw", "cache", "pmu")]
    assert {"page-faults", "duration_time"} <= set(names)
    result = count(anyone, "-e", ",".join(names), "true")
    assert len(result) >= len(names) and "<not supported>" not in result.values()
    has_cycles = "<not supported>" not in count(anyone, "-e", "cycles", "true").values()
    assert ("cpu-cycles" in names) == has_cycles


def test_patterns_narrow_the_list(tracing_root):
    def names(*patterns):
        return tracing_root.uncork("list", "--raw-dump", *patterns).stdout.split()
    assert names("m??or-faults") == ["minor-faults", "major-faults"]
    assert names("_getppid") == ["syscalls:sys_enter_getppid", "syscalls:sys_exit_getppid"]
    assert "no event" in tracing_root.uncork("list", "no-such-thing").stderr
    assert re.search(r"^  page-faults OR faults +\[Software event\]$",
                     tracing_root.uncork("list").stdout, re.M)


def test_a_pmus_events_are_listed_only_if_they_open(user):
    files = {"format/event": "config:0-7", "events/heat": "event=2", "events/heat.unit": "K",
             "events/heat.scale": "0.5"}
    env = machine(user, {"PMU:real/type": 1, "PMU:absent/type": 4000,
                         **{f"PMU:{pmu}/{path}": text for pmu in ("real", "absent")
                            for path, text in files.items()}})
    assert listed(user, "pmu", env=env) == [{
        "Unit": "real", "EventName": "real/heat/", "ScaleUnit": "0.5K",
        "Encoding": "real/event=2/", "EventType": "Kernel PMU event"}]


def findings(output):
    return {subject: (verdict, rest) for subject, verdict, rest in re.findall(
        r"^(\S.{18}) (yes|no|limited) +(.*(?:\n +->.*)?)", output, re.M)
        for subject in [subject.strip()]}


def test_doctor_agrees_with_what_works(anyone):
    found = findings(anyone.uncork("doctor").stdout)
    for subject, arguments in [("Your programs", "-e faults"), ("The kernel", "-e faults:k"),
                               ("Whole CPUs", "-a -e faults"), ("Breakpoints", "-e mem:0x1000:w"),
                               ("Hardware counters", "-e cycles")]:
        done = anyone.uncork("stat", *arguments.split(), "true", status=None)
        works = done.returncode == 0 and "<not supported>" not in done.stderr
        verdict, text = found[subject]
        assert verdict == ("yes" if works else "no") and (works or "->" in text), subject
    addresses = anyone.shell("grep -m1 ' _stext$' /proc/kallsyms || echo 0").stdout
    assert (found["Kernel symbols"][0] == "yes") == (int(addresses.split()[0], 16) != 0)


def test_doctor_changes_nothing(tracing_root):
    script = "umount /sys/kernel/tracing; cat /proc/mounts >before; uncork doctor; " \
             "cmp before /proc/mounts"
    assert findings(tracing_root.shell(script).stdout)["Tracepoints"][0] == "yes"


def test_doctor_reads_limits_and_capabilities(user):
    env = machine(user, {"/proc/sys/kernel/perf_event_paranoid": 3,
                         "/proc/sys/kernel/perf_event_mlock_kb": 516,
                         "/proc/self/status": "CapEff:\t000001ffffffffff\nSeccomp:\t0",
                         "/proc/self/uid_map": "0 1000 1"}, real_proc=False)
    found = findings(user.shell("ulimit -l 0; uncork doctor", env=env).stdout)
    assert found["Paranoid level"] == ("no", "kernel.perf_event_paranoid is 3")
    assert found["System calls"] == ("yes", "no seccomp filter")
    assert "user namespace" in found["Capabilities"][1]
    assert re.match("516.0 KB.*\n.*perf_event_mlock_kb", found["Locked memory"][1])
    assert "mount -t tracefs" in found["Tracepoints"][1]


@pytest.mark.parametrize("command, status", [(["doctor"], 1), (["stat", "true"], 125)])
def test_a_containers_seccomp_filter_is_named(user, program, command, status):
    done = user.run(program("tests/programs/restrict.c"), "uncork", *command, status=status)
    assert re.search("seccomp filter forbids.*--cap-add PERFMON", done.stdout + done.stderr, re.S)

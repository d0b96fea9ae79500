"""The rarer flags of `perf record` do what they do in perf 6.12."""
import os
import re

import pytest

from handmade import IDENTIFIER, TID, TIME, USUAL, Recording
from harness import wait_until
from recordings import folded, percent, report_rows, sample_lines

READ_RECORD, GROUP_WITH_IDS, INHERIT_STAT = 8, 12, 11
ATTR_FIELDS = ("inherit", "inherit_stat", "cgroup", "sample_regs_user", "sample_regs_intr",
               "exclude_callchain_user", "exclude_callchain_kernel")


@pytest.fixture
def perf(peer):
    return peer("perf-6.12")


@pytest.fixture(scope="module")
def exact(program):
    return program("tests/programs/exact.c", "-no-pie")


@pytest.fixture(scope="module")
def known_split(program):
    return program("examples/known_split.c")


def record_with(user, tool, *arguments, **options):
    quick = [] if tool == "uncork" else ["-N", "--no-bpf-event"]
    return user.run(tool, "record", *quick, "-o", "perf.data", *arguments, **options)


def test_the_attr_is_perfs(root, perf):
    def attr(tool, flags):
        record_with(root, tool, "-e", "cpu-clock", "--call-graph", "fp", *flags.split(), "true")
        text = root.uncork("evlist", "-v").stdout
        bits = set(re.search(r"sample_type: (\S+), read_format: (\S+),", text).expand(r"\1|\2")
                   .split("|"))
        return bits - {"TIME"}, {name: re.findall(rf" {name}: (\w+)", text) for name in ATTR_FIELDS}
    for flags in ("--per-thread --user-callchains --user-regs=ip,SP --all-cgroups",
                  "-s --kernel-callchains -I --sample-identifier"):
        flags = flags.replace("ip,", "pc,") if os.uname().machine == "aarch64" else flags
        assert attr("uncork", flags) == attr(perf, flags), flags


def test_registers_are_stored_beside_unwound_stacks(anyone, perf, known_split):
    counter = "pc" if os.uname().machine == "aarch64" else "ip"
    anyone.uncork("record", "-e", "cpu-clock:u", f"--user-regs=sp,{counter}", f"-I{counter}",
                  known_split, 5)
    assert percent(folded(anyone), "_start", "main") > 80
    lines = sample_lines(anyone, "uncork", fields="ip,uregs,iregs")
    assert len(lines) > 10 and lines == sample_lines(anyone, perf, fields="ip,uregs,iregs")
    for address, _, at_interrupt, _, _, in_user_space in lines:
        assert at_interrupt.lower() == in_user_space.lower() == f"{counter}:0x{address}"
    assert "available registers: " in anyone.uncork("record", "-I?", status=2).stderr
    assert "'zz' is none" in anyone.uncork("record", "--user-regs=sp,zz", status=2).stderr


def test_stacks_keep_to_one_side(root):
    def sides(flag):
        root.uncork("record", flag, "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1500")
        text = root.uncork("script", "-F", "ip,dso").stdout
        callers = [line for stack in text.split("\n\n") for line in stack.strip().splitlines()[1:]]
        return {"kernel" in line for line in callers}
    assert sides("-g") == {True, False}
    assert sides("--kernel-callchains") == {True}
    assert sides("--user-callchains") == {False}


@pytest.mark.parametrize("flags, count", [("--threads --aio", 400), ("--threads=0/0:1/1", 400),
                                          ("--threads=core --aio=2", 400), ("--per-thread", 100)])
def test_threads_and_aio_lose_nothing_and_per_thread_follows_one(user, exact, flags, count):
    user.uncork("record", "-e", "faults", "-c", 1, "--no-call-graph", *flags.split(), exact, 2, 1,
                100)
    assert count <= len(sample_lines(user, "uncork", "-S", "work")) <= count + 20


def test_each_threads_count_is_reported(user, perf, exact):
    def counts(tool):
        text = user.run(tool, "report", "--stdio", "-T").stdout
        return sorted(line.split() for line in text[text.rindex("PID"):].splitlines()[1:]
                      if line.strip() and not line.startswith("#"))
    for recorder in "uncork", perf:
        record_with(user, recorder, "-s", "-e", "faults", "-c", 500, exact, 2, 0, 2000)
        assert counts("uncork") == counts(perf)
        assert counts("uncork")
    user.uncork("record", "true")
    assert "With record -s" in user.uncork("report", "-T").stderr


def test_threads_that_take_turns_on_a_cpu_keep_their_own_counts(user, exact):
    user.uncork("record", "-s", "-e", "faults,minor-faults", "-c", 500,
                "taskset", "-c", min(os.sched_getaffinity(0)), exact, 3, 0, 20000)
    text = user.uncork("report", "--stdio", "-T").stdout
    threads = [line.split() for line in text[text.rindex("PID"):].splitlines()[1:]]
    assert len(threads) == 3
    assert all(20000 <= int(count) < 20200 for thread in threads for count in thread[2:]), threads


def test_each_member_of_a_group_has_its_own_count(user):
    made = Recording()
    for id in 1, 2:
        made.event(id, USUAL | IDENTIFIER, [id], read_format=GROUP_WITH_IDS, flags=[INHERIT_STAT])
    for id in 1, 2:
        made.record(READ_RECORD, made.pack("ii5Q", 10, 11, 2, 700, 1, 30, 2)
                    + made.fields((TID, TIME, IDENTIFIER), id, time=5, tid=11))
    (user.folder / "perf.data").write_bytes(made.as_file())
    assert user.uncork("report", "-T").stdout.split()[-4:] == ["10", "11", "700", "30"]


def test_all_build_ids_are_listed(user, perf):
    def listed(tool, *flags):
        record_with(user, tool, "-e", "cpu-clock:u", "-c", 10**9, *flags, "ls")
        return {line for line in user.run(perf, "buildid-list").stdout.splitlines() if "/" in line}
    assert not listed("uncork")
    assert listed("uncork", "--buildid-all") == listed(perf, "--buildid-all") != set()


def test_samples_name_their_cgroup(root, perf, cgroup, known_split):
    root.uncork("record", "--all-cgroups", "sh", "-c",
                f"echo $$ > {cgroup}/cgroup.procs; exec {known_split} 5")
    rows = report_rows(root, "uncork", "--no-children", "-s", "cgroup")
    assert rows[0][1].endswith(f"/{cgroup.name}") and float(rows[0][0][:-1]) > 70
    assert rows == report_rows(root, perf, "--no-children", "-s", "cgroup")


def test_synth_chooses_what_is_told_of_a_running_process(user, perf, known_split):
    target = user.start(known_split, 100000)
    wait_until(lambda: os.readlink(f"/proc/{target.pid}/exe") == str(known_split))

    def told(tool, choice):
        record_with(user, tool, f"--synth={choice}", "-p", target.pid, "sleep", 0.02)
        text = user.uncork("script", "-G", "--show-task-events", "--show-mmap-events").stdout
        return "COMM: known_split" in text, f"r-xp {known_split}" in text
    for choice, expected in ("no", (0, 0)), ("task", (1, 0)), ("mmap,cgroup", (1, 1)):
        assert told("uncork", choice) == expected
    assert told(perf, "task") == (1, 0)


def test_a_dry_run_and_mistakes_run_nothing(user):
    user.uncork("record", "--dry-run")
    user.uncork("record", "--dry-run", "-e", "cpu-clock", "touch", "ran")
    for flags, status, cause in (("--dry-run -e nonsense", 125, "nonsense"),
                                 ("--strict-freq -F 100000000", 125, "max_sample_rate"),
                                 ("--threads=many", 2, "'many' is none"),
                                 ("--synth=some", 2, "'some' is none")):
        assert cause in user.uncork("record", *flags.split(), "touch", "ran", status=status).stderr
    assert not list(user.folder.iterdir())
    user.uncork("record", "--strict-freq", "-F", 100, "true")

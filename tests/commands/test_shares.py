"""A profile adds up to the CPU time that the kernel counted, each part in its place."""
import collections
import csv
import io
import json
import os
import pathlib
import random
import re
import shutil
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from handmade import Recording
from marking import INCLUDE
from recordings import folded, folded_whole, percent, sample_lines, samples_in, samples_written

PERIOD_MS = 1000 / 999
LABELS = "[kernel]", "[unsampled]"
# Where the kernel has rounded or not yet booked a thread's time: a tick at 100 Hz.
TICK_MS = 10


@pytest.fixture(scope="module")
def shares(program):
    return program("tests/programs/shares.c", INCLUDE)


def stolen_ms():
    ticks = int(pathlib.Path("/proc/stat").read_text().split()[8])
    return ticks * 1000 / os.sysconf("SC_CLK_TCK")


class Truth:
    """What shares.c has printed: the milliseconds of each kind of step, and when each last ran."""

    def __init__(self):
        self.ms, self.times, self.stolen = collections.Counter(), {}, -stolen_ms()

    def read(self, text):
        self.stolen += stolen_ms()
        for kind, *numbers in map(str.split, text.splitlines()):
            spent, start, end = map(int, numbers)
            self.ms[kind] += spent / 1e6
            self.times[kind] = f"{start / 1e9:.9f},{end / 1e9:.9f}"
        return self

    def percent(self, kind):
        return 100 * self.ms[kind] / self.ms["all"]

    def check(self, samples, ms, slack=0):
        """Within 2%. The timer also runs while a hypervisor has the CPU, which the scheduler
        does not count."""
        assert 0.98 * ms - slack <= samples * PERIOD_MS <= 1.02 * ms + slack + self.stolen


def record(user, *arguments):
    truth = Truth()
    done = user.uncork("record", *arguments)
    return truth.read(done.stdout), done.stderr


def total(stacks):
    return sum(stacks.values())


def in_kernel(user, stacks, *names):
    """The samples of kernel_work(), which only root can tell from other time in the kernel."""
    return samples_in(stacks, *names, "kernel_work" if user.is_root else "[kernel]")


def mixed_steps(seed):
    generator = random.Random(seed)
    steps = [(kind, generator.randint(least, 2 * least)) for kind, least in 2 * [
        ("long", 100), ("kernel", 80), ("threads", 300), ("children", 200), ("sleep", 30)]]
    generator.shuffle(steps)
    return [word for step in steps for word in step]


def totals_of_views(user):
    """For each view that adds up, the samples in all and those with a label."""
    def export(name):
        return user.uncork("export", "--format", name).stdout

    def of_rows(rows):
        rows = list(rows)
        return (sum(weight for _, weight in rows),
                sum(weight for leaf, weight in rows if leaf in LABELS))

    table = user.uncork("report", "-q", "-n", "--no-children", "-g", "none", "-s", "sym").stdout
    yield "report", of_rows((name, int(count)) for count, name in
                            re.findall(r"% +(\d+) +\[.\] (.*)", table))
    yield "jsonl", of_rows((row["stack"][-1], row["weight"])
                           for row in map(json.loads, export("jsonl").splitlines()))
    yield "csv", of_rows((row["stack"].split(";")[-1], int(row["weight"]))
                         for row in csv.DictReader(io.StringIO(export("csv"))))
    scope = json.loads(export("speedscope"))
    yield "speedscope", of_rows((scope["shared"]["frames"][stack[-1]]["name"], weight)
                                for one in scope["profiles"]
                                for stack, weight in zip(one["samples"], one["weights"]))
    titles = [re.fullmatch(r"(.*) \(([\d,]+) samples?, .*", title.text).groups()
              for title in ElementTree.fromstring(export("svg")).iterfind(".//{*}title")
              if " sample" in title.text]
    counts = [(name, int(count.replace(",", ""))) for name, count in titles]
    yield "svg", (dict(counts)["all"], of_rows(counts)[1])
    events = json.loads(export("trace"))["traceEvents"]
    yield "trace", of_rows(outermost_slices(events))
    firefox = json.loads(export("firefox"))
    yield "firefox", of_rows(firefox_leaves(firefox))


def outermost_slices(events):
    depths = collections.Counter()
    for event in events:
        track = event["pid"], event["tid"]
        depths[track] += {"B": 1, "E": -1}.get(event["ph"], 0)
        if event["ph"] == "E" and not depths[track]:
            yield event["name"], event["args"]["weight"]


def firefox_leaves(profile):
    for thread in profile["threads"]:
        tables = {**profile.get("shared", {}), **thread}
        samples = thread["samples"]
        for stack, weight in zip(samples["stack"], samples["weight"] or [1] * samples["length"]):
            function = tables["frameTable"]["func"][tables["stackTable"]["frame"][stack]]
            yield tables["stringArray"][tables["funcTable"]["name"][function]], weight


def test_a_mix_of_known_amounts_comes_out_right_in_every_view(anyone, shares):
    truth, _ = record(anyone, shares, *mixed_steps(seed=1 + anyone.is_root))
    stacks = folded_whole(anyone)
    truth.check(total(stacks), truth.ms["all"])
    assert percent(stacks, "long_work") == pytest.approx(truth.percent("long"), abs=3)
    assert percent(stacks, "short", "thread_work") == pytest.approx(truth.percent("threads"), abs=5)
    assert percent(stacks, "child", "child_work") == pytest.approx(truth.percent("children"), abs=5)
    truth.check(in_kernel(anyone, folded_whole(anyone, "--region", "kernel")), truth.ms["kernel"],
                slack=2 * TICK_MS)
    assert all(len(stack) == 2 for stack in stacks if stack[-1] in LABELS), "no caller is invented"
    assert anyone.is_root == (samples_in(stacks, "[kernel]") == 0)

    expected = total(stacks), sum(samples_in(stacks, label) for label in LABELS)
    found = dict(totals_of_views(anyone))
    assert found == dict.fromkeys(found, expected)


def test_with_waits_the_mix_adds_up_to_the_wall_time(anyone, shares):
    truth, _ = record(anyone, "--off-cpu", shares, "long", 200, "kernel", 200, "sleep", 200,
                      "threads", 500)
    stacks = folded_whole(anyone)
    waited = samples_in(stacks, "[sleeping]") + samples_in(stacks, "[preempted]")
    truth.check((total(stacks) - waited) / 1000, truth.ms["all"])
    for kind in "long", "kernel", "sleep":
        start, end = map(float, truth.times[kind].split(","))
        assert total(folded_whole(anyone, "--region", kind)) / 1000 == \
            pytest.approx(1000 * (end - start), rel=0.02, abs=2 * TICK_MS + truth.stolen)


def test_other_readers_get_the_real_samples_and_the_shares_of_short_tasks(user, peer, shares):
    truth, summary = record(user, shares, "threads", 1000, "kernel", 100, "long", 300)
    ours = sample_lines(user, "uncork", fields="tid,time,period,ip")
    assert len(ours) == samples_written(summary) == total(folded(user))
    assert {period for _, _, period, _ in ours} == {"1001001"}
    for name in "perf-6.1", "perf-6.12":
        assert sample_lines(user, peer(name), fields="tid,time,period,ip") == ours
    expected = 100 * truth.ms["threads"] / (truth.ms["threads"] + truth.ms["long"])
    assert percent(folded(user), "thread_work") == pytest.approx(expected, abs=5)
    user.run(peer("samply"), "import", "--save-only", "-o", "samply.json", "perf.data")
    threads = json.loads((user.folder / "samply.json").read_text())["threads"]
    assert sum(thread["samples"]["length"] for thread in threads) == len(ours)


def seconds_in(times):
    return sum(60 * int(minutes) + float(seconds)
               for minutes, seconds in re.findall(r"(\d+)m([\d.]+)s", times))


def test_a_loop_of_tiny_processes_does_not_vanish_beside_a_long_one(anyone, shares):
    truth = Truth()
    script = f"for ((i = 0; i < 600; i++)); do /bin/true; done; {shares} long 100; times >&2"
    done = anyone.uncork("record", "-q", "bash", "-c", script)
    truth.read(done.stdout)
    stacks, whole = folded_whole(anyone), 1000 * seconds_in(done.stderr)
    truth.check(total(stacks), whole)
    assert percent(stacks, "shares") == pytest.approx(100 * truth.ms["all"] / whole, abs=3)
    assert percent(stacks, "true") > 25 and samples_in(stacks, "true", "_dl_start") > 10


def test_diff_sees_a_slowdown_in_the_kernel(user, shares):
    old, _ = record(user, "-o", "old", shares, "long", 200)
    new, _ = record(user, "-o", "new", shares, "long", 200, "kernel", 800)
    text = user.uncork("diff", "--by", "time", "old", "new").stdout
    change = float(re.search(r"\+([\d.]+)%", text)[1])
    assert 1 + change / 100 == pytest.approx(new.ms["all"] / old.ms["all"],
                                             rel=0.04 + old.stolen / 200)


@pytest.fixture
def setid(root, user, shares):
    child = user.folder / "setid"
    shutil.copy(shares, child)
    os.chown(child, 1, 1)
    child.chmod(0o4755)
    if os.statvfs(child).f_flag & os.ST_NOSUID:
        pytest.skip("needs a temporary folder that honours set-id bits")


@pytest.mark.parametrize("steps", [["long", 400], ["threads", 1200]])
def test_a_set_id_child_keeps_its_share(user, shares, setid, steps):
    truth, _ = record(user, "sh", "-c", f"{shares} sleep 1; ./setid {steps[0]} {steps[1]}; "
                      f"{shares} long 100 >&2")
    stacks = folded_whole(user)
    # Its parent's count is all there is, and the kernel rounds both of its two figures down.
    truth.check(stacks["setid", "[unsampled]"], truth.ms["all"], slack=2 * TICK_MS)
    assert samples_in(stacks, "setid") == stacks["setid", "[unsampled]"]


def test_a_shell_that_becomes_set_id_counts_no_child_twice(user, shares, setid):
    truth, _ = record(user, "sh", "-c", f"{shares} long 200; exec ./setid long 100")
    truth.check(total(folded_whole(user)), truth.ms["long"], slack=3 * TICK_MS)


def test_an_orphan_takes_no_time_from_later_processes(user, shares, setid):
    truth, _ = record(user, "sh", "-c", f"({shares} long 400 &) | cat; sleep 1; "
                      "for i in $(seq 40); do ./setid long 5; done")
    # A parent's count of its children is rounded, so that much stays in doubt.
    assert total(folded_whole(user)) * PERIOD_MS >= 0.98 * truth.ms["all"] - 6 * TICK_MS


def test_a_child_that_is_waited_for_late_counts_once(user, shares):
    truth, _ = record(user, "/usr/bin/python3", "-S", "-c", "import os, time\n"
                      f"os.posix_spawn('{shares}', ['shares', 'long', '300'], {{}})\n"
                      "os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)\n"
                      "time.sleep(0.5); os.wait(); print('all', time.process_time_ns(), 0, 0)\n"
                      "time.sleep(0.1)")
    truth.check(total(folded_whole(user)), truth.ms["all"], slack=5 * TICK_MS)


def test_lost_samples_are_unsampled_and_not_the_kernels(user, shares):
    truth = Truth()
    recorder = user.start("uncork", "record", shares, "long", 50, "await", 0, "long", 400, "await",
                          0, stdin=subprocess.PIPE)
    printed = recorder.stdout.readline()
    recorder.send_signal(signal.SIGSTOP)
    print(file=recorder.stdin, flush=True)
    printed += recorder.stdout.readline() + recorder.stdout.readline()
    recorder.send_signal(signal.SIGCONT)
    print(file=recorder.stdin, flush=True)
    truth.read(printed + recorder.stdout.read())
    assert recorder.wait() == 0
    stacks = folded_whole(user)
    truth.check(total(stacks), truth.ms["all"])
    assert percent(stacks, "[unsampled]") > 60 and percent(stacks, "[kernel]") < 8


def test_a_program_in_user_space_gets_next_to_no_such_rows(anyone, shares):
    def sampled_share():
        truth, _ = record(anyone, shares, "long", 300)
        whole = total(folded_whole(anyone))
        truth.check(whole, truth.ms["all"])
        return total(folded(anyone)) / whole
    # A host can stall a CPU without the guest's knowing. That time is counted, and has no samples.
    assert any(sampled_share() >= 0.98 for _ in range(4))
    anyone.uncork("record", "true")
    assert all(count >= 2 for count in (folded_whole(anyone) - folded(anyone)).values())


def test_a_user_samples_the_clock_unless_an_option_needs_cycles(user):
    def asks_for_cycles(*options):
        log = user.uncork("record", "-vv", *options, "true").stderr
        return not re.search(r"type +1\b", log.split("sys_perf_event_open")[0])
    assert not asks_for_cycles() and asks_for_cycles("-c", 100000)


def test_whoever_chooses_user_space_gets_only_that(anyone, shares):
    record(anyone, "-e", "cpu-clock:u", shares, "long", 20, "kernel", 50)
    assert folded_whole(anyone) == folded(anyone)


@pytest.mark.parametrize("option", ["-p", "-t"])
def test_a_running_process_counts_from_the_attach(anyone, shares, option):
    target = anyone.start(shares, "kernel", 100, "children", 100, "await", 0, "long", 150, "kernel",
                          250, "await", 0, stdin=subprocess.PIPE)
    for _ in range(2):
        target.stdout.readline()
    truth = Truth()
    recorder = anyone.start("uncork", "record", option, target.pid, "sh", "-c", "echo; read _",
                            stdin=subprocess.PIPE)
    recorder.stdout.readline()
    print(file=target.stdin, flush=True)
    truth.read("".join(target.stdout.readline() for _ in range(3)))
    recorder.communicate("\n")
    stacks = folded_whole(anyone)
    truth.check(total(stacks), truth.ms["long"] + truth.ms["kernel"])
    truth.check(in_kernel(anyone, stacks), truth.ms["kernel"], slack=TICK_MS)


def test_short_tasks_of_a_running_process(user, shares):
    target = user.start(shares, "long", 1, "await", 0, "threads", 3000, "children", 1500,
                        "await", 0, stdin=subprocess.PIPE)
    target.stdout.readline()
    truth = Truth()
    recorder = user.start("uncork", "record", "-p", target.pid, "sh", "-c", "echo; read _",
                          stdin=subprocess.PIPE)
    recorder.stdout.readline()
    print(file=target.stdin, flush=True)
    printed = "".join(target.stdout.readline() for _ in range(3))
    recorder.communicate("\n")
    truth.read(printed + target.communicate("\n")[0])
    stacks = folded_whole(user)
    truth.check(total(stacks), truth.ms["all"], slack=2 * TICK_MS)
    assert percent(stacks, "thread_work") == pytest.approx(truth.percent("threads"), abs=5)


def test_pauses_are_left_out(anyone, shares):
    steps = ["kernel", 40, "pause", 0, "mixed", 30, "children", 30, "resume", 0, "long", 30]
    truth, _ = record(anyone, shares, *steps * 4)
    stacks = folded_whole(anyone)
    truth.check(total(stacks), truth.ms["kernel"] + truth.ms["long"], slack=TICK_MS)
    assert not samples_in(stacks, "child")


@pytest.mark.alone
def test_times_and_brief_regions_get_their_part(user, shares):
    truth, _ = record(user, shares, "long", 100, "mixed", 2400, "sleep", 100, "kernel", 300)
    for kind in "long", "sleep", "kernel":
        part = folded_whole(user, "--time", truth.times[kind])
        truth.check(total(part), truth.ms[kind], slack=TICK_MS)
    reading = folded_whole(user, "--region", "reading")
    truth.check(total(reading), truth.ms["reading"], slack=0.1 * truth.ms["mixed"])
    # [kernel] is limited by the scheduler's ticks, which brief sleeps can fall in step with.
    assert percent(reading, "[kernel]") > 50
    assert sum(percent(reading, label) for label in LABELS) > 90
    assert percent(folded_whole(user, "--time", "95%-100%"), "[kernel]") > 80


def parts(user):
    return sorted(path.name for path in user.folder.glob("perf.data.*"))


def test_a_series_adds_up_file_by_file(user, shares):
    truth, _ = record(user, "--switch-output=200ms", shares, "kernel", 500, "threads", 500)
    sums = [total(folded_whole(user, "-i", name)) for name in parts(user)]
    truth.check(sum(sums), truth.ms["all"])
    assert len(sums) > 3 and all(sums[:-1])
    truth.check(total(folded_whole(user, "-i", *parts(user))), truth.ms["all"])


def test_each_file_says_that_its_time_is_accounted_for(root):
    for options in [], ["--switch-output=100ms"], ["--flight", "50ms"]:
        root.uncork("record", "-f", *options, "sleep", 0.25)
    for path in root.folder.glob("perf.data*"):
        assert b"\0uncork\0\x09\0" in path.read_bytes(), path.name


def test_the_flight_recorder_keeps_its_window(user, shares):
    truth, _ = record(user, "--flight", "200ms", shares, "kernel", 500, "snapshot", 0,
                      "mixed", 300)
    name = parts(user)[0]
    rows = [json.loads(line) for line in
            user.uncork("export", "--format", "jsonl", "-i", name).stdout.splitlines()]
    assert 150000 < rows[-1]["time"] - rows[0]["time"] <= 200000
    assert {row["region"] for row in rows} <= {"kernel", "snapshot", ""}
    assert percent(folded_whole(user, "-i", name), "[kernel]") > 90


def test_top(user, shares):
    text = user.uncork("top", "-d", 60, "sh", "-c", f"exec {shares} long 100 kernel 300 >truth")
    truth = Truth().read((user.folder / "truth").read_text())
    share = float(re.findall(r"([\d.]+)% .*\[k\] \[kernel\]$", text.stdout, re.M)[-1])
    assert share == pytest.approx(truth.percent("kernel"), abs=3)


@pytest.mark.parametrize("rate", [["-c", 1000], ["-F", "max"]])
def test_a_clock_that_is_too_fast_for_the_kernel_still_adds_up(anyone, shares, rate):
    truth, summary = record(anyone, "-e", "cpu-clock", *rate, "--no-call-graph", shares,
                            "long", 200)
    assert ("least period" in summary) == (rate[0] == "-c")
    truth.check(total(folded_whole(anyone, "--weight", "time")) / 1000, truth.ms["all"])


def test_children_that_outlive_the_command_are_mentioned(user):
    def summary(script):
        return user.uncork("record", "sh", "-c", "exec >/dev/null 2>&1; " + script).stderr
    started = "until [ $(cat /proc/$!/comm) = sleep ]; do :; done"
    assert "has left sleep running" in summary(f"sleep 60 & {started}")
    assert "has left 2 processes running" in summary("sleep 60 & sleep 60 &")
    assert "has left" not in summary("true & wait")


def store_message(user, content):
    recording = Recording().event()
    recording.comm(b"job")
    recording.own(9, content)
    recording.sample(5)
    (user.folder / "perf.data").write_bytes(recording.as_file())


THREAD = b"\0\x0a\x0ajob\0"


@pytest.mark.parametrize("content", [
    b"\1\7" + THREAD + b"\1\1\1\1", b"\0\7\1\1\1\1", b"\0\7" + THREAD + b"\3\1\1\1",
    b"\0\7" + THREAD + b"\1\1", b"\0\7" + THREAD + b"\1\1\1" + b"\xff" * 9 + b"\1"],
    ids=["no such event", "no thread", "no such cause", "cut short", "overflow"])
def test_a_damaged_message_is_reported_and_the_samples_are_kept(user, content):
    store_message(user, content)
    done = user.uncork("export", status=1)
    assert "damaged where it lists the time" in done.stderr and done.stdout.endswith(" 1\n")


def test_huge_counts_add_up_without_a_row_for_each(user):
    store_message(user, b"\0\7" + THREAD + (b"\1\1\x7f" + b"\x80" * 4 + b"\1") * 20000)
    assert folded_whole(user)["job", "[kernel]"] == 20000 << 28
    assert user.uncork("export", "--format", "csv").stdout.count("\n") < 500000

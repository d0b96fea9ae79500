"""record: what its samples and stacks hold."""
import os
import pty
import re
import shutil
import signal
import subprocess

import pytest

from harness import ROOT, wait_until
from recordings import folded, percent, report_rows, sample_lines, samples_in, samples_written


@pytest.fixture(scope="module")
def known_split(program):
    return program("examples/known_split.c")


@pytest.fixture(scope="module")
def stacks(program):
    return program("tests/programs/stacks.c")


@pytest.fixture(scope="module")
def exact(program):
    return program("tests/programs/exact.c", "-no-pie")


@pytest.mark.parametrize("depth", [4, 100])
def test_a_known_split_shows_with_whole_stacks_and_inlined_calls(anyone, known_split, depth):
    summary = anyone.uncork("record", "--", known_split, 100, depth).stderr
    found = folded(anyone)
    assert sum(found.values()) == samples_written(summary)
    for name, share in ("half", 50), ("third", 30), ("fifth", 20):
        assert percent(found, name) == pytest.approx(share, abs=3)
    assert percent(found, "main", "inner_loop") >= 99
    deepest = max(found, key=lambda stack: found[stack] * ("fifth" in stack))
    assert deepest[deepest.index("main"):] == (
        "main", "fifth", *["descend"] * (depth + 1), "inner_loop")


def test_an_interpreters_stacks_reach_its_entry(anyone):
    script = shutil.copy(ROOT / "bench/workloads/interpreter.py", anyone.folder)
    anyone.uncork("record", "python3", script, 15)
    assert percent(folded(anyone), "[truncated]") <= 1


def test_the_summary_names_the_event_and_its_limits(anyone, stacks):
    summary = anyone.uncork("record", "-v", stacks, "plain", 50).stderr
    assert re.search(r"samples of (cycles|cpu-clock)(:u)? to perf.data \([\d.]+ KB, \d+ wake-ups?, "
                     r"[\d.]+% whole stacks, 0 lost\)", summary)
    assert ("only user space" in summary) == (":u" in summary)
    assert not (anyone.is_root and ":u" in summary)
    assert anyone.uncork("record", "-q", stacks, "plain", 10).stderr == ""


def test_a_status_line_is_shown_only_on_a_terminal(user, stacks):
    assert "\r" not in user.uncork("record", stacks, "plain", 300, text=False).stderr.decode()
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        user.uncork("record", stacks, "plain", 400, stderr=terminal)
        assert re.search(rb"\r\x1b\[Krecording: \d+ samples", screen.read(4096))


def test_sixty_kilobytes_of_stack_are_whole_and_more_are_marked(user, known_split):
    user.uncork("record", known_split, 15, 60 * 1024 // 512)
    assert samples_in(folded(user), "descend", "[truncated]") == 0
    limited = user.uncork("record", "--call-graph", "dwarf,65000", known_split, 15, 200)
    assert "deeper than the kernel's copy" in limited.stderr
    deep = [stack for stack in folded(user) if stack.count("descend") > 100]
    assert deep and all(stack[1] == "[truncated]" or "fifth" in stack for stack in deep)
    assert "[truncated]" in user.uncork("script").stdout


def test_a_partly_used_buffer_cuts_only_the_first_stacks(anyone, stacks):
    anyone.uncork("record", stacks, "buffer", 600)
    assert percent(folded(anyone), "main", "under_buffer", "spin") > 85


def test_threads_and_children_are_followed_unless_refused(anyone, stacks):
    anyone.uncork("record", stacks, "family", 150)
    found = folded(anyone)
    assert percent(found, "in_thread") == pytest.approx(33, abs=8)
    assert percent(found, "main", "in_child") == pytest.approx(33, abs=8)
    assert percent(found, "[truncated]") < 3
    anyone.uncork("record", "-i", stacks, "family", 50)
    assert not {"in_thread", "in_child"} & {name for stack in folded(anyone) for name in stack}


@pytest.mark.parametrize("flag", ["-p", "-t"])
def test_attaching_describes_what_already_runs(anyone, stacks, flag):
    target = anyone.start(stacks, "locked", 200, stdin=subprocess.PIPE)
    target.stdout.readline()
    recorder = anyone.start("uncork", "record", flag, target.pid)
    wait_until((anyone.folder / "perf.data").exists)
    target.communicate("\n")
    assert recorder.wait() == 0
    assert percent(folded(anyone), "stacks", "main", "spin") > 90


@pytest.mark.parametrize("method", ["-g", "--call-graph=dwarf,16384", "--no-unwind"])
def test_each_way_to_unwind_gives_the_same_stack(user, known_split, method):
    user.uncork("record", method, known_split, 10)
    assert percent(folded(user), "_start", "main", "inner_loop") > 90
    assert ("STACK_USER" in user.uncork("evlist", "-v").stdout) == (method == "--no-unwind")


def test_frame_pointers_and_no_stacks(user, program):
    framed = program("examples/known_split.c", "-fno-omit-frame-pointer")
    user.uncork("record", "--call-graph", "fp", framed, 10)
    assert percent(folded(user), "main", "fifth", "descend") > 10
    user.uncork("record", "--no-call-graph", framed, 10)
    found = folded(user)
    assert percent(found, "half") > 40 and percent(found, "main") < 2


def test_cplusplus_names_are_demangled_and_qualified(user, program):
    user.uncork("record", program("tests/programs/templates.cpp"))
    assert folded(user).most_common(1)[0][0][-4:] == (
        "main", "shapes::draw", "shapes::Grid<double>::fill", "shapes::(anonymous namespace)::step")
    assert folded(user, "--no-inline", "--no-demangle").most_common(1)[0][0][-2:] == (
        "main", "_ZN6shapes4drawEi")


def test_the_kernels_frames_have_names(root):
    root.uncork("record", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=40")
    assert percent(folded(root), "[dd]", "vfs_read") > 60


def test_embedded_kernel_names_are_those_of_kallsyms(root):
    root.uncork("record", "-F", 10000, "sh", "-c", "ls -lR /usr/include >/dev/null")
    with open("/proc/kallsyms") as kallsyms:
        known = {(line.split()[2], int(line.split()[0], 16)) for line in kallsyms}
    frames = re.findall(r"^\s+(\w+) (\S+)\+0x(\w+) \(\[kernel", root.uncork("script").stdout, re.M)
    assert len(frames) > 20
    assert all((name, int(ip, 16) - int(distance, 16)) in known for ip, name, distance in frames)


def test_names_and_lines_travel_in_the_file(anyone, known_split, program):
    shutil.copy(known_split, anyone.folder / "mine")
    anyone.uncork("record", "./mine", 10)
    anyone.uncork("record", "--no-embed", "-o", "bare.data", "./mine", 10)
    before = anyone.uncork("script", "-F", "+srcline").stdout
    assert "known_split.c:17 (inlined)" in before
    assert percent(folded(anyone, "-i", "bare.data"), "inner_loop") > 90

    shutil.copy(program("examples/known_split.c", "-O1"), anyone.folder / "mine")
    for elsewhere in [], ["--symfs", "/nonexistent"]:
        after = anyone.uncork("script", "-F", "+srcline", *elsewhere)
        assert (after.stdout, after.stderr) == (before, "")
    bare = anyone.uncork("export", "-i", "bare.data")
    assert ";main;" not in bare.stdout and "[mine]" in bare.stdout
    assert "changed since the recording" in bare.stderr


def test_a_fixed_period_samples_exactly_and_each_field_can_be_added(user, exact):
    def faults(*flags):
        user.run("taskset", "-c", min(os.sched_getaffinity(0)), "uncork", "record", "-e", "faults",
                 "--no-call-graph", *flags, exact, 0, 0, 3000)
        return sample_lines(user, "uncork", "-S", "work", fields="period")

    assert len(faults("-c", 1)) == 3000
    assert [row[0] for row in faults("-c", 10, "-P")] == ["10"] * 300
    assert "PERIOD" in user.uncork("evlist", "-v").stdout

    faults("-c", 1, "-d", "-W", "-T", "--sample-cpu", "-k", "monotonic")
    rows = sample_lines(user, "uncork", "-S", "work", fields="cpu,tod,addr,weight")
    addresses = [int(row[3], 16) for row in rows]
    assert addresses == list(range(addresses[0], addresses[0] + 3000 * 4096, 4096))
    assert {row[0] for row in rows} == {f"[{min(os.sched_getaffinity(0)):03}]"}


def test_lost_samples_are_counted_exactly(user, exact):
    target = user.start(exact, 0, 0, 5000, "wait", stdin=subprocess.PIPE)
    target.stdout.readline()
    address = re.search(r"(\w+) T hit", subprocess.check_output(["nm", exact], text=True))[1]
    recorder = user.start("uncork", "record", "-e", f"mem:0x{address}:x", "--no-call-graph",
                          "-m", 1, "-p", target.pid)
    wait_until((user.folder / "perf.data").exists)
    recorder.send_signal(signal.SIGSTOP)
    target.communicate("\n")
    recorder.send_signal(signal.SIGCONT)
    summary = recorder.communicate()[1]
    lost = int(re.search(r"(\d+) lost", summary)[1])
    assert lost > 4000 and lost + samples_written(summary) == 5000
    report = user.uncork("report")
    assert f"Total Lost Samples: {lost}\n" in report.stdout and "were lost" in report.stderr


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="a second lane takes a second CPU")
def test_more_threads_for_draining_and_unwinding_give_the_same_stacks(root, exact):
    cpus = sorted(os.sched_getaffinity(0))
    script = "".join(f"taskset -c {cpu} {exact} 0 0 700 & " for cpu in (cpus[0], cpus[-1]))
    address = re.search(r"(\w+) T hit", subprocess.check_output(["nm", exact], text=True))[1]
    found = []
    for threads in "1", "4":
        root.uncork("record", "-e", f"mem:0x{address}:xu", "--call-graph", "dwarf,8192",
                    "sh", "-c", script + "wait", env={"UNCORK_THREADS": threads})
        found.append(folded(root, "-c", "exact"))
    assert found[0] == found[1] and samples_in(found[0], "_start", "main", "hit") == 1400


@pytest.mark.alone
def test_a_user_who_may_lock_no_memory_still_gets_deep_stacks(sole_user, known_split):
    sole_user.run("prlimit", "--memlock=0", "uncork", "record", known_split, 20, 100)
    assert percent(folded(sole_user), "main") >= 95


def test_context_switches_are_recorded(user):
    user.uncork("record", "--switch-events", "sh", "-c", "sleep 0.01; sleep 0.01")
    assert user.uncork("script", "--show-switch-events").stdout.count("PERF_RECORD_SWITCH OUT") >= 2


def test_a_paused_recording_samples_only_while_enabled(user, exact):
    script = (f"{exact} 0 0 300; echo enable >ctl; read -r _ <ack; {exact} 0 0 100; "
              f"echo disable >ctl; read -r _ <ack; {exact} 0 0 200")
    user.run("mkfifo", "ctl", "ack")
    user.uncork("record", "-e", "faults", "-c", 1, "--call-graph", "dwarf,4096", "-D", -1,
                "--control", "fifo:ctl,ack", "bash", "-c", script)
    assert sum(count for stack, count in folded(user).items() if stack[-1] == "work") == 100


def test_a_cgroup_is_sampled_on_all_cpus_or_some(root, stacks, cgroup):
    cpu = max(os.sched_getaffinity(0))
    target = root.start("taskset", "-c", cpu, stacks, "plain", 60000)
    wait_until(lambda: os.readlink(f"/proc/{target.pid}/exe") == str(stacks))
    (cgroup / "cgroup.procs").write_text(str(target.pid))
    for where in ["-a"], ["-C", cpu]:
        root.uncork("record", *where, "-G", cgroup.name, "sleep", 0.3)
        assert percent(folded(root), "stacks", "main", "spin") > 90
        assert [row[1] for row in report_rows(root, "uncork", "--no-children", "-s", "cpu")] == [
            f"{cpu:03}"]
    target.kill()


def test_a_user_is_sampled_in_all_their_processes(root, stacks):
    uid = 50000 + os.getpid() % 10000
    targets = [root.start("setpriv", f"--reuid={uid}", stacks, "locked", 60000) for _ in "ab"]
    for target in targets:
        target.stdout.readline()
    root.uncork("record", "-u", uid, "sleep", 0.3)
    assert {int(row[0]) for row in sample_lines(root, "uncork")} == {each.pid for each in targets}
    assert percent(folded(root), "main", "spin") > 90


def test_real_time_priority_is_for_draining_alone(root, user):
    if root.run("chrt", "-f", 1, "true", status=None).returncode:
        pytest.skip("SCHED_FIFO is not allowed here")
    policies = root.uncork("record", "-r", 7, "sh", "-c", "chrt -p $$; chrt -p $PPID").stdout
    assert re.findall(r": ([A-Z_]+|\d+)", policies) == ["SCHED_OTHER", "0", "SCHED_FIFO", "7"]
    refusal = user.run("prlimit", "--rtprio=0", "uncork", "record", "-r", 7, "touch", "ran",
                       status=125)
    assert "SCHED_FIFO" in refusal.stderr and not list(user.folder.iterdir())


def test_branches_are_recorded_or_refused_with_the_cause(user, stacks):
    for flags in ["-b"], ["-j", "any_call,u"]:
        done = user.uncork("record", *flags, stacks, "plain", 20, status=None)
        if done.returncode:
            assert done.returncode == 125 and re.search("branch|no hardware counters", done.stderr)
        else:
            assert "/0x" in user.uncork("script", "-F", "brstack").stdout


def test_under_perfs_name_stacks_must_be_asked_for(user, tools):
    (user.folder / "perf").symlink_to(tools / "uncork")
    for words, has_stacks in (["./perf", "record"], False), (["./perf", "record", "-g"], True), \
            (["./perf", "record", "--off-cpu"], True), (["uncork", "record"], True):
        user.run(*words, "true")
        assert ("CALLCHAIN" in user.uncork("evlist", "-v").stdout) == has_stacks, words


def test_an_option_and_its_number_may_be_one_word(user):
    user.uncork("record", "-F 99", "true")
    assert "sample_freq=99" in user.uncork("evlist", "-F").stdout


@pytest.mark.parametrize("words, message", [
    ("-F 10 -c 10 true", "either -F or -c"), ("-F 0 true", "above 0"), ("", "name a command"),
    ("--call-graph dwarf,70000 true", "65528"), ("--call-graph magic true", "none of dwarf"),
    ("-m 9T true", "up to 1G"), ("-k sundial true", "monotonic"), ("-j sideways true", "any_call"),
    ("-A -f true", "either -A or -f"), ("--kcore true", "perf"), ("-z99 true", "from 0 to")])
def test_a_mistake_in_the_options_is_named(user, words, message):
    assert message in user.uncork("record", *words.split(), status=2).stderr

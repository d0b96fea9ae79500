"""What stat counts, and how it ends."""
import os
import signal

import pytest

from counting import address_of, count, counts, json_lines


@pytest.fixture
def exact(program):
    return program("tests/programs/exact.c", "-no-pie")


def breakpoints(path):
    return (f"mem:{address_of(path, 'watched')}:w/name=writes/u,"
            f"mem:{address_of(path, 'hit')}:x/name=calls/")


def test_breakpoints_count_exactly_over_threads_and_children(anyone, exact):
    assert count(anyone, "-e", breakpoints(exact), exact, 3, 2, 250) == {
        "writes": 1500, "calls": 1500}
    assert count(anyone, "-i", "-e", "{" + breakpoints(exact) + "}", exact, 3, 2, 250) == {
        "writes": 250, "calls": 250}


def test_system_calls_count_exactly_over_threads_and_children(tracing_root, exact):
    assert count(tracing_root, "-e", "syscalls:sys_*_getppid", exact, 3, 2, 250) == {
        "syscalls:sys_enter_getppid": 1500, "syscalls:sys_exit_getppid": 1500}


def test_a_filter_applies_to_the_event_before_it(tracing_root):
    write = "syscalls:sys_enter_write"
    output = tracing_root.uncork("stat", "-j", "-e", write, "--filter", "count == 3", "-e", write,
                                 "sh", "-c", "echo a; echo ab; echo ab; echo abc").stderr
    assert [float(row["counter-value"]) for row in json_lines(output)] == [2, 4]
    assert "refuses the filter" in tracing_root.uncork(
        "stat", "-e", write, "--filter", "nonsense ==", "true", status=125).stderr
    assert "must follow" in tracing_root.uncork("stat", "-e", "cs", "--filter", "a", "true",
                                                status=2).stderr


def test_counting_starts_at_the_exec(user, exact, peer):
    ours = count(user, "-e", "faults", exact, 0, 0, 1000)["faults"]
    perfs = user.run(peer("perf-6.12"), "stat", "-j", "-e", "faults", exact, 0, 0, 1000).stderr
    assert ours == pytest.approx(counts(perfs)["faults"], abs=10)


def waiting(user, exact, *arguments):
    process = user.start(exact, *arguments, "wait", stdin=-1)
    assert process.stdout.readline() == "ready\n"
    return process


def count_attached(user, process, *arguments):
    """Lets the process go once the command of stat, which starts last, has started."""
    uncork = user.start("uncork", "stat", "-j", *arguments, "--", "sh", "-c", "echo; exec sleep 60")
    assert uncork.stdout.readline() == "\n", uncork.stderr.read()
    process.communicate("go\n")
    output = uncork.communicate(timeout=30)[1]
    assert uncork.returncode == 0, output
    return output


def test_attaching_counts_all_threads_and_ends_with_the_process(anyone, exact):
    process = waiting(anyone, exact, 100, 2, 10)
    output = count_attached(anyone, process, "-e", breakpoints(exact), "-p",
                            f"{process.pid},{process.pid}")
    assert counts(output) == {"writes": 1030, "calls": 1030}


def test_attaching_to_a_thread_counts_only_it_and_ends_with_it(user, exact):
    process = waiting(user, exact, 3, 0, 100)
    thread = max(set(os.listdir(f"/proc/{process.pid}/task")) - {str(process.pid)})
    assert counts(count_attached(user, process, "-e", breakpoints(exact), "-t", thread)) == {
        "writes": 100, "calls": 100}


def test_per_thread_has_a_line_for_each(user, exact):
    process = waiting(user, exact, 2, 0, 100)
    threads = sorted(map(int, os.listdir(f"/proc/{process.pid}/task")))
    output = count_attached(user, process, "-e", breakpoints(exact), "--per-thread",
                            "-p", process.pid)
    assert [(row["event"], row["thread"], float(row["counter-value"]))
            for row in json_lines(output)] == [
        (event, f"exact-{thread}", 100) for event in ("writes", "calls") for thread in threads]


def test_a_user_is_counted_in_all_their_processes(root, exact):
    uid = 3_000_000 + os.getpid()
    processes = [waiting(root, "setpriv", f"--reuid={uid}", exact, 1, 0, 50) for _ in range(2)]
    uncork = root.start("uncork", "stat", "-j", "-e", breakpoints(exact), "-u", uid, "--",
                        "sh", "-c", "echo; cat", stdin=-1)
    uncork.stdout.readline()
    for process in processes:
        process.communicate("go\n")
    assert counts(uncork.communicate(timeout=30)[1]) == {"writes": 200, "calls": 200}


def test_per_thread_on_all_cpus_shows_the_threads_that_counted(root, exact):
    """In a pid namespace, so that the only threads are the test's."""
    isolated = ["unshare", "--pid", "--fork", "--mount-proc"]
    if root.run(*isolated, "true", status=None).returncode != 0:
        pytest.skip("needs a pid namespace")
    script = f"""mkfifo go; {exact} 1 0 40 wait <>go | {{ read; uncork stat -j -a --per-thread \
                 -e {breakpoints(exact).split(",")[1]} -- sh -c 'echo >go; cat'; }}"""
    rows = json_lines(root.run(*isolated, "sh", "-c", script).stderr)
    assert [(row["thread"].split("-")[0], float(row["counter-value"])) for row in rows] == [
        ("exact", 40)] * 2


@pytest.mark.parametrize("shape", ["relay 1", "relay 3", "pool 4"])
def test_attaching_to_short_lived_threads_counts_each_exactly_once(user, program, shape):
    churn = program("tests/programs/churn.c", "-no-pie")
    events = f"mem:{address_of(churn, 'watched')}:w/name=writes/,{{task-clock,faults}}"
    for _ in range(6):
        process = user.start(churn, *shape.split())
        process.stdout.readline()
        result = count(user, "-e", events, "-p", process.pid, "--",
                       "sh", "-c", f"kill -USR1 {process.pid}; exec sleep 60")
        assert result["writes"] == 300
        assert result["task-clock"] > 0.8 * float(process.stdout.readline())


def test_a_cgroup_counts_only_its_own_processes(root, exact, cgroup):
    script = f"{exact} 0 0 9000; echo $$ >{cgroup}/cgroup.procs; sleep .01; exec {exact} 0 0 3000"
    inside, anywhere = json_lines(root.uncork(
        "stat", "-j", "-e", "faults,faults", "-G", f"{cgroup.name},", "sh", "-c", script).stderr)
    assert (inside["cgroup"], anywhere["cgroup"]) == (cgroup.name, "")
    assert 3000 <= float(inside["counter-value"]) < 4000
    assert float(anywhere["counter-value"]) > 12000
    assert "cannot open cgroup none" in root.uncork("stat", "-G", "none", "true", status=125).stderr


def test_times_come_from_the_kernels_accounts(user):
    spin = "import time\nwhile time.process_time() < 0.15: sum(range(9999))"
    result = count(user, "-e", "task-clock,duration_time,user_time,system_time",
                   "python3", "-c", spin)
    assert result["user_time"] + result["system_time"] >= 0.15e9
    assert result["system_time"] < result["user_time"] < result["duration_time"]
    assert 140 < result["task-clock"] < 1.05 * result["duration_time"] / 1e6


def test_context_switches_are_counted_or_explained_without_privileges(user):
    naps = ["python3", "-c", "import time\nfor _ in range(100): time.sleep(0.0005)"]
    assert count(user, "-e", "cs", *naps)["cs"] >= 90
    output = user.uncork("stat", "-j", "-i", "-e", "cs", *naps).stderr
    assert counts(output)["cs"] >= 90 or "cs will show 0" in output


@pytest.mark.parametrize("script, status", [
    ("uncork stat true", 0), ("uncork stat sh -c 'exit 7'", 7),
    ("uncork stat sh -c 'kill -SEGV $$'", 139), ("uncork stat sh -c 'kill -TERM $$'", 143),
    ("uncork stat ./missing", 127), ("uncork stat /dev/null", 126),
    ("uncork stat -r 3 sh -c 'test -e ran || { touch ran; kill -ABRT $$; }'", 134),
    ("uncork stat -o /dev/full true", 125), ("uncork stat -o missing/file true", 125),
    ("uncork stat true 2>/dev/full", 125), ("uncork stat true 2>&-", 125),
    ("uncork stat --log-fd 3 true 3>/dev/full", 125), ("uncork stat --log-fd 9 true", 125),
    ("uncork stat -I 10 -o /dev/full sleep 60", 125),
    ("uncork stat -p $$ --timeout 10 -o /dev/full", 1),
    ("uncork stat --timeout 20 sleep 60", 0), ("uncork stat -I 10 --interval-count 2 sleep 60", 0),
    ("uncork stat --pre false true", 125), ("uncork stat --post false true", 125),
    ("uncork stat -A true", 2), ("uncork stat --table true", 2), ("uncork stat -x, -j true", 2),
    ("uncork stat --interval-count 1 true", 2), ("uncork stat -M ipc true", 2),
])
def test_exit_status(user, script, status):
    user.shell("ulimit -c 0; " + script, status=status)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_command_and_the_counts_are_printed(user, number):
    uncork = user.start("uncork", "stat", "-j", "sh", "-c", "echo $$; exec sleep 60")
    command = int(uncork.stdout.readline())
    uncork.send_signal(number)
    assert counts(uncork.communicate(timeout=30)[1])["page-faults"] > 0
    assert uncork.returncode == 128 + number and not os.path.exists(f"/proc/{command}")


def test_nohup_is_honoured(user):
    user.run("nohup", "uncork", "stat", "sh", "-c", "kill -HUP $PPID; sleep .05; exit 3", status=3)


def test_the_command_gets_what_uncork_was_started_with(user):
    show = "sh -c 'ls /proc/self/fd; grep -E \"^Sig(Blk|Ign)\" /proc/self/status; ulimit -n'"
    assert (user.shell(f"mkfifo ctl; uncork stat -o out --control fifo:ctl {show}").stdout
            == user.shell(show).stdout)


def test_repeats_give_mean_and_spread_and_run_pre_and_post(user, exact):
    script = f"exec {exact} 0 0 $((100 * $(wc -l <before)))"
    output = user.uncork("stat", "-j", "-r", 3, "--pre", "echo >>before", "--post", "echo >>after",
                         "-e", breakpoints(exact).split(",")[1], "sh", "-c", script).stderr
    (row,) = json_lines(output)
    # Of 100, 200 and 300 the standard deviation is 100, and that of their mean 100 / √3.
    assert (float(row["counter-value"]), row["variance"]) == (200, 28.87)
    assert (user.folder / "after").read_text() == "\n" * 3


def test_repeating_for_ever_prints_each_run_until_interrupted(user):
    script = "echo >>runs; test $(wc -l <runs) -lt 4 || { kill -INT $PPID; exec sleep 60; }"
    output = user.uncork("stat", "-j", "-r", 0, "-e", "faults", "sh", "-c", script,
                         status=130).stderr
    assert len(json_lines(output)) == 3


@pytest.mark.parametrize("option, whole_runs", [("--pre", 2), ("--post", 3)])
@pytest.mark.parametrize("ending, status", [("kill -INT 0", 130), ("kill -TERM 0", 143),
                                            ("false", 125)])
def test_whole_runs_are_printed_when_repeats_end_between_runs(user, option, whole_runs, ending,
                                                              status):
    script = f"echo >>runs; test $(wc -l <runs) -lt 3 || {ending}"
    output = user.uncork("stat", "-r", 9, option, script, "-e", "faults", "true",
                         status=status).stderr
    assert f"stats for 'true' ({whole_runs} runs)" in output
    assert (f"the command of {option} ended" in output) == (ending == "false")


def test_intervals_do_not_drift_and_add_up_to_the_total(user, exact):
    script = f"{exact} 0 0 300; sleep .3; {exact} 0 0 400; sleep .2"
    *intervals, total = json_lines(user.uncork(
        "stat", "-j", "-I", 10, "--summary", "-e", breakpoints(exact).split(",")[1],
        "sh", "-c", script).stderr)
    assert float(total["counter-value"]) == 700 == sum(
        float(row["counter-value"]) for row in intervals if "<" not in row["counter-value"])
    # Any tick may be late, but each is aimed at a multiple of the interval: sleeping from one to
    # the next would scatter their offsets evenly.
    offsets = [row["interval"] * 1000 % 10 for row in intervals[:-1]]
    assert all(a["interval"] * 100 // 1 < b["interval"] * 100 // 1
               for a, b in zip(intervals[:-2], intervals[1:-1]))
    assert min(offsets[len(offsets) * 3 // 4:]) < 1.5


def test_interval_count_prints_that_many(user):
    output = user.uncork("stat", "-I", 10, "--interval-count", 3, "--interval-clear",
                         "-e", "faults", "sleep", 60).stderr
    assert output.count("faults") == output.count("\033[H\033[2J#           time") == 3

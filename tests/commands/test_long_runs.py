"""Overwrite rings, series of files, and the flight recorder."""
import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from counting import address_of
from harness import ROOT, wait_until
from recordings import folded, percent, sample_lines, samples_in

ELSEWHERE = ["--symfs", "/nonexistent"]


@pytest.fixture(scope="module")
def service(program):
    return program("tests/programs/service.c", f"-I{ROOT}/include", "-fno-omit-frame-pointer")


@pytest.fixture(scope="module")
def exact(program):
    return program("tests/programs/exact.c", "-no-pie")


def stamped(user):
    return sorted(path.name for path in user.folder.glob("perf.data." + "[0-9]" * 16))


def times(user, name):
    return [float(row[0][:-1]) for row in sample_lines(user, "uncork", "-i", name, fields="time")]


def test_a_tiny_overwrite_ring_names_the_last_function_of_a_program_that_has_gone(
        anyone, peer, service):
    shutil.copy(service, anyone.folder / "gone")
    anyone.uncork("record", "--overwrite", "-m", 4, "-F", 4000, "sh", "-c",
                  "./gone early 200 last 400; rm gone")
    found = folded(anyone)
    assert samples_in(found, "gone", "last") > 100 and sum(found.values()) < 700
    for name in "perf-6.1", "perf-6.12":
        assert sample_lines(anyone, peer(name)) == sample_lines(anyone, "uncork")


@pytest.mark.parametrize("flags, term", [(["--overwrite"], ""), ([], ",overwrite")])
def test_an_overwrite_ring_keeps_exactly_the_newest_samples(user, exact, flags, term):
    cpu = min(os.sched_getaffinity(0))
    user.uncork("record", *flags, "-m", 2, "-d", "--no-call-graph", "-e",
                f"faults/period=1{term}/", "taskset", "-c", cpu, exact, 0, 0, 5000)
    rows = sample_lines(user, "uncork", "-S", "work", fields="addr")
    pages = [int(row[0], 16) // 4096 for row in rows]
    assert 100 < len(pages) < 200 and pages == list(range(pages[0], pages[0] + len(pages)))


def test_an_event_can_stay_out_of_the_overwrite_rings(user, exact):
    user.uncork("record", "--overwrite", "--no-call-graph", "-e",
                f"cpu-clock,mem:{address_of(exact, 'hit')}:x/no-overwrite/", exact, 1, 1, 300)
    assert len(sample_lines(user, "uncork", "-S", "hit")) >= 900


def test_a_snapshot_of_an_overwrite_ring_holds_only_what_is_new(user, exact):
    user.run("mkfifo", "ctl", "ack")
    snap = "echo snapshot >ctl; read -r _ <ack"
    user.uncork("record", "--overwrite", "--switch-output", "--control", "fifo:ctl,ack", "-e",
                f"mem:{address_of(exact, 'hit')}:x", "bash", "-c",
                f"{exact} 0 0 70; {snap}; {snap}; {exact} 1 0 20; {snap}; {exact} 0 0 5")
    assert [samples_in(folded(user, "-i", name, *ELSEWHERE), "exact", "hit")
            for name in stamped(user)] == [70, 0, 40, 5]


@pytest.mark.parametrize("when, steps", [
    ("--switch-output", "steady 150 signal 0 steady 150 signal 0 steady 150"),
    ("--switch-output=150ms", "steady 500"), ("--switch-output=40K", "steady 900")])
def test_each_file_of_a_series_stands_alone_and_none_loses_a_sample(
        anyone, peer, service, when, steps):
    summary = anyone.uncork("record", "-F", 4000, when, service, *steps.split()).stderr
    names = stamped(anyone)
    assert len(names) >= 3 and sorted(os.listdir(anyone.folder)) == names
    moments = [time for name in names for time in times(anyone, name)]
    assert moments == sorted(set(moments)) and f"took {len(moments)} samples" in summary

    whole = folded(anyone, "-i", names[1], *ELSEWHERE)
    assert percent(whole, "service", "main", "steady") > 90
    assert folded(anyone, "-i", names[1], "--region", "service") == whole
    assert sample_lines(anyone, peer("perf-6.1"), "-i", names[1], fields="comm,time,ip,dso") == \
        sample_lines(anyone, "uncork", "-i", names[1], fields="comm,time,ip,dso")


def test_an_event_switches_files_and_only_the_newest_are_kept(user, exact):
    summary = user.uncork(
        "record", "--switch-output-event", f"mem:{address_of(exact, 'hit')}:x",
        "--switch-max-files", 2, "sh", "-c", f"for i in 1 2 3; do {exact} 0 0 1; sleep 0.3; done"
    ).stderr
    written = re.findall(r"perf.data.\d{16}", summary)
    assert len(written) == 4 and stamped(user) == written[-2:]


def test_a_file_can_be_named_after_the_time(user):
    user.uncork("record", "--timestamp-filename", "true")
    assert len(stamped(user)) == 1 and os.listdir(user.folder) == stamped(user)


def test_a_flight_holds_the_spike_and_nothing_from_before_its_window(anyone, service):
    anyone.uncork("record", "--flight", "1s", "-F", 1000, service,
                  *"early 300 steady 1100 spike 60 signal 0 last 700".split())
    triggered, at_exit = stamped(anyone)
    moments = times(anyone, triggered)
    found = folded(anyone, "-i", triggered, *ELSEWHERE)
    assert 0.9 < moments[-1] - moments[0] <= 1 and samples_in(found, "early") == 0
    assert samples_in(found, "_start", "main", "spike") == samples_in(found, "spike") > 5
    assert percent(folded(anyone, "-i", at_exit, *ELSEWHERE), "last") > 30
    assert anyone.uncork("report", "-i", triggered).stderr == ""


@pytest.mark.parametrize("flags, rate", [("", 499), ("-F 999", 999)])
def test_a_flight_samples_at_half_the_usual_rate_unless_told(user, service, flags, rate):
    user.uncork("record", "--flight", "1s", *flags.split(), service, "steady", 20)
    assert f"sample_freq={rate}" in user.uncork("evlist", "-F", "-i", stamped(user)[0]).stdout


def test_one_slow_request_among_a_thousand_fires_once_and_shows_its_cause(anyone, service):
    said = anyone.uncork("record", "--flight", "1s", "--off-cpu", "--trigger", "request>500ms",
                         service, "requests", 1000, "steady", 700).stderr
    assert len(re.findall(r"request took", said)) == 1 and "more" not in said
    found = folded(anyone, "-i", stamped(anyone)[0], "--region", "request", "--weight", "time")
    assert samples_in(found, "usleep") > 550000 and samples_in(found, "requests", "spike") > 0


def microseconds_asleep(user, *names):
    return samples_in(folded(user, "-i", *names, "--weight", "time"), "[sleeping]")


def test_a_snapshot_of_a_stuck_program_has_the_window_of_its_wait(anyone):
    recorder = anyone.start("uncork", "record", "--flight", "200ms", "--off-cpu", "sh", "-c",
                            "echo; read _", stdin=subprocess.PIPE)
    recorder.stdout.readline()
    time.sleep(0.6)
    recorder.send_signal(signal.SIGUSR2)
    wait_until(lambda: stamped(anyone))
    recorder.communicate("\n")
    snapshot, last = stamped(anyone)
    assert 0 < microseconds_asleep(anyone, snapshot) <= 200000
    assert microseconds_asleep(anyone, last) <= 200000


def test_each_file_of_a_series_has_its_part_of_a_long_wait(anyone):
    began = time.monotonic()
    anyone.uncork("record", "--switch-output=200ms", "--off-cpu", "sleep", 1)
    elapsed = time.monotonic() - began
    parts = [microseconds_asleep(anyone, name) for name in stamped(anyone)]
    assert sum(part > 0 for part in parts) > 1
    assert 0.9 < sum(parts) / 1e6 < elapsed


def test_triggers_in_a_burst_give_one_file_and_a_crash_another(user, service):
    said = user.uncork("record", "--flight", "2s", service,
                       *"steady 50 snapshot 5 last 900 crash 0".split(), status=139).stderr
    assert len(stamped(user)) == 2
    assert "uncork_snapshot(), and 4 more" in said and "was killed" in said


def test_a_flight_beside_a_running_process_writes_only_when_told(user, service):
    target = user.start(service, "steady", 60000)
    wait_until(lambda: os.readlink(f"/proc/{target.pid}/exe") == str(service))
    acks, ack_end = os.pipe()
    recorder = user.start("uncork", "record", "--flight", "10s", "--flight-memory", "16K",
                          "-F", 4000, "--switch-max-files", 1, "--control", f"fd:0,{ack_end}",
                          "-p", target.pid, stdin=subprocess.PIPE, pass_fds=[ack_end])
    os.close(ack_end)

    def command(word):
        recorder.stdin.write(word + "\n")
        recorder.stdin.flush()
        assert os.read(acks, 5) == b"ack\n\0"
    command("ping")
    user.run(service, "steady", 500)
    assert os.listdir(user.folder) == []
    command("snapshot")
    first, = stamped(user)
    assert percent(folded(user, "-i", first, *ELSEWHERE), "service", "main", "steady") > 90

    recorder.send_signal(signal.SIGUSR2)
    wait_until(lambda: stamped(user) and first not in stamped(user))
    target.kill()
    assert "shortened the window" in recorder.communicate()[1] and len(stamped(user)) == 1
    os.close(acks)


def test_a_flight_reads_debug_information_only_while_it_writes_a_file(user, service):
    user.shell(f"objcopy --only-keep-debug {service} app.debug && mkfifo ctl ack && "
               f"objcopy --strip-all --add-gnu-debuglink app.debug {service} app")
    holds = "grep -c app.debug /proc/$PPID/maps"
    script = f"./app steady 600; {holds}; echo snapshot >ctl; read -r _ <ack; {holds}; :"
    shown = user.uncork("record", "--flight", "9s", "--control", "fifo:ctl,ack",
                        "bash", "-c", script)
    assert shown.stdout.split() == ["0", "0"]
    assert [samples_in(folded(user, "-i", name, *ELSEWHERE), "app", "main", "steady") > 100
            for name in stamped(user)] == [True, True]


@pytest.mark.parametrize("build_id, change, is_named", [
    ("sha1", "rm app", True), ("none", "rm app", True),
    ("sha1", "cp other app", False), ("none", "cp other app", True)])
def test_a_flight_never_names_a_program_after_what_took_its_place(user, build_id, change, is_named):
    build = f"cc -O2 -I{ROOT}/include -Wl,--build-id={build_id} {ROOT}/tests/programs/service.c"
    for words in "-o built", "-o other -Dsteady=impostor":
        subprocess.run(f"{build} {words}".split(), cwd=user.folder, check=True)
    user.shell("cp built app")
    user.uncork("record", "--flight", "9s", "sh", "-c", f"./app steady 600; sleep 1; {change}")
    found = folded(user, "-i", *stamped(user))
    assert samples_in(found, "app") > 100 and samples_in(found, "impostor") == 0
    assert (samples_in(found, "steady") > 100) == is_named


@pytest.mark.parametrize("words, status, message", [
    ("--flight 10", 2, "such as 500ms"), ("--flight 1s --overwrite", 2, "leave out"),
    ("--flight 1s --trigger slow", 2, "request>50ms"), ("--trigger a>1s", 2, "need --flight"),
    ("--switch-output=10", 2, "neither signal"), ("--switch-output -A", 2, "-A"),
    ("--flight 1s -o none/x", 125, "cannot create"), ("--flight 1s -o -", 125, "no file")])
def test_a_mistake_is_named_before_the_command_runs(user, words, status, message):
    assert message in user.uncork("record", *words.split(), "touch", "ran", status=status).stderr
    assert os.listdir(user.folder) == []

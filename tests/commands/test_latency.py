"""What is serial: a sample's latency is its period over the number of running threads."""
import os

import pytest

from handmade import CONTEXT_SWITCH, Recording
from oracle import C_WAYS, count_on_way
from recordings import folded, percent, report_rows
from stacks import Stacks

SWITCH, EXIT, LOST = 14, 4, 2
OUT, PREEMPTED = 1 << 13, 3 << 13
MS = 1_000_000


class Run(Recording):
    """Samples of a millisecond, in binaries that are named after what the threads do."""
    PLACES = {"parallel": 0x1000, "serial": 0x2000}

    def __init__(self, period=MS):
        super().__init__()
        self.period = period
        self.event(flags=[CONTEXT_SWITCH])
        self.comm(b"job")
        for name, start in self.PLACES.items():
            self.mmap(f"/gone/{name}".encode(), start)

    def switch(self, time, tid, misc=0):
        self.sideband(SWITCH, b"", time, tid, misc)

    def work(self, place, first, last, *tids):
        for time in range(first, last):
            for tid in tids:
                self.sample(time * MS + tid, self.PLACES[place], tid, pid=10, period=self.period)

    def shares(self, user, *options):
        (user.folder / "perf.data").write_bytes(self.as_file())
        rows = report_rows(user, "uncork", "--latency", "-s", "dso", *options)
        return {row[-1]: [float(cell.strip("%")) for cell in row[:-1]] for row in rows}


def two_parallel_and_one_serial(ending, period=MS):
    run = Run(period)
    run.switch(1, 10)
    run.switch(1, 11)
    run.work("parallel", 1, 101, 10, 11)
    ending(run, 101 * MS - MS // 2)
    run.work("serial", 101, 201, 10)
    return run


ENDINGS = {
    "sleeps": lambda run, time: run.switch(time, 11, OUT),
    "is preempted": lambda run, time: run.switch(time, 11, PREEMPTED),
    "exits": lambda run, time: run.sideband(EXIT, run.pack("iiiiQ", 10, 1, 11, 1, time), time, 11),
    "stops in a pause": lambda run, time: run.switch(time, -1, OUT),
    "stops unseen": lambda run, time: run.sideband(LOST, run.pack("QQ", 0, 1), time)}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_serial_third_of_the_cpu_time_is_half_of_the_latency(user, ending):
    shares = two_parallel_and_one_serial(ENDINGS[ending]).shares(user)
    assert shares == {"parallel": [50, 66.67], "serial": [50, 33.33]}


def test_every_view_has_the_weight_and_small_periods_add_up(user):
    run = two_parallel_and_one_serial(ENDINGS["sleeps"], period=1)
    assert run.shares(user)["serial"] == [50, 33.33]
    assert run.shares(user, "-F", "overhead,latency,period")["parallel"] == [66.67, 50, 200]
    assert run.shares(user, "-d", "serial", "--percentage", "relative") == {"serial": [100, 100]}
    merged = folded(user, "--weight", "latency", "-i", "perf.data", "perf.data")
    assert list(merged.values()) == [200, 200]
    assert report_rows(user, "uncork", "-s", "parallelism") == [["66.67%", "2"], ["33.33%", "1"]]


def test_a_brief_preemption_does_not_count_unless_a_thread_of_the_program_caused_it(user):
    def latency(other_takes_over):
        run = Run()
        run.switch(1, 10)
        run.switch(1, 11)
        run.switch(MS - 20_000, 11, PREEMPTED)
        if other_takes_over:
            run.switch(MS - 18_000, 12)
        run.work("parallel", 1, 2, 10)
        run.shares(user)
        return sum(folded(user, "--weight", "latency").values())
    assert latency(False) == latency(True) == MS // 2


def test_a_recording_without_switches_is_refused(user):
    user.uncork("record", "true")
    for words in "report --latency", "report -s parallelism", "export --weight latency":
        assert "record with --latency" in user.uncork(*words.split(), status=1).stderr
    user.uncork("report", "--latency", "--weight", "time", status=2)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
@pytest.mark.parametrize("recorder", ["uncork", "perf-6.12"])
def test_real_threads(user, peer, program, recorder):
    """Other work on the machine can keep the threads from running together, but not always."""
    words = ["uncork", "record", "--latency"] if recorder == "uncork" else [
        peer(recorder), "record", "-N", "--no-bpf-event", "--switch-events", "-e", "cpu-clock:u"]
    user.run(*words, "-o", "perf.data", program("tests/programs/serial_end.c"), 250)
    by_cpu, by_latency = (folded(user, "--weight", weight) for weight in ("period", "latency"))
    assert percent(by_cpu, "serial") == pytest.approx(33.3, abs=4)
    assert percent(by_cpu, "serial") < percent(by_latency, "serial") < 54
    rows = report_rows(user, "uncork", "--no-children", "-s", "sym,parallelism", "-S", "serial")
    assert [row[-1] for row in rows] == ["1"]


def test_stacks_beyond_the_kernels_copy_are_still_read(user, program):
    outer = program("tests/programs/stacks/outer.c", "-fno-stack-clash-protection")
    user.uncork("record", "--latency", outer, "deep", 400)
    assert count_on_way(Stacks(user), C_WAYS["deep"]) >= 5


def test_a_pause_leaves_no_thread_running(user, peer, program):
    user.uncork("record", "--latency", "-D", "1-60,120-5000",
                program("tests/programs/serial_end.c"), 100)
    for tool in "uncork", peer("perf-6.12"):
        lines = user.run(tool, "script", "-G", "--show-switch-events").stdout.splitlines()
        assert any(" -1 " in line and "SWITCH OUT" in line for line in lines)

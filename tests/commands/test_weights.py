"""What samples count for, on hand-made recordings: spans within --time, and hybrid processors."""
import csv
import gzip
import io
import json
import random
import re

import pytest

from handmade import CALLCHAIN, IN_USER, USUAL, Recording, hybrid_recording, waiting_recording
from views import folded

MS = 10**6


def save(user, recording, name="perf.data"):
    (user.folder / name).write_bytes(recording.as_file())


def test_a_wait_counts_for_its_part_within_the_chosen_times(user):
    seed = random.Random(1)
    waits = [(start := 1000 * i + seed.randrange(400), start + seed.randrange(1, 600))
             for i in range(1, 20)]
    save(user, waiting_recording([(begin * MS, end * MS) for begin, end in waits]))
    for _ in range(10):
        ranges = [sorted(seed.sample(range(1, 21000), 2)) for _ in range(seed.randrange(1, 4))]
        chosen = {ms for first, last in ranges for ms in range(first, last)}
        expected = sum(len(chosen.intersection(range(*wait))) for wait in waits)
        text = " ".join(f"{first / 1000},{last / 1000}" for first, last in ranges)
        assert sum(folded(user, "--time", text).values()) == 1000 * expected


def test_every_view_clips_a_wait(user):
    save(user, waiting_recording([(1000 * MS, 4000 * MS)]))
    within = "--time", "2,2.5"

    def export(name):
        return user.uncork("export", "--format", name, *within).stdout
    assert export("folded") == "job;[unattributed];[sleeping] 500000\n"
    assert "all (500000 microseconds" in export("svg").replace(",", "")
    assert "(approx.): 500000\n" in user.uncork("report", *within).stdout
    assert user.uncork("script", "-F", "time,period", *within).stdout.split() == [
        "2.500000:", "500000001"]
    assert json.loads(export("jsonl"))["weight"] == 500000
    assert next(csv.DictReader(io.StringIO(export("csv"))))["weight"] == "500000"
    assert json.loads(export("speedscope"))["profiles"][0]["weights"] == [500000]
    assert json.loads(export("firefox"))["threads"][0]["samples"]["weight"] == [500]
    assert {round(event["ts"]) for event in json.loads(export("trace"))["traceEvents"]
            if event["ph"] in "BE"} == {0, 500000}
    assert "500.0 ms" in user.uncork("diff", "perf.data", "perf.data", *within).stdout


def test_the_shares_of_a_recording_add_up_to_the_whole(user):
    save(user, waiting_recording([(100 * MS, 1000 * MS), (1001 * MS, 4000 * MS)]))
    parts = [sum(folded(user, "--time", f"25%/{i}").values()) for i in (1, 2, 3, 4)]
    assert parts[1:] == [750000] * 3 and sum(parts) == sum(folded(user).values())


@pytest.mark.parametrize("names, common", [
    (("cpu_atom/cycles/", "cpu_core/cycles/"), "cycles"),
    (("cpu_atom/cycles/u", "cpu_core/cycles/u"), "cycles:u"),
    (("cpu_atom/cycles:P/", "cpu_core/cycles:P/"), "cycles:P"),
    (("armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/"), "cycles")])
def test_kinds_of_core_are_one_event(user, names, common):
    save(user, hybrid_recording(names))
    both = {"job;[small]": 10, "job;[big]": 90}
    assert folded(user) == folded(user, "--event", "cycles") == both
    assert "showing only" not in user.uncork("export", "--format", "svg").stderr
    rows = user.uncork("export", "--format", "jsonl").stdout.splitlines()
    assert {json.loads(row)["event"] for row in rows} == {common}
    user.uncork("export", "-o", "out.pprof")
    assert names[0].encode() not in gzip.decompress((user.folder / "out.pprof").read_bytes())

    # The big cores count three times the cycles in a sample's time.
    report = user.uncork("report", "--sort", "dso").stdout
    assert re.findall(r"of event '(.*)'", report) == [common]
    assert re.findall(r"([\d.]+)% +(\w+)", report) == [("90.00", "big"), ("10.00", "small")]
    assert folded(user, "--weight", "period") == {"job;[small]": 10000, "job;[big]": 270000}
    assert folded(user, "--weight", "time") == {"job;[small]": 10000, "job;[big]": 90000}
    assert f"100 samples of {common}" in user.uncork("diff", "perf.data", "perf.data").stdout


def test_a_kind_of_core_can_be_picked(user):
    names = "cpu_atom/cycles/", "cpu_core/cycles/"
    save(user, hybrid_recording(names))
    assert folded(user, "--event", names[1]) == {"job;[big]": 90}
    report = user.uncork("report", "--event", ",".join(names)).stdout
    assert tuple(re.findall(r"of event '(.*)'", report)) == names
    assert set(user.uncork("script", "-F", "event").stdout.split()) == {f"{n}:" for n in names}


@pytest.mark.parametrize("names", [("cpu_atom/cycles/", "cpu_core/instructions/"),
                                   ("cpu_core/cycles/", "cpu_core/cycles/"),
                                   ("cpu_atom/cycles/u", "cpu_core/cycles/k")])
def test_other_events_stay_apart(user, names):
    save(user, hybrid_recording(names))
    assert folded(user) == {"job;[small]": 10}


def test_samples_that_differ_anywhere_are_not_taken_for_repeats(user):
    """Each address is in a binary of its own, so the expected stacks are known."""
    seed = random.Random(2)
    recording = Recording().event(fields=USUAL | CALLCHAIN)
    recording.comm(b"job")
    names, expected = {}, {}
    for time in range(1, 5000):
        if time < 5 or not seed.randrange(500):
            page = time if time < 5 else seed.randrange(1, 5)
            names[page] = f"b{time}"
            recording.mmap(f"/missing/b{time}".encode(), page << 12, time=time)
            continue
        pages = [seed.randrange(1, 5) for _ in range(seed.randrange(1, 5))]
        chain = [IN_USER] * seed.randrange(2) + [page << 12 | 8 for page in pages]
        recording.sample(time, ip=pages[0] << 12 | 8, chain=chain)
        stack = ";".join(["job", *(f"[{names[page]}]" for page in reversed(pages))])
        expected[stack] = expected.get(stack, 0) + 1
    save(user, recording)
    assert folded(user) == expected

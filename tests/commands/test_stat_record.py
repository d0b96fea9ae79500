"""`stat record` and `stat report`, with each other and with perf's."""
import os
import random

import pytest

from counting import json_lines


def values(text, separator):
    """The place, value, unit and event of each line of -x's output."""
    return [line.split(separator)[:-4] for line in text.splitlines() if separator in line]


@pytest.mark.parametrize("options", ["", "-a --per-core", "-I 20", "-a -A -I 20"])
def test_a_report_prints_what_the_recording_printed(root, options):
    recorded = root.uncork("stat", "record", "-j", "-e", "task-clock,{cs,faults},r1,duration_time",
                           *options.split(), "sleep", ".05").stderr

    def without_metrics(text):
        return [{**row, "metric-value": 0} for row in json_lines(text)]
    assert len(json_lines(recorded)) >= 5
    assert without_metrics(root.uncork("stat", "report", "-j").stderr) == without_metrics(recorded)


VIEWS = [("", ""), ("-a", "-A"), ("-a", "--per-core"), ("-a --per-socket", ""),
         (f"-C {max(os.sched_getaffinity(0))}", "-A")]


# perf 6.12 reports the intervals of any file, its own too, as running totals.
@pytest.mark.parametrize("perf, target, view", [
    *[(perf, *view) for perf in ("perf-6.1", "perf-6.12") for view in VIEWS],
    ("perf-6.1", "-C 0 -I 20", "")])
@pytest.mark.parametrize("recorder", ["uncork", "perf"])
def test_uncork_and_perf_read_each_others_files(root, peer, perf, recorder, target, view):
    root.run(peer(perf) if recorder == "perf" else "uncork", "stat", "record", "-o", "counts",
             "-e", "task-clock,faults", *target.split(), "sleep", ".03")

    def lines(tool):
        output = root.run(tool, "stat", "report", "-i", "counts", *view.split()).stderr
        return sorted(line.split("#")[0].replace("[software]", "").split()
                      for line in output.splitlines()
                      if ("task-clock" in line or "faults" in line) and "stats for" not in line)
    assert len(lines("uncork")) >= 2 and lines("uncork") == lines(peer(perf))


def test_counts_go_through_a_pipe(user):
    done = user.shell("uncork stat record -o - -x, -e faults echo noise | uncork stat report -x';'")
    assert "noise" in done.stderr
    assert values(done.stderr, ",") and values(done.stderr, ",") == values(done.stderr, ";")


def test_an_earlier_file_is_kept_and_a_failed_write_is_a_failure(user):
    (user.folder / "perf.data").write_text("PERFILE2 earlier")
    user.uncork("stat", "record", "./missing", status=127)
    assert (user.folder / "perf.data").read_text() == "PERFILE2 earlier"
    user.uncork("stat", "record", "true")
    assert (user.folder / "perf.data.old").read_text() == "PERFILE2 earlier"
    user.shell("ulimit -f 1; uncork stat record -o full true", status=125)


def test_a_report_says_what_the_file_lacks(user):
    user.uncork("stat", "record", "true")
    assert "record with -a" in user.uncork("stat", "report", "-A", status=1).stderr
    user.uncork("record", "true")
    assert "has no counts" in user.uncork("stat", "report", status=1).stderr


def test_damaged_files_never_crash_the_report(root):
    root.uncork("stat", "record", "-a", "-I", 10, "-e", "cpu-clock,cs", "sleep", ".02")
    sound = (root.folder / "perf.data").read_bytes()
    chance = random.Random(3)
    for _ in range(100):
        damaged = bytearray(sound)
        for _ in range(20):
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 2, 0x7f, 0xff])
        (root.folder / "damaged").write_bytes(damaged)
        assert root.uncork("stat", "report", "-i", "damaged", "--per-core",
                           status=None).returncode in (0, 1)

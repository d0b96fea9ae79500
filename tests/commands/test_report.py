"""report, script and export on a recording whose every number is known."""
import re
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

from handmade import CALLCHAIN, CPU, IDENTIFIER, IN_USER, USUAL, Recording
from recordings import folded, report_rows, sample_lines

STACKS = [  # thread, CPU, samples, stack from the inside out
    (10, 0, 5, "half main"), (10, 1, 3, "third main"), (11, 1, 2, "descend descend fifth main")]


@pytest.fixture
def known(user, program):
    binary = program("examples/known_split.c", "-O0", "-no-pie")
    symbols = subprocess.check_output(["nm", binary], text=True)
    recording = Recording()
    for config, id in (0, 1), (2, 2):
        recording.event(config, USUAL | CALLCHAIN | CPU | IDENTIFIER, [id])
    recording.comm(b"first")
    recording.mmap(bytes(binary), 0x400000, 0x10000)
    recording.sideband(3, recording.pack("ii", 10, 11) + b"second\0", time=0)
    time = 0
    for tid, cpu, count, names in STACKS:
        chain = [int(re.search(rf"(\w+) . {name}$", symbols, re.M)[1], 16) + 1
                 for name in names.split()]
        for _ in range(count):
            time += 10**9
            recording.sample(time, chain[0], tid, 1, pid=10, cpu=cpu, chain=[IN_USER, *chain])
    recording.sample(time, chain[-1], id=2, chain=[IN_USER, chain[-1]])
    (user.folder / "perf.data").write_bytes(recording.as_file())
    return user


def shares(user, *flags):
    rows = report_rows(user, "uncork", "--event", "cpu-clock", *flags)
    return {row[-1]: " ".join(row[:-1]).replace(".00%", "") for row in rows}


def test_totals_count_recursion_once(known):
    assert shares(known, "-s", "sym", "-n") == {
        "[.] main": "100 0 0", "[.] half": "50 50 5", "[.] third": "30 30 3",
        "[.] fifth": "20 0 0", "[.] descend": "20 20 2"}


@pytest.mark.parametrize("key, expected", [
    ("comm", {"first": "80", "second": "20"}), ("tid", {"10:first": "80", "11:second": "20"}),
    ("tgid", {"10:first": "100"}), ("cpu", {"000": "50", "001": "50"}),
    ("dso", {"known_split": "100"}), ("srcfile", {"known_split.c": "100"})])
def test_each_key_splits_the_samples(known, key, expected):
    assert shares(known, "--no-children", "--sort", key) == expected


def test_the_tree_forks_where_the_stacks_do(known):
    report = known.uncork("report", "-s", "sym", "--percent-limit", 25).stdout
    assert """
   100.00%     0.00%  [.] main
            |
            ---main
               |
               |--50.00%--half
               |
                --30.00%--third

    50.00%""" in re.sub(r" +\n", "\n", report)


@pytest.mark.parametrize("flags, samples", [
    ("--pid 10", 10), ("--pid 11", 0), ("--tid 11,12", 2), ("--comms first", 8), ("--cpu 1", 5),
    ("--dsos known_split", 10), ("--symbols half,third", 8), ("--time 2,4.5", 3),
    ("--tid 10 --cpu 1", 3), ("--symbols file://names", 7)])
def test_every_view_takes_the_same_filters(known, flags, samples):
    (known.folder / "names").write_bytes(b"\xef\xbb\xbfhalf\r\n\r\n descend")
    flags = ["--event", "cpu-clock", *flags.split()]
    assert len(sample_lines(known, "uncork", *flags)) == samples
    assert sum(folded(known, *flags).values()) == samples
    rows = report_rows(known, "uncork", "--no-children", "-n", *flags)
    assert sum(int(row[1]) for row in rows) == samples


def test_folded_stacks_are_of_one_event(known):
    done = known.uncork("export", "--format", "folded")
    assert done.stdout.splitlines() == [
        "first;main;half 5", "first;main;third 3", "second;main;fifth;descend;descend 2"]
    assert "--event" in done.stderr
    assert folded(known, "--event", "page-faults") == {("first", "main"): 1}


def test_the_flame_graph_has_a_box_for_each_frame(known):
    known.uncork("export", "--format", "svg", "-o", "graph.svg")
    graph = ElementTree.parse(known.folder / "graph.svg")
    boxes = {box[0].text: (box.get("x"), box.get("width"))
             for box in graph.iterfind(".//*[@class='frame']")}
    assert boxes["half (5 samples, 50.00%)"] == ("0.0000%", "50.0000%")
    assert boxes["fifth (2 samples, 20.00%)"] == ("80.0000%", "20.0000%")


@pytest.mark.parametrize("view", ["report", "script", "export", "evlist"])
def test_a_failed_write_is_a_failure(known, view):
    assert "No space" in known.shell(f"uncork {view} >/dev/full", status=1).stderr


def test_an_export_never_overwrites_its_recording(known):
    before = (known.folder / "perf.data").read_bytes()
    assert "itself" in known.uncork("export", "--format=svg", "-o./perf.data", status=2).stderr
    assert (known.folder / "perf.data").read_bytes() == before


@pytest.mark.parametrize("words, status, message", [
    ("report -s colour", 2, "srcline"), ("report -g sideways", 2, "callee"),
    ("script -F comm,colour", 2, "symoff"), ("script -F +weight", 1, "record with -W"),
    ("script -F +addr", 1, "event do not have ADDR attribute set. Cannot print 'addr' field."),
    ("script --time soon", 1, "START,STOP"), ("script --event cycles", 1, "It has: cpu-clock"),
    ("report perf.data", 2, "-i"), ("report --comms none", 0, "no sample")])
def test_a_mistake_is_named(known, words, status, message):
    assert message in known.uncork(*words.split(), status=status).stderr

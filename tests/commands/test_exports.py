"""Each export, opened by the program that it is for, gives the numbers of the folded stacks."""
import collections
import csv
import gzip
import io
import json
import os
import random
import re
import shutil
import socket
import subprocess
import time
from xml.etree import ElementTree

import pytest

from browser import from_npm, in_speedscope
from harness import wait_until
from views import (MARKUP, folded, record_phases, record_split, report_rows, totals,
                   without_threads)

FORMATS = "html", "svg", "folded", "pprof", "firefox", "speedscope", "trace", "jsonl", "csv"
RECORDINGS = pytest.mark.parametrize("how", [[], ["--off-cpu"]], ids=["running", "waiting too"])


def run_tool(user, *command, check=True, **environment):
    """As the user who runs the tests, who can read both the tool and the export."""
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return subprocess.run(command, cwd=user.folder, check=check, text=True, stdout=subprocess.PIPE,
                          env={**os.environ, "HOME": str(user.folder), **environment}).stdout


def pprof_stacks(user, *options):
    stacks = collections.Counter()
    text = run_tool(user, "go", "tool", "pprof", "-traces", *options, "out.pprof")
    for trace in re.split(r"-+\+-+\n", text)[1:-1]:
        lines = [line for line in trace.splitlines() if line[10] != ":"]
        names = [line[13:].removesuffix(" (inline)") for line in reversed(lines)]
        stacks[";".join(names)] += int(lines[0][:11].strip(" us"))
    return stacks


def test_pprof(anyone, program):
    record_split(anyone, program, "perf.data")
    anyone.uncork("export", "-o", "out.pprof", "--label", "release=1.2")
    assert pprof_stacks(anyone, "-sample_index=samples") == without_threads(folded(anyone))
    lines = run_tool(anyone, "go", "tool", "pprof", "-top", "-lines", "out.pprof")
    assert re.search(r"inner_loop \S*known_split.c:1[67] \(inline\)", lines)
    assert re.search(r"half \S*known_split.c:34", lines)
    build_id = re.search(r"(\w+) \S*known_split", anyone.uncork("buildid-list").stdout)[1]
    assert f"File: known_split\nBuild ID: {build_id}\n" in lines
    tags = run_tool(anyone, "go", "tool", "pprof", "-tags", "out.pprof")
    assert re.search(r"release: Total.*\n.*100%\): 1.2", tags)


@pytest.mark.parametrize("flags, is_at_hand", [
    (["-no-pie"], True), (["-no-pie"], False), (["-pie", "-fuse-ld=lld"], True), (["-pie"], False)])
def test_pprof_finds_the_sampled_instructions(user, program, flags, is_at_hand):
    binary = program("examples/known_split.c", *flags)
    user.uncork("record", "-q", binary, 3)
    user.uncork("export", "-o", "out.pprof", *["--symfs", "."] * (not is_at_hand))
    text = run_tool(user, "go", "tool", "pprof", "-sample_index=samples", "-disasm", "half", binary,
                    "out.pprof")
    counts = re.findall(r"(?m)^ +(\d+) +\d+ +[0-9a-f]+:", text.split("ROUTINE")[1])
    assert sum(map(int, counts)) == report_rows(user)["half"].samples > 0


def test_pprof_with_regions_and_waits(user, program):
    record_phases(user, program, "--off-cpu")
    user.uncork("export", "-o", "out.pprof")
    assert pprof_stacks(user, "-unit=us", "-tagfocus=region=outer") == \
        without_threads(folded(user, "--region", "outer"))


@RECORDINGS
def test_firefox(user, program, how):
    profiler = ["node", from_npm("@firefox-devtools/profiler-cli/dist/profiler-cli.js")]
    record_phases(user, program, *how)
    user.uncork("export", "-o", "out.firefox.json")

    def ask(*words, check=True):
        return run_tool(user, *profiler, *words, "--session", "one", check=check,
                        PROFILER_CLI_SESSION_DIR=str(user.folder / "s"))
    # It waits only half a second for its daemon, which on a busy machine is ready later.
    ask("load", "out.firefox.json", check=False)
    try:
        wait_until(lambda: "Selected thread" in ask("status", check=False))
        ask("thread", "select", re.search(r"(t-\d+) +phases +phases", ask("thread", "list"))[1])
        functions = json.loads(ask("thread", "functions", "--json", "--limit", "999"))["functions"]
        markers = ask("thread", "markers")
    finally:
        ask("stop")
    threads = json.loads((user.folder / "out.firefox.json").read_text())["threads"]
    expected = totals(folded(user, "--tid", threads[0]["pid"]))
    found = {function["name"]: function["totalSamples"] for function in functions}
    for name in ["main", "first_phase", "second_phase", "spin"] + ["[sleeping]"] * bool(how):
        assert found[name] == pytest.approx(expected[name] / (1000 if how else 1), rel=1e-5)
    assert "outer/inner" in markers


def test_speedscope(user, program, browser):
    record_split(user, program, "perf.data")
    user.uncork("export", "-o", "out.speedscope.json")
    path = user.folder / "out.speedscope.json"
    schema = json.loads(from_npm("speedscope/dist/release/file-format-schema.json").read_text())
    pytest.importorskip("jsonschema").validate(json.loads(path.read_text()), schema)
    shown, expected = in_speedscope(browser, path), totals(folded(user))
    for name in "main", "half", "third", "fifth", "descend", "inner_loop":
        assert int(shown[name].replace(",", "")) == expected[name]


def trace_stacks(events):
    """Checks that the slices of each track are in order and nest, and adds up their weights."""
    stacks, open_slices, clocks = collections.Counter(), collections.defaultdict(list), {}
    for event in events:
        track = event["pid"], event["tid"]
        if event["ph"] in "BE":
            assert event["ts"] >= clocks.get(track, 0)
            clocks[track] = event["ts"]
        if event["ph"] == "B":
            open_slices[track].append(event["name"])
        elif event["ph"] == "E":
            stacks[";".join(open_slices[track])] += event["args"]["weight"]
            assert open_slices[track].pop() == event["name"]
            stacks[";".join(open_slices[track])] -= event["args"]["weight"]
    assert not any(open_slices.values())
    return +stacks


@RECORDINGS
def test_trace(user, program, how):
    record_phases(user, program, *how)
    events = json.loads(user.uncork("export", "--format", "trace").stdout)["traceEvents"]
    assert trace_stacks(events) == without_threads(folded(user))
    regions = {event["name"]: event for event in events if event["ph"] == "X"}
    assert set(regions) == {"outer", "outer/inner", "helper"}
    outer, inner = regions["outer"], regions["outer/inner"]
    assert outer["ts"] + 100000 < inner["ts"] < inner["ts"] + inner["dur"] <= \
        outer["ts"] + outer["dur"] + 0.001
    ends = [event["ts"] for event in events if event["name"] == "second_phase"][1::2]
    assert ends and all(inner["ts"] <= end <= inner["ts"] + inner["dur"] for end in ends)


def test_trace_in_a_viewer(user, browser):
    user.uncork("export", "-o", "out.trace.json", input="main;a 3000\nmain;b;a 5000\nmain 1000\n")
    assert in_speedscope(browser, user.folder / "out.trace.json") == \
        {"main": "9.00ms", "a": "8.00ms", "b": "5.00ms"}


@RECORDINGS
def test_rows(anyone, program, how):
    started = time.time()
    record_phases(anyone, program, *how)
    labels = "--label", 'team=a, "b"'
    text = anyone.uncork("export", "--format", "jsonl", *labels).stdout
    rows = [json.loads(line) for line in text.splitlines()]
    stacks = collections.Counter()
    for row in rows:
        stacks[";".join([row["thread"], *row["stack"]])] += row["weight"]
        assert started - 2 < row["time"] / 1e6 < time.time() + 2
        assert (row["host"], row["labels"]) == (socket.gethostname(), [labels[1]])
        assert (row["state"] != "running") == (row["stack"][-1] in ("[sleeping]", "[preempted]"))
    assert +stacks == folded(anyone)
    assert {row["region"] for row in rows if "second_phase" in row["stack"]} == {"outer/inner"}

    table = csv.DictReader(io.StringIO(anyone.uncork("export", "--format", "csv", *labels).stdout))
    for row, cells in zip(rows, table, strict=True):
        row.update(stack=";".join(row["stack"]), team=row.pop("labels")[0][len("team="):])
        assert cells == {column: str(value) for column, value in row.items()}


def test_formulas_stay_text_in_a_spreadsheet(user):
    names = ["=cmd()", "=1+1", "+1+1", "-1+1", "@SUM(1)", 'a","=1+1']
    user.uncork("export", "-o", "out.csv", "--label", "note==3+3", "--label", "host==4+4",
                input="".join(f"{name} 1\n" for name in names))
    (user.folder / "bare.csv").write_text('a,b\n"=1+1",2\n')

    def cells(name):
        run_tool(user, "ssconvert", f"{name}.csv", f"{name}.gnumeric")
        sheet = ElementTree.fromstring(gzip.decompress((user.folder / f"{name}.gnumeric")
                                                       .read_bytes()))
        return [(cell.text, cell.get("ValueType")) for cell in sheet.iterfind(".//{*}Cell")]
    assert ("=1+1", None) in cells("bare"), "a formula is a cell without a type of value"
    found = cells("out")
    assert all(kind for _, kind in found)
    assert {text for text, _ in found} >= {*names, "=3+3", "=4+4"}


@pytest.mark.parametrize("name, start", [
    ("a.html", b"<!DOCTYPE html>"), ("A.SVG", b"<?xml"), ("a.pb.gz", b"\x1f\x8b"),
    ("a.firefox.json", b'{"meta"'), ("a.speedscope.json", b'{"$schema"'), ("a.csv", b"host,"),
    ("a.trace.json", b'{"displayTimeUnit"'), ("a.jsonl", b'{"host"'), ("a.txt", b"main 1")])
def test_the_name_tells_the_format(user, name, start):
    user.uncork("export", "-o", name, input="main 1\n")
    assert (user.folder / name).read_bytes().startswith(start)


@pytest.mark.parametrize("options, message", [
    (["-o", "a.json"], "which JSON"), (["--format", "pdf"], "There are: folded svg html"),
    (["-o", "a.PNG"], "end the name in .svg"),
    (["--label", "a=b"], "no place for labels"), (["--format=csv", "--label", "a"], "KEY=VALUE"),
    (["--format=csv", "--label", "time=1"], "already have")])
def test_mistakes_are_named(user, options, message):
    assert message in user.uncork("export", *options, input="main 1\n", status=2).stderr


def test_no_damage_makes_an_export_crash(user, program):
    record_phases(user, program)
    data = (user.folder / "perf.data").read_bytes()
    generator = random.Random(1)
    for format in FORMATS * 4:
        damaged = bytearray(data)
        for _ in range(20):
            damaged[generator.randrange(len(data))] = generator.randrange(256)
        (user.folder / "damaged").write_bytes(damaged)
        inputs = generator.choice([["damaged"], ["damaged", "perf.data"]])
        assert user.uncork("export", "--format", format, "-o", "out", "-i", *inputs,
                           status=None).returncode in (0, 1)


@pytest.mark.parametrize("format", FORMATS)
def test_odd_names_no_samples_and_a_full_disk(user, format):
    (user.folder / "odd").write_bytes(MARKUP.encode() + b";\x1b[2J\xff\\ 1\n")
    for options in ["-i", "odd"], ["-i", "odd", "odd"], ["-i", "odd", "-S", "absent"]:
        done = user.uncork("export", "--format", format, *options, text=False)
        assert (b"passes the filters" in done.stderr) == ("absent" in options)
        content = gzip.decompress(done.stdout) if format == "pprof" else done.stdout
        assert b"\x1b[2J" not in content
        if format in ("firefox", "speedscope", "trace"):
            json.loads(content)
    user.uncork("export", "--format", format, "-i", "odd", "-o", "/dev/full", status=1)

"""Several inputs, and folded text, in every view."""
import collections
import gzip
import json

import pytest

from views import folded, parse_folded, record_phases, record_split, report_rows

TEXT = "main;parse;operator new(unsigned long) 12\nmain;work 30\nrésumé 8\n"


def test_recordings_of_two_builds_merge_by_function(anyone, program):
    record_split(anyone, program, "a.data")
    record_split(anyone, program, "b.data", flags=["-O1", "-falign-functions=256"])
    both = folded(anyone, "-i", "a.data") + folded(anyone, "-i", "b.data")
    assert folded(anyone, "-i", "a.data", "-i", "b.data") == both
    assert folded(anyone, "-i", "a.data", "b.data") == both

    rows = [report_rows(anyone, *inputs) for inputs in
            (["-i", "a.data"], ["-i", "b.data"], ["-i", "a.data", "-i", "b.data"])]
    for name in "half", "third", "descend":
        assert rows[2][name].samples == rows[0][name].samples + rows[1][name].samples > 0
    tree = anyone.uncork("report", "--stdio", "-i", "a.data", "b.data", "--no-children", "-S",
                         "half", "-g", "folded,0,count").stdout
    assert tree.count(";main;") == 1
    script = [anyone.uncork("script", "-i", *names).stdout
              for names in (["a.data"], ["b.data"], ["a.data", "b.data"])]
    assert script[0] + script[1] == script[2]


def test_folded_text_merges_with_a_recording(user, program):
    record_split(user, program, "a.data")
    user.uncork("export", "-i", "a.data", "-o", "a.folded")
    once = folded(user, "-i", "a.data")
    assert folded(user, "-i", "a.folded") == once
    assert folded(user, "-i", "a.folded", "-i", "a.data") == once + once
    rows = report_rows(user, "-i", "a.folded", "-i", "a.data")
    assert rows["main"].total == pytest.approx(report_rows(user, "-i", "a.data")["main"].total,
                                               abs=0.1)


def test_events_merge_by_name(user, program):
    record_split(user, program, "a.data", "-e", "cpu-clock:u")
    record_split(user, program, "b.data", "-e", "page-faults:u,cpu-clock:u", "-c", "100000")
    clock = ["--event", "cpu-clock"]
    assert folded(user, "-i", "a.data", "b.data", *clock) == \
        folded(user, "-i", "a.data") + folded(user, "-i", "b.data", *clock)
    user.uncork("export", "-i", "a.data", "b.data", "--event", "page-faults")


@pytest.mark.parametrize("content", [
    TEXT.encode(), TEXT.rstrip().encode(), TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    TEXT.replace("\n", "\r").encode(), TEXT.encode("utf-16"), gzip.compress(TEXT.encode()),
    TEXT.replace(" 30", "\t30 \n\n").encode(), ("# made in 2020\n" + TEXT + "idle 0\n").encode(),
    TEXT.replace("main;work 30", "main;work_[k] 10\nmain_[j];work 20.0").encode(),
], ids=["plain", "no last newline", "CRLF and BOM", "CR", "UTF-16", "gzip", "tab", "comment",
        "marks"])
def test_folded_text_however_it_was_saved(user, content):
    (user.folder / "in").write_bytes(content)
    assert user.uncork("export", "-i", "in").stdout == TEXT
    assert user.shell("cat in | uncork export").stdout == TEXT


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_in_either_order_and_of_any_plane(user, encoding):
    text = "a;é;関;\U0001d453 1\n"
    (user.folder / "in").write_bytes(f"\ufeff{text}".encode(encoding))
    assert user.uncork("export", "-i", "in").stdout == text


@pytest.mark.parametrize("damage", [b"a", b"\x00\xd8a\x00"], ids=["half a unit", "lone surrogate"])
def test_damaged_utf_16_is_refused(user, damage):
    (user.folder / "in").write_bytes("a 1\n".encode("utf-16") + damage)
    assert "damaged at byte 10" in user.uncork("export", "-i", "in", status=1).stderr


def test_folded_text_in_report_and_script(user):
    rows = report_rows(user, input=TEXT)
    assert (rows["main"].total, rows["work"].own, rows["work"].samples) == (84, 60, 30)
    assert folded(user, "--comms", "main", "-S", "work", input=TEXT) == {"main;work": 30}
    assert "operator new(unsigned long)" in user.uncork("script", input=TEXT).stdout
    assert parse_folded(user.uncork("export", input="a 1").stdout) == collections.Counter(a=1)


def test_a_very_deep_folded_stack_is_cut(user):
    (stack,) = folded(user, input=";".join(["f"] * 300000) + " 1\n")
    assert stack == "[truncated]" + ";f" * 8192


@pytest.mark.parametrize("text, options, message", [
    ("a 1\r\nb 2\r\nc\r\n", [], "line 3 of standard input"),
    ("a 1\nb -2\n", [], "line 2 of"),
    ("a 1\nb 99999999999999999999999\n", [], "2^53"),
    ("a 1\n", ["--time", "1,2"], "no times"),
    ("a 1\n", ["-i", "-", "-i", "absent"], "cannot open absent"),
    ("Dear reader,\n", [], "standard input"),
])
def test_bad_folded_text_is_refused(user, text, options, message):
    result = user.uncork("export", *options, input=text, status=1)
    assert message in result.stderr and not result.stdout


def test_too_much_text_is_refused(user):
    with open(user.folder / "huge", "wb") as file:
        file.write(b"main 1\n" * 1000)
        file.truncate(2**30 + 1)
    assert "1 GB" in user.uncork("export", "-i", "huge", status=1).stderr


def test_filters_apply_to_each_input(user, program):
    for name in "ab":
        record_phases(user, program, "-o", name)
    for options in ["--time", "50%"], ["--region", "inner"], ["--comms", "helper"]:
        assert folded(user, "-i", "a", "b", *options) == \
            folded(user, "-i", "a", *options) + folded(user, "-i", "b", *options) != {}
    events = json.loads(user.uncork("export", "--format", "trace", "-i", "a", "a").stdout)
    assert len({event["tid"] for event in events["traceEvents"] if event["name"] == "outer"}) == 2
    assert "a: " in user.uncork("report", "-i", "a", "b", "--cpu", "0", status=1).stderr


def test_no_input_is_overwritten(user):
    for name in "ab":
        (user.folder / name).write_text("a 1\n")
    user.uncork("export", "-i", "a", "-i", "b", "-o", "b", status=2)
    assert (user.folder / "b").read_text() == "a 1\n"
    assert "just one" in user.uncork("evlist", "-i", "a", "-i", "b", status=2).stderr

"""`inject` gives a copy of perf's recording that has its names, for uncork and for perf."""
import re
import shutil

import pytest

from handmade import Recording
from harness import ROOT
from recordings import folded, sample_lines, samples_in
from stacks import x86_only

RECORD = "record", "--no-bpf-event", "-o", "perf.data", "-e", "cpu-clock"
ALL_FIELDS = "comm,pid,tid,time,period,event,ip"


@pytest.fixture
def perf(peer):
    return peer("perf-6.12")


@pytest.fixture
def split(root, program):
    """A copy, which a test may remove."""
    return shutil.copy(program("examples/known_split.c", "-fno-omit-frame-pointer"), root.folder)


def build_ids(user, tool, name):
    return set(user.run(tool, "buildid-list", "-i", name).stdout.splitlines())


@pytest.mark.parametrize("how", [[], ["-z"], ["--threads"]], ids=["plain", "zstd", "folder"])
def test_a_copy_has_the_samples_the_build_ids_and_the_names(root, perf, split, how):
    root.run(perf, *RECORD, "-BNg", "-e", "page-faults", *how, split, 3)
    before = folded(root, "--event", "cpu-clock")
    assert not root.uncork("inject", "-b", "-i", "perf.data", "-o", "out").stdout
    for tool in "uncork", perf:
        assert sorted(sample_lines(root, tool, "-i", "out", fields=ALL_FIELDS)) == \
            sorted(sample_lines(root, tool, fields=ALL_FIELDS))
    own_id = root.uncork("buildid-list", "-i", split).stdout.strip()
    assert f"{own_id} {split}" in build_ids(root, perf, "out")
    if not how:
        root.run(perf, "inject", "-b", "-i", "perf.data", "-o", "theirs")
        missing = build_ids(root, perf, "theirs") - build_ids(root, perf, "out")
        assert all(line.endswith("[vdso]") for line in missing), "perf lists it even if unused"
    (root.folder / "known_split").unlink()
    assert folded(root, "-i", "out", "--event", "cpu-clock") == before
    assert samples_in(before, "half", "inner_loop")


@pytest.mark.parametrize("recorder", ["perf-6.12", "uncork"])
@pytest.mark.parametrize("reader", ["perf-6.12", "uncork"])
def test_between_record_and_report_in_a_pipe(root, perf, split, recorder, reader):
    done = root.shell(f"{recorder} record --no-bpf-event -g -o - {split} 3 | uncork inject -b | "
                      f"tee out | {reader} report --stdio -g none -i -")
    assert re.search(r"known_split +\[\.\] half", done.stdout)
    assert any(line.endswith(f" {split}") for line in build_ids(root, "uncork", "out"))


def test_a_recording_without_names_gets_them(user, program):
    split = shutil.copy(program("examples/known_split.c"), user.folder)
    user.uncork("record", "--no-embed", split, 3)
    before = folded(user)
    user.uncork("inject", "-b", "-i", "perf.data", "-o", "perf.data")
    (user.folder / "known_split").unlink()
    assert folded(user) == before and samples_in(before, "main", "half")


def generated_calls(user, tool, name):
    """Pairs of a generated function and the name of its caller's."""
    text = user.run(tool, "script", "-i", name, "-F", "ip,sym").stdout
    return set(re.findall(r"\n\s+\w+ (first|second)\n\s+\w+ (call_\w+)", text))


@x86_only
@pytest.mark.parametrize("recorder, how", [("perf-6.12", "fp"), ("perf-6.12", "dwarf"),
                                           ("uncork", "dwarf")])
def test_generated_code_has_the_name_that_it_had_at_the_time(root, perf, program, recorder, how):
    jit = program(ROOT / "tests/programs/stacks/jit.c", "-fno-omit-frame-pointer", "-w")
    pid = root.run(recorder, *RECORD, "-k", 1, "-F", 200, "--call-graph", how, jit,
                   "dump").stdout.strip()
    assert not root.uncork("inject", "--jit", "-i", "perf.data", "-o", "out").stderr
    (root.folder / f"jit-{pid}.dump").unlink()
    expected = {("first", "call_first"), ("second", "call_second"), ("second", "call_moved")}
    assert generated_calls(root, "uncork", "out") == expected
    if how == "fp":
        assert generated_calls(root, perf, "out") == expected
        assert "cmpl" in root.uncork("annotate", "-i", "out", "first").stdout
        (root.folder / f"jitted-{pid}-0.so").unlink()
        assert generated_calls(root, "uncork", "out") == expected


@x86_only
def test_a_dump_on_another_clock_or_none_at_all(root, perf, program):
    jit = program(ROOT / "tests/programs/stacks/jit.c", "-fno-omit-frame-pointer", "-w")
    pid = root.run(perf, *RECORD, "-g", jit, "dump").stdout.strip()
    assert "-k monotonic" in root.uncork("inject", "-j", "-i", "perf.data", "-o", "out").stderr
    assert {name for name, _ in generated_calls(root, "uncork", "out")} == {"second"}
    (root.folder / f"jit-{pid}.dump").unlink()
    assert "cannot read" in root.uncork("inject", "-j", "-i", "perf.data", "-o", "out").stderr


def test_what_cannot_be_copied_whole_leaves_no_file(user):
    swapped, traced = Recording(">").event(), Recording().event()
    traced.record(71, traced.pack("5Q", 0, 0, 0, 0, 0))
    for content, message in ((swapped.as_file(), "byte order"), (traced.as_file(), "aux data"),
                             (b"main 1\n", "not a perf.data")):
        (user.folder / "in").write_bytes(content)
        assert message in user.uncork("inject", "-b", "-i", "in", "-o", "out", status=1).stderr
        assert [path.name for path in user.folder.iterdir()] == ["in"]

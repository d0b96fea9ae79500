"""The one account of a recording's quality, and report --quality."""
import base64
import gzip
import json
import os
import re

import pytest

from recordings import folded_whole, percent
from stacks import CC, Stacks, build, record

COPY_ONLY = ["--call-graph", "dwarf,60000"]
VIEWS = [["report"], ["report", "--no-children", "-g", "none"], ["script"],
         ["export", "--format", "folded"], ["export", "--format", "svg"]]


def rows(user):
    """By file name: the shares of samples, truncated and unnamed, and the explanation."""
    result = user.uncork("report", "--quality")
    assert "no function name" not in result.stderr
    found = re.findall(r"^ *([\d.]+)% +([\d.]+)% +([\d.]+)%  (.*)\n((?: {20}.*\n)*)", result.stdout,
                       re.M)
    return {name.rpartition("/")[2]: (*map(float, shares), " ".join(text.split()))
            for *shares, name, text in found}


def test_each_binary_has_its_share_reason_and_remedy(user):
    build(user, f"""{CC} $S/chain.c -o good; {CC} -s $S/chain.c -o stripped
                    {CC} $S/frames.c -o deep""")
    # At a higher rate, a sanitized build on a slow machine loses some of the deep stacks.
    record(user, "sh", "-c", "./good; ./stripped; ./deep too_deep",
           options=("-F", "500", *COPY_ONLY))
    stacks, table = Stacks(user), rows(user)
    total = sum(stacks.counts.values())

    def share(pattern):
        matching = (count for stack, count in stacks.counts.items() if re.search(pattern, stack))
        return pytest.approx(100 * sum(matching) / total, abs=0.006)
    assert table["good"][0] > 20 and table["good"][1:] == (0, 0, "")
    assert 20 < table["stripped"][2] == share(r";\[stripped\]$")
    assert "is stripped; install its debug package" in table["stripped"][3]
    assert 20 < table["deep"][1] == share(r"\[truncated\];recurse")
    assert "a SIZE in --call-graph" in table["deep"][3]


@pytest.mark.parametrize("stripped_ms, warnings", [(80, 1), (8, 0)])
def test_every_view_warns_in_one_line_above_five_percent(user, stripped_ms, warnings):
    build(user, f"""{CC} -DSPIN_MS=500 $S/chain.c -o good
                    {CC} -DSPIN_MS={stripped_ms} -s $S/chain.c -o stripped""")
    record(user, "sh", "-c", "./good; ./stripped")
    for view in VIEWS:
        lines = user.uncork(*view).stderr.splitlines()
        assert len(lines) == warnings, (view, lines)
        assert all("no function name, most of all in stripped" in line and "--quality" in line
                   for line in lines)
    assert user.uncork("report", "--comms", "good").stderr == ""


def warnings_in(result):
    """Without libc's debug file a sample in the loader has no name, which only a view can know."""
    return [line for line in result.stderr.splitlines()
            if "warning:" in line and "no function name" not in line]


@pytest.mark.parametrize("options", [[], ["-z"], ["--off-cpu"]])
def test_record_and_every_view_give_one_account(anyone, program, options):
    frames = program("tests/programs/stacks/frames.c")
    script = f"sleep 5 >&- 2>&- & {frames} too_deep"
    result = anyone.uncork("record", "-F", "500", *COPY_ONLY, *options, "sh", "-c", script)
    said = warnings_in(result)
    assert sum("of the stacks are truncated" in line for line in said) == 1
    assert sum("has left sleep running" in line for line in said) == 1
    for view in [*VIEWS, ["report", "--quality"], ["report", "--time", "10%"],
                 ["view", "--no-open"], ["annotate", "--stdio", "-d", "frames"]]:
        assert warnings_in(anyone.uncork(*view)) == said, view

    samples, summary = re.search(r"wrote (\d+) samples.*ups?, (.*)\)", result.stderr).groups()
    assert f"has {samples} samples: {summary}." in anyone.uncork("report", "--quality").stdout
    page = re.search(r"H4sI[\w+/=\n]+", (anyone.folder / "profile.html").read_text())[0]
    described = json.loads(gzip.decompress(base64.b64decode(page)).partition(b"\0")[0])
    assert described["inputs"][0]["facts"]["Quality"] == summary
    assert {line.removeprefix("uncork: ") for line in said} <= set(described["warnings"])
    if not options:
        truncated = float(re.search(r"([\d.]+)% of the stacks", result.stderr)[1])
        assert summary.startswith(f"{100 - truncated:.1f}% whole")


def test_profile_says_each_warning_once(user, program):
    script = f"sleep 5 >&- 2>&- & {program('tests/programs/stacks/frames.c')} too_deep"
    said = warnings_in(user.uncork("profile", "-F", "500", *COPY_ONLY, "sh", "-c", script))
    assert len(said) == len(set(said)) >= 2


@pytest.mark.parametrize("options", [["--flight", "1s"], ["--timestamp-filename"]])
def test_a_file_of_a_long_run_has_the_warnings_too(user, options):
    user.uncork("record", *options, "sh", "-c", "sleep 5 >&- 2>&- & sleep 0.1")
    path, = user.folder.glob("perf.data.*")
    assert "has left sleep running" in user.uncork("report", "-i", path).stderr


def test_a_reader_hears_that_the_size_limit_ended_the_recording(user):
    user.uncork("record", "--max-size", "20K", "-F", "5000", "sh", "-c", "while :; do :; done",
                status=None)
    assert "stopped at the size of --max-size" in user.uncork("report").stderr


def test_waits_without_a_stack_are_a_share_of_the_whole_profile(user):
    copy = "dd if=/dev/zero of=/dev/null bs=1M count=3000 status=none"
    said = user.uncork("record", "--off-cpu", "taskset", "-c", min(os.sched_getaffinity(0)),
                       "sh", "-c", f"{copy} & {copy}; wait").stderr
    warning = re.search(r"([\d.]+)% of the time is in waits without a stack", said)
    assert warning[0] in user.uncork("report").stderr
    shown = percent(folded_whole(user), "[unattributed]")
    assert float(warning[1]) == pytest.approx(shown, abs=0.2)

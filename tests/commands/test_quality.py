"""report --quality, and the line by which every view points to it."""
import re

import pytest

from stacks import CC, Stacks, build, record

COPY_ONLY = ["--call-graph", "dwarf,60000"]
VIEWS = [["report"], ["report", "--no-children", "-g", "none"], ["script"],
         ["export", "--format", "folded"], ["export", "--format", "svg"]]


def rows(user):
    """By file name: the shares of samples, truncated and unnamed, and the explanation."""
    result = user.uncork("report", "--quality")
    assert result.stderr == ""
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


def test_record_warns_about_cut_stacks(user, program):
    result = record(user, program("tests/programs/stacks/frames.c"), "too_deep",
                    options=("-F", "2500", *COPY_ONLY))
    assert result.stderr.count("of the stacks are truncated") == 1
    # Without libc's debug file, a sample in the loader has no name.
    assert re.search("have a truncated stack( or no function name)?, most of all in frames",
                     user.uncork("report").stderr)

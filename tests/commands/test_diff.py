"""diff: on a real rebuild, and on folded text, whose numbers are known exactly."""
import math
import random
import re
import shutil
from xml.etree import ElementTree

import pytest

from harness import ROOT
from views import folded

HOSTILE = "</script></svg><img onerror=alert(1) src=x>\x1b[2J"


def write(user, **profiles):
    for name, stacks in profiles.items():
        path = user.folder / name
        path.write_text("".join(f"{stack} {count}\n" for stack, count in stacks.items()))


def diff(user, *arguments):
    """Maps each function, in order, to its old and new value, change, error and mark."""
    rows = {}
    for line in user.uncork("diff", "-q", *arguments).stdout.splitlines():
        rows[line[52:]] = (*map(float, re.findall(r"[-+\d.]+", line[:47])), line[49] == "*")
    return rows


def test_the_changed_function_comes_first_after_a_rebuild(anyone):
    source = (ROOT / "examples/known_split.c").read_text()
    (anyone.folder / "old.c").write_text(source)
    (anyone.folder / "new.c").write_text("void moves_all_code(void) {}\n" +
                                         source.replace("3000000", "9000000"))
    for name in "old", "new":
        anyone.run("gcc", "-O2", "-g", f"{name}.c", "-o", name)
        anyone.uncork("record", "-F", 2000, "-o", f"{name}.data", f"./{name}", 15)
    by_share = diff(anyone, "old.data", "new.data")
    assert next(iter(by_share)) == "third" and by_share["third"][4]
    assert by_share["third"][:2] == pytest.approx((30, 56), abs=10)
    assert next(iter(diff(anyone, "--by", "time", "old.data", "new.data"))) == "third"
    assert diff(anyone, "--by", "time", "--weight", "time", "old.data", "new.data")["third"] == \
        pytest.approx(diff(anyone, "--by", "time", "old.data", "new.data")["third"], rel=0.01)
    assert not any(row[2] or row[4] for row in diff(anyone, "old.data", "old.data").values())


def test_changes_and_their_errors(user):
    write(user, old={"main;a": 6000, "main;b": 3000, "main;gone": 1000},
          new={"main;a": 6050, "main;b": 9000, "main;come": 4950})
    shares = diff(user, "old", "new")
    assert list(shares) == ["a", "come", "b", "gone"]
    error = 196 * math.sqrt(0.3 * 0.7 / 10000 + 0.45 * 0.55 / 20000)
    assert shares["b"] == pytest.approx((30, 45, 15, error, True), abs=0.01)
    counts = diff(user, "--by", "time", "old", "new")
    assert list(counts) == ["b", "come", "gone", "a"]
    assert counts["a"] == pytest.approx((6000, 6050, 50, 1.96 * math.sqrt(12050), False), abs=1)


def test_of_two_mirrored_shares_the_cause_comes_first(user):
    write(user, old={"a": 800, "z": 200, "noise": 0}, new={"a": 800, "z": 600, "noise": 3})
    assert list(diff(user, "old", "new"))[:2] == ["z", "a"]


def test_sampling_alone_rarely_passes_the_error(user):
    draw = random.Random(1)
    names = [f"f{i}" for i in range(400)]
    for side in "old", "new":
        (user.folder / side).write_text("".join(
            f"{name} 1\n" for name in draw.choices(names, range(50, 450), k=60000)))
    assert 8 <= sum(row[4] for row in diff(user, "old", "new").values()) <= 32


def test_callees_count_once_and_clones_are_one_function(user):
    write(user, old={"main;walk;walk;leaf.constprop.0": 10, "main;walk.cold": 10},
          new={"main;walk.part.3;leaf.isra.1": 30}, more={"main;a.partner": 10})
    rows = diff(user, "--children", "--absolute", "--old", "old", "--new", "new", "--new", "more")
    assert {name: row[:2] for name, row in rows.items()} == {
        "main": (20, 40), "walk": (20, 30), "leaf": (10, 30), "a.partner": (0, 10)}


def test_the_graph_colours_changes_and_keeps_what_has_gone(user):
    write(user, old={"main;same": 500, "main;gone": 500}, new={"main;same": 500, HOSTILE: 500})
    user.uncork("diff", "-o", "change.svg", "old", "new")
    frames = {frame[2].text: (float(frame.get("width")[:-1]), frame[1].get("fill").split(",")[0])
              for frame in ElementTree.parse(user.folder / "change.svg").iterfind(".//*[@class]")
              if frame.get("class") == "frame"}
    assert frames == {"all": (100, "hsl(0"), "main": (75, "hsl(212"), "same": (50, "hsl(0"),
                      "gone": (25, "hsl(212"), HOSTILE.replace("\x1b", "\\x1b"): (25, "hsl(8")}
    assert "\x1b" not in user.uncork("diff", "old", "new").stdout


def test_different_events_have_no_absolute_change(user):
    for name, event in ("perf.data.old", "page-faults"), ("perf.data", "cpu-clock"):
        user.uncork("record", "-e", event, "-c", 1 if name.endswith("old") else 100000, "-o", name,
                    "--", "sh", "-c", "i=0; while [ $i -lt 9000 ]; do i=$((i+1)); done")
    assert "warning: comparing shares of page-faults" in user.uncork("diff").stderr
    assert "only their shares" in user.uncork("diff", "--by", "time", status=1).stderr


def test_mistakes_lose_nothing(user):
    write(user, old={"a": 1}, new={"a": 2}, empty={"a": 0})
    assert "is an input" in user.uncork("diff", "-o", "new", "old", "new", status=2).stderr
    assert "cannot be a pipe" in user.uncork("diff", "-", "new", "old", status=2).stderr
    assert "cannot open absent" in user.uncork("diff", "-o", "new", "old", "absent",
                                               status=1).stderr
    assert "empty has no samples" in user.uncork("diff", "old", "empty", status=1).stderr
    assert (user.folder / "new").read_text() == "a 2\n"


def test_waits_count_after_off_cpu(user):
    for name, seconds in ("old", 0.1), ("new", 0.6):
        user.uncork("record", "--off-cpu", "-o", name, "sleep", seconds)
    name, row = next(iter(diff(user, "--by", "time", "old", "new").items()))
    assert name == "[sleeping]" and row[2] == pytest.approx(500, abs=200)


KERNEL_HEAVY = "sh", "-c", "head -c 100M /dev/urandom >/dev/null; sleep 0.3"


def hand_over(root, user, name):
    shutil.copy(root.folder / "perf.data", user.folder / name)
    (user.folder / name).chmod(0o644)


@pytest.mark.parametrize("options", [[], ["--off-cpu"]])
def test_roots_kernel_is_compared_with_a_users_as_a_whole(root, user, options):
    for anyone in root, user:
        anyone.uncork("record", *options, *KERNEL_HEAVY)
    hand_over(root, user, "root.data")
    assert "only root.data has stacks in the kernel" in user.uncork("diff", "root.data").stderr
    rows = diff(user, "--by", "time", "--children", "root.data")
    in_kernel = sum(count for stack, count in folded(root, "--weight", "time").items()
                    if "do_syscall_64" in stack and "[sleeping]" not in stack
                    and "[preempted]" not in stack)
    assert rows["[kernel]"][0] >= in_kernel / 1000 - 0.1 > 20 and rows["[kernel]"][1] > 20
    assert "do_syscall_64" not in rows and "schedule" not in rows


def test_the_kernel_is_left_out_if_one_recording_lacks_it_altogether(root):
    root.uncork("record", "-e", "cpu-clock", "-o", "all.data", *KERNEL_HEAVY)
    root.uncork("record", "-e", "cpu-clock:u", "sh", "-c", "for i in $(seq 30000); do :; done")
    assert "only all.data has measured the kernel" in root.uncork("diff", "all.data").stderr
    assert not {"[kernel]", "do_syscall_64"} & set(diff(root, "--children", "all.data"))


def test_waits_are_left_out_if_one_recording_lacks_them(anyone):
    anyone.uncork("record", "--off-cpu", "-o", "waits.data", *KERNEL_HEAVY)
    anyone.uncork("record", *KERNEL_HEAVY)
    for inputs in ["waits.data", "perf.data"], ["perf.data", "waits.data"]:
        assert "only waits.data has waits" in anyone.uncork("diff", *inputs).stderr
        assert "[sleeping]" not in diff(anyone, *inputs)
    assert diff(anyone, "waits.data", "waits.data")["[sleeping]"][0] > 20
    assert "only" not in anyone.uncork("diff", "waits.data", "waits.data").stderr

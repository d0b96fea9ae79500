"""Every view and export shows Python's functions and lines."""
import gzip
import json
import re
import shutil

import pytest

from harness import ROOT, User
from pythons import DEBIAN, copy_program, line_of
from stacks import Stacks, record
from views import report_rows

HOT = line_of("app.py", "the hot line")
CALLING = line_of("app.py", "calls a library")
DEDUPE = r"<module> \(app.py\);work \(app.py\);dedupe \(app.py\)"


@pytest.fixture(scope="module")
def recorded(scratch, tools):
    """Whoever runs the tests, with a recording of app.py."""
    (scratch / "python-views").mkdir()
    owner = User(scratch / "python-views", tools)
    record(owner, DEBIAN, copy_program(owner, "app.py"), 0.2)
    return owner


def test_a_function_has_the_interpreters_time_unless_native_is_given(recorded):
    rows = report_rows(recorded, "--samples-only")
    assert max(rows, key=lambda name: rows[name].own) == "dedupe (app.py)"
    assert rows["pack (app.py)"].own < 3 and rows["pack (app.py)"].total > rows["deflate"].total / 2
    assert rows.get("_PyEval_EvalFrameDefault", rows["deflate"]._replace(total=0)).total < 2

    native = report_rows(recorded, "--samples-only", "--native")
    assert native["dedupe (app.py)"] == rows["dedupe (app.py)"]._replace(own=0, samples=0)
    assert native["_PyEval_EvalFrameDefault"].own > 10
    assert Stacks(recorded, "--native").count(DEDUPE + ";_PyEval_EvalFrameDefault") > 100


def test_a_flat_report_agrees_with_the_stacks(recorded):
    text = recorded.uncork("report", "-q", "-n", "--no-children", "-g", "none").stdout
    flat = int(re.search(r"(\d+) +python3 +app.py +\[\.\] dedupe", text)[1])
    assert flat == Stacks(recorded).count(r"dedupe \(app.py\)$")
    lines = recorded.uncork("report", "-q", "--no-children", "-g", "none", "-s", "srcline", "-d",
                            "app.py").stdout
    assert lines.split()[1] == f"app.py:{HOT}"
    assert f"dedupe (app.py)\n  app.py:{HOT}" in recorded.uncork(
        "script", "-F", "ip,sym,dso,srcline").stdout.replace(f"{recorded.folder}/", "")


def test_annotate_lists_the_source_with_the_time_of_its_calls(recorded):
    said = recorded.uncork("annotate", "--stdio", "dedupe")
    listing = said.stdout.split("Source\n")[1].rstrip().split("\n")
    assert listing[0].endswith("  def dedupe(end):") and len(listing) == 5
    assert "app.py" not in said.stderr
    total, own = re.match(rf" *(\S+)% +(\S+)% +{HOT} {{14}}seen.add", listing[-1]).groups()
    assert float(total) >= float(own) > 50

    calling = recorded.uncork("annotate", "--stdio", "pack").stdout
    assert float(re.search(rf"(\S+)% .* {CALLING} +zlib.compress", calling)[1]) > 90


def test_annotate_tells_of_a_source_that_has_changed_or_gone(user):
    app = copy_program(user, "app.py")
    record(user, DEBIAN, app, 0.04)
    app.write_text(app.read_text())
    assert "app.py is newer than the recording" in user.uncork("annotate", "dedupe").stderr
    app.unlink()
    said = user.uncork("annotate", "dedupe")
    assert "cannot read the source" in said.stderr and re.search(rf"% +{HOT}\n", said.stdout)
    assert Stacks(user).count(DEDUPE) > 10


@pytest.mark.parametrize("form", ["pprof", "firefox", "speedscope", "trace", "svg", "jsonl", "csv"])
def test_exports(recorded, form):
    recorded.uncork("export", "--format", form, "-o", "export")
    content = (recorded.folder / "export").read_bytes()
    content = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    assert b"dedupe" in content and b"deflate" in content and b"app.py" in content
    # It stays only in a sample without any Python frame.
    is_kept = "PyEval_EvalCode" in recorded.uncork("export", "--format", "folded").stdout
    assert (b"PyEval_EvalCode" in content) == is_kept
    if form == "firefox":
        assert "interpreted" in [each["name"] for each in json.loads(content)["meta"]["categories"]]


def test_a_pipe_has_the_names_too(user):
    copy_program(user, "app.py")
    text = user.shell(f"uncork record -o - {DEBIAN} app.py 0.3 | uncork script").stdout
    assert text.count(" dedupe+") > 50 and not re.search(r"\[unknown\] \(.*app.py", text)


@pytest.mark.parametrize("perf", ["perf-6.1", "perf-6.12"])
def test_perf_reads_the_native_frames_and_knows_the_files(recorded, peer, perf):
    said = recorded.run(peer(perf), "script", "-F", "ip,sym,dso", "--no-inline")
    ours = recorded.uncork("script", "-F", "ip,sym,dso", "--no-inline", "--native").stdout
    for name in " _PyEval_EvalFrameDefault ", " deflate ", "/app.py)":
        assert said.stdout.count(name) == ours.count(name) > 0
    assert not said.stderr


def test_diff_and_merge_match_functions_between_checkouts(user):
    for side, prefix in ("old", ""), ("new", "\n" * 7):
        app = copy_program(user, "app.py", side)
        app.write_text(prefix + app.read_text())
        record(user, DEBIAN, app, 0.06, options=["-F", 2500, "-o", f"{side}.data"])
    rows = [line for line in user.uncork("diff", "old.data", "new.data").stdout.split("\n")
            if "dedupe" in line]
    assert len(rows) == 1 and "/" not in rows[0]
    apart = sum(Stacks(user, "-i", name).count(DEDUPE) for name in ("old.data", "new.data"))
    assert Stacks(user, "-i", "old.data", "-i", "new.data").count(DEDUPE) == apart > 50


def test_files_of_one_name_stay_apart_and_appended_runs_keep_their_names(user):
    for folder in "first", "second":
        copy_program(user, "app.py", folder)
    both = "import first.app as a, second.app as b; {}.work(0.06); {}.work(0.02)"
    for order in "ab", "ba":
        record(user, DEBIAN, "-c", both.format(*order), options=["-F", 2500, "-A"])
    stacks = Stacks(user)
    counts = [stacks.count(rf"work \({folder}/app.py\);dedupe \({folder}/app.py\)")
              for folder in ("first", "second")]
    assert min(counts) > 30 and sum(counts) == stacks.count("dedupe [^;]*")


@pytest.mark.parametrize("flags", [[], ["-g"]])
def test_top(user, flags):
    text = user.uncork("top", *flags, "-d", 0.2, DEBIAN, copy_program(user, "app.py"), 0.3).stdout
    assert float(re.findall(r"([\d.]+)% +app.py +\[\.\] dedupe", text)[-1]) > 30


def test_top_on_whole_cpus(root, cgroup):
    target = root.start(DEBIAN, copy_program(root, "app.py"), 100)
    target.stdout.readline()
    (cgroup / "cgroup.procs").write_text(str(target.pid))
    text = root.uncork("top", "-G", cgroup.name, "-z", "-d", 0.3, "--updates", 3).stdout
    target.kill()
    assert float(re.findall(r"([\d.]+)% +app.py +\[\.\] dedupe", text)[-1]) > 30, text


def test_the_flight_recorder_keeps_frames_whose_files_were_mapped_before_its_window(user):
    user.uncork("record", "--flight", "0.2s", DEBIAN, copy_program(user, "app.py"), 0.8)
    stacks = Stacks(user, "-i", max(user.folder.glob("perf.data.*")))
    assert stacks.count(DEDUPE) > 5 and "[app.py]" not in stacks.text
    assert stacks.count("PyEval_EvalCode") == 0


def test_an_overwrite_ring(user):
    user.uncork("record", "--overwrite", DEBIAN, copy_program(user, "app.py"), 0.1)
    assert Stacks(user).count(DEDUPE) > 20


def test_a_region_has_its_python_frames(user):
    shutil.copy(ROOT / "python/uncork.py", user.folder)
    copy_program(user, "app.py")
    record(user, DEBIAN, "-c", """import app, time, uncork
app.pack(time.thread_time() + 0.03)
with uncork.region("hot"):
    app.dedupe(time.thread_time() + 0.05)""")
    stacks = Stacks(user, "--region", "hot")
    assert stacks.count(r"dedupe \(app.py\)") > 30 and stacks.count(r"pack \(app.py\)") == 0


def test_profile_names_the_function_and_its_page_quotes_the_line(user, page):
    said = user.uncork("profile", DEBIAN, copy_program(user, "app.py"), 0.2)
    assert re.search(r"Function .*\n.* dedupe +app.py", said.stdout + said.stderr)
    page.visit((user.folder / "profile.html").as_uri())
    assert page.text("#details h2") == "dedupe"
    _, number, text = page.hot_lines()[0]
    assert number == HOT and "seen.add" in text

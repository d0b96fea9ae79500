"""Regions that a program marks itself, under stat and record."""
import csv
import re
import shutil
import signal
import subprocess

import pytest

from counting import count
from harness import ROOT
from marking import INCLUDE, calls, per_region, value
from recordings import folded, samples_in


@pytest.fixture
def regions(program):
    return program("tests/programs/regions.c", INCLUDE)


def test_nested_regions_on_two_threads_are_exact(anyone, regions):
    rows, said = per_region(anyone, regions, "nested")
    assert calls(rows) == {"outer": 100, "outer/inner": 2000}
    assert value(rows["outer"]) == pytest.approx(5000, abs=10)
    assert value(rows["outer/inner"]) == pytest.approx(4000, abs=10)
    assert "warning" not in said


def test_text_and_csv_and_repeats(user, regions):
    text = user.uncork("stat", "--per-region", regions, "nested").stderr
    assert re.search(r"Region 'outer/inner': 2000 calls; min .* median .* p99 .* max .*s\n\n"
                     r" +[\d.]+ msec task-clock.*\n.*\n.*\n +40[01]\d +page-faults", text)
    assert "seconds time elapsed" in text
    text = user.uncork("stat", "--per-region", "-x,", "-r3", "-epage-faults", regions, "nested")
    outer, _ = csv.reader(text.stderr.splitlines())
    assert outer[:2] == ["outer", "100"] and int(outer[2]) == pytest.approx(5000, abs=10)
    assert len(outer) == 13 and sorted(outer[9:], key=int) == outer[9:]


def test_an_interrupted_repeat_is_left_out_of_the_regions(user, regions):
    script = (f"echo >>runs; test $(wc -l <runs) -lt 3 && exec {regions} nested; "
              f"{regions} naps; kill -INT $PPID; exec sleep 60")
    rows, _ = per_region(user, "-r9", "sh", "-c", script, status=130)
    assert calls(rows) == {"outer": 100, "outer/inner": 2000}
    assert value(rows["outer"]) == pytest.approx(5000, abs=10)


def test_a_slash_in_a_name_divides_nothing(user, regions):
    route = "GET /api/v1/users/list"
    text = user.uncork("stat", "--per-region", "-epage-faults", regions, "slashes").stderr
    assert re.findall(r"Region '(.*)'", text) == \
        ["GET ", "GET //health", "GET /api", "GET /api", route]
    user.uncork("record", "-e", "page-faults/period=1/", "--call-graph", "fp", regions, "slashes")
    for name, pages in (route, 100), ("api", 20), ("/health", 30), ("GET //health", 30):
        rows = user.uncork("export", "--format", "jsonl", "--region", name).stdout.splitlines()
        assert len(rows) == pytest.approx(pages, abs=4)
    for part in "list", "v1/users", "health":
        assert "has no region" in user.uncork("report", "--region", part, status=1).stderr
    for format in "csv", "firefox", "trace":
        assert route in user.uncork("export", "--format", format).stdout
    assert route in user.uncork("report", "--sort", "region").stdout


def test_durations(user, regions):
    nap = per_region(user, regions, "naps")[0]["nap"]
    least, median, p99, most = (nap[f"duration-{key}-ns"]
                                for key in ("min", "median", "p99", "max"))
    assert 1e6 <= least <= median <= p99 < 300e6 <= most and median < 20e6


def test_libraries_fork_and_exec(user, regions, program):
    library = program("tests/programs/regions.c", INCLUDE, "-shared", "-fPIC")
    rows, said = per_region(user, regions, "family", library)
    assert calls(rows) == dict.fromkeys(
        ["parent", "parent/handed over", "parent/handed over/library", "child", "exec"], 1)
    for region, pages in ("parent/handed over/library", 100), ("child", 200), ("exec", 300):
        assert value(rows[region]) == pytest.approx(pages, abs=10)
    assert "warning" not in said


def test_threads_give_back_their_slots_and_descriptors(user, regions):
    rows, said = per_region(user, "prlimit", "--nofile=32", regions, "churn")
    assert calls(rows) == {"brief": 1500} and "warning" not in said


def test_a_full_table_of_threads_is_reported(user, regions):
    rows, said = per_region(user, "-n", regions, "crowd")
    assert calls(rows) == {"crowd": 1024} and "table of 1024 threads" in said


def test_mistakes_are_reported(user, regions):
    rows, said = per_region(user, regions, "mistakes")
    recorded = user.uncork("record", "-q", regions, "mistakes").stderr
    for warning in ("'stray' has an unmatched end", "limit of 127 bytes", "nest only 64 deep",
                    "'outer/forgotten' was still open", "'last' was still open at exit",
                    "table of 4096 regions is full"):
        assert warning in said and warning in recorded
    assert len(rows) == 4096 and {"n" * 127, "[unnamed]", 'a,"b"\033\n'} < set(rows)
    assert rows["last"]["duration-max-ns"] is None and rows["outer"]["duration-max-ns"]
    assert "\033" not in user.uncork("stat", "--per-region", regions, "mistakes").stderr
    user.uncork("report", "--sort", "region")


def test_pause_and_resume(user, regions):
    assert count(user, "-D", "-1", "-e", "page-faults", regions, "pauses") == {
        "page-faults": pytest.approx(500, abs=10)}
    rows, _ = per_region(user, "-D", "-1", regions, "pauses")
    assert calls(rows) == {"work": 1} and value(rows["work"]) == pytest.approx(500, abs=10)
    user.uncork("record", "-D", "-1", "-e", "page-faults", "-c1", "--no-call-graph",
                regions, "pauses")
    assert sum(folded(user).values()) == pytest.approx(500, abs=10)


def test_the_program_outlives_uncork(user, regions):
    result = user.uncork("record", regions, "flood", int(signal.SIGKILL), status=-signal.SIGKILL)
    assert result.stdout == "survived\n"


def test_calls_that_a_stopped_uncork_misses_are_counted(user, regions):
    rows, said = per_region(user, regions, "flood", int(signal.SIGSTOP), timeout=30)
    lost = int(re.search(r"(\d+) calls of regions were lost", said)[1])
    assert calls(rows) == {"first": 1, "outer": 1, "outer/flood": 600000 - lost}


def test_the_ring_wraps_and_adds_no_faults(user, regions):
    (row,) = per_region(user, regions, "laps")[0].values()
    assert row["calls"] == 200000 and value(row) <= 10


def test_a_reused_descriptor_is_not_read(user, regions):
    rows, said = per_region(user, regions, "reuse", timeout=30)
    assert rows["after"]["counter-value"] == "<not counted>" and "could not read" in said


@pytest.mark.parametrize("seed", range(3))
def test_noise_in_the_channel_does_no_harm(user, regions, seed):
    assert "damaged entries" in per_region(user, regions, "scribble", seed)[1]
    assert "damaged entries" in user.uncork("record", regions, "scribble", seed).stderr
    user.uncork("report", "--sort", "region")


@pytest.mark.parametrize("channel", [None, "", "/dev/null", "/nowhere", "file", "fifo"])
def test_outside_uncork_nothing_happens(user, regions, channel):
    user.shell("mkfifo fifo; echo precious > file")
    result = user.run(regions, "pauses", env={} if channel is None else {"UNCORK_CHANNEL": channel})
    assert result.stdout + result.stderr == ""
    assert (user.folder / "file").read_text() == "precious\n"


def test_a_set_uid_program_ignores_the_channel(root, user, regions):
    shutil.copy(regions, user.folder / "raised")
    shutil.copy("/usr/bin/id", user.folder)
    for name in "raised", "id":
        (user.folder / name).chmod(0o4755)
    if user.run("./id", "-u").stdout != "0\n":
        pytest.skip("set-uid has no effect here")
    rows, said = per_region(user, "sh", "-c", "./raised nested; true")
    assert not rows and "began no region" in said


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c99", "g++ -xc++ -std=c++11",
                                      "clang -xc -std=c11", "clang++ -xc++ -std=c++20"])
def test_the_header_is_strict_and_can_be_compiled_away(compiler):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"{compiler.split()[0]} is not installed")

    def assembly(*flags):
        return subprocess.check_output(
            [*compiler.split(), "-O2", "-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror",
             INCLUDE, *flags, "-S", "-o-", "-"], text=True,
            input='#include <uncork/region.h>\nvoid f(void) { uncork_region_begin("x"); }\n')
    assert "UNCORK_CHANNEL" in assembly() and "uncork" not in assembly("-DUNCORK_DISABLE").lower()


def test_the_scope_guard(user, program):
    rows, said = per_region(user, program("tests/programs/scope.cpp", INCLUDE))
    assert calls(rows) == {"whole": 1, "whole/scope": 3} and "warning" not in said


PYTHON = """
import mmap, os, threading, uncork
def work():
    memory = mmap.mmap(-1, 500 * mmap.PAGESIZE)
    with uncork.region("outer"):
        for call in range(5):
            with uncork.region("größe"):
                for page in range(100 * call, 100 * call + 100):
                    memory[page * mmap.PAGESIZE] = 1
uncork.resume()
thread = threading.Thread(target=work)
thread.start()
thread.join()
if os.fork() == 0:
    uncork.region("child")(int)()
    os._exit(0)
os.wait()
work()
"""


def test_python(user):
    shutil.copy(ROOT / "python/uncork.py", user.folder)
    (user.folder / "work.py").write_text(PYTHON)
    assert user.run("python3", "work.py").stderr == ""
    rows, said = per_region(user, "-D", "-1", "python3", "work.py")
    assert calls(rows) == {"outer": 2, "outer/größe": 10, "child": 1} and "warning" not in said
    assert value(rows["outer/größe"]) == pytest.approx(1000, abs=30)


@pytest.mark.parametrize("how", ["", "-z -k boottime", "-o - | tee perf.data | cat > /dev/null"])
def test_a_region_has_only_its_own_samples(user, regions, how):
    flags, _, pipe = how.partition("|")
    user.shell(f"uncork record {flags} {regions} alternate {pipe and '|' + pipe}")
    stacks = folded(user, "--region", "hot")
    assert samples_in(stacks, "wanted") >= 0.98 * sum(stacks.values()) > 20
    assert samples_in(stacks, "wanted") == samples_in(folded(user), "wanted")
    if pipe:
        assert user.shell("cat perf.data | uncork export --region all/hot").stdout == \
            user.uncork("export", "--region", "hot").stdout


def test_views_of_regions(user, regions, peer):
    for _ in range(2):
        user.uncork("record", "-A", "-e", "page-faults", "-c1", "--no-call-graph",
                    regions, "nested")
    table = user.uncork("report", "--sort", "region", "-n", "-q").stdout
    samples = {region: int(number)
               for _, number, region in map(str.split, table.strip().splitlines())}
    assert samples["outer"] == pytest.approx(2000, abs=20)
    assert samples["outer/inner"] == pytest.approx(8000, abs=20)
    lines = user.uncork("script", "--region", "outer").stdout.splitlines()
    assert len(lines) == samples["outer"] + samples["outer/inner"]
    merged = folded(user, "-i", "perf.data", "-i", "perf.data", "--region", "inner")
    assert sum(merged.values()) == 2 * samples["outer/inner"]
    assert "It has: outer, outer/inner" in user.uncork("report", "--region", "out", status=1).stderr
    for perf in peer("perf-6.1"), peer("perf-6.12"):
        assert len(user.run(perf, "script").stdout.splitlines()) == sum(samples.values())


def test_what_per_region_refuses(user):
    assert "needs a command" in user.uncork("stat", "--per-region", "-p", "1", status=2).stderr
    assert "exclude -I" in user.uncork("stat", "--per-region", "-I100", "true", status=2).stderr

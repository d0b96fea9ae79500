"""Reading a heap: its estimates and their errors, its times, its files and each view."""
import json
import re
import signal
import statistics
import subprocess

import pytest

from harness import ROOT, wait_until
from heaps import KB, MB, Service, by_function
from marking import INCLUDE
from stacks import need
from views import folded
from waiting import waits


@pytest.fixture(scope="module")
def heap(program):
    return program("tests/programs/heap.c")


def estimates(user, *options):
    """Each function's estimate and error."""
    text = user.uncork("report", "--stdio", "-q", "--no-children", "-g", "none", "-s", "sym", "-t",
                       "\t", *options).stdout
    rows = (line.split("\t") for line in text.splitlines() if line)
    return {name.split()[-1]: (int(amount), int(error)) for _, amount, error, name in rows}


def test_estimates_are_unbiased_and_their_errors_are_true(user, heap):
    """Twenty processes are twenty trials, of 6 MB each."""
    user.uncork("record", "--heap=16K", "sh", "-c", f"for i in $(seq 20); do {heap} leak 5; done")
    truths = [("live", "leaks_small", 500 * KB), ("live", "leaks_large", 100 * KB),
              ("allocated", "churns", 5000 * KB), ("allocations", "leaks_small", 5 * 1024),
              ("allocations", "leaks_large", 5)]
    for weight, name, truth in truths:
        amount, error = estimates(user, "--weight", weight)[name]
        assert abs(amount - 20 * truth) < 2.5 * error < 20 * truth
    rows = user.uncork("report", "--stdio", "-q", "--no-children", "-g", "none", "-s", "pid,sym",
                       "-t", "\t", "--weight", "allocated", "-S", "churns").stdout.split("\n")
    amounts, errors = zip(*(map(int, row.split("\t")[1:3]) for row in rows if row))
    assert 0.4 < 1.96 * statistics.stdev(amounts) / statistics.mean(errors) < 1.8


def test_a_few_megabytes_give_a_useful_profile(user, heap):
    user.uncork("record", "--heap", heap, "leak", 3)
    amount, error = estimates(user, "--weight", "allocated")["churns"]
    assert error < 0.15 * amount and abs(amount - 3000 * KB) < 2.5 * error
    assert 100 * KB < by_function(user)["leaks_small"] < 600 * KB


def test_chance_does_not_raise_the_peak(user, heap):
    """The highest point of the sampled heap would be some 70% above the true 2000 KB."""
    peaks = []
    for _ in range(12):
        user.uncork("record", "--heap=64K", heap, "turnover", 100)
        peaks.append(by_function(user, "--weight", "peak")["churns"])
    assert statistics.mean(peaks) == pytest.approx(2000 * KB, rel=0.25)


def test_times_choose_what_was_allocated_and_when_it_must_be_held(user, heap):
    user.uncork("record", "--heap", heap, "phases")

    def held(*options):
        found = by_function(user, *options)
        return [round(found[name] / MB) for name in ("early", "is_held_for_a_while", "late")]
    assert held() == held("--time", "0%-100%") == [1, 0, 2]
    assert held("--time", "0%-70%") == held("--weight", "peak") == [1, 4, 0]
    assert held("--time", "70%-100%") == [0, 0, 2]
    assert held("--weight", "allocated") == [1, 4, 2]
    assert held("-i", "perf.data", "-i", "perf.data") == [2, 0, 4]
    user.uncork("record", "-A", "--heap", heap, "phases")
    assert held() == [2, 0, 4]
    piped = f"uncork record --heap -o - {heap} all | uncork report"
    assert "save it to a file" in user.shell(piped + " --weight live", status=None).stderr
    assert "'allocated bytes'" in user.shell(piped).stdout


def test_cpu_regions_and_waits_are_in_the_same_run(user, program):
    binary = program("tests/programs/phases.c", INCLUDE)
    user.uncork("record", "--heap=1", "--off-cpu", binary, "helper")
    by_time = folded(user, "--weight", "time", "--region", "outer")
    assert any("[sleeping]" in stack for stack in folded(user, "--weight", "time"))
    assert any("[sleeping]" not in stack for stack in by_time)
    assert any("pthread_create" in stack for stack in folded(user))
    titles = re.findall(r"of event '(.*)'", user.uncork("report", "--stdio").stdout)
    assert "live heap" in titles and len(titles) == 2
    user.uncork("record", "true")
    assert "record with --heap" in user.uncork("report", "--weight", "peak", status=1).stderr


def test_the_shim_is_not_the_programs_own_code(user):
    (user.folder / "a.c").write_text("""
        #include <sys/syscall.h>
        #include <time.h>
        #include <unistd.h>
        int main(void) { return !!syscall(SYS_nanosleep, &(struct timespec){0, 3e8}, 0); }""")
    user.run("gcc", "-g", "a.c")
    user.uncork("record", "--heap", "--off-cpu", "./a.out")
    assert max(waits(user), key=lambda row: row.total).function == "main"


def test_a_block_belongs_to_the_region_that_allocated_it(user):
    (user.folder / "a.c").write_text("""
        #include <uncork/region.h>
        void *volatile kept;
        int main(void) {
            kept = malloc(111);
            uncork_region_begin("request"), kept = malloc(222), uncork_region_end("request");
            kept = malloc(444);
        }""")
    subprocess.run(["gcc", INCLUDE, "a.c"], cwd=user.folder, check=True)
    user.uncork("record", "--heap=1", "./a.out")
    assert sum(folded(user, "--region", "request").values()) == 222
    assert sum(folded(user).values()) < 100 * KB


@pytest.mark.parametrize("options", [["--flight", "100ms"], ["--switch-output"]])
def test_each_file_has_the_heap_of_its_moment(user, heap, options):
    service = Service(user, heap, "--heap=1", *options)
    files = []

    def snapshot(*requests):
        service.ask(*requests)
        user.run("sleep", 0.3)
        service.uncork.send_signal(signal.SIGUSR2)
        new = wait_until(lambda: set(user.folder.glob("perf.data." + "[0-9]" * 16)) - set(files))
        files.extend(new)
        return by_function(user, "-i", files[-1], "--symfs", "/nonexistent")
    first = snapshot("early")
    assert (first["early"], first["is_held_for_a_while"], first["late"]) == (MB, 4 * MB, 0)
    second = snapshot("late", "child")
    assert (second["early"], second["is_held_for_a_while"], second["late"]) == (MB, 0, 2 * MB)
    assert second["by_malloc"] == 1001 and not second["in_child"]
    assert not by_function(user, "-i", files[1], "--weight", "allocated")["early"]
    assert re.search(r"\+2.*\* +late", user.uncork("diff", *files).stdout)
    service.finish()


def test_a_large_heap_does_not_make_files_rotate_without_end(user, heap):
    user.uncork("record", "--heap=1", "--switch-output=200K", heap, "leak", 4)
    files = sorted(user.folder.glob("perf.data.*"))
    assert 2 < len(files) < 12
    assert by_function(user, "-i", files[-1])["leaks_small"] == 400 * KB


def test_diff_is_in_bytes_even_if_nothing_is_held(user, heap):
    for name, words in ("old", ["leak", 1]), ("new", ["leak", 3]), ("none", ["churn", 1]):
        user.uncork("record", "--heap=1", "-o", name, heap, *words)
    assert re.search(r"100.00 KB +300.00 KB +\+200.00 KB +0.00 KB +\* +leaks_small",
                     user.uncork("diff", "old", "new").stdout)
    assert re.search(r"-100.00 KB .* leaks_small", user.uncork("diff", "old", "none").stdout)
    assert re.search(r"\+2048\S* .* churns",
                     user.uncork("diff", "--weight", "allocations", "old", "new").stdout)


def test_the_summary_and_the_exports(user, heap):
    done = user.uncork("profile", "--heap=1", heap, "leak", 2)
    line = (ROOT / "tests/programs/heap.c").read_text().split("(leaks_small")[0].count("\n") + 1
    assert done.stdout.startswith("\nStill held 240.0 KB\nPeak       ")
    assert re.search(rf"Still held at the end.*\n +200.0 KB +exact +leaks_small +heap.c:{line}\n",
                     done.stdout)
    assert re.search(r"Allocated in all.*\n +2.0 MB +exact +churns", done.stdout)

    def export(format):
        return user.uncork("export", "--format", format).stdout
    assert "204800 bytes" in export("svg")
    assert json.loads(export("speedscope"))["profiles"][0]["unit"] == "bytes"
    assert '"weightType":"bytes"' in export("firefox")
    rows = map(json.loads, export("jsonl").splitlines())
    assert sum(row["weight"] for row in rows if row["event"] == "live heap") == 240 * KB
    assert "leaks_small" in user.uncork("annotate", "--stdio", "--weight", "live").stdout

    need("go")
    user.uncork("export", "-o", "out.pprof")
    for index, amount in [("inuse_space", 200 * KB), ("inuse_objects", 2048),
                          ("alloc_space", 200 * KB), ("alloc_objects", 2048)]:
        top = subprocess.run(["go", "tool", "pprof", "-top", "-unit=B", f"-{index}", "out.pprof"],
                             cwd=user.folder, check=True, text=True, capture_output=True).stdout
        assert re.search(rf"\n *{amount}B? .* leaks_small\n", top)
        assert ("churns" in top) == index.startswith("alloc")


def test_the_page(user, heap, page):
    user.uncork("record", "--heap=1", heap, "phases")
    page.open(user)

    def shown():
        return {row[-2]: row[2] for row in page.cells()}
    assert page.text("#summary").startswith("3 MB, from 2 samples")
    assert page.pixels("#timeline", "heap") > 1000 and page.pixels("#timeline", "resident") > 1000
    page.drag_time(0, 0.7)
    assert shown()["early"] == "1 MB" and not {"late", "is_held_for_a_while"} & set(shown())
    page.choose("#event", "live at the selection")
    assert shown()["is_held_for_a_while"] == "4 MB"
    page.open(user, "--weight", "peak")
    assert page.text("#summary").startswith("5 MB")
    page.choose("#event", "allocations")
    assert page.text("#summary").startswith("3 allocations")


def test_the_page_of_two_heaps(user, heap, page):
    for name, rounds in ("old", 1), ("new", 3):
        user.uncork("record", "--heap=1", "-o", name, heap, "leak", rounds)
    user.uncork("diff", "-o", "diff.html", "old", "new")
    page.visit((user.folder / "diff.html").as_uri())
    assert "+200 KB *leaks_small" in page.text("#verdict")

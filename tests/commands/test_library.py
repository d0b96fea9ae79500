"""libuncork, shared and static, through its examples."""
import errno
import os
import platform
import re
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, SANITIZED
from marking import INCLUDE
from recordings import folded, samples_in
from skips import run_by

NEEDS = "-lelf", "-lzstd", "-lz", "-ldeflate", "-llzma", "-ltraceevent", "-lxxhash", "-lm"


@pytest.fixture(scope="module", params=["shared", "static"])
def linked(request, program, tools):
    """linked(SOURCE) builds a program with the library."""
    shutil.copy(BUILD / "lib/libuncork.so", tools / "libuncork.so.0")
    library = (f"-L{BUILD / 'lib'}", "-luncork", f"-Wl,-rpath,{tools}") \
        if request.param == "shared" else (str(BUILD / "lib/libuncork.a"), *NEEDS)
    checks = ("-fsanitize=address,undefined",) if SANITIZED else ()
    return lambda source: program(source, INCLUDE, "-Wall", "-Werror", *checks, *library)


@pytest.fixture
def regions(program):
    return program("tests/programs/regions.c", INCLUDE)


# The sanitizer's own bookkeeping faults too.
SLACK = 0.2 if SANITIZED else 0.01


def test_counting_oneself(anyone, linked):
    count = linked("examples/library/count.c")
    clock, faults = (line.split() for line in anyone.run(count).stdout.splitlines())
    assert float(clock[1]) > 0 and clock[2] == "msec"
    assert float(faults[1]) == pytest.approx(1000, rel=SLACK)
    assert "page-faults" in anyone.run(count, "page-fault", status=1).stderr


def test_threads_and_misuse(user, linked):
    facts = [int(line) for line in user.run(linked("tests/programs/library.c")).stdout.split()]
    assert facts[:2] == pytest.approx([3000, 1000], rel=SLACK)
    assert facts[2] == -1 and 2000 < facts[3] < 3000 * (1 + SLACK)
    assert facts[4:] == [1, 125]


def test_a_workload(user, linked, regions):
    run = linked("examples/library/run.c")

    def faults(mode):
        return re.findall(r"\d+", user.run(run, regions, mode).stdout)
    (busy, success), (idle, failure) = faults("nested"), faults("nothing")
    assert int(busy) - int(idle) == pytest.approx(5702, abs=25) and (success, failure) == ("0", "2")
    assert "cannot run ./absent" in user.run(run, "./absent", status=1).stderr
    assert "empty" in user.run(run, status=1).stderr


def test_ring_records(user, linked, regions):
    lines = user.run(linked("examples/library/ring.c"), regions, "nested").stdout.splitlines()
    assert 5702 <= len(lines) < 5900 and len({line.split()[3] for line in lines}) == 2


def test_a_recording(user, linked, regions):
    samples = linked("examples/library/samples.c")
    user.uncork("record", "-e", "page-faults", "-c", "50", regions, "nested")
    lines = user.run(samples).stdout.splitlines()
    assert len(lines) == sum(folded(user).values())
    assert sum(line.startswith("regions in outer/inner: touch mark nest") for line in lines) == \
        samples_in(folded(user, "--region", "inner"), "touch") > 50
    assert "absent" in user.run(samples, "absent", status=1).stderr


@pytest.fixture
def guest(linked):
    return linked("tests/programs/guest.c")


@pytest.mark.parametrize("path", ["perf.data", "regions"])
def test_a_file_that_shrinks_raises_no_signal_and_no_thread_starts(anyone, guest, regions, path):
    anyone.run("cp", regions, ".")
    anyone.uncork("record", "--no-embed", "-e", "page-faults", "-c", "5", "./regions", "nested")
    said = anyone.run(guest, "shrink", path, env={"UNCORK_THREADS": "4"}).stdout
    assert said.startswith("1 0 ") and ("shrank" in said) == (path == "perf.data")


def test_a_prepared_workload_has_only_the_descriptors_that_it_will_keep(user, guest):
    assert user.run(guest, "pipe").stdout == "0 0\n"


@pytest.mark.parametrize("how", ["ignored", "reaped"])
def test_a_status_that_the_host_lets_go_is_right_or_an_error(user, guest, how):
    is_kept = tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (6, 15)
    statuses = [int(word) for word in user.run(guest, "status", how).stdout.split()]
    assert statuses == ([7, 137] if is_kept else [-errno.ECHILD] * 2)


@pytest.mark.parametrize("what, options", [
    ("counts", ""), ("samples", ""), ("recording", "-z"), ("recording", "--no-embed --no-unwind")])
def test_running_out_of_memory_is_an_error(user, guest, program, regions, what, options):
    """UNCORK_FAULTS says how many of the allocations are made to fail, each in a run of its own."""
    if SANITIZED:
        pytest.skip(run_by("test"))  # the sanitizer replaces the same functions
    faults = program("tests/programs/faults.c", "-shared", "-fPIC")
    if options:
        user.uncork("record", *options.split(), "-e", "page-faults", "-c", "500", regions, "nested")

    def use(number):
        result = user.run(guest, "use", what, status=None,
                          env={"LD_PRELOAD": str(faults), "FAULT": f"memory {number}"})
        return result.returncode, result.stderr, result.stdout
    right = use(0)
    calls = int((user.folder / "calls").read_text())
    assert re.fullmatch(r"[1-9]\d* 0 \n", right[2])
    step = max(calls // int(os.environ.get("UNCORK_FAULTS", 20)), 1)
    results = {number: use(number) for number in range(1, calls + 1, step)}
    failures = {number: result for number, result in results.items() if result != right}
    assert len(failures) > len(results) / 2
    assert {number: result for number, result in failures.items()
            if result[:2] != (0, "") or not re.match(r"0 0 .*memory", result[2])} == {}


@pytest.mark.parametrize("library", ["-D libuncork.so", "-g libuncork.a"])
def test_only_the_public_functions_are_visible(library):
    listed = subprocess.check_output(["nm", "--defined-only", *library.split()],
                                     cwd=BUILD / "lib", text=True)
    declared = re.findall(r"(uncork_\w+)\(", (ROOT / "include/uncork/uncork.h").read_text())
    assert sorted(re.findall(r" [B-Z] (\w+)", listed)) == sorted(declared)


def test_the_examples_are_short():
    lengths = [len(path.read_text().splitlines()) for path in ROOT.glob("examples/library/*.c")]
    assert len(lengths) == 4 and max(lengths) < 50

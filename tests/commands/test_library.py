"""libuncork, shared and static, through its examples."""
import re
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, SANITIZED
from marking import INCLUDE
from recordings import folded, samples_in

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


@pytest.mark.parametrize("library", ["-D libuncork.so", "-g libuncork.a"])
def test_only_the_public_functions_are_visible(library):
    listed = subprocess.check_output(["nm", "--defined-only", *library.split()],
                                     cwd=BUILD / "lib", text=True)
    declared = re.findall(r"(uncork_\w+)\(", (ROOT / "include/uncork/uncork.h").read_text())
    assert sorted(re.findall(r" [B-Z] (\w+)", listed)) == sorted(declared)


def test_the_examples_are_short():
    lengths = [len(path.read_text().splitlines()) for path in ROOT.glob("examples/library/*.c")]
    assert len(lengths) == 4 and max(lengths) < 50

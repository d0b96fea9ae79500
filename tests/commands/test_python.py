"""Python's own frames are read, in each version and wherever it runs.

On a crowded machine more reads fail their proof. So these tests ask that what was read is right,
and only that a modest part was."""
import re
import struct
import subprocess
import sysconfig

import pytest

from harness import ROOT
from pythons import (DEBIAN, PROGRAMS, VERSIONS, copy_program, installed, line_of,
                     python_for_anyone)
from stacks import Stacks, need, record
from waiting import waits

LIBRARY = f"python{sysconfig.get_python_version()}"
UNKNOWN = r"\[unknown Python\]"
MAIN = "<module>;main;"
# The whole of the Python frames that lead to spin(), in each way.
WAYS = [MAIN + "repeat;Table.__init__;spin",
        MAIN + "repeat;Table.Row.dedupe;Table.Row.dedupe.<locals>.nested;spin",
        MAIN + "repeat;consumes;produces;spin",
        MAIN + "repeat;sorts;sorts.<locals>.<lambda>;spin",
        MAIN + "repeat;größe_日本_𠀋;spin",
        MAIN + "repeat;" + "recurses;" * 301 + "spin",
        MAIN + "task;awaited;spin",
        "in_thread;repeat;spin"]


@pytest.fixture
def python(scratch):
    return lambda version: python_for_anyone(scratch, version)


def functions_in(stack, file):
    return ";".join(re.findall(rf";([^;]*) \({re.escape(file)}\)", stack))


def expect_app(user, *options):
    """Checks the stacks of app.py, and that a part of its work has them."""
    stacks = Stacks(user, *options)
    dedupe = stacks.count(r"work \(app.py\);dedupe \(app.py\)")
    assert dedupe == stacks.count(r"dedupe \(app.py\)") > 20, stacks.text
    assert dedupe >= 0.1 * (stacks.count(r"work \(app.py\)") + stacks.count(UNKNOWN))
    assert stacks.count(r"pack \(app.py\);(.*;)?deflate") > 0
    assert stacks.count(r"dedupe \(app.py\);(.*;)?deflate") <= 1
    return stacks


@pytest.mark.parametrize("version", [*VERSIONS, "3.15t"])
def test_the_layout_is_that_of_the_headers(tmp_path, version):
    """A build without the GIL has the same headers, but for one macro."""
    plain = version.rstrip("t")
    subprocess.run(["gcc", "-I", ROOT / "src", "-I", installed(plain) / f"include/python{plain}",
                    *(["-DPy_GIL_DISABLED"] if version != plain else []), PROGRAMS / "layout.c",
                    ROOT / "src/runtimes/python/layout.c", "-o", tmp_path / "layout"], check=True)
    assert subprocess.check_output(tmp_path / "layout") == b"checked\n"


@pytest.mark.parametrize("version", ["debian", *VERSIONS])
def test_each_way_of_calling_has_its_exact_stack(user, python, version):
    said = record(user, python(version), copy_program(user, "shapes.py"), 0.025)
    stacks = Stacks(user)
    found = {functions_in(stack, "shapes.py") for stack in stacks.counts}
    assert {way for way in found if way.endswith("spin")} == set(WAYS)
    assert stacks.count(r"Thread.run \(threading.py\);in_thread \(shapes.py\)") > 0
    assert stacks.count(r"Handle._run \(events.py\);(.*;)?task \(shapes.py\)") > 0

    # The interpreter's binary is one piece, so all of it is folded away.
    maps = user.uncork("script", "--show-mmap-events", "-F", "pid").stdout
    assert len(set(re.findall(r"MMAP2 .*?(\[0x\S+).* r-xp .*/python3[.\dt]+$", maps, re.M))) == 1

    # A function that is made anew in the memory of another must not get its name.
    assert said.stdout == "reused\n"
    for name, other in ("packs", "crc32[^;]*"), ("sums", "deflate"):
        assert stacks.count(rf"{name}_+ \(<made>\)") > 0
        assert stacks.count(rf"{name}_* \([^;]*;(.*;)?{other}") <= 1

    lines = user.uncork("report", "-q", "-n", "--no-children", "-g", "none", "-S", "spin", "-s",
                        "srcline").stdout
    counts = {int(line): int(count) for count, line in re.findall(r"(\d+) +shapes.py:(\d+)", lines)}
    hot = line_of("shapes.py", "the hot line")
    assert counts[hot] > 0.6 * sum(counts.values()) and set(counts) <= set(range(hot - 3, hot + 2))


def test_an_unknown_version_gets_native_stacks_and_a_message(user, python):
    said = record(user, python("3.8"), copy_program(user, "app.py"), 0.04).stderr
    assert re.search("the Python in .*python3.8 gets only native stacks: it is older than", said)
    stacks = Stacks(user)
    assert stacks.share("_PyEval_EvalFrameDefault") > 0.5 and ".py" not in stacks.text


@pytest.mark.parametrize("version, reason", [(0x036300f0, "it is version 3.99"),
                                             (0x030b00b1, "it is an alpha or a beta of 3.11")])
def test_a_later_version_is_not_guessed_at(user, version, reason):
    image = bytearray(open(DEBIAN, "rb").read())
    facts = user.run("readelf", "-W", "--dyn-syms", "--segments", DEBIAN).stdout
    address = int(re.search(r": (\w+) .* Py_Version$", facts, re.M)[1], 16)
    offset, start = max((int(offset, 16), int(start, 16))
                        for offset, start in re.findall(r"LOAD +(\w+) (\w+)", facts)
                        if int(start, 16) <= address)
    struct.pack_into("<I", image, address - start + offset, version)
    (user.folder / "python3").write_bytes(image)
    (user.folder / "python3").chmod(0o755)
    assert reason in record(user, "./python3", copy_program(user, "app.py"), 0.04).stderr
    assert ".py" not in Stacks(user).text


@pytest.mark.parametrize("libraries", [
    [f"-l{LIBRARY}"],
    ["-no-pie", f"-l:lib{LIBRARY}.a", "-lm", "-lz", "-lexpat"]], ids=["shared", "static"])
def test_a_program_that_embeds_python_keeps_its_own_frames(user, program, libraries):
    record(user, program("tests/programs/python/embeds.c", f"-I/usr/include/{LIBRARY}", *libraries))
    stacks = Stacks(user)
    callback = r"callback \(<string>\);host_work"
    in_main = stacks.count(rf"main;host_calls;script \(<string>\);{callback}")
    in_thread = stacks.count(f"host_thread;host_calls;{callback}")
    assert min(in_main, in_thread) > 50, stacks.text
    assert in_main + in_thread + stacks.count(f"{UNKNOWN};host_work") == stacks.count("host_work")


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_children_of_multiprocessing(user, method):
    record(user, DEBIAN, copy_program(user, "app.py"), 0.1, method)
    expect_app(user)


def test_behind_a_script_env_and_a_venv(user):
    copy_program(user, "app.py")
    user.run(DEBIAN, "-m", "venv", "--without-pip", "venv")
    record(user, "sh", "-c", "sleep 0.05; . venv/bin/activate; env python app.py 0.1; true")
    expect_app(user)


def test_in_a_container(root, python):
    """Its pids are others, and its files are nowhere else. 3.9 needs those for whole names."""
    copy_program(root, "shapes.py")
    record(root, "unshare", "--pid", "--fork", "--mount", "sh", "-c",
           f"mkdir in; mount -t tmpfs in in; mv shapes.py in; {python('3.9')} in/shapes.py 0.02")
    assert set(WAYS[:2]) <= {functions_in(stack, "shapes.py") for stack in Stacks(root).counts}


def test_a_running_process(anyone):
    target = anyone.start(DEBIAN, copy_program(anyone, "app.py"), 100)
    target.stdout.readline()
    said = anyone.uncork("record", "-F", 2500, "-p", target.pid, "sleep", 0.4).stderr
    assert "-X perf" not in said
    expect_app(anyone)


def test_a_process_that_may_not_be_read_keeps_its_native_frames(user, program):
    copy_program(user, "app.py")
    said = user.run(program("tests/programs/restrict.c", "-DREFUSED=SYS_process_vm_readv"),
                    "uncork", "record", DEBIAN, "app.py", 0.06).stderr
    assert "gets only native stacks: process_vm_readv() is forbidden" in said
    assert Stacks(user).share("_PyEval_EvalFrameDefault") > 0.5


def test_stacks_by_frame_pointers(user):
    record(user, DEBIAN, copy_program(user, "app.py"), 0.1, options=["-F", 2500, "--call-graph=fp"])
    assert Stacks(user).count(r"<module> \(app.py\);work \(app.py\);dedupe \(app.py\)") > 50


def test_several_unwinders_at_once(root):
    script = "for i in 1 2; do python3 app.py 0.2 & done; wait"
    copy_program(root, "app.py")
    record(root, "sh", "-c", script, env={"UNCORK_THREADS": "3"})
    expect_app(root)


def test_pytest_numpy_and_an_asyncio_server(user, python):
    record(user, python("3.13"), "-m", "pytest", "-q", copy_program(user, "real.py"),
           options=["-F", 999])
    stacks = Stacks(user)
    test = r"pytest_pyfunc_call \(python.py\);"
    sorting = stacks.count(test + r"test_numpy [^;]*;(.*;)?sort \(fromnumeric.py\);array_sort")
    assert stacks.count("array_sort") - stacks.count(f"{UNKNOWN};array_sort") == sorting > 30
    assert stacks.count(test + r"test_server [^;]*;.*;handle \(real.py\);render \(real.py\)") > 30


@pytest.mark.parametrize("version", ["debian", "3.13"])
def test_a_greenlet_has_no_frames_of_another(user, python, version):
    user.uncork("record", python(version), copy_program(user, "greenlets.py"))
    stacks = Stacks(user)
    for name in "shallow", "deep":
        alone = rf"[^;]*inner_bootstrap;{name} \(greenlets.py\)"
        assert stacks.count(alone) == stacks.count(rf"{name} \(greenlets.py\)") > 30, stacks.text
    assert stacks.count(".*;[^;]*inner_bootstrap") == 0


@pytest.mark.parametrize("who, version", [("root", "debian"), ("user", "3.9"), ("user", "3.14")])
def test_a_wait_has_its_stack_and_one_for_the_gil_says_so(request, python, who, version):
    anyone = request.getfixturevalue(who)
    anyone.uncork("record", "--off-cpu", python(version), copy_program(anyone, "waits.py"))
    stacks = Stacks(anyone)
    gil = r"\[waiting for the GIL\]"
    assert stacks.count(r"<module> \(waits.py\);naps \(waits.py\);.*;\[sleeping\]") > 100_000
    competing = stacks.count(rf"competes \(waits.py\);.*;{gil}")
    assert competing > 40_000, stacks.text
    assert stacks.count(r"competes \(waits.py\);.*;\[sleeping\]") < competing / 20
    assert stacks.count(rf"naps \(waits.py\);.*;{gil}") == 0
    assert stacks.count(r"Thread.join \(threading.py\);.*;\[sleeping\]") > 30_000


def test_the_waiters_of_a_condition_of_musl_are_found(user):
    """That is how a wait for the GIL is known on Alpine."""
    need("musl-gcc")
    subprocess.run(["musl-gcc", "-I", ROOT / "src", "-D_GNU_SOURCE", PROGRAMS / "musl_waiters.c",
                    ROOT / "src/sources/waits/musl_condition.c", "-o", user.folder / "a"],
                   check=True)
    assert user.run("./a").stdout == "1011"


@pytest.mark.parametrize("version", ["debian", "3.9", "3.14"])
def test_a_contended_lock_is_not_taken_for_an_idle_pool(user, python, version):
    user.uncork("record", "--off-cpu", python(version), copy_program(user, "locks.py"))
    rows = {(row.function, row.cause): row.is_idle for row in waits(user)}
    assert next(iter(rows)) == ("contends", "lock")
    assert rows["awaits_work", "semaphore"] and rows["_worker", "semaphore"]

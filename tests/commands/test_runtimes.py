"""Generated code, and the runtimes that uncork sets up."""
import pathlib
import shutil
import struct

import pytest

from handmade import save_one_sample_in
from harness import PEERS, wait_until
from stacks import Stacks, x86_only

PYTHON_PROGRAM = """
import os, time
def inner():
    while time.process_time() < 0.4:
        sum(range(2000))
def outer():
    inner()
print(os.getpid())
outer()
"""


def record(user, *command, options=("-F", "2500"), **more):
    """With -v, which tells what was done to a runtime."""
    return user.uncork("record", "-v", *options, "--", *command, **more)


def map_of(pid):
    return pathlib.Path(f"/tmp/perf-{str(pid).strip()}.map")


@pytest.fixture
def jit(program):
    return program("tests/programs/stacks/jit.c")


def expect_names_over_time(stacks):
    for caller, name in ("first", "first"), ("second", "second"), ("moved", "second"):
        under = f"_start;.*;main;call_{caller}"
        assert stacks.count(f"{under};{name}") >= 0.95 * stacks.count(f"call_{caller}") > 0, \
            stacks.text


@x86_only
@pytest.mark.parametrize("arguments, options", [
    (["map"], []), (["dump"], []), (["dump", "memfd"], []), (["dump"], ["-k", "realtime"]),
    (["dump"], ["--call-graph", "dwarf", "--no-unwind", "-z"])])
def test_code_that_is_replaced_and_moved(user, jit, arguments, options):
    pid = record(user, jit, *arguments, options=["-F", "2500", *options]).stdout.strip()
    (map_of(pid) if "map" in arguments else user.folder / f"jit-{pid}.dump").unlink()
    expect_names_over_time(Stacks(user))
    binaries = user.uncork("report", "--no-children", "-g", "none", "-s", "dso").stdout
    assert binaries.count("[JIT]") == 1


@x86_only
@pytest.mark.parametrize("kind", ["map", "dump"])
def test_generated_code_in_a_container(root, jit, kind):
    shutil.copy(jit, root.folder)
    result = record(root, "unshare", "--mount", "--pid", "--fork", "sh", "-c",
                    f"mount -t tmpfs none /tmp; cp jit /tmp; cd /tmp; exec ./jit {kind}")
    assert result.stdout == "1\n"
    expect_names_over_time(Stacks(root))


@x86_only
def test_names_are_in_the_file_before_the_recording_ends(user, jit):
    recorder = user.start("uncork", "record", "-F", "2500", jit, "dump", "hang")
    dump = user.folder / f"jit-{recorder.stdout.readline().strip()}.dump"
    dump.unlink()
    wait_until(lambda: Stacks(user, status=None).count("call_moved;second"))


@x86_only
def test_perf_reads_a_recording_with_replaced_code(user, jit, peer):
    record(user, jit, "dump")
    theirs = user.run(peer("perf-6.12"), "script", "-F", "ip,sym", "--no-inline").stdout
    assert theirs.count("call_second") == Stacks(user).count("call_second") > 0


@x86_only
def test_generated_code_in_perfs_recording(root, jit, peer):
    root.run(peer("perf-6.12"), "record", "-N", "-e", "cpu-clock:u", "--call-graph", "dwarf",
             "-F", "999", "-o", "perf.data", jit, "dump")
    assert Stacks(root).share("main;call_moved;second") > 0.2


def test_a_dump_moves_a_function_that_only_the_map_names(user, perf_map):
    pid, path = perf_map
    path.write_text("1800 20 moved\n")
    dump = user.folder / f"jit-{pid}.dump"
    dump.write_bytes(struct.pack("6I2Q", 0x4a695444, 1, 40, 62, 0, pid, 1, 0) +
                     struct.pack("IIQII5Q", 1, 64, 0, pid, pid, 0x1000, 0x1800, 0x1000, 0x20, 0))
    save_one_sample_in(user, "//anon", dump, pid=pid)
    assert user.uncork("export").stdout == "job;moved 1\n"
    assert " moved" in user.uncork("script").stdout


@x86_only
def test_unnamed_code_is_explained(user, jit):
    record(user, jit, "none")
    assert "no function name, most of all in [JIT]" in Stacks(user).warnings
    assert "--perf-basic-prof" in user.uncork("report", "--quality").stdout


@pytest.fixture
def python():
    """Not from PATH, where the name may be a shim of pyenv's for a version that is not chosen."""
    return shutil.which("python3.12", path=f"{PEERS}:/usr/bin") or pytest.skip(
        "python3.12 is not installed; scripts/install-peers installs it")


def test_python_is_left_alone(root, python):
    program = "import sys; print(sys.is_stack_trampoline_active())"
    assert record(root, python, "-c", program).stdout == "False\n"


def test_python_that_the_user_has_set_up_is_named(root, python):
    result = record(root, python, "-c", PYTHON_PROGRAM, env={"PYTHONPERFSUPPORT": "1"})
    map_of(result.stdout).unlink()
    chain = "_start;.*;py::<module>:<string>;.*;py::outer:<string>;.*;py::inner:<string>"
    Stacks(root, "--native").expect(chain, 0.7)
    once = r"_start;.*;<module> \(<string>\);outer \(<string>\);inner \(<string>\)"
    Stacks(root).expect(once, 0.5)

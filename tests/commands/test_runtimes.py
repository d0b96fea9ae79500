"""Generated code, and the runtimes that uncork sets up."""
import os
import pathlib
import shutil
import struct

import pytest

from handmade import save_one_sample_in
from harness import PEERS, ROOT, wait_until
from stacks import SOURCES, Stacks, build, need, x86_only

NODE_PROGRAM = ROOT / "bench/workloads/server_like.js"
OWN_JS = r"[^;]*(handleRequest|makeRows) [^;]*server_like\.js[^;]*"
OWN_JAVA = r"[^;]*Busy\.(main|search|collatz)[^;]*"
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
def node(user):
    need("node")
    shutil.copy(NODE_PROGRAM, user.folder)
    return shutil.which("node")


def test_node(user, node):
    result = record(user, node, "server_like.js", "40", options=[])
    assert "adding the flags" in result.stderr
    stacks = Stacks(user)
    assert stacks.share(OWN_JS) >= 0.6 and stacks.share(r"\[truncated\]") < 0.05, stacks.text
    assert sorted(os.listdir(user.folder)) == ["perf.data", "server_like.js"]


def test_node_keeps_the_users_options_and_loses_its_files(user, node):
    script = user.folder / "script"
    script.write_text(f"#!/usr/bin/env {node}\nconsole.log(process.pid, process.title)\n")
    script.chmod(0o755)
    result = record(user, "./script", env={"NODE_OPTIONS": "--title=mine"})
    pid, title = result.stdout.split()
    assert "adding the flags" in result.stderr and title == "mine" and not map_of(pid).exists()


def test_a_map_that_the_user_asked_for_stays(user, node):
    result = record(user, node, "--perf-basic-prof", "-p", "process.pid")
    map_of(result.stdout).unlink()
    assert "adding" not in result.stderr


def test_a_log_that_the_user_asked_for_stays(user, node):
    pid = record(user, node, "--prof", "-p", "process.pid").stdout.strip()
    assert len(list(user.folder.glob(f"isolate-*-{pid}-v8.log"))) == 1 and not map_of(pid).exists()


def test_no_runtime_setup(user, node):
    result = record(user, node, "-p", "fs.readFileSync('/proc/self/cmdline', 'utf8')",
                    options=["--no-runtime-setup"])
    assert result.stdout.startswith(f"{node}\0-p\0") and "adding" not in result.stderr


NODE_FAMILY = """
const {Worker, isMainThread} = require("worker_threads");
console.log(process.execArgv, process.env.NODE_OPTIONS, Object.keys(require.cache).length);
if (isMainThread && !process.send)
    new Worker(__filename, {execArgv: process.execArgv}).on("exit", () =>
        new Worker(__filename).on("exit", () =>
            require("child_process").fork(__filename, {cwd: "/"}).disconnect()));
"""


def test_node_and_its_children_see_no_flags_and_print_no_log(user, node):
    (user.folder / "family.js").write_text(NODE_FAMILY)
    result = record(user, node, user.folder / "family.js", cwd="/",
                    options=["-o", user.folder / "perf.data"])
    assert "adding the flags" in result.stderr and result.stdout == "[] undefined 1\n" * 4


@pytest.mark.parametrize("flags, env", [
    (["--jitless"], {}), ([], {"NODE_OPTIONS": "--jitless"}), (["--snapshot-blob", "blob"], {})])
def test_node_gets_no_flags_that_would_stop_it(user, node, flags, env):
    (user.folder / "a.js").write_text("console.log(process.pid)")
    if "blob" in flags:
        user.run(node, *flags, "--build-snapshot", "a.js")
    before = os.listdir(user.folder)
    result = record(user, node, *flags, "a.js", env=env)
    assert "will not name its functions" in result.stderr
    assert not map_of(int(result.stdout)).exists()
    assert sorted(os.listdir(user.folder)) == sorted([*before, "perf.data"])


def test_node_still_preloads_the_users_modules(user, node):
    for name in "first", "second":
        (user.folder / f"{name}.js").write_text(f"console.log('{name}')")
    result = record(user, node, "-r", "./second.js", "-p", "3",
                    env={"NODE_OPTIONS": "-r ./first.js"})
    assert "adding the flags" in result.stderr and result.stdout == "first\nsecond\n3\n"


def test_a_scripts_own_arguments_are_not_taken_for_nodes(user, node):
    (user.folder / "a.js").write_text("console.log(process.argv.slice(2).join())")
    result = record(user, node, "a.js", "--profile", "--watch")
    assert "adding the flags" in result.stderr and result.stdout == "--profile,--watch\n"


def test_node_runs_where_it_could_not_write_a_map(root, node):
    script = (f"mount --bind $PWD /mnt; cp $(command -v uncork) /mnt; cd /mnt; "
              f"mount -t tmpfs -o ro none /tmp; ./uncork record {node} -p 7")
    assert root.run("unshare", "--mount", "sh", "-ec", script).stdout == "7\n"


def test_running_node_is_told_its_flag(user, node):
    process = user.start(node, "-e", "console.log(); for (;;);")
    process.stdout.readline()
    result = record(user, "sleep", "0.1", options=["-p", process.pid])
    assert "start it with --perf-basic-prof" in result.stderr


@pytest.fixture(scope="module")
def java_class(scratch):
    class Folder:
        folder = scratch / "java"
    Folder.folder.mkdir()
    build(Folder, f"javac -d . {SOURCES}/Busy.java")
    return "java", "-cp", Folder.folder, "Busy"


def expect_java(user):
    stacks = Stacks(user)
    assert stacks.share(OWN_JAVA) >= 0.6 and stacks.share(r"\[truncated\]") < 0.05, stacks.text
    pid = user.uncork("script", "-F", "pid").stdout.split()[0]
    assert not map_of(pid).exists()


def test_java(user, java_class):
    assert "adding the flags" in record(user, *java_class, "1500", options=[]).stderr
    expect_java(user)


def test_running_java_is_asked(user, java_class):
    need("jcmd")
    process = user.start("java", "-XX:+PreserveFramePointer", *java_class[1:], "120000")
    process.stdout.readline()
    assert "asked the JVM" in record(user, "sleep", "0.5", options=["-p", process.pid]).stderr
    expect_java(user)
    process.terminate()
    process.wait()


def test_java_prints_nothing_more_and_still_refuses_typos(user, java_class):
    # The last is known, but must be unlocked.
    for flag, status in ("-Xss1m", 0), ("-XX:+NoSuchFlag", 1), ("-XX:+PrintInlining", 1):
        alone = user.run("java", flag, "-version", status=status)
        measured = record(user, "java", flag, "-version", options=["-q"], status=status)
        assert (measured.stdout, measured.stderr) == (alone.stdout, alone.stderr)


@pytest.mark.parametrize("flags", [
    "-XX:+DisableAttachMechanism", "-XX:+DisableAttachMechanism -XX:+PerfDisableSharedMem",
    "-XX:+DisableAttachMechanism -Xrs"])
def test_a_jvm_that_may_not_answer_is_not_asked(user, java_class, flags):
    process = user.start("java", *flags.split(), *java_class[1:], "120000")
    process.stdout.readline()
    assert "was not asked" in record(user, "true", options=["-p", process.pid]).stderr
    assert process.poll() is None
    process.terminate()
    assert process.communicate() == ("", "")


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

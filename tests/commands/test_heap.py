"""Recording with --heap: what is counted, in which programs, and that they run as they do alone."""
import glob
import os
import re
import shutil
import signal
import subprocess

import pytest

from heaps import HELD, KB, MB, Service, by_function
from recordings import sample_lines
from stacks import need
from views import folded

NEWS = dict(by_new=1001, by_array=1002, by_nothrow=1003, by_aligned=2048, is_deleted=0)


@pytest.fixture(scope="module")
def heap(program):
    return program("tests/programs/heap.c")


def assert_holds(user, expected, *options):
    found = by_function(user, *options)
    assert {name: found[name] for name in expected} == expected


def library(name):
    found = glob.glob(f"/usr/lib/*/lib{name}.so.?")
    if not found:
        pytest.skip(f"needs {name}")
    return found[0]


def test_every_allocation_is_exact_and_has_its_whole_stack(anyone, heap, peer):
    done = anyone.uncork("record", "--heap=1", heap, "all")
    assert "100.0% whole stacks, 0 lost" in done.stderr and "warning" not in done.stderr
    assert_holds(anyone, HELD)
    assert_holds(anyone, dict(makes_peak=30 * MB, by_malloc=1001, is_freed=0), "--weight", "peak")
    assert_holds(anyone, dict(is_freed=5000, by_realloc=100010, only_reserves=0),
                 "--weight", "allocated")
    assert_holds(anyone, dict(is_freed=1, by_realloc=2), "--weight", "allocations")
    deep, = (stack for stack in folded(anyone) if stack.endswith(";at_depth"))
    assert deep.count(";descend") == 301 and ";main;" in deep
    for name in "perf-6.1", "perf-6.12":
        assert sample_lines(anyone, peer(name)) == sample_lines(anyone, "uncork")


def test_a_child_has_its_own_heap_and_exec_frees_it(user, heap):
    user.uncork("record", "--heap=1", heap, "fork")
    assert_holds(user, dict(by_malloc=1001, in_child=2001, before_exec=0, after_exec=2003))
    assert_holds(user, dict(before_exec=2002), "--weight", "allocated")


@pytest.mark.parametrize("allocator, own", [(None, "sdallocx"), ("jemalloc", "dallocx"),
                                            ("tcmalloc_minimal", "tc_free"),
                                            ("mimalloc", "mi_free")])
def test_each_allocator_is_counted_once(user, heap, program, allocator, own):
    allocating = own.replace("free", "malloc") if "free" in own else "mallocx"
    linked = ["-Wl,--no-as-needed", library(allocator)] if allocator else []
    user.uncork("record", "--heap=1", program("tests/programs/heap_new.cpp", *linked), allocating,
                own.replace("sd", "d"))
    assert_holds(user, {**NEWS, "by_extension": 1004})
    assert by_function(user, "--weight", "allocated")["is_deleted"] == 1001 + 1002 + 2048
    assert sum(folded(user).values()) < 200 * KB
    if allocator:
        user.uncork("record", "--heap=1", "env", f"X={allocator}", "sh", "-c",
                    f"LD_PRELOAD=$LD_PRELOAD:{linked[1]} exec {heap} all")
        assert_holds(user, HELD)


@pytest.mark.parametrize("flags", [(), ("-DREPLACES",), ("-static-libstdc++",)])
def test_new_throws_and_reaches_a_replaced_operator(user, program, flags):
    binary = program("tests/programs/heap_new.cpp", *flags)
    assert user.uncork("record", "--heap=1", binary).stdout == user.run(binary).stdout
    assert_holds(user, NEWS)


def test_rust(user):
    need("rustc")
    (user.folder / "a.rs").write_text("""
        #[inline(never)] fn leaks() { std::mem::forget(vec![1u8; 70000]); }
        fn grows() -> usize { (0..9000).map(|n| n.to_string()).collect::<String>().len() }
        fn main() { leaks(); println!("{}", grows()); }""")
    subprocess.run(["rustc", "-g", "a.rs"], cwd=user.folder, check=True)
    done = user.uncork("profile", "--heap=1", "./a")
    assert_holds(user, {"a::leaks": 70000, "a::grows": 0})
    assert re.search(r"Still held at the end.*\n +68.4 KB +exact +a::leaks +a.rs:2\n", done.stdout)


def test_musl(user):
    need("musl-gcc")
    (user.folder / "a.c").write_text("#include <stdlib.h>\nvoid *kept;\n"
                                     "int main(void) { free(malloc(9)); kept = malloc(77); }")
    user.run("musl-gcc", "-g", "a.c")
    user.uncork("record", "--heap=1", "./a.out")
    assert_holds(user, dict(main=77))


def test_a_sanitized_program_runs(user, program):
    binary = program("tests/programs/heap.c", "-fsanitize=address")
    user.uncork("record", "--heap=1", binary, "leak", 1, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert_holds(user, dict(leaks_large=20 * KB, churns=0))


@pytest.mark.parametrize("allocator", ["malloc", "pymalloc"])
def test_python_frames(user, allocator):
    (user.folder / "app.py").write_text(
        "import os\nkept = []\n"
        "def leak():\n    kept.append(bytes(1 << 20))\n"
        "def churn():\n    return len(bytes(2 << 20))\n"
        "for _ in range(20):\n    leak()\n    churn()\n"
        "os._exit(0)\n")
    done = user.uncork("profile", "--heap", "sh", "-c", "/usr/bin/python3 app.py; true",
                       env={"PYTHONMALLOC": allocator})
    held, allocated = by_function(user), by_function(user, "--weight", "allocated")
    assert held["leak (app.py)"] == pytest.approx(20 * MB, rel=0.11)
    assert allocated["churn (app.py)"] == pytest.approx(40 * MB, rel=0.11)
    assert not held["churn (app.py)"]
    assert re.search(r"Still held at the end.*\n.* MB .* leak .*app.py:4\n", done.stdout)


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL])
def test_a_program_that_dies_leaves_its_heap(user, heap, number):
    user.uncork("record", "--heap=1", heap, "die", int(number), status=128 + number)
    assert_holds(user, dict(by_malloc=1001))


def test_signal_handlers_may_interrupt_it_and_errno_stays(user, heap):
    done = user.uncork("record", "--heap=1", heap, "signals", 30000)
    assert " 0 lost" in done.stderr
    assert_holds(user, dict(churns=0, in_handler=0))
    counts = by_function(user, "--weight", "allocations")
    interrupted = sum(count for stack, count in folded(user, "--weight", "allocations").items()
                      if ";churns;" in stack)
    assert counts["churns"] - interrupted == 30000 and counts["in_handler"] >= interrupted > 10


def test_nothing_is_lost_when_the_program_ends_far_ahead_of_uncork(user, heap):
    """Its 300 MB of stacks fill the rings and the pipeline's queue."""
    assert " 0 lost" in user.uncork("record", "--heap=1", heap, "deep", 1000).stderr
    assert_holds(user, dict(at_depth=1000 * 2006))


def test_the_program_runs_on_while_uncork_is_stopped_and_no_free_is_lost(user, heap):
    service = Service(user, heap, "--heap=1")
    service.ask("early")
    service.uncork.send_signal(signal.SIGSTOP)
    service.ask("flood", "late")
    service.uncork.send_signal(signal.SIGCONT)
    assert "allocations were missed while uncork was stalled" in service.finish()
    assert_holds(user, dict(early=MB, is_held_for_a_while=0, churns=0))


def test_the_program_runs_on_and_starts_others_once_uncork_is_dead(user, heap):
    service = Service(user, heap, "--heap=1")
    service.ask("early")
    service.uncork.kill()
    service.uncork.wait()
    service.ask("flood", "child", "lists")
    assert service.finish() == "execl a\nexeclp b\nexecle c\n"


def test_a_pause_leaves_allocations_out(user, heap):
    user.run("mkfifo", "ctl", "ack")
    user.uncork("record", "--heap=1", "-D", "-1", "--control", "fifo:ctl,ack", "sh", "-c",
                f"{heap} execed; echo enable >ctl; read -r _ <ack; {heap} leak 1")
    assert_holds(user, dict(after_exec=0, leaks_large=20 * KB))


def test_a_pid_namespace(root, heap):
    root.uncork("record", "--heap=1", "unshare", "--pid", "--fork", heap, "all")
    assert_holds(root, HELD)


@pytest.mark.parametrize("starts", ["itself", "another"])
@pytest.mark.parametrize("filter, installer", [("kills_one", "prctl"), ("traps_one", "syscall"),
                                               ("allows_few", "syscall"), ("allows_all", "prctl")])
def test_a_program_that_confines_itself_runs_on(user, program, filter, installer, starts):
    binary = program("tests/programs/sandboxed.c")
    user.run(binary, filter, installer, starts)
    said = user.uncork("record", "--heap=1", binary, filter, installer, starts).stderr
    if (filter, starts) == ("allows_few", "another"):
        assert "sandboxed is missing from the heap" in said
        return
    assert ("sandboxed has a seccomp filter" in said) == (filter != "allows_all")
    assert_holds(user, dict(in_first_thread=3001, under_large_frame=3001, in_other_thread=3002,
                            in_child=0 if filter == "allows_few" else 3003, is_freed=0))


def test_a_program_in_strict_mode_runs_on(user, program):
    done = user.uncork("record", "--heap=1", program("tests/programs/sandboxed.c"), "strict")
    assert "sandboxed has a seccomp filter" in done.stderr


def test_what_it_cannot_see_gets_a_message(user, heap, program):
    static = program("tests/programs/heap.c", "-static")

    def said(*words, status=0):
        return user.uncork("record", "--heap", *words, status=status).stderr
    assert "is linked statically" in said(static, "all", status=125)
    assert "does not go with -p" in said("-p", os.getpid(), status=1)
    assert "is not a size" in said("--heap=0", heap, status=2)
    assert not list(user.folder.iterdir())
    assert said("sh", "-c", f"{static} all; true").count("heap is missing from the heap") == 1
    assert "heap is missing from the heap" in user.uncork("report").stderr

    own = program("tests/programs/heap.c", library("jemalloc").replace(".so.2", "_pic.a"), "-lm")
    assert "has an allocator linked into it" in said(own, "execed")


def test_a_set_id_program_gets_a_message(root, user, heap):
    copy = shutil.copy(heap, user.folder)
    os.chmod(copy, 0o4755)
    assert "is set-user-id" in user.uncork("record", "--heap", copy, "all", status=125).stderr


@pytest.mark.parametrize("imports, status", [("", 125), ('import "C"', 0)])
def test_go_gets_a_message(user, imports, status):
    need("go")
    (user.folder / "a.go").write_text(f"package main\n{imports}\nfunc main() {{}}\n")
    subprocess.run(["go", "build", "a.go"], cwd=user.folder, check=True)
    assert "a is a Go program" in user.uncork("record", "--heap", "./a", status=status).stderr

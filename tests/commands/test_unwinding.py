"""Frames of every shape. A stack is whole, or it is marked; no caller is ever made up."""
import re

import pytest

from stacks import CC, FRAME_CASES, MAIN, Stacks, build, need_flags, profile, x86_only


@pytest.fixture(scope="module", params=["", pytest.param("-m32", marks=x86_only)])
def frames(request, program):
    need_flags(request.param)
    return program("tests/programs/stacks/frames.c", *request.param.split())


@pytest.mark.parametrize("case, chain", FRAME_CASES)
def test_frames(user, frames, case, chain):
    profile(user, frames, case).expect(chain)


def test_under_a_buffer_that_was_never_touched(user):
    build(user, f"{CC} -DSPIN_MS=600 $S/frames.c -o a")
    profile(user, "./a", "untouched_buffer").expect(MAIN + "untouched_buffer;leaf", 0.9)


def test_with_the_kernels_frames(root, frames):
    profile(root, frames, "in_vdso").expect(MAIN + "in_vdso", 0.9)


@pytest.mark.parametrize("flags", [
    "", "-Wl,-z,now", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold",
    *(pytest.param(flags, marks=x86_only)
      for flags in ("-fcf-protection -Wl,-z,ibtplt", "-m32", "-m32 -no-pie -fno-pie"))])
def test_stubs(user, flags):
    """A breakpoint puts every sample on a stub's first instruction."""
    build(user, f"{CC} {flags} -DSPIN_MS=10 $S/frames.c -o a")
    start = int(re.search(r"start address (\w+)", user.run("objdump", "-f", "a").stdout)[1], 16)
    loaded = user.run("setarch", "-R", "env", "LD_SHOW_AUXV=1", "./a").stdout
    shift = int(re.search(r"AT_ENTRY: *(\w+)", loaded)[1], 16) - start
    code = user.run("objdump", "--disassemble=through_stubs", "a").stdout
    stubs = re.findall(r"\b(?:call|bl)\s+([0-9a-f]+) <(?!__x86|__stack)", code)
    for stub, name in zip(stubs, [r"(picked|choose)[@$]plt\w*", "rand_r@plt"], strict=True):
        user.run("setarch", "-R", "uncork", "record", "-e", f"mem:{int(stub, 16) + shift:#x}:x",
                 "-c", "20", "./a", "through_stubs")
        Stacks(user).expect(f"{MAIN}through_stubs;{name}", 1)


@x86_only
@pytest.mark.parametrize("routine, below", [
    ("frameless", ""), ("pushes", ""), ("aligns", ""), ("calls_back", ";leaf"),
    ("calls_helper", ";frameless"), ("framed_dispatch", ""), ("unusual_tables", ";leaf"),
    ("signals_itself", ";restorer;leaf")])
def test_assembly(user, program, routine, below):
    stacks = profile(user, program("tests/programs/stacks/assembly.c"), routine)
    stacks.expect(f"{MAIN}with_frame_pointer;caller;{routine}{below}")


@x86_only
def test_neither_a_stale_return_address_nor_an_ancestors_frame_is_taken_for_the_caller(
        user, program):
    stacks = profile(user, program("tests/programs/stacks/assembly.c"), "no_way_out")
    stacks.expect(r"\[truncated\];no_way_out")


@x86_only
def test_an_export_without_a_size_does_not_name_the_hidden_code_behind_it(user):
    build(user, f"{CC} -s $S/assembly.c -o a -Wl,--export-dynamic-symbol=frameless")
    assert profile(user, "./a", "frameless").share(r"\[a\];frameless$") > 0.95
    assert profile(user, "./a", "pushes").count("frameless") == 0

"""Frames of every shape. A stack is whole, or it is marked; no caller is ever made up."""
import re

import pytest

from stacks import CC, FRAME_CASES, MAIN, Stacks, build, need, need_flags, profile, record, x86_only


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
    ("signals_itself", ";restorer;leaf"), ("uses_red_zone", "")])
def test_assembly(user, program, routine, below):
    stacks = profile(user, program("tests/programs/stacks/assembly.c"), routine)
    stacks.expect(f"{MAIN}with_frame_pointer;caller;{routine}{below}")


@x86_only
def test_neither_a_stale_return_address_nor_an_ancestors_frame_is_taken_for_the_caller(
        user, program):
    stacks = profile(user, program("tests/programs/stacks/assembly.c"), "no_way_out")
    stacks.expect(r"\[truncated\];no_way_out")


@x86_only
@pytest.mark.parametrize("routine", ["finds_zero", "finds_function"])
def test_what_a_wrong_rule_finds_is_not_taken_for_a_root(user, program, routine):
    result = record(user, program("tests/programs/stacks/assembly.c"), routine)
    Stacks(user).expect(rf"\[truncated\];{routine}")
    assert "they are wrong for that code" in result.stderr


@x86_only
def test_a_coroutine_may_start_with_zero_for_its_return_address(user, program):
    stacks = profile(user, program("tests/programs/stacks/assembly.c"), "starts_coroutine")
    stacks.expect("coroutine;leaf")


@x86_only
def test_openssl(user):
    need("openssl")
    stacks = profile(user, "openssl", "speed", "-seconds", "1", "-bytes", "16384", "sha512")
    assert stacks.share(r"\[truncated\]") < 0.03, stacks.text
    assert stacks.share("__libc_start_main[^;]*;.*;EVP_Digest") > 0.8, stacks.text


@x86_only
@pytest.mark.parametrize("flags", ["-static", "-static -s", "-pie"])
def test_musl_has_no_tables_but_whole_stacks(user, flags):
    need("musl-gcc")
    build(user, f"musl-gcc -O2 {flags} $S/threads.c -o a")
    stacks = profile(user, "./a")
    assert stacks.share(r"\[truncated\]") < 0.03, stacks.text
    if flags == "-static":
        assert stacks.share("_start;libc_start_main_stage2;main;job") > 0.3, stacks.text
        assert stacks.share("__clone;start;job") > 0.3, stacks.text


@x86_only
@pytest.mark.parametrize("script, advice", [
    (f"{CC} $S/assembly.c -o a", "-fasynchronous-unwind-tables"),
    (f"{CC} $S/assembly.c -o a; objcopy -R .comment a", "debug package"),
    (f"{CC} -c -Dmain=c_main $S/assembly.c; ar r libc_main.a assembly.o;"
     "rustc -O $S/calls_c.rs -L . -l static=c_main -o a", "-C force-unwind-tables")])
def test_advice_fits_the_language(user, script, advice):
    build(user, script)
    warning = record(user, "./a", "no_way_out").stderr
    assert [each for each in ("-fasynchronous-unwind-tables", "-C force-unwind-tables", "-XX:",
                              "debug package") if each in warning] == [advice]


@x86_only
def test_an_export_without_a_size_does_not_name_the_hidden_code_behind_it(user):
    build(user, f"{CC} -s $S/assembly.c -o a -Wl,--export-dynamic-symbol=frameless")
    assert profile(user, "./a", "frameless").share(r"\[a\];frameless$") > 0.95
    assert profile(user, "./a", "pushes").count("frameless") == 0

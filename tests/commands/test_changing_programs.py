"""Programs that are deleted, replaced, contained, forked or oddly named while they are sampled."""
import os
import re

import pytest

from stacks import CC, CHAIN, Stacks, build, profile, record

TWO_BUILDS = f"{CC} $S/chain.c -o a; {CC} -DLEAF=other $S/chain.c -o b; chmod a+w a"
OTHER_CHAIN = CHAIN.replace("leaf", "other")
LIBRARY = f"{CC} -shared -fPIC $S/chain.c"


@pytest.fixture
def changing(program):
    return program("tests/programs/stacks/changing.c")


def test_deleted_while_it_runs(anyone):
    build(anyone, f"{CC} -DSPIN_MS=200 $S/chain.c -o a")
    stacks = profile(anyone, "sh", "-c",
                     "./a & until [ /proc/$!/exe -ef a ]; do :; done; rm a; wait")
    assert stacks.count(CHAIN) >= 0.95 * stacks.count(r"leaf|\[a[^;]*") > 0, stacks.text


def test_deleted_before_attaching(anyone):
    build(anyone, f"{CC} -DSPIN_MS=60000 $S/chain.c -o a")
    process = anyone.start("./a")
    (anyone.folder / "a").unlink()
    record(anyone, "sleep", "0.3", options=["-F", "2500", "-p", process.pid])
    Stacks(anyone).expect(CHAIN)


@pytest.mark.parametrize("replace", ["mv b a", "sleep 0.2; cat b > a"])
@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_replaced_between_two_runs(user, replace, flags):
    build(user, TWO_BUILDS.replace("-g ", f"-g {flags} "))
    stacks = profile(user, "sh", "-c", f"./a; {replace}; ./a")
    assert stacks.share(CHAIN) > 0.35 and stacks.share(OTHER_CHAIN) > 0.35, stacks.text


def test_overwritten_at_once_without_a_build_id(user):
    build(user, TWO_BUILDS.replace("-g ", "-g -Wl,--build-id=none ") + "\ncp a first")
    script = "cp first a; ./a; cp b a; ./a"
    stacks = profile(user, "sh", "-c", script)
    assert stacks.share(CHAIN) > 0.35 and stacks.share(OTHER_CHAIN) > 0.35, stacks.text
    record(user, "sh", "-c", script, options=["--no-embed", "-F", 2500])
    bare = Stacks(user)
    assert 0.35 < bare.share(OTHER_CHAIN) < 0.65 and "changed since the recording" in bare.warnings


def test_a_large_program_that_is_overwritten_gets_no_wrong_names(user):
    """It is too large to be copied, so the end of its first run may have no names."""
    build(user, TWO_BUILDS.replace("-g ", "-g -Wl,--build-id=none ") + "\ntruncate -s 5M a b")
    stacks = profile(user, "sh", "-c", "./a; cp b a; ./a")
    assert 0.3 < stacks.share(OTHER_CHAIN) < 0.65 and stacks.share(CHAIN) < 0.65, stacks.text


@pytest.mark.parametrize("copy", ["cp", "cp -p"])
def test_overwritten_before_the_recorder_has_seen_it(user, copy):
    build(user, TWO_BUILDS.replace("-g ", "-g -Wl,--build-id=none "))
    stacks = profile(user, "sh", "-c", f"kill -STOP $PPID; ./a; {copy} b a; kill -CONT $PPID")
    assert stacks.count("other") == 0 and stacks.count(r"\[a\]") > 0, stacks.text


def test_emptied_just_after_it_ran(user):
    build(user, TWO_BUILDS)
    stacks = profile(user, "sh", "-c", "./a; : > a")
    assert stacks.count("other") == 0 and stacks.counts


def test_rebuilt_after_the_recording(user):
    build(user, TWO_BUILDS)
    record(user, "./a")
    record(user, "./a", options=["--no-embed", "-o", "bare.data"])
    build(user, "mv b a")
    Stacks(user).expect(CHAIN)
    bare = Stacks(user, "-i", "bare.data")
    assert bare.count("other|leaf") == 0 and "changed since the recording" in bare.warnings


def test_in_a_container(root):
    build(root, f"""{CC} $S/chain.c -o a; mkdir inside; objcopy --only-keep-debug a a.debug
                    strip a; objcopy --add-gnu-debuglink=a.debug a""")
    stacks = profile(root, "unshare", "--mount", "--pid", "--fork", "sh", "-c",
                     "mount -t tmpfs none inside; cp a a.debug inside; exec inside/a")
    assert not os.listdir(root.folder / "inside")
    assert stacks.count(CHAIN) >= 0.95 * stacks.count(r"leaf|\[a\]") > 0, stacks.text


@pytest.mark.parametrize("how, script, chain", [
    ("memfd-program", f"{CC} $S/chain.c", CHAIN),
    ("memfd-library", LIBRARY, "_start;.*;main;run_library;outer;inlined;leaf"),
    ("thread", f"{CC} $S/chain.c", CHAIN),
])
def test_code_from_memory_and_exec_from_a_thread(anyone, changing, how, script, chain):
    build(anyone, f"{script} -DSPIN_MS=160 -o a")
    profile(anyone, changing, how, "./a").expect(chain)


def test_another_library_at_the_same_address(user, changing):
    build(user, f"{LIBRARY} -o a.so; {LIBRARY} -DLEAF=other -o b.so")
    first, second = record(user, changing, "libraries", "./a.so", "./b.so").stdout.split()
    assert first == second
    stacks = Stacks(user)
    for leaf in "leaf", "other":
        assert stacks.share(f"main;run_library;outer[^;]*;inlined;{leaf}") > 0.35, stacks.text


def test_fork_without_exec(user, changing):
    profile(user, changing, "fork").expect("_start;.*;main;leaf")


def test_main_thread_ends_first(user, changing):
    profile(user, changing, "thread").expect(r"(?!\[truncated).*;in_thread;leaf")


@pytest.mark.parametrize("name, shown", [
    ("a b;c", "a b:c"), ("a\nb", r"a\x0ab"), ("<b>&\udcff", r"<b>&\xff")])
def test_odd_names_of_threads_and_files(user, changing, name, shown):
    profile(user, changing, "named", name).expect("_start;.*;main;leaf")
    assert Stacks(user).text.count(f"{shown};_start;")

    build(user, f"{CC} -s $S/chain.c -o a")
    (user.folder / "a").rename(user.folder / name)
    assert profile(user, f"./{name}").share(re.escape(f"[{shown}]")) > 0.95
    assert shown.replace(":", ";") in user.uncork("report", "--quality").stdout

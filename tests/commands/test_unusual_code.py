"""Code gets its names and callers wherever it runs from."""
import pathlib
import re
import struct

import pytest

from stacks import CC, MAIN, Stacks, build, profile, record

# Until the end of its page, nothing but the one function is in the section that is moved.
BUILD = f"""echo '.section hot,"ax"; .balign 4096; .section .note.GNU-stack,""' > pad.s
    {CC} %s $S/elsewhere.c pad.s -o a
    {CC} %s -fno-omit-frame-pointer -DLIBRARY -shared -fPIC $S/elsewhere.c pad.s -o library.so"""


def build_both(user, flags=""):
    build(user, BUILD % (flags, flags))


def library_entry(user):
    """Its offset in the library, which GNU ld makes its address too."""
    return int(re.search(r"(\w+) T library_entry", user.run("nm", "library.so").stdout)[1], 16)


@pytest.mark.parametrize("flags", ["", "-no-pie", "-fuse-ld=lld", "-fuse-ld=mold"])
@pytest.mark.parametrize("place, leaf", [("moved", "own_leaf"), ("moved_library", "library_leaf")])
def test_code_that_was_copied_to_anonymous_memory(user, flags, place, leaf):
    build(user, BUILD % (flags, flags.replace("-no-pie", "")))
    profile(user, "./a", place).expect(f"{MAIN}run;{leaf}", 0.9)


def test_code_that_was_copied_before_attaching(user):
    build_both(user)
    process = user.start("./a", "moved_library", env={"REPEAT": "1"})
    assert process.stdout.readline() == "ready\n"
    user.uncork("record", "-p", process.pid, "--", "sleep", 0.3)
    Stacks(user).expect(f"{MAIN}run;library_leaf", 0.9)


def test_code_that_takes_the_place_of_an_unloaded_library_is_not_that_librarys(user):
    build_both(user)
    stacks = profile(user, "./a", "unloaded_library")
    assert stacks.count("library_leaf") == 0 and stacks.share(r"\[JIT\] tid \d+") > 0.8


def with_segment_table_last(image):
    """As BOLT and patchelf leave it."""
    start, size, count = struct.unpack_from("<Q14xHH", image, 32)
    image += bytes(-len(image) % 8)
    return image[:32] + struct.pack("<Q", len(image)) + image[40:] + image[start:][:size * count]


@pytest.mark.parametrize("options", [[], ["--no-embed"]])
@pytest.mark.parametrize("outer, flags, edit", [
    ("archive", "", with_segment_table_last), ("archive", "-Wl,--build-id=none", bytes),
    ("a", "", bytes)])
def test_an_elf_file_inside_another_file(user, outer, flags, edit, options):
    build_both(user, flags)
    before = (user.folder / "a").read_bytes() if outer == "a" else b"PK\3\4"
    before += bytes(-len(before) % 0x10000)
    (user.folder / "bundle").write_bytes(before + edit((user.folder / "library.so").read_bytes()))
    record(user, "./a", "mapped", "bundle", len(before) + library_entry(user),
           options=["-F", 2500, *options])
    Stacks(user).expect(f"{MAIN}run;library_entry;library_leaf", 0.9)
    assert f"bundle!{len(before):#x}" in user.uncork("report", "-s", "dso").stdout


def test_a_perf_map_names_the_code_of_a_file_that_is_not_elf(user):
    build_both(user, "-O0")
    content = (user.folder / "library.so").read_bytes()
    (user.folder / "App.dll").write_bytes(b"MZ" + content[2:])
    leaf = re.search(r"(\w+) t library_leaf", user.run("nm", "library.so").stdout)[1]
    done = record(user, "./a", "with_map", "App.dll", f"0x{leaf}")
    pathlib.Path(done.stdout.strip()).unlink()
    Stacks(user).expect(f"{MAIN}run;Precompiled::Method", 0.9)
    assert profile(user, "./a", "mapped", "App.dll", f"0x{leaf}").share(r"\[App.dll\]") > 0.9

"""Every instruction of every kind of PLT stub has the name of the function that it leads to."""
import re

import pytest

from handmade import Recording
from stacks import build, need, x86_only

SOURCE = """
int plain(void), taken(void);
static int chosen(void) { return 1; }
static int (*choose(void))(void) { return chosen; }
__attribute__((ifunc("choose"), visibility("hidden"))) int picked(void);
int (*take(void))(void) { return taken; }
int caller(void) { return plain() + taken() + picked(); }
"""
ARM64 = "clang --target=aarch64-linux-gnu -fuse-ld=lld"
IBT = "-fcf-protection -Wl,-z,ibtplt"


def instructions(user):
    """Maps each address to its instruction."""
    listing = user.run("llvm-objdump", "-d", "--no-show-raw-insn", "a.so").stdout
    return {int(address, 16): text
            for address, text in re.findall(r"^ *(\w+): +\t(.*)", listing, re.M)}


def stub_from(code, start):
    """The addresses from there up to the first that leaves."""
    for address in sorted(address for address in code if address >= start):
        yield address
        if re.match(r"(bnd\s+)?(jmp|call|br)", code[address]):
            return


@pytest.mark.parametrize("command", [
    *(pytest.param(f"gcc -fuse-ld={flags}", marks=x86_only) for flags in [
        "bfd", "bfd -Wl,-z,now", f"bfd {IBT}", "gold", "lld", "mold", "mold -Wl,-z,now",
        "lld -fcf-protection -Wl,-z,force-ibt", "lld -Wl,-z,retpolineplt",
        "lld -Wl,-z,retpolineplt,-z,now", "bfd -m32", f"bfd -m32 {IBT}", "gold -m32", "lld -m32",
        "mold -m32", "lld -m32 -Wl,-z,retpolineplt"]),
    ARM64, f"{ARM64} -Wl,-z,pac-plt",
    f"{ARM64} -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt",
])
def test_stubs_have_names(user, command):
    need("llvm-objdump")
    (user.folder / "a.c").write_text(SOURCE)
    build(user, f"{command} -O0 -fPIC -shared -nostdlib a.c -o a.so 2>/dev/null")
    code = instructions(user)
    listing = user.run("llvm-objdump", "--disassemble-symbols=caller", "a.so").stdout
    stubs = re.findall(r"\t(?:call.|bl)\t0x(\w+) <(?!__x86)", listing)
    segments = user.run("readelf", "-lW", "a.so").stdout
    offset, start = (int(number, 16)
                     for number in re.search(r"LOAD +(\w+) (\w+) .* R E ", segments).groups())

    recording = Recording().event()
    recording.mmap(bytes(user.folder / "a.so"), start, 0x10000, offset)
    expected = []
    targets = ["plain", "taken"] + ["(picked|choose)"] * ("aarch64" not in command)
    for stub, name in zip(stubs, targets, strict=True):
        for address in stub_from(code, int(stub, 16)):
            recording.sample(len(expected) + 1, address)
            expected.append(f"{name}@plt")
    (user.folder / "perf.data").write_bytes(recording.as_file())
    names = user.uncork("script", "-F", "ip,sym").stdout.split()[1::2]
    assert re.fullmatch(" ".join(expected), " ".join(names))

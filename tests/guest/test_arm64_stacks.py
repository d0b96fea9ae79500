"""Stacks on arm64. With -icount, a program gets the same samples however loaded the host is."""
import re
import statistics
import subprocess

import pytest

from harness import User
from qemu import ARM64, Guest, Tree, chosen_machine
from stacks import FRAME_CASES, MAIN, Stacks, profile, record

SIGNED = "-mbranch-protection=standard"
BUILDS = {
    "gcc": [],
    "gcc-signed": [SIGNED, "-fno-omit-frame-pointer"],
    "clang-signed": [SIGNED],
}
NO_TABLES = ["-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
             "-fno-omit-frame-pointer"]
BARE_BUILDS = {"gcc-bare": NO_TABLES, "clang-bare-signed": [*NO_TABLES, SIGNED]}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    tree = Tree(chosen_machine(ARM64), tmp_path_factory.mktemp("guest"))
    for name, flags in (BUILDS | BARE_BUILDS).items():
        tree.build(name, "tests/programs/stacks/frames.c", "-DSPIN_MS=30", *flags,
                   compiler=name.split("-")[0])
    tree.build("stacks", "tests/programs/stacks.c", "-fno-omit-frame-pointer")
    return tree


@pytest.fixture(scope="module")
def guest(tree):
    with Guest(tree) as guest:
        yield guest


@pytest.fixture
def host(tools, tmp_path):
    host = User(tmp_path, tools)
    yield host
    host.end_processes()


def expect_in_leaf(stacks, chain):
    """Every sample in the chain's last function has the chain, to the last one."""
    leaf = re.search(r"\w+$", chain)[0]
    whole = sum(count for stack, count in stacks.counts.items()
                if re.match(f"[^;]*;(?:{chain})(;|$)", stack))
    assert whole == stacks.count(leaf) > 50, stacks.text


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("case, chain", FRAME_CASES, ids=[case for case, _ in FRAME_CASES])
def test_frames(user, build, case, chain):
    expect_in_leaf(profile(user, build, case), chain)


@pytest.mark.parametrize("build", BUILDS)
def test_the_caller_of_a_leaf_without_tables_is_in_the_link_register(user, build):
    expect_in_leaf(profile(user, build, "calls_assembly"), MAIN + "calls_assembly;bare_leaf")


@pytest.mark.parametrize("build", BARE_BUILDS)
def test_frame_pointers_lead_back_into_code_with_tables(user, build):
    """Nothing tells whether the link register of such a leaf is stale, so one caller is lost."""
    expect_in_leaf(profile(user, build, "deep"), MAIN + "deep;(recurse;){200}leaf")


def test_the_kernels_chain_of_signed_frames_lacks_only_a_leafs_caller(user):
    record(user, "gcc-signed", "with_alloca", options=("--call-graph", "fp", "-F", "2500"))
    expect_in_leaf(Stacks(user), MAIN + "leaf")


def test_with_the_kernels_frames(root):
    root.uncork("record", "-g", "-e", "raw_syscalls:sys_enter", "stacks", "plain", "20")
    stacks = Stacks(root)
    assert stacks.count("spin") == stacks.count(MAIN + "spin;.*clock_gettime;.*el0_svc") > 5


def fetch(user, host):
    """Brings a user's recording to this machine."""
    packed = user.run("gzip", "-1", "-c", "perf.data", text=False).stdout
    (host.folder / "perf.data").write_bytes(subprocess.check_output(["gunzip"], input=packed))


def has_signed_address(host):
    """Whether the stacks hold an address in the program that has a signature in its top bits."""
    registers = host.uncork("script", "-G", "-F", "uregs").stdout.lower()
    address = statistics.mode(re.findall(r"lr:0x(\w+)", registers))
    page = int(address, 16).to_bytes(8, "little")[2:6]
    return bool(re.search(re.escape(page) + b"[^\0]\0", (host.folder / "perf.data").read_bytes()))


@pytest.mark.parametrize("build", BUILDS)
def test_raw_stacks_are_unwound_on_this_machine(user, host, tree, build):
    record(user, build, "with_alloca", options=("--no-unwind", "--no-embed", "-F", "2500"))
    fetch(user, host)
    expect_in_leaf(Stacks(host, "--symfs", tree.folder), MAIN + "with_alloca;leaf")
    assert Stacks(host).count("leaf") == 0
    assert has_signed_address(host) == ("signed" in build)


def test_an_unwound_recording_needs_no_binaries(user, host):
    record(user, "gcc-signed", "with_alloca")
    fetch(user, host)
    expect_in_leaf(Stacks(host), MAIN + "with_alloca;leaf")

"""The same-CPU read on Linux 6.1, on both processors, and under Yama."""
import os
import re
import subprocess

import pytest

from oracle import C_WAYS, CGO_WAYS, GO_WAYS, briefly, count_on_way, count_wrong
from qemu import AMD64, ARM64, Guest, Tree, chosen_machine
from stacks import SOURCES, Stacks

OBSTACLE = "could not be read beyond the kernel's copy"
ATTACH = "outer deep 100000 & uncork record -p $! sleep 0.4; kill $!"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    tree = Tree(chosen_machine(AMD64, ARM64), tmp_path_factory.mktemp("guest"))
    tree.build("outer", "tests/programs/stacks/outer.c")
    machine, outer_go = tree.machine, tree.folder / "bin/outer_go"
    compiler = " ".join(map(str, [*machine.compilers["gcc"], f"--sysroot={machine.sysroot}"]))
    subprocess.run(["go", "build", "-o", outer_go, SOURCES / "outer.go", SOURCES / "outer_cgo.go"],
                   check=True,
                   env={**os.environ, "CGO_ENABLED": "1", "GOARCH": machine.name, "CC": compiler})
    tree.add_libraries(outer_go)
    with Guest(tree) as guest:
        yield guest


@pytest.fixture
def yama(root):
    def set_scope(scope):
        root.run("sysctl", "-w", f"kernel.yama.ptrace_scope={scope}")
    yield set_scope
    set_scope(0)


def expect_most(user, way, least=0.8, *options):
    stacks = Stacks(user, *options)
    assert count_wrong(stacks) == 0, briefly(stacks)
    assert count_on_way(stacks, way) > least * sum(stacks.counts.values()), briefly(stacks)


def doctors_finding(user):
    return re.search(r"^Deep stacks +(\w+).*(?:\n +-> .*sudo sysctl (.*))?",
                     user.uncork("doctor").stdout, re.M).groups()


@pytest.mark.parametrize("mode", C_WAYS)
def test_c(user, mode):
    user.uncork("record", "outer", mode, 400)
    expect_most(user, C_WAYS[mode])


@pytest.mark.parametrize("mode, way", (GO_WAYS | CGO_WAYS).items(), ids=GO_WAYS | CGO_WAYS)
def test_go(user, mode, way):
    """Much of these programs' time goes elsewhere."""
    user.uncork("record", "outer_go", mode, 400)
    expect_most(user, way, 0.005 if mode == "allocate" else 0.2)


def test_yama_allows_a_command_and_tells_how_to_allow_a_running_process(root, user, yama):
    yama(1)
    assert OBSTACLE not in user.uncork("record", "outer", "deep", 400).stderr
    expect_most(user, C_WAYS["deep"])
    refused = user.shell(ATTACH).stderr
    assert refused.count(OBSTACLE) == 1 and "Yama" in refused
    assert count_on_way(Stacks(user), ".*LEAF") == 0

    verdict, setting = doctors_finding(user)
    assert verdict == "limited" and setting in refused and doctors_finding(root)[0] == "yes"
    root.run("sysctl", "-w", setting)
    assert OBSTACLE not in user.shell(ATTACH).stderr and doctors_finding(user)[0] == "yes"
    expect_most(user, C_WAYS["deep"])


def test_all_cpus(root):
    root.uncork("record", "-a", "outer", "deep", 400)
    expect_most(root, C_WAYS["deep"], 0.8, "--comms", "outer")

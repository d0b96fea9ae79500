"""Python's frames on Linux 6.1, on both processors, on all CPUs, and under Yama."""
import re
import shutil

import pytest

from pythons import PROGRAMS
from qemu import AMD64, ARM64, Guest, Tree, chosen_machine
from stacks import Stacks

DEDUPE = r"<module> \(app.py\);work \(app.py\);dedupe \(app.py\)"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    tree = Tree(chosen_machine(AMD64, ARM64), tmp_path_factory.mktemp("guest"))
    tree.add_python()
    for name in "app.py", "waits.py":
        shutil.copy(PROGRAMS / name, tree.folder)
    with Guest(tree) as guest:
        guest.run("python3 -c 'import os; os.urandom(1)'")  # the first time, that is slow
        yield guest


def expect_app(user, *options):
    stacks = Stacks(user, *options)
    assert stacks.share(DEDUPE) > 0.5 and stacks.count(r"pack \(app.py\);deflate") > 0, stacks.text
    assert stacks.count(r"dedupe \(app.py\);(.*;)?deflate") == 0


def test_a_command(user):
    user.uncork("record", "python3", "/app.py", 0.4)
    expect_app(user)


def test_the_gil(anyone):
    anyone.uncork("record", "--off-cpu", "python3", "/waits.py")
    assert Stacks(anyone).count(r"competes \(waits.py\);.*;\[waiting for the GIL\]") > 100_000


def test_all_cpus(root):
    root.uncork("record", "-a", "python3", "/app.py", 0.4)
    expect_app(root, "--comms", "python3")
    text = root.shell("python3 /app.py 100 & sleep 0.1; "
                      "uncork top -a -z -d 0.2 --updates 3; kill $!").stdout
    rows = re.findall(r"([\d.]+)% .*\[\.\] (.*)", text.rstrip().split("\n\n")[-1])
    shares = {name: float(share) for share, name in rows}
    assert shares["dedupe"] > 10 * shares.get("[unknown Python]", 1), text


def test_yama_leaves_a_running_process_its_native_frames(root, user):
    root.run("sysctl", "-w", "kernel.yama.ptrace_scope=1")
    said = user.shell("python3 /app.py 100 & sleep 0.1; uncork record -p $! sleep 0.1; kill $!")
    root.run("sysctl", "-w", "kernel.yama.ptrace_scope=0")
    assert "gets only native stacks: Yama" in said.stderr
    assert Stacks(user).share("_PyEval_EvalFrameDefault") > 0.9

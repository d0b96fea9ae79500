"""What a shared machine rules out, in a QEMU guest with Debian's older kernel."""
import re

import pytest

from counting import json_lines
from qemu import AMD64, ARM64, Guest, Tree, chosen_machine
from stacks import Stacks

CPU1 = "/sys/devices/system/cpu/cpu1/online"
# On the clock of a loaded host, most of the timer's interrupts never come.
FEW = 3


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    tree = Tree(chosen_machine(AMD64, ARM64), tmp_path_factory.mktemp("guest"))
    tree.add("lib/modules/**/loop.ko")
    tree.build("stacks", "tests/programs/stacks.c")
    # QEMU 7.2 cannot start a second x86 CPU while it counts instructions.
    with Guest(tree, cpus=2, shift=None if tree.machine is AMD64 else 3) as guest:
        yield guest


def test_the_kernel_is_the_older_one(root):
    assert root.run("uname", "-r").stdout.startswith("6.1.")


def test_everything_is_sampled_with_what_already_ran(root):
    root.shell("taskset 1 stacks plain 600000 & sleep 1; uncork record -F 200 -a sleep 2; kill $!")
    stacks = Stacks(root)
    assert stacks.count("_start;.*;main;spin") > 0.9 * stacks.count("spin") > FEW
    assert stacks.count("do_idle") > 0


def test_one_cpu_is_sampled_alone(root):
    root.shell("uncork record -F 200 -C 0 taskset 1 stacks plain 999")
    text = root.uncork("script", "-G", "-F", "comm,cpu").stdout
    assert set(re.findall(r"\[\d+\]", text)) == {"[000]"}
    assert text.count("stacks") > FEW


@pytest.mark.parametrize("kind", ["-g", "--overwrite"])
def test_both_kinds_of_ring_outlast_a_cpu_that_goes_offline(root, kind):
    root.uncork("record", kind, "-F", "200", "-a", "sh", "-c",
                f"taskset 2 stacks plain 300; echo 0 >{CPU1}; stacks buffer 300; echo 1 >{CPU1}")
    text = root.uncork("script", "-G", "-F", "comm,cpu").stdout
    assert set(re.findall(r"stacks \[(\d+)\]", text)) == {"000", "001"}


def test_a_cpu_that_goes_offline_keeps_its_count(root):
    done = root.uncork("stat", "-j", "-a", "-A", "-e", "cpu-clock", "sh", "-c",
                       f"sleep 0.5; echo 0 >{CPU1}; sleep 1")
    stays, goes = (float(row["counter-value"]) for row in json_lines(done.stderr))
    assert 500 <= goes <= stays - 900


def test_top_watches_every_cpu(root):
    shown = root.shell("stacks plain 600000 & uncork top -F 200 -d 1 --updates 2; kill $!").stdout
    assert re.search(r"% +stacks +\[\.\] spin", shown)


def test_a_modules_frames_have_names(root):
    root.shell("insmod /bin/loop.ko; dd if=/dev/zero of=disk bs=1M count=1; "
               "losetup /dev/loop0 disk; "
               "uncork record -e block:block_rq_issue -g -a dd if=/dev/loop0 of=/dev/null")
    assert re.search(r"loop_queue_rq\+0x\w+ \(\[loop\]\)", root.uncork("script").stdout)

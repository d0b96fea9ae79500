"""What a shared machine rules out, in a QEMU guest with Debian's older kernel."""
import re

import pytest

from counting import json_lines
from qemu import AMD64, ARM64, Guest, Tree, chosen_machine
from stacks import Stacks

CPU1 = "/sys/devices/system/cpu/cpu1/online"
# On the clock of a loaded host, most of the timer's interrupts never come.
FEW = 3
# With two CPUs that take turns, QEMU's cycle counter overflows in storms, under perf as well.
CLOCK = "-e cpu-clock -F 200"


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
    root.shell("taskset 1 stacks plain 600000 & sleep 1; "
               f"uncork record {CLOCK} -a sleep 2; kill $!")
    stacks = Stacks(root)
    assert stacks.count("_start;.*;main;spin") > 0.9 * stacks.count("spin") > FEW
    assert stacks.count("do_idle") > 0


def test_one_cpu_is_sampled_alone(root):
    root.shell(f"uncork record {CLOCK} -C 0 taskset 1 stacks plain 999")
    text = root.uncork("script", "-G", "-F", "comm,cpu").stdout
    assert set(re.findall(r"\[\d+\]", text)) == {"[000]"}
    assert text.count("stacks") > FEW


@pytest.mark.parametrize("kind", ["-g", "--overwrite"])
def test_both_kinds_of_ring_outlast_a_cpu_that_goes_offline(root, kind):
    root.uncork("record", kind, *CLOCK.split(), "-a", "sh", "-c",
                f"taskset 2 stacks plain 300; echo 0 >{CPU1}; stacks buffer 300; echo 1 >{CPU1}")
    text = root.uncork("script", "-G", "-F", "comm,cpu").stdout
    assert set(re.findall(r"stacks \[(\d+)\]", text)) == {"000", "001"}


def test_a_cpu_that_goes_offline_keeps_its_count(root):
    done = root.uncork("stat", "-j", "-a", "-A", "-e", "cpu-clock", "sh", "-c",
                       f"sleep 0.5; echo 0 >{CPU1}; sleep 1")
    stays, goes = (float(row["counter-value"]) for row in json_lines(done.stderr))
    assert 500 <= goes <= stays - 900


def test_top_watches_every_cpu(root):
    done = root.shell(f"stacks plain 600000 & uncork top {CLOCK} -d 1 --updates 2; kill $!")
    assert re.search(r"% +stacks +\[\.\] spin", done.stdout)


def test_a_modules_frames_have_names(root):
    root.shell("insmod /bin/loop.ko; dd if=/dev/zero of=disk bs=1M count=1; "
               "losetup /dev/loop0 disk; "
               "uncork record -e block:block_rq_issue -g -a dd if=/dev/loop0 of=/dev/null")
    assert re.search(r"loop_queue_rq\+0x\w+ \(\[loop\]\)", root.uncork("script").stdout)


@pytest.mark.parametrize("event", ["page-faults", "mem:4096:w"])
def test_a_function_is_a_region_without_counts_on_this_older_kernel(anyone, event):
    said = anyone.uncork("stat", "-e", event, "--region-fn", "spin", "stacks", "plain", 1).stderr
    assert "takes Linux 6.12" in said and re.search(r"spin.*\b1 call", said), said

"""What a shared machine rules out, in a QEMU guest with Debian's older kernel."""
import os
import pathlib
import re
import shutil
import subprocess

import pytest

from harness import BUILD, SANITIZED

GUEST = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache"),
                     "uncork-guest")
STEPS = {
    "all": "taskset 1 stacks plain 600000 & sleep 1; uncork record -F 200 -a sleep 2; "
           "uncork export --format folded; kill $!",
    "one cpu": "uncork record -F 200 -C 0 taskset 1 stacks plain 999; uncork script -G -F comm,cpu",
    "offline": "cpu=/sys/devices/system/cpu/cpu1/online; for kind in -g --overwrite; do "
               "uncork record $kind -F 200 -a sh -c \"taskset 2 stacks plain 300; echo 0 >$cpu; "
               "stacks buffer 300; echo 1 >$cpu\"; uncork script -G -F comm,cpu | sort -u; done",
    "top": "stacks plain 600000 & uncork top -F 200 -d 1 --updates 2; kill $!",
    "module": "insmod /loop.ko; dd if=/dev/zero of=/disk bs=1M count=1; losetup /dev/loop0 /disk; "
              "uncork record -e block:block_rq_issue -g -a dd if=/dev/loop0 of=/dev/null; "
              "uncork script",
    "user": "echo 2 >/proc/sys/kernel/perf_event_paranoid; "
            "su nobody -c 'uncork record -o /tmp/u stacks buffer 900; uncork export -i /tmp/u'",
    "forbidden": "echo 3 >/proc/sys/kernel/perf_event_paranoid; "
                 "su nobody -c 'uncork record -o /tmp/u true'",
}
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /tmp /etc; chmod 777 /tmp; chmod 755 /
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
echo nobody:x:65534:65534::/:/bin/sh >/etc/passwd
"""


def install(program, tree):
    shutil.copy(program, tree / "bin")
    for library in re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", program], text=True)):
        (tree / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, tree / library[1:])


@pytest.fixture(scope="module")
def printed(program, tmp_path_factory):
    """Boots once, and returns what each step printed."""
    if not os.environ.get("UNCORK_GUEST") or SANITIZED:
        pytest.skip("boots a QEMU guest: run 'make test-guest'")
    tree = tmp_path_factory.mktemp("guest")
    (tree / "bin").mkdir()
    shutil.copy(GUEST / "bin/busybox", tree / "bin")
    shutil.copy(next(GUEST.rglob("loop.ko")), tree)
    for each in BUILD / "uncork", program("tests/programs/stacks.c"):
        install(each, tree)
    steps = "".join(f"echo '@@{name}'; {{ {step}; }} 2>&1 | cat\n" for name, step in STEPS.items())
    (tree / "init").write_text(f"{INIT}{steps}poweroff -f\n")
    (tree / "init").chmod(0o755)
    subprocess.run("find . | cpio --quiet -o -H newc >../initrd", shell=True, cwd=tree, check=True)
    console = subprocess.check_output(
        ["qemu-system-x86_64", "-m", "1024", "-smp", "2", "-nographic", "-nic", "none",
         "-no-reboot", "-kernel", next(GUEST.glob("boot/vmlinuz-*")),
         "-initrd", tree.parent / "initrd", "-append", "console=ttyS0 quiet panic=-1"],
        stdin=subprocess.DEVNULL, text=True, errors="replace", timeout=600)
    return dict(step.split("\n", 1) for step in console.split("@@")[1:])


def samples(text, pattern):
    return sum(int(count) for count in re.findall(rf"^{pattern}.* (\d+)$", text, re.M))


def test_everything_is_sampled_with_what_already_ran(printed):
    text = printed["all"]
    assert samples(text, "stacks;_start;.*;main;spin") > 0.9 * samples(text, "stacks;") > 100
    assert samples(text, "swapper;.*do_idle") > 0


def test_one_cpu_is_sampled_alone(printed):
    assert set(re.findall(r"\[\d+\]", printed["one cpu"])) == {"[000]"}
    assert printed["one cpu"].count("stacks") > 50


def test_both_kinds_of_ring_outlast_a_cpu_that_goes_offline(printed):
    assert printed["offline"].count("stacks [001]") == printed["offline"].count("stacks [000]") == 2


def test_top_watches_every_cpu(printed):
    assert re.search(r"% +stacks +\[\.\] spin", printed["top"])


def test_a_modules_frames_have_names(printed):
    assert re.search(r"loop_queue_rq\+0x\w+ \(\[loop\]\)", printed["module"])


def test_an_ordinary_user_gets_whole_stacks(printed):
    assert samples(printed["user"], "stacks;_start;.*;under_buffer;spin") > 0.8 * samples(
        printed["user"], "stacks;") > 100


def test_a_forbidden_recording_names_the_remedy(printed):
    assert "perf_event_paranoid" in printed["forbidden"]

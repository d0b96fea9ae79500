"""What perf stores in ways of its own: its waits, and the kernel's modules."""
import csv
import io
import pathlib
import re

import pytest

from counting import machine
from handmade import (CALLCHAIN, CPU, IDENTIFIER, IN_USER, KERNEL, RAW, SAMPLE_TIMES, USER, USUAL,
                      Recording)
from views import folded

MS = 10**6
START = 1000 * 10**9
SUM_TIME = 2**64 - 2**32
BUILD_IDS = 2
TEXT, MODULES = 0xffffffff81000000, 0xffffffffc0000000


def save(user, recording):
    (user.folder / "perf.data").write_bytes(recording.as_file())


def running_job(wait_fields, order="<"):
    """10 ms of samples in process 10, whose second thread is 11."""
    made = Recording(order).event(0, USUAL | CPU | IDENTIFIER | CALLCHAIN, [1])
    made.event(10, USUAL | CPU | IDENTIFIER | wait_fields, [2]).name_events("cpu-clock",
                                                                            "offcpu-time")
    made.features[SAMPLE_TIMES] = made.pack("QQ", START, SUM_TIME)
    made.comm(b"job")
    made.sideband(3, made.pack("ii", 10, 11) + b"helper\0", 0)
    for number, name in enumerate([b"run", b"long", b"short", b"main"], 1):
        made.mmap(b"/missing/" + name, 0x1000 * number)
    for step in range(10):
        made.sample(START + step * MS, id=1, period=MS, chain=[IN_USER, 0x1100])
    return made


def add_raw_wait(made, time, length, chain, ids=(10, 11), misc=USER):
    """As perf 6.16 lays it out. The sample's own thread and address are another task's."""
    raw = made.pack(f"{len(chain) + 5}Q", ids[1] << 32 | ids[0], length, len(chain) + 1, IN_USER,
                    *chain, 1)
    made.sample(time, ip=TEXT, tid=77, id=2, misc=misc, raw=raw)


def newer_file(order="<", direct_ids=(10, 11)):
    made = running_job(RAW, order)
    add_raw_wait(made, START + 900 * MS, 800 * MS, [0x2100, 0x4100], direct_ids, KERNEL)
    add_raw_wait(made, SUM_TIME, 300 * MS, [0x3100, 0x4100])
    return made


def older_file():
    made = running_job(CALLCHAIN)
    for time, (length, ip) in enumerate([(800 * MS, 0x2100), (300 * MS, 0x3100)], SUM_TIME):
        made.sample(time, ip, pid=10, tid=11, id=2, period=length, chain=[IN_USER, ip, 0x4100])
    return made


FILES = {"6.16": newer_file(), "big-endian": newer_file(">"), "6.12": older_file(),
         "ids exchanged": newer_file(direct_ids=(11, 10))}


@pytest.mark.parametrize("kind", FILES)
def test_perfs_waits_have_their_threads_stacks_and_lengths(user, kind):
    save(user, FILES[kind])
    waits = {"helper;[main];[long];[sleeping]": 800000, "helper;[main];[short];[sleeping]": 300000}
    assert folded(user) == {"job;[run]": 10000, **waits}
    assert folded(user, "--tid", 11, "--pid", 10) == waits
    assert user.uncork("script").stdout.count("(/missing/main)") == 2


@pytest.mark.parametrize("kind, seconds", [("6.16", 0.9), ("6.12", 0.009)])
def test_a_sum_of_waits_has_no_time(user, kind, seconds):
    save(user, FILES[kind])
    rows = csv.DictReader(io.StringIO(user.uncork("export", "--format", "csv").stdout))
    times = [int(row["time"]) for row in rows]
    assert (max(times) - min(times)) / 1e6 == pytest.approx(seconds, abs=1e-5)
    duration = re.search(r"sample duration : *(\S+)", user.uncork("script", "--header").stdout)
    assert float(duration[1]) == seconds * 1000
    first_half = {"6.16": {"job;[run]": 10000, "helper;[main];[long];[sleeping]": 350000},
                  "6.12": {"job;[run]": 5000}}
    assert folded(user, "--time", "50%") == first_half[kind]


def test_waits_of_perfs_without_a_stack_with_a_cut_one_and_damaged(user):
    made = running_job(RAW)
    add_raw_wait(made, SUM_TIME, MS, [])
    add_raw_wait(made, SUM_TIME + 1, 2 * MS, [0x2100] * 32)
    save(user, made)
    expected = {"job;[run]": 10000, "helper;[unattributed];[sleeping]": 1000,
                "helper;[truncated]" + ";[long]" * 32 + ";[sleeping]": 2000}
    assert folded(user) == expected
    made.sample(SUM_TIME + 2, id=2, raw=made.pack("3Q", 10 << 32 | 10, MS, 2**60))
    save(user, made)
    assert folded(user, status=1) == expected


def kernel_recording(modules, addresses):
    made = Recording().event()
    made.mmap(b"[kernel.kallsyms]_text", TEXT, 0x1000000, TEXT, tid=-1, misc=KERNEL)
    for path, start, size in modules:
        made.mmap(path, MODULES + start, size, tid=-1, misc=KERNEL)
    for time, address in enumerate(addresses, 1):
        made.sample(time, address, misc=KERNEL)
    return made


def binaries_in_script(user, tool="uncork"):
    return re.findall(r"\((.*)\)", user.run(tool, "script", "-F", "ip,dso").stdout)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2), (2, 0, 1)])
def test_a_module_ends_where_the_next_starts(user, order):
    modules = [(b"[ext4]", 0, 0x110000), (b"[nvme]", 0x80000, 0x10000), (b"[kvm]", 0x88000, 0x1000)]
    offsets = 0x7ffff, 0x80000, 0x87fff, 0x88000, 0x89000, 0x100000
    save(user, kernel_recording([modules[i] for i in order], [MODULES + at for at in offsets]))
    assert binaries_in_script(user) == ["[ext4]", "[nvme]", "[nvme]", "[kvm]"] + ["[unknown]"] * 2


def test_an_appended_run_has_modules_of_its_own(user):
    made = kernel_recording([(b"[nvme]", 0x80000, 0x10000)], [MODULES + 0x80000])
    made.own(1)
    made.mmap(b"[ext4]", MODULES, 0x90000, tid=-1, misc=KERNEL)
    made.sample(1, MODULES + 0x80000, misc=KERNEL)
    save(user, made)
    assert binaries_in_script(user) == ["[nvme]", "[ext4]"]


def test_record_stores_modules_that_do_not_overlap(root):
    listing = f"nvme 65536 0 - Live {MODULES + 0x80000:#x}\next4 1114112 1 - Live {MODULES:#x} (E)"
    env = machine(root, {"/proc/modules": listing}, real_proc=False)
    for entry in pathlib.Path("/proc").iterdir():
        if entry.name != "modules":
            pathlib.Path(env["UNCORK_HOST_ROOT"], "proc", entry.name).symlink_to(entry)
    root.uncork("record", "-e", "cpu-clock", "true", env=env)
    maps = root.uncork("script", "--show-mmap-events").stdout
    assert re.findall(r"\[0xffffffffc\w+\((\w+)\) .* (\[\w+\])$", maps, re.M) == \
        [("0x80000", "[ext4]"), ("0x10000", "[nvme]")]


@pytest.mark.parametrize("listed, expected", [
    ([], ["[kernel.kallsyms]", "[kvm]", "[snd_hda]"]),
    (["/new/snd-hda.ko.xz", "/usr/lib/debug/boot/vmlinux-6.1.0"],
     ["/usr/lib/debug/boot/vmlinux-6.1.0", "[kvm]", "/new/snd-hda.ko.xz"]),
    (["[kernel.kallsyms]", "/lib/modules/6/kvm.ko"],
     ["[kernel.kallsyms]", "/lib/modules/6/kvm.ko", "[snd_hda]"])])
def test_script_names_the_kernel_and_modules_as_perf_does(user, peer, listed, expected):
    modules = [(b"/lib/modules/6/kvm.ko", 0, 0x1000), (b"/lib/snd-hda.ko.xz", 0x1000, 0x1000)]
    made = kernel_recording(modules, [TEXT + 1, MODULES + 1, MODULES + 0x1001])
    if listed:
        made.features[BUILD_IDS] = b"".join(
            made.pack("IHHi24s60s", 0, KERNEL, 96, -1, bytes([number]) * 20, path.encode())
            for number, path in enumerate(listed, 1))
    save(user, made)
    assert binaries_in_script(user) == expected == binaries_in_script(user, peer("perf-6.12"))
    assert set(folded(user)) == {":10;[kernel.kallsyms]", ":10;[kvm]", ":10;[snd_hda]"}

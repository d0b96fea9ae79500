"""Root asks the running kernel for single names. They must be those that its whole list gives."""
import collections
import os
import re
import shutil

import pytest

from handmade import KERNEL, Recording
from recordings import sample_lines

HOSTNAME, OS_RELEASE = 3, 4
FIELDS = "ip,sym,symoff"


def symbols_by_address():
    names = collections.defaultdict(list)
    with open("/proc/kallsyms") as kallsyms:
        for address, kind, name, *_ in map(str.split, kallsyms):
            if kind in "tTwW":
                names[int(address, 16)].append(name)
    return names


@pytest.fixture
def sampled_kernel(root):
    """Saves a recording of this kernel at another address: of both ends of each function with
    several names, and of one in a hundred others. Returns what `script` should print."""
    names = symbols_by_address()
    places = {name: address for address in names for name in names[address]}
    if not places.get("_stext") or "_etext" not in places:
        pytest.skip("the kernel hides its addresses")
    starts = sorted(start for start in names if places["_stext"] <= start <= places["_etext"])
    moved = places["_stext"] - 0x200000
    recording = Recording().event()
    recording.text_feature(HOSTNAME, os.uname().nodename.encode())
    recording.text_feature(OS_RELEASE, os.uname().release.encode())
    recording.mmap(b"[kernel.kallsyms]_stext", moved, starts[-1] - starts[0], moved, tid=-1,
                   misc=KERNEL)
    for number, (start, end) in enumerate(zip(starts, starts[1:])):
        if len(names[start]) > 1 or number % 100 == 0:
            for ip in start, min(end - 1, start + 4096):
                recording.sample(number + 1, ip - starts[0] + moved, misc=KERNEL)
    (root.folder / "perf.data").write_bytes(recording.as_file())
    lines = sample_lines(root, "uncork", "--kallsyms", "/proc/kallsyms", fields=FIELDS)
    assert len(lines) > 200 and not any("[unknown]" in line for line in lines)
    return lines


def traced(root, *flags, view=("script", "-F", FIELDS)):
    """Returns what uncork printed, and its system calls."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    # LeakSanitizer cannot work under a tracer.
    done = root.run("strace", "-f", "-o", "calls", "-e", "trace=bpf,openat,sched_setscheduler",
                    *flags, "uncork", *view, env={"LSAN_OPTIONS": "detect_leaks=0"})
    return list(map(str.split, done.stdout.splitlines())), (root.folder / "calls").read_text()


def skip_unless_asked(root):
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 16):
        pytest.skip("before Linux 6.16, uncork reads the whole list")
    if not os.path.exists("/sys/kernel/btf/vmlinux"):
        pytest.skip("the kernel has no BTF")
    if not re.search(r"BPF_PROG_TYPE_SYSCALL.*= \d+", traced(root)[1]):
        pytest.skip("root may not load BPF programs here")


def test_every_view_has_the_names_of_the_whole_list(root, sampled_kernel):
    assert sample_lines(root, "uncork", fields=FIELDS) == sampled_kernel
    for view in ["export"], ["report", "--stdio"]:
        assert (root.uncork(*view).stdout ==
                root.uncork(*view, "--kallsyms", "/proc/kallsyms").stdout)


def test_the_whole_list_is_not_read_and_a_function_is_asked_for_once(root, sampled_kernel):
    skip_unless_asked(root)
    lines, calls = traced(root)
    assert lines == sampled_kernel
    assert '"/proc/kallsyms"' not in calls
    starts = {int(ip, 16) - int(name.rpartition("+")[2], 16) for ip, name in lines}
    assert calls.count("BPF_PROG_TEST_RUN") == len(starts)


def test_the_names_stay_the_same_whichever_question_fails(root, sampled_kernel):
    skip_unless_asked(root)
    for number in [*range(1, 13), 200]:
        lines, calls = traced(root, "-e", f"inject=bpf:error=ENOMEM:when={number}")
        assert "INJECTED" in calls and '"/proc/kallsyms"' in calls
        assert lines == sampled_kernel


def test_a_reader_under_a_filter_calls_no_bpf(root, sampled_kernel):
    lines, calls = traced(root, "--seccomp-bpf")
    assert lines == sampled_kernel
    assert "bpf(" not in calls
    calls = traced(root, "--seccomp-bpf", view=["export"])[1]
    assert "bpf(" not in calls and "sched_setscheduler(" not in calls


def test_a_reader_is_told_no_address_that_the_list_hides(root, sampled_kernel):
    blind = "setpriv", "--bounding-set", "-syslog"
    if int(root.run(*blind, "grep", "-m1", " _stext$", "/proc/kallsyms").stdout.split()[0], 16):
        pytest.skip("the kernel shows its addresses to everyone")
    done = root.run(*blind, "uncork", "script", "-F", "ip,sym")
    assert set(done.stdout.split()[1::2]) == {"[unknown]"} and "--kallsyms" in done.stderr

"""The running kernel's names are those of /proc/kallsyms, with perf's choice among aliases."""
import collections
import os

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


def test_every_view_has_the_names_of_the_whole_list(root, sampled_kernel):
    assert sample_lines(root, "uncork", fields=FIELDS) == sampled_kernel
    for view in ["export"], ["report", "--stdio"]:
        assert (root.uncork(*view).stdout ==
                root.uncork(*view, "--kallsyms", "/proc/kallsyms").stdout)


@pytest.mark.parametrize("flags", [[], ["--no-embed"]])
def test_a_function_with_several_names_has_the_one_that_perf_shows(root, peer, flags):
    """A system call without arguments is also its own twin for 32-bit programs."""
    root.uncork("record", "-F", 10000, *flags, "python3", "-c",
                "import os\nfor _ in range(100000): os.sched_yield(), os.getppid()")
    symbols = symbols_by_address()
    aliased = {name for names in symbols.values() if len(names) > 1 for name in names}

    def kernel_frames(tool):
        """Not those where a symbol starts: uncork names a caller by the byte before."""
        lines = root.run(tool, "script", "--no-inline", "-F", "ip,sym,dso").stdout.splitlines()
        frames = {tuple(line.split()[:2]) for line in lines if "[kernel.kallsyms]" in line}
        return {(address, name) for address, name in frames if int(address, 16) not in symbols}

    ours = kernel_frames("uncork")
    if any(name.endswith("sys_sched_yield") for name in aliased):
        assert aliased & {name for _, name in ours}
    assert ours == kernel_frames(peer("perf-6.12"))


def test_a_reader_is_told_no_address_that_the_list_hides(root, sampled_kernel):
    blind = "setpriv", "--bounding-set", "-syslog"
    if int(root.run(*blind, "grep", "-m1", " _stext$", "/proc/kallsyms").stdout.split()[0], 16):
        pytest.skip("the kernel shows its addresses to everyone")
    done = root.run(*blind, "uncork", "script", "-F", "ip,sym")
    assert set(done.stdout.split()[1::2]) == {"[unknown]"} and "--kallsyms" in done.stderr

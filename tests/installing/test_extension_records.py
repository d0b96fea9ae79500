"""Every version of uncork's own records, spelt out from docs/format.md.

These bytes stand for users' old recordings: add to them for a new version, and never change them.
"""
import struct
import subprocess

import pytest

from handmade import CALLCHAIN, IN_USER, USUAL, Recording
from handmade_waits import BLAME, with_blame
from marking import INCLUDE
from recordings import folded, folded_whole, stored_records
from waiting import blame, waits

RUN_START, FEATURE, NAMES, RUN_END, REGIONS, UNSAMPLED, WARNING = 1, 2, 3, 4, 8, 9, 10
NOTICE, DURATION = 11, 12
COMMANDS = 30
SPELT_OUT = {(kind, 1) for kind in (RUN_START, FEATURE, NAMES, RUN_END, REGIONS, UNSAMPLED)}
SPELT_OUT |= {(WARNING, 1), (NAMES, 2)}
SPELT_OUT |= {(NOTICE, 1), (DURATION, 1), (COMMANDS, 1)}
HEAP = 13
SPELT_OUT |= {(HEAP, 1), (BLAME, 1)}
MAGIC = b"\0uncork\0"

NAMES_1 = (
    b"\x05main\0_Z5parsev\0peek\0app.cc\0peek.h\0"  # five strings
    b"\x01"                                        # one binary:
    b"\x00/gone/app\0\x00\x00\x00\x00\x00\x00"     # a file, with no build id, inode or base
    b"\x00\x80\x02\x10\x02"                        # at 0x100, 16 bytes into its function, 2 frames:
    b"\x03\x05\x07" b"\x02\x04\xac\x02"            # peek at peek.h:7, in parse at app.cc:300
    b"\x00\xff\x03\x1f\x01" b"\x01\x04\x2a"        # at 0x1ff, main at app.cc:42
)
NAMES_2 = (
    b"\x07helper\0a.c\0b.c\0_ZN1a3sum17h0123456789abcdefE\0sum<u8>\0sum<u16>\0twin other\0"
    b"\x01\x00/gone/app\0\x00\x00\x00\x00\x00\x00"
    b"\x04"                                    # four definitions:
    b"\x02\x02\x07\x01\x00\x00"                # local, at a.c:7:1
    b"\x03\x03\x00\x00\x00\x07"                # a local symbol of b.c, folded with two others
    b"\x01\x00\x00\x00\x05\x00"                # global, with the source's name sum<u8>
    b"\x01\x00\x00\x00\x06\x00"                # and sum<u16>
    b"\x00\x01\x00\x01" b"\x01\x00\x00\x01"    # at 1, helper, by the first definition
    b"\x00\x02\x00\x01" b"\x01\x00\x00\x02"
    b"\x00\x03\x00\x01" b"\x04\x00\x00\x03"
    b"\x00\x04\x00\x01" b"\x04\x00\x00\x04"
)
REGIONS_1 = (
    b"\x00\x0a\x0a\xe8\x07"  # thread 10 of process 10, from 1000 ns on
    b"\x01request\0\x01decode\0"
    b"\x03\x64"              # request begins at 1100
    b"\x04\x64"              # decode begins at 1200
    b"\x02\x64" b"\x02\x64"  # they end at 1300 and 1400
)
UNSAMPLED_1 = (
    b"\x00\x64"                          # the first event lacks samples of 100 ns
    b"\x00\x0a\x0aapp\0"                 # thread 10 of process 10:
    b"\x01\xe8\x07\xf4\x03\x05"          # from 1000 on, for 500 ns, five in the kernel
    b"\x00\x0a\xff\xff\xff\xff\x0fcc\0"  # ended tasks of process 10:
    b"\x02\xb8\x17\x00\x03"              # at 3000, three for another reason
)
COMMANDS_1 = (
    b"\x0a\x00\x05app --early\0"       # process 10 without a known parent, read at 5 ns
    b"\x0a\x01\xe8\x07app -n 3 ***\0"  # and again at 1000 ns, as the child of process 1
)
HEAP_1 = (
    b"\x04\xd0\x0f\x00\x00"          # the file begins at 1000
    b"\x00\x00\x02\x64\x64"          # block 1, of 100 bytes, is there by then
    b"\x00\xc8\x01\x02\x50\x50"      # at 1100, block 2 of 80 bytes
    b"\x00\xc8\x01\x02\x07\x07"      # at 1200, block 3 of 7 bytes
    b"\x01\xc8\x01\x01\x1e"          # at 1300, 30 bytes of block 2 are freed
    b"\x02\xc8\x01\x02\x07"          # at 1400, the process of block 3 ends
    b"\x03\x00\x05\x7f"              # 127 bytes are resident
    b"\x05\xc8\x01\x00\x00"          # the file ends at 1500
    b"\x01\xc8\x01\x02\x64"          # too late, block 1 is freed
)


def zstd_frame(content):
    """One block, stored as it is."""
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(content)]) + \
        (len(content) << 3 | 1).to_bytes(3, "little") + content


def add_message(recording, kind, content=b"", version=1, part_size=1000):
    for offset in range(0, len(content) or 1, part_size):
        part = content[offset:offset + part_size]
        recording.record(65, MAGIC + recording.pack("HHIII", kind, version, len(content), offset,
                                                    len(part)) + part)


def version_1(order="<", names_version=1, finished=True):
    recording = Recording(order).event(fields=USUAL | CALLCHAIN)
    add_message(recording, RUN_START)
    add_message(recording, FEATURE, recording.pack("QI", 3, 8) + b"elder\0\0\0")  # the host's name
    recording.comm(b"app")
    recording.mmap(b"/gone/app")
    add_message(recording, REGIONS, REGIONS_1)
    for time in 1050, 1150, 1250:
        recording.sample(time, 0x1100, chain=(IN_USER, 0x1100, 0x1200))
    for reason in range(1, 11):
        recording.sample(2000 + reason, 0x1100, chain=(IN_USER, 0x1100, 0xc00 + reason))
    add_message(recording, NAMES, zstd_frame(NAMES_1), names_version, part_size=40)
    if finished:
        add_message(recording, RUN_END)
    return recording


def store(user, content):
    user.shell("cat >perf.data", input=content, text=False)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_version_1(user, order, form):
    store(user, form(version_1(order)))
    whole = "app", "main", "parse", "peek"
    assert folded(user) == {whole: 3, ("app", "[truncated]", "parse", "peek"): 10}
    assert folded(user, "--region", "request") == {whole: 2}
    assert folded(user, "--region", "decode") == {whole: 1}
    done = user.uncork("script", "--header", "-F", "ip,sym,symoff,srcline")
    assert done.stderr.count("\n") == 1 and "76.9% of the stacks" in done.stderr
    for fact in "hostname : elder", "peek.h:7", "app.cc:300", "app.cc:42", "parse+0x10":
        assert fact in done.stdout


def test_warnings_version_1(user):
    recording = version_1()
    for text in b"it rained", b"it rained", b"\x1b[2J":
        add_message(recording, WARNING, text)
    store(user, recording.as_file())
    assert user.uncork("report").stderr.splitlines()[:2] == [
        "uncork: warning: it rained", "uncork: warning: \\x1b[2J"]


@pytest.mark.parametrize("order", "<>")
def test_time_without_samples_version_1(user, order):
    recording = version_1(order)
    add_message(recording, UNSAMPLED, UNSAMPLED_1)
    store(user, recording.as_file())
    kernel = "app", "[kernel]"
    assert folded_whole(user) - folded(user) == {kernel: 5, ("cc", "[unsampled]"): 3}
    assert folded_whole(user, "--weight", "period")[kernel] == 500
    assert folded_whole(user, "--region", "request")[kernel] == 3
    assert folded_whole(user, "--time", "0.000001200,0.000001400")[kernel] == 2
    assert user.uncork("script").stdout.count("app ") == 13


@pytest.mark.parametrize("order", "<>")
def test_names_version_2(user, order):
    recording = Recording(order).event()
    recording.comm(b"app")
    recording.mmap(b"/gone/app")
    for place in range(1, 5):
        recording.sample(place, 0x1000 + place)
    add_message(recording, NAMES, zstd_frame(NAMES_2), version=2)
    store(user, recording.as_file())
    assert {name for _, name in folded(user)} == {
        "helper (a.c)", "helper (b.c) (or twin, other)", "a::sum<u8>", "a::sum<u16>"}


@pytest.mark.parametrize("order", "<>")
def test_commands_version_1(user, order):
    recording = version_1(order)
    add_message(recording, COMMANDS, COMMANDS_1)
    store(user, recording.as_file())
    assert " 100.00%  app -n 3 ***\n" in user.uncork("report", "-s", "cmdline").stdout
    add_message(recording, COMMANDS, b"\x0a\x00\x05without an end")
    store(user, recording.as_file())
    assert "lists command lines" in user.uncork("report", "-s", "cmdline", status=1).stderr


def test_warning_version_1(user):
    recording = version_1()
    add_message(recording, WARNING, b"the recorder said this")
    store(user, recording.as_file())
    done = user.uncork("report", "--quality")
    assert "the recorder said this" in done.stdout + done.stderr


def test_notice_version_1(user):
    recording = version_1()
    add_message(recording, NOTICE, b"it was cloudy")
    store(user, recording.as_file())
    assert "cloudy" not in user.uncork("report").stderr
    assert "uncork: note: it was cloudy\n" in user.uncork("report", "-v").stderr


@pytest.mark.parametrize("order", "<>")
def test_duration_version_1(user, order):
    """Two threads run for 4 ms each, of which 2 ms at once, in a run of 10 ms."""
    recording = Recording(order).event()
    for tid, start in (10, 1), (11, 3):
        for time in range(start, start + 4):
            recording.sample(time * 10**6, 0x1100, tid=tid, period=10**6)
    add_message(recording, DURATION, recording.pack("Q", 10**7))
    store(user, recording.as_file())
    assert "67% running (8.00 ms), 0% in the kernel, 33% waiting (4.00 ms)\n" in \
        user.uncork("view").stdout


@pytest.mark.parametrize("order", "<>")
def test_heap_version_1(user, order):
    address_and_weight = 1 << 3 | 1 << 14
    recording = Recording(order).event(10, USUAL | address_and_weight)
    recording.name_events("heap")
    for block, size, misc in (1, 100, 2 | 1 << 13), (2, 80, 2), (3, 7, 2):
        recording.record(9, recording.pack("QiiQQQQ", 0x1100, 10, 10, 900 + 100 * block, block,
                                           size, size), misc)
    add_message(recording, HEAP, HEAP_1)
    store(user, recording.as_file())
    assert [sum(folded_whole(user, "--weight", weight).values())
            for weight in ("live", "peak", "allocated", "allocations")] == [150, 187, 87, 2]


def test_details_of_waits_and_blame_version_1(user):
    store(user, with_blame().as_file())
    assert [(row.total, row.count, row.longest, row.cause) for row in waits(user)] == [
        (8, 2, 4, "mutex queue_lock"), (2, 1, 2, "file /a")]
    assert {stack[1:]: time for stack, time in blame(user).items()} == {
        ("[mutex queue_lock]", "[unknown]"): 3,
        ("[mutex queue_lock]", "[unknown]", "[file /a]", "[sleeping]"): 4,
        ("[mutex queue_lock]", "[unknown holder]"): 1}


def test_a_run_without_its_end(user):
    store(user, version_1(finished=False).as_file())
    assert "is unfinished" in user.uncork("script").stderr


def test_a_newer_version_is_skipped_with_a_warning(user):
    store(user, version_1(names_version=0xffff).as_file())
    done = user.uncork("script")
    assert "from a newer uncork" in done.stderr and "parse" not in done.stdout
    assert done.stdout.count("app ") == 13


def test_all_that_is_written_today_is_spelt_out_here(user, program):
    user.uncork("record", "-e", "page-faults", "-c", "50", "--off-cpu",
                program("tests/programs/regions.c", INCLUDE), "nested")
    user.uncork("record", "-o", "kernel.data", "head", "-c", "20M", "/dev/urandom",
                stdout=subprocess.DEVNULL)
    user.uncork("record", "-o", "blame.data", "--off-cpu", program("examples/workers.c"))
    user.uncork("record", "-o", "heap.data", "--heap=1", "ls")
    user.uncork("record", "-o", "warned.data", "sh", "-c", "sleep 5 >&- 2>&- &")
    files = [path.read_bytes() for path in user.folder.glob("*.data")]
    written = {struct.unpack_from("HH", data, offset + 16) for data in files
               for offset, _, _ in stored_records(data) if data[offset + 8:offset + 16] == MAGIC}
    assert written <= SPELT_OUT and {kind for kind, _ in written} == {kind for kind, _ in SPELT_OUT}

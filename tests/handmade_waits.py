"""A recording with version 1 of a wait's details and of the blame log, after docs/format.md."""
from handmade import CALLCHAIN, IDENTIFIER, IN_USER, USUAL, Recording

AUX = 1 << 20
BLAME = 20
DETAILS_1 = {
    11: b"\x01" b"\xa0\x1f" b"\x00" b"\x01queue_lock\0",  # 4,000 ns at a mutex
    10: b"\x01" b"\xd0\x0f" b"\x00" b"\x05/a\0",          # 2,000 ns for a file
}
BLAME_1 = (
    b"\x00\x01queue_lock\0"
    b"\x01\x0a" b"\xf0\x2e\x00" b"\xb8\x17"      # thread 10 at 3,000 ns caused 3,000 ns
    b"\x01\x0a" b"\xd0\x0f\xa0\x1f" b"\xc0\x3e"  # from 4,000 to 8,000 it caused 8,000
    b"\x02\x0b" b"\xd1\x0f\x00" b"\xe8\x07"      # at 3,000 thread 11 lost 1,000 to someone
)


def with_blame():
    """Thread 10 runs at 3,000 ns and then waits from 4,000 to 6,000. Thread 11 waits from 2,000 to
    6,000, which stands for two such waits."""
    fields = USUAL | IDENTIFIER | CALLCHAIN
    recording = Recording().event(0, fields, ids=[1]).event(10, fields | AUX, ids=[2])
    recording.name_events("cpu-clock", "offcpu-time")
    recording.own(1)
    recording.own(BLAME, BLAME_1)
    recording.sample(3000, id=1, period=1000, chain=[IN_USER, 0x1000])
    for tid, period in (10, 2000), (11, 8000):
        details = DETAILS_1[tid].ljust(16, b"\0")
        recording.record(9, recording.pack("QQiiQQQQQQ", 2, 0x1000, tid, tid, 6000, period, 2,
                                           IN_USER, 0x1000, len(details)) + details, 2)
    recording.own(4)
    return recording

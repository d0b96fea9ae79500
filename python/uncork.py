"""Names the parts of a Python program that matter, for uncork. Outside uncork it does nothing.

    with uncork.region("parse"):
        ...

It speaks the channel of docs/region-channel.md, on 64-bit Linux.
"""
import contextlib
import ctypes
import fcntl
import mmap
import os
import struct
import threading
import time
from typing import Iterator, Optional

_BEGIN, _END, _PAUSE, _RESUME, _SNAPSHOT = range(1, 6)
_CHANNEL = struct.Struct("=QIIiIIIIIQ56s24s")
_MAGIC, _VERSION = 0x6E6F696765726375, 1
_SLACK = 65536
# In 32-bit words: the slots' place and size, and the fields of one.
_WAS_FULL, _SLOTS, _SLOT_SIZE = 8, 1024, 80
_TID, _PID, _HEAD, _LOST, _SKIPPING, _NAMESPACE, _TAIL, _COUNTERS = 0, 1, 2, 3, 4, 5, 16, 32
_PERF_EVENT_OPEN = {"x86_64": 298, "ppc64le": 319, "s390x": 331}.get(os.uname().machine, 241)
_ENABLE, _ID = 0x2400, 0x80082407
_MADV_POPULATE_WRITE = 23


def _lock(fd: int, command: int, kind: int, slot: int) -> Optional[int]:
    try:
        answer = fcntl.fcntl(fd, command, struct.pack("hhqqi4x", kind, 0, slot, 1, 0))
    except OSError:
        return None
    return int(struct.unpack_from("h", answer)[0])


def _event_id(fd: int) -> int:
    try:
        return int(struct.unpack("Q", fcntl.ioctl(fd, _ID, bytes(8)))[0]) & 0xFFFFFFFF
    except (OSError, OverflowError):
        return 0


def _pid_namespace() -> int:
    try:
        return os.stat("/proc/self/ns/pid").st_ino & 0xFFFFFFFF
    except OSError:
        return 0


class _Seat:
    """One thread's slot and ring. The slot is free again once this is gone."""

    def __init__(self, fd: int) -> None:
        self.opened: list[int] = []
        self.fence = threading.Lock()
        if not fcntl.fcntl(fd, fcntl.F_GET_SEALS) & fcntl.F_SEAL_SHRINK:
            raise ValueError("not a channel")
        (magic, version, self.wants_regions, self.clock, slots, rings, self.size, _, counters,
         self.inode, doorbell, groups) = _CHANNEL.unpack(os.read(fd, _CHANNEL.size))
        if (magic, version) != (_MAGIC, _VERSION):
            raise ValueError("not a channel of this version")
        self.doorbell, self.groups = doorbell.rstrip(b"\0"), groups[:counters]
        self.table = mmap.mmap(fd, rings)
        self.words = memoryview(self.table).cast("I")
        span = self.size + _SLACK
        self.ring = mmap.mmap(fd, span, offset=rings + self.take_slot(fd, slots) * span)
        self.populated = -1
        self.ignored_at: Optional[int] = None
        self.ring_doorbell()

    def __del__(self) -> None:
        for fd in self.opened:
            if _event_id(fd):
                os.close(fd)

    def take_slot(self, fd: int, count: int) -> int:
        tid = threading.get_native_id()
        owners = self.words[_SLOTS:_SLOTS + count * _SLOT_SIZE:_SLOT_SIZE].tolist()
        for wanted in (tid, 0):
            for index in (index for index, owner in enumerate(owners) if owner == wanted):
                self.slot = self.words[_SLOTS + index * _SLOT_SIZE:][:_SLOT_SIZE]
                if wanted:
                    held = self.slot[_NAMESPACE] in (0, _pid_namespace()) and \
                        _lock(fd, fcntl.F_OFD_GETLK, fcntl.F_WRLCK, index) == fcntl.F_RDLCK
                else:
                    held = self.claim(fd, index, tid)
                _lock(fd, fcntl.F_OFD_SETLK, fcntl.F_RDLCK if held else fcntl.F_UNLCK, index)
                if held:
                    return index
        self.words[_WAS_FULL] = 1
        raise ValueError("no free slot")

    def claim(self, fd: int, index: int, tid: int) -> bool:
        if _lock(fd, fcntl.F_OFD_SETLK, fcntl.F_WRLCK, index) is None or self.slot[_TID]:
            return False
        self.slot[_PID] = os.getpid()
        self.slot[_NAMESPACE] = _pid_namespace()
        with self.fence:
            self.slot[_TID] = tid
        for first, size in enumerate(self.groups):
            self.open_group(first, size)
        return True

    def open_group(self, first: int, size: int) -> None:
        leader = -1
        for index in range(first, first + size):
            attr = self.table[_CHANNEL.size + 128 * index:_CHANNEL.size + 128 * (index + 1)]
            fd = ctypes.CDLL(None).syscall(_PERF_EVENT_OPEN, attr, 0, -1, leader, ctypes.c_long(8))
            if fd < 0:
                return
            self.opened.append(fd)
            leader = fd if leader < 0 else leader
            self.slot[_COUNTERS + 2 * index] = fd
            self.slot[_COUNTERS + 2 * index + 1] = _event_id(fd)
        if size:
            fcntl.ioctl(leader, _ENABLE)

    def read_group(self, first: int, size: int) -> bytes:
        fd, identity = self.slot[_COUNTERS + 2 * first], self.slot[_COUNTERS + 2 * first + 1]
        length = 8 * (3 + size)
        is_open = identity and _event_id(fd) == identity
        return (os.read(fd, length) if is_open else b"").ljust(length, b"\0")

    def ring_doorbell(self) -> bool:
        try:
            if os.stat(self.doorbell).st_ino != self.inode:
                return False
            with open(os.open(self.doorbell, os.O_RDWR | os.O_NONBLOCK), "wb", 0) as pipe:
                pipe.write(b"\0")
        except OSError:
            return False
        return True

    def has_room(self, kind: int) -> bool:
        room = self.size // 8 * 7 - (self.slot[_HEAD] - self.slot[_TAIL]) % 2**32
        if kind == _BEGIN and (self.slot[_SKIPPING] or room < 2 * _SLACK):
            self.slot[_SKIPPING] += 1
            self.slot[_LOST] = (self.slot[_LOST] + 1) % 2**32
            return False
        if kind == _END and self.slot[_SKIPPING]:
            self.slot[_SKIPPING] -= 1
            return False
        return bool(room >= _SLACK)

    def write(self, kind: int, name: bytes) -> None:
        head = self.slot[_HEAD]
        at = head % self.size
        if self.populated != head // _SLACK:
            self.populated = head // _SLACK
            with contextlib.suppress(OSError):
                self.ring.madvise(_MADV_POPULATE_WRITE, at - at % _SLACK, _SLACK + 1024)
        body = b"".join(self.read_group(*group) for group in enumerate(self.groups) if group[1])
        size = (16 + len(body) + len(name) + 7) & ~7
        # Leaving a lock and taking it again is Python's memory barrier.
        with self.fence:
            struct.pack_into(f"=HBB4xQ{size - 16}s", self.ring, at, size, kind, len(name),
                             time.clock_gettime_ns(self.clock), body + name)
        with self.fence:
            self.slot[_HEAD] = (head + size) % 2**32
        if head ^ self.slot[_HEAD] >= self.size // 32:
            self.ring_doorbell()

    def wait(self) -> None:
        if self.slot[_TAIL] == self.ignored_at or not self.ring_doorbell():
            return
        deadline = time.monotonic() + 0.25
        while self.slot[_TAIL] != self.slot[_HEAD] and time.monotonic() < deadline:
            time.sleep(0.0001)
        self.ignored_at = None if self.slot[_TAIL] == self.slot[_HEAD] else self.slot[_TAIL]


def _join() -> Optional[_Seat]:
    at_secure = 23
    path = os.environ.get("UNCORK_CHANNEL")
    if not path or ctypes.CDLL(None).getauxval(at_secure):
        return None
    try:
        with open(os.open(path, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY), "rb", 0) as channel:
            return _Seat(channel.fileno())
    except (OSError, ValueError, struct.error):
        return None


_thread = threading.local()
os.register_at_fork(after_in_child=lambda: vars(_thread).clear())


def _mark(kind: int, name: str = "") -> None:
    if not hasattr(_thread, "seat"):
        _thread.seat = _join()
    seat = _thread.seat
    if seat and (kind > _END or seat.wants_regions) and seat.has_room(kind):
        seat.write(kind, name.encode(errors="replace")[:128])
        if kind > _END:
            seat.wait()


@contextlib.contextmanager
def region(name: str) -> Iterator[None]:
    """A context manager, and a decorator. A region belongs to its thread, not to a coroutine."""
    _mark(_BEGIN, name)
    try:
        yield
    finally:
        _mark(_END, name)


def pause() -> None:
    _mark(_PAUSE)


def resume() -> None:
    _mark(_RESUME)


def snapshot() -> None:
    _mark(_SNAPSHOT)

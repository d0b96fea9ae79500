#!/usr/bin/env python3
"""Makes 3,000 page faults, then 1,000 that are measured, then 2,000.

It takes the same arguments as client.c: text CTL ACK, bytes CTL ACK, or socket PATH.
"""
import contextlib
import mmap
import os
import signal
import socket
import struct
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def with_fifos(control_path: str, ack_path: str, resume: bytes, pause: bytes,
               answer: bytes) -> Iterator[None]:
    with open(control_path, "wb", buffering=0) as control, open(ack_path, "rb", buffering=0) as ack:
        def ask(command: bytes) -> None:
            control.write(command)
            if ack.read(len(answer)) != answer:
                sys.exit(f"uncork did not acknowledge {command!r}")
        ask(resume)
        yield
        ask(pause)


@contextlib.contextmanager
def with_socket(path: str) -> Iterator[None]:
    pid = struct.Struct("i")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        connection.sendall(pid.pack(os.getpid()))
        (uncork,) = pid.unpack(connection.recv(pid.size))
        yield
        os.kill(uncork, signal.SIGINT)
        # A signal takes a moment. uncork closes the connection once the counters have stopped.
        connection.recv(1)


def fault(count: int) -> None:
    with mmap.mmap(-1, count * mmap.PAGESIZE, mmap.MAP_PRIVATE) as pages:
        pages.madvise(mmap.MADV_NOHUGEPAGE)
        for page in range(count):
            pages[page * mmap.PAGESIZE] = 1


def measured(arguments: list[str]) -> contextlib.AbstractContextManager[None]:
    match arguments:
        case ["text", control, ack]:
            return with_fifos(control, ack, b"enable\n", b"disable\n", b"ack\n\0")
        case ["bytes", control, ack]:
            return with_fifos(control, ack, b"r", b"p", b"a")
        case ["socket", path]:
            return with_socket(path)
    sys.exit(__doc__)


fault(3000)
with measured(sys.argv[1:]):
    fault(1000)
fault(2000)

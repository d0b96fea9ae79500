"""Runs each way of calling a function for a while, as each of the tests' Pythons can.

Usage: shapes.py SECONDS   (of CPU time, for each way)
Only functions whose names start with `packs` call deflate, and only those with `sums` call crc32.
"""
import asyncio
import functools
import gc
import os
import random
import sys
import threading
import time
import zlib

SECONDS = float(sys.argv[1])
DATA = os.urandom(4000)
MORE = DATA * 60
random.seed(1)
NAMES = ["co_name", "co_qualname"] if sys.version_info >= (3, 11) else ["co_name"]


def repeat(function):
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        function()


def spin(count=2000):
    total = 0
    for number in range(count):
        total += number * number % 7 * (number + 3) % 11  # the hot line
    return total


class Table:
    """
def not_a_scope():
    """

    def __init__(self):
        spin()

    class Row:
        @staticmethod
        @functools.lru_cache(
            maxsize=0)
        def dedupe():
            def nested():
                spin()
            nested()


def produces():
    for _ in range(20):
        yield spin(100)


def consumes():
    for _ in produces():
        pass


def sorts():
    sorted(range(20), key=lambda _: spin(100))


def größe_日本_𠀋():
    spin()


def recurses(depth=300):
    return recurses(depth - 1) if depth else spin(20000)


def packs():
    zlib.compress(DATA)


def sums():
    zlib.crc32(MORE)


def alternates():
    packs()
    sums()


def regenerates(seen=set()):
    """Each code object and its name are freed before the next are made, which get their memory."""
    for name, model in random.choices([("packs", packs), ("sums_", sums)], k=8):
        code = model.__code__.replace(co_filename="<made>", **dict.fromkeys(NAMES, name + "_"))
        seen.add((id(code), name))
        exec(code)
        del code
    if "t" in sys.abiflags:  # without the GIL, only the collector frees code
        gc.collect()
    return len(seen) > len({address for address, _ in seen})


async def awaited():
    await asyncio.sleep(0)
    spin(20000)


async def task():
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        await awaited()


def in_thread():
    repeat(spin)


def main():
    gc.freeze()
    for way in Table, Table.Row.dedupe, consumes, sorts, größe_日本_𠀋, recurses, alternates:
        repeat(way)
    repeat(regenerates)
    print("reused" if regenerates() else "not reused")
    asyncio.run(task())
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()


main()

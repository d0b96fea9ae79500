"""Calls functions of about 0.1 ms in a random order.

Usage: python3 short_functions.py SECONDS
half(), third() and fifth() do the same work, and are called 5, 3 and 2 times in 10. Only packs()
calls deflate, and only sums() calls crc32. The CPU time of each goes into times.json.
"""
import collections
import json
import random
import sys
import time
import timeit
import zlib

LENGTH = 0.0001
BYTES = random.Random(1).randbytes(1 << 22)


def half(count):
    for number in range(count):
        number * number


def third(count):
    for number in range(count):
        number * number


def fifth(count):
    for number in range(count):
        number * number


def packs(count):
    zlib.compress(memoryview(BYTES)[:count])


def sums(count):
    zlib.crc32(memoryview(BYTES)[:count])


def fitted(function, count):
    """The count for which it takes LENGTH. Meanwhile the function seems to be in another file."""
    code = function.__code__.replace(co_filename="<trial>")
    trial = type(function)(code, globals())
    return round(count * LENGTH / min(timeit.repeat(lambda: trial(count), number=1, repeat=20)))


def main():
    steps = fitted(half, 3000)
    calls = ([(half, steps)] * 5 + [(third, steps)] * 3 + [(fifth, steps)] * 2 +
             [(packs, fitted(packs, 4000)), (sums, fitted(sums, 200000))] * 3)
    times = collections.Counter()
    while time.process_time() < float(sys.argv[1]):
        random.shuffle(calls)
        for function, count in calls:
            start = time.thread_time_ns()
            function(count)
            times[function.__name__] += time.thread_time_ns() - start
    with open("times.json", "w") as file:
        json.dump(times, file)


main()

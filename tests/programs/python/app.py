"""Spends three quarters of its time in dedupe(), and the rest in zlib.

Usage: app.py SECONDS [fork|spawn|forkserver]   (with that, a child does the work)
"""
import os
import sys
import time
import zlib

DATA = os.urandom(4000)


def dedupe(end):
    seen = set()
    while time.thread_time() < end:
        for number in range(1000):
            seen.add(number * number % 1000 * (number + 3) % 97)  # the hot line


def pack(end):
    while time.thread_time() < end:
        zlib.compress(DATA)  # calls a library


def work(seconds):
    for _ in range(round(seconds / 0.02)):
        dedupe(time.thread_time() + 0.015)
        pack(time.thread_time() + 0.005)


if __name__ == "__main__" and sys.argv[2:]:
    import multiprocessing
    child = multiprocessing.get_context(sys.argv[2]).Process(target=work, args=[float(sys.argv[1])])
    child.start()
    child.join()
elif __name__ == "__main__":
    print("started", flush=True)
    work(float(sys.argv[1]))

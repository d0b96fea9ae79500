"""Recurses deeply, forks, and counts the signals that interrupt its sleep."""
import os
import signal
import sys
import time


def depth(n):
    return n and 1 + depth(n - 1)


with open(os.environ["PIDS"], "a") as pids:
    print(os.getpid(), file=pids)
got = []
for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
    signal.signal(number, lambda number, _: got.append(number))
print(sum(depth(900) for _ in range(200)), sys.flags, sys._xoptions, flush=True)
if not os.fork():
    os._exit(depth(7))
print(os.wait()[1])
time.sleep(0.05)
print(got, os.listdir(), flush=True)
signal.signal(signal.SIGTERM, signal.SIG_DFL)
signal.raise_signal(signal.SIGTERM)

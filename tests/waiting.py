"""Reads what uncork says about waits."""
import collections
import re

from recordings import folded_whole, samples_in

Wait = collections.namedtuple("Wait", "total count longest threads function cause is_idle")
UNITS = {"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3}
TIME = r" *([\d.]+) (\w+)"


def waits_in(text):
    """The rows of `report --waits` or of `profile`, in their order. Times are in microseconds."""
    rows, is_idle = [], False
    for line in text.splitlines():
        is_idle |= "  Idle in" in line
        if row := re.fullmatch(rf"{TIME} +(\d+) {TIME} +(\d+)  (.*?)  +(.*)", line):
            rows.append(Wait(float(row[1]) * UNITS[row[2]], int(row[3]),
                             float(row[4]) * UNITS[row[5]], int(row[6]), row[7], row[8], is_idle))
    return rows


def waits(user, *arguments):
    return waits_in(user.uncork("report", "--waits", *arguments).stdout)


def blame(user, *arguments):
    return folded_whole(user, "--weight", "blame", *arguments)


def share(stacks, *names):
    return samples_in(stacks, *names) / sum(stacks.values())

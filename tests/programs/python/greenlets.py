"""Two greenlets that take turns with the main one, which switches at two depths of the C stack."""
from greenlet import getcurrent, greenlet


def work():
    for _ in range(20000):
        pass
    getcurrent().parent.switch()


def shallow():
    while True:
        work()


def deep():
    while True:
        work()


def switch_below(depth, other):
    return list(map(switch_below, [depth - 1], [other])) if depth else other.switch()


first, second = greenlet(shallow), greenlet(deep)
for turn in range(1000):
    switch_below(turn % 2 * 5, first)
    switch_below(5 - turn % 2 * 5, second)

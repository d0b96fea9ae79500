"""Makes small recordings, and reads the numbers that other views are held against."""
import collections

from marking import INCLUDE

Row = collections.namedtuple("Row", "total own samples")
MARKUP = "</script><img src=x onerror=alert(1)>]]></svg>&amp\"'"


def record_split(user, program, name, *options, flags=(), rounds=15):
    binary = program("examples/known_split.c", *flags)
    user.uncork("record", "-q", "-o", name, *options, "--", binary, rounds)


def parse_folded(text):
    stacks = collections.Counter()
    for line in text.splitlines():
        stack, count = line.rsplit(None, 1)
        stacks[stack] += int(count)
    return stacks


def folded(user, *options, **how):
    return parse_folded(user.uncork("export", "--format", "folded", *options, **how).stdout)


def report_rows(user, *options, **how):
    """Each function's two percentages and its own samples, by name."""
    text = user.uncork("report", "--stdio", "-q", "-n", "-g", "none", "--sort", "sym", "-t", "\t",
                       "--percentage", "relative", *options, **how).stdout
    rows = {}
    for line in filter(None, text.splitlines()):
        total, own, samples, name = (cell.strip(" %") for cell in line.split("\t"))
        rows[name[len("[.] "):]] = Row(float(total), float(own), int(samples))
    return rows


def record_phases(user, program, *options, thread="helper"):
    binary = program("tests/programs/phases.c", INCLUDE)
    user.uncork("record", "-q", *options, "--", binary, thread)


def without_threads(stacks):
    merged = collections.Counter()
    for stack, count in stacks.items():
        merged[stack.split(";", 1)[1]] += count
    return merged


def totals(stacks):
    """The weight of the stacks that each name is in."""
    sums = collections.Counter()
    for stack, count in stacks.items():
        sums.update(dict.fromkeys(stack.split(";"), count))
    return sums

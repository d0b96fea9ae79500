"""Reads what the recording commands print."""
import collections
import re
import struct

DATA_SECTION = 40  # where a file's header has the offset and size of its records


def folded(user, *arguments, **options):
    """Counts the samples of each stack, which is a tuple from the thread's name inwards."""
    return folded_whole(user, "--samples-only", *arguments, **options)


def folded_whole(user, *arguments, **options):
    """The same with the CPU time that has no sample, as a user sees it."""
    lines = user.uncork("export", "--format", "folded", *arguments, **options).stdout.splitlines()
    stacks = {tuple(stack.split(";")): int(count)
              for stack, count in (line.rsplit(" ", 1) for line in lines)}
    assert len(stacks) == len(lines)
    return collections.Counter(stacks)


def percent(stacks, *names):
    """The share of the samples that have all those frames."""
    return 100 * samples_in(stacks, *names) / sum(stacks.values())


def samples_in(stacks, *names):
    return sum(count for stack, count in stacks.items() if all(name in stack for name in names))


def samples_written(summary):
    return int(re.search(r"wrote (\d+) sample", summary)[1])


def sample_lines(user, tool, *arguments, fields="tid,time,ip", **options):
    """A list of words for each sample, from uncork's or perf's `script`."""
    done = user.run(tool, "script", "-G", "--ns", "-F", fields, *arguments, **options)
    return [line.split() for line in done.stdout.splitlines()]


def report_rows(user, tool, *arguments):
    """A list of cells for each row, from uncork's or perf's `report`."""
    like_perf = ["--samples-only"] if tool == "uncork" else []
    done = user.run(tool, "report", "--stdio", "-g", "none", "-t", "|", *like_perf, *arguments)
    return [[" ".join(cell.split()) for cell in line.split("|")]
            for line in done.stdout.splitlines() if "|" in line and not line.startswith("#")]


def stored_records(data):
    """Yields the offset, type and size of each record of a file."""
    offset, size = struct.unpack_from("QQ", data, DATA_SECTION)
    end = offset + size
    while offset < end:
        kind, _, length = struct.unpack_from("IHH", data, offset)
        yield offset, kind, length
        offset += length

"""Reads what `stat` prints, and builds imitation machines for it to read."""
import json
import os
import re
import subprocess

import pytest

needs_two_cpus = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs two CPUs")


def json_lines(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def counts(text):
    """Maps each event of -j's output, without its modifiers, to its value or its excuse."""
    def value(row):
        return row["counter-value"] if "<" in row["counter-value"] else float(row["counter-value"])
    return {row["event"].removesuffix(":u"): value(row) for row in json_lines(text)}


def count(user, *arguments, **options):
    return counts(user.uncork("stat", "-j", *arguments, **options).stderr)


def attrs(text):
    """The attrs that -vv shows, each as a dict, with the CPU and the group's descriptor."""
    found = []
    for body, cpu, group, result in re.findall(
            r"perf_event_attr:\n(.*?)\n-+\nsys_perf_event_open: pid \S+ +cpu (\S+) +group_fd (\S+)"
            r" +flags \S+( = )?", text, re.S):
        fields = dict(re.match(r" *(\{.*\}|\S+) +(\S+)", line).groups()
                      for line in body.splitlines())
        found.append({**fields, "cpu": int(cpu), "member": group != "-1", "opened": bool(result)})
    return found


def address_of(path, symbol):
    symbols = subprocess.check_output(["nm", path], text=True)
    return "0x" + re.search(rf"^0*(\w+) \w {symbol}$", symbols, re.M)[1]


def machine(user, files, real_proc=True):
    """Builds a tree of `files` by their absolute paths, and returns the environment that makes
    uncork read it. "PMU:" stands for the folder of the PMUs."""
    root = user.folder / "machine"
    files = {"/sys/devices/system/cpu/online": "0", **files}
    for name, text in files.items():
        path = root / name.replace("PMU:", "/sys/bus/event_source/devices/").lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    if real_proc:
        (root / "proc").symlink_to("/proc")
    return {"UNCORK_HOST_ROOT": str(root)}

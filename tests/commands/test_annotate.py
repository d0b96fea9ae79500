"""annotate as text, against objdump, script and the source itself."""
import collections
import os
import platform
import re

import pytest

from harness import ROOT

SOURCE = (ROOT / "examples/known_split.c").read_text()
HOT_LINE = "known_split.c:17  x = x * 6364136223846793005UL + 1442695040888963407UL;"
Instruction = collections.namedtuple("Instruction", "weight is_target text")


def build_and_record(user, *flags, source=SOURCE):
    """The source's path is relative, and uncork runs in another folder than the compiler did."""
    (user.folder / "project/src").mkdir(parents=True)
    (user.folder / "project/src/known_split.c").write_bytes(source.encode())
    user.shell(f"cd project && gcc -O2 -g {' '.join(flags)} src/known_split.c -o ../program")
    user.uncork("record", "-F", 4000, "./program", 6)


def instructions(text):
    found = re.findall(r"^ {8} *([\d.]*)%? +(>?) +([0-9a-f]+):  (.*)$", text, re.M)
    return {int(address, 16): Instruction(float(weight or 0), bool(mark), code)
            for weight, mark, address, code in found}


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-gdwarf-4"]])
def test_instructions_are_objdumps_and_counts_are_scripts(user, flags):
    build_and_record(user, *flags)
    done = user.uncork("annotate", "-n", "descend")
    ours = instructions(done.stdout)
    listing = user.run("objdump", "--no-show-raw-insn", "--disassemble=descend", "program").stdout
    assert list(ours) == [int(at, 16) for at in re.findall(r"^ +(\w+):\t", listing, re.M)]
    assert {at for at, line in ours.items() if line.is_target} == \
        {int(at, 16) for at in re.findall(r"(\w+) <descend\+", listing)}
    assert any(line.text.endswith("<descend>") for line in ours.values())

    samples = user.uncork("script", "-G", "-F", "ip,sym,symoff").stdout
    expected = collections.Counter(
        min(ours) + int(offset, 16) for offset in re.findall(r"descend\+(\w+)", samples))
    assert expected and {at: line.weight for at, line in ours.items() if line.weight} == expected
    assert HOT_LINE in done.stdout and "source" not in done.stderr


def test_lines_and_inlined_calls(anyone):
    build_and_record(anyone)
    text = anyone.uncork("annotate", "--stdio", "half").stdout
    assert re.search(r"known_split.c:34  inner_loop\(5000000\);\n +inner_loop \(inlined\)\n", text)
    assert sum(line.weight for line in instructions(text).values()) == pytest.approx(100, abs=0.1)
    for part in text.split("Code"):
        shares = re.findall(r"^ *([\d.]+)% +known_split.c:1[67] ", part, re.M)
        assert sum(map(float, shares)) > 95

    titles = re.findall(r"^(\w+) in program:", anyone.uncork("annotate", "inner_loop").stdout, re.M)
    assert sorted(titles) == ["descend", "half", "third"]
    bare = anyone.uncork("annotate", "--no-source", "-s", "half").stdout.split("Code")[1]
    assert "known_split.c" not in bare and instructions(bare) == instructions(text)


def test_a_newer_or_moved_source_is_told(user):
    build_and_record(user, source="\ufeff" + SOURCE.replace("\n", "\r\n").rstrip())
    later = (user.folder / "program").stat().st_mtime + 1
    os.utime(user.folder / "project/src/known_split.c", (later, later))
    done = user.uncork("annotate", "half")
    assert "known_split.c is newer than program" in done.stderr and HOT_LINE + "\n" in done.stdout

    (user.folder / "project").rename(user.folder / "moved")
    done = user.uncork("annotate", "half")
    assert "cannot read the source" in done.stderr and "known_split.c:17\n" in done.stdout
    assert HOT_LINE in user.uncork("annotate", "--prefix", "moved", "--prefix-strip",
                                   len(user.folder.parts), "half").stdout


def test_another_build_lends_no_instructions(user):
    build_and_record(user)
    user.run("gcc", "-O1", "-g", "project/src/known_split.c", "-o", "program")
    done = user.uncork("annotate", "half")
    assert "has changed since the recording" in done.stderr
    assert "known_split.c:17\n" in done.stdout and not instructions(done.stdout)

    user.uncork("record", "-o", "new.data", "./program", 4)
    done = user.uncork("annotate", "-i", "new.data", "-i", "perf.data", "half")
    assert "different builds" in done.stderr and done.stdout.count("half in program") == 1
    assert "known_split.c:17\n" in done.stdout and not instructions(done.stdout)


def test_recordings_of_one_build_add_up(user):
    build_and_record(user)
    once = instructions(user.uncork("annotate", "-n", "half").stdout)
    twice = instructions(user.uncork("annotate", "-n", "-i", "perf.data", "-i", "perf.data",
                                     "half").stdout)
    assert once and twice == {at: line._replace(weight=2 * line.weight)
                              for at, line in once.items()}


def test_without_debug_information_and_with_a_wrong_name(user):
    build_and_record(user, "-g0")
    done = user.uncork("annotate", "half")
    assert instructions(done.stdout) and "Build program with -g" in done.stderr
    assert "did you mean 'third'" in user.uncork("annotate", "thrid", status=1).stderr
    assert "no terminal" in user.uncork("annotate", "--tui", "half", status=1).stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the instructions are x86's")
def test_objdump_takes_over_what_capstone_does_not_know(user):
    skipped = 'asm("jmp 1f; vaddph %zmm1, %zmm2, %zmm3; 1:"); inner_loop(5000000);'
    build_and_record(user, source=SOURCE.replace("inner_loop(5000000);", skipped))
    code = list(instructions(user.uncork("annotate", "-M", "intel", "half").stdout).values())
    at = [line.text.split() for line in code].index(["vaddph", "zmm3,zmm2,zmm1"])
    assert code[at + 1].is_target
    uncork = user.environment["PATH"].split(":")[0] + "/uncork"
    assert "(unknown)" in user.run(uncork, "annotate", "half", env={"PATH": "/none"}).stdout


def test_perfs_recordings_too(user, peer, program):
    user.run(peer("perf-6.12"), "record", "-N", "--no-bpf-event", "-e", "cpu-clock",
             "-o", "perf.data", program("examples/known_split.c"), 6)
    assert HOT_LINE in user.uncork("annotate", "third").stdout

"""The text of `perf script` is an input to every view, whichever fields it has."""
import collections
import gzip
import json
import os
import re
import shutil

import pytest

from views import folded, record_split, report_rows

THREAD = "Web Content 1"


def rows(user, text, *columns):
    done = user.uncork("export", "--format", "jsonl", input=text)
    assert "skipped" not in done.stderr
    found = map(json.loads, done.stdout.splitlines())
    return [tuple(row[column] for column in columns) for row in found]


def plain_rows(text):
    """Reads one fixed form, whose thread's name is known, without uncork."""
    found = []
    for block in filter(None, text.split("\n\n")):
        head, *frames = block.split("\n")
        pid, tid, cpu, period, event = re.fullmatch(
            rf"{THREAD} +(\d+)/(\d+) +\[(\d+)\] +(\d+) +(\S+): ", head).groups()
        names = [re.fullmatch(r"\s+\w+ (.*?)( \(inlined\))?", frame)[1] for frame in frames]
        found.append(dict(thread=THREAD, pid=int(pid), tid=int(tid), cpu=int(cpu), event=event,
                          period=int(period), stack=names[::-1]))
    return found


FORMS = {
    "": "thread tid cpu period event stack",
    "--header --ns -F +pid,+misc,+addr": "thread pid tid cpu period event stack",
    "--reltime -F +uregs --show-task-events --show-mmap-events --show-round-events":
        "thread tid cpu period event stack",
    "-F comm,time,ip,sym": "thread stack", "-F comm,ip,sym,symoff": "thread stack",
    "-F ip,sym": "stack", "-F tid,cpu,period,ip,sym": "tid cpu period stack",
    "-F comm,event,ip,sym,dso": "thread event stack",
    # Each of these lines ends in a number, as folded stacks do.
    "-F comm,tid": "thread tid", "-F comm,period": "thread period",
    "-F comm,pid,tid,time,period": "thread pid tid period",
}


@pytest.mark.parametrize("tool", ["perf-6.1", "perf-6.12", "uncork"])
def test_any_choice_of_fields(root, peer, program, tool):
    shutil.copy(program("examples/known_split.c", "-fno-omit-frame-pointer"), root.folder / THREAD)
    recorder = peer(tool.replace("uncork", "perf-6.12"))
    # With --show-round-events perf prints in the file's order, which is time's only on one CPU.
    root.run("taskset", "-c", max(os.sched_getaffinity(0)), recorder, "record", "-BNg",
             "--no-bpf-event", "-o", "perf.data", "-e", "cpu-clock:u,page-faults:u", "-F", 200,
             "-d", "--sample-cpu", "--user-regs=sp", f"./{THREAD}", 4)
    script = tool, "script", "--no-inline"
    truth = plain_rows(root.run(*script, "-F", "comm,pid,tid,cpu,period,event,ip,sym").stdout)
    assert {row["event"] for row in truth} == {"cpu-clock:u", "page-faults:u"}

    def masked(value):
        """Where the text has binaries, they stand in for unknown names."""
        if not isinstance(value, list):
            return value
        return ["?" if name[0] == "[" else name for name in value]
    for number, (form, columns) in enumerate(FORMS.items()):
        for hides_stacks in {number % 2, tool == "perf-6.12" and not number % 2}:
            text = root.run(*script, *form.split(), *["-G"] * hides_stacks).stdout
            expected = [{**row, "stack": row["stack"][-hides_stacks:]} for row in truth]
            assert [list(map(masked, row)) for row in rows(root, text, *columns.split())] == \
                [[masked(row[column]) for column in columns.split()] for row in expected], form


def test_every_view_shows_what_the_recording_does(anyone, program):
    binary = program("examples/known_split.c")
    anyone.uncork("record", "--off-cpu", "sh", "-c", f"{binary} 6; sleep 0.05")
    anyone.shell("uncork script --ns -F +pid,+srcline >text")
    for view in ("export", "export --no-inline", "export --weight samples -S half",
                 "export --time 1,", "script", "annotate --stdio half",
                 "report --stdio -q -c known_split -s comm,dso,sym,srcline -S half,third"):
        words = view.split()
        assert anyone.uncork(*words, "-i", "text").stdout == \
            anyone.uncork(*words, "--samples-only").stdout != "", view
    own = "--samples-only", "--comms", "known_split", "-S", "half,third"
    once = folded(anyone, *own)
    assert folded(anyone, *own, "-i", "text", "perf.data") == once + once
    assert "half" in anyone.uncork("diff", "text", "perf.data", "--format", "svg").stdout
    for format in "html svg pprof firefox speedscope trace csv".split():
        assert anyone.uncork("export", "-i", "text", "--format", format, text=False).stdout


def test_another_build_is_not_annotated(user, program):
    record_split(user, program, "perf.data", rounds=3)
    text = user.uncork("script").stdout
    other = program("examples/known_split.c", "-O0")
    done = user.uncork("annotate", "--stdio", "half", status=None,
                       input=re.sub(r"\(\S*known_split\)", f"({other})", text))
    assert "another build" in done.stderr and "ret" not in done.stdout


TEXT = """\
my prog    4021 [002]  9812.004211:     250000 cpu-clock:\x20
\tffffffff81001000 clear_page+0x7 ([kernel.kallsyms])
\t          4011a6 copy+0x16 (inlined)
\t          4011a6 add(int, char (&) [3])+0x16 (/my (old) bin/a.out (deleted))
\t    7f0000001000 [unknown] (/lib/libc.so.6)

my prog    4021 [002]  9812.004461:     250000 cpu-clock:\x20
\t          401200 main+0x1 (/my (old) bin/a.out (deleted))

"""
STACKS = {"my prog;[libc.so.6];add(int, char (&) [3]);copy;clear_page": 1, "my prog;main": 1}


@pytest.mark.parametrize("content", [
    TEXT.rstrip().encode(), TEXT.replace("\n", "\r\n").encode("utf-8-sig"), TEXT.encode("utf-16"),
    gzip.compress(TEXT.encode()), TEXT.expandtabs(4).encode(), TEXT.replace("\n\n", "\n").encode(),
    TEXT.replace("\n", "\n\n").encode(), re.sub(r"(?m)^[ \t]+| +$| (?= )", "", TEXT).encode(),
    re.sub(r"(?m)^", "    ", TEXT.replace(" \n", "\n")).encode(),
], ids=["no last newline", "CRLF and BOM", "UTF-16", "gzip", "spaces", "no blank lines",
        "double-spaced", "no padding", "indented"])
def test_however_it_was_saved(user, content):
    (user.folder / "in").write_bytes(content)
    done = user.shell("cat in | uncork export")
    assert not done.stderr.count("skipped")
    assert done.stdout == "".join(f"{stack} 1\n" for stack in STACKS)
    rows = report_rows(user, "-i", "in", "--dsos", "a.out (deleted)")
    assert [name for name, row in rows.items() if row.samples] == ["main"]


@pytest.mark.parametrize("text, expected", [
    ("java 25607 [001] 4794564.109216: cycles: \n\t    7f10 Lfoo;.bar (/tmp/perf-25607.map)\n\n",
     ("java", 25607, 1, "cycles", ["Lfoo;.bar"])),
    ("swapper     0 [000] 158665.570607: raw 0x1a8:  ffffffff8104f45a idle ([kernel.kallsyms])\n",
     ("swapper", 0, 1, "raw 0x1a8", ["idle"])),
    ("V8 Worker\t24636/25607 [000] 4794.109216: 9 cpu-clock:\n\t    1a2b f (libv8.so)\n",
     ("V8 Worker", 25607, 9, "cpu-clock", ["f"])),
    ("             :-1    -1 [003]  10.000000: raw_syscalls:sys_exit: NR 0 = 5\n",
     (":-1", -1, 1, "raw_syscalls:sys_exit", ["[unknown]"])),
    ("cc1 77 [0] 1.000000: sched:sched_switch: a:1 [120] S ==> b 2.000000: ffff888012345678 x\n"
     "\tffffffff81001000 schedule+0x1 ([kernel.kallsyms])\n",
     ("cc1", 77, 1, "sched:sched_switch", ["schedule"])),
    ("# 1.000000: e:      12     3.000000:          5 cpu/event=0x3c,umask=0/u: \n"
     "\t             400 f+0x0 (/a)\n",
     ("# 1.000000: e:", 12, 5, "cpu/event=0x3c,umask=0/u", ["f"])),
    ("a      12     3.000000:          5 cycles: \n\t             400 f+0x0 (/a+0x400)\n"
     " 0x400 (/a)/0x300 (/a)/P/-/-/0  0x310 (/a)/0x200 (/a)/P/-/-/0 \n",
     ("a", 12, 5, "cycles", ["f"])),
], ids=["perf 3", "raw event", "simpleperf", "ends in a number", "tracepoint", "odd thread",
        "branches"])
def test_other_versions_and_events(user, text, expected):
    assert rows(user, text, "thread", "tid", "period", "event", "stack") == [expected]


def test_a_tracepoint_keeps_its_fields(user):
    text = "             cat      12 [003]    10.000000: raw_syscalls:sys_exit: NR 0 = 5\n"
    assert user.uncork("script", input=text).stdout == text


def test_the_header_tells_the_machine_the_first_event_and_its_rate(user):
    text = ("# ========\n# hostname : web1\n# cmdline : /usr/bin/perf record -- ./job \n"
            "# event : name = cycles:P, , size = 136, { sample_period, sample_freq } = 100, "
            "disabled = 1, freq = 1\n# event : name = faults, , type = 1\n# ========\n#\n"
            "a 1 1.000000: 3 faults: 400 touch (/a)\na 1 1.010000: 9 cycles:P: 500 spin (/a)\n")
    assert folded(user, "--weight", "time", input=text) == {"a;spin": 10000}
    assert rows(user, text, "host") == [("web1",)] * 2
    assert json.loads(user.uncork("export", "--format", "speedscope",
                                  input=text).stdout)["name"] == "./job"


def test_perfs_waits(user):
    text = ("a 1 5.000000: 1000000 cpu-clock: 400 run (/a)\n"
            "a 1 5.500000: 400000000 offcpu-time: 500 read (/a)\n"
            "a 1 18446744069.414584: 3000000 offcpu-time: 600 lock (/a)\n")
    timed = {"a;run": 1000, "a;read;[sleeping]": 400000}
    assert folded(user, input=text) == {**timed, "a;lock;[sleeping]": 3000}
    assert folded(user, "--time", "100%", input=text) == timed
    assert "leaves out the waits" in user.uncork("export", "--time", "5,6", input=text).stderr


def test_text_without_periods_weighs_as_much_as_other_samples(user):
    (user.folder / "old").write_text("a 1 1.000000: cycles: 400 f (/a)\n")
    (user.folder / "new").write_text("a 1 1.000000: 5000 cycles: 500 g (/a)\n" * 3)
    assert folded(user, "-i", "old", "new", "--weight", "period") == {"a;f": 5000, "a;g": 15000}


@pytest.mark.parametrize("text, options, stacks, message", [
    ("$ perf script\n" + TEXT + "Warning:\nCheck IO/CPU overload!\n", [], 2,
     "skipped 3 lines of standard input that perf script does not write, starting with line 1"),
    (TEXT[TEXT.index("\t"):] + TEXT, [], 3, "skipped 4 lines"),
    (TEXT + TEXT[:TEXT.index("copy") + 2], [], 2, "cut short"),
    (TEXT + "a 1 [000] 9813.000000: PERF_RECORD_LOST lost 2\n", [], 2,
     "2 samples (50.0%) were lost"),
    (TEXT, ["--pid", 4021], 2, "-F +pid"),
])
def test_what_is_missing_is_said(user, text, options, stacks, message):
    done = user.uncork("export", *options, input=text)
    counts = collections.Counter(line.rsplit(" ", 1)[0] for line in done.stdout.splitlines())
    assert set(counts) == set(STACKS) and message in done.stderr
    assert sum(folded(user, input=text).values()) == stacks


def test_a_relative_time_that_has_wrapped_around_keeps_its_sample(user):
    line = "a 1 [000] {}: 1 cycles: 400 {} (/a)\n".format
    text = line("18446744073.585071", "f") + line("0.000000", "g") + line("0.001000", "h")
    assert len(rows(user, text, "stack")) == 3


@pytest.mark.parametrize("text, options, message", [
    (TEXT * 9 + "\0\n" + TEXT, [], "line 82 of standard input is damaged"),
    ("all:\n\tcc a.c\n", [], "Nor is it the text of 'perf script'"),
    ("a 1 1.000000: cycles: 400 f (/a)\n", ["--cpu", 1], "do not tell their CPU"),
    ("".join(f"a 1 1.000000: e{number}:\n" for number in range(10001)), [], "10,000 events"),
], ids=["NUL", "other text", "no CPUs", "events"])
def test_what_cannot_be_read_is_refused(user, text, options, message):
    done = user.uncork("export", *options, input=text, status=1)
    assert message in done.stderr and not done.stdout

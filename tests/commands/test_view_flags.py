"""The flags that shape report, script, top and trace, held against perf 6.12."""
import re
import subprocess

import pytest

from harness import ROOT


@pytest.fixture
def perf(peer):
    return peer("perf-6.12")


@pytest.fixture(scope="module")
def framed(program):
    return program("examples/known_split.c", "-O0", "-fno-omit-frame-pointer")


@pytest.fixture(scope="module")
def recording(scratch, tools, peer, framed):
    """By perf: a shell, a program with names, and one without."""
    path, stripped = scratch / "view-flags.data", scratch / "nameless"
    subprocess.run(["objcopy", "-S", "-R", ".note.gnu.build-id", framed, stripped], check=True)
    subprocess.run([tools / peer("perf-6.12"), "record", "-q", "-N", "--no-bpf-event", "-g", "-e",
                    "cpu-clock:u", "-F", "999", "-o", path, "sh", "-c",
                    f"{framed} 5 1; {stripped} 1 1; true"], check=True)
    path.chmod(0o644)
    return path


def table(user, tool, recording, flags):
    """The headings and the rows, without their spacing."""
    text = user.run(tool, "report", "-f", "-i", recording, "--stdio", "--no-inline", "-g", "none",
                    *flags.split()).stdout
    lines = text[text.index("# Event count"):].splitlines()[1:]
    return [" ".join(line.split()) for line in lines if line.strip("#. ") and "Tip:" not in line]


OWN = "-S half,third,descend,main"
# With -H, perf's upper levels keep some of the samples that -S leaves out.
MAIN = "--comms known_split --percent-limit 8"


@pytest.mark.parametrize("flags", [
    f"{OWN} -F overhead,sym", f"{OWN} -F sym,sample,period --no-children",
    f"{OWN} -F overhead,dso -s sym --no-children", f"{OWN} -F +period --no-children",
    f"{OWN} -s sample,sym --no-children", "-F overhead_us,overhead_sys,comm -s comm --no-children",
    f"{OWN} -F comm,sym,overhead -s overhead --no-children",
    f"{MAIN} -H", f"{MAIN} -H -n -s comm,sym", f"{OWN} --no-children -p half|main",
    "--no-children -s parent -p half|third -x", "-s parent -p main|half -x",
    "--no-children -s parent -p half -x --percentage relative",
    "--no-children -U -s comm --percent-limit 10", f"{OWN} --no-children -w 10,5,6,8",
    f"{OWN} --no-children -s srcfile --full-source-path"])
def test_the_report_has_perfs_columns_and_rows(user, perf, recording, flags):
    ours = table(user, "uncork", recording, flags)
    assert len(ours) > 1 and ours == table(user, perf, recording, flags)


def test_levels_and_widths_are_laid_out_as_in_perf(user, perf, recording):
    for flags in ("--comms known_split,other --percent-limit 8 -H",
                  f"{OWN} --no-children -w 12,20,0,7"):
        ours, theirs = ([line.rstrip() for line in user.run(
            tool, "report", "-f", "-i", recording, "--stdio", "-q", "-g", "none",
            *flags.split()).stdout.splitlines() if line] for tool in ("uncork", perf))
        assert ours and ours == theirs


def test_nameless_code_is_hidden_as_rows_and_as_callers(user, recording):
    def report(*flags):
        return user.uncork("report", "-f", "-i", recording, *flags).stdout
    assert "[.] 0x" in report() and "0x" not in report("-U")


def test_verbose_rows_have_paths_and_addresses(user, perf, recording, framed):
    for tool in "uncork", perf:
        rows = table(user, tool, recording, "-v --no-children")
        assert re.fullmatch(rf"\S+ known_split {framed} 0x\w+ d \[\.\] half", rows[1])


def test_tasks_and_source_paths_are_perfs(user, perf, recording):
    for words in ("report --tasks",
                  "script -G -S half -F ip,sym,srcline --full-source-path --no-inline"):
        ours, theirs = (user.run(tool, *words.split(), "-f", "-i", recording).stdout
                        for tool in ("uncork", perf))
        assert ours == theirs and ("|  known_split" in ours or f"{ROOT}/examples/" in ours)


@pytest.mark.parametrize("flags, cause", [
    ("-F nonsense", "overhead_children"), ("-w 3,x", "list of widths"), ("-p (", "no regular"),
    ("-H -F sym", "either --hierarchy or --fields")])
def test_mistakes_are_named(user, flags, cause):
    assert cause in user.uncork("report", *flags.split(), status=2).stderr


@pytest.mark.parametrize("flags", ["-I 20", "-a"])
def test_stored_counts_go_through_a_pipe_into_script(root, perf, flags):
    """perf 6.12 crashes on such a pipe, so it gets a file."""
    stat = f"stat record -e task-clock,faults {flags}"
    for recorder in "uncork", perf:
        root.shell(f"{recorder} {stat} -o counts sleep .03")
        ours, theirs = (root.run(tool, "script", "-i", "counts").stdout
                        for tool in ("uncork", perf))
        assert ours.count("faults") > 1 and ours == theirs
        piped = root.shell(f"{recorder} {stat} -o - sleep .03 | uncork script").stdout
        assert re.match(r"CPU +THREAD +VAL.*\n( +-?\d+){6} task-clock\n", piped)
    done = root.shell("uncork stat record -o - -e faults true | uncork stat report -i -")
    assert done.stderr.count("Performance counter stats") == 1


def test_diff_compares_each_further_file_with_the_first(user, perf, framed):
    commands = {"a": f"{framed} 3 1", "b": f"{framed} 4 1", "c": "seq 3000000"}
    for name, command in commands.items():
        user.run(perf, "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", name,
                 *command.split(), stdout=subprocess.DEVNULL)

    def half(tool, *files):
        row = re.search(r"(?m)^.* half *$", user.run(tool, "diff", *files).stdout)[0]
        return [float(number) for number in re.findall(r"([-+]?[\d.]+)%", row)]
    old, first, _, second, _ = half("uncork", "a", "b", "c")
    assert [old, first] == pytest.approx(half(perf, "a", "b", "c")[:2], abs=0.11)
    assert second == -old and first == half("uncork", "a", "b")[2]
    assert "two sides" in user.uncork("diff", "a", "b", "c", "-o", "x.svg", status=2).stderr


def top_rows(user, *arguments):
    last = user.uncork("top", "--stdio", "-E", 500, *arguments).stdout.rstrip().split("\n\n")[-1]
    return [(float(share), side, name)
            for share, side, name in re.findall(r"(?m)^ *([\d.]+)%.* \[(.)\] (\S+)$", last)]


def test_top_hides_a_side_or_keeps_to_names(root, framed):
    both = ["sh", "-c", f"{framed} 8 1; dd if=/dev/zero of=/dev/null bs=1M count=1000"]
    for flag, side in ("-K", "."), ("-U", "k"):
        rows = top_rows(root, flag, *both)
        assert {row[1] for row in rows} == {side}
        assert sum(row[0] for row in rows) == pytest.approx(100, abs=1)
    (share, _, name), = top_rows(root, "--symbols", "half", "--dsos", "known_split", framed, 15, 1)
    assert name == "half" and share == pytest.approx(50, abs=15)
    names = {row[2] for row in top_rows(root, "--comms", "dd", *both)}
    assert names and "half" not in names


def traced(root, tool, *arguments, status=0):
    root.run(tool, "trace", "-o", "calls", *arguments, status=status)
    text = (root.folder / "calls").read_text()
    (root.folder / "calls").unlink()
    return text


def calls(text):
    return re.findall(r"(?m)ms\): \S+ (\w+)\(.* = (-1 \w+|0$)", text)


def test_trace_keeps_to_failed_or_slow_calls(tracing_root, perf):
    for flags, expected in (("--failure -e openat,close cat /dev/null no", ("openat", "-1 ENOENT")),
                            ("--duration 150.5 sleep .16", ("clock_nanosleep", "0"))):
        ours, theirs = (calls(traced(tracing_root, tool, *flags.split(), status=None))
                        for tool in ("uncork", perf))
        assert ours[-1] == expected
        assert ours == theirs or "--duration" in flags and theirs[-1] == expected


def test_trace_stops_after_so_many_lines(tracing_root):
    text = traced(tracing_root, "uncork", "--max-events", 3, "-e", "close", "sh", "-c",
                  "while :; do sleep .01; done")
    assert len(text.splitlines()) == 3


def test_trace_prints_stacks(tracing_root, perf, program):
    exact = program("tests/programs/exact.c", "-no-pie")
    ours, theirs = (traced(tracing_root, tool, "--call-graph", "dwarf", "-e", "getppid", exact, 0,
                           0, 3) for tool in ("uncork", perf))
    for text in ours, theirs:
        assert text.count(f"\n{'':39}work ({exact})\n{'':39}main ({exact})\n") == 3
    assert "kernel" not in ours
    short = traced(tracing_root, "uncork", "--max-stack", 2, "-e", "getppid", exact, 0, 0, 3)
    assert len(short.splitlines()) == 9

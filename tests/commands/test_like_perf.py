"""On perf's own recordings, uncork prints what perf prints."""
import re

import pytest

from recordings import folded, percent, report_rows

MODES = {
    "plain": "",
    "frame pointers": "-g",
    "compressed": "-g -z",
    "folder": "--threads",
    "compressed folder": "--threads -z",
    "several events": "-g -e cpu-clock,faults/period=3/",
    "group reading": "-i -e {cpu-clock,faults}:S",
    "every field": "-e faults -c 1 -d -W --sample-cpu --data-page-size --code-page-size "
                   "--user-regs=ax,sp -I -k monotonic --switch-events --buildid-mmap",
}


@pytest.fixture(params=["perf-6.1", "perf-6.12"])
def recorder(request, peer):
    return peer(request.param)


@pytest.fixture
def perf(peer):
    return peer("perf-6.12")


@pytest.fixture(scope="module")
def workload(program):
    return [program("tests/programs/stacks.c", "-fno-omit-frame-pointer"), "family", 25]


def record(user, recorder, flags, workload):
    user.run(recorder, "record", "-N", "--no-bpf-event", "-o", "perf.data", *flags.split(),
             *workload)


def script(user, tool, *arguments):
    """Leaves out the names that perf gets wrong: stubs, and addresses in no function."""
    text = user.run(tool, "script", "--no-inline", *arguments).stdout
    text = re.sub(r"/tmp/perf-vdso.so-\w+", "[vdso]", text)
    return re.sub(r"(\w+) \S+ \((?![^)]*stacks|\[kernel)", r"\1 (", re.sub(
        r"(_init|\.plt|\S*@plt|\[unknown\])(\+0x\w+)? ", "stub ", text)).splitlines()


def hot_rows(user, tool, *arguments):
    return sorted(row for row in report_rows(user, tool, *arguments) if row[-1] == "[.] spin")


@pytest.mark.parametrize("mode", MODES)
def test_script_and_report_agree(root, recorder, perf, workload, mode):
    record(root, recorder, MODES[mode], workload)
    # Equal times in different files have no order.
    arrange = sorted if "folder" in mode else list
    ours = arrange(script(root, "uncork", "--ns"))
    assert len(ours) > 50 and ours == arrange(script(root, perf, "--ns"))
    for keys in ["-s", "comm,dso"], ["-s", "pid", "--no-children", "-n"]:
        assert sorted(report_rows(root, "uncork", *keys)) == sorted(report_rows(root, perf, *keys))


def test_every_field_and_side_record_is_printed_alike(root, perf, workload):
    record(root, perf, MODES["every field"] + " --namespaces --all-cgroups", workload)
    for flags in ("-F comm,pid,tid,cpu,misc,tod,time,period,event,addr,data_src,weight,ins_lat",
                  "-F ip,dso,dsoff,uregs,iregs,data_page_size,code_page_size,cgroup",
                  "-F +pid,-period --reltime", "-F sw:comm,time --deltatime",
                  "-F comm,tid,time --show-task-events --show-mmap-events --show-switch-events "
                  "--show-namespace-events --show-cgroup-events"):
        assert script(root, "uncork", *flags.split()) == script(root, perf, *flags.split()), flags
    for words in "evlist", "evlist -F", "evlist -g", "report --stats":
        assert root.uncork(*words.split()).stdout == root.run(perf, *words.split()).stdout


def test_raw_stacks_unwind_to_the_same_addresses(root, recorder, perf, program):
    record(root, recorder, "--call-graph dwarf -F 999 -e cpu-clock:u",
           [program("examples/known_split.c"), 10])
    ours, theirs = (root.run(tool, "script", "--no-inline", "-S", "half,third,descend", "-F",
                             "time,ip,dso").stdout.split("\n\n") for tool in ("uncork", perf))
    # In some runs perf stops short of the outermost frames.
    assert len(ours) == len(theirs) > 50
    assert sum(not whole.startswith(part) for whole, part in zip(ours, theirs)) <= 2
    assert max(part.count("\n") for part in theirs) >= 3
    assert percent(folded(root), "_start", "main", "inner_loop") > 90

    ours, theirs = (sorted(row for row in report_rows(root, tool, "-n", "--no-children")
                           if row[-1].split()[1] in ("half", "third", "descend"))
                    for tool in ("uncork", perf))
    assert len(ours) == 3 and ours == theirs


def test_filters_choose_the_same_samples(root, perf, workload):
    record(root, perf, "-g --sample-cpu", workload)
    lines = script(root, perf, "-G", "-F", "pid,tid,cpu,time")
    rows = [line.replace("/", " ").split() for line in lines]
    pid, tid, cpu, _ = rows[len(rows) // 2]
    start, stop = rows[20][3][:-1], rows[60][3][:-1]
    for flags in (f"--pid {pid}", f"--tid {tid}", f"-C {int(cpu[1:-1])}", "-c stacks", "-c other",
                  "--dsos stacks", "-S spin", f"--time {start},{stop}", "--time 20%-50%",
                  "--time 10%/2,10%/5", "--max-stack 2"):
        assert script(root, "uncork", *flags.split()) == script(root, perf, *flags.split()), flags
    for flags in f"--tid {tid}", "-S spin,main", "-c stacks --percentage relative":
        words = ["--no-children", "-s", "pid,dso,sym", *flags.split()]
        assert hot_rows(root, "uncork", *words) == hot_rows(root, perf, *words) != []


@pytest.mark.parametrize("flags", [
    "", "--no-children", "-g callee", "--no-children -g caller", "--no-children -g flat",
    "--no-children -g folded,count", "--no-children -g graph,caller,period -n --show-total-period",
    "--no-children -g none -s srcline", "--no-children -g none -s dso,srcfile -q"])
def test_the_report_looks_the_same(root, perf, program, flags):
    framed = program("examples/known_split.c", "-O0", "-fno-omit-frame-pointer")
    record(root, perf, "-g -F 999 -e cpu-clock:u", [framed, 3, 1])

    def entries(tool):
        """The hot rows with their trees; rows of equal weight come in any order."""
        text = root.run(tool, "report", "--stdio", "--no-inline", "--percent-limit", 10,
                        *flags.split()).stdout
        lines = [" ".join(line.split()) if re.match(r" +\d+\.\d+%  ", line) else line.rstrip()
                 for line in text.splitlines() if line.strip() and not line.startswith("#")]
        return sorted(re.split(r"\n(?=\d+\.\d+% (?:\d|known))", "\n".join(lines)))
    assert entries("uncork") == entries(perf) != [""]


def test_a_group_is_shown_side_by_side(root, perf, workload):
    for events, flags in ("{cpu-clock,faults}", []), ("cpu-clock,faults", ["--group"]):
        record(root, perf, f"-e {events}", workload)
        ours, theirs = (sorted(report_rows(root, tool, "-n", "-s", "dso", *flags))
                        for tool in ("uncork", perf))
        assert len(ours[0][0].split()) == 2 and ours == theirs


def test_perfs_pipe_is_read(root, recorder, workload):
    command = " ".join(map(str, workload))
    done = root.shell(f"{recorder} record --no-bpf-event -g -o - {command} | tee perf.data | "
                      f"uncork script -G -F tid,time,ip")
    theirs = root.run(recorder, "script", "-G", "-F", "tid,time,ip").stdout
    assert done.stdout and done.stdout.split() == theirs.split()

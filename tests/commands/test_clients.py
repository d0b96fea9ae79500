"""Each tool that docs/perf.md lists, with uncork as its perf. For `make test-clients`."""
import collections
import json
import os
import pathlib
import re
import shutil

import pytest

from browser import in_speedscope
from harness import BUILD, PEERS, ROOT
from manual import section, table_rows
from recordings import folded, samples_in
from skips import run_by
from views import parse_folded, report_rows

FOLDERS = [PEERS.parent / "npm/node_modules/.bin", PEERS.parent / "python-clients/bin",
           "/usr/lib/llvm-19/bin", *pathlib.Path("/usr/lib").glob("*/libexec"), "/usr/sbin",
           "/usr/share/perl5/Devel/NYTProf"]
LEAVES = "half", "third", "descend"
CALLERS = "main", "half", "third", "fifth"


def find(name):
    path = shutil.which(name, path=os.pathsep.join([*map(str, FOLDERS), os.environ["PATH"]]))
    return path or pytest.skip(f"{name} is not installed; scripts/install-clients installs it")


def with_perf_link(user):
    if not os.environ.get("UNCORK_CLIENTS"):
        pytest.skip(run_by("test-clients"))
    link = user.folder / "link/perf"
    link.parent.mkdir()
    link.symlink_to(BUILD / "uncork")
    user.environment["PATH"] = f"{link.parent}:{user.environment['PATH']}:{os.environ['PATH']}"
    return user


@pytest.fixture
def owner(request):
    """Whoever runs the tests, in whose home the clients are."""
    return with_perf_link(request.getfixturevalue("user" if os.geteuid() else "root"))


@pytest.fixture
def tracer(tracing_root):
    return with_perf_link(tracing_root)


def record(user, program, *options, flags=()):
    binary = program("examples/known_split.c", *flags)
    user.run("perf", "record", "-e", "cpu-clock:u", *options, "--", binary, 20)
    return binary


@pytest.fixture
def script(owner, program):
    """Records with stacks, and returns the file that holds what `perf script` prints."""
    record(owner, program, "-g")
    owner.shell("perf script >script.txt")
    return owner.folder / "script.txt"


def expected(user, names):
    stacks = folded(user)
    counts = {name: samples_in(stacks, name) for name in names}
    assert all(counts.values())
    return counts


def test_every_listed_tool_has_a_test_here():
    rows = table_rows(section(ROOT / "docs/perf.md", "Tools that run perf"))
    listed = {re.match(r"[\w-]+", tool)[0].lower().replace("-", "_") for tool, *_ in rows}
    assert listed == set(re.findall(r"test_client_(\w+?)(?:__|\b)", " ".join(globals())))


def test_client_0x(owner):
    """It calls `sudo perf`, and a real sudo would put its own PATH in place of ours."""
    client = find("0x")
    sudo = owner.folder / "link/sudo"
    sudo.write_text('#!/bin/sh\n[ "$1" != -E ] || shift\necho "$@" >>sudo.log\nexec "$@"\n')
    sudo.chmod(0o755)
    (owner.folder / "busy.js").write_text("""
        function spinning() { let x = 0; for (let i = 0; i < 1e6; i++) x += i % 7; return x }
        while (process.cpuUsage().user < 1e6) spinning()""")
    owner.run(client, "--kernel-tracing", "--output-dir", "out", "busy.js")

    recording = re.search(r"perf script -i (\S+)", (owner.folder / "sudo.log").read_text())[1]
    owner.run("mv", recording, "perf.data")
    pid = owner.uncork("script", "-F", "pid").stdout.split()[0]
    pathlib.Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)

    page = (owner.folder / "out/flamegraph.html").read_text()
    assert re.search(r'"name":"[^"]*spinning', page)
    assert f'"name":"all stacks","value":{sum(folded(owner).values())},' in page


def test_client_pyperf(owner):
    """With -D -1, there are samples only if its `enable` was obeyed."""
    owner.run(find("pyperf"), "timeit", "--hook", "perf_record", "-p", 1, "-n", 1, "-w", 0,
              "-l", 10, "sum(range(10 ** 6))",
              "--inherit-environ", "PYPERF_PERF_RECORD_EXTRA_OPTS",
              env={"PYPERF_PERF_RECORD_EXTRA_OPTS": "-g -D -1"})
    recording, = owner.folder.glob("perf.data.*")
    assert samples_in(folded(owner, "-i", recording), "builtin_sum") > 20


def test_client_bolt(owner, program):
    client = find("perf2bolt")
    binary = record(owner, program, flags=["-no-pie", "-Wl,--emit-relocs"])
    owner.run(client, "-nl", "-p", "perf.data", "-o", "fdata", binary)
    counts = collections.Counter()
    profile = (owner.folder / "fdata").read_text()
    for name, count in re.findall(r"(?m)^1 (\w+)\S* \w+ (\d+)", profile):
        counts[name] += int(count)
    assert {name: counts[name] for name in LEAVES} == expected(owner, LEAVES)


@pytest.mark.parametrize("option, line", [("-c", "write 321"), ("-cv", "dd write 321")])
def test_client_perf_tools__syscount(tracer, option, line):
    done = tracer.shell(f"{find('syscount-perf')} {option} "
                        "dd if=/dev/zero of=/dev/null count=321 status=none")
    assert line in " ".join(done.stdout.split())


def test_client_perf_tools__perf_stat_hist(tracer):
    """It counts on every CPU, so a filter keeps to the reads of one process."""
    client = find("perf-stat-hist-perf")
    reader = tracer.start("dd", "if=/dev/zero", "of=/dev/null", "bs=100")
    done = tracer.shell(f"""mountpoint -q /sys/kernel/debug || mount -t debugfs - /sys/kernel/debug
        {client} -b '10 1000' -f 'common_pid == {reader.pid}' syscalls:sys_enter_read count 1""")
    assert re.search(r"10 -> 999 +: [1-9]\d+ +\|#{30}", done.stdout), done.stdout


def test_client_gprof2dot(owner, script):
    graph = owner.run(find("gprof2dot"), "-f", "perf", script).stdout
    counts, total = expected(owner, CALLERS), sum(folded(owner).values())
    for name, count in counts.items():
        share = re.search(rf"\\n{name}\\n([\d.]+)%", graph)[1]
        assert float(share) == pytest.approx(100 * count / total, abs=0.01)


def test_client_speedscope(owner, script, browser):
    """It weighs a sample by the time since the one before, so only the names are ours."""
    assert set(CALLERS) <= set(in_speedscope(browser, script))


def test_client_stackvis(owner, script):
    client = find("stackvis")
    stacks = parse_folded(owner.shell(f"{client} perf collapsed <{script}").stdout)
    assert {name: sum(count for stack, count in stacks.items() if f"`{name}+" in stack)
            for name in CALLERS} == expected(owner, CALLERS)
    assert "`third+" in owner.shell(f"{client} perf flamegraph-svg <{script}").stdout


def test_client_cpuprofilify(owner, script):
    def hits(node, name, within=False):
        within = within or node["functionName"].startswith(f"{name}+")
        below = sum(hits(child, name, within) for child in node["children"])
        return node["hitCount"] * within + below
    head = json.loads(owner.shell(f"{find('cpuprofilify')} <{script}").stdout)["head"]
    assert {name: hits(head, name) for name in CALLERS} == expected(owner, CALLERS)


def test_client_flamegraph(owner, script):
    graph = owner.shell(f"uncork export | {find('flamegraph.pl')}").stdout
    for name, count in expected(owner, CALLERS).items():
        assert f"<title>{name} ({count} samples" in graph


def test_client_autofdo(owner, program):
    """It reads no DWARF 5, and its totals can miss a few samples."""
    client = find("create_gcov")
    binary = record(owner, program, flags=["-no-pie", "-gdwarf-4"])
    owner.run(client, "--use_lbr=false", "--binary", binary, "--profile", "perf.data",
              "--gcov", "gcov", "-gcov_version=1")
    text = owner.run("dump_gcov", "-gcov_version=1", "gcov").stdout
    totals = {name: int(count) for name, count in re.findall(r"(?m)^(\w+) total:(\d+)", text)}
    assert {name: totals[name] for name in LEAVES} == \
        pytest.approx(expected(owner, LEAVES), rel=0.1)


def test_client_hotspot(owner, script):
    parser = find("hotspot-perfparser"), "--input", "perf.data"
    total = sum(row.samples for row in report_rows(owner, "--samples-only").values())
    assert f"samples: {total}\n" in owner.run(*parser, "--print-stats").stdout
    stream = owner.run(*parser, text=False).stdout
    assert all(name.encode() in stream for name in CALLERS)

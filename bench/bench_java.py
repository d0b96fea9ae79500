"""A JVM's frames, read as an ordinary user who attaches at 999 Hz: to javac as it compiles its own
sources, and to an HTTP server under load. Java Flight Recorder watches the same seconds."""
import collections
import contextlib
import os
import pathlib
import re
import shutil
import statistics
import subprocess
import time
import zipfile
from typing import Iterator

from bench_outer_stacks import as_user
from bench_servers import find, free_port
from harness import PEERS, ROOT, Bench, Command, Figure, Skip, benchmark

INSTALLED = PEERS.parent.with_name("uncork-jdks")
VERSIONS = os.environ.get("UNCORK_JDKS", "11 21 25").split()
SECONDS = 20
WARMING_SECONDS = 10
TURNS, TURN_SECONDS = 7, 5
SOURCE = r"\.java(:\d+)?\)"  # an overloaded method has its line too
JFR_SETTINGS = """<configuration version="2.0"><event name="jdk.ExecutionSample">
    <setting name="enabled">true</setting><setting name="period">10 ms</setting>
    </event></configuration>"""


def jdk_for_anyone(bench: Bench, version: str) -> pathlib.Path:
    if not (INSTALLED / version / ".installed").exists():
        raise Skip(f"{INSTALLED / version} is missing; scripts/install-jdks installs it")
    shutil.copytree(INSTALLED / version, bench.folder / version, symlinks=True)
    return bench.folder / version / "lib/jvm"


@contextlib.contextmanager
def running(bench: Bench, command: Command) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(list(map(str, command)), cwd=bench.folder, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as process:
        try:
            yield process
            if process.poll() is not None:
                raise RuntimeError(f"{command} has ended early")
        finally:
            process.kill()


def java(bench: Bench, jdk: pathlib.Path, name: str) -> Command:
    bench.output([jdk / "bin/javac", "-d", ".", ROOT / f"bench/workloads/{name}.java"])
    return [*as_user(bench)[:-1], jdk / "bin/java", name]


@contextlib.contextmanager
def javac(bench: Bench, jdk: pathlib.Path) -> Iterator[int]:
    with zipfile.ZipFile(jdk / "lib/src.zip") as archive:
        names = [name for name in archive.namelist() if name.startswith("jdk.compiler/")]
        archive.extractall(jdk / "src", names)
    sources = (jdk / "src/jdk.compiler/com/sun/tools/javac").rglob("*.java")
    with running(bench, [*java(bench, jdk, "Compiles"), "-nowarn", "-d", f"classes-{time.time()}",
                         f"--patch-module=jdk.compiler={jdk}/src/jdk.compiler",
                         *sources]) as process:
        time.sleep(WARMING_SECONDS)
        yield process.pid


@contextlib.contextmanager
def server(bench: Bench, jdk: pathlib.Path) -> Iterator[int]:
    port = free_port()
    with running(bench, [*java(bench, jdk, "Server"), port]) as process:
        assert process.stdout and process.stdout.readline()
        with running(bench, [find("wrk"), "-t", 1, "-c", 4, "-d", "1h",
                             f"http://127.0.0.1:{port}/"]):
            time.sleep(WARMING_SECONDS)
            yield process.pid


def attach(bench: Bench, pid: int, seconds: int) -> Command:
    return [*as_user(bench), "record", "-qf", "-F", 999, "-p", pid, "--", "sleep", seconds]


def as_shares(counts: collections.Counter[str]) -> dict[str, float]:
    return {name: 100 * count / counts.total() for name, count in counts.items()}


def hottest_of_jfr(bench: Bench, jdk: pathlib.Path) -> dict[str, float]:
    text = bench.output([jdk / "bin/jfr", "print", "--stack-depth", 1, "--events",
                         "jdk.ExecutionSample", "peer.jfr"])
    return as_shares(collections.Counter(re.findall(r"stackTrace = \[\n +([^(\s]+)", text)))


def stack_figures(bench: Bench, jdk: pathlib.Path, pid: int, title: str) -> Iterator[Figure]:
    (bench.folder / "peer.jfc").write_text(JFR_SETTINGS)
    jcmd: Command = [*as_user(bench)[:-1], jdk / "bin/jcmd", pid]
    bench.output([*jcmd, "JFR.start", "name=peer", f"settings={bench.folder}/peer.jfc"])
    bench.output(attach(bench, pid, SECONDS))
    bench.output([*jcmd, "JFR.stop", "name=peer", f"filename={bench.folder}/peer.jfr"])
    folded = bench.output([*as_user(bench), "export", "--format", "folded", "--samples-only"])

    sums: collections.Counter[str] = collections.Counter()
    leaves: collections.Counter[str] = collections.Counter()
    for line in folded.splitlines():
        stack, _, samples = line.rpartition(" ")
        frames = [frame for frame in stack.split(";")[1:] if frame != "[truncated]"]
        # The JVM's own threads are all native, and would flatter both figures.
        if not re.search(rf"{SOURCE}|Java\]|\[JIT\]", stack):
            continue
        unnamed = sum(bool(re.match(r"\[|0x", frame)) for frame in frames)
        for name, count in dict(samples=1, whole="[truncated]" not in stack, frames=len(frames),
                                named=len(frames) - unnamed, leaves=frames[-1][0] != "[").items():
            sums[name] += count * int(samples)
        # Flight Recorder samples a thread only while it runs Java code.
        if re.search(rf"{SOURCE}$", frames[-1]):
            leaves[frames[-1].split(" ")[0]] += int(samples)
    yield Figure(f"whole stacks of {title}", 100 * sums["whole"] / sums["samples"], "%",
                 at_least=97, detail=f"of {sums['samples']} samples in or under Java code")
    yield Figure(f"named frames of {title}", 100 * sums["named"] / sums["frames"], "%", at_least=97,
                 detail=f"{100 * sums['leaves'] / sums['samples']:.1f}% of the innermost")

    ours, theirs = as_shares(leaves), hottest_of_jfr(bench, jdk)
    hottest = {name for shares in (ours, theirs)
               for name in sorted(shares, key=shares.__getitem__)[-10:]}
    worst = max(hottest, key=lambda name: abs(ours.get(name, 0) - theirs.get(name, 0)))
    yield Figure(f"ten hottest methods of {title}, against Flight Recorder",
                 abs(ours.get(worst, 0) - theirs.get(worst, 0)), "points", at_most=5,
                 detail=f"{worst}: {ours.get(worst, 0):.1f}% for {theirs.get(worst, 0):.1f}%")


def cpu_seconds(pid: int) -> float:
    fields = pathlib.Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def written_bytes(pid: int) -> int:
    return int(pathlib.Path(f"/proc/{pid}/io").read_text().split()[3])


def cost_of_server(bench: Bench, pid: int, title: str) -> Figure:
    """CPU time for each byte that it serves, in short turns with and without uncork. So uncork's
    start counts in every turn."""
    def turn(command: Command) -> float:
        cpu, served = cpu_seconds(pid), written_bytes(pid)
        own = bench.cost(command).cpu
        return (own + cpu_seconds(pid) - cpu) / (written_bytes(pid) - served)

    ratios = [turn(attach(bench, pid, TURN_SECONDS)) / turn(["sleep", TURN_SECONDS])
              for _ in range(TURNS)]
    return Figure(f"CPU of {title}, with uncork's", statistics.median(ratios), "times", at_most=1.1,
                  detail=f"{min(ratios):.2f} to {max(ratios):.2f} in {TURNS} turns")


def cost_of_javac(bench: Bench, jdk: pathlib.Path, title: str) -> Figure:
    """Of a whole run from its start, which is when the most code is new."""
    command: Command = [
        *as_user(bench)[:-1], jdk / "bin/javac", "-nowarn", "-d", f"classes-{time.time()}",
        f"--patch-module=jdk.compiler={jdk}/src/jdk.compiler",
        *(jdk / "src/jdk.compiler/com/sun/tools/javac").rglob("*.java")]

    def attached() -> float:
        with subprocess.Popen(list(map(str, command)), cwd=bench.folder,
                              stderr=subprocess.DEVNULL) as process:
            time.sleep(0.1)
            own = bench.cost([*as_user(bench), "record", "-qf", "-F", 999, "-p", process.pid]).cpu
            _, process.returncode, usage = os.wait4(process.pid, 0)
        return float(own + usage.ru_utime + usage.ru_stime)

    ratios = [attached() / bench.cost(command).cpu for _ in range(5)]
    return Figure(f"CPU of {title}, with uncork's", statistics.median(ratios), "times", at_most=1.1,
                  detail=f"{min(ratios):.2f} to {max(ratios):.2f} in 5 runs")


@benchmark
def java_compiler(bench: Bench) -> Iterator[Figure]:
    for version in VERSIONS:
        jdk, title = jdk_for_anyone(bench, version), f"javac {version}"
        with javac(bench, jdk) as pid:
            yield from stack_figures(bench, jdk, pid, title)
        if version == VERSIONS[-1]:
            yield cost_of_javac(bench, jdk, title)


@benchmark
def java_server(bench: Bench) -> Iterator[Figure]:
    for version in VERSIONS:
        jdk, title = jdk_for_anyone(bench, version), f"a server on Java {version}"
        with server(bench, jdk) as pid:
            yield from stack_figures(bench, jdk, pid, title)
            if version == VERSIONS[-1]:
                yield cost_of_server(bench, pid, title)

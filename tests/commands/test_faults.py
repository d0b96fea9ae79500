"""Whatever goes wrong beneath uncork, the result is right or the error is clear.

UNCORK_FAULTS says at how many of its calls a command is made to fail, each in a run of its own.
With -s, the tests print how many that were."""
import collections
import gzip
import os
import random
import re
import signal
import subprocess

import pytest

from handmade import Recording
from harness import SANITIZED
from recordings import folded, sample_lines, samples_in, samples_written
from skips import run_by

TRIES = int(os.environ.get("UNCORK_FAULTS", 8))
CAUSES = dict(memory="memory|cannot start a thread", map="memory", thread="cannot start a thread",
              read="Input/output error", full="No space left")
HITS = 100  # so few fit in a ring at once: none is lost, however late the recorder runs
PID = 2**30 + os.getpid()

READERS = ["export -i own", "script -i packed -F +srcline", "report --stdio -i bare",
           "export --format pprof -i bare", "export -i wrapped", "export -i text",
           "export -i generated", "script -i - <piped"]
WRITERS = ["export -i own -o out", "export -i own -o out.svg", "view -i own -o out",
           "script -i own", "report --stdio -i own", "diff own packed", "stat -o out true",
           "stat record -o out true"]


@pytest.fixture(scope="module")
def faults(program):
    if SANITIZED:
        pytest.skip(run_by("test"))  # the sanitizer replaces the same functions
    return program("tests/programs/faults.c", "-shared", "-fPIC")


@pytest.fixture(scope="module")
def hitting(program):
    """The arguments of record for exactly HITS samples."""
    exact = program("tests/programs/exact.c", "-no-pie", "-gz")
    address = re.search(r"(\w+) T hit", subprocess.check_output(["nm", exact], text=True))[1]
    return f"-e mem:0x{address}:xu --call-graph dwarf,8192 {exact} 0 0 {HITS}"


@pytest.fixture
def inputs(user, hitting):
    """Makes the inputs that a command names."""
    def generated():
        recording = Recording().event()
        recording.mmap(b"//anon", tid=PID)
        recording.sample(1, 0x1010, tid=PID)
        (user.folder / "generated").write_bytes(recording.as_file())
        with open(f"/tmp/perf-{PID}.map", "w") as names:
            names.write("1000 10 first\n1010 10 second\n")

    def make(command):
        for name, recipe in dict(
                own=f"uncork record -o own {hitting}",
                packed=f"uncork record -z -o packed {hitting}",
                bare=f"uncork record --no-embed --no-unwind -o bare {hitting}",
                piped=f"uncork record -z -o - {hitting} >piped",
                wrapped=f"uncork record -o - {hitting} | zstd >wrapped",
                text="echo 'main;work 3' | iconv -t UTF-16 | gzip >text").items():
            if name in command:
                user.shell(recipe)
        if "generated" in command:
            generated()
    yield make
    if os.path.exists(f"/tmp/perf-{PID}.map"):
        os.unlink(f"/tmp/perf-{PID}.map")


def run(user, command, before=""):
    """Any input comes through a pipe. Threads start as they would for large work."""
    words, _, source = command.partition("<")
    done = user.shell(f"{before} uncork {words}" + f" < <(cat {source})" * bool(source),
                      status=None, text=False, env={"UNCORK_THREADS": "2"})
    done.stderr = done.stderr.decode(errors="replace")
    return done


def with_fault(user, faults, command, kind, number):
    return run(user, command, f"LD_PRELOAD={faults} FAULT='{kind} {number}'")


def each_fault(user, faults, command, kind):
    """Yields the number of the call that failed, and the run."""
    assert with_fault(user, faults, command, kind, 0).returncode == 0
    calls = range(1, int((user.folder / "calls").read_text()) + 1)
    print(f"\n{min(TRIES, len(calls))} of {len(calls)} calls fail: {kind}, {command}")
    for number in sorted(random.Random(command).sample(calls, min(TRIES, len(calls)))):
        yield number, with_fault(user, faults, command, kind, number)


def has_failed_clearly(done, cause):
    return done.returncode in (1, 125) and done.stderr.startswith("uncork: ") and \
        re.search(cause, done.stderr)


@pytest.mark.parametrize("command", READERS)
def test_a_reader_is_right_or_says_what_failed(user, faults, inputs, command):
    inputs(command)
    right = run(user, command)
    assert right.returncode == 0 and right.stdout
    wrong = [(kind, number, done.returncode, done.stderr)
             for kind in ("memory", "map", "thread", "read")
             for number, done in each_fault(user, faults, command, kind)
             if (done.returncode, done.stdout) != (0, right.stdout)
             and not has_failed_clearly(done, CAUSES[kind])]
    assert not wrong


@pytest.mark.parametrize("command", READERS)
def test_short_and_interrupted_calls_change_no_reading(user, faults, inputs, command):
    inputs(command)
    done = with_fault(user, faults, command, "short", 7)
    assert (done.returncode, done.stdout) == (0, run(user, command).stdout)
    assert int((user.folder / "calls").read_text()) > 2


@pytest.mark.parametrize("command", READERS)
def test_a_reader_is_right_or_says_that_it_lacks_descriptors(user, inputs, command):
    inputs(command)
    right = run(user, command).stdout
    for limit in range(4, 9):
        done = run(user, command, f"prlimit --nofile={limit}")
        assert (done.returncode, done.stdout) == (0, right) or \
            has_failed_clearly(done, "Too many open files"), (limit, done.stderr)
    assert done.returncode == 0


def recorded_stacks(user):
    """The recording must be readable, if there is one."""
    path = user.folder / "perf.data"
    stacks = folded(user, "--symfs", "/nonexistent") if path.exists() and sample_lines(
        user, "uncork") else collections.Counter()
    path.unlink(missing_ok=True)
    return stacks


def is_whole(stacks):
    return samples_in(stacks, "_start", "main", "hit") == sum(stacks.values()) == HITS


@pytest.mark.parametrize("kind", ["memory", "map", "thread", "read", "full"])
@pytest.mark.parametrize("flags", ["", "-z"])
def test_a_recording_is_whole_or_says_what_failed(user, faults, hitting, kind, flags):
    runs = [(number, done, recorded_stacks(user))
            for number, done in each_fault(user, faults, f"record -f {flags} {hitting}", kind)]
    assert runs or kind == "read"
    assert not [(number, done.returncode, done.stderr) for number, done, stacks in runs
                if not (done.returncode == 0 and is_whole(stacks))
                and not (done.returncode in (0, 125) and re.search(CAUSES[kind], done.stderr))]


@pytest.mark.parametrize("flags", ["", "-z", "-o - >perf.data"])
def test_short_and_interrupted_calls_change_no_recording(user, faults, hitting, flags):
    done = with_fault(user, faults, f"record {flags} {hitting}", "short", 61)
    assert done.returncode == 0 and is_whole(recorded_stacks(user))


def test_a_recording_is_whole_or_says_that_it_lacks_descriptors(user, hitting):
    outcomes = []
    while outcomes[-3:] != [True] * 3:
        limit = 4 + len(outcomes)
        done = run(user, f"record {hitting}", f"prlimit --nofile={limit}")
        outcomes.append(is_whole(recorded_stacks(user)) and done.returncode == 0)
        assert outcomes[-1] or re.search("Too many open files|ulimit", done.stderr), limit
    assert not outcomes[0]


@pytest.mark.parametrize("flags", ["", "-z", "-A"])
def test_a_recorder_killed_within_any_write_leaves_a_readable_file(user, faults, hitting, flags):
    user.shell(f"uncork record {hitting}")
    killed = 0
    for _, done in each_fault(user, faults, f"record {flags} {hitting}", "kill"):
        killed += done.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL)
        assert len(sample_lines(user, "uncork")) >= HITS * (flags == "-A")
    assert killed


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_is_reported(user, faults, inputs, command):
    inputs(command)
    runs = [done for _, done in each_fault(user, faults, command + " >printed", "full")]
    assert has_failed_clearly(runs[0], CAUSES["full"])
    assert all(has_failed_clearly(done, CAUSES["full"]) for done in runs[:-1])


@pytest.mark.parametrize("command", ["script", "report --stdio", "report -D", "export", "evlist",
                                     "export --format jsonl", "buildid-list", "list", "--help"])
def test_a_closed_pipe_ends_a_command_quietly(user, hitting, command):
    user.shell(f"uncork record {hitting}")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as closed:
        done = user.uncork(*command.split(), stdout=closed, status=128 + signal.SIGPIPE)
    assert "pipe" not in done.stderr


@pytest.mark.parametrize("left", [0, 100, 0.5, -8])
@pytest.mark.parametrize("source", ["perf.data", "-"])
@pytest.mark.parametrize("threads", "12")
def test_a_file_that_shrinks_while_it_is_read_is_reported(user, left, source, threads):
    recording = Recording().event()
    for time in range(1, 30000):
        recording.sample(time)
        if time % 1000 == 0:
            recording.end_round()
    path = user.folder / "perf.data"
    size = path.write_bytes(recording.as_file())
    with path.open() as stdin:
        reader = user.start("uncork", "script", "-i", source, stdin=stdin,
                            env={"UNCORK_THREADS": threads})
    os.read(reader.stdout.fileno(), 1)  # it has begun, and the pipe holds it up
    os.truncate(path, int(size * left) if left == 0.5 else left % size)
    said = reader.communicate(timeout=120)[1]
    assert reader.returncode == 1 and "shrank while it was read" in said


def test_folded_text_that_was_cut_inside_its_wrapping_is_refused(user):
    text = b"".join(b"main;f%d 1000\n" % number for number in range(50000))
    zstd = subprocess.check_output(["zstd"], input=text)
    for packed in gzip.compress(text), zstd:
        (user.folder / "cut").write_bytes(packed[:len(packed) // 2])
        done = user.uncork("export", "-i", "cut", status=1)
        assert "cut short" in done.stderr and not done.stdout


def test_a_recorder_that_is_stopped_again_and_again_accounts_for_every_sample(user, hitting):
    *options, _ = hitting.split()
    recorder = user.start("uncork", "record", "-m", 8, *options, 20000)
    chance = random.Random(1)
    while recorder.poll() is None:
        for number in signal.SIGSTOP, signal.SIGCONT:
            recorder.send_signal(number)
            try:
                recorder.wait(chance.uniform(0, 0.02))
            except subprocess.TimeoutExpired:
                pass
    summary = recorder.communicate()[1]
    lost = re.search(r"(\d+) lost", summary)
    assert recorder.returncode == 0
    assert samples_written(summary) + (int(lost[1]) if lost else 0) == 20000
    assert len(sample_lines(user, "uncork")) == samples_written(summary)

"""Small inputs that ask for much. Each is refused or read within 1 GB, and without a long wait.

With -s, each test prints the CPU time that uncork took."""
import gzip
import os
import pathlib
import resource
import subprocess

import pytest

from fuzz.seeds import TRACEPOINT, with_tracepoint
from handmade import CALLCHAIN, IDENTIFIER, IN_USER, IP, TID, USUAL, Recording
from harness import SANITIZED

MB = 2**20
PID = 2**30 + os.getpid()
PERF_MAP = pathlib.Path(f"/tmp/perf-{PID}.map")
NAMES, REGIONS, COMPRESSED = 3, 8, 81
VIEWS = ["report --stdio", "report --stdio -g callee", "script", "diff perf.data perf.data",
         *(f"export --format {name}" for name in
           "folded svg html pprof firefox speedscope trace jsonl csv".split())]


@pytest.fixture
def capped(user, request):
    """Runs uncork on some content. The limit on CPU time tells only a hang from an answer."""
    def run(command, content, status, feed=""):
        (user.folder / "perf.data").write_bytes(content)
        caps = "" if SANITIZED else f"prlimit --data={2**30} --cpu=10"
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = user.shell(f"{feed} {caps} uncork {command} >out", status=status)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        print(f"\n{seconds:.2f} s for {len(content):,} bytes: {request.node.name}, {command}")
        with (user.folder / "out").open(errors="replace") as printed:
            return printed.read(MB), done.stderr
    yield run
    PERF_MAP.unlink(missing_ok=True)


def zstd(data):
    return subprocess.check_output(["zstd", f"--stream-size={len(data)}"], input=data)


def varints(*numbers):
    return b"".join(bytes([number & 0x7f | 0x80]) + varints(number >> 7) if number > 0x7f
                    else bytes([number]) for number in numbers)


def one_sample(*messages, chain=(0x1000,)):
    made = Recording().event(fields=USUAL | CALLCHAIN)
    made.comm(b"job")
    made.mmap(b"/program")
    made.sample(1, chain=[IN_USER, *chain])
    for kind, content in messages:
        made.own(kind, content)
    return made


def name_table(name, frames=1):
    """Names the first place in /program."""
    return NAMES, zstd(b"\1" + name + b"\0\1\0/program\0" + bytes(6) + varints(0, 0, 0, frames)
                       + b"\1\0\0" * frames)


def repeating(made, content, megabytes):
    """Compressed records that unpack to `content`, again and again."""
    frame = zstd(content * (8 * MB // len(content)))
    for _ in range(megabytes // 8):
        made.record(COMPRESSED, frame, padded=False)
    return made


def packed_copies_of(record):
    made = one_sample()
    return repeating(made, record(made), 16384).as_file()


def events(count):
    made = Recording()
    for number in range(count):
        made.event(fields=USUAL | IDENTIFIER, ids=[number + 1])
    made.sample(1, id=count)
    return made


def overlapping_groups():
    made = events(65536)
    made.features[17] = made.pack("I", 200000) + made.pack("III", 0, 0, 65536) * 200000
    return made.as_file()


def heirs_of_many_maps(count, call_exec=False):
    made = one_sample()
    for number in range(30000):
        made.mmap(b"/program", start=(number + 2) << 12, time=2)
    for child in range(100, 100 + count):
        made.fork(child, 10, time=child)
        if call_exec:
            made.comm(b"tool", time=child, tid=child, is_exec=True)
    made.sample(2**40, chain=[IN_USER, 0x1000])
    return made.as_file()


def region_marks(name, depth):
    return REGIONS, bytes([0, 10, 10, 0, 1]) + name + b"\0" + b"\3\0" * depth


REFUSED = {
    "events": (lambda: events(65537).as_file(), "over 65,536 events"),
    "events in a pipe": (lambda: events(65537).as_pipe(), "damaged"),
    "groups": (overlapping_groups, "damaged where it names its events"),
    "packed samples": (lambda: packed_copies_of(lambda made: made.records[2]), "past a limit"),
    "packed maps": (lambda: packed_copies_of(lambda made: made.records[1]), "past a limit"),
    "packed rounds": (lambda: packed_copies_of(lambda made: made.pack("IHH", 68, 0, 8)),
                      "past a limit"),
    "packed features": (lambda: packed_copies_of(
        lambda made: made.pack("IHHQ", 80, 0, 32768, 200).ljust(32768, b"\0")), "past a limit"),
    "packed zeros": (lambda: packed_copies_of(lambda made: b"\0"), "past a limit"),
    "inherited maps": (lambda: heirs_of_many_maps(30000), "limit on the maps"),
    "zstd wrapping": (lambda: zstd(bytes(8 * MB)) * 2048, "past a limit"),
    "gzip wrapping": (lambda: gzip.compress(bytes(16 * MB)) * 256, "past a limit"),
    "one table of names": (lambda: one_sample((NAMES, zstd(
        varints(2**40) + bytes(200 * MB)))).as_file(), "past a limit"),
    "many tables of names": (lambda: one_sample(
        *[name_table(b"n" * 4 * MB)] * 1000).as_file(), "past a limit"),
    "inlined calls": (lambda: one_sample(name_table(b"f", 100000)).as_file(), "past a limit"),
    "depth of regions": (lambda: one_sample(region_marks(b"r", 10**6)).as_file(), "lists regions"),
    "name of a region": (lambda: one_sample(region_marks(b"r" * MB, 64)).as_file(),
                         "lists regions"),
    "total of counts": (lambda: b"a %d\n" % 2**52 * 3, "pass 2^53"),
}


@pytest.mark.parametrize("make, words", REFUSED.values(), ids=REFUSED)
def test_what_is_past_a_limit_is_refused(capped, make, words):
    assert words in capped("export", make(), status=1)[1]


def test_maps_that_an_exec_has_dropped_count_against_no_limit(capped):
    assert capped("export", heirs_of_many_maps(12000, True), status=0)[0] == "job;[program] 2\n"


def test_folded_text_past_its_limit_is_refused(user, capped):
    (user.folder / "long").write_text("main;work 1\n" * 100)
    os.truncate(user.folder / "long", 2**30 + 1)
    assert "past the 1 GB" in capped("export -i long", b"", status=1)[1]


def test_endless_folded_text_is_refused(capped):
    assert "past the 256 MB" in capped("export -i -", b"", status=1, feed="yes 'a;b 1' |")[1]


def test_samples_without_times_may_all_be_the_same(capped):
    made = Recording().event(fields=IP | TID)
    made.sample(0)
    content = repeating(made, made.records[0], 48).as_file()
    assert capped("export", content, status=0)[0].endswith(f" {1 + 6 * (8 * MB // 24)}\n")


def base_62(number):
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return (base_62(number // 62) if number >= 62 else "") + digits[number % 62]


def doubling_cpp_name(levels):
    """Each argument of the template is a pair of the one before."""
    return ("_Z1fI1AIiiE" + "".join(f"S0_IS{base_62(level).upper()}_S{base_62(level).upper()}_E"
                                    for level in range(1, levels)) + "Evv").encode()


def doubling_rust_name(levels):
    name, last = "INvC1a1fTuuE", 8
    for _ in range(levels):
        name, last = name + f"TB{base_62(last - 1)}_B{base_62(last - 1)}_E", len(name)
    return f"_R{name}E".encode()


@pytest.mark.parametrize("doubling", [doubling_cpp_name, doubling_rust_name])
def test_a_name_that_would_demangle_to_gigabytes_stays_mangled(capped, doubling):
    for levels, stays in (3, False), (35, True):
        name = doubling(levels)
        stacks, _ = capped("export", one_sample(name_table(name)).as_file(), status=0)
        assert (stacks == f"job;{name.decode()} 1\n") == stays and "program" not in stacks


def doubling_d_name(levels):
    """Each parameter is a table from the type before to the type before."""
    return b"_D1a1fFAAAAi" + b"HQgQi" * levels + b"Zv"


def test_a_d_name_that_would_demangle_to_gigabytes_is_refused(capped):
    def export(levels, status):
        return capped("export", one_sample(name_table(doubling_d_name(levels))).as_file(), status)
    assert export(2, status=0)[0].count("int") == 1 + 2 + 4
    assert "libiberty is past its time limit on the name of a D" in export(40, status=1)[1]


def test_a_tracepoint_that_would_print_gigabytes_is_refused(capped):
    wide = TRACEPOINT.partition(b"print fmt")[0] + b'print fmt: "%900000000d", REC->state\n'
    said = capped("script", with_tracepoint(wide).as_file(), status=1)[1]
    assert "libtraceevent is past its time limit on a tracepoint's format" in said


@pytest.mark.parametrize("view", VIEWS)
def test_the_deepest_stack_with_many_inlined_calls(capped, view):
    made = one_sample(name_table(b"f", 32), chain=[0x1000] + [0x1001] * 8000)
    printed, _ = capped(view, made.as_file(), status=0)
    assert printed == "job;[truncated]" + ";f" * 10000 + " 1\n" if "folded" in view else printed


@pytest.mark.parametrize("view", ["report --stdio", "script", "export", "export --format html"])
def test_the_most_events(capped, view):
    assert capped(view, events(65536).as_file(), status=0)[0]


def test_many_names_of_old_tracepoints(capped):
    made = events(65536)
    made.events = [(made.pack("I", 2) + attr[4:], *rest) for attr, *rest in made.events]
    sample = made.records.pop()
    for config in reversed(range(200000)):
        made.record(65, made.pack("Q", config) + b"old:%d\0" % config)
    made.records.append(sample)
    assert "old:0:" in capped("script", made.as_pipe(), status=0)[0]


def test_many_binaries(capped):
    made, count = Recording().event(), 100000
    for number in range(count):
        made.record(67, made.pack("iQ16x", -1, number + 1) + b"/none/%d\0" % number, misc=2)
        made.mmap(b"/none/%d" % number, start=0x1000 * (number + 1))
    for number in range(count):
        made.sample(1, 0x1000 * (number + 1))
    assert "[0] 1\n" in capped("export", made.as_pipe(), status=0)[0]


def test_many_huge_generated_functions(capped):
    PERF_MAP.write_text("".join(f"{64 * MB * n:x} {64 * MB:x} f{n}\n" for n in range(100000)))
    made = Recording().event()
    made.mmap(b"//anon", size=2**44, tid=PID)
    made.sample(1, 64 * MB * 8 - 1, tid=PID)
    assert capped("export", made.as_file(), status=0)[0].endswith(";f7 1\n")


def test_many_generations_of_code_share_one_map(capped):
    PERF_MAP.write_text("".join(f"{16 * n:x} 10 f{n}\n" for n in range(100000)))
    made, count = Recording().event(), 20000
    for n in range(1, count + 1):
        body = made.pack("iiQQ24xQII", PID, PID, 0, 2**24, n, 5, 2) + b"//anon\0"
        made.sideband(10, body, 2 * n, PID, misc=2)
        made.sample(2 * n + 1, 16 * 7, tid=PID)
    assert capped("export", made.as_file(), status=0)[0].endswith(f";f7 {count}\n")

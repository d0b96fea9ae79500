"""Ten times the input may take 13 times the time, and more heap only for what is distinct.

Each case makes its input at a tenth of the size and at full size, checks every answer, and
compares the two. The recordings that are read are made up, so that their stacks are known.
"""
import array
import collections
import contextlib
import itertools
import os
import pathlib
import random
import re
import shutil
import statistics
import string
import struct
import tempfile
from typing import BinaryIO, Callable, Iterator, Sequence

from harness import Bench, Command, Cost, Figure, Skip, benchmark

# Linear work takes a little over 10 times as long, as the larger input misses the cache more.
MOST_GROWTH = 13
ROUNDS = 5
# Short runs are noisy, so they are timed more often.
MOST_ROUNDS, PATIENCE = 41, 20
Stacks = collections.Counter[str]  # as in folded text

MMAP2, COMM, EXIT, FORK, SAMPLE, ATTR, FINISHED_ROUND = 10, 3, 4, 7, 9, 64, 68
IN_USER, BY_EXEC, USER_FRAMES = 2, 1 << 13, 2 ** 64 - 512
PID = 1 << 23  # above any real one
CODE, PAGE = 0x400000, 4096


class Recording:
    """Writes records 100 microseconds apart, in rounds of a thousand."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.count = 0
        self.stacks: Stacks = collections.Counter()

    @property
    def time(self) -> int:
        return (self.count + 1) * 100_000

    def add(self, kind: int, body: bytes, misc: int = IN_USER) -> None:
        self.file.write(struct.pack("IHH", kind, misc, 8 + len(body)) + body)
        self.count += 1
        if self.count % 1000 == 0:
            self.file.write(struct.pack("IHH", FINISHED_ROUND, 0, 8))

    def sideband(self, kind: int, pid: int, tid: int, body: bytes, misc: int = IN_USER) -> None:
        self.add(kind, body + bytes(8 - len(body) % 8) + struct.pack("iiQ", pid, tid, self.time),
                 misc)

    def name(self, pid: int, tid: int, name: str, misc: int = 0) -> None:
        self.sideband(COMM, pid, tid, struct.pack("ii", pid, tid) + name.encode(), misc)

    def task(self, kind: int, pid: int, tid: int) -> None:
        self.add(kind, struct.pack("iiiiQiiQ", pid, PID, tid, PID, self.time, pid, tid, self.time))

    def map(self, pid: int, path: object, start: int, size: int = PAGE) -> None:
        self.sideband(MMAP2, pid, pid,
                      struct.pack("iiQQ32xII", pid, pid, start, size, 5, 2) + str(path).encode())

    def sample(self, pid: int, tid: int, chain: Sequence[int], stack: str) -> None:
        self.add(SAMPLE, struct.pack(f"QiiQ{len(chain) + 3}Q", chain[0], pid, tid, self.time, 1,
                                     len(chain) + 1, USER_FRAMES, *chain))
        self.stacks[stack] += 1


@contextlib.contextmanager
def recording_at(path: pathlib.Path) -> Iterator[Recording]:
    """Of cpu-clock, in a process `app`, with the address, thread, time, period and chain."""
    header_size, attr_size, start = 104, 128, 104 + 128 + 16
    with path.open("wb") as file:
        file.seek(start)
        recording = Recording(file)
        recording.name(PID, PID, "app")
        yield recording
        size = file.tell() - start
        file.seek(0)
        file.write(struct.pack("8s6Q48x", b"PERFILE2", header_size, attr_size + 16, header_size,
                               attr_size + 16, start, size))
        file.write(struct.pack("II5Q", 1, attr_size, 0, 1, 0x127, 0, 1 << 18))


def parse_folded(text: str) -> Stacks:
    return collections.Counter({stack: int(count) for stack, _, count in
                                (line.rpartition(" ") for line in text.splitlines())})


def require(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise RuntimeError(f"{what}: expected {str(expected)[:300]}, found {str(found)[:300]}")


def growth(what: str, tenth: float, full: float) -> Figure:
    return Figure(what, full / tenth, "times a tenth's", at_most=MOST_GROWTH,
                  detail=f"{full:.3g} s against {tenth:.3g} s")


def heap_growth(name: str, tenth: float, full: float, is_distinct: bool) -> Figure:
    return Figure(f"{name}, peak heap", full / tenth, "times a tenth's",
                  at_most=10 if is_distinct else 1.5,
                  detail=f"{full / 1e6:.1f} MB against {tenth / 1e6:.1f} MB")


def costs_in_turn(bench: Bench, commands: Sequence[Command]) -> list[Cost]:
    one_round = sum(bench.cost(command).wall for command in commands)
    return bench.alternate(commands, max(ROUNDS, min(MOST_ROUNDS, int(PATIENCE / one_round))))


def evict(path: pathlib.Path) -> None:
    """A file that was just written is cached in small pages, and one that was read in large ones,
    which halve the time. This makes sure that both inputs are read, whatever became of either."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def reading(bench: Bench, name: str, size: int, make: Callable[[pathlib.Path, int], Stacks],
            is_distinct: bool, *options: str) -> Iterator[Figure]:
    """`make` writes a recording of the given size, and returns its stacks."""
    paths = bench.folder / "tenth.data", bench.folder / "full.data"
    expected = make(paths[0], size // 10), make(paths[1], size)
    for path in paths:
        evict(path)
    for view in ["export"], ["report", "--stdio", "-g", "none"], ["script", "-F", "comm,ip,sym"]:
        commands: list[Command] = [[bench.uncork, *view, "-i", path, *options] for path in paths]
        heaps = []
        for command, stacks in zip(commands, expected):
            run = bench.inspect(command)
            heaps.append(run.heap)
            if view[0] == "export":
                require("stacks", parse_folded(run.text), stacks)
            elif view[0] == "report":
                require("samples", re.findall(r"Event count.*: (\d+)", run.text),
                        [str(stacks.total())])
            else:
                require("lines", run.lines,
                        sum((stack.count(";") + 2) * count for stack, count in stacks.items()))
        tenth, full = costs_in_turn(bench, commands)
        yield growth(f"{name}: {view[0]}, time", tenth.wall, full.wall)
        yield growth(f"{name}: {view[0]}, CPU time", tenth.cpu, full.cpu)
        yield heap_growth(f"{name}: {view[0]}", heaps[0], heaps[1], is_distinct)


def map_libraries(recording: Recording, pid: int, numbers: Sequence[int]) -> None:
    """None is on this machine, so a frame is named after its library."""
    for number in numbers:
        recording.map(pid, f"/gone/{number}.so", CODE + number * PAGE)


def sample_libraries(recording: Recording, pid: int, tid: int, thread: str,
                     numbers: Sequence[int]) -> None:
    recording.sample(pid, tid, [CODE + number * PAGE + 16 for number in reversed(numbers)],
                     ";".join([thread, *(f"[{number}.so]" for number in numbers)]))


def scale_samples(bench: Bench) -> Iterator[Figure]:
    """A thousand stacks of eight frames, over and over."""
    def make(path: pathlib.Path, samples: int) -> Stacks:
        draw = random.Random(1)
        stacks = [draw.choices(range(100), k=8) for _ in range(1000)]
        chains = [[CODE + number * PAGE + 16 for number in reversed(stack)] for stack in stacks]
        texts = ["app" + "".join(f";[{number}.so]" for number in stack) for stack in stacks]
        with recording_at(path) as recording:
            map_libraries(recording, PID, range(100))
            for chain, text in itertools.islice(itertools.cycle(zip(chains, texts)), samples):
                recording.sample(PID, PID, chain, text)
        return recording.stacks
    yield from reading(bench, "10 million samples", 10_000_000, make, False)


def records_in(pipe: bytes) -> Iterator[tuple[int, bytes]]:
    at = 16
    while at < len(pipe):
        kind, _, size = struct.unpack_from("IHH", pipe, at)
        yield kind, pipe[at:at + size]
        at += size


def scale_file(bench: Bench) -> Iterator[Figure]:
    """Files of that size hold raw stacks. A real recording's samples are repeated at new times."""
    if shutil.disk_usage(bench.folder).free < 10 * 10 ** 9:
        raise Skip("the file of 5 GB is made only where 10 GB are free; TMPDIR chooses the place")
    program = bench.build("examples/known_split.c")
    bench.output(["sh", "-c", f"{bench.uncork} record --no-unwind --no-embed -e cpu-clock:u "
                              f"-c 1000000 -o - {program} 30 >once.data"])
    once = (bench.folder / "once.data").read_bytes()
    stacks = parse_folded(bench.output([bench.uncork, "export", "-i", "once.data"]))
    records = [(kind, record) for kind, record in records_in(once) if kind != EXIT]
    fields = struct.unpack_from("Q", dict(reversed(records))[ATTR], 32)[0]
    time_at = 4 if fields & 1 << 16 else 3
    samples = [array.array("Q", record) for kind, record in records if kind == SAMPLE]

    def make(path: pathlib.Path, size: int) -> Stacks:
        repeats = -(-size // sum(8 * len(sample) for sample in samples))
        with path.open("wb") as file:
            file.writelines([once[:16], *(record for kind, record in records if kind != SAMPLE)])
            for _ in range(repeats):
                for sample in samples:
                    sample[time_at] += 10 ** 10
                file.writelines([*samples, struct.pack("IHH", FINISHED_ROUND, 0, 8)])
        return collections.Counter({stack: count * repeats for stack, count in stacks.items()})
    yield from reading(bench, "a 5 GB file", 5 * 10 ** 9, make, False, "--weight", "samples")


def scale_threads(bench: Bench) -> Iterator[Figure]:
    """All alive at once, each with a name of its own and a hundred samples."""
    def make(path: pathlib.Path, threads: int) -> Stacks:
        tids = range(PID + 1, PID + 1 + threads)
        with recording_at(path) as recording:
            map_libraries(recording, PID, range(10))
            for tid in tids:
                recording.task(FORK, PID, tid)
                recording.name(PID, tid, f"t{tid}")
            for turn, tid in itertools.product(range(100), tids):
                sample_libraries(recording, PID, tid, f"t{tid}", [0, 1, turn % 10])
        return recording.stacks
    yield from reading(bench, "10,000 threads", 10_000, make, True)


def scale_processes(bench: Bench) -> Iterator[Figure]:
    """Children of a process with 200 maps. Every other one calls exec."""
    def make(path: pathlib.Path, processes: int) -> Stacks:
        with recording_at(path) as recording:
            map_libraries(recording, PID, range(200))
            for pid in range(PID + 1, PID + 1 + processes):
                recording.task(FORK, pid, pid)
                if pid % 2:
                    recording.name(pid, pid, "tool", BY_EXEC)
                    map_libraries(recording, pid, range(5))
                for leaf in range(5):
                    sample_libraries(recording, pid, pid, "tool" if pid % 2 else "app", [0, leaf])
                recording.task(EXIT, pid, pid)
        return recording.stacks
    yield from reading(bench, "50,000 processes", 50_000, make, True)
    heap = bench.inspect([bench.uncork, "export", "-i", "full.data"]).heap
    yield Figure("50,000 processes: export, heap", heap / 50_000, "bytes each", at_most=1000,
                 detail="a copy of the inherited maps would take 6,400")


def scale_generating_processes(bench: Bench) -> Iterator[Figure]:
    """Each is sampled in generated code, whose names are then sought."""
    def make(path: pathlib.Path, processes: int) -> Stacks:
        with recording_at(path) as recording:
            for pid in range(PID + 1, PID + 1 + processes):
                recording.task(FORK, pid, pid)
                recording.map(pid, "//anon", CODE)
                recording.sample(pid, pid, [CODE], f"app;[JIT] tid {pid}")
                recording.task(EXIT, pid, pid)
        return recording.stacks
    yield from reading(bench, "50,000 processes with JIT code", 50_000, make, True)


def scale_maps(bench: Bench) -> Iterator[Figure]:
    """Each of its own file, made in no order of address, and sampled at once."""
    def make(path: pathlib.Path, maps: int) -> Stacks:
        numbers = random.Random(1).sample(range(maps), maps)
        with recording_at(path) as recording:
            for number in numbers:
                map_libraries(recording, PID, [number])
                sample_libraries(recording, PID, PID, "app", [numbers[0], number])
        return recording.stacks
    yield from reading(bench, "60,000 maps", 60_000, make, True)


def scale_jit(bench: Bench) -> Iterator[Figure]:
    """One function in ten is sampled. All names are as long, so that the input grows tenfold."""
    def name(number: int) -> str:
        return f"JS:*f{number:06} app.js:{number:06}"

    def make(path: pathlib.Path, functions: int) -> Stacks:
        pid, size = PID + functions + os.getpid(), 160
        with open(f"/tmp/perf-{pid}.map", "x") as perf_map:
            cleanup.callback(os.remove, perf_map.name)
            perf_map.writelines(f"{CODE + i * size:x} {size:x} {name(i)}\n"
                                for i in range(functions))
        with recording_at(path) as recording:
            recording.name(pid, pid, "app")
            recording.map(pid, "//anon", CODE, functions * size)
            for i in random.Random(1).sample(range(functions), functions // 10):
                recording.sample(pid, pid, [CODE + i * size + 8], f"app;{name(i)}")
        return recording.stacks
    with contextlib.ExitStack() as cleanup:
        yield from reading(bench, "a million JIT symbols", 1_000_000, make, True)


def compile_unit(bench: Bench) -> int:
    """Makes unit.o, and returns the size of its debug information. Most of that is types, whose
    names are so short that the linker has nothing to relocate."""
    members = ", ".join(string.ascii_lowercase)
    tags = map("".join, itertools.product(string.ascii_uppercase, repeat=2))
    (bench.folder / "unit.c").write_text(
        "".join(f"struct {tag} {{ int {members}; }};\n" for tag in tags) +
        'static inline void inner(void) { __asm__ volatile("nop"); }\n'
        "__attribute__((used)) static void outer(void) { inner(); }\n")
    bench.output(["gcc", "-c", "-O2", "-g", "-fno-eliminate-unused-debug-types", "unit.c"])
    return int(re.findall(r"\.debug_info +(\d+)", bench.output(["size", "-A", "unit.o"]))[0])


def scale_debug_information(bench: Bench) -> Iterator[Figure]:
    """One compilation unit is linked many times, and every copy is sampled in an inlined call."""
    unit_size = compile_unit(bench)

    def make(path: pathlib.Path, size: int) -> Stacks:
        program = path.with_suffix(".exe")
        bench.output(["ld", "-e0", f"-Ttext-segment={CODE:#x}", "-o", program,
                      *["unit.o"] * -(-size // unit_size)])
        with recording_at(path) as recording:
            recording.map(PID, program, CODE, 1 << 24)
            for address in re.findall(r"(\w+) t outer", bench.output(["nm", program])):
                recording.sample(PID, PID, [int(address, 16)], "app;outer;inner")
        return recording.stacks
    yield from reading(bench, "500 MB of debug information", 500 * 10 ** 6, make, True)


CROWD = r"""
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t all_started;

static void *work(void *is_thread)
{
    for (volatile int i = 0; i < 100000; i++) {}
    if (is_thread)
        pthread_barrier_wait(&all_started);
    return NULL;
}

static double seconds(int who)
{
    struct rusage use;
    getrusage(who, &use);
    return use.ru_utime.tv_sec + use.ru_stime.tv_sec +
           (use.ru_utime.tv_usec + use.ru_stime.tv_usec) / 1e6;
}

int main(int, char **words)
{
    int count = atoi(words[2]), self = open(words[0], O_RDONLY);
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_init(&all_started, NULL, count);
    for (int i = 0; i < count; i++) {
        if (*words[1] == 't' && pthread_create(&threads[i], NULL, work, threads))
            return 1;
        if (*words[1] == 'p' && (fork() ? wait(NULL) < 0 : !work(NULL)))
            _exit(0);
        if (*words[1] == 'm' &&
            (work(NULL) || mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE, self, 0) == MAP_FAILED))
            return 1;
    }
    for (int i = 0; *words[1] == 't' && i < count; i++)
        pthread_join(threads[i], NULL);
    fprintf(fopen("used", "w"), "%f", seconds(RUSAGE_SELF) + seconds(RUSAGE_CHILDREN));
}
"""


def scale_recording(bench: Bench) -> Iterator[Figure]:
    """uncork's own share of recording a real program that makes so many."""
    (bench.folder / "crowd.c").write_text(CROWD)
    program = bench.build(str(bench.folder / "crowd.c"))

    def use(what: str, count: int) -> tuple[float, int]:
        command: Command = [bench.uncork, "record", "-f", "--", program, what, count]
        cpu = statistics.median(bench.cost(command).cpu - float((bench.folder / "used").read_text())
                                for _ in range(ROUNDS))
        (bench.folder / "perf.data").rename(bench.folder / "timed.data")
        return cpu, bench.inspect(command).heap

    for what, count, record in (("threads", 10_000, "FORK"), ("processes", 50_000, "FORK"),
                                ("maps", 60_000, "MMAP2")):
        name = f"{count:,} {what}: record"
        cpus, heaps = zip(use(what, count // 10), use(what, count))
        yield growth(f"{name}, CPU time", *cpus)
        yield heap_growth(name, heaps[0], heaps[1], what != "processes")
        stats = bench.output([bench.uncork, "report", "--stats", "-i", "timed.data"])
        found = int(re.findall(rf"{record} events: +(\d+)", stats)[0])
        yield Figure(f"{name}, kept", found, f"{record} records", at_least=count)


@benchmark
def scale(bench: Bench) -> Iterator[Figure]:
    """The large file comes last, since it alone may be skipped."""
    for case in (scale_samples, scale_threads, scale_processes, scale_generating_processes,
                 scale_maps, scale_jit, scale_debug_information, scale_recording, scale_file):
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
            yield from case(Bench(bench.uncork, pathlib.Path(folder)))

"""Makes the first inputs for each fuzz target, and the files that those inputs name."""
import gzip
import random
import re
import struct
import subprocess

import handmade
import hotspot_seeds
from handmade import IN_KERNEL, IN_USER, Recording
from handmade_waits import with_blame
from harness import BUILD, ROOT

TARGETS = ["file", "pipe", "folded", "script", "events", "control", "regions", "jit", "embedded",
           "unwind", "dwarf", "heap", "waits",
           "stacks", "python", "v8", "hotspot"]
VIEWS = len(re.findall(r"{&\w+_command,", (ROOT / "tests/fuzz/readers.c").read_text()))
NASTY = b"a\x1b]0;b\x07\n;\"<&\xff"
TINY = ["-O2", "-nostdlib", "-static", "-e", "start", "-fno-stack-protector",
        "-Wl,-z,noseparate-code,-z,max-page-size=4096,--eh-frame-hdr,--build-id"]
LOAD_ADDRESS = 0x10000  # as in unwind.c

TRACEPOINT = b"""name: tick
ID: 7
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:char comm[8];\toffset:8;\tsize:8;\tsigned:1;
\tfield:long state;\toffset:16;\tsize:8;\tsigned:1;
\tfield:__data_loc char[] path;\toffset:24;\tsize:4;\tsigned:1;

print fmt: "%s %ld %s %s", REC->comm, REC->state / 2, __get_str(path), \
REC->state & 3 ? __print_flags(REC->state, "|", { 1, "S" }, { 2, "D" }) : "R"
"""
PMU = {"type": 4000, "format/event": "config:0-7,32-35", "format/umask": "config:8-15",
       "format/edge": "config:18", "format/ldlat": "config1:0-15",
       "events/mem-loads": "event=0xcd,umask=0x1,ldlat=3", "events/by-port": "event=1,umask=?",
       "events/clock": "event=0", "events/clock.scale": "1e-9", "events/clock.unit": "Joules"}


def tiny(folder, name, *flags, compiler="gcc"):
    subprocess.run([compiler, ROOT / "tests/programs/tiny.c", "-o", name, *TINY, *flags],
                   cwd=folder, check=True)
    return (folder / name).read_bytes()


def with_tasks(order="<"):
    """Most kinds of record about threads, maps and the kernel."""
    made = Recording(order).event(fields=handmade.USUAL | handmade.CALLCHAIN | handmade.CPU,
                                  flags=[handmade.CONTEXT_SWITCH])
    for number in 3, 4, 5, 8, 9:
        made.text_feature(number, NASTY)
    made.text_feature(6, b"x86_64")
    made.features[7] = made.pack("II", 2, 2)
    made.features[11] = made.pack("II", 1, 16) + NASTY.ljust(16, b"\0")
    made.features[2] = made.pack("IHHi", 0, 2, 44, -1) + bytes(range(24)) + b"/other\0\0"
    made.features[12] = made.pack("IIII", 1, 0, 0, 16) + NASTY.ljust(16, b"\0")
    made.features[21] = made.pack("QQ", 1, 20)
    made.comm(NASTY, is_exec=True)
    made.mmap(b"/tiny")
    made.mmap(b"//anon", start=0x5000)
    made.mmap(b"/" + NASTY, start=0x7000)
    made.mmap(b"[kernel.kallsyms]_text", start=2**63, offset=2**63, misc=handmade.KERNEL)
    made.fork(11, 10, time=1)
    made.sideband(17, made.pack("QIHH", 2**63 + 0x2000, 64, 1, 0) + NASTY + b"\0", 2)
    made.sideband(19, made.pack("Q", 1) + NASTY + b"\0", 2)
    made.sideband(16, made.pack("iiQQQ", 10, 10, 1, 4, 5), 2)
    made.sample(3, 0x1180, chain=[IN_USER, 0x1180, 0x11c0, 0x5010, 0x7010, 0xc01])
    made.sample(4, 2**63 + 8, misc=handmade.KERNEL,
                chain=[IN_KERNEL, 2**63 + 8, 2**63 + 0x2008, handmade.DEFERRED, 99])
    made.sideband(22, made.pack("QQQ", 99, 1, 0x1190), 5)
    made.end_round()
    made.sideband(2, made.pack("QQ", 0, 3), 6)
    made.sideband(14, b"", 7, misc=1 << 13)
    made.sample(8, 0x5010, tid=11)
    made.sideband(4, made.pack("iiiiQ", 11, 10, 11, 10, 9), 9, tid=11)
    return made


def with_counters():
    fields = handmade.USUAL | handmade.IDENTIFIER | handmade.READ
    made = Recording().event(0, fields, [1], read_format=12).event(2, fields, [2], read_format=12)
    made.features[17] = made.pack("II", 1, 8) + b"group\0\0\0" + made.pack("II", 0, 2)
    made.sample(1, id=1, read=[2, 10, 1, 20, 2])
    made.sample(2, id=1, read=[2, 15, 1, 20, 2])
    return made


def with_every_field():
    """A sample with an address, raw data, branches, registers, a stack and a data source."""
    made = Recording().event(fields=handmade.USUAL | 8 | 0xfc00 | 1 << 18)
    attr, fields, ids = made.events[0]
    made.events[0] = (attr[:80] + made.pack("QI4xQ", 0x1c0, 32, 3) + attr[104:], fields, ids)
    made.mmap(b"/tiny")
    made.record(9, made.pack("QiiQQQII", 0x1180, 10, 10, 5, 0x1234, 1, 4, 0)
                + made.pack("4Q", 1, 0x1180, 0x11c0, 1)
                + made.pack("4Q", 2, 0x9010, 0x9000, 0x1180)
                + made.pack("6Q", 32, 0x11c0, 0x11d0, 0x11e0, 0x11f0, 32)
                + made.pack("5Q", 100, 0x68100142, 2, 1, 2), handmade.USER)
    return made


def with_tracepoint(text=TRACEPOINT, strings=b'0x3 : "Start\\n"\n'):
    made = Recording().event(7, handmade.USUAL | 1 << 10)
    attr, fields, ids = made.events[0]
    made.events[0] = (made.pack("I", 2) + attr[4:], fields, ids)
    made.features[1] = (b"\x17\x08Dtracing0.6\0\0\x08" + made.pack("I", 4096)
                        + b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
                        + made.pack("II", 0, 1) + b"test\0" + made.pack("IQ", 1, len(text))
                        + text + made.pack("II", 0, len(strings)) + strings + bytes(8))
    raw = made.pack("HHi8sqHH8s", 7, 0, 10, b"a\x1b[1m", 3, 28, 8, b"/path")
    made.record(9, made.pack("QiiQQI", 0x1000, 10, 10, 5, 1, len(raw)) + raw, handmade.USER)
    return made


def made_by_uncork(folder):
    """Real recordings, as file and as pipe: short, so that they hold few samples."""
    def run(*arguments):
        return subprocess.run([BUILD / "uncork", *arguments], cwd=folder, check=False,
                              capture_output=True, timeout=60).stdout

    workload = ["--", "timeout", "0.01", "./tiny"]
    for command in (["record", "-e", "cpu-clock:u"], ["record", "-z", "-e", "cpu-clock:u"],
                    ["record", "--off-cpu"], ["record", "--heap=1"],
                    ["stat", "record", "-e", "task-clock,faults"]):
        run(*command, "-o", "made.data", *workload)
        yield (folder / "made.data").read_bytes(), run(*command, "-o", "-", *workload)
        (folder / "made.data").unlink()


def recordings(folder):
    regions = with_tasks()
    regions.own(1)
    regions.own(8, bytes([0, 10, 10, 1, 1]) + NASTY + bytes([0, 3, 1, 3, 1, 2, 4, 2, 1]))
    regions.own(9, bytes([0, 7, 0, 10, 10]) + NASTY + bytes([0, 1, 1, 6, 3, 2, 4, 0, 0xff, 0x7f]))
    regions.own(30, bytes([10, 11, 0]) + NASTY + bytes([0, 11, 10, 2]) + b"cc -o a.c b.c\0")
    regions.own(3, zstd(name_table()))
    packed = with_tasks()
    packed.records, plain = [], b"".join(packed.records)
    packed.record(81, zstd(plain), padded=False)
    made = [regions, with_tasks(">"), with_counters(), with_every_field(), with_tracepoint(),
            with_blame(), packed]
    files, pipes = zip(*[(one.as_file(), one.as_pipe()) for one in made], *made_by_uncork(folder))
    small = with_counters()
    return ([*files, small.as_file(oldest=True), gzip.compress(small.as_file()), small.as_pipe()],
            [*pipes, zstd(small.as_pipe())])


def zstd(data):
    return subprocess.run(["zstd", f"--stream-size={len(data)}"], input=data, check=True,
                          capture_output=True).stdout


def name_table_2():
    """Namesakes of each linkage, at even and odd places, which the target takes for two inputs."""
    strings = [b"_ZL1fi.cold", b"_ZL1fd", b"x/a.c", b"f<u8>", b"_Z1gv h",
               b"JS:*f /a/b.js:1:2", b"A$$Lambda$1/0x1f.lambda$m$2"]
    definitions = [(linkage, 3, linkage, 1, 4 * (linkage == 1), 5) for linkage in range(4)]
    entries = [(place // 8, place, 0, 1, [1, 2, 6, 7][place // 4], 0, 0, place % 5)
               for place in range(16)]
    return (bytes([len(strings)]) + b"\0".join(strings) + b"\0\2\0/tiny\0" + bytes(6)
            + b"\2/tmp/perf-1.map\0" + bytes(6)
            + b"\4" + b"".join(map(bytes, definitions + entries)))


def name_table():
    return (b"\3main\0_ZN1a1bEv\0tiny.c\0" + b"\1\0/tiny\0" + bytes(6)
            + bytes([0, 0x80, 3, 4, 2, 2, 3, 10, 1, 3, 20]))


def under_views(inputs, views=VIEWS):
    return [bytes([view]) + content for content in inputs for view in range(views)]


def folded():
    text = "main;parse;malloc 12\r\n# note\nmain;read_[k] 1.5\nmain;a b;é_[j]\t3"
    return under_views([text.encode("utf-8-sig") + b"\n" + NASTY.replace(b"\n", b"") + b" 1"]) + [
        b"\0" + text.encode("utf-16"), b"\0a;\\x20b 1 2.5e-3\n"]


def script():
    stacks = (
        "# hostname : a\n# cmdline : perf record -- b\n"
        "# event : name = cycles:P, { sample_period, sample_freq } = 99, freq = 1\n"
        "a b      10/11      [001] K     2020-01-02 03:04:05.000006     1.000001:          9 "
        "cycles:P: \n\tffffffff81000001 f+0x1 ([kernel.kallsyms])\n  f.c:3\n"
        "\t            1001 g+0x2\n  g.h:4 (inlined)\n\t            1001 h+0x2 (/a (b)+0x1)\n"
        "\t             c07 [truncated] ([unknown])\n ABI:2 SP:0x1\n"
        "a 10 [001] 1.000002: PERF_RECORD_LOST lost 2\n"
        "a 10 [001] 18446744069.414584: 5000 offcpu-time:\n\t 1 [sleeping] ([sleeping])\n")
    lines = ("               a      10     2.000000: raw 0x1:      1001 f+0x1 (/tmp/perf-10.map)\n"
             "  f.c:1\n               a      10     3.000000: sched:sched_switch: prev=a 1\n")
    return under_views([stacks.encode(), lines.encode()]) + [
        b"\0\n\t            1001 f\n\n", b"\0               a      10 \n", b"\1   1/2   3 e: 4 f\n"]


def events(folder):
    files = {"devices/system/cpu/online": "0-1", "kernel/tracing/events/sched/sched_switch/id": 7,
             "kernel/tracing/events/sched/sched_waking/id": 8}
    for name, more in {"cpu_core": {"cpus": 0}, "cpu_atom": {"cpus": 1, "type": 4001},
                       "uncore_imc_0": {"cpumask": 0, "type": 4002}}.items():
        files |= {f"bus/event_source/devices/{name}/{path}": text
                  for path, text in {**PMU, **more}.items()}
    for name, text in files.items():
        path = folder / "machine/sys" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    return b"""cycles:ukhpppGHIDePSW L1-dcache-load-misses,r1a8:u name{cs:p,faults:G}:k
        mem:0x1000/8:rw/name=x/u software/config=0x3,config1=5,r2/ cs/period=100,percore/ cycels
        cpu_core/event=0x3c,umask=2,edge/ uncore_imc/clock/ {mem-loads,cs,by-port/umask=1/}:W
        sched:sched_*:k cs/freq=9,time=0,call-graph=dwarf,stack-size=64,max-stack=3,name='a,b'/
        cs/no-inherit,overwrite/ inst_retired.any_p duration_time""".split()


def control():
    return [b"\0\0enable\ndisable cpu-clock\nevlist -v\0ping\r\nsnapshot\nstop\nwhat\n",
            b"\0\1enable cpu-clockdisable", b"\0\xff" + b"x" * 1100 + b"\nping", b"\1\0rp\nx",
            b"\0\x00100-200,300-400", b"\0\0-1"]


def regions():
    def marks(counters):
        for time, (kind, name) in enumerate([(1, b"a"), (1, NASTY), (3, b""), (4, b""), (2, NASTY),
                                             (5, b""), (1, b"b"), (2, b"a"), (1, b"c")]):
            body = struct.pack("5Q", 2, time, time, time, time)[:40 * bool(counters)] + name
            body += bytes(-len(body) % 8)
            entry = struct.pack("HBBIQ", 16 + len(body), kind, len(name), 0, time) + body
            yield bytes([0, 0, len(entry)]) + entry
    ending = bytes([1, 0, 0, 5, 0, 0, 4, 0, 0, 2, 1, 12]) + struct.pack("iiI", 5, 5, 64)
    return [bytes([counters]) + b"".join(marks(counters)) + ending for counters in (0, 2)]


def heap():
    """A process allocates, maps, unmaps a part, frees, moves a mapping, and ends."""
    entries = [[0, 0, 0], [3, 0, 1, 16, 100, 64], [4, 0, 2, 32, 64, 1],
               [2, 0, 0, 0, 0, 0, 40, 8, 3], [1, 0, 1], [5, 0, 3, 100, 20, 1, 48, 48, 3]]
    actions = [(4, [0, 0]), *((0, entry) for entry in entries), (3, []), (4, [2, 0, 0]),
               (5, [0, 2, 2, 100, 10, 1, 2, 0, 50, 3, 2, 1, 99, 5, 4, 0, 0])]
    return [b"".join(bytes([action, 0, len(content), *content]) for action, content in actions)]


def waits():
    """x86-64's futex, openat, poll and select, with each kind of lock at the memory's start."""
    locks = [(0, 0x80, 2, [2, 0, 77, 1, 0]), (8, 0x89, 3, [3, 0, 3, 1, 0, 0, 77]),
             (4, 0x80, 2**31 + 77, [1, 2**31 + 77, 1]), (0, 6, 0, [77, 0, 77, 1, 32]),
             (0, 0, 2**31 + 77, [2**31 + 77, 0, 77, 1, 16])]
    calls = [(202, [2**32 + offset, command, value], words)
             for offset, command, value, words in locks]
    calls += [(257, [0, 2**32], [0x612f] + [0] * 1024), (7, [2**32, 1], [3, 1]),
              (23, [64, 2**32], [8, 0])]
    return [f"{number} {' '.join(map(hex, [*arguments, 0, 0, 0, 0][:6]))} 0x7ff00000000 0x1000\0"
            .encode() + struct.pack(f"{len(words)}I", *words) for number, arguments, words in calls]


def jit():
    lines = b"\xef\xbb\xbf5000 20 first\r\n0x5010 1000 " + NASTY + b"\n6000 8 last"
    dump = (struct.pack("6I2Q", 0x4a695444, 1, 40, 62, 0, 10, 1, 0)
            + struct.pack("IIQII4Q8s", 0, 64, 2, 10, 10, 0x5000, 0x5000, 0x20, 0, b"loaded")
            + struct.pack("IIQII5Q", 1, 64, 3, 10, 10, 0x6000, 0x5000, 0x6000, 0x20, 0))
    return lines, [struct.pack("<HQQ", 50, 0x5010, 2) + content for content in (lines, dump)]


def unwind(folder):
    """Stacks of addresses in the program's code and in the stack itself."""
    chance = random.Random(1)
    images = [tiny(folder, "seed", "-s", *flags) for flags in
              ([], ["-fno-omit-frame-pointer"], ["-fno-asynchronous-unwind-tables"])]
    images.append(tiny(folder, "seed", "-g1", "-fno-asynchronous-unwind-tables"))
    for image in images:
        entry = LOAD_ADDRESS + struct.unpack_from("Q", image, 24)[0] % 4096
        calls = [LOAD_ADDRESS + call.start() + 5 for call in re.finditer(b"\xe8", image)]
        for processor in 0, 0, 0, 1, 2:
            registers = [0x700040] * 33
            registers[7] = registers[31] = 0x700000
            registers[8] = registers[32] = entry - chance.randrange(200)
            stack = [chance.choice([*calls, 0x700080, 0x80010]) for _ in range(32)]
            yield struct.pack("<B33QH32Q", processor, *registers, 256, *stack) + image


def stacks():
    """A Go thread, with its goroutine's stack in the first page and its own in the third."""
    area, thread_id, switched = 0x10000000, 0x7177, 8 * 4
    m, system, goroutine = area, area + 0x100, area + 0x180
    system_sp, goroutine_sp = area + 0x2300, area + 0x280
    memory = struct.pack("<Q64xQ112xQ56x", system, thread_id, goroutine)
    memory += struct.pack("<2Q32x2Q64x", area + 0x2200, area + 0x2400, m, system_sp)
    memory += struct.pack("<2Q32x2Q64x", area + 0x200, area + 0x1100, m, goroutine_sp)
    memory += struct.pack("<Q", goroutine_sp) * 64
    for sp in system_sp - 16, goroutine_sp - 64, area + 0x1800:
        for kind, descriptor in (switched, goroutine), (switched + 2, system), (4, 0):
            yield struct.pack("<B4Q", kind, sp, 64, descriptor, sp + 8) + memory


def python():
    """Each version as it is, and with circles of frames, of threads and of interpreters."""
    area, interpreter, state, inner, outer = 0x10000000, 0x300, 0x500, 0x640, 0x6c0
    circles = [[(outer + offset, inner) for offset in (8, 24, 48)], [(state + 8, state)],
               [(interpreter, interpreter)]]
    for version in range(14):
        for changes in [], *circles:
            yield bytes([0x80 + version]) + b"".join(struct.pack("<HBQ", offset, 7, area + target)
                                                     for offset, target in changes)
    yield b'class A:\n @x(\n"""(""")\n\n def f(): \\\n  pass # (\n def f(): lambda: 1\n'


def v8():
    """As it is, with a string that holds itself, a call inlined into itself, and Maglev's code."""
    area, source, name, optimised, inlinings, string_map = (0x10000000, 0x380, 0x3a0, 0x440, 0x540,
                                                            0x6c0)
    cons = [(string_map + 8, 9 << 32), (source + 16, area + source + 1),
            (name + 24, area + name + 1)]
    safepoints = [(0x8a0, 1 << 32), (0x8a8, 0x93), (0x8b0, 0x141)]
    maglev = [(optimised + 16, 0), (optimised + 48, 11 << 32), (optimised + 56, 32 << 32 | 0x80),
              (0x4c8, 14 << 32), (0x4d0, area + 0x701), (0x4e8, area + 0x741), (0x708, 11 << 32),
              (0x710, 0x100020200000e), (0x748, 1 << 32), (0x750, area + 0x241), *safepoints]
    for choice in 0x80, 0x82, 0xc2, 0x92, 0xa5, 0x02:
        for changes in [], cons, [(inlinings + 16, 1 << 31 | 6)], maglev:
            yield bytes([choice]) + b"".join(struct.pack("<HBQ", offset, 7, value)
                                             for offset, value in changes)


def dwarf(folder):
    """Each twice, since the size decides whether addresses are announced."""
    images = [tiny(folder, f"seed{number}", "-g", *flags) for number, flags in enumerate([
        [], ["-gdwarf-2"], ["-gdwarf-4"], ["-gdwarf64"], ["-gz"], ["-gz=zlib-gnu"], ["-flto"],
        ["-gsplit-dwarf"], ["-gsplit-dwarf", "-gdwarf-4"]])]
    images += [tiny(folder, "seed", "-g", *flags, compiler="clang")
               for flags in ([], ["-ffunction-sections"], ["-gdwarf-4"])]
    for version in 4, 5:
        image = tiny(folder, "packaged", f"-gdwarf-{version}", "-gsplit-dwarf")
        subprocess.run("llvm-dwp packaged*.dwo -o package", shell=True, cwd=folder, check=True)
        images.append(image + (folder / "package").read_bytes())
    return [image + extra for image in images for extra in (b"", b"\0")]


def write_all(folder):
    """Fills a folder, with each target's inputs in seeds/TARGET."""
    tiny(folder, "tiny", "-g")
    perf_map, jit_inputs = jit()
    (folder / "perf-10.map").write_bytes(perf_map)
    (folder / "kallsyms").write_text(f"{2**63:x} T _text\n{2**63 + 0x100:x} T last\n")
    (folder / "tracepoint").write_bytes(TRACEPOINT)
    (folder / "other.data").write_bytes(with_tasks().as_file())
    files, pipes = recordings(folder)
    inputs = dict(file=under_views(files), pipe=under_views(pipes), folded=folded(),
                  script=script(),
                  events=events(folder), control=control(), regions=regions(), jit=jit_inputs,
                  embedded=[b"\0" + name_table(), b"\1" + zstd(name_table()),
                            b"\2" + name_table_2()],
                  unwind=unwind(folder), dwarf=dwarf(folder), heap=heap(), waits=waits(),
                  stacks=stacks(),
                  python=python(), v8=v8(), hotspot=hotspot_seeds.seeds())
    for target in TARGETS:
        (folder / "seeds" / target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs[target]):
            (folder / "seeds" / target / str(number)).write_bytes(content)

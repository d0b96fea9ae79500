"""Reading recordings of every shape, and saying what is wrong with the others."""
import gzip
import os
import pathlib
import random
import subprocess

import pytest

from handmade import (CALLCHAIN, CPU, DEFERRED, ID, IDENTIFIER, IN_KERNEL, IN_USER, KERNEL, READ,
                      USUAL, Recording)
from harness import BUILD, ROOT, SANITIZED
from recordings import folded, sample_lines, stored_records
from skips import run_by

CORPUS = pathlib.Path(os.environ.get("UNCORK_CORPUS", ROOT.parent / "shared/corpus"))


def save(user, data, name="perf.data"):
    path = user.folder / name
    path.write_bytes(data.as_file() if isinstance(data, Recording) else data)
    os.chown(path, user.folder.stat().st_uid, -1)


def read(user, data, fields="comm,tid,time,period,event,ip,dso", **options):
    save(user, data)
    return [" ".join(row) for row in sample_lines(user, "uncork", fields=fields, **options)]


def small(**shape):
    recording = Recording(**shape).event(fields=USUAL | CALLCHAIN)
    recording.text_feature(3, b"faraway")
    recording.comm(b"job")
    recording.mmap(b"/bin/job")
    recording.sample(2000, 0x1002, period=5, chain=[IN_USER, 0x1002, 0x1800])
    recording.sample(1000, 0x1001, period=4, chain=[IN_USER, 0x1001])
    return recording


SMALL = ["job 10 0.000001000: 4 cpu-clock:HG: 1001 (/bin/job)",
         "job 10 0.000002000: 5 cpu-clock:HG: 1002 (/bin/job)"]


def zstd(data):
    return subprocess.check_output(["zstd", "-q"], input=data)


def test_public_recordings_read_as_perf_reads_them():
    if not (CORPUS / "check").exists():
        pytest.skip(run_by("test UNCORK_CORPUS=FOLDER, with a folder of public recordings"))
    done = subprocess.run([CORPUS / "check", BUILD / "uncork"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("attr_size", [64, 80, 112, 136, 144, 200])
def test_both_byte_orders_and_every_attr_size(user, order, attr_size):
    recording = small(order=order, attr_size=attr_size)
    for data in recording.as_file(), recording.as_file(word_size=4), recording.as_pipe():
        assert read(user, data) == SMALL
        assert "hostname : faraway" in user.uncork("script", "--header-only").stdout
    assert read(user, recording.as_file(oldest=True)) == SMALL
    assert folded(user) == {("job", "[job]"): 1, ("job", "[job]", "[job]"): 1}


@pytest.mark.parametrize("wrap", [bytes, gzip.compress, zstd])
@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_any_form_wrapped_or_not_from_a_file_or_a_pipe(user, wrap, form):
    assert read(user, wrap(form(small()))) == SMALL
    for source in "cat perf.data | uncork script", "uncork script -i - <perf.data", \
                  "dd bs=1 status=none <perf.data | uncork script -i /dev/stdin":
        assert user.shell(f"{source} -F ip -G").stdout.split() == ["1001", "1002"]


@pytest.mark.parametrize("kind", [81, 83])
def test_records_may_straddle_compressed_ones(user, kind):
    recording = small()
    stream, recording.records = zstd(b"".join(recording.records)), []
    for at in range(0, len(stream), 13):
        part = stream[at:at + 13]
        recording.record(kind, (recording.pack("Q", len(part)) if kind == 83 else b"") + part,
                         padded=kind == 83)
    assert read(user, recording) == read(user, recording.as_pipe()) == SMALL


def test_a_file_without_its_data_size_is_read_to_its_end(user):
    recording = small()
    recording.features = {}
    data = bytearray(recording.as_file())
    data[48:56] = bytes(8)
    assert read(user, bytes(data) + b"\x09\0\0") == SMALL
    assert "unfinished" in user.uncork("script").stderr


def test_events_keep_their_own_layouts(user):
    recording = Recording().event(0, USUAL | IDENTIFIER, [1]).event(2, IDENTIFIER | 7 | CPU, [2])
    recording.sample(1, id=2, cpu=3)
    recording.sample(2, id=1, period=9)
    assert read(user, recording, "cpu,period,event") == [
        "[003] 7 page-faults:HG:", "9 cpu-clock:HG:"]


def test_a_group_read_gives_each_member_its_increase(user):
    recording = Recording()
    for config, id in (0, 1), (2, 2):
        recording.event(config, USUAL | ID | READ, [id], read_format=4 | 8)
    for time, clock, faults in (1, 100, 3), (2, 250, 3), (3, 300, 10):
        recording.sample(time, id=1, read=[2, clock, 1, faults, 2])
    assert [row.removesuffix(":HG:") for row in read(user, recording, "period,event")] == [
        "100 cpu-clock", "3 page-faults", "150 cpu-clock", "50 cpu-clock", "7 page-faults"]


def test_a_deferred_callchain_is_joined_to_each_sample_that_waits_for_it(user):
    recording = Recording().event(fields=USUAL | CALLCHAIN)
    for time, cookie in (1, 77), (2, 78), (3, 77):
        recording.sample(time, misc=KERNEL, chain=[IN_KERNEL, 0xf000 + time, DEFERRED, cookie])
        recording.end_round()
        recording.end_round()
    recording.sideband(22, recording.pack("4Q", 77, 2, 0x1001, 0x1002), time=4)
    save(user, recording)
    samples = user.uncork("script", "-F", "ip").stdout.split("\n\n")[:-1]
    assert [sample.split() for sample in samples] == [
        ["f001", "1001", "1002"], ["f002"], ["f003", "1001", "1002"]]


def test_address_spaces_follow_fork_exec_and_overlaps(user):
    recording = Recording().event()
    recording.comm(b"parent")
    recording.mmap(b"/old", 0x1000, 0x3000)
    recording.mmap(b"/running", tid=12)
    recording.fork(12, 10, time=0, made_up=True)
    recording.fork(11, 10, time=10)
    recording.mmap(b"/new", 0x2000, time=20)
    recording.comm(b"child", 40, tid=11, is_exec=True)
    for time, tid, ip in (30, 10, 0x2000), (31, 10, 0x3004), (32, 11, 0x2000), (50, 11, 0x2000), \
                         (60, 12, 0x1000):
        recording.sample(time, ip, tid)
    assert read(user, recording, "comm,ip,dsoff")[:4] == [
        "parent 2000 (/new+0x0)", "parent 3004 (/old+0x2004)", "parent 2000 (/old+0x1000)",
        "child 2000 ([unknown])"]
    assert read(user, recording, "ip,dso")[4] == "1000 (/running)"


def test_kernel_symbols_come_from_a_given_file_even_if_the_kernel_has_moved(user, program):
    recording = Recording().event()
    recording.mmap(b"[kernel.kallsyms]_text", 0x9000, 0x1000, offset=0x9000, tid=-1, misc=KERNEL)
    recording.mmap(b"/lib/modules/snd-hda.ko", 0xb000, tid=-1, misc=KERNEL)
    recording.sideband(17, recording.pack("QIHH", 0xc000, 0x100, 1, 0) + b"bpf_prog_1\0", time=1)
    for ip in 0x9014, 0xb004, 0xc004:
        recording.sample(ip, ip, misc=KERNEL)
    save(user, recording)
    assert "--kallsyms" in user.uncork("script").stderr
    save(user, b"5000 T _text\r\n5010 t idle\r\nb000 t play\t[snd_hda]", "kallsyms")
    assert sample_lines(user, "uncork", "--kallsyms", "kallsyms", fields="ip,sym,symoff") == [
        ["9014", "idle+0x4"], ["b004", "play+0x4"], ["c004", "bpf_prog_1+0x4"]]
    assert "[snd_hda]" in user.uncork("report").stdout

    vmlinux = program("examples/known_split.c", "-Wl,--defsym=_text=main-16")
    assert sample_lines(user, "uncork", "--vmlinux", vmlinux, fields="ip,sym,symoff")[0] == [
        "9014", "main+0x4"]


def test_losses_throttling_and_aux_data_are_noted(user):
    recording = small()
    recording.sideband(2, recording.pack("QQ", 0, 6), time=3000)
    recording.sideband(5, recording.pack("QQQ", 3000, 0, 0), time=3000)
    recording.record(71, recording.pack("5Q", 4096, 0, 0, 0, 0))
    recording.records.append(b"\x09" * 4096)
    recording.record(99, b"from the future")
    recording.sample(4000)
    assert len(read(user, recording)) == 3
    notes = user.uncork("report").stderr
    assert "6 samples (66.7%) were lost" in notes and "throttled" in notes and "aux data" in notes


@pytest.mark.parametrize("damage", [b"\xff" * 8, bytes(8), b"\x09\0\0\0\0\0\x10\0",
                                    b"\x09\0\0\0\0\0\x78\0", b"\x09\0\0\0\0\0\xf8\xff"])
@pytest.mark.parametrize("through_pipe", [False, True])
def test_reading_goes_on_after_damage_and_then_fails(user, damage, through_pipe):
    recording = Recording().event()
    for time in range(1, 21):
        recording.sample(time)
    offset = list(stored_records(recording.as_file()))[10][0]
    recording.records[10] = damage + recording.records[10][8:]
    save(user, recording.as_pipe() if through_pipe else recording)
    done = user.shell(f"{'cat perf.data |' * through_pipe} uncork script --ns -F time", status=1)
    assert [int(word[2:-1]) for word in done.stdout.split()] == [*range(1, 11), *range(12, 21)]
    assert "skipped 40 bytes at offset " + ("" if through_pipe else str(offset)) in done.stderr


def test_no_damage_makes_a_reader_crash(user, program):
    user.uncork("record", program("examples/known_split.c"), 2)
    data = (user.folder / "perf.data").read_bytes()
    generator = random.Random(1)
    for _ in range(40):
        damaged = bytearray(data)
        for _ in range(12):
            damaged[generator.randrange(len(data))] = generator.randrange(256)
        save(user, bytes(damaged))
        view = generator.choice([["script", "--header"], ["report"], ["report", "-D"], ["export"]])
        assert user.uncork(*view, status=None).returncode in (0, 1)


@pytest.mark.parametrize("content, message", [
    (None, "uncork record"), (b"", "is empty"), (b"\x7fELF" + bytes(200), "program"),
    (b"PERFILE2\x68", "cut short"), (b"\0\1\2" * 100, "not a perf.data")])
@pytest.mark.parametrize("view", ["report", "script", "export", "evlist"])
def test_what_cannot_be_read_is_explained(user, view, content, message):
    if content is not None:
        save(user, content)
    assert message in user.uncork(view, status=1).stderr


def test_an_empty_pipe_gives_way_to_the_usual_file_with_a_note(user):
    save(user, small())
    empty, writing_end = os.pipe()
    os.close(writing_end)
    with open(empty) as stdin:
        done = user.uncork("script", stdin=stdin)
        assert "job" in done.stdout and "empty pipe" in done.stderr
        assert "is empty" in user.uncork("script", "-i", "-", stdin=stdin, status=1).stderr


def test_a_strangers_file_needs_force(root):
    save(root, small())
    os.chown(root.folder / "perf.data", 12345, -1)
    assert "-f" in root.uncork("script", status=1).stderr
    assert "job" in root.uncork("script", "-f").stdout


def test_names_stay_text_in_every_view(user):
    recording = Recording().event(fields=USUAL | CALLCHAIN)
    recording.comm(b"a;b\n\x1b[2J<i>\xff")
    recording.mmap(b"/x/\x1b]0;<script>&")
    recording.sample(1, chain=[0x1000])
    save(user, recording)
    assert list(folded(user)) == [(r"a:b\x0a\x1b[2J<i>\xff", r"[\x1b]0:<script>&]")]
    for view in ["report"], ["script", "--show-mmap-events", "--show-task-events"], \
                ["report", "-D"], ["export", "--format", "svg"]:
        done = user.uncork(*view)
        assert (done.stdout + done.stderr).replace("\n", "").replace("\t", "").isprintable()
    assert "<i>" not in done.stdout


@pytest.mark.skipif(SANITIZED, reason=run_by("test"))  # the sanitizer holds on to freed memory
@pytest.mark.parametrize("source", ["<perf.data", "< <(cat perf.data)"])
def test_memory_does_not_grow_with_the_samples(user, source):
    recording = Recording().event(fields=USUAL | CALLCHAIN)
    for time in range(1, 1001):
        recording.sample(time, chain=[IN_USER, *range(0x1000, 0x1020)])
    recording.end_round()
    recording.records = [b"".join(recording.records)] * 400
    save(user, recording.as_pipe())
    # 125 MB of records, in a fifth of that
    assert "400000" in user.shell(f"ulimit -d 25000; uncork report -n -i - {source}").stdout

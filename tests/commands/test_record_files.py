"""record: nothing is lost, and other tools can read what it writes."""
import gzip
import json
import os
import re
import shutil
import signal
import stat
import struct
import subprocess
import time

import pytest

from counting import machine, needs_two_cpus
from harness import wait_until
from recordings import (DATA_SECTION, folded, percent, sample_lines, samples_written,
                        stored_records)

PERFS = ["perf-6.1", "perf-6.12"]
SAMPLE = 9


@pytest.fixture(scope="module")
def stacks(program):
    return program("tests/programs/stacks.c")


def record_for_a_while(user, stacks, *flags):
    """Returns a running recorder, once its file has a few hundred samples."""
    shutil.copy(stacks, user.folder / "doomed")
    recorder = user.start("uncork", "record", "-k", "monotonic", *flags, "./doomed", "plain", 60000)
    wait_until(lambda: len(sample_lines(user, "uncork", status=None)) > 300)
    (user.folder / "doomed").unlink()
    return recorder


@pytest.mark.parametrize("flags", [[], ["-z"]])
def test_a_killed_recording_has_all_but_its_last_half_second_with_names(anyone, stacks, flags):
    recorder = record_for_a_while(anyone, stacks, *flags)
    time.sleep(0.5)
    killed_at = time.monotonic()
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()
    assert float(sample_lines(anyone, "uncork")[-1][1].rstrip(":")) > killed_at - 0.5
    early = f",{killed_at - 0.5:.6f}"
    assert percent(folded(anyone, "--time", early), "main", "spin") > 95
    assert "unfinished" in anyone.uncork("report").stderr


def hardware_in(user, path):
    header = user.uncork("report", "--header-only", "-i", path).stdout
    return re.findall(r"^# (?:nrcpus|cpudesc|cpuid|pmu mappings).*", header, re.M)


def test_every_kind_of_recording_describes_the_hardware(user, stacks):
    recorder = record_for_a_while(user, stacks)
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()
    user.run("sh", "-c", "uncork record -o - true >pipe.data")
    user.uncork("record", "-o", "whole.data", "true")
    user.uncork("record", "-o", "part", "--switch-output=1s", "true")
    expected = hardware_in(user, "whole.data")
    assert "software = 1" in expected[-1]
    for path in "perf.data", "pipe.data", next(user.folder.glob("part.*")):
        assert hardware_in(user, path) == expected, path


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
def test_a_signal_finishes_the_recording(user, stacks, number):
    recorder = record_for_a_while(user, stacks)
    os.killpg(recorder.pid, number)
    summary = recorder.communicate()[1]
    assert recorder.returncode == 128 + number
    assert len(sample_lines(user, "uncork")) == samples_written(summary)
    assert user.uncork("report").stderr == ""


@pytest.mark.parametrize("flags", ["", "-z"])
def test_a_full_disk_stops_the_recording_but_not_the_program(root, stacks, flags):
    shell = root.start("unshare", "--mount", "sh", "-c", f"""
        mkdir small && mount -t tmpfs -o size={24 if flags else 96}k tmpfs small || exit 77
        uncork record {flags} -o small/perf.data sh -c 'echo $$; exec {stacks} plain 60000'
        status=$?; cp small/perf.data . && exit $status""")
    warning = next((line for line in shell.stderr if "runs on" in line), "")
    if not warning and shell.wait() in (1, 77):
        pytest.skip("cannot mount a small file system")
    time.sleep(0.3)
    os.kill(int(shell.stdout.readline()), signal.SIGTERM)  # fails if uncork has ended it
    assert shell.wait(60) == 125 and "No space left" in warning
    assert percent(folded(root, "--symfs", "/nonexistent"), "main", "spin") > 90


@pytest.mark.parametrize("flags", [[], ["-z"]])
def test_a_file_cut_anywhere_gives_its_whole_records_and_a_warning(user, stacks, flags):
    user.uncork("record", *flags, stacks, "plain", 150)
    data = (user.folder / "perf.data").read_bytes()
    whole = sample_lines(user, "uncork")
    start, size = struct.unpack_from("QQ", data, DATA_SECTION)
    for cut in [*range(start, len(data), len(data) // 23), start + size, len(data) - 1]:
        (user.folder / "cut.data").write_bytes(data[:cut])
        (user.folder / "cut.data").chmod(0o644)
        done = user.uncork("script", "-f", "-i", "cut.data", "-G", "--ns", "-F", "tid,time,ip")
        rows = [line.split() for line in done.stdout.splitlines()]
        assert "cut short" in done.stderr and rows == whole[:len(rows)]
        if not flags or cut >= start + size:
            assert len(rows) == len(whole) - sum(
                kind == SAMPLE and at + length > cut for at, kind, length in stored_records(data))


@pytest.mark.parametrize("name", PERFS)
@pytest.mark.parametrize("flags", [[], ["-z"], ["--no-unwind"], ["-e", "cpu-clock,faults"],
                                   ["-i", "-e", "{cpu-clock,faults}:S"]])
def test_perf_reads_the_same_samples(anyone, peer, stacks, name, flags):
    anyone.uncork("record", *flags, stacks, "family", 20)
    fields = "comm,tid,time,period,event,ip,dso"
    ours = sample_lines(anyone, "uncork", fields=fields)
    assert len(ours) > 10 and sample_lines(anyone, peer(name), fields=fields) == ours
    assert " main+" in anyone.run(name, "script", "--no-inline").stdout


@pytest.mark.parametrize("name", PERFS)
def test_perf_reads_a_killed_recording(user, peer, stacks, name):
    recorder = record_for_a_while(user, stacks)
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()
    assert sample_lines(user, peer(name)) == sample_lines(user, "uncork")


def test_samply_reads_the_same_number_of_samples(anyone, peer, stacks):
    written = samples_written(anyone.uncork("record", stacks, "family", 50).stderr)
    anyone.run(peer("samply"), "import", "--save-only", "-o", "profile.json.gz", "perf.data")
    with gzip.open(anyone.folder / "profile.json.gz") as profile:
        threads = json.load(profile)["threads"]
    assert sum(thread["samples"]["length"] for thread in threads) == written


def test_an_earlier_file_is_kept_unless_the_user_says_otherwise(user):
    data, old = user.folder / "perf.data", user.folder / "perf.data.old"
    user.uncork("record", "true")
    first = data.read_bytes()
    assert stat.S_IMODE(data.stat().st_mode) == 0o600

    user.uncork("record", "no-such-command", status=127)
    user.uncork("record", "-e", "no-such-event", "true", status=125)
    refusal = user.uncork("record", "--no-clobber", "touch", "ran", status=125).stderr
    assert "-A" in refusal and "-f" in refusal
    assert list(user.folder.iterdir()) == [data] and data.read_bytes() == first

    user.uncork("record", "false", status=1)
    second = data.read_bytes()
    user.uncork("record", "-f", "true")
    assert old.read_bytes() == first and data.read_bytes() not in (first, second)


@pytest.mark.parametrize("path, cause", [("/dev/full", "No space"), ("none/x", "No such file"),
                                         (".", "folder")])
def test_the_command_does_not_run_without_a_place_to_write(user, path, cause):
    assert cause in user.uncork("record", "-o", path, "touch", "ran", status=125).stderr
    assert not list(user.folder.iterdir())


def test_recording_stops_at_the_size_limit(user, stacks):
    assert "--max-size" in user.uncork("record", "--max-size", "20K", stacks, "plain", 60000).stderr
    assert 20 * 1024 <= (user.folder / "perf.data").stat().st_size < 30 * 1024
    assert percent(folded(user), "spin") > 80


@pytest.mark.parametrize("first, second", [([], []), (["-z"], []), ([], ["-z"])])
def test_appending_keeps_both_runs_for_every_reader(anyone, peer, stacks, first, second):
    (anyone.folder / "perf.data").touch()
    written = [samples_written(anyone.uncork("record", "-A", *flags, stacks, shape, 30).stderr)
               for flags, shape in ((first, "buffer"), (second, "family"))]
    assert len(sample_lines(anyone, "uncork")) == sum(written)
    assert {"under_buffer", "in_thread"} <= {
        name for stack in folded(anyone, "--symfs", "/nonexistent") for name in stack}
    assert os.listdir(anyone.folder) == ["perf.data"]
    for name in PERFS:
        assert sample_lines(anyone, peer(name)) == sample_lines(anyone, "uncork")


@pytest.mark.parametrize("flags", [["-e", "faults"], ["-e", "cpu-clock,faults"],
                                   ["-e", "cpu-clock", "--no-call-graph"]])
def test_appending_other_events_is_refused_before_anything_changes(user, flags):
    user.uncork("record", "-e", "cpu-clock", "true")
    before = (user.folder / "perf.data").read_bytes()
    assert "different" in user.uncork("record", "-A", *flags, "touch", "ran", status=125).stderr
    assert os.listdir(user.folder) == ["perf.data"]
    assert (user.folder / "perf.data").read_bytes() == before


def test_a_crash_while_appending_loses_none_of_the_first_run(user, stacks):
    user.uncork("record", "-k", "monotonic", stacks, "buffer", 50)
    first = sample_lines(user, "uncork")
    recorder = record_for_a_while(user, stacks, "-A")
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()
    assert sample_lines(user, "uncork")[:len(first)] == first
    user.uncork("record", "-A", "true")


@pytest.mark.parametrize("reader", ["uncork", *PERFS])
@pytest.mark.parametrize("flags", ["", "-z"])
def test_a_pipe_carries_only_the_recording(user, peer, stacks, reader, flags):
    tool = reader if reader == "uncork" else peer(reader)
    done = user.shell(f"uncork record {flags} -o - sh -c 'echo hello; exec {stacks} plain 40' | "
                      f"{tool} script -G -F ip,sym -i -")
    assert "hello" in done.stderr and done.stdout.count("spin") > 20
    assert len(done.stdout.splitlines()) == samples_written(done.stderr)


def test_a_closed_pipe_ends_the_recording(user, stacks):
    recorder = user.start("uncork", "record", "-o", "-", stacks, "plain", 60000, text=False)
    recorder.stdout.read(100)
    recorder.stdout.close()
    assert recorder.wait(30) == 125


def test_the_header_describes_the_machine_and_the_binaries(root, peer, stacks):
    root.uncork("record", stacks, "plain", 30)
    notes = subprocess.check_output(["readelf", "-n", stacks], text=True)
    build_id = notes.split("Build ID: ")[1].split()[0]
    for tool in "uncork", *map(peer, PERFS):
        header = root.run(tool, "report", "--header-only").stdout
        assert f"# hostname : {os.uname().nodename}\n" in header
        assert f"# nrcpus online : {os.sysconf('SC_NPROCESSORS_ONLN')}\n" in header
        assert f"record {stacks} plain 30" in header and "sample duration" in header
        listed = root.run(tool, "buildid-list").stdout
        assert f"{build_id} {stacks}\n" in listed and "[kernel.kallsyms]" in listed
    assert root.uncork("buildid-list", "-i", stacks).stdout == build_id + "\n"


def test_modules_are_mapped(root, peer):
    files = {"/proc/kallsyms": "ffffffff81000000 T _text",
             "/proc/modules": "ext4 8192 1 - Live 0xffffffffc0001000"}
    root.uncork("record", "true", env=machine(root, files, real_proc=False))
    for tool in "uncork", peer("perf-6.12"):
        maps = root.run(tool, "script", "--show-mmap-events").stdout
        assert "[0xffffffff81000000(0x3f001000) @ 0xffffffff81000000" in maps
        assert "[0xffffffffc0001000(0x2000) @ 0]: x [ext4]" in maps


@needs_two_cpus
@pytest.mark.parametrize("sockets, cores", [((1, 1), (7, 7)), ((1, 1), (7, 8)), ((1, 0), (7, 8))])
def test_perf_reads_where_each_cpu_lies(user, peer, sockets, cores):
    files = {"/sys/devices/system/cpu/online": "0-1"}
    expected = []
    for kind, id_file, list_file, ids in (("sockets", "physical_package_id", "core", sockets),
                                          ("threads", "core_id", "thread", cores)):
        lists = ["0-1"] * 2 if ids[0] == ids[1] else ["0", "1"]
        expected += [f"# sibling {kind} : {cpus}" for cpus in dict.fromkeys(lists)]
        for cpu in 0, 1:
            folder = f"/sys/devices/system/cpu/cpu{cpu}/topology"
            files[f"{folder}/{id_file}"] = ids[cpu]
            files[f"{folder}/{list_file}_siblings_list"] = lists[cpu]
    expected += [f"# CPU {cpu}: Core ID {cores[cpu]}, Socket ID {sockets[cpu]}" for cpu in (0, 1)]
    user.uncork("record", "true", env=machine(user, files))
    header = user.run(peer("perf-6.12"), "report", "--header-only", "-I").stdout.splitlines()
    assert [line for line in header if line.startswith(("# sibling", "# CPU "))] == expected

"""No file of the user's is lost, a recording is at its name in the end, and no secret is shown."""
import base64
import gzip
import os
import re
import stat

import pytest

from harness import wait_until
from recordings import samples_written

MINE = "<title>My own notes - uncork</title>\n"
SPIN = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done"
RECORDERS = [["record"], ["stat", "record"], ["profile", "--no-open"],
             ["record", "--switch-output=1h"]]


def write_own(user, name):
    user.shell(f"umask 022; cat > {name}", input=MINE)
    return user.folder / name


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def samples_in(user, path="perf.data"):
    return len(user.uncork("script", "-i", path, "-G", "-F", "tid").stdout.splitlines())


def start_waiting(user, name, *options):
    """A recording that goes on until the file `name` is there."""
    recorder = user.start("uncork", "record", *options, "--", "sh", "-c",
                          f"{SPIN}; echo; until [ -e {name} ]; do sleep 0.01; done")
    recorder.stdout.readline()
    wait_until(lambda: not list(user.folder.glob(".perf.data.*")))
    return recorder


def finish(user, name, recorder):
    (user.folder / name).touch()
    said = recorder.communicate(timeout=60)[1]
    assert recorder.returncode == 0, said
    return samples_written(said)


@pytest.mark.parametrize("command", RECORDERS, ids=" ".join)
@pytest.mark.parametrize("name, options", [("perf.data", []), ("notes", ["-o", "notes"])])
def test_a_file_that_is_no_recording_is_refused(user, command, name, options):
    own = write_own(user, name)
    assert "is no recording" in user.uncork(*command, *options, "touch", "ran", status=125).stderr
    assert os.listdir(user.folder) == [name] and own.read_text() == MINE


def test_it_is_replaced_with_force(anyone):
    own = write_own(anyone, "notes")
    anyone.uncork("record", "-f", "-o", "notes", "true")
    assert own.read_bytes().startswith(b"PERFILE2") and mode(own) == 0o600


def test_an_old_file_that_is_no_recording_is_not_replaced(anyone):
    own = write_own(anyone, "perf.data.old")
    anyone.uncork("record", "true")
    assert "is no recording" in anyone.uncork("record", "true", status=125).stderr
    assert own.read_text() == MINE


def test_a_page_that_uncork_did_not_write_is_not_replaced(anyone):
    own = write_own(anyone, "profile.html")
    assert "wrote profile-2.html" in anyone.uncork("profile", "--no-open", "true").stderr
    (anyone.folder / "profile-2.html").chmod(0o644)
    assert "wrote profile-2.html" in anyone.uncork("view", "--no-open").stderr
    assert own.read_text() == MINE and mode(anyone.folder / "profile-2.html") == 0o600


@pytest.mark.parametrize("command", ["export -o out", "view -o out", "stat -o out true"])
def test_a_file_that_is_replaced_is_for_its_owner_alone(anyone, command):
    anyone.uncork("record", "sh", "-c", SPIN)
    own = write_own(anyone, "out")
    anyone.uncork(*command.split())
    assert mode(own) == 0o600 and MINE not in own.read_text()


def test_a_file_of_the_shells_keeps_its_mode(user):
    user.shell("umask 022; uncork record -o /dev/stdout true > a; "
               "uncork export -i a -o /dev/stdout > b")
    assert sorted(os.listdir(user.folder)) == ["a", "b"] and mode(user.folder / "b") == 0o644


@pytest.mark.parametrize("first_options", [["-A"], []])
def test_appending_to_a_file_that_is_being_written_is_refused(anyone, first_options):
    first = start_waiting(anyone, "first", *first_options)
    assert "still writing" in anyone.uncork("record", "-A", "touch", "ran", status=125).stderr
    assert finish(anyone, "first", first) == samples_in(anyone) > 0
    assert sorted(os.listdir(anyone.folder)) == ["first", "perf.data"]


def test_appends_that_start_together_are_each_kept_or_refused(user):
    runs = [user.start("uncork", "record", "-A", "sh", "-c", SPIN) for _ in range(4)]
    said = [run.communicate(timeout=60)[1] for run in runs]
    written = [samples_written(text) for text in said if "still writing" not in text]
    assert sum(written) == samples_in(user) > 0 and os.listdir(user.folder) == ["perf.data"]


def test_of_two_that_overlap_the_later_to_end_has_the_name(user):
    first = start_waiting(user, "first")
    second = samples_written(user.uncork("record", "sh", "-c", f"{SPIN}; {SPIN}").stderr)
    assert finish(user, "first", first) == samples_in(user)
    assert second == samples_in(user, "perf.data.old")


@pytest.mark.parametrize("cleaning", [
    "rm -f out/deep/* out/deep/.p*", "rm -r out", "rm -r out; mkdir -p out/deep", "mv out moved",
    "cp -r out copy; rm -r out; mv copy out"])
@pytest.mark.parametrize("script", ["{clean}; {spin}", "{spin}; {clean}"])
def test_a_recording_outlasts_the_cleaning_of_its_folder(user, cleaning, script):
    user.run("mkdir", "-p", "out/deep")
    said = user.uncork("record", "-o", "out/deep/p.data", "sh", "-c",
                       script.format(clean=f"until {{ {cleaning}; }} do :; done", spin=SPIN)).stderr
    assert samples_written(said) == samples_in(user, "out/deep/p.data") > 0
    assert mode(user.folder / "out/deep/p.data") == 0o600


@pytest.mark.parametrize("command", [*RECORDERS, ["record", "--flight", "1s"]], ids=" ".join)
def test_every_recorder_outlasts_it(anyone, command):
    anyone.run("mkdir", "out")
    anyone.uncork(*command, "-o", "out/p.data", "sh", "-c", f"{SPIN}; rm -r out")
    recording, = (anyone.folder / "out").iterdir()
    assert recording.name.startswith("p.data") and anyone.uncork("evlist", "-i", recording).stdout


def test_it_outlasts_the_working_folder_and_a_commands_last_act(user):
    user.run("mkdir", "work")
    recorder = user.start("uncork", "record", "sh", "-c",
                          "trap 'rm -r $PWD; exit' TERM; echo; while :; do :; done",
                          cwd=user.folder / "work")
    recorder.stdout.readline()
    recorder.terminate()
    assert samples_written(recorder.communicate()[1]) == samples_in(user, "work/perf.data")


def test_a_file_that_the_command_puts_at_the_name_stays(user):
    said = user.uncork("record", "sh", "-c", f"{SPIN}; rm -f perf.data; echo mine > perf.data",
                       status=125).stderr
    assert (user.folder / "perf.data").read_text() == "mine\n"
    assert samples_in(user, re.search(r"in that folder as (\S+)\.", said)[1]) > 0


SECRETS = ["--password=hunter2", "--api-token", "hunter2", "postgres://me:hunter2@db/x", "visible"]


def unpacked(data):
    packed = re.search(rb'<script id="data"[^>]*>([^<]*)', data)
    if packed:
        return data + gzip.decompress(base64.b64decode(packed[1]))
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


@pytest.mark.parametrize("recorder", ["uncork", "perf-6.12"])
def test_no_view_shows_a_secret(user, peer, recorder):
    user.run(recorder if recorder == "uncork" else peer(recorder), "record", "-e", "cpu-clock:u",
             "-o", "perf.data", "--", "sh", "-c", SPIN, *SECRETS)
    assert (b"hunter2" in (user.folder / "perf.data").read_bytes()) == (recorder != "uncork")
    formats = "folded svg html pprof firefox speedscope trace jsonl csv".split()
    views = ["view -o -", "report --header-only", "script --header",
             *(f"export --format {name}" for name in formats)]
    shown = {view: unpacked(user.uncork(*view.split(), text=False).stdout) for view in views}
    assert [view for view in views if b"hunter2" in shown[view]] == []
    for view in "view -o -", "report --header-only":
        assert b"--password=*** --api-token *** postgres://me:***@db/x visible" in shown[view]


@pytest.mark.parametrize("command", [
    ["stat", "record", "true", *SECRETS],
    ["compare", "--budget", "100ms", "true " + " ".join(SECRETS), "true"],
    ["compare", "--budget", "100ms", "--json", "true " + " ".join(SECRETS), "true"]])
def test_no_result_shows_a_secret(user, command):
    result = user.uncork(*command)
    assert "visible" in result.stdout + result.stderr
    assert "hunter2" not in result.stdout + result.stderr

"""Which command: the command lines of processes, and a build with planted faults."""
import re
import shutil
import subprocess

import pytest

from harness import ROOT, User
from recordings import report_rows

SPIN = "i=0; while [ $i -lt 60000 ]; do i=$((i+1)); done"


def command_lines(user, *options):
    rows = report_rows(user, "uncork", "--no-children", "-s", "cmdline", *options)
    return [row[-1] for row in rows]


@pytest.fixture(scope="module")
def build(scratch, tools):
    """An ordinary user who has profiled examples/build, and what that printed."""
    folder = shutil.copytree(ROOT / "examples/build", scratch / "planted-build")
    user = User(folder, tools, "nobody" if folder.stat().st_uid == 0 else None)
    return user, user.uncork("profile", "--latency", "--", "make", "-s", "-j2").stdout


def test_one_command_names_the_heavy_unit_and_the_serial_link(build):
    user, summary = build
    rows = re.findall(r"(?m)^ +[\d.]+% +[\d.]+ m?s +[\d.]+ m?s  (.*)$", summary)
    assert set(rows[:2]) == {"cc1 heavy.c", "lto1"}
    assert re.search(r"\d+% of the latency is serial", summary)
    assert " heavy.c " in command_lines(user)[0]

    rows = report_rows(user, "uncork", "--latency", "--no-children", "-s", "cmdline")
    latency, cpu = next([float(cell[:-1]) for cell in row[:2]] for row in rows if "/lto1" in row[2])
    assert latency > cpu


def test_the_page_has_the_tree_and_the_running_threads(build, page):
    user, _ = build
    page.open(user)
    texts = page.run("""
        const pens = CanvasRenderingContext2D.prototype, {fillText} = pens, texts = [];
        pens.fillText = function(text, x, y) { texts.push([text, x]); };
        const scroller = document.getElementById('timeline-scroller');
        for (let top = 0; top < 1500; top += 60) {
            scroller.scrollTop = top;
            scroller.dispatchEvent(new Event('scroll'));
        }
        pens.fillText = fillText;
        return texts""")
    left = {text: x for text, x in reversed(texts)}
    assert "Running threads" in left
    assert left["make -s -j2"] < left["cc heavy.c"] < left["cc1 heavy.c"]
    assert sum(bool(re.fullmatch(r"CPU .*s, wall .*s", text)) for text in left) >= 8


def test_lines_follow_execs_and_forks_and_hide_secrets(user):
    user.uncork("record", "sh", "-c", f'{SPIN}; ({SPIN}); exec sh -c "$0" second '
                "--password hunter2 https://me:hunter2@host", SPIN)
    first, second = sorted(command_lines(user, "--percent-limit", 10))
    assert first.endswith("second --password *** https://me:***@host") and "exec" not in first
    assert "exec sh" in second
    assert b"hunter2" not in (user.folder / "perf.data").read_bytes()


@pytest.mark.parametrize("words, masked", [
    ("/usr/bin/mysql -u me -phunter2 db", "/usr/bin/mysql -u me -p*** db"),
    ("mysql -p db", "mysql -p db"), ("docker login -p hunter2 -p", "docker login -p *** -p"),
    ("sshpass -p hunter2 ssh -p 22", "sshpass -p *** ssh -p 22")])
def test_passwords_after_a_letter_are_hidden(user, words, masked):
    user.uncork("record", "sh", "-c", 'sh -c "$0" $WORDS', SPIN, env={"WORDS": words})
    assert command_lines(user)[0].endswith(f"done {masked}")


def test_a_process_of_20_ms_has_its_line(user):
    """A busy machine can delay the reading, so not all of them must."""
    user.uncork("record", "sh", "-c", "for n in $(seq 10 29); do sleep 0.0200$n; done")
    stored = (user.folder / "perf.data").read_bytes()
    assert len(set(re.findall(rb"sleep 0.0200\d\d\0", stored))) >= 15


def test_a_long_line_keeps_both_ends_and_stays_text(user):
    user.uncork("record", "sh", "-c", SPIN, "\x1b[2J\n", *["-Iinclude"] * 9000, "last.c")
    line = command_lines(user)[0]
    assert line.startswith("sh -c i=0") and line.endswith(" last.c") and len(line) < 17000
    assert "\\x1b[2J -I" in line


def test_running_processes_pipes_merges_and_later_files_have_lines(user):
    target = user.start("sh", "-c", "echo; while :; do :; done", "old friend")
    target.stdout.readline()
    line = "sh -c echo; while :; do :; done old friend"
    done = user.shell(f"uncork record -o - -p {target.pid} sleep .1 | uncork report -s cmdline")
    assert line in done.stdout
    user.uncork("record", "--switch-output=100ms", "-p", target.pid, "sleep", 0.35)
    files = sorted(user.folder.glob("perf.data.*"))
    assert len(files) > 1 and command_lines(user, "-i", *files[1:]) == [line]


def test_without_lines_processes_go_by_their_names(user):
    user.uncork("record", "--no-cmdlines", "sh", "-c", f"sh -c '{SPIN}' $(echo private | rev); :",
                stdout=subprocess.DEVNULL)
    assert b"etavirp" not in (user.folder / "perf.data").read_bytes()
    done = user.uncork("report", "-s", "cmdline")
    assert "[sh]" in done.stdout and "no command lines" in done.stderr

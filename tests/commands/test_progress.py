"""Slow reading shows its progress on a terminal, and leaves no trace. FIFOs make it slow."""
import re

import pytest

from handmade import Recording
from harness import wait_until
from screen import Screen

PROGRESS = r"^\d+ s: reading "
SAMPLES = 450_000  # more than a pipe brings in silence


@pytest.fixture
def reader(user):
    """Has many.data, and a FIFO `gate` at which a command can be held."""
    recording = Recording().event()
    recording.comm(b"app")
    recording.mmap(b"[vsyscall]")
    recording.sample(1)
    recording.end_round()
    *_, sample, end = recording.records
    recording.records[-2:] = [sample * 1000, end] * (SAMPLES // 1000)
    (user.folder / "many.data").write_bytes(recording.as_pipe())
    user.run("mkfifo", "gate")
    return user


def open_gate(user):
    user.shell(": >gate")


@pytest.mark.parametrize("command, width", [
    ("report --stdio", 200), ("report --stats", 200), ("export", 200), ("export -o out", 200),
    ("script >/dev/null", 200), ("diff many.data -", 200), ("export -i many.data -", 200),
    ("export -o out", 30),
])
def test_it_is_shown_and_leaves_no_trace(reader, command, width):
    plain = reader.shell(f"exec 2>&1; cat many.data | uncork {command}").stdout
    screen = Screen(reader, f"cat many.data gate | uncork {command}", (width, 200))
    screen.shows(PROGRESS + r"1\d\.\d MB of stand")
    open_gate(reader)
    assert "".join(screen.shows("status 0").split()) == "".join(plain.split()) + "restored,status0."


def test_a_file_shows_its_share_and_an_escaped_name(reader):
    reader.run("mv", "many.data", "\033[2J")
    screen = Screen(reader, "uncork export -i $'\\e[2J' -o gate")
    screen.shows(PROGRESS + r"0% of \\x1b\[2J$")
    assert reader.run("cat", "gate").stdout.endswith(f" {SAMPLES}\n")
    screen.shows("status 0", without=PROGRESS)


def test_the_browser_takes_the_terminal_over(reader):
    screen = Screen(reader, "cat many.data gate | uncork report")
    screen.shows(PROGRESS)
    open_gate(reader)
    screen.shows("q quit")
    assert not re.search(r"\d s: ", screen.quits("q"))


@pytest.mark.parametrize("command", [
    "cat many.data gate | uncork export 2>messages",
    "cat many.data gate | TERM=dumb uncork export",
    "cat many.data gate | uncork script | wc -l",
    "head -c 1M many.data | cat - gate | uncork export",
    "(set -m; cat many.data gate | uncork export & wait)",
], ids=["redirected", "dumb terminal", "output in a pipe", "a trickle", "in the background"])
def test_where_it_would_be_in_the_way(reader, command):
    """Its time has come once a command that started later has shown its second second."""
    reader.run("mkfifo", "later")
    quiet = Screen(reader, f"{command}; ! grep -s ' s: ' messages")
    quiet.tmux("new-session", "-ds", "clock", *"uncork export -i many.data -o later".split())
    wait_until(lambda: re.match(r"(?!1 )\d+ s: ", quiet.tmux("capture-pane", "-ptclock:").stdout))
    quiet.tmux("kill-session", "-t", "clock")
    assert not quiet.shows().strip()
    open_gate(reader)
    quiet.shows("status 0")

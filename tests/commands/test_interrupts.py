"""Ctrl-C, and any signal that is sent to the whole process group, belongs to the program."""
import os
import pathlib
import re
import signal
import time

import pytest

from harness import wait_until
from terminals import Terminal

MEASURING = {"record": ["record"], "profile": ["profile", "--no-open"], "stat": ["stat"]}
# Says which signals it gets. After the first, it ends once the file `may-end` is there.
SAVER = """
import os, signal, time
got = []
for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1:
    signal.signal(number, lambda n, _: (got.append(n), os.write(1, b"got %d\\n" % n)))
time.sleep(0.1)
print("ready", flush=True)
while not (got and os.path.exists("may-end")):
    time.sleep(0.01)
print("saved after", got)
raise SystemExit(3)
"""


@pytest.mark.parametrize("command", MEASURING)
def test_a_program_that_handles_ctrl_c_is_waited_for(user, command):
    terminal = Terminal(user, "uncork", *MEASURING[command], "--", "python3", "-c", SAVER)
    terminal.expect("ready").press("\x03").expect("Ctrl-C again")
    time.sleep(0.8)
    (user.folder / "may-end").touch()
    assert terminal.expect("saved after [2]").wait() == 3


def test_a_second_ctrl_c_stops_the_waiting(anyone):
    terminal = Terminal(anyone, "uncork", "record", "--", "sh", "-c",
                        "trap '' INT; echo ready; exec sleep 600")
    terminal.expect("ready").press("\x03").expect("Ctrl-C again").press("\x03")
    assert terminal.expect("wrote").wait() == 128 + signal.SIGINT


def test_ctrl_c_reaches_a_command_that_has_made_its_own_group(user):
    terminal = Terminal(user, "uncork", "stat", "--", "python3", "-c",
                        "import os; os.setpgid(0, 0)" + SAVER)
    (user.folder / "may-end").touch()
    assert terminal.expect("ready").press("\x03").expect("saved after [2]").wait() == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT,
                                    signal.SIGUSR1])
def test_a_signal_to_the_group_is_not_followed_by_another(user, number):
    recorder = user.start("uncork", "record", "--", "python3", "-c", SAVER)
    recorder.stdout.readline()
    children = pathlib.Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children")
    wait_until(lambda: len(children.read_text().split()) == 2)  # the witness is there too
    os.killpg(recorder.pid, number)
    recorder.stdout.readline()
    time.sleep(0.3)
    (user.folder / "may-end").touch()
    assert recorder.stdout.read() == f"saved after [{number}]\n" and recorder.wait() == 3


def test_a_signal_to_uncork_alone_ends_the_command(user):
    recorder = user.start("uncork", "record", "--", "python3", "-c", SAVER)
    (user.folder / "may-end").touch()
    recorder.stdout.readline()
    recorder.send_signal(signal.SIGINT)
    assert recorder.stdout.read() == "got 15\nsaved after [15]\n" and recorder.wait() == 3


def blocks_sigterm(pid):
    with open(f"/proc/{pid}/status") as status:
        return int(re.search(r"SigBlk:\s*(\w+)", status.read())[1], 16) >> signal.SIGTERM - 1 & 1


@pytest.mark.parametrize("who, command", [("user", "stat -I 10"), ("user", "record"),
                                          ("tracing_root", "trace -e openat")])
def test_sigterm_ends_uncork_while_nobody_reads_its_output(request, who, command):
    user = request.getfixturevalue(who)
    unread, pipe = os.pipe2(os.O_NONBLOCK)
    os.write(pipe, bytes(1 << 20))
    os.set_blocking(pipe, True)
    process = user.start("uncork", *command.split(), "--", "sleep", "600", stderr=pipe)
    wait_until(lambda: blocks_sigterm(process.pid))
    time.sleep(0.3)
    process.terminate()
    assert process.wait(60) in (125, 128 + signal.SIGTERM)
    os.close(pipe)
    os.close(unread)

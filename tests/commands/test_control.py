"""The three ways in which a program says when to measure, and -D."""
import os
import select
import shutil
import signal
import socket
import stat
import struct
import sys

import pytest

from counting import address_of, count, counts, json_lines
from harness import ROOT, wait_until

ACK, NAK = b"ack\n\0", b"nak\n\0"
PROTOCOLS = {
    "text": "-D -1 --control fifo:ctl,ack -- {client} text ctl ack {rest}",
    "text-fd": "-D -1 --control fd:3,4 -- {client} text ctl ack {rest} 3<>ctl 4<>ack",
    "bytes": "-D -1 --ctl-fd 3 --ctl-fd-ack 4 -- {client} bytes ctl ack {rest} 3<>ctl 4<>ack",
    "socket": "-w socket -- {client} socket socket {rest}",
}


def run_client(user, protocol, client, event="page-faults", rest=""):
    words = PROTOCOLS[protocol].format(client=client, rest=rest)
    return user.shell(f"mkfifo ctl ack; uncork stat -j -e {event} {words}").stderr


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_only_the_faults_between_the_commands_count(user, program, protocol):
    output = run_client(user, protocol, program("examples/control/client.c"))
    assert counts(output)["page-faults"] == pytest.approx(1000, abs=5)
    assert [line for line in output.splitlines() if not line.startswith("{")] == {
        "bytes": ["Monitoring paused", "Monitoring resumed", "Monitoring paused"],
        "socket": [],
    }.get(protocol, ["Events disabled", "Events enabled", "Events disabled"])


@pytest.mark.parametrize("protocol", ["text", "bytes", "socket"])
def test_the_python_client(user, protocol):
    shutil.copy(ROOT / "examples/control/client.py", user.folder)
    output = run_client(user, protocol, "./client.py")
    assert 1000 <= counts(output)["page-faults"] < 1050


@pytest.mark.parametrize("protocol", ["text", "bytes", "socket"])
def test_the_shell_client(user, program, protocol):
    shutil.copy(ROOT / "examples/control/client.sh", user.folder)
    exact = program("tests/programs/exact.c", "-no-pie")
    event = f"mem:{address_of(exact, 'hit')}:x/name=calls/"
    assert counts(run_client(user, protocol, "./client.sh", event, f"{exact} 0 0 70")) == {
        "calls": 70}


class Controlled:
    """A stat of `cat`, which the test commands through a pair of pipes."""

    def __init__(self, user, *arguments, flags="--control=fd:{},{}"):
        commands, self.control = os.pipe()
        self.ack, answers = os.pipe()
        self.process = user.start("uncork", "stat", "-j", "-e", "task-clock,faults", *arguments,
                                  *flags.format(commands, answers).split(), "cat", stdin=-1,
                                  pass_fds=(commands, answers))
        os.close(commands)
        os.close(answers)

    def send(self, data):
        os.write(self.control, data)

    def read(self, size):
        data = b""
        while len(data) < size:
            assert select.select([self.ack], [], [], 30)[0], "no answer"
            data += (piece := os.read(self.ack, size - len(data)))
            assert piece, "uncork has gone"
        return data

    def ask(self, data, answers=1):
        self.send(data)
        return self.read(answers * len(ACK))

    def is_silent(self):
        return not select.select([self.ack], [], [], 0.05)[0]

    def work(self):
        self.process.stdin.write("line\n")
        self.process.stdin.flush()
        assert self.process.stdout.readline() == "line\n"

    def finish(self):
        output = self.process.communicate(timeout=30)[1]
        assert self.process.returncode == 0, output
        return output


def test_commands_may_be_split_joined_bare_or_end_in_any_way(user):
    measured = Controlled(user)
    for piece in (b"di", b"sab", b"le fau", b"lt"):
        measured.send(piece)
        assert measured.is_silent()
    assert measured.ask(b"s\n") == ACK
    assert measured.ask(b"ping\nenable\r\n\n\r\ndisable\0ping\n", 4) == ACK * 4
    assert measured.ask(b"enable") == ACK
    measured.send(b"\r\n")
    assert measured.is_silent()
    assert measured.finish().splitlines()[:4] == [
        "Event faults disabled", "Events enabled", "Events disabled", "Events enabled"]


@pytest.mark.parametrize("command", [
    b"dance\n", b"dance", b"enabled\n", b"ping pong\n", b"evlist -q\n", b"enable nothing\n",
    b"snapshot\n", b"\x1b[2J\xff\n", b"x" * 20000 + b"\n"], ids=lambda command: repr(command[:16]))
def test_an_unknown_or_failed_command_gets_one_refusal(user, command):
    measured = Controlled(user)
    assert measured.ask(command) == NAK
    assert measured.ask(b"ping\n") == ACK
    output = measured.finish()
    assert "refused a control command" in output and "\x1b" not in output


def test_one_event_can_be_enabled_alone(user):
    measured = Controlled(user, "-D", "-1")
    assert measured.ask(b"enable task-clock\n") == ACK
    measured.work()
    result = counts(measured.finish())
    assert result["task-clock"] > 0 and result["faults"] == "<not counted>"


def test_evlist_names_the_events(user):
    measured = Controlled(user, "-e", "{cs:u,dummy:u}")
    assert measured.ask(b"evlist\nevlist -g\nevlist -v\nevlist -F\n", 4) == ACK * 4
    lines = measured.finish().splitlines()
    assert lines[2:4] == ["cs:u", "dummy:u"] and lines[6] == "{cs:u,dummy:u}"
    assert lines[9].startswith("cs:u: type: 1, size: 128, config: 0x3, ")
    assert lines[13] == "cs:u: sample_period=0"


def test_stop_ends_the_measurement_and_the_command(user):
    measured = Controlled(user)
    measured.work()
    assert measured.ask(b"stop\n") == ACK
    assert measured.process.wait(30) == 0
    assert counts(measured.process.stderr.read())["faults"] > 0


def test_stop_also_ends_repeated_runs(user):
    measured = Controlled(user, "-r", "0")
    assert measured.ask(b"stop\n") == ACK
    assert measured.process.wait(30) == 0


def test_the_byte_protocol_refuses_other_bytes(user):
    measured = Controlled(user, flags="--ctl-fd {} --ctl-fd-ack {}")
    measured.send(b"p\nr?")
    assert measured.read(3) == b"aan"
    measured.finish()


def test_a_client_that_never_reads_holds_nothing_up(user):
    measured = Controlled(user, "-D", "-1")
    for _ in range(40):
        measured.send(b"ping\n" * 1000)
    measured.send(b"enable\n")
    assert measured.process.stderr.readline() == "Events disabled\n"
    assert measured.process.stderr.readline() == "Events enabled\n"
    assert measured.read(40001 * len(ACK)) == ACK * 40001
    measured.finish()


def cpu_ticks(pid):
    with open(f"/proc/{pid}/stat") as text:
        return sum(map(int, text.read().split()[13:15]))


def wakeups(pid):
    with open(f"/proc/{pid}/status") as text:
        return text.read().split("\nvoluntary_ctxt_switches:")[1].split()[0]


def test_a_client_may_leave_and_return_and_uncork_sleeps_meanwhile(user):
    user.run("mkfifo", "ctl", "ack")
    script = "exec uncork stat -j -e faults --control fd:3,4 cat 3<ctl 4>ack"
    process = user.start("sh", "-c", script, stdin=-1)
    visit = "exec 3>ctl 4<ack; echo ping >&3; head -c5 <&4"
    assert user.shell(visit).stdout == "ack\n\0"
    user.shell("echo disable >ctl")
    assert process.stderr.readline() == "Events disabled\n"

    def sleeps():
        before = wakeups(process.pid), cpu_ticks(process.pid)
        select.select([], [], [], 0.15)
        return before == (wakeups(process.pid), cpu_ticks(process.pid))
    wait_until(sleeps, timeout=5)
    assert user.shell(visit).stdout == "ack\n\0"
    assert "faults" in counts(process.communicate(timeout=30)[1]) and process.returncode == 0


@pytest.mark.parametrize("options, message", [
    ("--control fd:99", "99 is not open"), ("--control fd:1", "not open for reading"),
    ("--control pipe:x", "fd:CTL"), ("--control fifo:missing", "mkfifo"),
    ("--control fifo:/dev/null", "not a FIFO"), ("--control fifo:ctl,ctl", "a pipe each"),
    ("--ctl-fd-ack 1", "needs --ctl-fd"), ("-w " + "s" * 108, "too long"),
    ("-w ctl", "not a socket"), ("-w missing/socket", "No such file"), ("-w s -a", "excludes"),
], ids=lambda text: text[:24])
def test_a_wrong_channel_is_refused_before_the_command_runs(user, options, message):
    user.run("mkfifo", "ctl")
    assert message in user.uncork("stat", *options.split(), "touch", "ran", status=125).stderr
    assert os.listdir(user.folder) == ["ctl"]


def test_delay_and_ranges_measure_only_their_time(user):
    def measured(delay):
        output = user.uncork("stat", "-j", "-e", "duration_time", "-I", "1000000", "-D", delay,
                             "--timeout", "400", "sleep", "60").stderr
        (row,) = json_lines(output)
        switches = [line.split()[1] for line in output.splitlines() if line.startswith("Events")]
        return float(row["counter-value"]) / 1e9, row["interval"], switches
    seconds, total, switches = measured("200")
    assert 0 < seconds <= total - 0.2 and switches == ["disabled", "enabled"]
    seconds, total, switches = measured("0-50,200-250")
    assert 0.05 <= seconds < total - 0.1 and switches == ["disabled", "enabled", "disabled"]
    assert count(user, "-D", "-1", "-e", "faults", "true") == {"faults": "<not counted>"}


@pytest.mark.parametrize("delay", ["x", "-2", "", "5-5", "9-3", "1-5,4-8", "1-2,3", "99999999999"])
def test_a_wrong_delay_is_refused(user, delay):
    assert "ranges such as" in user.uncork("stat", "-D", delay, "true", status=2).stderr


def listen(user):
    process = user.start("uncork", "stat", "-j", "-e", "faults", "-w", "socket")
    wait_until(lambda: (user.folder / "socket").exists())
    return process


def connect(user, data=b""):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(30)
    connection.connect(str(user.folder / "socket"))
    connection.sendall(data)
    return connection


def test_wait_on_drops_bad_clients_and_serves_the_next_on_all_its_threads(user, program):
    exact = user.start(program("tests/programs/exact.c", "-no-pie"), 3, 0, 500, "wait", stdin=-1)
    exact.stdout.readline()
    process = listen(user)
    assert stat.S_IMODE((user.folder / "socket").stat().st_mode) == 0o600

    silent = connect(user)
    connect(user, b"\1\2").close()
    for wrong in (0, -1, 2 ** 31 - 1, process.pid):
        assert connect(user, struct.pack("i", wrong)).recv(4) == b""
    pid = struct.pack("i", exact.pid)
    good = connect(user, pid[:1])
    assert not select.select([good], [], [], 0.05)[0]
    good.sendall(pid[1:])
    assert good.recv(4) == struct.pack("i", process.pid)
    assert silent.recv(4) == b""

    exact.communicate("go\n")
    output = process.communicate(timeout=30)[1]
    assert process.returncode == 0 and 2000 <= counts(output)["faults"] < 2100
    assert output.count("dropped a client") == 5
    assert not (user.folder / "socket").exists()


def test_wait_on_refuses_a_client_that_names_another_users_process(root, user):
    theirs = root.start("sleep", "60")
    process = listen(user)
    client = ("import socket, struct; s = socket.socket(socket.AF_UNIX); s.connect('socket');"
              f"s.send(struct.pack('i', {theirs.pid})); print(s.recv(4))")
    assert user.run(sys.executable, "-c", client).stdout == "b''\n"
    assert "another user's process" in process.stderr.readline()


def test_wait_on_replaces_only_a_stale_socket_and_removes_its_own(user):
    first = listen(user)
    assert "in use" in user.uncork("stat", "-w", "socket", status=1).stderr
    first.kill()
    first.wait()
    second = user.start("uncork", "stat", "-w", "socket")

    def answers():
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(user.folder / "socket")) == 0
    wait_until(answers)
    second.send_signal(signal.SIGTERM)
    assert "nothing was measured" in second.communicate(timeout=30)[1]
    assert second.returncode == 1 and os.listdir(user.folder) == []

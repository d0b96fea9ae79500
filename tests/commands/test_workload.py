"""The corked workload, as every subcommand that runs a command has it."""
import signal

import pytest

from harness import wait_until


@pytest.fixture(params=["record", "stat"])
def subcommand(request):
    return request.param


@pytest.mark.parametrize("command, status, message", [
    (["sh", "-c", "exit 7"], 7, ""), (["sh", "-c", "kill -SEGV $$"], 139, ""),
    (["no-such-command"], 127, "no-such-command"), (["/etc/passwd"], 126, "Permission denied")])
def test_the_exit_status_is_the_commands(user, subcommand, command, status, message):
    assert message in user.uncork(subcommand, "--", *command, status=status).stderr


def test_the_command_gets_exactly_what_uncork_was_given(user, subcommand):
    dump = "ls /proc/self/fd; cat /proc/self/limits; grep -E '^(Sig[BI]|Umask)' /proc/self/status"
    outputs = [user.shell(f"exec 7</dev/null <&-; ulimit -Sn 100; trap '' USR1 HUP; umask 027; "
                          f"env --block-signal=USR2 {prefix} bash -c \"{dump}\"").stdout
               for prefix in ("", f"uncork {subcommand} --")]
    assert "\n7\n" in outputs[0] and outputs[0] == outputs[1]


def test_the_command_never_runs_if_uncork_dies_first(user):
    # The header is written between the fork and the release, and a full pipe holds that up.
    user.run("mkfifo", "pipe")
    recorder = user.start("sh", "-c", "exec 3<>pipe; head -c 65536 /dev/zero >&3; "
                                      "exec uncork record -o pipe touch ran")
    children = f"/proc/{recorder.pid}/task/{recorder.pid}/children"

    def corked_child():
        with open(children) as listed, open(f"/proc/{recorder.pid}/comm") as name:
            return name.read() == "uncork\n" and listed.read()
    wait_until(corked_child)
    recorder.send_signal(signal.SIGKILL)
    recorder.communicate(timeout=30)  # the child holds these pipes until it ends
    assert not (user.folder / "ran").exists()


def test_none_of_uncorks_own_work_is_sampled(user):
    user.uncork("record", "-e", "faults", "-c", 1, "--no-call-graph", "true")
    lines = user.uncork("script", "-F", "comm,ip,dso").stdout.splitlines()
    assert lines and all(line.split()[0] == "true" and "/uncork)" not in line for line in lines)


def test_every_subcommand_has_help_with_an_example(user):
    overview = user.uncork("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in overview.splitlines()]
    assert {"record", "report", "script", "export", "trace", "stat"} <= set(names)
    for name in names:
        assert f"uncork {name}" in user.uncork(name, "--help").stdout.split("\nExample:\n")[1]
    assert "did you mean 'report'" in user.uncork("reprot", status=2).stderr


def test_a_newcomers_mistakes_get_the_right_form(user):
    assert "uncork profile -- ./program" in user.uncork("./program", status=2).stderr
    assert "without quotes" in user.uncork("profile", "sleep 1", status=127).stderr

"""A program does under each measuring command what it does alone: the same output, exit status,
signals and files."""
import os
import pathlib
import re
import shutil
import subprocess

import pytest

from harness import PEERS, ROOT, wait_until
from stacks import need
from terminals import Terminal

# uncork's own files go to the folder above the program's.
COMMANDS = ["record -o ../data", "record --off-cpu --flight 1s -o ../data",
            "profile --no-open -o ../data --page ../page.html", "stat -o ../counts",
            "top --stdio"]
TRACE = "trace -o ../trace"
# What profile and top print themselves; anything else that is added to the output counts.
OWN_OUTPUT = {"top": r"(?m)^\S+: \d+ samples, \d+ lost.*\n(.+\n)*\n",
              "profile": r"(?m)^\n((\d+% running|No samples in)\b.*\n(.*\n)*)?\Z"}


@pytest.fixture(scope="module")
def programs(scratch):
    need("node", "javac", "go")
    folder = scratch / "alone"
    shutil.copytree(ROOT / "tests/programs/alone", folder)
    subprocess.run("javac Hello.java && go build signals.go", shell=True, cwd=folder, check=True)
    return folder


def words_of(name, folder):
    return {"shell": ["sh", folder / "shell.sh"],
            "python": ["python3", folder / "python.py"],
            "python3.12": [PEERS / "python3.12", folder / "python.py"],
            "node": ["node", folder / "node.js"],
            "java": ["java", "-cp", folder, "Hello"],
            "go": [folder / "signals"],
            "daemon": ["python3", folder / "daemon.py"],
            "terminal": ["python3", folder / "terminal.py"]}[name]


def on_a_terminal(user, words, **options):
    terminal = Terminal(user, *words, **options)
    terminal.expect("name?").press("me\n").expect("first key?").press("\x03")
    return terminal.expect("second key?").press("\x1c").expect("more?").press("no\n").wait()


def observe(user, name, prefix, words):
    work, pids = user.folder / "work", user.folder / "pids"
    user.shell("rm -rf work; mkdir work; : > pids")
    options = dict(cwd=work, env={"PIDS": str(pids)})
    if name == "terminal":
        seen = dict(status=on_a_terminal(user, [*prefix, *words], **options))
    else:
        result = user.run(*prefix, *words, input="typed\n", status=None, **options)
        status = result.returncode
        own_output = OWN_OUTPUT.get(prefix[1], "") if prefix else ""
        seen = dict(status=status if status >= 0 else 128 - status,
                    output=re.sub(own_output, "", result.stdout),
                    errors=re.sub(r"(?m)^uncork: .*\n", "", result.stderr))
    (work / "may-end").touch()
    if name in ("daemon", "node"):
        wait_until((work / "done").exists)
    seen["files"] = {str(path.relative_to(work)): path.is_file() and path.read_text()
                     for path in work.rglob("*")}
    seen["maps"] = [pid for pid in pids.read_text().split()
                    if pathlib.Path(f"/tmp/perf-{pid}.map").exists()]
    return seen


def expect_no_difference(user, name, programs, commands):
    words = words_of(name, programs)
    alone = observe(user, name, [], words)
    assert alone["status"] not in (1, 126, 127), alone
    for command in commands:
        assert observe(user, name, ["uncork", *command.split(), "--"], words) == alone, command


@pytest.mark.parametrize("name", ["shell", "python", "node", "java", "go", "daemon", "terminal"])
def test_a_program_runs_as_it_does_alone(anyone, programs, name):
    expect_no_difference(anyone, name, programs, COMMANDS)


def test_a_python_with_trampolines_does(root, programs):
    if not os.path.exists(PEERS / "python3.12"):
        pytest.skip("python3.12 is not installed; scripts/install-peers installs it")
    expect_no_difference(root, "python3.12", programs, COMMANDS[:1])


@pytest.mark.parametrize("name", ["shell", "terminal"])
def test_it_does_while_it_is_traced(tracing_root, programs, name):
    expect_no_difference(tracing_root, name, programs, [f"{TRACE} -e openat"])


def test_nothing_is_drawn_over_a_prompt(user):
    terminal = Terminal(user, "uncork", "record", "sh", "-c", "printf 'name? '; sleep 0.7; echo me")
    assert terminal.wait() == 0 and "name? me\r\n" in terminal.text

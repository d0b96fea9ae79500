"""The tables of docs/perf.md are held against perf 6.12 and uncork themselves."""
import re

import pytest

from harness import ROOT
from manual import code_spans, section, table_rows

PAGE = ROOT / "docs/perf.md"
COMMANDS = {title: set(code_spans(names))
            for title, names in table_rows(section(PAGE, "Commands"))}
OPTION = re.compile(r"(?m)^    (?:(-\w)(?:, )?|    (?=--))(--[\w-]+)?( <)?")


def documented_flags(command):
    """Pairs such as ("-a --all-cpus", "Same"). A flag with a row of its own is "Different"."""
    for first, second in table_rows(section(PAGE, command)):
        kind, cell = ("Different", first) if first.startswith("`") else (first, second)
        yield from ((flag, kind) for flag in code_spans(cell))


def reception(user, command, spelling):
    """Nothing runs: the help is printed, or it is taken for a value and a mistake follows."""
    done = user.uncork(command, spelling, "--help", "--mistake", status=None)
    if done.returncode == 0:
        return "flag"
    if f"does not have perf's option {spelling}\n" in done.stderr:
        return "absent"
    assert "unknown option --mistake" in done.stderr or f"{spelling}: " in done.stderr, done.stderr
    return "value"


def test_commands(user, peer):
    ours = set(re.findall(r"(?m)^  ([a-z-]+)  ", user.uncork("--help").stdout))
    ours |= {"help", "version"}
    theirs = set(user.run(peer("perf-6.12"), "--list-cmds").stdout.split())
    assert COMMANDS == {"In both": ours & theirs, "Only in perf": theirs - ours,
                        "Only in uncork": ours - theirs}
    for name in theirs - ours:
        assert f"does not have perf's command '{name}'" in user.uncork(name, status=2).stderr


@pytest.mark.parametrize("command", sorted(COMMANDS["In both"] - {"help", "version"}))
def test_flags(user, peer, command):
    done = user.run(peer("perf-6.12"), command, "-h", status=None)
    theirs = {f"{letter} {name}".strip(): "value" if value else "flag"
              for letter, name, value in OPTION.findall(done.stdout + done.stderr)}
    documented = list(documented_flags(command))
    assert sorted(flag for flag, _ in documented) == sorted(theirs)

    our_help = user.uncork(command, "--help").stdout
    for flag, kind in documented:
        found = {reception(user, command, spelling) for spelling in flag.split()}
        if kind == "Different":
            assert found != {"absent"}, flag
            continue
        assert found == {"absent" if kind == "Absent" else theirs[flag]}, flag
        letter, _, name = flag.partition(" ")
        if kind == "Same" and name:
            assert set(re.findall(rf"(?m)^  {letter}, (--[\w-]+)", our_help)) <= {name}, flag

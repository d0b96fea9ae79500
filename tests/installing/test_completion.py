"""Completion: what uncork answers, and what Tab then does in each shell."""
import pathlib
import re

import pytest

from installation import commands, need, options_in_help
from screen import Screen

BASH_COMPLETION = pathlib.Path("/usr/share/bash-completion/bash_completion")


def answer(user, *words):
    heading, *lines = user.uncork("--complete", *words).stdout.splitlines()
    return *heading.split("\t"), [line.split("\t")[0] for line in lines]


def test_the_options_are_those_of_the_help(user):
    for command in commands():
        offered = answer(user, *command["name"].split(), "-")[2]
        assert set(offered) == options_in_help(user, command["name"]) | {"--help"}


def test_each_value_that_the_help_names_is_accepted(user):
    named = {(option["help"], option["name"]): command["name"] for command in commands()
             for option in command["options"] if "`" in option["help"]}
    assert len(named) > 10
    for (text, name), command in named.items():
        values = answer(user, *command.split(), f"--{name}=")[2]
        assert values == re.findall("`(.*?)`", text)
        user.uncork(*command.split(), *(f"--{name}={value}" for value in values), "--help")
        user.uncork(*command.split(), f"--{name}=nonsense", "--help", status=2)


@pytest.mark.parametrize("line, expected", [
    ("re", ("words", "", ["record", "report"])),
    ("help do", ("words", "", ["doctor"])),
    ("absent -", ("words", "", [])),
    ("stat rep", ("words", "", ["report"])),
    ("stat report --inp", ("words", "", ["--input"])),
    ("stat record -a ", ("command", "3", [])),
    ("stat -ae cs,page-f", ("words", "cs,", ["page-faults"])),
    ("record -F99 -z ls -", ("command", "3", [])),
    ("record -- -", ("command", "2", [])),
    ("record --absent --outp ", ("files", "", [])),
    ("record -oa,b", ("files", "-o", [])),
    ("record -D -", ("words", "", [])),
    ("record -p 1,", ("processes", "1,", [])),
    ("report -g fl", ("words", "", ["flat"])),
    ("report -g --stdi", ("words", "", ["--stdio"])),
    ("diff old.data --abs", ("words", "", ["--absolute"])),
    ("diff old.data ", ("files", "", [])),
])
def test_answers(user, line, expected):
    assert answer(user, *line.split(" ")) == expected


def test_tracepoints_are_offered_but_never_mounted_for(tracing_root):
    ask = "uncork --complete stat -e sched:sched_swi"
    lines = tracing_root.shell(f"""umount -q /sys/kernel/tracing /sys/kernel/debug{{/tracing,}}
        {ask}; grep -c ' /sys/kernel/tracing ' /proc/mounts
        mount -t tracefs nodev /sys/kernel/tracing; {ask}""").stdout.split()
    assert lines == ["words", "0", "words", "sched:sched_switch"]


def start_shell(user, shell, share):
    """Each finds the installed file as it would under a prefix that it searches."""
    need(shell)
    if shell == "bash" and not BASH_COMPLETION.exists():
        pytest.skip("needs bash-completion")
    path, settings = {
        "bash": (".bashrc", f"PS1='> '; . {BASH_COMPLETION}"),
        "zsh": (".zshrc", f"PS1='> '; fpath=({share}/zsh/site-functions $fpath); "
                          "autoload compinit; compinit -u -D; bindkey -e"),
        "fish": (".config/fish/config.fish", "function fish_prompt; echo '> '; end; "
                                             "set -g fish_autosuggestion_enabled 0"),
    }[shell]
    # Without that folder, fish would first make completions from every manual page.
    user.shell("mkdir -p .config/fish .local/share/fish/generated_completions; "
               f"cat >{path}", input=settings + "\n")
    screen = Screen(user, shell, (120, 24), {"XDG_DATA_DIRS": str(share),
                                             "skip_global_compinit": "1"})
    screen.shows("^>")
    return screen


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_tab_in_a_real_shell(user, prefix, shell):
    user.shell(r"mkdir sysroot; touch system.data 'two words.data' a:b.data")
    screen = start_shell(user, shell, prefix / "share")
    for typed, added in [
        ("uncork reco", "rd"),
        ("uncork record --call-g", "raph"),
        ("uncork stat report --per-so", "cket"),
        ("uncork export --format spe", "edscope"),
        ("uncork export --format=spe", "edscope"),
        ("uncork report --sort=dso,srcl", "ine"),
        ("uncork stat -e cs:u,page-f", "aults"),
        ("uncork report -i syst", "em.data"),
        ("uncork report --input=syst", "em.data"),
        ("uncork report -i two", r"\ words.data"),
        ("uncork report --symfs sy", "sroot/"),
        ("uncork record -u nobo", "dy"),
        ("uncork record -F 99 sha512s", "um"),
        ("uncork stat -e cs:u --output=x -- uncork doc", "tor"),
    ]:
        screen.press("-l", typed).press("Tab").shows(f"^> {re.escape(typed + added)} *$")
        screen.press("C-u").shows("^> *$")

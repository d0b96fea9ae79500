"""The report browser and the annotate screen, in tmux."""
import os
import random
import re
import shutil
import signal

import pytest

import views
from harness import ROOT, wait_until
from recordings import report_rows
from screen import Screen

STACKS = "main;parse;malloc 30\nmain;parse 20\nmain;draw;malloc 10\nmain;draw;draw;fill 40\n"


def browse(user, stacks=STACKS, command="uncork report -i stacks", **options):
    (user.folder / "stacks").write_text(stacks)
    return Screen(user, command, **options)


@pytest.fixture
def recorded(user, program, scratch):
    # The user must read the source, and may be unable to enter the checkout.
    source = shutil.copy2(ROOT / "examples/known_split.c", scratch)
    user.uncork("record", "-F", 4000, program(source), 6)
    return user


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
def test_the_rows_are_those_of_the_text_report(recorded, size):
    screen = Screen(recorded, "uncork report --samples-only", size)
    lines = screen.shows("q quit$").splitlines()
    assert len(lines) == size[1] and lines[-1].endswith("q quit")
    shown = [line[1:].split() for line in lines if "%" in line and "(w)" not in line]
    expected = [" ".join(row).split() for row in report_rows(recorded, "uncork")]
    assert [row[0] for row in shown] == [row[0] for row in expected[:len(shown)]]
    for row in shown:
        if row[3] == "known_split":  # the command may be shortened, to make room for a long symbol
            pattern = re.escape(" ".join(row)).replace("…", ".*")
            assert any(re.fullmatch(pattern, " ".join(other)) for other in expected), row
    assert {"half", "third", "fifth", "main"} <= {row[-1] for row in shown}
    screen.quits("q")


def test_callers_and_callees_open_and_close(user):
    screen = browse(user)
    screen.shows("100 samples")
    screen.press("/", "mall", "Enter", "Enter").shows(
        r"^- +40.00% +40.00% .* malloc\n.* 30.00% from parse\n.* 10.00% from draw\n\n")
    screen.press("Down", "Right").shows(r"- +30.00% from parse\n +30.00% from main\n.* from draw")
    screen.press("Down", "Left", "Left").shows(r"\+ +30.00% from parse", without="from main")
    screen.press("/", "draw", "Enter", "E").shows(
        r"50.00% from main\n.*40.00% calls draw\n.*40.00% calls fill\n.*10.00% calls malloc\n")
    screen.press("Escape").shows(r"\] main", without="calls")
    screen.press("s").shows(r"Symbol\n.* (fill|malloc)\n.* (fill|malloc)\n.* parse\n")
    screen.press("/", "nothing").shows("Nothing matches", "Search: nothing")
    screen.press("Enter", "Enter", "a", "d", "t", "E", "?").shows("Keys for the report", "Quit")
    screen.quits("q", "q")


def test_the_flame_graph_is_to_scale_and_zooms(user):
    screen = browse(user, STACKS.replace("fill 40", "fill 140"))
    screen.shows("q quit")
    screen.press("f").shows(r"^\|all\n\|main\n\|draw {55}\|parse\n\|draw {51}\|mal\|malloc$")
    screen.press("/", "malloc", "Enter").shows("20.00% match")
    screen.press("/", "draw", "Enter").shows("75.00% match")
    screen.press("Down", "Down", "Right", "Enter").shows(
        r"^\|main\n\|parse\n\|malloc$", "25.00% total, 10.00% self: parse")
    screen.press("/", "Enter", "BSpace").shows(r"\|draw +\|parse")
    screen.quits("q", "q")


def test_self_in_the_flame_graph_includes_inlined_calls(recorded):
    own = views.report_rows(recorded)["half"].own
    screen = Screen(recorded, "uncork report")
    screen.shows("q quit")
    screen.press("f", "/", "half", "Enter", "n").shows(f"total, {own:.2f}% self: half")
    screen.press("Down").shows(r"% total: inner_loop \(inlined\)")
    screen.quits("q", "q")


def test_zoom_to_a_thread_and_to_a_binary(user, program):
    user.shell(f"cp {program('examples/known_split.c')} first; cp first second")
    user.uncork("record", "-F", 4000, "sh", "-c", "./first 6; ./second 3")
    screen = Screen(user, "uncork report --no-children")
    screen.shows("first.* half", "second.* half")
    screen.press("t").shows("which thread")
    screen.press("/", "second", "Enter", "Enter").shows(r"thread second \(\d+\)", without="first")
    screen.press("t").shows("first.* half", without="thread second")
    screen.press("d").shows("binary first", "third", without="second")
    screen.press("Escape").shows("second.* half", without="binary first")
    screen.quits("q")


def test_tab_goes_through_the_events(user, program):
    user.uncork("record", "-e", "cpu-clock,page-faults/period=1/",
                program("examples/known_split.c"), 3)
    screen = Screen(user, "uncork report")
    screen.shows("samples of cpu-clock", "half")
    screen.press("Tab").shows("samples of page-faults", without="half")
    screen.press("Tab").shows("samples of cpu-clock")


def test_annotate_from_the_report(recorded):
    screen = Screen(recorded, "uncork report")
    screen.shows("q quit")
    screen.press("/", "fifth", "Enter", "a").shows("No sample is in this function's own code")
    screen.press("/", "half", "Enter", "a").shows(
        "^ half in known_split", r"inner_loop \(inlined\)", r"% +known_split.c:17  x = x \*",
        r"> +[0-9a-f]+: ")
    screen.press("s").shows("Instr", without="known_split.c")
    screen.press("s", "l").shows("Hottest lines", r"known_split.c:17  x", without="Instr")
    screen.press("q").shows(r"\] half", "Esc clear")


def test_annotate_follows_jumps(recorded):
    screen = Screen(recorded, "uncork annotate inner_loop")
    screen.shows("which function", "half", "third", "descend")
    screen.press("/", "third", "Enter", "Enter").shows("^ third in known_split")
    text = screen.press("/", "<+", "Enter").shows(r"^.{16}[l┌] +> ", r"^.{16}[m└] .*<\+")
    target = re.search(r"0x(\w+) <\+", text)[1]
    selected = r"\x1b\[(0;)?(1;)?7m"  # tmux joins it with bold, and with a reset of the row above
    screen.press("Enter").shows(rf"{selected}.*> +{target}:", styles=True)
    screen.press("Left").shows(rf"{selected}.*<\+", styles=True)
    screen.quits("q", "/", "Enter", "q", "q")


def test_resizing_and_scrolling(user):
    screen = browse(user, "".join(f"f{i:03}{'x' * 70}end {200 - i}\n" for i in range(100)))
    screen.shows(r"f020x+…x+end$", without="f021")
    screen.press("End").shows("f099", without="f078")
    screen.press("Home", ">", ">", ">").shows("f000x+end")
    screen.press("<", "<", "<").resize(140, 40).shows("f036x+end\n Enter open", without="f037")
    screen.resize(3, 2).press("f", "Down", "q", "Down").resize(80, 24).shows("f020", "q quit")
    screen.quits("q")


@pytest.mark.parametrize("locale, name", [("C.UTF-8", "größe_関数"),
                                          ("C", r"gr\xc3\xb6\xc3\x9fe_")])
def test_names_stay_text(user, locale, name):
    screen = browse(user, "\x1b[2J%s%n 2\ngröße_関数 1\n", env={"LC_ALL": locale})
    screen.shows(re.escape(r"\x1b[2J%s%n"), re.escape(name))
    screen.press("f").shows(re.escape(r"|\x1b[2J%s%n"), re.escape("|" + name))


def test_no_color_is_honoured(user):
    screen = browse(user, command="uncork report -i stacks; NO_COLOR=1 uncork report -i stacks -n")
    screen.shows(r"\x1b\[31m", styles=True)
    screen.press("q").shows("Samples", "q quit", without=r"\x1b\[[34][0-7]m", styles=True)


def test_keys_come_from_the_terminal_when_the_input_is_piped(user):
    screen = browse(user, command="cat stacks | uncork report")
    screen.shows("malloc", "q quit")
    screen.quits("C-c", status=128 + signal.SIGINT)


def with_pid(command):
    return f"sh -c 'echo $$ >pid; exec {command}'"


def test_a_signal_restores_the_terminal(user):
    screen = browse(user, command=with_pid("uncork report -i stacks"))
    screen.shows("q quit")
    screen.press("f", "?").shows("Keys for the flame graph")
    os.kill(int((user.folder / "pid").read_text()), signal.SIGTERM)
    screen.shows(f"restored, status {128 + signal.SIGTERM}", without="Keys")


def test_it_ends_with_the_terminal_even_if_hang_ups_are_ignored(user):
    screen = browse(user, command="trap '' HUP; uncork report -i stacks 2>/dev/null; >ended; exit")
    screen.shows("q quit")
    screen.tmux("kill-server")
    wait_until((user.folder / "ended").exists)


@pytest.mark.parametrize("command", ["uncork report -i stacks --stdio -g none",
                                     "uncork report -i stacks -g none | cat",
                                     "TERM=dumb uncork report -i stacks -g none",
                                     "TERM=unheard-of uncork report -i stacks -g none"])
def test_text_where_screens_are_not_wanted_or_possible(user, command):
    browse(user, command=command).shows("# Children", "restored, status 0")


def test_any_keys_in_any_order(recorded):
    keys = "Up Down Down Down Left Right Enter Enter PPage NPage Home End Tab BTab BSpace " \
           "E C a a f t d s l H n N w ? < > / Escape".split()
    screen = Screen(recorded, "uncork report")
    screen.shows("q quit")
    screen.press(*random.Random(1).choices(keys, k=1500))
    screen.press("/", "C-u", "the end").shows("Search: the end")
    screen.quits("C-c", status=128 + signal.SIGINT)

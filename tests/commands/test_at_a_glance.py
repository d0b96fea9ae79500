"""Output that can be read at a glance: the summary, names that fit, the pager, and few messages."""
import re
import shutil
import tempfile

import pytest

from harness import ROOT, User, wait_until
from pages import Page
from screen import Screen
from stacks import need
from terminals import Terminal
from waiting import waits_in

APPLE, PEAR = (rf"Stock<…{fruit}…>::count" for fruit in ("Apple", "Pear"))
UTF8 = {"LC_ALL": "C.UTF-8"}
ALIASES = "main;__libc_start_main@@GLIBC_2.34;__GI___libc_malloc 3\nmain;cfree@GLIBC_2.2.5 1\n"


@pytest.fixture(scope="module")
def shop(scratch, tools, program):
    """Someone whose perf.data is of containers.cpp."""
    user = User(scratch / tempfile.mkdtemp(dir=scratch), tools)
    user.uncork("record", "-F", 2000, program("tests/programs/containers.cpp"))
    yield user
    user.end_processes()


def with_recording(user, shop):
    shutil.copy(shop.folder / "perf.data", user.folder)
    shutil.chown(user.folder / "perf.data", user.folder.owner())
    return user


def split_of(summary):
    """The first line, as seconds by what they were spent on."""
    found = re.findall(r"\d+% ([a-z ]+?)(?: \(([\d.]+) (\w?)s\))?(?:,|$)", summary.split("\n")[1])
    return {what: float(number or 0) * {"": 1, "m": 1e-3, "u": 1e-6, "n": 1e-9}[unit]
            for what, number, unit in found}


def table_under(heading, summary):
    rows = re.search(rf"{heading}.*\n((?:.+\n)+)", summary)[1]
    return [re.split(" {2,}", row.strip()) for row in rows.splitlines()]


@pytest.mark.parametrize("columns", [70, 80, 120])
def test_the_summary_fits_and_tells_instances_apart(shop, columns):
    summary = shop.uncork("view", env={"COLUMNS": str(columns), **UTF8}).stdout
    assert max(map(len, summary.splitlines())) <= columns
    names = [row[2] for row in table_under("Function", summary)]
    assert len(set(names)) == len(names)
    assert all(any(re.search(wanted, name) for name in names) for wanted in (APPLE, PEAR))
    path = [row[1] for row in table_under("Heaviest path", summary)]
    assert path[:2] == ["main", "shop::take_stock"] and "Stock<…>::count" in path[2]


def test_the_page_has_everyday_names_and_the_notices(shop, browser):
    page = Page(browser)
    page.open(shop)
    names = " ".join(page.names_in_view())
    assert " __libc_start_main " in names and "GLIBC" not in names
    page.find("#show-about").click()
    notices = re.findall("uncork: note: (.*)", shop.uncork("report", "-v").stderr)
    assert page.texts(".notice") == notices


def test_no_own_view_spells_a_string_out(shop):
    assert "__cxx11" in shop.uncork("export").stdout
    text = shop.uncork("diff", "--children", "perf.data", "perf.data").stdout
    assert "std::string" in text and not re.search("__cxx11|GLIBC|__GI_", text)


def test_annotate_takes_a_shortened_name(shop):
    text = shop.uncork("annotate", "shop::Stock<…Pear…>::count").stdout
    titles = re.findall(r"(?m)^\S.* in containers: \d+ samples", text)
    assert len(titles) == 1 and "shop::Pear" in titles[0]


def test_the_browser_and_diff_fit_too(user, shop):
    screen = Screen(with_recording(user, shop),
                    "uncork report; uncork diff -q --percent-limit 5 perf.data perf.data")
    screen.shows(APPLE + "$", PEAR + "$", r"\] __libc_start_main$")
    screen.resize(100, 24).press("q").shows(r"^ +[\d.]+%.*" + APPLE + "$", "restored, status 0")


def test_top_fits(user, program):
    screen = Screen(user, f"uncork top -g -- {program('tests/programs/containers.cpp')}", (80, 100))
    screen.shows(APPLE + "$", PEAR + "$", "restored, status 0")


def test_top_keeps_whole_names_in_a_pipe(user, program):
    text = user.uncork("top", "-s", "sym,dso", program("tests/programs/containers.cpp")).stdout
    assert re.search(r"shop::Stock<std::map<.*, shop::Apple, .*>::count +containers\n", text)


def test_only_uncorks_own_views_have_everyday_names(user):
    (user.folder / "stacks").write_text(ALIASES)
    for view in ["view", "stacks"], ["diff", "stacks", "stacks"], \
            ["export", "-i", "stacks", "--format", "svg"]:
        text = user.uncork(*view).stdout
        assert "malloc" in text and re.search(r"\bfree\b", text) and "__GI" not in text
        assert "GLIBC" not in text
    for view in ["report"], ["script"], ["export"], ["export", "--format", "speedscope"]:
        text = user.uncork(*view, "-i", "stacks").stdout
        assert "__GI___libc_malloc" in text and "cfree@GLIBC_2.2.5" in text


@pytest.mark.parametrize("name", ["malloc", "__GI___libc_malloc"])
def test_a_filter_takes_either_name(user, name):
    (user.folder / "stacks").write_text(ALIASES)
    assert user.uncork("export", "-i", "stacks", "-S", name).stdout == ALIASES.split("\n")[0] + "\n"
    assert [row[2] for row in table_under("Function", user.uncork("view", "stacks", "-S", name)
                                          .stdout)] == ["malloc"]


def test_the_time_without_a_running_thread_is_waiting(anyone, program):
    script = f"sleep 0.3; exec {program('examples/known_split.c')} 1"
    summary = anyone.uncork("profile", "sh", "-c", script).stdout
    split = split_of(summary)
    assert list(split) == ["running", "in the kernel", "waiting"]
    assert split["waiting"] >= 0.29 and "--off-cpu" in summary
    assert "waiting" not in anyone.uncork("view", "--time", "0%-50%").stdout


def test_a_program_that_only_waits_gets_an_answer(user):
    done = user.uncork("profile", "sleep", "0.2")
    assert "--off-cpu" in done.stdout and len(done.stderr.splitlines()) == 2


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_the_functions_that_wait_are_named(anyone, program, flags):
    server = program("examples/server.c", "-Iinclude", *flags)
    summary = anyone.uncork("profile", "--off-cpu", server, 30).stdout
    waits = [row for row in waits_in(summary) if row.cause != "CPU"]
    assert (waits[0].function, waits[0].cause) == ("query_database", "timer")
    assert "[sleeping]" not in [row[2] for row in table_under("Function that runs", summary)]
    assert split_of(summary)["waiting"] > split_of(summary)["running"]


def test_a_runtimes_own_modules_are_not_the_programs(user):
    need("node")
    shutil.copy(ROOT / "bench/workloads/server_like.js", user.folder)
    summary = user.uncork("profile", "node", "server_like.js", 20).stdout
    path = table_under("Heaviest path", summary)
    assert all("server_like.js" in row[2] for row in path[:2]) and "handleRequest" in path[1][1]


def test_a_run_with_nothing_wrong_says_two_lines_at_most(anyone, program):
    if anyone.is_root:
        anyone.prefix = ["unshare", "--mount"]  # `list` mounts tracefs
    busy = [program("examples/known_split.c"), 1]
    for command in ["profile", *busy], ["record", *busy], ["report"], ["script"], ["annotate"], \
            ["diff"], ["view"], ["export"], ["top", *busy], ["list"], ["doctor"]:
        said = anyone.uncork(*command).stderr.splitlines()
        # On a loaded machine something may well be wrong.
        assert len([line for line in said if "warning:" not in line]) <= 2, said
        assert not re.search("only user space|cycle counter", "".join(said))


def test_notices_are_kept_for_verbose(anyone, program):
    said = anyone.uncork("profile", "-v", program("examples/known_split.c"), 1).stderr
    notices = re.findall("uncork: note: .*", said)
    assert ("only user space" in "".join(notices)) == ("cpu-clock:u" in said)
    assert ("no cycle counter" in "".join(notices)) == ("of cpu-clock to" in said)
    assert re.findall("uncork: note: .*", anyone.uncork("report", "-v").stderr) == notices


def test_less_is_the_usual_pager_and_gets_ctrl_c(user):
    stacks = "".join(f"main;function_{i} {9000 - i}\n" for i in range(5000))
    (user.folder / "stacks").write_text(stacks)
    screen = Screen(user, "unset PAGER; uncork report --stdio -i stacks")
    screen.shows("Children", "^:$", without="restored")
    screen.press("C-c")
    # less drops the keys that come with the interrupt.
    wait_until(lambda: "function_4999" in screen.press("G").shows(without="restored"))
    screen.quits("q")


def on_terminal(user, *words, **env):
    (user.folder / "stacks").write_text("".join(f"main;f{i} 1\n" for i in range(5000)))
    terminal = Terminal(user, "uncork", *words, env={"TERM": "xterm", **env})
    return terminal.wait(), terminal.text


@pytest.mark.parametrize("words", [
    ["report", "--stdio", "-i", "stacks"], ["script", "-i", "stacks"], ["diff", "stacks", "stacks"],
    ["list"], ["record", "--help"]], ids=" ".join)
def test_the_pager_is_chosen_as_in_perf(user, words):
    mark = "sed s/^/paged:$LESS:/"
    assert "paged:FRSX:" in on_terminal(user, *words, PAGER=mark)[1]
    assert "paged:i:" in on_terminal(user, *words, PERF_PAGER=mark, LESS="i")[1]
    assert "paged" not in on_terminal(user, "--no-pager", *words, PAGER=mark)[1]
    assert "paged" not in user.uncork(*words, env={"PAGER": mark}).stdout


def test_a_pager_that_quits_or_is_missing_loses_nothing(user, shop):
    cut = with_recording(user, shop).folder / "perf.data"
    cut.write_bytes(cut.read_bytes()[:-4000])
    status, text = on_terminal(user, "script", PAGER="head -1")
    assert status == 0 and "cut short" in text.split("\n", 1)[1]
    status, text = on_terminal(user, "script", "-i", "stacks", PAGER="absent")
    assert status == 0 and "cannot run the pager" in text and "f4999" in text
    status, text = on_terminal(user, "script", "-i", "stacks", PAGER="absent -x")
    assert status == 1 and "--no-pager" in text

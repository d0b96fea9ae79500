"""The installed manual pages, through man and groff."""
import re

import pytest

from harness import ROOT
from installation import commands, need, options_in_help


@pytest.fixture
def man(user, prefix):
    need("man", "groff")

    def read(*names):
        done = user.run("man", "--warnings=w", "-M", prefix / "share/man", *names,
                        env={"MANWIDTH": "80", "LC_ALL": "C.UTF-8"})
        assert not done.stderr
        assert max(map(len, done.stdout.splitlines())) <= 80
        return done.stdout
    return read


def test_each_command_has_a_page_with_the_options_of_its_help(user, man):
    overview = man("uncork")
    assert len(commands()) >= 18
    for command in commands():
        title = "uncork-" + command["name"].replace(" ", "-")
        assert f"{title}(1)" in overview
        page = man(title).split("Also accepted")[0].split("EXAMPLES")[0]
        listed = re.findall(r"(?:\n\n|\n   \w.*\n|OPTIONS\n) {7}(-[\w-]+)(?:, (--[\w-]+))?", page)
        assert {spelling for pair in listed for spelling in pair if spelling} == \
            options_in_help(user, command["name"])
        assert "`" not in page


def test_each_function_leads_to_a_page_that_declares_it(man, prefix):
    header = (ROOT / "include/uncork/uncork.h").read_text()
    functions = {*re.findall(r"(uncork_\w+)\(", header), "uncork_region_begin", "uncork_region_end",
                 "uncork_pause", "uncork_resume", "uncork_snapshot"}
    assert functions <= {page.stem for page in prefix.glob("share/man/man3/*.3")}
    text = man("libuncork", "uncork_workload_pid", "uncork_events_open", "uncork_recording_next",
               "uncork_pause")
    assert all(function + "(" in text for function in functions)
    declarations = re.sub(r"/\*.*?\*/", "", header.split("visibility")[1], flags=re.S)
    assert set(re.findall(r"\w+", declarations)) - set(re.findall(r"\w+", text)) == \
        {"push", "default", "pragma", "GCC"}


def test_whatis_can_index_every_page(user, prefix):
    need("lexgrog")
    pages = [page for page in prefix.glob("share/man/*/*") if page.read_text().startswith(".TH")]
    assert '"uncork-record - sample a program' in user.run("lexgrog", *pages).stdout

"""From a command, or a recording, to the page in one step."""
import re

import pytest

from harness import wait_until
from views import report_rows


def test_profile_lists_the_hottest_functions_and_writes_the_page(anyone, program):
    done = anyone.uncork("profile", "--", program("examples/known_split.c"))
    listed = re.findall(r"(?m)^ +([\d.]+)% +([\d.]+)%  (\S+) +known_split$", done.stdout)
    rows = report_rows(anyone)
    assert [name for _, _, name in listed[:3]] == ["half", "third", "descend"]
    for own, total, name in listed:
        assert (float(own), float(total)) == (rows[name].own, rows[name].total)
    assert "wrote profile.html" in done.stderr
    assert (anyone.folder / "profile.html").stat().st_size < 1000000
    assert anyone.uncork("view", "perf.data", "-o", "again.html").stdout == done.stdout
    assert (anyone.folder / "again.html").read_text() == \
        (anyone.folder / "profile.html").read_text()


@pytest.mark.parametrize("words, status, files", [
    (["--", "sh", "-c", "exit 3"], 3, {"perf.data", "profile.html"}),
    (["-o", "a.html", "true"], 0, {"perf.data", "a.html"}),
    (["-o", "a.data", "--page", "a", "true"], 0, {"a.data", "a"}),
    (["--page", "no/folder", "true"], 125, {"perf.data"}),
    (["--page", "perf.data", "true"], 125, {"perf.data"}),
    (["absent"], 127, set()), ([], 2, set()), (["-o", "-", "true"], 2, set())])
def test_profile_status_and_files(user, words, status, files):
    user.uncork("profile", *words, status=status)
    assert {path.name for path in user.folder.iterdir()} == files


def test_the_page_opens_only_on_a_desktop(user):
    opener = user.folder / "xdg-open"
    opener.write_text('#!/bin/sh\necho "$1" >>opened\n')
    opener.chmod(0o755)
    (user.folder / "stacks").write_text("main 1\n")
    path = {"PATH": f"{user.folder}:{user.environment['PATH']}"}
    desktop = {**path, "WAYLAND_DISPLAY": "none"}
    user.uncork("view", "stacks", "-o", "a.html", env=path)
    user.uncork("view", "stacks", "-o", "b.html", "--no-open", env=desktop)
    user.uncork("view", "stacks", "-o", "c.html", env={**desktop, "SUDO_USER": "someone"})
    user.uncork("view", "stacks", "-o", "-d.html", env=desktop)
    opened = user.folder / "opened"
    assert wait_until(lambda: opened.exists() and opened.read_text()) == f"{user.folder}/-d.html\n"

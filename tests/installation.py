"""What the tests of installing and of compatibility share."""
import functools
import json
import re
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


@functools.cache
def described():
    return subprocess.check_output([BUILD / "uncork", "--describe"], text=True)


def commands():
    return json.loads(described())


def options_in_help(user, command):
    """Every spelling at the start of a line of --help."""
    text = user.uncork(*command.split(), "--help").stdout
    found = re.findall(r"^  (?:(-\w)(?:, )?|    )(--[\w-]+)?", text, re.M)
    return {spelling for pair in found for spelling in pair if spelling}


def check_main_job(user, uncork, env=None):
    """Profiles an example, and finds its functions in the report and on the page."""
    shutil.copy(ROOT / "examples/known_split.c", user.folder)
    user.run("gcc", "-O2", "-g", "-fomit-frame-pointer", "known_split.c", "-o", "known_split")
    done = user.run(uncork, "profile", "--no-open", "--", "./known_split", env=env)
    listed = re.findall(r"% +(\w+) +known_split$", done.stdout + done.stderr, re.M)
    assert set(listed[:3]) == {"half", "third", "descend"}
    assert (user.folder / "profile.html").stat().st_size > 20000
    assert ";main;" in user.run(uncork, "export", "--format", "folded", env=env).stdout

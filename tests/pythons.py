"""The Pythons that scripts/install-pythons has installed, for any user to run."""
import pathlib
import shutil
import subprocess

import pytest

from harness import PEERS, ROOT

INSTALLED = PEERS.parent.with_name("uncork-pythons")
VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"]
DEBIAN = "/usr/bin/python3"
PROGRAMS = ROOT / "tests/programs/python"


def installed(version):
    folder = INSTALLED / version
    if not (folder / ".packages").exists():
        pytest.skip(f"Python {version} is not installed; scripts/install-pythons installs it")
    return folder


def python_for_anyone(scratch, version):
    """The home folder may be closed to others, so its files get second names in `scratch`."""
    if version == "debian":
        return pathlib.Path(DEBIAN)
    folder = scratch / f"python-{version}"
    if not folder.exists():
        parts = [installed(version) / name for name in ("bin", "lib")]
        folder.mkdir()
        if subprocess.run(["cp", "-al", *parts, folder], stderr=subprocess.DEVNULL).returncode:
            subprocess.run(["cp", "-a", "--remove-destination", *parts, folder], check=True)
    return folder / "bin/python3"


def copy_program(user, name, folder="."):
    (user.folder / folder).mkdir(exist_ok=True)
    return pathlib.Path(shutil.copy(PROGRAMS / name, user.folder / folder))


def line_of(name, comment):
    lines = (PROGRAMS / name).read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {comment}"))

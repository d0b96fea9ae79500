"""Debian's JDK, and those that scripts/install-jdks has installed, for any user to run."""
import os
import pathlib
import shutil
import subprocess

import pytest

from harness import PEERS, ROOT
from skips import run_by
from stacks import need

INSTALLED = PEERS.parent.with_name("uncork-jdks")
VERSIONS = ["debian", "11", "21", "25"]
PROGRAMS = ROOT / "tests/programs/java"
SOURCES = [PROGRAMS / f"{name}.java" for name in ("Churn", "Locks", "Rare", "Shapes")]


def debian_home():
    need("javac")
    return pathlib.Path(shutil.which("javac", path="/usr/bin")).resolve().parent.parent


def java_for_anyone(scratch, version):
    """The home folder may be closed to others, so its files get second names in `scratch`."""
    if version == "debian":
        return debian_home() / "bin/java"
    if not os.environ.get("UNCORK_ALL_JDKS"):
        pytest.skip(run_by("test-jdks"))
    folder = scratch / f"jdk-{version}"
    if not folder.exists():
        source = INSTALLED / version
        if subprocess.run(["cp", "-al", source, folder], stderr=subprocess.DEVNULL).returncode:
            shutil.rmtree(folder, ignore_errors=True)
            subprocess.run(["cp", "-a", source, folder], check=True)
    return folder / "bin/java"


def build_programs(folder):
    home = debian_home()
    folder.mkdir()
    subprocess.run([home / "bin/javac", "-J-XX:TieredStopAtLevel=1", "--release", "11", "-encoding",
                    "UTF-8", "-d", folder, *SOURCES], check=True)
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", f"-I{home}/include",
                    f"-I{home}/include/linux", PROGRAMS / "shapes.c", "-o",
                    folder / "libshapes.so"], check=True)
    return folder


def line_of(name, comment):
    lines = (PROGRAMS / name).read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))

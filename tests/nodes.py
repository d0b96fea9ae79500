"""The Nodes that scripts/install-nodes has installed, for any user to run."""
import shutil
import subprocess

import pytest

from harness import PEERS, ROOT

INSTALLED = PEERS.parent.with_name("uncork-nodes")
VERSIONS = ["20", "22", "24", "25", "26"]
PROGRAMS = ROOT / "tests/programs/node"


def installed(version):
    folder = INSTALLED / version
    if not (folder / ".packages").exists():
        pytest.skip(f"Node {version} is not installed; scripts/install-nodes installs it")
    return folder


def node_for_anyone(scratch, version="24"):
    """The home folder may be closed to others, so its files get second names in `scratch`."""
    folder = scratch / f"node-{version}"
    if not folder.exists():
        parts = [installed(version) / name for name in ("bin", "lib")]
        folder.mkdir()
        if subprocess.run(["cp", "-al", *parts, folder], stderr=subprocess.DEVNULL).returncode:
            subprocess.run(["cp", "-a", "--remove-destination", *parts, folder], check=True)
        # OpenSSL looks for its settings where it was installed.
        (folder / "node").write_text(f'#!/bin/sh\nOPENSSL_CONF= exec {folder}/bin/node "$@"\n')
        (folder / "node").chmod(0o755)
    return folder / "node"


def copy_program(user, name):
    shutil.copy(PROGRAMS / name, user.folder)
    return name

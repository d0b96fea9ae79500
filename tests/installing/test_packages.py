"""scripts/install-packages on other systems, with a stand-in for apt and nearly nothing on PATH."""
import shutil

import pytest

from harness import ROOT

UBUNTU = "ID=ubuntu\nID_LIKE=debian\n"
APT_CACHE = """#!/bin/sh
[ "$2" = "$LACKING" ] && echo "  Candidate: (none)" || echo "  Candidate: 1.0"
"""
APT_GET = """#!/bin/sh
[ "$1" != install ] || echo "$@" >installed
"""


def install(root, system, job, status=0, **variables):
    """Returns what was asked of apt, and the script's complaints."""
    (root.folder / "os-release").write_text(system)
    for name, text in ("apt-cache", APT_CACHE), ("apt-get", APT_GET):
        (root.folder / name).write_text(text)
        (root.folder / name).chmod(0o755)
    for name in "bash", "env", "grep", "true", "uname":
        (root.folder / name).symlink_to(shutil.which(name))
    root.prefix = ["unshare", "--mount"]
    done = root.shell(f"mount --bind os-release /etc/os-release && "
                      f"PATH=$PWD {ROOT}/scripts/install-packages {job}",
                      env=variables, status=status)
    log = root.folder / "installed"
    return log.read_text().split() if log.exists() else [], done.stderr


@pytest.mark.parametrize("system", ["ID=debian\n", UBUNTU, 'ID=pop\nID_LIKE="ubuntu debian"\n'],
                         ids=["debian", "ubuntu", "relative"])
def test_packages_are_installed_but_no_snap(root, system):
    installed, _ = install(root, system, "test")
    assert "strace" in installed and ("chromium" in installed) == ("ubuntu" not in system)


def test_other_systems_are_told_the_names(root):
    installed, complaint = install(root, "ID=fedora\n", "build", status=1)
    assert not installed and "ninja-build" in complaint


@pytest.mark.parametrize("job, lacking, ci, status", [
    ("test", "mold", "", 0), ("test", "mold", "true", 1), ("build", "meson", "", 1)])
def test_only_tests_outside_ci_can_do_without_a_package(root, job, lacking, ci, status):
    installed, complaint = install(root, UBUNTU, job, status, LACKING=lacking, CI=ci)
    assert installed and lacking not in installed and complaint.endswith(f": {lacking}\n")

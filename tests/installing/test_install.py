"""What is installed works where it lies. The tests that build anew are for `make test-install`."""
import os
import re
import shutil
import subprocess

import pytest

from harness import ROOT, SANITIZED
from installation import check_main_job, need
from manual import code_spans, section
from screen import Screen
from skips import run_by

builds_anew = pytest.mark.skipif(not os.environ.get("UNCORK_INSTALL"),
                                 reason=run_by("test-install"))


def check_library(user, prefix, how="shared", checks=()):
    folder = next(prefix.glob("lib*/**/pkgconfig")).parent
    env = {"PKG_CONFIG_PATH": f"{folder}/pkgconfig", "LD_LIBRARY_PATH": str(folder)}
    flags = user.run("pkg-config", f"--define-variable=prefix={prefix}", "--cflags", "--libs",
                     *["--static"] * (how == "static"), "uncork", env=env).stdout
    if how == "static":
        flags = flags.replace("-luncork", "-l:libuncork.a")
    shutil.copy(ROOT / "examples/library/count.c", user.folder)
    user.shell(f"gcc {' '.join(checks)} count.c -o count {flags}")
    assert "page-faults" in user.run("./count", env=env).stdout
    assert ("[libuncork.so.0]" in user.run("readelf", "-d", "count").stdout) == (how == "shared")


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if not path.is_dir())


def test_the_installed_command_does_its_main_job(user, prefix):
    check_main_job(user, prefix / "bin/uncork")


@pytest.mark.parametrize("how", ["shared", "static"])
def test_pkg_config_gives_the_flags_to_build_with(user, prefix, how):
    check_library(user, prefix, how, ["-fsanitize=address,undefined"] * SANITIZED)


def test_the_python_module_marks_regions(user, prefix):
    module, = prefix.glob("lib*/python3*/*-packages/uncork.py")
    done = user.uncork("stat", "--per-region", "-e", "page-faults", "/usr/bin/python3", "-Bc",
                       "import uncork\nwith uncork.region('installed'): pass",
                       env={"PYTHONPATH": str(module.parent)})
    assert "installed" in done.stderr.replace("region('installed')", "")


def test_debians_python_searches_where_the_module_goes(user):
    searched = user.run("/usr/bin/python3", "-c", "import sys; print(*sys.path)").stdout.split()
    for prefix in "/usr", "/usr/local":
        if any(folder.startswith(f"{prefix}/lib/") and "packages" in folder for folder in searched):
            answer = subprocess.check_output(["/usr/bin/python3", ROOT / "packaging/python_dir.py",
                                              prefix], text=True)
            assert f"{prefix}/{answer.strip()}" in searched


def test_the_manual_and_the_package_name_what_the_build_needs():
    needs = set(subprocess.check_output([ROOT / "scripts/install-packages", "--list", "build"],
                                        text=True).split())
    table = section(ROOT / "docs/installing.md", "What the build needs")
    assert set(code_spans(table)) - {"make", "make test"} == needs
    field = re.search(r"Build-Depends:(.*\n)( .*\n)*",
                      (ROOT / "packaging/debian/control").read_text())[0]
    always_there = {"gcc", "libc6-dev", "ninja-build"}
    assert needs - set(re.findall(r"[\w-]+", field)) - always_there == {"libcmocka-dev"}


@pytest.fixture
def clone(tmp_path):
    """Of the last commit. Returns a function that runs a command in it, and its folder."""
    folder = tmp_path / "uncork"
    subprocess.run(["git", "clone", "-q", f"file://{ROOT}", folder], check=True)
    own = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    own["CCACHE_BASEDIR"] = str(folder)
    return lambda *command: subprocess.run(command, cwd=folder, env=own, check=True), folder


@builds_anew
def test_make_install_and_uninstall(user, clone):
    run, folder = clone
    prefix, staged = user.folder / "my tools", user.folder / "staged"
    run("make", "install", "PREFIX=/usr", f"DESTDIR={staged}")
    assert (staged / "usr/lib/pkgconfig/uncork.pc").read_text().startswith("prefix=/usr\n")
    neighbour = staged / "usr/share/man/man1/uncorked.1"
    neighbour.touch()
    run("make", "install", f"PREFIX={prefix}")
    run("make", "uninstall", "PREFIX=/usr", f"DESTDIR={staged}")
    assert files_in(staged) == [neighbour] and not list(staged.rglob("uncork"))

    shutil.rmtree(folder)
    check_main_job(user, prefix / "bin/uncork")
    assert os.readlink(prefix / "lib/libuncork.so") == "libuncork.so.0"
    user.shell("""export PKG_CONFIG_PATH="$PWD/my tools/lib/pkgconfig"
        echo 'int main() { uncork_events_close(0); }' >main.c
        eval "gcc -include uncork/uncork.h main.c $(pkg-config --cflags --libs uncork)"
        LD_LIBRARY_PATH="my tools/lib" ./a.out""")


@builds_anew
def test_make_deb(user, clone):
    """The packages are only unpacked here; `make test-fresh` installs them."""
    need("dpkg-deb")
    run, folder = clone
    run("make", "deb")
    packages = list(folder.glob("build/deb/*.deb"))
    assert {package.name.split("_")[0] for package in packages} >= \
        {"uncork", "libuncork0", "libuncork-dev", "python3-uncork"}
    for package in packages:
        run("dpkg-deb", "--extract", package, user.folder / "root")

    shutil.rmtree(folder)
    prefix = user.folder / "root/usr"
    check_main_job(user, prefix / "bin/uncork")
    check_library(user, prefix)
    assert "[libelf.so.1]" in user.run("readelf", "-d", prefix / "bin/uncork").stdout
    assert "OFF" not in user.run(prefix / "bin/uncork", "version", "--build-options").stdout


@builds_anew
def test_a_build_without_the_optional_libraries_says_so(user, clone):
    run, _ = clone
    prefix = user.folder / "plain"
    run("meson", "setup", "plain", f"--prefix={prefix}", "--auto-features=disabled",
        "-Dwerror=true", "-Dprefer_static=false", "--buildtype=plain")
    run("meson", "install", "-C", "plain")
    uncork = prefix / "bin/uncork"
    assert not (prefix / "share/man").exists()
    assert re.findall(r"(\w+): \[ OFF", user.run(uncork, "version", "--build-options").stdout) == \
        ["libcapstone", "libpfm4", "ncurses"]

    check_main_job(user, uncork)
    assert "ret" in user.run(uncork, "annotate", "--stdio").stdout
    done = user.run(uncork, "annotate", "--stdio", env={"PATH": "/absent"}, status=None)
    assert "built without Capstone" in done.stdout + done.stderr
    assert "a build of uncork with libpfm4" in \
        user.run(uncork, "stat", "-e", "br_inst_retired.near_call", "true", status=2).stderr
    assert "built without ncurses" in user.run(uncork, "report", "--tui", status=None).stderr
    Screen(user, f"{uncork} report -g none; {uncork} top --updates 1 -d 0.1 sleep 1",
           (120, 200)).shows("(?s)(built without ncurses, so here is text.*){2}", "status 0")

"""Fixtures for all tests, and the closing line with the totals."""
import functools
import os
import pathlib
import shutil
import signal
import subprocess
import tempfile

import pytest

from browser import chosen_browser
from harness import BUILD, PEERS, ROOT, User, wait_until

pytest_plugins = ["skips", "workers"]


@pytest.fixture(scope="session")
def scratch():
    """A folder that an ordinary user can enter, which the checkout may not be."""
    with tempfile.TemporaryDirectory(prefix="uncork-tests-") as name:
        os.chmod(name, 0o755)
        yield pathlib.Path(name)


@pytest.fixture(scope="session")
def tools(scratch):
    folder = scratch / "bin"
    folder.mkdir()
    shutil.copy(BUILD / "uncork", folder)
    return folder


@pytest.fixture(scope="session")
def peer(tools):
    """peer("perf-6.12") puts that tool on every user's PATH and returns its name, or skips."""
    @functools.cache
    def find(name):
        path = shutil.which(name, path=f"{PEERS}:{os.environ['PATH']}")
        if not path:
            pytest.skip(f"{name} is not installed; scripts/install-peers installs it")
        shutil.copy(path, tools / name)
        return name
    return find


@pytest.fixture(scope="session")
def program(scratch):
    """program("tests/programs/x.c", *flags) builds it once, and returns its path."""
    @functools.cache
    def build(source, *flags):
        folder = pathlib.Path(tempfile.mkdtemp(dir=scratch))
        folder.chmod(0o755)
        source = ROOT / source
        compiler = {".c": "gcc", ".cpp": "g++"}[source.suffix]
        subprocess.run([compiler, "-O2", "-g", "-fomit-frame-pointer", "-pthread", "-D_GNU_SOURCE",
                        source, "-o", folder / source.stem, *flags], check=True)
        return folder / source.stem
    return build


@pytest.fixture(scope="session")
def running_browser():
    with chosen_browser() as driver:
        yield driver


@pytest.fixture
def browser(running_browser):
    """A headless browser, on an empty page and with an empty log."""
    running_browser.get("about:blank")
    running_browser.get_log("browser")
    return running_browser


@pytest.fixture
def page(browser):
    from pages import Page
    yield (page := Page(browser))
    assert not page.errors()


def log_in(request, scratch, tools, as_root):
    if as_root and os.geteuid() != 0:
        pytest.skip("needs root")
    account = "nobody" if not as_root and os.geteuid() == 0 else None
    user = User(pathlib.Path(tempfile.mkdtemp(dir=scratch)), tools, account)
    request.addfinalizer(lambda: shutil.rmtree(user.folder))
    request.addfinalizer(user.end_processes)
    return user


@pytest.fixture
def root(request, scratch, tools):
    return log_in(request, scratch, tools, as_root=True)


@pytest.fixture
def tracing_root(request, scratch, tools):
    """Root, with each command in a mount namespace of its own, where it may mount tracefs."""
    root = log_in(request, scratch, tools, as_root=True)
    root.prefix = ["unshare", "--mount"]
    probe = "cd /sys/kernel/tracing && { test -d events || mount -t tracefs nodev $PWD; } && " \
            "test -d $PWD/events/syscalls"
    if root.shell(probe, status=None).returncode != 0:
        pytest.skip("needs tracefs with system-call tracepoints")
    return root


@pytest.fixture
def cgroup(root):
    mounts = [line.split() for line in pathlib.Path("/proc/mounts").read_text().splitlines()]
    places = ([place for _, place, kind, options, *_ in mounts
               if kind == "cgroup" and "perf_event" in options]
              + [place for _, place, kind, *_ in mounts if kind == "cgroup2"])
    if not places or not os.access(places[0], os.W_OK):
        pytest.skip("needs a cgroup file system that can be written")
    folder = pathlib.Path(places[0], f"uncork-test-{os.getpid()}")
    folder.mkdir()
    yield folder
    wait_until(lambda: not (folder / "cgroup.procs").read_text())
    folder.rmdir()


@pytest.fixture
def user(request, scratch, tools):
    """An ordinary user."""
    return log_in(request, scratch, tools, as_root=False)


@pytest.fixture
def sole_user(user):
    """An ordinary user with the kernel's allowance of locked memory to itself. Only root can make
    one up, so mark the test `alone` too."""
    if user.identity:
        user.identity["user"] = 2_000_000 + os.getpid()
        os.chown(user.folder, user.identity["user"], -1)
    return user


@pytest.fixture(params=["root", "user"])
def anyone(request):
    """Runs the test as root, and again as an ordinary user."""
    return request.getfixturevalue(request.param)


def pytest_configure():
    """Commands would inherit the signals that nohup, or a shell's `&`, has this run ignore.
    A handler that does nothing is not inherited."""
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats

    def count(*outcomes):
        return sum(len(stats.get(outcome, [])) for outcome in outcomes)
    print(f"{count('passed')} passed, {count('failed', 'error')} failed, "
          f"{count('skipped')} skipped")


@pytest.fixture
def perf_map():
    """A pid that no process has, and the path of its map."""
    pid = 2**30 + os.getpid()
    path = pathlib.Path(f"/tmp/perf-{pid}.map")
    yield pid, path
    path.unlink(missing_ok=True)

"""Keeps the other workers of pytest-xdist idle while a test that is marked `alone` runs."""
import fcntl
import pathlib

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "alone: no other test may run at the same time")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    if not hasattr(item.config, "workerinput"):
        yield
        return
    shared = pathlib.Path(item.config.option.basetemp).parent
    with open(shared / "queue", "w") as queue, open(shared / "machine", "w") as machine:
        # flock prefers shared holders, so without the queue a lone test could wait for ever.
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(machine, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        yield

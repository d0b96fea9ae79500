"""This machine's hardware counters, if it has any. tests/guest has an emulated PMU."""
import pathlib
import platform

import pytest

from counting import count
from hardware import LENGTH, SOURCE, CounterChecks, close_to, perf_count
from harness import ROOT
from skips import needs_pmu


@pytest.fixture
def loop(program):
    if platform.machine() not in ("x86_64", "aarch64"):
        pytest.skip("the loop is written for x86-64 and arm64")
    return program(SOURCE, f"-I{ROOT}/include")


@pytest.fixture
def perf(peer, user):
    name = peer("perf-6.1")
    if len(list(pathlib.Path("/sys/bus/event_source/devices").glob("*/cpus"))) > 1:
        pytest.skip(needs_pmu("each kind of core here counts only a part"))
    if not isinstance(perf_count(user, name, "instructions:u", "true"), int):
        pytest.skip(needs_pmu("there is none here; 'make test-arm64' emulates one"))
    return name


class TestCounters(CounterChecks):
    def test_branches_are_the_loops_and_perfs(self, user, loop, perf):
        command = loop, "plain", LENGTH
        theirs = perf_count(user, perf, "branches:u", *command)
        if not isinstance(theirs, int):
            pytest.skip(needs_pmu("this one cannot count branches"))
        assert count(user, "-e", "branches:u", *command)["branches"] == close_to(theirs)
        assert theirs == close_to(LENGTH / 2)

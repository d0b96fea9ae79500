"""The only reasons for which a test may skip in CI. Any other skip fails there, so that a tool
that could not be installed cannot take its tests away unseen."""
import os

import pytest

NEEDS_PMU = "needs another PMU"
NEEDS_GUEST = "needs a guest"
OTHER_TARGET = "another target runs it"


def needs_pmu(detail):
    return f"{NEEDS_PMU}: {detail}"


def needs_guest(*targets):
    return f"{NEEDS_GUEST}: " + " or ".join(f"make {target}" for target in targets)


def run_by(target):
    return f"{OTHER_TARGET}: make {target}"


def fail_unless_allowed(report):
    if not (report.skipped and os.environ.get("CI")):
        return
    # An expected failure is reported as a skip too.
    reason = report.__dict__.pop("wasxfail") if hasattr(report, "wasxfail") else report.longrepr[2]
    if not any(allowed in reason for allowed in (NEEDS_PMU, NEEDS_GUEST, OTHER_TARGET)):
        report.outcome = "failed"
        report.longrepr = f"tests/skips.py does not allow this skip in CI: {reason}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    fail_unless_allowed((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_unless_allowed((yield).get_result())

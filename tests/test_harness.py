"""The suite's own promises: what may skip in CI, the closing line, and tests that run alone."""
import os
import subprocess
import sys

import pytest

from harness import ROOT

SKIPS = """
import pytest, skips
def test_passes(): pass
def test_fails(): assert False
def test_pmu(): pytest.skip(skips.needs_pmu("none here"))
def test_guest(): pytest.skip(skips.needs_guest("test-guest"))
@pytest.mark.skipif(True, reason=skips.run_by("test-threads"))
def test_target(): pass
def test_tool(): pytest.skip("perf is not installed")
@pytest.mark.skipif(True, reason="no tmux")
def test_marked(): pass
@pytest.mark.xfail
def test_expected(): assert False
"""
SHARING = """
import pathlib, time, pytest
@pytest.mark.parametrize("n", range(4))
def test_shared(n):
    busy = pathlib.Path(f"busy{n}")
    busy.touch()
    time.sleep(0.1)
    busy.unlink()
"""
ALONE = """
import glob, time, pytest
@pytest.mark.alone
@pytest.mark.parametrize("n", range(2))
def test_alone(n):
    for _ in range(10):
        assert not glob.glob("busy*")
        time.sleep(0.01)
"""


def closing_line(folder, files, ci):
    for name, text in files.items():
        (folder / f"test_{name}.py").write_text(text)
    environment = {**os.environ, "CI": ci, "PYTHONPATH": str(ROOT / "tests")}
    done = subprocess.run([sys.executable, "-m", "pytest", "-p", "conftest", "-n2", "--dist",
                           "loadfile", "--basetemp", folder / "temporary"],
                          cwd=folder, env=environment, capture_output=True, text=True)
    assert done.stdout.count(" skipped\n") == 1, done.stdout + done.stderr
    return done.stdout.splitlines()[-1]


@pytest.mark.parametrize("ci, totals", [("true", "1 passed, 5 failed, 3 skipped"),
                                        ("", "1 passed, 1 failed, 6 skipped")])
def test_only_listed_reasons_may_skip_in_ci(tmp_path, ci, totals):
    files = {"skips": SKIPS, "module": "import pytest; pytest.importorskip('absent_module')"}
    assert closing_line(tmp_path, files, ci) == totals


def test_a_lone_test_has_the_machine_to_itself(tmp_path):
    files = {"shared": SHARING, "alone": ALONE}
    assert closing_line(tmp_path, files, "true") == "6 passed, 0 failed, 0 skipped"

"""Each fuzz target passes its seeds, in whichever build is being tested."""
import subprocess

import pytest

import hotspot_seeds
import seeds
from harness import BUILD


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz")
    seeds.write_all(path)
    return path


@pytest.mark.parametrize("target", seeds.TARGETS)
def test_a_target_passes_its_seeds(folder, target):
    inputs = sorted((folder / "seeds" / target).iterdir())
    done = subprocess.run([BUILD / "tests/fuzz/replay", f"--target={target}", *inputs],
                          cwd=folder, env={"UBSAN_OPTIONS": "halt_on_error=1"}, timeout=120,
                          capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stderr.count("running ") == len(inputs) > 0


def test_the_made_up_jvms_are_walked_to_their_ends(folder):
    for seed in (folder / "seeds/hotspot").iterdir():
        said = subprocess.check_output([BUILD / "tests/fuzz/replay", "--target=hotspot", seed],
                                       text=True, stderr=subprocess.DEVNULL)
        assert said.split() == 2 * hotspot_seeds.FRAMES

"""An installed copy of the build under test."""
import subprocess

import pytest

from harness import BUILD


@pytest.fixture(scope="session")
def prefix(scratch):
    staged = scratch / "staged"
    subprocess.run(["meson", "install", "-C", BUILD, "--quiet", "--no-rebuild",
                    "--destdir", staged], check=True)
    return next(staged.glob("**/bin/uncork")).parent.parent

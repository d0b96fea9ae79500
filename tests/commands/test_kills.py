"""kill -9 at a random moment leaves a readable file. UNCORK_KILLS says how many moments."""
import os
import random
import signal
import time

import pytest

from harness import wait_until
from recordings import sample_lines

WAYS = ["", "-z", "-A", "--no-unwind", "--off-cpu", "--switch-output=100K"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("UNCORK_KILLS", len(WAYS)))))
def test_a_kill_at_any_moment_leaves_a_readable_file(user, peer, program, seed):
    perf, chance, way = peer("perf-6.12"), random.Random(seed), WAYS[seed % len(WAYS)]
    command = ["uncork", "record", *way.split(), "-F", 4000, program("tests/programs/stacks.c")]
    path, earlier, inode = user.folder / "perf.data", [], None
    if way == "-A":
        user.run(*command, "plain", 20)
        earlier, inode = sample_lines(user, "uncork"), path.stat().st_ino
    recorder = user.start(*command, "family", 60000)

    def files():
        return sorted(user.folder.glob("perf.data*"))
    wait_until(lambda: files() and (not inode or path.stat().st_ino != inode))
    time.sleep(chance.uniform(0, 0.7))
    os.killpg(recorder.pid, signal.SIGKILL)
    assert recorder.wait() == -signal.SIGKILL

    assert files()
    for file in files():
        samples = sample_lines(user, "uncork", "-i", file)
        assert samples[:len(earlier)] == earlier
        # perf unpacks nothing without the feature sections, and counts waits in its own way.
        if samples and way not in ("-z", "--off-cpu"):
            assert sample_lines(user, perf, "-i", file) == samples

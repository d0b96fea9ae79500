"""A command in tmux, on a socket of the test's own."""
import re
import shutil
import time

import pytest


class Screen:
    """Afterwards, the shell tells the status, and whether the terminal's modes are as before."""

    def __init__(self, user, command, size=(80, 24), env=None):
        if not shutil.which("tmux"):
            pytest.skip("needs tmux")
        self.user = user
        script = f'trap : INT; modes=$(stty -g); {command}; status=$?; ' \
                 '[ "$modes" = "$(stty -g)" ] && echo "restored, status $status."; exec sleep 600'
        # In the foreground, the server is one of the user's processes, and ends with the test.
        user.start("tmux", "-S", "tmux.socket", "-f", "/dev/null", "-D",
                   env={"LC_ALL": "C.UTF-8", **(env or {})})
        deadline = time.monotonic() + 30
        while self.tmux("-N", "new-session", "-d", "-x", size[0], "-y", size[1], "bash", "-c",
                        script, status=None).returncode:
            assert time.monotonic() < deadline, "tmux does not start"

    def tmux(self, *arguments, **options):
        return self.user.run("tmux", "-u", "-S", "tmux.socket", *arguments, **options)

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)
        return self

    def shows(self, *patterns, without=None, styles=False):
        """Waits for a picture that has all the patterns, and returns it."""
        deadline = time.monotonic() + 20
        while True:
            text = self.tmux("capture-pane", "-p", *["-e"] * styles).stdout
            if all(re.search(pattern, text, re.M) for pattern in patterns) and \
                    not (without and re.search(without, text, re.M)):
                return text
            assert time.monotonic() < deadline, f"wanted {patterns}, not {without}, in:\n{text}"
            time.sleep(0.02)

    def quits(self, *keys, status=0):
        return self.press(*keys).shows(f"restored, status {status}\\.", without="q quit|q back")

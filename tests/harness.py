"""Runs uncork and its peers as a given user, in a folder of that user's own."""
import os
import pathlib
import pwd
import signal
import subprocess
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("UNCORK_BUILD", "build")
PEERS = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache"),
                     "uncork-peers/bin")
SANITIZED = "sanitize" in BUILD.name
SANITIZER_STATUS = 99


class User:
    """Someone at a shell: `folder` is their working directory, and `uncork` is on their PATH."""

    def __init__(self, folder, tools, account=None):
        self.folder = folder
        self.is_root = account is None and os.geteuid() == 0
        self.started = []
        self.prefix = []  # goes before every command, and must exec it
        self.identity = {}
        if account:
            entry = pwd.getpwnam(account)
            self.identity = dict(user=entry.pw_uid, group=entry.pw_gid, extra_groups=[])
            os.chown(folder, entry.pw_uid, entry.pw_gid)
        self.environment = {
            "PATH": f"{tools}:/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(folder),
            "LC_ALL": "C",
            "PAGER": "cat",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
            "TSAN_OPTIONS": f"halt_on_error=1:exitcode={SANITIZER_STATUS}",
            "UBSAN_OPTIONS": f"halt_on_error=1:print_stacktrace=1:exitcode={SANITIZER_STATUS}",
        }

    def start(self, *command, env=None, **options):
        """Starts a command, which is killed with its children when the test ends."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, "text": True, "cwd": self.folder, **options}
        if options["text"]:
            options["errors"] = "surrogateescape"
        words = [str(word) for word in (*self.prefix, *command)]
        process = subprocess.Popen(words, start_new_session=True,
                                   env={**self.environment, **(env or {})}, **self.identity,
                                   **options)
        self.started.append(process)
        return process

    def run(self, *command, status=0, input=None, timeout=120, **options):
        """Runs a command to its end, and checks its status unless that is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process = self.start(*command, **options)
        stdout, stderr = process.communicate(input, timeout)
        assert process.returncode != SANITIZER_STATUS, stderr
        assert status is None or process.returncode == status, stderr
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def uncork(self, *arguments, **options):
        return self.run("uncork", *arguments, **options)

    def shell(self, script, **options):
        return self.run("bash", "-o", "pipefail", "-c", script, **options)

    def end_processes(self):
        for process in self.started:
            try:
                os.killpg(process.pid, signal.SIGKILL)
            except ProcessLookupError:
                pass
            with process:
                pass


def wait_until(condition, timeout=30):
    """Returns the first true result of condition()."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result

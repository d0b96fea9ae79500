"""Builds the programs with known call chains, and measures how many samples show a chain."""
import os
import platform
import re
import shutil
import subprocess

import pytest

from harness import ROOT

SOURCES = ROOT / "tests/programs/stacks"
CC = "gcc -O2 -g"
CHAIN = "_start;.*;main;outer;inlined;leaf"
MAIN = "_start;.*;main;"
TRAMPOLINE = "[^;]*"
# Each argument of frames.c, and the stack that it spins under.
FRAME_CASES = [
    ("with_alloca", MAIN + "with_alloca;leaf"),
    ("realigned", MAIN + "realigned;leaf"),
    ("with_cold_part", MAIN + r"with_cold_part(\.cold)?;rarely;leaf"),
    ("ends_in_call", "_start;.*;main[^;]*;ends_in_call;never_returns;leaf"),
    ("aliased", MAIN + "aliased;leaf"),
    ("in_vdso", MAIN + "in_vdso"),
    ("deep", MAIN + "deep;(recurse;){201}leaf"),
    ("in_handler", MAIN + f"in_handler;traps_at_once;{TRAMPOLINE};handler;leaf"),
    ("in_thread", r"(?!\[truncated)[^;]*;[^;]*;entry;leaf"),
    ("in_coroutine", r"(__start_context|_*makecontext|\[libc.so.6\]);entry;leaf"),
    # These are cut until the first cut has started the same-CPU read.
    ("too_deep", rf"(\[truncated\];(recurse;){{200,}}|{MAIN}too_deep;(recurse;){{1001}})leaf"),
    # Only a link register can give one caller more than the handler's stack holds.
    ("on_alternate_stack",
     rf"(\[truncated\];(in_handler;)?|{MAIN}on_alternate_stack;in_handler;)"
     f"traps_at_once;{TRAMPOLINE};handler;leaf"),
]

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def need_flags(flags):
    if "-m32" in flags and not os.path.exists("/usr/lib32/libc.a"):
        pytest.skip("gcc-multilib is not installed")


def build(user, script):
    """Runs a script in the user's folder, with the sources in $S. Skips if it lacks a tool."""
    need(*re.findall(r"(?<![\w.])(clang\+*|lld|mold|dwz|xz|rustc|gdc|go|javac)(?= |$)", script))
    need_flags(script)
    user.folder.chmod(0o755)
    subprocess.run(["bash", "-ec", script], cwd=user.folder, check=True,
                   env={**os.environ, "S": str(SOURCES)})


def record(user, *command, options=("-F", "2500"), **more):
    return user.uncork("record", *options, "--", *command, **more)


class Stacks:
    """The folded stacks of a recording."""

    def __init__(self, user, *options, **more):
        result = user.uncork("export", "--format", "folded", "--samples-only", *options, **more)
        self.text, self.warnings = result.stdout, result.stderr
        lines = (line.rpartition(" ") for line in self.text.split("\n") if line)
        self.counts = {stack: int(count) for stack, _, count in lines}

    def count(self, pattern):
        """The samples in whose stack, without its thread, the pattern matches whole frames."""
        return sum(count for stack, count in self.counts.items()
                   if re.search(f";(?:{pattern})(;|$)", stack))

    def share(self, pattern):
        return self.count(pattern) / sum(self.counts.values())

    def expect(self, chain, least=0.95):
        """Checks that the chain starts at the root of so many of the stacks."""
        found = sum(count for stack, count in self.counts.items()
                    if re.match(f"[^;]*;(?:{chain})(;|$)", stack))
        assert found >= least * sum(self.counts.values()) > 0, self.text + self.warnings


def profile(user, *command):
    record(user, *command)
    return Stacks(user)

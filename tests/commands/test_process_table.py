"""The recorder tells processes with one pid apart, and lets go of those that have ended."""
import os
import pathlib

import pytest

from harness import wait_until
from stacks import Stacks, record, x86_only

pytestmark = x86_only
OWN_TMP = "mount -t tmpfs none /tmp"


@pytest.fixture
def generator(root, program):
    """The name of a program in the working folder, which a new /tmp does not hide."""
    root.run("cp", program("tests/programs/stacks/same_address.c"), ".")
    return "./same_address"


def test_generated_code_is_named_in_any_number_of_containers(root, generator):
    record(root, "sh", "-c", "for i in $(seq 135); do unshare --mount sh -c "
           f"\"{OWN_TMP} && exec {generator} name_$i $((i > 130 ? 100 : 20))\"; done")
    stacks = Stacks(root)
    assert all(stacks.count(f"name_{i}") for i in range(131, 136)), stacks.text


def test_a_container_is_let_go_when_its_process_has_ended(root, generator):
    recorder = root.start("uncork", "record", "sh", "-c",
                          f"unshare --mount sh -c '{OWN_TMP} && readlink /proc/self/ns/mnt && "
                          f"exec {generator} name 500'; sleep 60")
    namespace = recorder.stdout.readline().strip()

    def is_held():
        for link in pathlib.Path(f"/proc/{recorder.pid}/fd").iterdir():
            try:
                if os.readlink(link) == namespace:
                    return True
            except FileNotFoundError:
                pass
        return False
    wait_until(is_held)
    wait_until(lambda: not is_held())


def test_processes_with_one_pid_have_their_own_names(root, generator):
    """Each has the pid 500 and the same address. The last names nothing, and inherits no name."""
    runs = "".join(f"echo 499 > /proc/sys/kernel/ns_last_pid; {command}; sleep 1; " for command in (
        f"{generator} one 100", f"unshare --mount sh -c '{OWN_TMP}; exec {generator} two 100'",
        "./nameless - 100"))
    root.shell(f"cp {generator} nameless; cp $(command -v uncork) .")
    root.run("unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c",
             f"{OWN_TMP} && ./uncork record -- sh -c \"$0\"", runs)
    assert set(root.uncork("script", "-F", "pid", "-c", "same_address,nameless").stdout.split()) \
        == {"500"}
    stacks = Stacks(root)
    assert min(stacks.count("one"), stacks.count("two")) > 50, stacks.text
    nameless = {stack: count for stack, count in stacks.counts.items() if "nameless;" in stack}
    assert sum(nameless.values()) > 50
    assert not any(stack.endswith((";one", ";two")) for stack in nameless), stacks.text


def test_a_child_keeps_the_names_of_a_parent_that_has_gone(root, generator):
    record(root, "unshare", "--mount", "sh", "-c",
           f"{OWN_TMP} && {generator} inherited 200 orphan | cat")
    assert Stacks(root).count("inherited") > 250

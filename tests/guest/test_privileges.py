"""Each setting of the kernel's: doctor's verdicts are true, and its advice works."""
import re

import pytest

from qemu import AMD64, ARM64, Guest, Tree, chosen_machine
from stacks import Stacks

LEVELS = [3, 2, 1, 0, -1]
# Each subject of doctor's, the highest level that allows it, and a command that needs it.
SUBJECTS = {
    "Your programs": (2, "record true"),
    "The kernel": (1, "stat -e context-switches:k true"),
    "Whole CPUs": (0, "record -a true"),
}
IN_KERNEL = "-e page-faults:k -c 1 stacks plain 1".split()


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    tree = Tree(chosen_machine(AMD64, ARM64), tmp_path_factory.mktemp("guest"))
    tree.add("sbin/setcap")
    tree.build("stacks", "tests/programs/stacks.c")
    with Guest(tree, shift=2) as guest:
        yield guest


def doctor(user, program="uncork"):
    """Maps each subject to whether it is allowed, and to the command that is advised."""
    lines = re.findall(r"^(\S.{18}) (\w+).*(?:\n +-> .*?sudo (.*))?",
                       user.run(program, "doctor", status=None).stdout, re.M)
    return {subject.strip(): (verdict == "yes", advice) for subject, verdict, advice in lines}


def allowed(user, program="uncork"):
    return {subject for subject, (is_allowed, _) in doctor(user, program).items() if is_allowed}


def follow(root, advice):
    root.shell(advice.replace("sudo ", "").replace("sysctl", "sysctl -w"))  # as BusyBox wants


def configure(root, level, kptr_restrict=0):
    root.run("sysctl", "-w", f"kernel.perf_event_paranoid={level}",
             f"kernel.kptr_restrict={kptr_restrict}")


@pytest.mark.parametrize("level", LEVELS)
def test_verdicts_are_true(root, user, level):
    configure(root, level)
    assert allowed(root) >= set(SUBJECTS)
    found = allowed(user)
    for subject, (highest, command) in SUBJECTS.items():
        assert (subject in found) == (level <= highest)
        done = user.uncork(*command.split(), status=0 if level <= highest else 125)
        assert level <= highest or f"kernel.perf_event_paranoid={highest}" in done.stderr


@pytest.mark.parametrize("level", LEVELS)
def test_advice_allows_its_subject_and_forbids_nothing(root, user, level):
    configure(root, level, kptr_restrict=1)
    before = doctor(user)
    for subject in [*SUBJECTS, "Kernel symbols"]:
        is_allowed, advice = before[subject]
        if not is_allowed:
            configure(root, level, kptr_restrict=1)
            follow(root, advice)
            assert allowed(user) >= {subject, *(name for name in before if before[name][0])}


@pytest.mark.parametrize("level", [3, 2])
def test_the_advised_capabilities_allow_everything(root, user, level):
    configure(root, level, kptr_restrict=1)
    copy = f"{user.folder}/uncork"
    root.run("cp", "/bin/uncork", copy)
    follow(root, f"PATH={user.folder}:$PATH; {doctor(user)['Capabilities'][1]}")
    assert allowed(user, copy) >= {*SUBJECTS, "Kernel symbols"}
    user.run(copy, "record", "-a", "true")


def test_debians_level_forbids_even_a_program_with_cap_perfmon(root, user):
    configure(root, 3)
    root.shell(f"cp /bin/uncork {user.folder}; setcap cap_perfmon+ep {user.folder}/uncork")
    assert "Paranoid level" not in allowed(user, "./uncork")
    follow(root, doctor(user, "./uncork")["Whole CPUs"][1])
    user.run("./uncork", "record", "-a", "true")


@pytest.mark.parametrize("kptr_restrict", [0, 1, 2])
def test_the_kernels_functions_have_names_or_the_reason_is_given(root, anyone, kptr_restrict):
    configure(root, 1, kptr_restrict)
    anyone.uncork("record", *IN_KERNEL)
    has_names = kptr_restrict < (2 if anyone.account == "root" else 1)
    assert (Stacks(anyone).count("load_elf_binary") > 0) == has_names
    assert ("Kernel symbols" in allowed(anyone)) == has_names
    # Stacks within exec are cut, which is then all that is said of them.
    anyone.uncork("record", "--no-call-graph", *IN_KERNEL)
    assert ("--kallsyms" in anyone.uncork("report", "--quality").stdout) == (not has_names)


def test_an_ordinary_user_gets_whole_stacks(user):
    user.uncork("record", "stacks", "buffer", "900")
    stacks = Stacks(user)
    assert stacks.count("_start;.*;under_buffer;spin") > 0.8 * stacks.count("spin") > 80

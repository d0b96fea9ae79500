"""--heap on Linux 6.1, on both processors, and with the kernel's out-of-memory killer."""
import pytest

from heaps import HELD, MB, by_function
from qemu import AMD64, ARM64, Guest, Tree, chosen_machine


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    tree = Tree(chosen_machine(AMD64, ARM64), tmp_path_factory.mktemp("guest"))
    tree.build("heap", "tests/programs/heap.c")
    with Guest(tree) as guest:
        yield guest


def test_every_allocation_is_exact_and_has_its_whole_stack(user):
    assert "100.0% whole stacks" in user.uncork("record", "--heap=1", "heap", "all").stderr
    found = by_function(user)
    assert {name: found[name] for name in HELD} == HELD


def test_a_program_that_runs_out_of_memory_leaves_its_heap(user):
    user.uncork("record", "--heap", "heap", "hoard", status=137)
    assert by_function(user)["is_held_for_a_while"] > 100 * MB

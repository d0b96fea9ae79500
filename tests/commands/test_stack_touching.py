"""uncork maps the unused pages of a stack, so that the kernel copies past them, and no others."""
import pytest

from stacks import profile, record

UNSUPPORTED = 77


@pytest.mark.parametrize("stack", ["coroutine", "thread"])
@pytest.mark.parametrize("who, neighbour", [  # Only root may handle the kernel's faults.
    ("user", "plain"), ("root", "plain"), ("root", "userfaultfd")])
def test_what_lies_beyond_a_stack_is_not_read(request, program, stack, who, neighbour):
    result = record(request.getfixturevalue(who), program("tests/programs/neighbours.c"), stack,
                    neighbour, status=None, timeout=30)
    if result.returncode == UNSUPPORTED:
        pytest.skip("needs userfaultfd")
    assert (result.returncode, result.stdout) == (0, "0\n")


def test_a_threads_unused_buffer_does_not_cut_its_stack(anyone, program):
    stacks = profile(anyone, program("tests/programs/stacks/buffer_in_thread.c", "-DSPIN_MS=600"))
    stacks.expect(r"(?!\[truncated)[^;]*;[^;]*;under_buffer;leaf", 0.8)

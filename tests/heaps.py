"""What the tests of --heap share."""
import subprocess

from views import folded, totals

KB, MB = 1 << 10, 1 << 20
MAPPED = 64 * KB
# What `heap all` leaves, by function.
HELD = dict(by_malloc=1001, by_calloc=1002, by_realloc=100003, by_reallocarray=1004,
            by_posix_memalign=1005, by_aligned_alloc=1088, by_memalign=1006, by_valloc=1007,
            by_strdup=11, by_mmap=3 * MAPPED, by_mremap=5 * MAPPED, fails_to_grow=1008,
            is_partly_unmapped=5 * MAPPED, in_thread=2004, in_coroutine=2005, at_depth=2006,
            is_freed=0, is_freed_by_other_thread=0, makes_peak=0, only_reserves=0,
            commits=2 * MAPPED, commits_again=3 * MAPPED)


def by_function(user, *options):
    """The weight of the stacks that each function is in."""
    return totals(folded(user, *options))


class Service:
    """tests/programs/heap.c under uncork, doing what it is asked."""

    def __init__(self, user, binary, *options):
        self.uncork = user.start("uncork", "record", *options, "--", binary, "obey",
                                 stdin=subprocess.PIPE)

    def ask(self, *requests):
        for request in requests:
            print(request, file=self.uncork.stdin, flush=True)
            assert self.uncork.stdout.readline() == "done\n"

    def finish(self):
        """Returns all that was said on standard error."""
        return self.uncork.communicate(timeout=60)[1]

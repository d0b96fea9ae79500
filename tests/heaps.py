"""What the tests of --heap share."""
import subprocess

from views import folded, totals

KB, MB = 1 << 10, 1 << 20
MAPPED = 64 * KB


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

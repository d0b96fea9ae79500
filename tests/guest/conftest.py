"""In these tests `root`, `user` and `anyone` are at the shell of the module's `guest`."""
import pytest

from qemu import GuestUser


def log_in(guest, account):
    """Undoes what earlier tests have set, where the guest has the setting."""
    guest.run("sysctl -w kernel.perf_event_paranoid=2 kernel.kptr_restrict=0; "
              "sysctl -w kernel.perf_user_access=0; echo 1 >/sys/devices/system/cpu/cpu1/online")
    return GuestUser(guest, account)


@pytest.fixture
def root(guest):
    return log_in(guest, "root")


@pytest.fixture
def user(guest):
    return log_in(guest, "nobody")

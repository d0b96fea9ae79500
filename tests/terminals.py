"""A command on a pseudo-terminal of its own, as a shell would start it."""
import fcntl
import os
import select
import termios


class Terminal:
    def __init__(self, user, *command, **options):
        self.fd, slave = os.openpty()
        self.text = ""
        self.process = user.start(*command, **{"stdin": slave, "stdout": slave, "stderr": slave,
                                               **options},
                                  preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(slave)

    def read(self):
        """Returns whether there may be more."""
        assert select.select([self.fd], [], [], 60)[0], self.text
        try:
            self.text += os.read(self.fd, 4096).decode(errors="replace")
        except OSError:
            return False
        return True

    def expect(self, text):
        while text not in self.text:
            assert self.read(), self.text
        return self

    def press(self, keys):
        os.write(self.fd, keys.encode())
        return self

    def wait(self):
        while self.read():
            pass
        status = self.process.wait(60)
        os.close(self.fd)
        return status

"""Runs tare, or a shell, on a pseudo-terminal of its own."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time

from harness import TARE


def take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # Tests that a script starts in the background inherit these as ignored.
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


class Terminal:
    COLUMNS = 100

    def __init__(self, *arguments, program=TARE, cwd=None, **variables):
        self.fd, theirs = os.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, self.COLUMNS, 0, 0))
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
        self.process = subprocess.Popen(
            [program, *arguments],
            cwd=cwd,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=environment,
            start_new_session=True,
            preexec_fn=take_terminal,
        )
        os.close(theirs)
        self.unread = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def _read(self):
        assert select.select([self.fd], [], [], 60)[0], f"nothing more after {self.unread!r}"
        try:
            data = os.read(self.fd, 65536)
        except OSError:
            return False
        self.unread += data.decode(errors="replace")
        return bool(data)

    def expect(self, text):
        """Waits for the text, and returns what came before it."""
        while text not in self.unread:
            assert self._read(), f"{text!r} is not in {self.unread!r}"
        before, self.unread = self.unread.split(text, 1)
        return before

    def wait_until_idle(self):
        """A signal that comes between a prompt and the wait for input does not end that wait."""
        with open(f"/proc/{self.process.pid}/stat") as stat:
            while stat.read().rsplit(") ", 1)[1][0] not in "SZ":
                time.sleep(0.005)
                stat.seek(0)

    def type(self, text):
        os.write(self.fd, text.encode())

    def finish(self):
        while self._read():
            pass
        assert self.process.wait(60) == 0, self.unread
        return self.unread

"""A program on a real pseudo-terminal, and what a terminal would show of it, and when."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

import pyte


class Terminal:
    """`options` go to Popen, and can connect stdin or stdout to something else.

    A terminal that is not `controlling` sends no SIGHUP when it goes away.
    """

    def __init__(self, command, size=(160, 45), controlling=True, **options):
        self.screen = pyte.Screen(*size)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            **{"stdin": slave, "stdout": slave, "stderr": slave, "env": os.environ} | options,
            start_new_session=True,
            preexec_fn=lambda: controlling and fcntl.ioctl(slave, termios.TIOCSCTTY, 0),
        )
        self._slave = slave

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def send(self, keys):
        """The moment at which they were sent."""
        moment = time.perf_counter()
        os.write(self._master, keys.encode())
        return moment

    def pour(self, data):
        """Send any amount of any bytes, reading meanwhile so that neither side is stuck."""
        for start in range(0, len(data), 2048):
            os.write(self._master, data[start : start + 2048])
            list(self.paints(quiet=0))

    def hang_up(self):
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, self._master)
        os.close(nothing)

    def paints(self, quiet=0.05):
        """Show what comes until a pause of `quiet` seconds, yielding each piece's time of arrival.

        All is read before any is interpreted, so that the emulator's own time is not counted.
        """
        pieces = []
        while select.select([self._master], [], [], quiet)[0]:
            pieces.append((os.read(self._master, 1 << 16), time.perf_counter()))
        for data, moment in pieces:
            self.raw += data
            # pyte would print the private keyboard sequences as text.
            self._stream.feed(data.replace(b"\x1b[<u", b"").replace(b"\x1b[>", b"\x1b[?"))
            yield moment

    def until(self, text, seconds=30):
        """The moment at which the text appeared."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and self.process.poll() is None:
            moments = [moment for moment in self.paints() if text in self.text]
            if moments or text in self.text:
                return moments[0] if moments else time.perf_counter()
        raise AssertionError(f"waited in vain for {text!r}:\n{self.text}")

    def wait(self):
        """The exit code."""
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            list(self.paints())
        list(self.paints())
        return self.process.poll()

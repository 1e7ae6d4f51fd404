"""Copying text by the best route available, and reporting truthfully whether it arrived."""

import base64
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from recall.model.errors import RecallError
from recall.model.gates import outgoing
from recall.model.text import one_line, shorten, storable
from recall.system.config import data_dir
from recall.system.files import short_path, write_atomically

TIMEOUT_SECONDS = 3.0
# Many terminals drop a longer sequence, or worse, cut it short.
MAX_OSC52_BYTES = 100_000
_HELPER = [sys.executable, "-P", str(Path(__file__).with_name("clipboard_helper.py"))]
_TERMINAL = "CONOUT$" if sys.platform == "win32" else "/dev/tty"


class Way(StrEnum):
    CLIPBOARD = "clipboard"
    TMUX = "tmux"
    TERMINAL = "OSC 52"
    FILE = "file"


@dataclass(frozen=True, slots=True)
class Delivery:
    """How a copy went.

    `file` holds the text if nothing confirmed its arrival. `problems` say why better routes failed.
    """

    way: Way
    file: Path | None = None
    problems: tuple[str, ...] = ()

    @property
    def confirmed(self) -> bool:
        return self.way is Way.CLIPBOARD

    def sentence(self, what: str) -> str:
        """Word the notice for the user. `what` reads like `12 entries (~840 tokens)`."""
        if self.confirmed:
            return f"Copied {what} to the clipboard."
        file = self.file and short_path(self.file)
        if self.way is Way.FILE:
            result = f"No clipboard within reach: saved {what} to {file}."
        else:
            way = "through tmux" if self.way is Way.TMUX else "by OSC 52"
            result = f"{what[:1].upper()}{what[1:]} sent to the terminal {way}."
            if file:
                result += f" If pasting gives nothing, the text is in {file}."
        return " ".join([result, *self.problems])


@dataclass(frozen=True, slots=True)
class _ProgramResult:
    """How a program ended. `code` is None if it was stopped for taking too long."""

    code: int | None
    output: str = ""
    errors: str = ""


def copy(text: str, send_to_terminal: Callable[[str], None] | None = None) -> Delivery:
    """Copy masked text to the clipboard, else through tmux, else by OSC 52, else to a file.

    This blocks. `send_to_terminal` writes an escape sequence; the default writes it to the
    controlling terminal.
    """
    text = outgoing(storable(text))
    problems: list[str] = []
    if _to_clipboard(text, problems):
        with suppress(OSError):
            fallback_file().unlink(missing_ok=True)
        return Delivery(Way.CLIPBOARD)
    if _to_tmux(text, problems):
        way = Way.TMUX
    elif _to_terminal(text, send_to_terminal or _write_to_terminal, problems):
        way = Way.TERMINAL
    else:
        way = Way.FILE
    try:
        write_atomically(fallback_file(), text, mode=0o600)
    except OSError as error:
        if way is Way.FILE:
            raise RecallError(
                f"Nothing was copied: there is no clipboard, and {fallback_file()} cannot be "
                f"written ({error.strerror}); print the text with 'recall context' instead."
            ) from error
        return Delivery(way, None, tuple(problems))
    return Delivery(way, fallback_file(), tuple(problems))


def route() -> str:
    """Describe the route that `copy` would try first, without copying anything."""
    if not _clipboard_is_remote() and (backend := _run(_HELPER).output.strip()):
        return f"the system clipboard, through {backend}"
    if os.environ.get("TMUX") and shutil.which("tmux"):
        return "a tmux buffer, which tmux passes on to the terminal"
    with suppress(OSError):
        if _terminal_may_copy():
            _write_to_terminal("")
            return "the terminal, by OSC 52"
    return f"the file {short_path(fallback_file())}"


def fallback_file() -> Path:
    """Return the file that holds the last text whose arrival nothing confirmed."""
    return data_dir() / "clipboard.md"


def _clipboard_is_remote() -> bool:
    """Detect SSH without a forwarded display, where this clipboard is not the user's."""
    has = os.environ.get
    return bool(has("SSH_TTY") or has("SSH_CONNECTION")) and not (
        has("DISPLAY") or has("WAYLAND_DISPLAY")
    )


def _to_clipboard(text: str, problems: list[str]) -> bool:
    if _clipboard_is_remote():
        return False
    result = _run([*_HELPER, "copy"], text)
    backend, _, reason = result.output.strip().partition("\n")
    if result.code != 0:
        problems.append(_problem(backend.strip() or "pyperclip", result, reason))
    return result.code == 0 and bool(backend)


def _to_tmux(text: str, problems: list[str]) -> bool:
    if not (os.environ.get("TMUX") and shutil.which("tmux")):
        return False
    # Before 3.2 tmux has no -w and refuses; the terminal is then tried directly.
    result = _run(["tmux", "load-buffer", "-w", "-"], text)
    if result.code != 0:
        problems.append(_problem("tmux", result))
    return result.code == 0


def _to_terminal(text: str, send: Callable[[str], None], problems: list[str]) -> bool:
    if not _terminal_may_copy():
        return False
    payload = base64.b64encode(text.encode()).decode()
    if len(payload) > MAX_OSC52_BYTES:
        problems.append("The text is too long to send to the terminal.")
        return False
    sequence = f"\x1b]52;c;{payload}\a"
    if os.environ.get("STY"):
        # GNU screen passes on only what is wrapped, and only in short pieces.
        pieces = (sequence[start : start + 76] for start in range(0, len(sequence), 76))
        sequence = "".join(f"\x1bP{piece}\x1b\\" for piece in pieces)
    try:
        send(sequence)
    except OSError:
        return False
    return True


def _terminal_may_copy() -> bool:
    return os.environ.get("TERM") not in ("dumb", "linux")


def _write_to_terminal(sequence: str) -> None:
    with os.fdopen(os.open(_TERMINAL, os.O_WRONLY), "w", encoding="ascii") as terminal:
        terminal.write(sequence)


def _run(command: list[str], text: str = "") -> _ProgramResult:
    # Files, not pipes: xclip and wl-copy leave a process behind that would hold a pipe open.
    try:
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=errors, start_new_session=True
            )
            code = _feed(process, text)
            output.seek(0)
            errors.seek(0)
            said, complained = (f.read(2000).decode("utf-8", "replace") for f in (output, errors))
            return _ProgramResult(code, said, complained)
    except OSError as error:
        return _ProgramResult(1, errors=error.strerror or str(error))


def _feed(process: subprocess.Popen[bytes], text: str) -> int | None:
    try:
        process.communicate(text.encode(), timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        return None
    return process.returncode


def _problem(program: str, result: _ProgramResult, reason: str = "") -> str:
    if result.code is None:
        return f"{program} did not answer and was stopped."
    last_complaint = result.errors.strip().rpartition("\n")[2]
    cause = last_complaint or reason or f"exit code {result.code}"
    return f"{program} failed ({shorten(one_line(cause), 80)})."

"""Running another program: on the terminal, or within limits and leaving no child behind."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import current_thread, main_thread
from typing import IO

from recall.model.errors import RecallError
from recall.model.progress import Progress

MAX_OUTPUT_BYTES = 8 * 1024 * 1024
_POLL_SECONDS = 0.05


class ProcessLimitExceeded(RecallError):
    """The program was killed for taking too long or printing too much."""


@dataclass(frozen=True, slots=True)
class ProcessResult:
    code: int
    stdout: str
    stderr: str


@contextlib.contextmanager
def cancelled_by_signals(progress: Progress) -> Iterator[None]:
    """Turn Ctrl+C, `kill` and a closed terminal into a cancel, so that no child is orphaned."""
    names = ("SIGINT", "SIGTERM", "SIGHUP") if current_thread() is main_thread() else ()
    before = {
        number: signal.signal(number, lambda *_: progress.cancel())
        for number in (getattr(signal, name) for name in names if hasattr(signal, name))
        if signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def run_attached(command: Sequence[str], folder: Path) -> int:
    """Run a program that takes over the terminal, and return its exit code."""
    program = shutil.which(command[0])
    if program is None:
        raise RecallError(f"'{command[0]}' is not installed, or not on PATH.")
    # Windows hands a batch file's arguments to its shell, whatever the caller asks for.
    if program.lower().endswith((".cmd", ".bat")) and re.search(r"[^\w.:-]", "".join(command)):
        raise RecallError(f"{program} cannot be given a text safely: start it, and paste the text.")
    before = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is meant for the program
    try:
        environment = {**os.environ, "PWD": str(folder)}
        arguments = [os.path.abspath(program), *command[1:]]  # noqa: PTH100 (keeps links)
        return subprocess.run(arguments, cwd=folder, env=environment).returncode
    except OSError as error:
        raise RecallError(f"'{command[0]}' could not be started ({error.strerror}).") from error
    finally:
        signal.signal(signal.SIGINT, before)


def run_isolated(
    command: Sequence[str],
    text: str,
    environment: Mapping[str, str],
    timeout: float,
    progress: Progress,
    parent: Path | None = None,
) -> ProcessResult:
    """Run a command in an empty folder with `text` as input, then kill what it left running."""
    # Files, not pipes: a program that never reads, or a child that keeps one open, blocks nothing.
    with (
        cancelled_by_signals(progress),
        tempfile.TemporaryDirectory(
            prefix="recall-", dir=parent, ignore_cleanup_errors=True
        ) as folder,
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(text.encode("utf-8", "replace"))
        stdin.seek(0)
        process = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            cwd=folder,
            env={**environment, "PWD": folder},
            start_new_session=True,
        )
        try:
            _wait(process, (stdout, stderr), timeout, progress)
        finally:
            _kill_with_children(process)
        return ProcessResult(process.returncode, _read_output(stdout), _read_output(stderr))


def _wait(
    process: subprocess.Popen[bytes],
    outputs: Sequence[IO[bytes]],
    timeout: float,
    progress: Progress,
) -> None:
    deadline = time.monotonic() + timeout
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        progress.check()
        if sum(os.fstat(output.fileno()).st_size for output in outputs) > MAX_OUTPUT_BYTES:
            raise ProcessLimitExceeded(f"printed more than {MAX_OUTPUT_BYTES >> 20} MiB")
        if process.returncode is not None:
            return
        if time.monotonic() > deadline:
            raise ProcessLimitExceeded(f"timed out after {timeout:g} s")


def _read_output(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read(MAX_OUTPUT_BYTES).decode("utf-8-sig", "replace")


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    running = process.poll() is None
    if sys.platform == "win32":
        if running:
            with contextlib.suppress(OSError):
                command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
                subprocess.run(command, capture_output=True)
    else:
        # Agents start their commands in process groups of their own, which killpg would miss.
        for pid in (*(_descendants(process.pid) if running else ()), -process.pid):
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _descendants(ancestor: int) -> list[int]:
    command = [shutil.which("ps", path=os.defpath) or "ps", "-A", "-o", "pid=", "-o", "ppid="]
    try:
        table = subprocess.run(command, capture_output=True, timeout=5).stdout.split()
    except (OSError, subprocess.TimeoutExpired):
        return []
    parents = dict(zip(map(int, table[::2]), map(int, table[1::2]), strict=False))
    family = [ancestor]
    for member in family:
        family += [pid for pid, parent in parents.items() if parent == member and pid not in family]
    return family[1:]

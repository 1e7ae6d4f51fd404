"""Running the application on a terminal, whatever stdin and stdout are connected to."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from recall.model.errors import RecallError
from recall.model.gates import outgoing
from recall.model.text import escape_controls
from recall.model.view import View
from recall.system.config import Config
from recall.workspace.session import Session

_SLOW_OPENING_SECONDS = 0.7
_CONSOLE = ("CONIN$", "CONOUT$", "CONOUT$") if sys.platform == "win32" else ("/dev/tty",) * 3


@contextmanager
def on_terminal() -> Iterator[None]:
    """Point each standard stream that is not a terminal at the controlling one, for a while."""
    with ExitStack() as stack:
        for stream, device in enumerate(_CONSOLE):
            if not os.isatty(stream):
                stack.enter_context(_redirected(stream, device))
        yield


@contextmanager
def _redirected(stream: int, device: str) -> Iterator[None]:
    try:
        terminal = os.open(device, os.O_RDWR)
    except OSError as error:
        raise RecallError(
            "The screen needs a terminal, and there is none: "
            "use 'recall search' or 'recall context' in scripts."
        ) from error
    saved = os.dup(stream)
    os.dup2(terminal, stream)
    os.close(terminal)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, stream)
        os.close(saved)


def _leave_vanished_terminal(streams: list[int]) -> None:
    """Discard the output that is left for it, or Python would fail on that at exit."""
    for stream in streams:
        if not os.isatty(stream):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)


def _say_opening(path: Path) -> None:
    cause = "A store is backed up and prepared when it is first opened."
    print(escape_controls(outgoing(f"Opening {path}… {cause}")), file=sys.stderr, flush=True)


def run_screen(
    path: Path,
    config: Config,
    folder: Path,
    view_for: Callable[[str], View],
    printing: bool,
    demo: bool = False,
    spare_backup: bool = False,
) -> object:
    """Run the application and return its result. `view_for` is given the project's name."""
    # A frame is drawn only when something changed, so a high rate just means a short wait for it.
    os.environ.setdefault("TEXTUAL_FPS", "1000")
    # The UI thread and the query thread pass the GIL back and forth many times for each key.
    sys.setswitchinterval(0.001)

    terminals = [stream for stream in range(3) if os.isatty(stream)]

    async def run() -> object:
        notice = asyncio.get_running_loop().call_later(_SLOW_OPENING_SECONDS, _say_opening, path)
        session = await Session.open(path, config, folder, spare_backup)
        notice.cancel()
        try:
            from recall.ui.app import RecallApp

            app = RecallApp(
                session, view_for(session.project.name), printing, welcome=True, demo=demo
            )
            if sys.platform != "win32":  # killed outright, it would leave the terminal unusable
                for number in (signal.SIGTERM, signal.SIGHUP):
                    end = partial(app.exit, return_code=128 + number)
                    asyncio.get_running_loop().add_signal_handler(number, app.call_later, end)
            result = await app.run_async()
        finally:
            await session.close()
            _leave_vanished_terminal(terminals)
        if app.return_code:
            raise SystemExit(app.return_code)
        return result

    return asyncio.run(run())

"""What the process does without click: setting itself up, and answering an agent's hook."""

import atexit
import gc
import io
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from recall.model.errors import NoStore, RecallError
from recall.model.gates import outgoing
from recall.model.text import escape_controls


def prepare() -> None:
    if sys.stdin is None:  # closed by the caller
        sys.stdin = io.TextIOWrapper(io.BytesIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # numpy's BLAS would start a thread for each core, and recall has no use for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Collecting garbage during imports and at exit takes a tenth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def answer_hook(db: str | None, agent: str | None, budget: int | None) -> None:
    with never_failing():
        from recall.agents.hooks import is_nested, read_event
        from recall.agents.registry import AGENTS

        event = read_event(0)
        if is_nested():
            return
        from recall.system.config import load_config, store_path
        from recall.workspace.hook import respond, time_allowed

        host = AGENTS.get(agent or "")
        with _giving_up_after(time_allowed(event, host)), suppress(NoStore):
            config = load_config()
            for output in respond(store_path(db, config), event, host, budget or config.budget):
                print(output, flush=True)


def drop_unwritten_output() -> None:
    """Discard output that cannot be written, or Python would complain about it at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def never_failing() -> Iterator[None]:
    """Report any error and go on, because an agent takes an exit code other than 0 as a veto."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except RecallError as error:
        complain(str(error))
    except Exception as error:
        complain(f"{type(error).__name__}: {error}")


def complain(text: str) -> None:
    with suppress(OSError):
        if sys.stderr:
            print(escape_controls(outgoing(f"recall hook: {text}")), file=sys.stderr, flush=True)


@contextmanager
def _giving_up_after(seconds: float) -> Iterator[None]:
    """Whatever hangs, leave before the agent reports a time-out. SQLite rolls back by itself."""

    def leave() -> None:
        complain(f"Gave up after {seconds:.0f} s: 'recall status' checks the store.")
        os._exit(0)

    timer = threading.Timer(seconds, leave)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()

"""Expected failures. Each message is one sentence with the cause and the way out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class RecallError(Exception):
    """A failure that front ends show as its message, never as a traceback."""


class InvalidInput(RecallError):
    """What was given is malformed or past a limit; nothing was stored."""


class NotFound(RecallError):
    """No such entry, revision or step."""


class EditConflict(RecallError):
    """Another writer changed the entry since it was read."""


class StoreError(RecallError):
    """The store cannot be opened, read or written."""


class NoStore(StoreError):
    """There is no store yet, and the caller asked not to create one."""


class StoreBusy(StoreError):
    """Another process held the write lock for longer than the caller would wait."""


class StoreReplaced(StoreError):
    """The open file is no longer the one at the store's path."""


class Interrupted(RecallError):
    """The user cancelled the work, or a newer search replaced this one."""


@contextmanager
def saying_what_was_done(done: Callable[[], str]) -> Iterator[None]:
    """For work that keeps its earlier parts: add `done()` to a failure, Ctrl+C included."""
    try:
        yield
    except (RecallError, OSError, KeyboardInterrupt) as error:
        if not (sentence := done()):
            raise
        if isinstance(error, KeyboardInterrupt):
            raise Interrupted(f"Stopped. {sentence}") from None
        if isinstance(error, OSError):
            cause = f"{error.filename or 'A file'}: {error.strerror or error}."
            raise RecallError(f"{cause} {sentence}") from error
        raise type(error)(f"{error} {sentence}") from error

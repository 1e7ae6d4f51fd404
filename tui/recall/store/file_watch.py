"""Noticing that an open database was deleted, moved or overwritten. SQLite itself would write on.

The files are never opened here, because closing one would drop this process's locks on it.
"""

import os
import sys
import time
from contextlib import suppress
from itertools import chain
from pathlib import Path

_LOOKS, _SECONDS_BETWEEN_LOOKS = 20, 0.005
_JOURNAL_MODE_AT, _WITH_LOG = 18, b"\x02"  # in SQLite's header
_DESCRIPTORS_SEARCHED = 1024


class FileWatch:
    """Remembers which file and which write-ahead log a connection has. Any thread may ask."""

    def __init__(self, path: Path) -> None:
        self._path, self._log_path = path, Path(f"{path.resolve()}-wal")
        self._file, self._log = _status(path), _status(self._log_path)
        self._is_overwritten = False
        self._own_log: tuple[int, int] | None = None
        self._descriptor = 0
        self._had_log = self._journal_mode() == _WITH_LOG

    def is_replaced(self) -> bool:
        """Tell whether the file has moved or was overwritten. Rarely, a yes is a false alarm."""
        if self.has_moved() or self.is_under_a_backup():
            return True
        # While another process empties the log, its size is 0 a moment before its time is set.
        for _ in range(0 if self._is_overwritten else _LOOKS):
            if not self.looks_overwritten():
                return False
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        self._is_overwritten = True
        return True

    def has_moved(self) -> bool:
        now = _identity(_status(self._path)), _identity(_status(self._log_path))
        return now != (_identity(self._file), _identity(self._log))

    def is_under_a_backup(self) -> bool:
        """Tell for certain that a backup, which uses no log, has been copied over the file."""
        return self._had_log and self._journal_mode() not in (_WITH_LOG, None)

    def discard_log(self) -> None:
        """Keep SQLite from writing the former file's pages into the backup that replaced it."""
        with suppress(OSError):
            if not self.has_moved():
                os.truncate(self._log_path, 0)

    def _journal_mode(self) -> bytes | None:
        """Read it through a descriptor that SQLite has open. None if there is none to be found."""
        wanted = _identity(self._file)
        if wanted and sys.platform != "win32":
            for number in chain([self._descriptor], range(_DESCRIPTORS_SEARCHED)):
                with suppress(OSError):
                    if _identity(os.fstat(number)) == wanted:
                        self._descriptor, mode = number, os.pread(number, 1, _JOURNAL_MODE_AT)
                        if _identity(os.fstat(number)) == wanted:  # no thread closed it meanwhile
                            return mode
        return None

    def looks_overwritten(self) -> bool:
        """SQLite writes to the file only from the log, which it empties afterwards. `cp` does not.

        The answer is certain while the write lock is held.
        """
        file = _status(self._path)
        if not (file and self._file) or file.st_ctime_ns == self._file.st_ctime_ns:
            return False
        log = _status(self._log_path)
        return not log or (not log.st_size and file.st_ctime_ns > log.st_mtime_ns)

    def touch_log(self) -> None:
        """Call this before emptying the log, so that the file never looks newer than it."""
        with suppress(OSError):
            if not self.has_moved():
                os.utime(self._log_path)

    def note_log(self) -> None:
        """Remember the log as it is while it still belongs to our file alone."""
        log = _status(self._log_path)
        if log and not self.has_moved():
            self._own_log = log.st_size, log.st_mtime_ns

    def has_unmerged_log(self) -> bool:
        """Tell whether the log holds writes, and none of them were meant for another file."""
        file, log = _status(self._path), _status(self._log_path)
        if self.is_under_a_backup():
            return False
        if file is None:
            return self._file is not None
        if not (log and log.st_size):
            return False
        is_ours = _identity(file) == _identity(self._file)
        return is_ours or self._own_log == (log.st_size, log.st_mtime_ns)


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except OSError:
        return None


def _identity(status: os.stat_result | None) -> tuple[int, int] | None:
    return (status.st_dev, status.st_ino) if status else None

"""The real file behind a mirrored entry, which has the line numbers that the entry has lost."""

from bisect import bisect_left
from functools import cached_property
from pathlib import Path

from recall.model.private_blocks import without_private
from recall.system.links import leaving_link
from recall.system.secret_paths import is_secret_file
from recall.text.decoding import decode
from recall.text.markdown import plain

_MAX_BYTES = 4 * 1024 * 1024


class NoteFile:
    """The stripped lines of a note. A file that cannot be read has none."""

    def __init__(self, path: str):
        self.path = path
        self.lines = [line.strip() for line in _read(Path(path)).split("\n")]

    def find_line(self, text: str, name: str, earliest: int) -> int | None:
        """Return the number of the first line from `earliest` on that is `text`.

        A line that was masked or flattened is found by the `name` in it.
        """
        same = self._numbers.get(text.strip(), [])
        if (at := bisect_left(same, earliest)) < len(same):
            return same[at]
        following = enumerate(self.lines[earliest - 1 :], earliest)
        return next((number for number, line in following if name and name in line), None)

    def find_heading(self, name: str, latest: int) -> int | None:
        """Return the number of the last heading up to line `latest` that holds `name`."""
        above = reversed(list(enumerate(self.lines[:latest], 1)))
        return next((n for n, line in above if line[:1] == "#" and name in plain(line)), None)

    @cached_property
    def _numbers(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, line in enumerate(self.lines, 1):
            numbers.setdefault(line, []).append(number)
        return numbers


def _read(path: Path) -> str:
    try:
        readable = path.is_file() and path.stat().st_size <= _MAX_BYTES and not is_secret_file(path)
        # It was a real path at the last sync, but a checkout may have put a link there since.
        if not readable or leaving_link(Path(path.anchor), path):
            return ""
        return without_private(decode(path.read_bytes()))
    except (OSError, ValueError):
        return ""

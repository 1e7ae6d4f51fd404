"""Planning a change of some lines of a file. Every other byte stays as it is."""

import codecs
import os
import re
from collections.abc import Sequence
from pathlib import Path

from recall.mend.change import CannotMend, FileChange, read_if_there
from recall.mend.generated import Generators
from recall.model.private_blocks import PRIVATE_MARKER, without_private
from recall.sources.protocol import Unreadable
from recall.sources.readers.files import MAX_WHOLE_BYTES, check_openable, explain
from recall.system.files import short_path
from recall.text.decoding import detect_encoding

_LINE_END = re.compile(r"(\r\n|\r|\n)")


class EditedFile:
    """A text file, which need not exist yet, and the edits that are planned for it.

    Line numbers count from 1 and always mean the file as it was read, so edits can be planned in
    any order. An edit of generated or read-only text raises CannotMend. Nothing is written:

        file = EditedFile(path)
        file.remove(12)
        file.append(["- [Retries](retries.md)"])
        changes = [file.change()]
    """

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))  # so that a link stays a link
        self.before = _read(self.path)
        text, self._codec, self._errors = _decode_losslessly(self.path, self.before or b"")
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        parts = _LINE_END.split(text.removeprefix(self._mark))
        self._ends = parts[1::2]
        self._has_last_end = not parts[-1]
        self.lines: Sequence[str] = parts[:-1:2] if self._has_last_end else parts[::2]
        self._generators = Generators(self.path, self.lines)
        self._replaced: dict[int, list[str]] = {}
        self._inserted: dict[int, list[str]] = {}
        self._is_deleted = False

    def planned(self, number: int) -> list[str]:
        """Return what is to stand in the place of a line: by default the line itself."""
        return self._replaced.get(number, [self.lines[number - 1]])

    def replace(self, first: int, last: int, lines: Sequence[str]) -> None:
        """Put `lines` in the place of those from `first` to `last`, both included."""
        numbers = range(first, last + 1)
        self.check_writable(numbers)
        for index, number in enumerate(numbers):
            self._replaced[number] = list(lines[index : None if number == last else index + 1])

    def remove(self, first: int, last: int | None = None) -> None:
        self.replace(first, last or first, [])

    def insert_after(self, number: int, lines: Sequence[str]) -> None:
        """Add lines after that one, or with 0 at the start."""
        self.check_writable([number + 0.5])
        self._inserted.setdefault(number, []).extend(lines)

    def append(self, lines: Sequence[str], *, apart: bool = False) -> None:
        """Add lines at the end. With `apart`, an empty line parts them from the text above."""
        above = self.text_after[-1:]
        gap = [""] if apart and above and above[0].strip() else []
        self.insert_after(len(self.lines), [*gap, *lines])

    def delete(self) -> None:
        """Remove the file itself."""
        self.check_writable(range(1, len(self.lines) + 1))
        self._is_deleted = True

    def check_writable(self, numbers: Sequence[float]) -> None:
        """Raise CannotMend unless these lines may change. 2.5 is the place between two lines."""
        self._generators.refuse(numbers)
        if self.before is not None and not (
            os.access(self.path, os.W_OK) and self.path.stat().st_mode & 0o222
        ):
            raise CannotMend(f"{short_path(self.path)} is read-only: make it writable first.")
        if self.path.parent.exists() and not os.access(self.path.parent, os.W_OK):
            raise CannotMend(
                f"The folder of {short_path(self.path)} is read-only: make it writable first."
            )

    @property
    def text_after(self) -> list[str]:
        """The lines as they will be."""
        return [line for line, _ in self._lines_with_ends()]

    def change(self) -> FileChange:
        if self._is_deleted:
            return FileChange(self.path, self.before, None)
        pieces = [piece for line in self._lines_with_ends() for piece in line]
        text = self._mark + "".join(pieces if self._has_last_end else pieces[:-1])
        self._check_still_private()
        try:
            return FileChange(self.path, self.before, text.encode(self._codec, self._errors))
        except UnicodeEncodeError as error:
            raise CannotMend(
                f"{short_path(self.path)} is saved as {self._codec}, which has no "
                f"'{text[error.start]}': save it as UTF-8, or do without that character."
            ) from None

    def _check_still_private(self) -> None:
        """Refuse an edit that leaves a line of a `<private>` block outside it, or its marker."""
        before, after = "\n".join(self.lines), "\n".join(self.text_after)
        hidden = set(filter(str.strip, self.lines)) - set(without_private(before).split("\n"))
        is_open = hidden and not hidden.isdisjoint(without_private(after).split("\n"))
        if is_open or after.count(PRIVATE_MARKER) > before.count(PRIVATE_MARKER):
            raise CannotMend(
                f"This would damage a `<private>` block of {short_path(self.path)}: "
                "edit the file itself."
            )

    def _lines_with_ends(self) -> list[tuple[str, str]]:
        """Give each new line the ending of the line at which it stands."""
        ends = self._ends or ["\n"]
        found = [(line, ends[0]) for line in self._inserted.get(0, ())]
        for number in range(1, len(self.lines) + 1):
            end = ends[min(number, len(ends)) - 1]
            lines = (*self.planned(number), *self._inserted.get(number, ()))
            found += ((line, end) for line in lines)
        return found


def _read(path: Path) -> bytes | None:
    try:
        check_openable(path, MAX_WHOLE_BYTES)
    except FileNotFoundError:
        return None
    except (OSError, Unreadable) as error:
        raise CannotMend(f"{short_path(path)} {explain(error)}.") from error
    return read_if_there(path)


def _decode_losslessly(path: Path, data: bytes) -> tuple[str, str, str]:
    """Return text that encodes back to exactly `data`, with the codec and the error handler."""
    codec = detect_encoding(data).removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):  # these would write a byte order of their own
        codec += "-le" if data.startswith(codecs.BOM_LE) else "-be"
    errors = "surrogatepass" if codec.startswith(("utf-16", "utf-32")) else "surrogateescape"
    try:
        text = data.decode(codec, errors)
        if text.encode(codec, errors) == data and text.count("\0", 0, 1000) < 2:
            return text, codec, errors
    except UnicodeError:
        pass
    raise CannotMend(f"{short_path(path)} is not plain text in a clear encoding: save it as UTF-8.")

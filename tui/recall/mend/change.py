"""Planned changes of files, their diffs, and writing several as one."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from recall.mend.masking import masked_lines
from recall.model.errors import EditConflict, RecallError
from recall.system.files import short_path, write_atomically
from recall.text.decoding import decode


class CannotMend(RecallError):
    """A file is not ours to write. The message says where to mend it instead."""


class Run(NamedTuple):
    """Lines that stay or are replaced. `old_start` and `new_start` count from 0."""

    old_start: int
    old: list[str]
    new_start: int
    new: list[str]


@dataclass(frozen=True, slots=True)
class FileChange:
    """A file's bytes as they were read, and as they will be. None stands for no file.

    `mode` holds the permissions of a file that is created.
    """

    path: Path
    before: bytes | None
    after: bytes | None
    mode: int | None = None

    def hunks(self, context: int = 3) -> Iterator[list[Run]]:
        """Compare the two texts, with their secrets masked."""
        old, new = _shown_lines(self.before), _shown_lines(self.after)
        for group in SequenceMatcher(None, old, new).get_grouped_opcodes(context):
            yield [Run(a, old[a:a_end], b, new[b:b_end]) for _, a, a_end, b, b_end in group]

    def unified_diff(self, root: Path) -> Iterator[str]:
        """Yield the lines of a diff as git prints it."""
        name = path_from(root, self.path)
        for sign, side, content in (("---", "a", self.before), ("+++", "b", self.after)):
            shown = f"{side}/{name}" if self.path.is_relative_to(root) else name
            yield f"{sign} {'/dev/null' if content is None else shown}"
        for hunk in self.hunks():
            old, new = sum(len(run.old) for run in hunk), sum(len(run.new) for run in hunk)
            first = hunk[0]
            yield f"@@ -{first.old_start + bool(old)},{old} +{first.new_start + bool(new)},{new} @@"
            for run in hunk:
                if run.old == run.new:
                    yield from (f" {line}" for line in run.old)
                else:
                    yield from (f"-{line}" for line in run.old)
                    yield from (f"+{line}" for line in run.new)


def _shown_lines(content: bytes | None) -> list[str]:
    return masked_lines(decode(content).removesuffix("\n")) if content else []


def path_from(root: Path, path: Path) -> str:
    """Write a path from a project's root, or else from the home folder."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else short_path(path)


def name_files(root: Path, paths: Iterable[Path]) -> str:
    """Name up to two files, or count more."""
    names = [path_from(root, path) for path in paths]
    return " and ".join(names) if len(names) < 3 else f"{len(names):,} files"


def read_if_there(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise CannotMend(f"{short_path(path)} cannot be read ({error.strerror}).") from error


def write_changes(changes: Sequence[FileChange]) -> list[FileChange]:
    """Write all the files or none, and return what would put them back.

    Refuse if one is no longer as it was read.
    """
    by_inode: dict[tuple[int, int], FileChange] = {}
    for change in changes:
        if read_if_there(change.path) != change.before:
            raise EditConflict(
                f"{short_path(change.path)} has changed since it was read, so nothing was written: "
                "start again from what it holds now."
            )
        if change.before is not None and change.after is not None:
            status = change.path.stat()
            first = by_inode.setdefault((status.st_dev, status.st_ino), change)
            if status.st_nlink > 1 and first.after != change.after:
                raise CannotMend(
                    f"{short_path(first.path)} and {short_path(change.path)} are one file under "
                    "two names, so nothing was written: mend one of them at a time."
                )
    begun: list[FileChange] = []
    try:
        for change in changes:
            begun.append(FileChange(change.path, change.after, change.before, mode_of(change.path)))
            _put(change)
    except BaseException as error:
        put_back(begun)
        if not isinstance(error, OSError):
            raise
        raise CannotMend(
            f"{short_path(begun[-1].path)} cannot be written ({error.strerror}), "
            "so every file was left as it was."
        ) from error
    return begun


def put_back(reversals: Iterable[FileChange]) -> None:
    for reversal in reversals:
        with suppress(OSError, CannotMend):
            if read_if_there(reversal.path) != reversal.after:
                _put(reversal)


def mode_of(path: Path) -> int | None:
    return path.stat().st_mode & 0o7777 if path.exists() else None


def _put(change: FileChange) -> None:
    path = change.path
    if change.after is None:
        path.unlink()
    elif not path.exists():
        write_atomically(path, change.after, mode=change.mode or 0o666)
        if change.mode:
            path.chmod(change.mode)  # whatever the umask
    elif _must_keep_its_inode(path.stat()):
        with path.open("r+b") as file:
            file.write(change.after)
            file.truncate()
            os.fsync(file.fileno())
    else:
        write_atomically(path, change.after)


def _must_keep_its_inode(status: os.stat_result) -> bool:
    """Tell whether a rename over the file would part it from its hard links or its owner."""
    return status.st_nlink > 1 or (hasattr(os, "geteuid") and status.st_uid != os.geteuid())

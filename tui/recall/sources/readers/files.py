"""Listing and opening other programs' files.

A listing tells whether a file has changed without opening it. A file is opened only within a size
limit, and never if it is named like a file of secrets.
"""

import os
import stat
import time
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from recall.model.times import now, to_stamp
from recall.sources.protocol import Problem, Reader, Source, Unreadable
from recall.system.links import LEAVES, leaving_link
from recall.system.secret_paths import is_secret_file
from recall.text.decoding import decode, detect_encoding

MIB = 1024 * 1024
MAX_WHOLE_BYTES = 16 * MIB
MAX_STREAMED_BYTES = 2048 * MIB
MAX_RECORD_CHARACTERS = 16 * MIB
_SKIPPED_FOLDERS = frozenset({"node_modules", "__pycache__", "venv", "site-packages"})
_RULE_FILES = (".cursorrules", ".clinerules", ".roorules", ".windsurfrules")
NOTE_ENDINGS = (".md", ".markdown", ".mdc", ".txt", *_RULE_FILES)
_TEXT_FAMILIES = (NOTE_ENDINGS, (".json", ".jsonl"))
_SECOND = 1_000_000_000


def check_openable(path: Path, limit: int | None = None) -> None:
    """Raise Unreadable for a file of secrets, a pipe or device, or one over `limit` bytes."""
    if is_secret_file(path):
        raise Unreadable(
            "is named like a file of secrets and is never opened: rename it if it is not"
        )
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("is not a regular file: save its content to one")
    if limit and status.st_size > limit:
        raise Unreadable(
            f"takes {status.st_size / MIB:,.1f} MiB and the limit is {limit // MIB:,} MiB: split it"
        )


def read_text(path: Path) -> str:
    check_openable(path, MAX_WHOLE_BYTES)
    text = decode(path.read_bytes())
    if text.count("\x00", 0, 1000) > 1:  # a stray one does not make a file binary
        raise Unreadable("is not text: save it as UTF-8")
    return text.lstrip("\ufeff").removesuffix("\x1a")


def open_text(path: Path) -> TextIO:
    """Open a file that is too big to decode at once, in the encoding that its start shows."""
    check_openable(path, MAX_STREAMED_BYTES)
    with path.open("rb") as file:
        # Plain ASCII shows nothing, so read on to the first part that has anything else.
        parts = iter(lambda: file.read(MIB), b"")
        encoding = detect_encoding(next((p for p in parts if not p.isascii() or 0 in p), b""))
    return path.open(encoding=encoding, errors="replace")


def count_lines(path: Path) -> int:
    """Count lines for the progress bar: at least 1, and never an error."""
    try:
        check_openable(path, MAX_STREAMED_BYTES)
        with path.open("rb") as file:
            return 1 + sum(chunk.count(b"\n") for chunk in iter(lambda: file.read(MIB), b""))
    except (OSError, Unreadable):
        return 1


def modified_at(path: Path) -> str:
    try:
        return min(to_stamp(datetime.fromtimestamp(path.stat().st_mtime, UTC)), now())
    except (OverflowError, ValueError):
        return now()


def is_same_file(path: Path, other: Path) -> bool:
    """Tell whether two paths lead to one file. Never raises."""
    try:
        return path.samefile(other)
    except (OSError, ValueError):
        return False


def explain(error: OSError | Unreadable) -> str:
    """Word an error to follow a file's path."""
    if isinstance(error, Unreadable):
        return str(error)
    return f"cannot be read ({error.strerror or error})"


@dataclass(slots=True)
class FileListing:
    """Each file's signature by its path. If not `complete`, a file's absence proves nothing.

    The links under `checkout` may have come with a repository.
    """

    files: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    complete: bool = True
    checkout: Path | None = None

    def refuse(self, link: Path) -> None:
        message = f"{LEAVES}, and is not followed: copy the text instead"
        self.problems.append(Problem(str(link), None, message))

    def failed(self, path: str, error: OSError) -> None:
        self.problems.append(Problem(path, None, explain(error)))
        self.complete = False


def is_skipped_folder(name: str) -> bool:
    return name.startswith(".") or name in _SKIPPED_FOLDERS


def is_walked(file: Path, folder: Path, suffixes: tuple[str, ...] = ("",)) -> bool:
    """Tell whether listing `folder` would come to a file under it."""
    parts = file.relative_to(folder).parts
    return file.name.lower().endswith(suffixes) and not any(map(is_skipped_folder, parts))


def list_files(reader: Reader, source: Source, others: Container[str] = ()) -> FileListing:
    """List a source's files. `others` are the paths of other sources, which keep their own."""
    listing = FileListing(checkout=_checkout_of(source))
    roots: Iterable[Path] = ()
    try:
        roots = reader.roots(source)
    except OSError as error:
        listing.failed(str(source.path), error)
    for root in roots:
        try:
            if link := refused_link(source, root):
                listing.refuse(link)
            elif root.is_dir():
                _walk(str(root), reader.suffixes, reader.recursive, others, listing)
            elif os.path.lexists(root) and _may_follow(str(root), listing):
                listing.files[str(root)] = _signature_with_wal(root)
        except OSError as error:
            listing.failed(str(root), error)
    for path in list(reader.ignored(source, listing.files)):
        del listing.files[path]
    return listing


def refused_link(source: Source, path: Path) -> Path | None:
    """Find a link on the way to a source's file that must not be followed."""
    checkout = _checkout_of(source)
    return checkout and leaving_link(checkout, path)


def _checkout_of(source: Source) -> Path | None:
    """An agent's own folders have none: their links are the user's, even if those are in git."""
    if source.in_project or source.below is not None:
        return source.anchor
    return source.path if source.listed or source.tool == "shared" else None


def list_folder(folder: Path, suffixes: tuple[str, ...], recursive: bool = True) -> FileListing:
    listing = FileListing(checkout=folder)
    _walk(str(folder), suffixes, recursive, (), listing)
    return listing


def _signature_with_wal(file: Path) -> str:
    """Take a file's signature with that of its -wal file, where a database's latest changes are."""
    signature = _signature(file.stat())
    try:
        journal = Path(f"{file.resolve()}-wal").stat()
    except OSError:
        return signature
    return f"{signature} {journal.st_mtime_ns} {journal.st_size}" if journal.st_size else signature


def is_unchanged(file: Path, signature: str) -> bool:
    """Compare a file with its signature. Writes to the -wal file cannot tear a read, so pass."""
    try:
        return signature.startswith(_signature(file.stat()))
    except OSError:
        return False


def is_settled(signature: str) -> bool:
    """Tell whether a further write would show. Clocks tick coarsely: every 2 s on some disks."""
    numbers = [int(number) for number in signature.split()]
    return all(
        abs(time.time_ns() - written) > (_SECOND // 50 if written % _SECOND else 2 * _SECOND)
        for written in numbers[0::3]
    )


def _signature(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ctime_ns}"


def _walk(
    root: str,
    suffixes: tuple[str, ...],
    recursive: bool,
    others: Container[str],
    listing: FileListing,
) -> None:
    folders, walked = [root], {Path(os.path.realpath(root))}
    linked: list[str] = []
    while folders or linked:
        folder = folders.pop() if folders else linked.pop(linked.index(min(linked)))
        if folder != root and os.path.islink(folder):  # noqa: PTH114
            if not _is_only_path(folder, listing, walked, others):
                continue
            walked.add(Path(os.path.realpath(folder)))
        try:
            with os.scandir(folder) as found:
                children = [child for child in found if child.path not in others]
        except OSError as error:
            listing.failed(folder, error)
            continue
        for child in children:
            name = child.name
            try:
                if child.is_dir():
                    if recursive and not is_skipped_folder(name):
                        (linked if child.is_symlink() else folders).append(child.path)
                elif (
                    name.lower().endswith(suffixes)
                    and name[0] != "."
                    and (
                        not child.is_symlink() or _is_only_path(child.path, listing, walked, others)
                    )
                ):
                    listing.files[child.path] = _signature(child.stat())
            except OSError as error:
                listing.failed(child.path, error)


def _is_only_path(
    link: str, listing: FileListing, walked: set[Path], others: Container[str]
) -> bool:
    """Tell whether to follow a link: not if this source or another lists its target anyway."""
    if listing.checkout and (refused := leaving_link(listing.checkout, link)):
        listing.refuse(refused)
        return False
    target = Path(os.path.realpath(link))
    held = (str(folder) in others and is_walked(target, folder) for folder in target.parents)
    is_walked_anyway = not walked.isdisjoint((target, *target.parents))
    leads_up = any(folder.is_relative_to(target) for folder in walked)
    elsewhere = str(target) in others or is_walked_anyway or leads_up or any(held)
    return _may_follow(link, listing) and not elsewhere


def _may_follow(path: str, listing: FileListing) -> bool:
    """Follow a symlink only to a file of its own kind: a cloned CLAUDE.md may lead anywhere."""
    if not os.path.islink(path):  # noqa: PTH114
        return True
    target = Path(os.path.realpath(path))
    for family in _TEXT_FAMILIES:
        if path.lower().endswith(family) and not target.name.lower().endswith(family):
            message = "links to another kind of file and is not opened: copy the text instead"
            listing.problems.append(Problem(path, None, message))
            return False
    return True

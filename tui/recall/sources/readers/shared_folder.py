"""Reading a shared folder: which file is an entry's own, and which is a copy made by hand."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from recall.sources.merge import digest, has_its_topic, text_of
from recall.sources.protocol import (
    GitConflict,
    Item,
    Places,
    PortableEntry,
    Problem,
    Reader,
    Sample,
    Source,
    Unreadable,
)
from recall.sources.readers.files import list_folder, read_text
from recall.sources.readers.shared_file import edited_parts, is_shared, parse_shared, short_uid
from recall.system.git import git

FilesByUid = Mapping[str, Sequence[Path]]

_COPIED = (
    "has the uid of another entry but its own text, so it is taken as a new entry: "
    "export again to give the file its own uid"
)


class SharedFolder(Reader):
    """Sync knows such a folder only from an export or an import."""

    tool = "shared"
    title = "Shared folder"
    recursive = False

    def discover(self, places: Places) -> Iterable[Source]:
        return ()

    def read(self, file: Path, source: Source, places: Places) -> Iterator[Item]:
        def in_folder() -> FilesByUid:
            if file.parent not in places.shared_files:
                places.shared_files[file.parent] = files_by_uid(file.parent)
            return places.shared_files[file.parent]

        written = read_shared(file)
        sides = identified(file, written, in_folder)
        if sides != written:
            yield Problem(str(file), None, _COPIED)
        yield from sides

    def recognizes(self, sample: Sample) -> bool:
        return is_shared(sample.head)


def read_shared(file: Path) -> list[PortableEntry]:
    """Read a file: no entry if it is of another kind, two versions if it has a git conflict."""
    text = read_text(file)
    sides = parse_shared(text) if is_shared(text) else []
    if not (conflict := sides and sides[0].conflict) or all(side.lineage for side in sides):
        return sides
    # Without a lineage, only git knows the version that both sides changed.
    base = git(file.parent, "show", f":1:./{file.name}") or ""
    with suppress(Unreadable):
        conflict = GitConflict(conflict.texts, parse_shared(base)[0])
    return [replace(side, conflict=conflict) for side in sides]


def files_by_uid(folder: Path) -> dict[str, list[Path]]:
    """List the readable files under the uid that they hold, the entry's own file first."""
    files: dict[str, list[Path]] = {}
    for path in map(Path, list_folder(folder, (".md", ".markdown"), recursive=False).files):
        with suppress(OSError, Unreadable):
            if sides := read_shared(path):
                files.setdefault(sides[0].draft.uid, []).append(path)
    return {uid: sorted(paths, key=_claim) if paths[1:] else paths for uid, paths in files.items()}


def _claim(file: Path) -> tuple[bool, bool, float, Path]:
    """Rank the files of one uid: named by export, not edited since, and there for longest."""
    with suppress(OSError, Unreadable, IndexError):
        shared = read_shared(file)[0]
        is_renamed = not _has_its_name(file, shared)
        return is_renamed, bool(edited_parts(shared)), file.stat().st_mtime, file
    return True, True, math.inf, file


def identified(
    file: Path, sides: Sequence[PortableEntry], in_folder: Callable[[], FilesByUid]
) -> list[PortableEntry]:
    """Give a file that was copied as a template a uid of its own, the same in every store."""

    def as_new(side: PortableEntry) -> PortableEntry:
        draft = replace(side.draft, uid=digest(side.draft.uid, file.name))
        return replace(side, draft=draft, lineage=None)

    return [as_new(side) if _is_copy(file, side, in_folder) else side for side in sides]


def _is_copy(file: Path, shared: PortableEntry, in_folder: Callable[[], FilesByUid]) -> bool:
    if (has_its_name := _has_its_name(file, shared)) and has_its_topic(shared):
        return False
    parts = edited_parts(shared)
    # One entry has two files if it was renamed, and first exported on two branches.
    if shared.lineage and (not parts or (has_its_name and "topic" not in parts)):
        return False
    own, *others = in_folder().get(shared.draft.uid) or [file]
    if own == file:  # its original may be on another branch, or in another folder
        return not (others or has_its_name) and parts >= {"topic", "summary"}
    return bool(parts) or text_of(shared.draft) not in (text_of(s.draft) for s in read_shared(own))


def _has_its_name(file: Path, shared: PortableEntry) -> bool:
    return file.stem.endswith((f"-{short_uid(shared.draft)}", f"-{digest(shared.draft.uid)[:8]}"))

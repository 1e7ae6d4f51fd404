"""The changes that a sync can plan, as plain values."""

from typing import NamedTuple

from recall.model.entry import Changes, Draft
from recall.sources.merge import (
    Fingerprint,
)
from recall.sources.protocol import PortableLink
from recall.sources.sync.read import FileGone, FileRead
from recall.sources.sync.report import SyncEffect
from recall.store.mirrors import LinkRequest, Mirror


class AddMirror(NamedTuple):
    """Insert an entry with its mirror row, the names it can be linked by, and its links."""

    draft: Draft
    row: Mirror
    names: list[str]
    links: list[LinkRequest]


class SaveMirror(NamedTuple):
    """Save a mirror row. `names` and `links` stay as they are if None.

    With `uid`, the row belongs to that entry, which may have been added just before.
    """

    row: Mirror
    names: list[str] | None = None
    links: list[LinkRequest] | None = None
    uid: str | None = None


class ForgetMirror(NamedTuple):
    row: Mirror


class AddEntry(NamedTuple):
    """Insert an entry under its own uid. `verbatim` text is not masked."""

    draft: Draft
    verbatim: bool
    other_version_of: int | None = None


class UpdateEntry(NamedTuple):
    entry_id: int
    fields: Changes
    verbatim: bool = False


class MoveEntry(NamedTuple):
    """Note that a section starts on another line. That makes no revision."""

    entry_id: int
    line: int | None


class ForgetOutline(NamedTuple):
    entry_id: int


class SaveMergeBase(NamedTuple):
    """Remember an entry's state in a shared folder, as the base of the next merge."""

    uid: str
    folder_id: str
    base: Fingerprint


class MergeLinks(NamedTuple):
    """Merge a portable entry's links once all entries are in. `base` marks those of last time."""

    uid: str
    folder_id: str | None
    base: list[str]
    links: tuple[PortableLink, ...]


# A SyncEffect changes only the report: it says what became of one record.
Change = (
    AddMirror
    | SaveMirror
    | ForgetMirror
    | AddEntry
    | UpdateEntry
    | MoveEntry
    | ForgetOutline
    | SaveMergeBase
    | MergeLinks
    | FileRead
    | FileGone
    | SyncEffect
)

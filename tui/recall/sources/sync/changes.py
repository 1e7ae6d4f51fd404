"""The changes that a sync can plan, as plain values."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from recall.model.entry import Changes, Draft
from recall.sources.lineage import Lineage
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


class ClearPlace(NamedTuple):
    """Take away whichever row holds this one's place. Its text may return elsewhere."""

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


class SaveExchange(NamedTuple):
    """Remember an entry's lineage, and its `base` in a shared folder. None leaves either as is."""

    uid: str
    folder_id: str
    base: Fingerprint | None
    lineage: Lineage | None
    by_hand: Mapping[str, str]


class SetLinks(NamedTuple):
    """Give an entry these links and no others."""

    uid: str
    links: Sequence[PortableLink]


# A SyncEffect changes only the report: it says what became of one record.
Change = (
    AddMirror
    | SaveMirror
    | ForgetMirror
    | ClearPlace
    | AddEntry
    | UpdateEntry
    | MoveEntry
    | ForgetOutline
    | SaveExchange
    | SetLinks
    | FileRead
    | FileGone
    | SyncEffect
)

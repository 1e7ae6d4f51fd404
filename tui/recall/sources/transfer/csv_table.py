"""Importing CSV as spreadsheets save it: any separator, title rows, dates in any order."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from recall.model.entry import Draft, Entry, Importance
from recall.model.errors import InvalidInput
from recall.model.text import storable
from recall.model.times import now
from recall.sources.entry_limits import bullets
from recall.sources.merge import digest, other_version_uid, state_of
from recall.sources.protocol import MAX_UID, Places, PortableEntry, Problem, Unreadable
from recall.sources.readers.files import MAX_RECORD_CHARACTERS, open_text
from recall.sources.readers.kinds import KINDS, classify, importance_named, keyword
from recall.sources.sync.read import IdentitySet
from recall.text.dates import AmbiguousDate, parse_date, shows_day_first
from recall.text.front_matter import split_names

# Of two columns that mean one field, the one named earlier here fills it.
_COLUMNS = {
    "topic": ("topic", "title", "name", "subject", "heading"),
    "summary": ("summary", "description", "memory", "note", "notes", "text", "content", "body"),
    "details": ("details", "detail", "body", "content", "text", "notes", "note"),
    "tags": ("tags", "tag", "labels", "keywords"),
    "importance": ("importance", "priority"),
    "project": ("project", "projectid"),
    "category": ("category", "type", "kind"),
    "source": ("source",),
    "agent": ("agent",),
    "pinned": ("pinned",),
    "archived": ("archivedat", "archived"),
    "created": ("createdat", "created", "date", "createdtime"),
    "updated": ("updatedat", "updated", "modified", "lasteditedtime"),
    "uid": ("uid",),
}
_DATES = ("created", "updated", "archived")
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 30
_YES = frozenset({"true", "yes", "y", "1", "x", "wahr", "vrai", "✓"})
_NO = frozenset({"", "false", "no", "n", "0", "falsch", "faux", "-", "n/a", "na", "null", "none"})


@dataclass(frozen=True, slots=True)
class _Header:
    separator: str
    line: int
    titles: list[str]
    columns: dict[str, int]


def is_table(path: Path) -> bool:
    header = _find_header(path)
    return header is not None and (len(header.columns) > 1 or path.suffix.lower() == ".csv")


def table_entries(
    path: Path,
    project: str | None,
    places: Places,
    stored: Callable[[str], Entry | None],
    day_first: bool | None = None,
) -> Iterator[PortableEntry | Problem]:
    """Yield an entry for each row. `stored` finds an entry by uid, so no row is added twice."""
    header = _find_header(path)
    if header is None:
        raise Unreadable("has no header row: name a column topic or summary")
    if day_first is None:
        day_first = _date_order(path, header)
    with closing(IdentitySet()) as met:
        uids, repeated = _Uids(stored, met), _repeated_texts(path, header)
        for row in _rows(path, header):
            if isinstance(row, Problem):
                yield row
                continue
            line, cells = row
            try:
                draft = _draft(cells, header, project, places, day_first)
            except InvalidInput as error:
                yield Problem(str(path), line, f"{error}; the row was skipped")
                continue
            if "uid" in header.columns and cells[header.columns["uid"]]:
                yield PortableEntry(draft)
                continue
            row_uid = digest(draft.uid, *sorted(_titled(cells, header)))
            if stored(row_uid):
                yield PortableEntry(replace(draft, uid=row_uid))
            elif _text_mark(cells, header) in repeated:
                yield from uids.settle(draft, row_uid)
            else:
                yield PortableEntry(draft)
        yield from uids.rest()


class _Uids:
    """Tells apart rows of the same text. One has the text's uid, and the others their whole row's.

    The text's uid stays with the row that its entry came from, however the file is sorted.
    """

    def __init__(self, stored: Callable[[str], Entry | None], met: IdentitySet) -> None:
        self._stored, self._met = stored, met
        self._unsure: list[tuple[Draft, str]] = []

    def settle(self, draft: Draft, row_uid: str) -> Iterator[PortableEntry]:
        if not self._met.add(row_uid):
            return  # the same row again
        entry = None if draft.uid in self._met else self._stored(draft.uid)
        if entry and not _came_from(entry, draft):
            self._unsure.append((draft, row_uid))  # it was changed, unless a later row is the one
        else:
            yield self._named(draft, row_uid)

    def rest(self) -> Iterator[PortableEntry]:
        return (self._named(*row) for row in self._unsure)

    def _named(self, draft: Draft, row_uid: str) -> PortableEntry:
        if self._met.add(draft.uid):
            return PortableEntry(draft)
        # The first release kept a row with other details as another version of the first.
        version = self._stored(draft.uid) and other_version_uid(draft)
        if version and self._stored(version) and self._met.add(version):
            row_uid = version
        return PortableEntry(replace(draft, uid=row_uid))


def _repeated_texts(path: Path, header: _Header) -> set[str]:
    with closing(IdentitySet()) as met:
        rows = (row for row in _rows(path, header) if not isinstance(row, Problem))
        return {mark for _, cells in rows if not met.add(mark := _text_mark(cells, header))}


def _text_mark(cells: list[str], header: _Header) -> str:
    return digest(*(cells[header.columns[f]] for f in ("topic", "summary") if f in header.columns))


def _came_from(entry: Entry, draft: Draft) -> bool:
    ours, theirs = state_of(entry), state_of(draft)
    return set(theirs.pop("tags")) <= set(ours["tags"]) and theirs.items() <= ours.items()


def _titled(cells: list[str], header: _Header) -> Iterator[tuple[str, str]]:
    """Pair each filled cell with its column's title. Row numbers say nothing."""
    pairs = zip((title.strip().lower() for title in header.titles), cells, strict=False)
    return ((title, cell) for title, cell in pairs if cell and title not in ("", "id"))


def _find_header(path: Path) -> _Header | None:
    with open_text(path) as file:
        lines = list(islice(iter(lambda: file.readline(10_000), ""), _TITLE_ROWS))
    candidates = [
        _Header(separator, number, titles, columns)
        for number, line in enumerate(lines, 1)
        for separator in _SEPARATORS
        for titles in csv.reader([line], delimiter=separator, skipinitialspace=True)
        if {"topic", "summary"} & (columns := _columns(titles)).keys()
    ]
    return max(candidates, key=lambda header: len(header.columns), default=None)


def _columns(titles: list[str]) -> dict[str, int]:
    free = {re.sub(r"[\W_]", "", title).lower(): index for index, title in enumerate(titles)}
    return {
        field: free.pop(name)
        for field, names in _COLUMNS.items()
        if (name := next((name for name in names if name in free), None))
    }


def _rows(path: Path, header: _Header) -> Iterator[tuple[int, list[str]] | Problem]:
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    with open_text(path) as file:
        lines = islice(iter(lambda: file.readline(MAX_RECORD_CHARACTERS), ""), header.line, None)
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
        while True:
            line = header.line + reader.line_num + 1
            try:
                cells = [cell.strip().strip("\x1a") for cell in next(reader)]
            except StopIteration:
                return
            except csv.Error:
                last = header.line + reader.line_num
                message = f"a quotation mark is not closed properly; skipped up to line {last}"
                yield Problem(str(path), line, message)
                continue
            if any(cells[len(header.titles) :]):
                message = (
                    f"has more cells than the header: quote text that holds {header.separator!r}"
                )
                yield Problem(str(path), line, f"the row {message}")
            elif _holds_an_entry(cells, header):
                yield line, cells + [""] * (len(header.titles) - len(cells))


def _holds_an_entry(cells: list[str], header: _Header) -> bool:
    """Rule out an empty row, a repeated header, and the fence after a table pasted from a chat."""
    return any(cells) and cells not in ([title.strip() for title in header.titles], ["```"])


def _date_order(path: Path, header: _Header) -> bool | None:
    """Tell whether days come first: one date such as 25/12/2026 settles it. Refuse if in doubt."""
    indexes = [header.columns[field] for field in _DATES if field in header.columns]
    doubt, shown = None, dict[bool, str]()
    for row in _rows(path, header) if indexes else ():
        if isinstance(row, Problem):
            continue
        for text in (row[1][index] for index in indexes):
            order = shows_day_first(text)
            if order in shown or (shown and order is None):
                continue
            try:
                parse_date(text)
            except AmbiguousDate as error:
                doubt = doubt or f"has a date in line {row[0]} where {error}"
            except InvalidInput:
                pass  # reported with its row
            else:
                shown |= {} if order is None else {order: f"'{text}' in line {row[0]}"}
    if len(shown) > 1:
        doubt = (
            f"mixes dates with the day first ({shown[True]}) and the month first ({shown[False]})"
        )
    elif shown or not doubt:
        return next(iter(shown), None)
    raise Unreadable(f"{doubt}: import it with --dates day-first or --dates month-first")


def _draft(
    cells: list[str], header: _Header, project: str | None, places: Places, day_first: bool | None
) -> Draft:
    given = dict.fromkeys(_COLUMNS, "") | {f: cells[index] for f, index in header.columns.items()}
    if not (given["topic"] or given["summary"] or given["details"]):
        raise InvalidInput("there is neither a topic nor a summary")
    importance = classify(given["category"])[1]
    if keyword(given["importance"]) not in _NO:
        importance = _importance(given["importance"])
    if "project" in header.columns:
        project = places.project_named(given["project"]) if given["project"] else None
    used = set(header.columns.values())
    others = [
        f"{title.strip()}: {cell}"
        for index, (title, cell) in enumerate(zip(header.titles, cells, strict=False))
        if cell and index not in used and title.strip().lower() not in ("", "id")
    ]
    details = f"{given['details']}\n\n{bullets(others)}".strip() or None
    stamps = {field: _stamp(field, given[field], day_first) for field in _DATES}
    uid = storable(given["uid"][:MAX_UID])
    return Draft(
        uid=uid or digest(project, given["topic"], given["summary"], given["details"]),
        topic=given["topic"],
        summary=given["summary"],
        details=details,
        tags=tuple(split_names(given["tags"].strip("[]").replace("|", ","))),
        project_id=project,
        importance=importance,
        category=_category(given["category"]),
        source=given["source"] or None,
        agent=given["agent"] or None,
        pinned=keyword(given["pinned"]) in _YES,
        created_at=stamps["created"],
        updated_at=stamps["updated"],
        archived_at=stamps["archived"] or None,
    )


def _category(text: str) -> str | None:
    """Keep a category as it is written, unless only its keyword is one of ours."""
    return keyword(text) if text.lower() not in KINDS and keyword(text) in KINDS else text or None


def _importance(text: str) -> Importance:
    if (importance := importance_named(text)) is None:
        raise InvalidInput("the importance must be strategic, operational or tactical")
    return importance


def _stamp(field: str, text: str, day_first: bool | None) -> str:
    if keyword(text) in _NO:
        return ""
    if field == "archived" and keyword(text) in _YES:
        return now()
    try:
        return parse_date(text, day_first=day_first)
    except InvalidInput as error:
        raise InvalidInput(f"the {field} column {error}") from None

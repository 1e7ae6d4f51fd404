"""The result table: which columns are useful and fit, and what each shows of an entry."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.message import Message
from textual.strip import Strip

from recall.model import times
from recall.model.entry import Entry
from recall.model.gates import AsStored
from recall.model.text import one_line
from recall.model.view import Sort, SortKey
from recall.ui.keymap import key
from recall.ui.widgets.lines import share_out
from recall.ui.widgets.search_pane import PagedTable
from recall.ui.widgets.theme_styles import (
    HIT,
    IMPORTANCE_COLORS,
    IMPORTANCE_MARKS,
    MUTED,
    PLAIN,
    ThemeStyles,
    fit,
    fit_file_name,
    highlight,
    tag_labels,
)
from recall.workspace.browsing import Facets, ResultRow, ResultRows
from recall.workspace.paging import HitFinder

_GUTTER = 2  # cells for the cursor and the mark
_NEWEST_FIRST = (SortKey.ID, SortKey.UPDATED, SortKey.IMPORTANCE)
_IMPORTANCE_MARK_WIDTH, _IMPORTANCE_WORD_WIDTH = 3, 13
_WORDS = re.compile(r"[^\W_]+")
_FILLER_WORDS = "agent memory md notes rules"
_DEFAULT_PROJECT_WIDTH = 14  # for projects outside the scope, whose names were not counted


class _Column(NamedTuple):
    key: SortKey
    title: str
    width: int
    gap: int


class _ColumnNeeds(NamedTuple):
    """What the optional columns have to show.

    It depends on the scope and the sidebar, never on the query, so typing moves no column.
    """

    tags: bool = True
    project: int = 0  # the width of the longest name, or 0 if all rows have the same
    file: int = 0  # likewise
    many_projects: bool = False  # more than one beside the global entries
    mostly_mirrors: bool = False

    @staticmethod
    def of(facets: Facets) -> "_ColumnNeeds":
        filters = facets.filters
        one_file = filters.origin_path or [f.entries for f in facets.files] == [facets.total]
        files = [] if one_file else [file.name for file in facets.files]
        projects = [] if one_file or filters.within else [name for name, _ in facets.projects]
        return _ColumnNeeds(
            bool(facets.tags),
            max(cell_len(name or "global") for name in projects) if len(projects) > 1 else 0,
            max(map(cell_len, files), default=0),
            len(set(projects) - {""}) > 1,
            2 * sum(file.entries for file in facets.files) > facets.total,
        )


class ResultTable(PagedTable[ResultRows]):
    """Draws the rows that it is given, and holds the cursor and the marks."""

    BINDINGS = [
        key(
            "browser.open",
            "enter",
            "screen.read",
            "Open the entry, to read it whole",
            section="find",
        )
    ]

    class MarksChanged(Message):
        """An entry was marked or unmarked."""

    @dataclass
    class HeadingClicked(Message):
        key: SortKey

    def __init__(self) -> None:
        super().__init__(ResultRows())
        self.file_names: dict[str, str] = {}  # by path
        self.marked: dict[int, None] = {}  # ids, in the order of marking
        self._needs = _ColumnNeeds()

    @property
    def entry(self) -> Entry | None:
        row = self.rows.at(self.cursor)
        return row.entry if row else None

    @property
    def entry_id(self) -> int | None:
        return self.entry.id if self.entry else None

    @property
    def row_id(self) -> int | None:
        return self.entry_id

    @property
    def sort_keys(self) -> list[SortKey]:
        """The columns that have something to show, whether or not they fit."""
        needs = self._needs
        optional = {
            SortKey.TAGS: needs.tags,
            SortKey.PROJECT: needs.project,
            SortKey.FILE: needs.file,
        }
        return [key for key in SortKey if optional.get(key, True)]

    def choose_columns(self, facets: Facets) -> None:
        needs = _ColumnNeeds.of(facets)
        file_names = {file.path: file.name for file in facets.files}
        if (needs, file_names) != (self._needs, self.file_names):
            self._needs, self.file_names = needs, file_names
            self.row_cache.clear()
            self.refresh()

    def draw_header(self, width: int) -> list[Strip]:
        styles = self.theme_styles
        headings = [
            _heading(column, self.rows.view.sort, styles) for column in self._columns(width)
        ]
        return [Strip([styles.segment(" " * _GUTTER), *headings])]

    def _columns(self, width: int) -> tuple[_Column, ...]:
        needs = self._needs
        if self.rows.widened:
            needs = needs._replace(project=_DEFAULT_PROJECT_WIDTH, many_projects=True)
        return _fit_columns(width, self.rows.id_digits, needs)

    def draw_row(self, index: int, width: int, styles: ThemeStyles) -> Strip:
        row = self.rows.at(index)
        if row is None:
            return styles.line(("  …".ljust(width), MUTED))
        marked, current = row.entry.id in self.marked, index == self.cursor
        state = (index, width, self.rows.id_digits, styles, marked, current)
        if state not in self.row_cache:
            segments = [
                styles.segment("▸" if current else " ", "$text-primary"),
                styles.segment("✓" if marked else " ", "bold $text-success"),
            ]
            columns = self._columns(width)
            named = not self._needs.file or any(column.key is SortKey.FILE for column in columns)
            file = _file_name(row.entry, self.file_names) if named else ""
            for column in columns:
                segments += _cell(column, row, file, self.rows.find_hits, styles, current)
            cells = _GUTTER + sum(column.width + column.gap for column in columns)
            self.row_cache[state] = Strip(segments, cells)
        return self.row_cache[state]

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place is None or not self.length:
            return
        if place.y == 0:
            end = _GUTTER
            for column in self._columns(self.size.width - 1):
                if place.x < (end := end + column.width + column.gap):
                    self.post_message(self.HeadingClicked(column.key))
                    return
        elif place.x < _GUTTER and (row := self.rows.at(self.top + place.y - 1)):
            self.toggle_mark(row.entry.id)

    def toggle_mark(self, entry_id: int) -> None:
        others = [other for other in self.marked if other != entry_id]
        self.set_marks(others if entry_id in self.marked else [*others, entry_id])

    def set_marks(self, entry_ids: Iterable[int]) -> None:
        if (marked := dict.fromkeys(entry_ids)) != self.marked:
            self.marked = marked
            self.refresh()
            self.post_message(self.MarksChanged())


@lru_cache(8)  # each row asks
def _fit_columns(width: int, id_digits: int, needs: _ColumnNeeds) -> tuple[_Column, ...]:
    """Take the columns that fit, the most useful first, then share out the remaining width."""
    gap = 2 if width >= 100 else 1
    widths = {
        SortKey.ID: max(id_digits, 3),
        SortKey.TOPIC: 23,
        SortKey.IMPORTANCE: _IMPORTANCE_MARK_WIDTH,
    }
    if width >= 48:
        widths[SortKey.UPDATED] = 8

    def spare() -> int:
        return width - _GUTTER - sum(widths.values()) - gap * (len(widths) - 1)

    project, file = max(needs.project, len("Project▲")), max(needs.file, len("File▲"))
    for sort_key, wanted, least in (
        (SortKey.PROJECT, needs.many_projects, min(project, 12)),
        (SortKey.FILE, needs.file and needs.mostly_mirrors, min(file, 15)),
        (SortKey.SUMMARY, True, 20 if width >= 70 else 15),
        (SortKey.TAGS, needs.tags, 12),
        (SortKey.FILE, needs.file, min(file, 15)),
        (SortKey.PROJECT, needs.project, min(project, 12) + 10),  # only marks global entries
    ):
        if wanted and sort_key not in widths and spare() >= least + gap:
            widths[sort_key] = min(least, project) if sort_key is SortKey.PROJECT else least
    if spare() >= (40 if SortKey.FILE in widths else 18):
        widths[SortKey.IMPORTANCE] = _IMPORTANCE_WORD_WIDTH
    most = {
        SortKey.TOPIC: 52 if SortKey.SUMMARY in widths else width,
        SortKey.SUMMARY: width,
        SortKey.FILE: min(file, 30),
        SortKey.TAGS: 26,
        SortKey.PROJECT: min(project, 20),
    }
    growing = [sort_key for sort_key in most if sort_key in widths]
    turns = [0, 0, *range(len(growing))]
    extra = share_out(spare(), [most[sort_key] - widths[sort_key] for sort_key in growing], turns)
    for sort_key, cells in zip(growing, extra, strict=True):
        widths[sort_key] += cells
    widths[SortKey.TOPIC] = max(widths[SortKey.TOPIC] + spare(), 1)
    worded = widths[SortKey.IMPORTANCE] > _IMPORTANCE_MARK_WIDTH
    titles = {SortKey.ID: "ID", SortKey.IMPORTANCE: "Importance" if worded else "Imp"}
    shown = [sort_key for sort_key in SortKey if sort_key in widths]
    return tuple(
        _Column(each, titles.get(each, each.title()), widths[each], 0 if each is shown[-1] else gap)
        for each in shown
    )


def _heading(column: _Column, sort: Sort | None, styles: ThemeStyles) -> Segment:
    title, style = column.title, f"bold {MUTED}"
    if sort and sort.key is column.key:
        arrow = "▼" if (sort.key in _NEWEST_FIRST) != sort.reverse else "▲"
        title, style = title[: column.width - 1] + arrow, "bold $text-primary"
    right = column.key in (SortKey.ID, SortKey.UPDATED)
    text = title.rjust(column.width) if right else fit(title, column.width)
    return styles.segment(text + " " * column.gap, style)


def _file_name(entry: Entry, names: Mapping[str, str]) -> str:
    origin = entry.origin
    return (names.get(origin.path) or PurePath(origin.path).name) if origin else ""


def _cell(
    column: _Column,
    row: ResultRow,
    file: str,
    find_hits: HitFinder,
    styles: ThemeStyles,
    current: bool,
) -> list[Segment]:
    """Draw one cell. `file` is the name of the entry's file, if the screen shows it."""
    entry, width, gap = row.entry, column.width, " " * column.gap

    def text(words: str, style: str, room: int = width) -> list[Segment]:
        fitted = fit(AsStored(words), room) + gap
        return highlight(fitted, find_hits(fitted), styles[style], styles[HIT])

    match column.key:
        case SortKey.ID:
            return [styles.segment(f"{entry.id:>{width}}{gap}", MUTED)]
        case SortKey.TOPIC:
            badges = _badges(row, styles)[: width // 4]
            dimmed = entry.superseded or row.partial
            style = f"strike {MUTED}" if entry.archived else MUTED if dimmed else PLAIN
            style, room = f"bold {style}" if current else style, width - 2 * len(badges)
            title, context = _title_and_context(entry, file)
            if not context or (cells := cell_len(title) + 1) + 6 > room:
                return badges + text(title, style, room)
            start = highlight(f"{title} ", find_hits(title), styles[style], styles[HIT])
            return badges + start + text(f"· {context}", MUTED, room - cells)
        case SortKey.IMPORTANCE:
            mark, style = IMPORTANCE_MARKS[entry.importance], IMPORTANCE_COLORS[entry.importance]
            words = f"{mark} {entry.importance}" if width >= _IMPORTANCE_WORD_WIDTH else f" {mark}"
            return [styles.segment(words.ljust(width) + gap, style)]
        case SortKey.TAGS:
            return [*_tags(entry, width, find_hits, styles), styles.segment(gap)]
        case SortKey.SUMMARY:
            return text(row.snippet or entry.summary, PLAIN if current else MUTED)
        case SortKey.PROJECT:
            style = MUTED if entry.project_id else f"italic {MUTED}"
            return [styles.segment(fit(entry.project_id or "global", width) + gap, style)]
        case SortKey.FILE:
            return [styles.segment(fit_file_name(file, width) + gap, MUTED)]
        case SortKey.UPDATED:
            return [styles.segment(times.age(entry.updated_at).rjust(width) + gap, MUTED)]


def _title_and_context(entry: Entry, file: str) -> tuple[str, str]:
    """Split a mirror's topic, `Section · Parent heading`. Drop a parent that repeats the file."""
    title, _, context = one_line(entry.topic).rpartition(" · ")
    if not (title and entry.origin):
        return one_line(entry.topic), ""
    known_words = f"{file} {entry.project_id or ''} {_FILLER_WORDS}".casefold()
    repeats = file and all(word in known_words for word in _WORDS.findall(context.casefold()))
    return title, "" if repeats else context


def _tags(entry: Entry, width: int, find_hits: HitFinder, styles: ThemeStyles) -> list[Segment]:
    """Draw whole tags while they fit, and a `+` if there are more."""
    segments: list[Segment] = []
    room = width
    for number, (label, style) in enumerate(tag_labels(entry)):
        cells = cell_len(label)
        if number and cells > room:
            return [*segments, styles.segment("+".ljust(room)[:room], MUTED)]
        words = f"{label} " if cells < room else fit(AsStored(label), room)
        segments += highlight(words, find_hits(words), styles[style], styles[HIT])
        room = max(room - cells - 1, 0)
    return [*segments, styles.segment(" " * room)]


def _badges(row: ResultRow, styles: ThemeStyles) -> list[Segment]:
    badges = (
        (row.conflict == "high", "! ", "bold $text-error"),
        (row.conflict == "medium", "! ", "bold $text-warning"),
        (row.entry.pinned, "★ ", "$text-warning"),
        (row.partial, "~ ", MUTED),
    )
    return [styles.segment(mark, style) for shown, mark, style in badges if shown]

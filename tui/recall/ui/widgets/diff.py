"""Entries, their diffs and those of files, as lines for a TextPane."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix

from recall.mend.change import FileChange, path_from
from recall.model import times
from recall.model.entry import Entry
from recall.model.entry_text import distinct_summary
from recall.model.history import EntryState, Revision, changed_fields
from recall.model.text import count, one_line
from recall.ui.widgets.text_pane import (
    BLANK,
    LABEL_WIDTH,
    Line,
    labelled,
    prose,
    rendered,
    split_lines,
)
from recall.ui.widgets.theme_styles import MUTED, PLAIN, Piece, importance_label, tag_labels

ADDED = "$text-success"
REMOVED = "$text-error"
_ACTION_STYLES = {
    "added": ADDED,
    "restored": ADDED,
    "deleted": REMOVED,
    "archived": "$text-warning",
}
_TEXT_FIELDS = ("topic", "summary", "details")
_FIELD_LABELS = {"project_id": "project", "archived_at": "archived", "observed_at": "observed"}
_WORDS = re.compile(r"[A-Za-z0-9_]+|.")
_CONTEXT_LINES = 2
# Comparing takes time with the square of the length; past this, lines are shown as replaced.
_MAX_LINES_COMPARED = 20_000
_MAX_LINES_WORD_BY_WORD = 200


def action_style(action: str) -> str:
    return _ACTION_STYLES.get(action, "$text-primary")


def field_names(fields: Iterable[str]) -> str:
    return ", ".join(_FIELD_LABELS.get(name, name) for name in fields)


def entry_lines(entry: Entry) -> list[Line]:
    day = times.local(entry.updated_at, "%Y-%m-%d")
    labels = [
        importance_label(entry.importance),
        (f"  {one_line(entry.project_id or 'global')}", MUTED),
        (f"  {one_line(entry.agent or 'updated')} {day}", MUTED),
        *((f"  {label}", style) for label, style in tag_labels(entry)),
    ]
    if not distinct_summary(entry):
        return [Line(labels), *rendered(entry.details or "")]
    details = [BLANK, *rendered(entry.details)] if entry.details else []
    return [Line(labels), *rendered(entry.summary), *details]


def revision_lines(revision: Revision) -> list[Line]:
    """Say who did what and when, then show the difference."""
    heading = [
        (one_line(revision.actor.name), f"bold {PLAIN}"),
        (f" {revision.action}", f"bold {action_style(revision.action)}"),
        (f"  {times.local(revision.at)} ({times.age(revision.at)})", MUTED),
    ]
    return [Line(heading), *difference(revision.before, revision.after)]


def difference(before: EntryState | None, after: EntryState | None) -> list[Line]:
    """Compare two states field by field. Without one, all of the other is added or removed."""
    if before and after:
        names: Sequence[str] = changed_fields(before, after)
    else:
        names = (*_TEXT_FIELDS, "tags", "importance", "project_id", "category", "source", "links")
    lines: list[Line] = []
    for name in sorted(names, key=lambda name: name == "details"):
        old, new = _values(before, name), _values(after, name)
        label = field_names([name]).title()
        if name in _TEXT_FIELDS:
            lines += _under_label(label, list(_compare_lines(old, new)))
        elif old != new:
            lines.append(labelled(label, *_compare_items(old, new)))
    return lines or prose("No difference.", MUTED)


def file_lines(change: FileChange, root: Path) -> list[Line]:
    """Name a file, then show the lines that change in it, with their numbers."""
    fate = "  new file" if change.before is None else "  removed" if change.after is None else ""
    lines = [Line([(one_line(path_from(root, change.path)), f"bold {PLAIN}"), (fate, MUTED)])]
    for index, hunk in enumerate(change.hunks()):
        lines += [Line([("⋯", MUTED)], (" " * 7, MUTED))] if index else []
        for old_at, old, new_at, new in hunk:
            same = ((" ", [(line, MUTED)]) for line in old)
            for sign, pieces in same if old == new else _replaced_lines(old, new):
                old_at, new_at = old_at + (sign != "+"), new_at + (sign != "-")
                number = new_at if sign == "+" else old_at
                lines.append(Line(pieces, (f"{number:4} {sign} ", MUTED)))
    return lines if len(lines) > 1 else [*lines, *prose("Only a masked value changes.", MUTED)]


def _values(state: EntryState | None, name: str) -> list[str]:
    """Return a field as lines, or as short items."""
    if state is None:
        return []
    entry = state.entry
    match name:
        case "links":
            return [f"{link.relation_type} #{link.target_id}" for link in state.links]
        case "tags":
            return list(entry.tags)
        case "project_id":
            return [entry.project_id or "global"]
        case "pinned":
            return ["yes" if entry.pinned else "no"]
        case "origin" if entry.origin:
            line = f":{entry.origin.line}" if entry.origin.line else ""
            return [entry.origin.path + line + (" (edited here)" if entry.origin.detached else "")]
    value = getattr(entry, name)
    if not value:
        return []
    return list(split_lines(times.local(value) if name.endswith("_at") else value))


def _compare_items(old: list[str], new: list[str]) -> list[Piece]:
    return [
        *((f"- {one_line(item)}  ", REMOVED) for item in old if item not in new),
        *((f"+ {one_line(item)}  ", ADDED) for item in new if item not in old),
        *((f"{one_line(item)}  ", MUTED) for item in new if item in old),
    ]


def _under_label(label: str, signed: list[tuple[str, Sequence[Piece]]]) -> list[Line]:
    return [
        Line(pieces, (f"{'' if number else label:{LABEL_WIDTH}}{sign} ", MUTED))
        for number, (sign, pieces) in enumerate(signed)
    ]


def _compare_lines(old: list[str], new: list[str]) -> Iterator[tuple[str, Sequence[Piece]]]:
    """Yield each line of the diff with its sign."""
    for same, removed, added in _runs(old, new):
        if same:
            yield from ((" ", [piece]) for piece in _fold_unchanged(same))
        else:
            yield from _replaced_lines(removed, added)


def _replaced_lines(removed: list[str], added: list[str]) -> Iterator[tuple[str, Sequence[Piece]]]:
    if removed and added and len(removed) + len(added) <= _MAX_LINES_WORD_BY_WORD:
        pairs = list(zip_longest(removed, added, fillvalue=""))
        yield from (("-", _emphasise_changes(a, b, REMOVED)) for a, b in pairs[: len(removed)])
        yield from (("+", _emphasise_changes(b, a, ADDED)) for a, b in pairs[: len(added)])
    else:
        yield from (("-", [(line, REMOVED)]) for line in removed)
        yield from (("+", [(line, ADDED)]) for line in added)


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """Yield runs of (unchanged, removed, added) lines, in order."""
    start = Prefix.similarity(old, new)
    end = Postfix.similarity(old[start:], new[start:])
    middles = old[start : len(old) - end], new[start : len(new) - end]
    blocks = [(0, 0, start), (len(old) - end, len(new) - end, end)]
    if min(map(len, middles)) <= _MAX_LINES_COMPARED:
        matching = Levenshtein.opcodes(*middles).as_matching_blocks()
        blocks[1:1] = ((start + same.a, start + same.b, same.size) for same in matching)
    old_at = new_at = 0
    for old_start, new_start, size in blocks:
        yield [], old[old_at:old_start], new[new_at:new_start]
        old_at, new_at = old_start + size, new_start + size
        yield old[old_start:old_at], [], []


def _fold_unchanged(lines: list[str]) -> list[Piece]:
    pieces = [(line, MUTED) for line in lines]
    hidden = len(lines) - 2 * _CONTEXT_LINES
    if hidden > 1:
        gap = f"⋯ {count(hidden, 'unchanged line')}"
        pieces[_CONTEXT_LINES:-_CONTEXT_LINES] = [(gap, f"italic {MUTED}")]
    return pieces


def _emphasise_changes(line: str, other: str, style: str) -> list[Piece]:
    """Emphasise the words that `other` lacks, if the two lines are similar."""
    words, others = _WORDS.findall(line), _WORDS.findall(other)
    if Indel.normalized_similarity(line.split(), other.split()) < 0.3 and line.isascii():
        return [(line, style)]
    emphasis = f"bold underline {style}"
    return [
        ("".join(words[run.src_start : run.src_end]), style if run.tag == "equal" else emphasis)
        for run in Indel.opcodes(words, others)
        if run.tag != "insert"
    ]

"""Reading decision records, in Nygard's form and in MADR's, and a project's log of decisions."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from recall.model.decision_status import NOT_IN_FORCE
from recall.model.entry import Draft, Importance
from recall.model.links import SUPERSEDES
from recall.sources.keywords import words_in
from recall.sources.protocol import Places, Pointer, Problem, Reader, Record, Sample, Source
from recall.sources.readers.notes import MarkdownNote, NoteStyle, link_name, note_records
from recall.text.markdown import lead, sections

_FOLDERS = ("adr", "adrs", "decisions", "decision-records")
_DOCS = ("doc", "docs")
_PACKAGE_FOLDERS = ("packages", "apps", "services", "crates", "libs")
_LOG = re.compile(r"(?:(?:design|architecture)[-_])?decision(?:s|[-_]?log)\.md", re.IGNORECASE)
_TEMPLATE = re.compile(
    r"(?:m?adr|decision|[-_. \dxn])*(?:template|example|sample)"
    r"(?:[-_](?:adr|decision|record|short|full|minimal))*",
    re.IGNORECASE,
)
_BLANK = re.compile(r"\[[^\[\]]*\]|\{.*\}")
_NOT_A_RECORD = re.compile(r"readme|index|(?:adr|\d+)?[-_]?template", re.IGNORECASE)
_NUMBER = re.compile(r"(?:adr[-_ ]?)?0*(\d{1,6})\b", re.IGNORECASE)
_FIELD = r"(?im)^[-* ]{{0,6}}{}\**:\** *(\S.*)"
# The other record goes by its number, or by its file's name if that starts with a day.
_SUCCESSION = re.compile(
    r"supers?[sc]?ede(s|d)(?: by)?\b"
    r"(?:[ :*]{0,4}\[[^\]\n]{0,200}\]\((?:\./)?(\d{4}-?\d\d-?\d\d[^()\s]*\.md)\)"
    r"|[^\d\n]{0,12}0*(\d{1,6})\b)",
    re.IGNORECASE,
)


class DecisionRecords(Reader):
    tool = "adr"
    title = "Decision records"

    def discover(self, places: Places) -> Iterator[Source]:
        for project, root in list(places.checkouts.items()):
            packages = (path for name in _PACKAGE_FOLDERS for path in _inside(root / name))
            for path in (path for top in (root, *packages) for path in _places_in(top)):
                yield Source(self.tool, path, project, root, in_project=True)

    def read(self, file: Path, source: Source, places: Places) -> Iterator[Record | Problem]:
        if _NOT_A_RECORD.fullmatch(file.stem):
            return
        note = MarkdownNote.read(file, source)
        if file == source.path and _LOG.fullmatch(file.name):
            yield from note_records(note, NoteStyle("decision", split_over=0))
            return
        for item in note_records(note, NoteStyle("decision", split_over=sys.maxsize)):
            yield item if isinstance(item, Problem) else _as_decision(item, note, places)

    def recognizes(self, sample: Sample) -> bool:
        titles = {section.title.lower() for section in sections(sample.head)}
        return {"status", "decision"} <= titles or "decision outcome" in titles


def _inside(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder))]  # noqa: PTH208
    except OSError:
        return []


def _places_in(root: Path) -> Iterator[Path]:
    """Yield the folders of records and the logs: at the top, in docs/ or one folder below that."""
    top = _inside(root)
    in_docs = [path for docs in top if docs.name.lower() in _DOCS for path in _inside(docs)]
    others = (path for path in in_docs if not path.suffix and path.name.lower() not in _FOLDERS)
    for path in (*top, *in_docs, *(path for folder in others for path in _inside(folder))):
        if path.name.lower() in _FOLDERS or _LOG.fullmatch(path.name):
            yield path


def _as_decision(record: Record, note: MarkdownNote, places: Places) -> Record:
    """Give a record its decision as summary, its status, its date and what it supersedes."""
    # Their patterns are slow to compile, and most syncs read no record.
    from recall.text.decision_words import date_in_name, is_period
    from recall.text.decisions import record_fields

    parts = {section.title.lower(): section.text for section in sections(note.document.body)}
    status_text = note.front.text("status") or parts.get("status") or _field(note, "status")
    status = lead(status_text).lower()
    decided = lead(parts.get("decision outcome") or parts.get("decision") or "")
    summary = note.front.text("description", "summary") or decided or record.draft.summary
    draft = replace(record.draft, summary=summary)
    number = _NUMBER.match(note.file.stem.replace("_", "-"))
    # Its decision must not reach an agent as if it held.
    if status.startswith(NOT_IN_FORCE):
        word = re.split(r"\W", status)[0].capitalize()
        draft = replace(draft, summary=f"{word}: {summary}", importance=Importance.TACTICAL)
    is_alien = not number and _names_nothing_here(draft, note.source, places)
    is_unfilled = not number and _BLANK.fullmatch(_field(note, "deciders").strip())
    # A real note may name nothing either, but only a sample has the form and no number or day.
    is_sample = is_alien and status and not date_in_name(note.file.stem)
    if _TEMPLATE.fullmatch(note.file.stem) or is_unfilled or is_sample:
        draft = replace(draft, category="sample", importance=Importance.TACTICAL)
    elif is_alien:
        draft = replace(draft, importance=Importance.TACTICAL)
    date, status_in_text = record_fields(note.document.body)
    if date and not is_period(date):
        draft = replace(draft, created_at=date, observed_at=date)
    if status and not status_in_text:  # it is in the front matter, which no entry keeps
        draft = replace(draft, details=f"{draft.details or summary}\n\nStatus: {status}")
    successions = "\n".join((status_text, _labelled(note, "supersedes", "superseded by")))
    pointers = tuple(
        Pointer(SUPERSEDES, link_name(file) or f"adr {number}", incoming=tense.lower() == "d")
        for tense, file, number in _SUCCESSION.findall(successions)
    )
    # A link that names the successor is that same relation, not a second one.
    taken = {pointer.name for pointer in pointers}
    others = tuple(
        pointer
        for pointer in record.pointers
        if pointer.name not in taken
        and not ((named := _NUMBER.match(pointer.name)) and f"adr {named[1]}" in taken)
    )
    names = record.names + ((f"adr {number[1]}",) if number else ())
    return replace(record, draft=draft, names=names, pointers=pointers + others)


def _names_nothing_here(draft: Draft, source: Source, places: Places) -> bool:
    """Tell whether a record names no file, folder or dependency of the project that it lies in."""
    if source.anchor is None or not source.in_project:
        return False
    names = places.names_in(source.anchor)
    decided = words_in(f"{draft.topic} {draft.summary}")
    return bool(names.dependencies) and not (
        names.are_named_in(draft.details or "")
        or any(word in names.dependencies or word in names.modules for word in decided)
    )


def _field(note: MarkdownNote, name: str) -> str:
    """Read a line such as `Date: 2026-03-01` or `* **Status:** accepted`."""
    found = re.search(_FIELD.format(name), note.document.body)
    return found[1] if found else ""


def _labelled(note: MarkdownNote, *names: str) -> str:
    return "\n".join(
        f"{name} {note.front.text(name, name.replace(' ', '-')) or _field(note, name)}"
        for name in names
    )

"""Hold what an answer cites against the code, with the rules of `recall check`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from recall.ask.statements import Statement
from recall.check.project_state import ProjectState
from recall.check.run import check_entries
from recall.model import times
from recall.model.conflict import Conflict, ConflictKind, ConflictType, worst_first
from recall.model.entry import Entry, Origin
from recall.model.passage import Passage, PassageKind
from recall.store import conflicts as findings
from recall.store.connection import Database
from recall.text.markdown import plain
from recall.text.overlap import normalized


class AnswerChecker:
    """Checks within the reader's budget, and adds what the last full check left open."""

    def __init__(self, db: Database, project: ProjectState | None, name: str | None) -> None:
        self._db, self._project, self._name = db, project, name

    def of_statements(self, statements: Sequence[Statement]) -> list[Conflict]:
        unsaved = [
            self._as_entry(each.path, each.line, each.mtime, each.headings, each.claim)
            for each in dict.fromkeys(statements)
            if not each.entry
        ]
        return self._check([each.entry for each in statements if each.entry], unsaved)

    def of_passages(self, passages: Sequence[Passage]) -> list[list[Conflict]]:
        """List each passage's conflicts. Commits and conversations tell of their day: none."""
        unsaved = [
            self._as_entry(p.place, p.line, p.moment, [*p.above.split("\n"), p.title], p.text)
            for p in passages
            if p.is_in_file and not p.entry and p.kind is not PassageKind.MANIFEST
        ]
        found = self._check([each.entry for each in passages if each.entry], unsaved)
        return [[_placed(c, each) for c in found if _is_about(c, each)] for each in passages]

    def _check(self, stored: Sequence[Entry], unsaved: Sequence[Entry]) -> list[Conflict]:
        by_id = {entry.id: entry for entry in stored}
        found = [each for entry_id in by_id for each in findings.for_entry(self._db, entry_id)]
        found += check_entries([*by_id.values(), *unsaved], self._project, self._db)
        return sorted({(c.entry_id, c.key): c for c in found}.values(), key=worst_first)

    def _as_entry(
        self, path: str, line: int, time: datetime, headings: Sequence[str], text: str
    ) -> Entry:
        """Wrap a text for the check. The topic has every heading, since "Roadmap" marks a plan."""
        assert self._project
        heading = " › ".join(filter(None, headings)) or Path(path).stem
        return Entry(
            id=0,
            topic=heading,
            summary=text,
            project_id=self._name,
            category="focus" if "focus" in heading.casefold() else None,
            origin=Origin("memory-bank", str(self._project.root / path), line),
            created_at=times.to_stamp(time),
            updated_at=times.to_stamp(time),
        )


def _is_about(conflict: Conflict, passage: Passage) -> bool:
    """Tell whether a conflict concerns words that the passage shows."""
    is_contradiction = conflict.kind is ConflictKind.CONTRADICTION
    if passage.entry is None:
        # Docs repeat each other and leave things vague, and neither makes them wrong.
        is_note = passage.kind is PassageKind.MEMORY and conflict.kind is not ConflictKind.DUPLICATE
        matters = is_note or conflict.type is ConflictType.STALE
        return matters and conflict.entry_id is None and conflict.memory_path == passage.location
    if is_contradiction and conflict.other_id == passage.entry.id:
        return True
    said = normalized(plain(conflict.memory_says.strip("…")))
    is_named = bool(conflict.name) and conflict.name in passage.whole
    is_shown = is_named or said in normalized(plain(passage.whole))
    return conflict.entry_id == passage.entry.id and is_shown


def _placed(conflict: Conflict, passage: Passage) -> Conflict:
    """Move an unsaved passage's conflict from its first line to the line that has the name."""
    before, name, _ = passage.text.partition(conflict.name or "\0")
    if passage.entry or not name or "\n…\n" in before:
        return conflict
    line = passage.line + before.count("\n")
    return replace(conflict, memory_path=f"{passage.place}:{line}")

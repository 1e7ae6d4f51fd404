"""Hold what an answer cites against the code, with the rules of `recall check`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from recall.ask.statements import Statement
from recall.check.project_state import ProjectState
from recall.check.run import check_entries
from recall.model import times
from recall.model.conflict import Conflict, ConflictKind, ConflictType, worst_first
from recall.model.entry import Entry, Origin
from recall.model.passage import Passage, PassageKind, moment_of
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
            self._as_entry(each.path, each.line, each.time, each.headings, each.claim)
            for each in dict.fromkeys(statements)
            if not each.entry
        ]
        return self._check([each.entry for each in statements if each.entry], unsaved)

    def of_passages(self, passages: Sequence[Passage], answers_today: bool) -> list[list[Conflict]]:
        """List each passage's conflicts. Commits and conversations tell of their day: none.

        So does a log or a report, unless it comes first and so `answers_today`.
        """
        unsaved = [
            self._as_entry(p.place, p.line, p.time, [*p.above.split("\n"), p.title], p.text)
            for p in passages
            if p.is_in_file and not p.entry and p.kind is not PassageKind.MANIFEST
        ]
        found = self._check([each.entry for each in passages if each.entry], unsaved)
        of_each = [[_placed(c, each) for c in found if _is_about(c, each)] for each in passages]
        if answers_today and not of_each[0]:
            of_each[0] = self._as_if_current(passages[0])
        return of_each

    def _as_if_current(self, passage: Passage) -> list[Conflict]:
        """Check a record's words without the name and the headings that mark it as past."""
        if passage.kind is not PassageKind.RECORD or not (self._project and passage.is_in_file):
            return []
        found = self._check([], [self._as_entry("answer.md", 1, passage.time, [], passage.text)])
        return [
            _placed(replace(each, memory_path=passage.location), passage._replace(entry=None))
            for each in found
            if each.type is ConflictType.STALE
        ]

    def _check(self, stored: Sequence[Entry], unsaved: Sequence[Entry]) -> list[Conflict]:
        by_id = {entry.id: entry for entry in stored}
        found = [each for entry_id in by_id for each in findings.for_entry(self._db, entry_id)]
        found += check_entries([*by_id.values(), *unsaved], self._project, self._db)
        return sorted({(c.entry_id, c.key): c for c in found}.values(), key=worst_first)

    def _as_entry(
        self, path: str, line: int, time: int, headings: Sequence[str], text: str
    ) -> Entry:
        """Wrap a text for the check. The topic has every heading, since "Roadmap" marks a plan."""
        assert self._project
        heading = " › ".join(filter(None, headings)) or Path(path).stem
        stamp = times.to_stamp(moment_of(time))
        return Entry(
            id=0,
            topic=heading,
            summary=text,
            project_id=self._name,
            category="focus" if "focus" in heading.casefold() else None,
            origin=Origin("memory-bank", str(self._project.root / path), line),
            created_at=stamp,
            updated_at=stamp,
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

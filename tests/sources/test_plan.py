"""The planner needs no store: plain values go in, and a list of changes comes out."""

from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

from recall.model.entry import Draft, Entry
from recall.sources.protocol import Record, Source
from recall.sources.sync.changes import AddMirror, MoveEntry, SaveMirror, UpdateEntry
from recall.sources.sync.match import MissingMatch, RecordMatch
from recall.sources.sync.plan import plan
from recall.sources.sync.read import IdentitySet, MissingRecord, ResolvedFile, identify
from recall.sources.sync.report import SyncEffect

NOW = "2026-03-01 12:00:00"
PATH = Path("/shop/CLAUDE.md")


def found(summary, line=1):
    file = ResolvedFile(Source("claude-md", PATH), "source", PATH, str(PATH))
    record = Record("tests", Draft(topic="Tests", summary=summary), line)
    with closing(IdentitySet()) as seen:
        return next(identify([record], file, seen))


def stored(summary):
    added, _ = plan([RecordMatch(found(summary), None, None)], NOW)
    fields = asdict(added.draft) | {"origin": added.draft.origin}
    return added.row._replace(entry_id=7), Entry(id=7, **fields)


def test_a_new_record_is_added():
    added, effect = plan([RecordMatch(found("Use pytest."), None, None)], NOW)
    assert (type(added), added.draft.summary, effect) == (AddMirror, "Use pytest.", "added")


def test_a_changed_record_updates_its_entry_and_moves_its_line():
    changes = plan([RecordMatch(found("Use tox.", line=5), *stored("Use pytest."))], NOW)
    assert (changes[0].entry_id, changes[0].fields["summary"]) == (7, "Use tox.")
    assert MoveEntry(7, 5) in changes
    assert changes[-1] is SyncEffect.UPDATED


def test_an_entry_that_was_edited_here_is_neither_updated_nor_archived():
    row, entry = stored("Use pytest.")
    edited = replace(entry, origin=replace(entry.origin, detached=True))
    missing = MissingRecord(row.identity, row.file)
    matches = [RecordMatch(found("Use tox."), row, edited), MissingMatch(missing, row, edited)]
    assert [type(change) for change in plan(matches, NOW)] == [SaveMirror, SyncEffect, SaveMirror]


def test_the_entry_of_a_missing_record_is_archived():
    row, entry = stored("Use pytest.")
    changes = plan([MissingMatch(MissingRecord(row.identity, row.file), row, entry)], NOW)
    assert changes[:2] == [UpdateEntry(7, {"archived_at": NOW}), SyncEffect.ARCHIVED]

"""Taking sources through the stages of a sync: read, match, plan, apply. Import comes here too.

Findings flow through in chunks, so memory stays bounded. Files are read without the write lock.
Matching, planning and applying a batch share one transaction, so no other writer comes between.
"""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from functools import lru_cache, partial
from typing import Any

from recall.model import times
from recall.model.history import SYNC
from recall.model.progress import Progress
from recall.sources.protocol import Places, Problem, Source
from recall.sources.sync import discovery
from recall.sources.sync.apply import apply
from recall.sources.sync.batches import BatchWriter
from recall.sources.sync.derive import Deriver
from recall.sources.sync.follow import Follower
from recall.sources.sync.linking import update_links
from recall.sources.sync.match import MatchRules, match
from recall.sources.sync.plan import plan
from recall.sources.sync.read import (
    FileGone,
    FileRead,
    Finding,
    FoundEntry,
    FoundRecord,
    SourceScan,
    is_fully_read,
    read_source,
    records_of,
    scan_source,
)
from recall.sources.sync.report import (
    SourceOutcome,
    SyncEffect,
    SyncReport,
    SyncState,
    stored_problems,
)
from recall.store import entries, mirrors, sources
from recall.store.connection import Database
from recall.store.sources import SourceRow
from recall.store.turns import chunks

# Sizes are in characters. A chunk is what is read ahead: so few notes that they are all still
# parsed when they are outlined. A batch is written without looking at the clock.
_CHUNK_SIZE = 400_000
_BATCH_SIZE = 60_000
_RECORD_SIZE = 2_000  # writing any record takes about as long as this much text
_ROW_SIZE = 100  # and a tag, a name or a link as long as this
_OUT_OF_REACH = (
    "is missing or not mounted, so its entries stay as they are; "
    "if it is gone for good, run 'recall sync --skip PATH'"
)


def sync_sources(
    db: Database,
    places: Places,
    chosen: Sequence[Source],
    everything: Sequence[Source],
    progress: Progress | None = None,
) -> SyncReport:
    """Sync those of `chosen` that are accepted. A source inside another keeps its own files."""
    rows, progress = sources.known(db), progress or Progress()
    others = {str(s.path) for s in everything if s.tool != "shared" and not s.aside}
    ids = {source: discovery.source_id(source) for source in chosen}
    accepted = {s: row for s in chosen if (row := rows.get(ids[s])) and row.accepted}
    scans = {s: scan_source(db, s, row, others) for s, row in accepted.items() if not s.aside}
    progress.report(0, sum(sum(scan.changed.values()) for scan in scans.values()))
    writer, report = BatchWriter(db, SYNC, progress), SyncReport()
    deriver = Deriver(writer, places, (source.path for source in everything))
    follower = Follower(writer, places)
    follower.follow_sources(list(scans.values()), (ids[s] for s in accepted if s.aside))
    for source in chosen:
        if source in scans:
            outcome = _sync_source(writer, scans[source], places, follower, deriver)
        elif source in accepted:
            outcome = _withdraw_source(writer, source, accepted[source])
        else:
            outcome = SourceOutcome(source, SyncState.SKIPPED)
        outcome.entries = discovery.entry_count(db, source)
        report.outcomes.append(outcome)
    follower.finish()
    deriver.finish()
    return report


def _sync_source(
    writer: BatchWriter, scan: SourceScan, places: Places, follower: Follower, deriver: Deriver
) -> SourceOutcome:
    """Bring one source's entries up to date, and record how that went."""
    db, row, outcome = writer.db, scan.row, SourceOutcome(scan.source)
    if scan.volume is None:
        outcome.state = SyncState.UNREACHABLE
        outcome.note(Problem(str(scan.source.path), None, _OUT_OF_REACH))
        _save_result(db, row, outcome, signature="")
        return outcome
    outcome.problems = stored_problems(row)
    if scan.is_current:
        return outcome

    started, unread = time.monotonic(), scan.listing.files.keys() - scan.changed.keys()
    outcome.problems = [p for p in outcome.problems if p.path in unread] + scan.listing.problems
    read = read_source(
        db, scan, places, writer.progress, follower.read_ahead, follower.purged.screen
    )
    store_findings(
        writer, _skip_unchanged(db, read, outcome), row.id, MatchRules(), outcome, deriver
    )
    _save_result(
        db,
        row,
        outcome,
        signature=scan.signature if is_fully_read(db, scan) else "",
        volume=scan.volume,
        synced_at=times.now(),
        seconds=time.monotonic() - started,
    )
    return outcome


def _withdraw_source(writer: BatchWriter, source: Source, row: SourceRow) -> SourceOutcome:
    """Archive the entries of a source that is set aside, except for those that are pinned."""
    db, outcome = writer.db, SourceOutcome(source)

    def findings() -> Iterator[Finding]:
        for file in sources.files(db, row.id).values():
            for missing in records_of(db, row.id, file.file):
                mirror = mirrors.find(db, missing.identity)
                entry = entries.find(db, mirror.entry_id) if mirror else None
                if not (entry and entry.pinned):
                    yield missing
            yield FileGone(file.path)

    store_findings(writer, findings(), row.id, MatchRules(), outcome)
    _save_result(db, row, outcome, signature="")
    return outcome


def store_findings(
    writer: BatchWriter,
    findings: Iterable[Finding | Problem],
    source_id: str,
    rules: MatchRules,
    outcome: SourceOutcome,
    deriver: Deriver | None = None,
) -> None:
    """Match, plan and apply what was read, then update the links. Count it all in `outcome`."""
    imported = lru_cache(1)(partial(mirrors.imported_entries, writer.db))

    def write(batch: list[Finding]) -> None:
        while batch:
            matches = match(writer.db, batch, rules, imported)
            changes = plan(matches, times.now())
            apply(writer, changes, source_id, outcome)
            batch = batch[len(matches) :]

    has_uids = outcome.source.tool == "shared"
    for chunk in chunks(_note_problems(findings, outcome), _CHUNK_SIZE, _size):
        has_uids |= any(isinstance(found, FoundEntry) for found in chunk)
        writer.write(chunks(chunk, _BATCH_SIZE, _size), write)
        if deriver:
            deriver.outline_new([f.real_path for f in chunk if isinstance(f, FileRead)])
    update_links(writer, source_id, outcome, has_uids)


def _skip_unchanged(
    db: Database, findings: Iterable[Finding | Problem], outcome: SourceOutcome
) -> Iterator[Finding | Problem]:
    """Count and drop the records that are as the last sync left them: they need no write lock."""
    for found in findings:
        if isinstance(found, FoundRecord):
            old = mirrors.find(db, found.row.identity)
            if old and (old.version, old.line) == (found.row.version, found.row.line):
                outcome.effects[SyncEffect.UNCHANGED] += 1
                continue
        yield found


def _save_result(db: Database, old: SourceRow, outcome: SourceOutcome, **fields: Any) -> None:
    problems = json.dumps([astuple(problem)[:3] for problem in outcome.problems])
    row = old._replace(place=discovery.dump_source(outcome.source), problems=problems, **fields)
    if row != old:
        sources.save_sync_result(db, row)


def _note_problems(items: Iterable[Finding | Problem], outcome: SourceOutcome) -> Iterator[Finding]:
    for item in items:
        if isinstance(item, Problem):
            outcome.note(item)
        else:
            yield item


def _size(found: Finding) -> int:
    if isinstance(found, FoundRecord):
        draft, rows = found.record.draft, len(found.record.names) + len(found.record.pointers)
    elif isinstance(found, FoundEntry):
        draft, rows = found.portable.draft, len(found.portable.links)
    else:
        return _ROW_SIZE if isinstance(found, FileRead | FileGone) else _RECORD_SIZE
    text = len(draft.summary) + len(draft.details or "")
    return _RECORD_SIZE + text + _ROW_SIZE * (rows + len(draft.tags))

"""The traces of purged notes, by which sync keeps their text out wherever it turns up."""

from collections.abc import Iterable
from typing import NamedTuple

from recall.model.secrets import mask
from recall.store import history, metadata, mirrors
from recall.store.connection import Database
from recall.store.mirrors import Mirror
from recall.text.likeness import pairs_of, whole_text, words_of
from recall.text.traces import Trace, sentences_in

# An older branch brings back an older text.
_REVISIONS_TRACED = 20
_HELD = """
    SELECT 1 FROM recall_entries r CROSS JOIN memory_entries e ON e.id = r.id
    WHERE r.project = ?1 AND origin_path IS NOT NULL AND (
        instr(coalesce(details, summary), ?2) OR EXISTS (
            SELECT 1 FROM recall_revisions v WHERE v.entry_id = r.id AND instr(
                coalesce(json_extract(before, '$.details'), json_extract(before, '$.summary')), ?2
            )
        )
    ) LIMIT 1
"""


class PurgedText(NamedTuple):
    """A row of recall_traces; the schema explains its columns."""

    entry_id: int
    source: str
    file: str
    identity: str
    changes: int
    tiles: bytes
    blur: bytes


def every(db: Database) -> list[PurgedText]:
    return [PurgedText(*row) for row in db.rows("SELECT * FROM recall_traces")]


def is_purged(db: Database, entry_id: int) -> bool:
    return bool(db.value("SELECT 1 FROM recall_purged WHERE entry_id = ?", entry_id))


def is_traced(db: Database, entry_id: int) -> bool:
    return bool(db.value("SELECT 1 FROM recall_traces WHERE entry_id = ?", entry_id))


def save(db: Database, row: Mirror, texts: Iterable[str]) -> None:
    place = (row.entry_id, row.source, row.file, row.identity, metadata.last_change(db))
    found = {Trace.of(mask(text).text) for text in texts}
    sql = "INSERT OR IGNORE INTO recall_traces VALUES (?, ?, ?, ?, ?, ?, ?)"
    db.executemany(sql, [(*place, *trace) for trace in found])


def keep(db: Database, entry_id: int) -> None:
    """Trace what a note has said in an entry, which is deleted and is about to lose its history."""
    if not (row := mirrors.of_entry(db, entry_id)):
        return
    revisions = history.revisions(db, entry_id, _REVISIONS_TRACED)
    states = (revision.before.entry for revision in revisions if revision.before)
    notes = [state for state in states if state.origin and state.origin.is_note]
    texts = list(dict.fromkeys(whole_text(state.summary, state.details) for state in notes))
    # What was split off from an earlier text is another entry's, which may have edited it since.
    earlier = {each for text in texts[1:] for each in sentences_in(text) if each not in texts[0]}
    others = {each for each in earlier if db.value(_HELD, notes[0].project_id or "", each.strip())}
    pairs = {pair for each in others for pair in pairs_of(words_of(each))}
    others |= {each for each in earlier if _is_mostly(each, pairs)}  # their earlier wordings
    own = ("\n".join(each for each in sentences_in(text) if each not in others) for text in texts)
    save(db, row, own)


def _is_mostly(sentence: str, pairs: set[str]) -> bool:
    words = words_of(sentence)
    return 2 * len(pairs.intersection(pairs_of(words))) > len(words)

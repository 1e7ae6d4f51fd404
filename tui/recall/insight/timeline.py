"""List decisions in the order they were taken, and what the store holds about one file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from recall.insight.events import DatedBy, Event, History, Kind, newest_first
from recall.insight.note_decisions import note_decisions, place_of
from recall.model.entry import Entry
from recall.model.graph import Node
from recall.model.links import SUPERSEDES
from recall.model.view import Filters
from recall.store import decisions, entries, graph, outlines
from recall.store.connection import Database


def timeline(db: Database, filters: Filters, limit: int) -> History:
    """Return the newest decisions."""
    noted = [event for event in note_decisions(db, filters) if event.at >= (filters.since or "")]
    with db.snapshot():
        dated = decisions.outside_notes(db, filters)
        dates = dict(dated[:limit])
        found = entries.many(db, list(dates), details_limit=0)
        own = [_of_entry(Kind.DECISION, entry, dates[entry.id]) for entry in found]
        newest = _with_links(db, newest_first([*own, *noted])[:limit])
    return History(newest, len(dated) + len(noted))


def memories_about(db: Database, filters: Filters) -> list[Event]:
    """List the decisions that pass the filters, and the other entries that do, without twins."""
    ids = decisions.listed(db, filters)
    decided = timeline(db, replace(filters, since=None), 2**31).events
    twins, passing = outlines.twins(db), set(ids)
    told = {each for event in decided for each in (event.subject.id, *event.parts)}
    rest = [each for each in ids if each not in told and twins.get(each) not in passing]
    memories = [
        _of_entry(Kind.MEMORY, entry, entry.observed_at or entry.created_at)
        for entry in entries.many(db, rest, details_limit=0)
    ]
    events = [*decided, *_with_links(db, memories)]
    return [event for event in events if event.at >= (filters.since or "")]


def _of_entry(kind: Kind, entry: Entry, at: str) -> Event:
    if entry.observed_at:
        source = DatedBy.TEXT
    elif entry.origin and entry.origin.is_note:
        source = DatedBy.GIT if entry.found_at else DatedBy.FILE
    else:
        source = DatedBy.STORE
    return Event(kind, entry, entry.topic, entry.summary, at, source, place=place_of(entry))


def _with_links(db: Database, events: Sequence[Event]) -> list[Event]:
    links = graph.links_touching(db, list({event.entry.id for event in events if event.entry}))
    pairs = [(n.source_id, n.target_id) for n in links if n.relation_type == SUPERSEDES]
    nodes = graph.nodes(db, {end for pair in pairs for end in pair})
    older: dict[object, tuple[Node, ...]] = defaultdict(tuple)
    newer: dict[object, tuple[Node, ...]] = defaultdict(tuple)
    for successor, superseded in pairs:
        older[successor] += (nodes[superseded],)
        newer[superseded] += (nodes[successor],)
    return [
        replace(event, supersedes=older[event.subject.id], superseded_by=newer[event.subject.id])
        for event in events
    ]

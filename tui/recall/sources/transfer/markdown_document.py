"""Exporting entries as one Markdown text, for people to read."""

from collections.abc import Iterable, Iterator

from recall.model.entry import Entry
from recall.model.entry_text import render_entry
from recall.model.text import escape_controls
from recall.store.connection import Database


def document_chunks(_db: Database, chosen: Iterable[Entry]) -> Iterator[str]:
    yield "# Memory\n"
    for entry in chosen:
        yield f"\n{escape_controls(render_entry(entry)).rstrip()}\n"

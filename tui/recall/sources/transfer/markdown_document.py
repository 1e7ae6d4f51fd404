"""Exporting entries as one Markdown text, for people to read."""

from collections.abc import Iterable, Iterator

from recall.model.entry import Entry
from recall.model.entry_text import render_entry
from recall.model.gates import outgoing
from recall.model.text import escape_controls
from recall.store.connection import Database
from recall.text.markdown_writing import self_contained, with_fence_closed


def document_chunks(_db: Database, chosen: Iterable[Entry]) -> Iterator[str]:
    yield "# Memory\n"
    for entry in chosen:
        text = escape_controls(outgoing(render_entry(entry, prepare=with_fence_closed)))
        yield f"\n{self_contained(text.rstrip())}\n"

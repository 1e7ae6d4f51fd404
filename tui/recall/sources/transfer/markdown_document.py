"""Exporting entries as one Markdown text, for people to read."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from recall.model.entry import Entry
from recall.model.entry_text import render_entry
from recall.model.gates import outgoing
from recall.model.text import escape_controls
from recall.store import projects
from recall.store.connection import Database
from recall.text.markdown_writing import self_contained, with_fence_closed


def document_chunks(db: Database, chosen: Iterable[Entry]) -> Iterator[str]:
    yield "# Memory\n"
    checkouts = projects.checkouts(db)
    for entry in chosen:
        shown = replace(entry, source=_portable_source(entry, checkouts))
        text = escape_controls(outgoing(render_entry(shown, prepare=with_fence_closed)))
        yield f"\n{self_contained(text.rstrip())}\n"


def _portable_source(entry: Entry, checkouts: Mapping[str, Path]) -> str | None:
    """Name a file from its project's root, and a mirror from elsewhere by its tool alone."""
    root, origin = checkouts.get(entry.project_id or ""), entry.origin
    if origin and not (root and Path(origin.path).is_relative_to(root)):
        return origin.tool
    source = entry.source or ""
    source = source.replace(f"{root}{os.sep}", "") if root else source
    return source.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")

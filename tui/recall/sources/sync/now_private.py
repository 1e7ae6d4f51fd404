"""Finding the entries that were mirrored before their text stood in a `<private>` block."""

import re
from collections.abc import Container
from pathlib import Path

from recall.model.private_blocks import private_spans, without_private
from recall.model.secrets import mask
from recall.sources.protocol import Problem, Unreadable
from recall.sources.readers.files import read_text
from recall.store import entries, mirrors
from recall.store.connection import Database
from recall.text.likeness import whole_text


def now_private(db: Database, path: Path, file_id: str, present: Container[str]) -> Problem | None:
    """Name the entries that have lost their sections to a block, and would only be archived.

    They are not erased unasked, since a block may have been left unclosed by mistake.
    """
    rows = [r for r in mirrors.of_note(db, file_id, gone_too=True) if r.identity not in present]
    try:
        text = read_text(path) if rows else ""
    except (OSError, Unreadable):
        return None
    blocks = "\n".join(text[start:end] for start, end, _ in private_spans(text))
    if not (hidden := _lines(blocks) - _lines(without_private(text))):
        return None
    found = filter(None, (entries.find(db, row.entry_id) for row in rows))
    ids = sorted({e.id for e in found if hidden & _lines(whole_text(e.summary, e.details))})
    advice = f"'recall purge {' '.join(map(str, ids))}' erases it"
    message = f"some of its private text was stored earlier: {advice}"
    return Problem(str(path), None, message) if ids else None


def _lines(text: str) -> set[str]:
    lines = mask(re.sub("(?i)</?private>", "\n", text)).text.split("\n")
    return {line.strip() for line in lines if re.search(r"\w", line) and "```" not in line}

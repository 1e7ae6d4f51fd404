"""The released program, taken from this repository's history, and what an upgrade must keep."""

import io
import sqlite3
import subprocess
import tarfile
from contextlib import closing

from tests.support import ROOT

COMMIT = "03483c7291e0df80229b10a38271b3860418e831"
_MARKS = """
    SELECT 'entry', id, uid, '' FROM recall_rows WHERE archived_at IS NULL
    UNION SELECT 'pin', id, '', '' FROM recall_entries WHERE pinned
    UNION SELECT 'tag', entry_id, name, '' FROM memory_entry_tags
        JOIN memory_tags t ON t.id = tag_id
    UNION SELECT 'link', source_id, target_id, relation_type FROM recall_all_links
"""


def unpack(folder, commit=COMMIT):
    """Return the environment that runs the release, or None where the history lacks it."""
    done = subprocess.run(["git", "archive", commit, "tui"], cwd=ROOT, capture_output=True)
    if done.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return {"PYTHONPATH": str(folder / "tui")}


def marks(store):
    """Return every active entry, pin, tag and link."""
    with closing(sqlite3.connect(store)) as db:
        return set(db.execute(_MARKS))

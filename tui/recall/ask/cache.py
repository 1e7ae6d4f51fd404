"""Keep a project's passages in a cache, so that only what has changed is read again."""

import hashlib
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import filterfalse, islice
from pathlib import Path
from typing import TypeVar

from recall import __version__
from recall.ask import project_texts
from recall.codebase.files import ProjectReader
from recall.model.errors import StoreBusy, StoreError
from recall.model.passage import Passage
from recall.model.progress import Progress
from recall.search.indexer import index_batch
from recall.store import index, passage_cache
from recall.store.connection import Database, translate_errors
from recall.store.passage_cache import Source
from recall.system.config import passages_dir

T = TypeVar("T")
_Test = Callable[[Passage], bool]

_FORMAT = 11  # raise it when passages are split, masked or indexed in another way
_VERSION = zlib.crc32(f"{__version__} {_FORMAT}".encode()) // 2 + 1
_HEAD = "HEAD"  # the source whose stamp says which history has been read
_BATCH = 300
_KEPT_SECONDS = 60 * 86_400
# Garbled bytes that SQLite lets through fail in the code that decodes them.
_DAMAGE = (StoreError, sqlite3.Error, ValueError, IndexError, TypeError, KeyError)


def cache_path(root: Path) -> Path:
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
    return passages_dir() / f"{name}.db"


def with_passages(
    root: Path | None,
    files: Sequence[str],
    is_purged: _Test,
    progress: Progress,
    use: Callable[[Database], T],
) -> T:
    """Bring the project's cache up to date and call `use` on it.

    A damaged or outdated file is made anew. Where none can be written, one in memory stands in.
    """

    def attempt(path: Path | None) -> T:
        with translate_errors(path or Path()), closing(passage_cache.connect(path, _VERSION)) as db:
            if root:
                _update(db, root, files, is_purged, progress)
            return use(db)

    if root:
        path = cache_path(root)
        if not os.path.lexists(path):
            _delete_unused(path.parent)
        with suppress(OSError, *_DAMAGE):
            try:
                return attempt(path)
            except StoreBusy:
                raise
            except _DAMAGE:
                path.unlink()
                return attempt(path)
    return attempt(None)


def try_cache(root: Path, use: Callable[[Database], T]) -> T | None:
    """Call `use` on the project's cache as it is. Return None if that cannot be used."""
    path = cache_path(root)
    with suppress(OSError, *_DAMAGE), closing(passage_cache.connect(path, _VERSION)) as cache:
        return use(cache)
    return None


def _delete_unused(folder: Path) -> None:
    """Delete the caches that have not changed for two months, as those of deleted projects."""
    with suppress(OSError):
        for file in folder.glob("*.db"):
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()


def _update(
    cache: Database, root: Path, files: Sequence[str], is_purged: _Test, progress: Progress
) -> None:
    _update_files(cache, root, files, is_purged, progress)
    _update_commits(cache, root, progress)
    if index.state(cache).has_pending:
        passage_cache.reset_index_if_mostly_outdated(cache)
        progress.begin("Indexing passages")
        total = index.pending_count(cache)
        while index_batch(cache, None, passage_cache.read_pending):
            progress.report(max(total - index.pending_count(cache), 0), total)


def _update_files(
    cache: Database, root: Path, files: Sequence[str], is_purged: _Test, progress: Progress
) -> None:
    known, found = passage_cache.stamps(cache, of_commits=False), {}
    for path in files:
        with suppress(OSError):
            status = os.stat(f"{root}/{path}")  # noqa: PTH116 (thousands of Paths are slow)
            found[path] = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
    passage_cache.forget(cache, False, [path for path in known if path not in found])
    changed = [path for path, stamp in found.items() if known.get(path) != stamp]
    reader = ProjectReader(root, max_bytes=project_texts.MAX_DOC_BYTES)

    def read(path: str) -> Source:
        text, modified = reader.read_and_forget(path) or "", int(found[path].split()[0]) // 10**9
        passages = project_texts.file_passages(path, text, modified)
        return path, found[path], [*filterfalse(is_purged, passages)]

    if changed:
        progress.begin("Reading the docs")
    _save(cache, False, map(read, changed), len(changed), progress)


def _update_commits(cache: Database, root: Path, progress: Progress) -> None:
    head, before = project_texts.head_of(root), passage_cache.stamp_of(cache, True, _HEAD)
    if head == before:
        return
    since = project_texts.grown_from(root, before, head)
    messages = project_texts.commit_messages(root, since) if head else {}
    if messages is None:
        return
    known = passage_cache.stamps(cache, of_commits=True)
    gone = [] if since else [commit for commit in known if commit not in messages]
    passage_cache.forget(cache, True, gone)
    new = [commit for commit in messages if commit not in known]
    sources = ((each, "", project_texts.commit_passages(each, *messages[each])) for each in new)
    progress.begin("Reading the history")
    _save(cache, True, sources, len(new), progress)
    passage_cache.save(cache, True, [(_HEAD, head, [])])


def _save(
    cache: Database, of_commits: bool, sources: Iterator[Source], total: int, progress: Progress
) -> None:
    """Save in batches that are read before the lock is taken. A cancelled run keeps its work."""
    for done in range(0, total, _BATCH):
        batch: list[Source] = []
        for source in islice(sources, _BATCH):
            progress.report(done + len(batch), total)
            batch.append(source)
        passage_cache.save(cache, of_commits, batch)

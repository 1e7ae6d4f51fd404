"""The file that caches a project's passages with their search index. Nothing is lost with it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from recall.model.errors import StoreError
from recall.model.passage import Passage, PassageKind
from recall.store import index, migrations, opening
from recall.store.connection import IN_LIST, Database, json_list
from recall.store.index import UnindexedEntry

_COLUMNS = "kind, place, line, time, title, above, text"
_WAIT_SECONDS = 10
_KEPT_OUTPUTS = 2_000
_SPARE_SLOTS = 5_000
_NO_WORDS = re.compile(r"```\w+|\]\([^()\s]*\)")  # the language of code, and the target of a link

Source = tuple[str, str, Sequence[Passage]]
"""A file's path or a commit's id, its stamp, and its passages."""


class PassageCache(Database):
    def before_writing(self) -> None:
        """Do nothing: no other program writes to this file."""


def connect(path: Path | None, version: int) -> PassageCache:
    """Open the cache at `path`, or one in memory. Raise StoreError if it has another version."""
    if path:
        opening.ensure_file(path, create=True)
    file = path or Path("passages").absolute()
    cache = opening.connect_as(
        PassageCache, file, f"mode={'rw' if path else 'memory'}", _WAIT_SECONDS
    )
    with opening.closed_on_failure(cache):
        cache.execute("PRAGMA secure_delete = ON")
        if not cache.value("PRAGMA user_version"):
            with cache.transaction(derived=True):
                if not cache.value("PRAGMA user_version"):  # unless another process was quicker
                    migrations.run_script(cache, "side_index.sql")
                    migrations.run_script(cache, "passages.sql")
                    cache.execute(f"PRAGMA user_version = {version}")
        if cache.value("PRAGMA user_version") != version:
            raise StoreError(f"{file} was written by another version of recall.")
    return cache


def stamps(cache: Database, of_commits: bool) -> dict[str, str]:
    return dict(cache.rows("SELECT place, stamp FROM sources WHERE is_commit = ?", of_commits))


def stamp_of(cache: Database, is_commit: bool, place: str) -> str | None:
    sql = "SELECT stamp FROM sources WHERE is_commit = ? AND place = ?"
    stamp: str | None = cache.value(sql, is_commit, place)
    return stamp


def save(cache: Database, of_commits: bool, sources: Iterable[Source]) -> None:
    """Replace the passages of these sources, unless another process has just done so."""
    with cache.transaction(derived=True):
        for place, stamp, passages in sources:
            before = stamp_of(cache, of_commits, place)
            if before != stamp:
                forget(cache, of_commits, [] if before is None else [place])
                cache.execute("INSERT INTO sources VALUES (?, ?, ?)", (of_commits, place, stamp))
                cache.executemany(
                    f"INSERT INTO passages(is_commit, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    [(of_commits, *passage[:-1]) for passage in passages],
                )


def forget(cache: Database, of_commits: bool, places: Sequence[str]) -> None:
    for table in ("sources", "passages") if places else ():
        with cache.transaction(derived=True):
            sql = f"DELETE FROM {table} WHERE is_commit = ? AND place {IN_LIST}"
            cache.execute(sql, (of_commits, json_list(places)))


def reset_index_if_mostly_outdated(cache: Database) -> None:
    if index.state(cache).slots > 2 * cache.value("SELECT count(*) FROM passages") + _SPARE_SLOTS:
        index.reset(cache, table="passages")


def many(cache: Database, ids: Sequence[int]) -> dict[int, Passage]:
    rows = cache.rows(f"SELECT id, {_COLUMNS} FROM passages WHERE id {IN_LIST}", json_list(ids))
    return {number: Passage(PassageKind(kind), *rest) for number, kind, *rest in rows}


def has_git_outputs(cache: Database) -> bool:
    return bool(cache.value("SELECT 1 FROM git_outputs"))


def git_outputs(cache: Database, keys: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Map each of these keys that is saved to its head and its output."""
    sql = f"SELECT key, head, output FROM git_outputs WHERE key {IN_LIST}"
    return {key: (head, output) for key, head, output in cache.rows(sql, json_list(keys))}


def save_git_outputs(cache: Database, outputs: Mapping[str, tuple[str, str]]) -> None:
    rows = [(key, *saved) for key, saved in outputs.items()]
    with cache.transaction(wait=1, derived=True):
        cache.executemany("REPLACE INTO git_outputs VALUES (?, ?, ?)", rows)
        newest = cache.value("SELECT max(rowid) FROM git_outputs")
        cache.execute("DELETE FROM git_outputs WHERE rowid <= ?", (newest - _KEPT_OUTPUTS,))


def as_entry(number: int, passage: Passage, mark: int = 0) -> UnindexedEntry:
    """Give a passage the form that the index takes. Its kind stands in for the importance."""
    *folders, name = passage.place.rpartition(".")[0].split("/") if passage.is_in_file else [""]
    name += "".join(f" {folder}" for folder in folders[-1:] if not folder.startswith("doc"))
    words = _NO_WORDS.sub(" ", passage.text)
    around, time = f"{passage.above} {name}", passage.time
    return UnindexedEntry(number, mark, passage.title, words, around, "", passage.kind, time, time)


def read_pending(cache: Database, max_passages: int, max_characters: int) -> list[UnindexedEntry]:
    """Read a batch of passages that wait for the index, the deleted ones among them."""
    cursor = cache.execute(
        f"SELECT entry_id, mark, {_COLUMNS} FROM recall_pending LEFT JOIN passages"
        " ON id = entry_id ORDER BY entry_id LIMIT ?",
        (max_passages,),
    )
    with closing(cursor):
        return [
            UnindexedEntry(number, mark, None, "", "", "", 0, 0, 0)
            if kind is None
            else as_entry(number, Passage(PassageKind(kind), *rest), mark)
            for number, mark, kind, *rest in cursor
        ]

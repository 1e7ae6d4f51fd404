"""Synthetic stores of any size in specwright's layout, and both versions' copies of one.

    python -m tests.benchmarks.corpus ENTRIES FOLDER

FOLDER gets `release.db`, which release 0.1.0 has upgraded and indexed. A benchmark that is given
the folder starts from that file, and so saves the minutes that a million entries take to index.
"""

import itertools
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests import release
from tests.store.second_writer import FULL_TEXT, LATER_TABLES, OLD_TABLES
from tests.support import RECALL, throwaway_home

# The commonest words, in order, so that a benchmark can type queries that a person would.
_ENGLISH = """
    the a to and of is in we for it with cache on not do test error when user request how token
    build config service session query server file deploy client retry queue database timeout
    index api handle worker schema migration release event lock payment route memory webhook
    thread backup metric invoice socket pipeline rollback replica tenant idempotent backoff
"""
_SYLLABLES = [a + b for a in "bcdfghjklmnprstvwz" for b in "aeiou"]
_NAMED_TAGS = "decision architecture convention backend api frontend database testing security"
_PROJECTS = [None, *(f"project-{number}" for number in range(20))]
_TWO_YEARS = 2 * 365 * 24 * 3600


class Zipf:
    """Draws the item of rank n with a chance proportional to 1/n."""

    def __init__(self, items):
        self.items = list(items)
        self._sums = list(itertools.accumulate(1 / n for n in range(1, len(self.items) + 1)))

    def draw(self, chance, number):
        return chance.choices(self.items, cum_weights=self._sums, k=number)


def _vocabulary(size):
    words, chance = dict.fromkeys(_ENGLISH.split()), random.Random(0)
    while len(words) < size:
        words["".join(chance.choices(_SYLLABLES, k=chance.randint(2, 4)))] = None
    return words


WORDS = Zipf(_vocabulary(30_000))
TAGS = Zipf([*_NAMED_TAGS.split(), *WORDS.items[1000:1191]])


def notes(number, seed=1):
    """Yield a topic, a summary and details for each of `number` entries."""
    chance = random.Random(seed)
    for _ in range(number):
        lengths = chance.randint(2, 7), chance.randint(10, 32), chance.randint(15, 125)
        yield [" ".join(WORDS.draw(chance, length)) for length in lengths]


def make_store(path, size, seed=1):
    """Write a new file. The same arguments give the same entries, dated back from today."""
    chance, now = random.Random(-seed), datetime.now(UTC)
    ids = range(1, size + 1)

    def entries():
        for texts in notes(size, seed):
            when = f"{now - timedelta(seconds=chance.randrange(_TWO_YEARS)):%Y-%m-%d %H:%M:%S}"
            [importance] = chance.choices(("strategic", "operational", "tactical"), (1, 5, 4))
            archived = when if chance.random() < 0.05 else None
            yield *texts, chance.choice(_PROJECTS), importance, archived, when, when

    def links():
        for source in chance.sample(ids[1:], size * 3 // 10):
            [kind] = chance.choices(("related", "depends_on", "supersedes"), (2, 1, 1))
            yield source, chance.randrange(1, source), kind

    tag_ids = {name: number for number, name in enumerate(TAGS.items, 1)}
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript("PRAGMA synchronous = OFF;" + OLD_TABLES + LATER_TABLES)
        db.executemany("INSERT INTO memory_tags(name, id) VALUES (?, ?)", tag_ids.items())
        db.executemany(
            "INSERT INTO memory_entries(topic, summary, details, project_id, importance,"
            " archived_at, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            entries(),
        )
        db.executemany(
            "INSERT OR IGNORE INTO memory_entry_tags VALUES (?, ?)",
            ((entry, tag_ids[name]) for entry in ids for name in TAGS.draw(chance, 3)),
        )
        db.executemany(
            "INSERT INTO memory_relations(source_id, target_id, relation_type) VALUES (?, ?, ?)",
            links(),
        )
        db.executescript(FULL_TEXT + "INSERT INTO memory_fts(memory_fts) VALUES ('rebuild');")
    return path


def make_or_copy(given, path):
    """`given` is a benchmark's argument: a number of entries, or the path of a store."""
    return make_store(path, int(given)) if given.isdigit() else shutil.copyfile(given, path)


@dataclass(frozen=True)
class Version:
    """One version of the program, with a store of its own."""

    name: str
    store: Path
    env: dict

    def command(self, *arguments):
        return [*RECALL, "--db", str(self.store), *arguments]

    def run(self, *arguments, **options):
        command = self.command(*arguments)
        return subprocess.run(command, env=self.env, capture_output=True, check=True, **options)


def _released(given, folder, home):
    source = release.unpack(home / "release") or sys.exit("This clone lacks the release's commit.")
    old = Version("0.1.0", folder / "release.db", os.environ | source)
    if not old.store.exists():
        make_or_copy(given, old.store)
    old.run("search", "cache")
    return old


def both_versions(given, home):
    """Return the release and this version, each on its own indexed copy of the same entries.

    `given` is a number of entries, a store that the release can open, or a prepared folder.
    """
    folder = Path(given) if Path(given).is_dir() else home
    old = _released(given, folder, home)
    new = Version("now", folder / "now.db", dict(os.environ))
    if not new.store.exists():
        shutil.copyfile(old.store, new.store)
    new.run("search", "cache")
    return old, new


def argument(usage):
    """Return the command line's one argument, as a number or an absolute path."""
    if len(sys.argv) != 2:
        sys.exit(usage)
    return sys.argv[1] if sys.argv[1].isdigit() else str(Path(sys.argv[1]).absolute())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    target = Path(sys.argv[2]).absolute()
    target.mkdir(parents=True, exist_ok=True)
    with throwaway_home() as throwaway:
        _released(sys.argv[1], target, throwaway)

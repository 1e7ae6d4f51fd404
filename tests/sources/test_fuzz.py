"""Seeded damage to every sample. For a longer run:

python -m tests.sources.test_fuzz --rounds 200 --seed 7
"""

import argparse
import contextlib
import json
import random
import sqlite3

from recall.model.entry import Draft
from recall.model.errors import InvalidInput
from recall.sources.protocol import PortableEntry, PortableLink
from recall.sources.readers.shared_file import render_shared
from recall.sources.sync.report import SyncEffect
from recall.store import integrity
from recall.store.opening import open_store
from tests.sources.samples import DATABASES, TEXTS, make_database, run_import, run_sync
from tests.support import throwaway_home

_STAMP = "2026-01-01 10:00:00"
_ENTRY = Draft(topic="T", summary="S", details="D", tags=("a",), uid="u1", created_at=_STAMP)
_EXPORTED = {
    **dict.fromkeys(("topic", "summary", "details", "uid", "project_id", "category"), "text"),
    **dict.fromkeys(("created_at", "archived_at"), _STAMP),
    "tags": ["a"],
    "access_count": 1,
    "origin": {"tool": "adr", "path": "/a.md", "line": 1},
    "links": [{"relation_type": "related", "uid": "u1"}],
}
SAMPLES = TEXTS | {
    "shared.md": render_shared(PortableEntry(_ENTRY, (PortableLink("related", "text"),))),
    "export.json": json.dumps({"format": "recall", "version": 1, "entries": [_EXPORTED]}),
}
_PIECES = (
    *(b"\x00", b"\xff\xfe", b"\xef\xbb\xbf", b"\r", b"\n", b"\n---\n"),
    *(b"```", b"<!--", b"[[", b"]]"),
    *(b'"', b"'", b"{", b"}", b"[", b"]", b",", b":", b"\\ud83d", b"\\u0000", b"\n# ", b"\x1b[2J"),
    *(b"&a *a", b"!!python/object", b"9" * 5000, b"[" * 3000, b" " * 3000, "缓存😀".encode()),
)
_VALUES = (None, True, -1, 1e308, 2**62, "", " ", "\x00", "x" * 11_000, "[1,", "9999-99-99")
_JSON_VALUES = (*_VALUES, 10**30, "\ud83d", [], [[None]], {}, {"a": {}}, [{"name": 1}])


def damage_bytes(generator, data):
    for _ in range(generator.randint(1, 4)):
        start = generator.randrange(len(data) + 1)
        end = start + generator.choice((0, 0, 1, 5, 40, len(data)))
        new = generator.choice((*_PIECES, b"", data[start:end] * 2, generator.randbytes(3)))
        data = data[:start] + new + data[end:]
    return data


def damage_values(generator, value):
    if generator.random() < 0.08:
        return generator.choice(_JSON_VALUES)
    if isinstance(value, dict):
        return {key: damage_values(generator, item) for key, item in value.items()}
    return [damage_values(generator, item) for item in value] if isinstance(value, list) else value


def damage_database(generator, path):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        columns = connection.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
            " WHERE t.type = 'table' AND NOT c.pk"
        ).fetchall()
        for table, column in generator.sample(columns, 3):
            if generator.random() < 0.3:
                connection.execute(f"ALTER TABLE {table} RENAME {column} TO other_{column}")
            else:
                value = generator.choice((*_VALUES, b"\xff\x00"))
                connection.execute(f"UPDATE {table} SET {column} = ?", (value,))
    if generator.random() < 0.2:
        path.write_bytes(damage_bytes(generator, path.read_bytes()))


def damaged_files(generator, folder):
    folder.mkdir(parents=True)
    for name, text in SAMPLES.items():
        data = damage_bytes(generator, text.encode())
        if ".json" in name and generator.random() < 0.6:
            parts = text.splitlines() if name.endswith(".jsonl") else [text]
            values = (damage_values(generator, json.loads(part)) for part in parts)
            data = "\n".join(map(json.dumps, values)).encode()
        (folder / name).write_bytes(data)
        yield folder / name
    tool = generator.choice(DATABASES)
    damage_database(generator, make_database(folder / f"{tool}.db", tool))
    yield folder / f"{tool}.db"


def fuzz(db, home, seed, rounds):
    """Nothing crashes, and a second reading adds nothing. Returns how many files gave entries."""
    taken = 0
    for number in range(rounds):
        for path in damaged_files(random.Random(f"{seed} {number}"), home / f"{seed}-{number}"):
            try:
                with contextlib.suppress(InvalidInput):
                    run_import(db, path)
                    taken += 1
                    again = run_import(db, path).effects
                    assert not again[SyncEffect.ADDED] + again[SyncEffect.FORKED]
                _plant(home, path)
            except Exception as error:
                error.add_note(f"seed {seed}, round {number}: {path.read_bytes()[:2000]!r}")
                raise
        run_sync(db)
    assert integrity.derived_data_faults(db) == []
    return taken


def _plant(home, path):
    """Sync reads a file by where it lies, so its readers also meet what import would refuse."""
    places = {
        ".md": ("shop/CLAUDE.md", "shop/docs/adr/1.md", "shop/memory-bank/MEMORY.md"),
        ".jsonl": ("shop/.claude/memory/memory.json", "shop/.claude/memory/decisions.jsonl"),
        ".json": ("shop/.claude/chain/state.json",),
        ".db": (".engram/engram.db", ".claude-mem/claude-mem.db", ".specwright/memory.db"),
    }
    data = path.read_bytes()
    target = home / random.Random(data).choice(places.get(path.suffix, ("basic-memory/a.md",)))
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data)


def test_damaged_files_are_read_or_refused_but_never_crash(db, home):
    assert fuzz(db, home, seed=1, rounds=10) > 50


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    with throwaway_home() as home:
        (home / "shop").mkdir()
        with contextlib.chdir(home / "shop"), open_store(home / "fuzz.db") as db:
            taken = fuzz(db, home, options.seed, options.rounds)
    print(
        f"{options.rounds * (len(SAMPLES) + 1):,} damaged files, {taken:,} of them read, no crash"
    )


if __name__ == "__main__":
    main()

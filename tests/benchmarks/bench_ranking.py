"""Ranking quality beside plain FTS5 BM25, and the processor time of a search.

    python -m tests.benchmarks.bench_ranking [MODEL...] [--clones FOLDER] [--only SET...]

The public sets are read from ../shared, or skipped. FOLDER has the repositories of the held-out
half of sets/reminders.txt, at the commits named there. Each is synced into a store of its own, and
any entry that holds a question's answer counts as finding it.
"""

import argparse
import re
import sqlite3
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from recall.model.view import Filters, View
from recall.search import embedding, semantic
from recall.search.engine import search
from recall.search.indexer import catch_up
from recall.store import entries, vectors
from recall.store.opening import open_store
from recall.text.terms import STOP_WORDS
from tests.benchmarks.retrieval import fill, labelled, measures, own_set, shared_set
from tests.support import recall, throwaway_home

SHARED_SETS = ("locomo-first-five", "xquad-zh")
SETS = (*SHARED_SETS, "notes", "notes-de", "mirrored")
LOCOMO_TUNED = 3  # conversations on which the use of the model was tuned


def filled_stores(home, name):
    """Yield each store with its `(the rows to count it in, query, relevant ids)`."""
    stores = shared_set(name) if name in SHARED_SETS else own_set(name)
    if stores is None:
        print(f"{name} is skipped: ../shared is absent.", file=sys.stderr)
    for place, store in enumerate(stores or ()):
        rows = [name, f"{name}, the last two"] if place >= LOCOMO_TUNED else [name]
        with open_store(home / f"{name}-{place}.db") as db:
            fill(db, store["entries"])
            yield db, [(rows, each["query"], each["relevant"]) for each in store["questions"]]


def mirrored_stores(home, clones):
    sets = {"mirrored": labelled("reminders"), "mirrored, long entries": labelled("long_entries")}
    for name, (half, _) in sets["mirrored"].items():
        if half != "held-out" or not clones or not (clones / name).exists():
            continue
        recall("--db", home / f"{name}.db", "sync", cwd=clones / name)
        with open_store(home / f"{name}.db") as db:
            texts = {e.id: f"{e.summary} {e.details}" for e in entries.each(db, Filters())}
            questions = [
                ([row], query, [number for number, text in texts.items() if answer in text])
                for row, labels in sets.items()
                for _, query, answer in labels.get(name, (half, ()))[1]
            ]
            yield db, questions


def plain_fts5(db, queries):
    """Any word but stop words, Porter stems, ordered by BM25."""
    with closing(sqlite3.connect(":memory:")) as fts:
        fts.execute("CREATE VIRTUAL TABLE f USING fts5(topic, summary, details, tokenize='porter')")
        fts.executemany(
            "INSERT INTO f(rowid, topic, summary, details) VALUES (?, ?, ?, ?)",
            [(e.id, e.topic, e.summary, e.details) for e in entries.each(db, Filters())],
        )
        for query in queries:
            words = set(re.findall(r"\w+", query.lower())) - STOP_WORDS["english"]
            any_word = " OR ".join(f'"{word}"' for word in sorted(words)) or '""'
            sql = "SELECT rowid FROM f WHERE f MATCH ? ORDER BY rank LIMIT 10"
            yield [row[0] for row in fts.execute(sql, [any_word])]


def ours(db, queries, model=None, cost=None):
    catch_up(db)
    vectors.use_model(db, model)
    if model:
        start = time.process_time()
        semantic.embed_all(db)
        ((count, size),) = db.rows("SELECT count(*), sum(length(vector)) FROM recall_vectors")
        cost.update(entries=count, bytes=size, seconds=time.process_time() - start)
    for query in queries:
        yield [hit.entry.id for hit in search(db, View(query), limit=10).hits]


def measure(stores, methods, any_is_enough):
    answers, seconds = defaultdict(list), defaultdict(list)
    for db, questions in stores:
        for method, answer in methods.items():
            found = answer(db, [query for _, query, _ in questions])
            for rows, _, relevant in questions:
                start, ids, wanted = time.process_time(), next(found), relevant
                if any_is_enough:
                    ids, wanted = [each in relevant for each in ids], [True]
                for row in rows:
                    answers[row, method].append((ids, wanted))
                    seconds[row, method].append(time.process_time() - start)
    for row, method in sorted(answers, key=lambda key: key[0]):
        figures = [f"{figure:.3f}" for figure in measures(answers[row, method])]
        taken = f"{median(seconds[row, method]) * 1000:.0f}"
        cells = [row, str(len(answers[row, method])), method, *figures, taken]
        print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("models", nargs="*")
    parser.add_argument("--clones", type=lambda path: Path(path).resolve())
    parser.add_argument("--only", nargs="+", choices=SETS, default=SETS)
    given = parser.parse_args()
    with throwaway_home() as home:
        methods = {"plain FTS5 BM25": plain_fts5, "recall": ours}
        costs = {model: Counter() for model in given.models}
        for model, cost in costs.items():
            methods[f"recall + {model}"] = partial(ours, model=embedding.fetch(model), cost=cost)
        print("| set | questions | method | Recall@10 | Recall@5 | MRR@10 | median ms |")
        for name in given.only:
            real = name == "mirrored"
            stores = mirrored_stores(home, given.clones) if real else filled_stores(home, name)
            measure(stores, methods, any_is_enough=real)
            for model, cost in costs.items():
                if scale := cost["entries"] and 100_000 / cost["entries"]:
                    minutes, megabytes = cost["seconds"] * scale / 60, cost["bytes"] * scale / 1e6
                    print(f"100,000 such entries, {model}: {minutes:.0f} min, {megabytes:.0f} MB")
                cost.clear()


if __name__ == "__main__":
    main()

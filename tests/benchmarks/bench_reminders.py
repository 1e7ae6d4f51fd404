"""How often reminders come when they should, and how often when they should not.

    python -m tests.benchmarks.bench_reminders CLONES CONVERSATIONS_FILE...

CLONES is a folder with the repositories of sets/reminders.txt, at the commits named there. Each is
synced into a store of its own. A conversations file holds real prompts of other projects.

- came: the share of prompts for which an entry with the labelled answer was given.
- said: the share for which the answer itself was in the text.
- spoke: the share of the other projects' prompts that got any reminder.

Every prompt opens a conversation of its own, so nothing is held back for having been given.
"""

import random
import sqlite3
import sys
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import mean

from recall.agents.cursor import CURSOR
from recall.cli.formatting import aligned
from recall.model.view import EVERYTHING, Filters
from recall.search.indexer import catch_up
from recall.store import entries, reminders
from recall.store.opening import open_store
from recall.text.overlap import body_of
from recall.workspace.reminders import remind
from tests.benchmarks.retrieval import fill, labelled, own_set
from tests.support import recall, throwaway_home

PROMPTS = "SELECT text FROM messages WHERE kind = 'person' AND NOT by_subagent ORDER BY id"
PROMPTS_FOR_EACH_STORE = 300


def reply_to(db, folder, prompt):
    """Return the reply and its entries. Cursor stands for an agent that loads no memory itself."""
    event = {"hook_event_name": "UserPromptSubmit", "cwd": str(folder), "prompt": prompt}
    db.execute("DELETE FROM recall_reminders")
    text = remind(db, CURSOR, event)
    return text, entries.many(db, [each.entry_id for each in reminders.latest(db, EVERYTHING)])


def answered(db, folder, rows):
    for kind, prompt, answer in rows:
        text, given = reply_to(db, folder, prompt)
        came = any(answer in f"{entry.summary} {entry.details}" for entry in given)
        yield kind, came, "".join(answer.split()) in "".join(text.split())


def as_rows(found):
    """Copy mirrors as entries of the store's own."""
    for entry in found:
        first, _, rest = body_of(entry).partition("\n")
        yield {"topic": entry.topic, "summary": first[:10_000], "details": rest, "tags": entry.tags}


def main():
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    clones, labels, chance = Path(sys.argv[1]).resolve(), labelled("reminders"), random.Random(0)
    others = {}
    for name in sys.argv[2:]:
        with closing(sqlite3.connect(f"file:{name}?mode=ro", uri=True)) as db:
            others[Path(name).name.split(".")[0]] = [text for (text,) in db.execute(PROMPTS)]
    with throwaway_home() as home, ExitStack() as stack:

        def store_of(name, rows=()):
            db = stack.enter_context(open_store(home / f"{name}.db"))
            fill(db, [row | {"id": number} for number, row in enumerate(rows, 1)])
            catch_up(db)
            return db

        real, trials = {}, defaultdict(list)  # of (store, folder, labelled rows)
        for clone in sorted(clones.iterdir()):
            recall("--db", home / f"{clone.name}.db", "sync", cwd=clone)
            real[clone.name] = store_of(clone.name)
        (notes,) = own_set("notes")
        summaries = {entry["id"]: entry["summary"] for entry in notes["entries"]}
        asked = [("question", q["query"], summaries[q["relevant"][0]]) for q in notes["questions"]]
        trials["invented notes, tuned"].append((store_of("notes", notes["entries"]), home, asked))
        pool = [entry for db in real.values() for entry in entries.each(db, Filters())]
        pool.sort(key=lambda entry: entry.instruction)
        large = store_of("large", [*notes["entries"], *as_rows(pool)][:5_000])
        size = f"all in one of {entries.count(large, Filters()):,}"
        trials[f"{size}, invented notes"].append((large, home, asked))
        for name, (half, rows) in labels.items():
            learned = list(entries.each(real[name], Filters(learned=True)))
            trials[f"own store, {half}"].append((real[name], clones / name, rows))
            trials[f"{size}, {half}"].append((large, home, rows))
            if len(learned) >= 20:
                answers = [
                    e for e in learned if any(r[2] in f"{e.summary} {e.details}" for r in rows)
                ]
                few = [*answers, *(e for e in learned if e not in answers)][:20]
                kept = [r for r in rows if any(r[2] in f"{e.summary} {e.details}" for e in few)]
                trials[f"20 entries, {half}"].append(
                    (store_of(f"{name}-20", as_rows(few)), home, kept)
                )

        table = [
            (
                "stores",
                "questions",
                "came",
                "said",
                "tasks",
                "came",
                *(f"spoke: {name}" for name in others),
            )
        ]
        spoken = {}
        for title, group in sorted(trials.items()):
            results = [result for trial in group for result in answered(*trial)]
            questions, tasks = (
                [r for r in results if r[0] == kind] for kind in ("question", "task")
            )
            stores = {db: folder for db, folder, _ in group}
            spoke = spoken.setdefault(tuple(stores), [])
            for prompts in () if spoke else others.values():
                most = (
                    len(prompts) if len(stores) == 1 else min(len(prompts), PROMPTS_FOR_EACH_STORE)
                )
                shares = [
                    mean(bool(reply_to(db, folder, p)[0]) for p in chance.sample(prompts, most))
                    for db, folder in stores.items()
                ]
                spoke.append(f"{mean(shares):.1%} (most {max(shares):.1%})")
            came, said = (f"{mean(r[at] for r in questions):.0%}" for at in (1, 2))
            of_tasks = f"{mean(r[1] for r in tasks):.0%}" if tasks else ""
            table.append(
                (title, str(len(questions)), came, said, str(len(tasks)), of_tasks, *spoke)
            )
    print(aligned(table, right=set(range(1, len(table[0])))))


if __name__ == "__main__":
    main()

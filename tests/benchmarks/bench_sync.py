"""`import` and the first `sync` of each kind of input, against the release, or at two sizes.

    python -m tests.benchmarks.bench_sync [--records N] [--growth] [KIND...] [--clones CLONE...]

Times are processor time. With --growth, it counts the instructions for all the records against
those for a tenth, without start-up: on a shared machine, times drift too much to show that.
With --clones, it times the first sync in each of those repositories instead.
"""

import argparse
import csv
import json
import random
import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests import release
from tests.benchmarks.corpus import make_store, notes
from tests.benchmarks.costs import instructions, longest_lock, measure
from tests.support import RECALL, throwaway_home

ROUNDS = 2


def write_notes(home, count, _export):
    chance = random.Random(1)
    for number, (topic, summary, details) in enumerate(notes(count)):
        path = home / "basic-memory" / f"area-{number % 100}" / f"note-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"---\ntitle: {topic}\ntags: [area-{number % 100}, notes]\n---\n"
            f"{summary}. #topic-{number % 30}\n\n## More\n\n"
            f"- {details}.\n- See [[note-{chance.randrange(count)}]].\n"
        )
    time.sleep(0.1)  # a file that was written this moment is read again by the next sync
    return ["sync"]


def _graph(home, count, links):
    with (home / "graph.jsonl").open("w") as file:
        for number, texts in enumerate(notes(count)):
            entity = {"name": f"Thing {number}", "entityType": "Tool", "observations": texts[:2]}
            print(json.dumps({"type": "entity"} | entity), file=file)
        for source, kind, target in links:
            relation = {"from": f"Thing {source}", "relationType": kind, "to": f"Thing {target}"}
            print(json.dumps({"type": "relation"} | relation), file=file)
    return ["import", home / "graph.jsonl"]


def write_graph(home, count, _export):
    chance = random.Random(2)
    return _graph(home, count, ((n, "USES", chance.randrange(n)) for n in range(1, count, 4)))


def write_chain(home, count, _export):
    return _graph(home, count, ((n, "supersedes", n - 1) for n in range(1, count)))


def write_table(home, count, _export):
    with (home / "table.csv").open("w", newline="") as file:
        rows = ((*texts, f"area-{n % 100}, notes") for n, texts in enumerate(notes(count)))
        csv.writer(file).writerows([("topic", "summary", "details", "tags"), *rows])
    return ["import", home / "table.csv"]


def write_sections(home, count, _export):
    sections = (f"## {topic}\n\n{summary}.\n\n" for topic, summary, _ in notes(count))
    (home / "log.md").write_text("".join(sections))
    return ["import", home / "log.md"]


def write_database(home, count, _export):
    (home / ".specwright").mkdir()
    make_store(home / ".specwright" / "memory.db", count)
    return ["sync"]


def write_export(home, count, export, name="export.json", form="json"):
    export(make_store(home / "other.db", count), "export", home / name, "--format", form)
    return ["import", home / name]


def write_shared(home, count, export):
    return write_export(home, count, export, ".memory", "markdown")


KINDS = {
    "graph": ("The MCP graph's JSONL", write_graph),
    "chain": ("A chain of `supersedes` links", write_chain),
    "export": ("A JSON export", write_export),
    "csv": ("CSV", write_table),
    "shared": ("A shared folder", write_shared),
    "notes": ("Markdown notes", write_notes),
    "sections": ("The sections of one note", write_sections),
    "database": ("specwright's database", write_database),
}


@contextmanager
def prepared(home, write, count, env, cost_of=measure):
    """Yield a function that takes the input into a store. A version reads its own exports."""

    def run(store, *arguments):
        return measure([*RECALL, "--db", store, *arguments], home, env)

    home.mkdir()
    arguments = write(home, count, run)
    yield lambda: cost_of([*RECALL, "--db", home / "store.db", *arguments], home, env)
    shutil.rmtree(home)


def quickest(home, write, count, envs):
    """For each version, the least costs of a first time and a second, taken in turns."""
    costs = [[] for _ in envs]
    for _ in range(ROUNDS):
        for taken, env in zip(costs, envs, strict=True):
            with prepared(home, write, count, env) as take_in:
                taken.append((take_in(), take_in()))
    return [
        [min(each, key=lambda cost: cost.cpu) for each in zip(*taken, strict=True)]
        for taken in costs
    ]


def in_clones(home, released, clones):
    print(
        "| clone | 0.1.0, s | now, s | times as fast | in processor time |\n|---|---|---|---|---|"
    )
    for number, clone in enumerate(clones):
        old, new = (
            measure([*RECALL, "--db", home / f"{number}-{name}.db", "sync"], home, env, clone)
            for name, env in (("old", released), ("new", None))
        )
        gains = f"{old.seconds / new.seconds:.2f} | {old.cpu / new.cpu:.2f}"
        print(f"| {clone.name} | {old.seconds:.1f} | {new.seconds:.1f} | {gains} |")


def growth(home, kinds, records):
    def counted(write, count):
        with prepared(home, write, count, None, instructions) as take_in:
            return take_in()

    for name, write in map(KINDS.get, kinds):
        start_up, small, large = (counted(write, n) for n in (1, records // 10, records))
        print(f"{name}: {(large - start_up) / (small - start_up):.1f} times", flush=True)


def of_each_kind(home, released, kinds, records):
    longest = 0.0
    print(f"| {records:,} records | s | times as fast | again, s | times as fast | MB |")
    print("|---|---|---|---|---|---|")
    for name, write in map(KINDS.get, kinds):
        (first, again), (old, old_again) = quickest(home, write, records, (None, released))
        assert f"{records:,} added" in first.output, first.output
        with prepared(home, write, records // 10, None) as take_in:
            longest = max(longest, longest_lock(home / "store.db", take_in)[1])
        print(
            f"| {name} | {first.cpu:.1f} | {old.cpu / first.cpu:.1f} | {again.cpu:.1f} "
            f"| {old_again.cpu / again.cpu:.1f} | {first.megabytes:.0f} |",
            flush=True,
        )
    print(f"\nThe write lock was held for at most {longest * 1000:.0f} ms.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--clones", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--growth", action="store_true", help="needs valgrind")
    options = parser.parse_args()
    with throwaway_home() as temporary:
        old = release.unpack(temporary / "release") or sys.exit("This clone lacks the release.")
        if options.clones:
            in_clones(temporary, old, options.clones)
        elif options.growth:
            growth(temporary / "home", options.kinds or KINDS, options.records)
        else:
            of_each_kind(temporary / "home", old, options.kinds or KINDS, options.records)

"""Mirroring 10,000 Markdown files, syncing them unchanged, and importing 100,000 JSONL records.

python -m tests.benchmarks.bench_sync [--files N] [--records N]
"""

import argparse
import json
import random
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.costs import longest_lock, measure
from tests.support import RECALL

_WALK = """
import os, sys, time
started = time.perf_counter()
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(folder, name))
print(time.perf_counter() - started)
"""
_REPEATS = 5


def quickest(command, home):
    return min(measure(command, home) for _ in range(_REPEATS))


def sentences(generator, count):
    syllables = ("re", "try", "ca", "che", "to", "ken", "que", "ue", "lo", "gin", "tax", "port")
    words = ("".join(generator.choices(syllables, k=3)) for _ in range(count * 10))
    return " ".join(f"{word}." if n % 10 == 9 else word for n, word in enumerate(words))


def write_notes(folder, count):
    generator = random.Random(1)
    for number in range(count):
        path = folder / f"area-{number % 100}" / f"note-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"---\ntitle: Note {number}\ntags: [area-{number % 100}, notes]\n---\n"
            f"{sentences(generator, 3)} #topic-{number % 30}\n\n## More\n\n"
            f"- {sentences(generator, 2)}\n- See [[note-{generator.randrange(count)}]].\n"
        )


def write_graph(path, count):
    """Four entities to one relation."""
    generator = random.Random(2)
    with path.open("w") as file:
        for number in range(count):
            record = {"type": "entity", "name": f"Thing {number}", "entityType": "Tool"}
            record["observations"] = [sentences(generator, 1) for _ in range(3)]
            if number % 5 == 4:
                record = {"type": "relation", "from": f"Thing {number - 1}", "relationType": "USES"}
                record["to"] = f"Thing {generator.randrange(count // 5) * 5}"
            file.write(json.dumps(record) + "\n")


def bench_markdown(home, files):
    store = home / "notes.db"
    sync = [*RECALL, "--db", store, "sync"]
    start_up = quickest(sync, home)
    write_notes(home / "basic-memory", files)
    time.sleep(0.1)
    first, lock = longest_lock(store, lambda: measure(sync, home))
    assert f"{files:,} added" in first.output, first.output
    again = quickest(sync, home)
    assert "nothing changed" in again.output, again.output
    walk_command = [sys.executable, "-c", _WALK, home / "basic-memory"]
    walk = min(float(measure(walk_command, home).output) for _ in range(_REPEATS))
    print(f"first sync of {files:,} files  {first.seconds:.1f} s ({first.cpu:.1f} s CPU)")
    print(f"  longest hold of the write lock  {lock * 1000:.0f} ms")
    print(f"sync with nothing changed  {again.seconds * 1000:.0f} ms")
    print(f"  start-up (a sync with no source)  {start_up.seconds * 1000:.0f} ms")
    print(f"  bare walk  {walk * 1000:.0f} ms")
    print(f"  beyond start-up  {(again.seconds - start_up.seconds) / walk:.1f} times the walk")


def bench_import(home, records):
    costs = []
    for count in (records // 4, records):
        graph = home / f"graph-{count}.jsonl"
        write_graph(graph, count)
        cost = measure([*RECALL, "--db", home / f"{count}.db", "import", graph], home)
        assert f"{count - count // 5:,} added" in cost.output, cost.output
        costs.append(cost)
        print(
            f"import of {count:,} records  {cost.seconds:.1f} s ({cost.cpu:.1f} s CPU), "
            f"{cost.megabytes:.0f} MB resident"
        )
    small, large = costs
    print(
        f"  4 times the records  {large.cpu / small.cpu:.1f} times the CPU time, "
        f"{large.megabytes / small.megabytes:.2f} times the memory"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--records", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.files:
            bench_markdown(Path(folder), options.files)
        if options.records:
            bench_import(Path(folder), options.records)


if __name__ == "__main__":
    main()

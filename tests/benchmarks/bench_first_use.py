"""The first search in a specwright file, and in a store of the release, against plain FTS5.

    python -m tests.benchmarks.bench_first_use ENTRIES|STORE

The first search backs the file up, upgrades it and builds the index. The baseline rebuilds
specwright's full-text table on a copy of the same file, before and after the others.
"""

import shutil
import sys
from statistics import mean

from tests import release
from tests.benchmarks.corpus import argument, make_or_copy
from tests.benchmarks.costs import longest_lock, measure
from tests.support import RECALL, throwaway_home

_REBUILD = """
import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as db:
    db.execute("INSERT INTO memory_fts(memory_fts) VALUES ('rebuild')")
db.close()
"""


def main(given, home):
    original = make_or_copy(given, home / "original.db")
    released = release.unpack(home / "release") or sys.exit("This clone lacks the release.")

    def copy(name, of=original):
        return shutil.copyfile(of, home / name)

    def rebuild():
        return measure([sys.executable, "-c", _REBUILD, copy("plain.db")], home)

    def search(store, env=None):
        return measure([*RECALL, "--db", store, "search", "--all", "--json", "cache"], home, env)

    plain = [rebuild()]
    costs = {"0.1.0, specwright's file": search(copy("release.db"), released)}
    costs["now, specwright's file"] = search(copy("now.db"))
    costs["now, the store of 0.1.0"] = search(copy("upgraded.db", home / "release.db"))
    plain.append(rebuild())
    seconds, cpu = mean(cost.seconds for cost in plain), mean(cost.cpu for cost in plain)
    print(f"Plain FTS5 took {plain[0].seconds:.1f} and {plain[1].seconds:.1f} s.\n")
    print("| first search | s | times FTS5 | in processor time | MB of the largest process |")
    print("|---|---|---|---|---|")
    for name, cost in costs.items():
        ratios = f"{cost.seconds / seconds:.1f} | {cost.cpu / cpu:.1f}"
        print(f"| {name} | {cost.seconds:.1f} | {ratios} | {cost.megabytes:.0f} |")

    probed = copy("probed.db")
    measure([*RECALL, "--db", probed, "tags"], home)
    _, lock = longest_lock(probed, lambda: search(probed))
    print(f"\nAfter the upgrade, the write lock was held for at most {lock * 1000:.0f} ms.")


if __name__ == "__main__":
    entries = argument(__doc__)
    with throwaway_home() as folder:
        main(entries, folder)

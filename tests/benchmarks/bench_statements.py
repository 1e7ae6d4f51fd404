"""`recall check` on real repositories: precision, recall and processor time.

    python -m tests.benchmarks.bench_statements CLONES [LABELS.json...] [--against COMMIT] [--list]

CLONES holds a whole clone, bare or not, of each labelled repository, named `owner+name`. One that
is absent is skipped. Each is checked out at its labelled commit in a throwaway home, and checked
without a sync. The default labels are the held-out ones in sets/.

A label is `stale` or `fine`, and names a `needle` in a `file`. Ours give the needle as `at`, its
line and columns, so that they hold no text of the repository. A finding is right if it is in the
file of a stale label and about its needle. Every other finding is wrong, with a label or without.

`--against` times the second `recall check` of that commit's program and of this one.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from recall.cli.formatting import aligned
from recall.model.view import EVERYTHING
from recall.store.conflicts import open_conflicts
from recall.store.opening import open_store
from tests import release
from tests.support import RECALL, git, throwaway_home

HELD_OUT = Path(__file__).parent / "sets" / "statements_held_out.json"
COLUMNS = ("findings", "right", "high", "high right", "stale", "found")


def check_out(clone, commit, root):
    """Check out what the clone has: a snapshot may lack its largest files."""
    git(root.parent, "clone", "-q", "--shared", "--no-checkout", str(clone), root.name)
    git(root, "reset", "-q", commit)
    subprocess.run(["git", "checkout-index", "-afu"], cwd=root, capture_output=True)


def seconds(root, store, *arguments, env=None):
    """Run the program, and return its processor time with that of git."""
    before = sum(os.times()[2:4])
    command = [*RECALL, "--db", str(store), *arguments]
    done = subprocess.run(command, cwd=root, env=os.environ | (env or {}), capture_output=True)
    assert done.returncode in (0, 1) and b"Traceback" not in done.stderr, done.stderr
    return sum(os.times()[2:4]) - before


def needle_of(label, root):
    if "needle" in label:
        return label["needle"]
    line, start, end = label["at"]
    return (root / label["file"]).read_text(encoding="utf-8").split("\n")[line - 1][start:end]


def is_about(conflict, file, needle):
    needle = needle.lower().strip("./+")
    return any(
        each.memory_path.rpartition(":")[0] == file
        and needle in f"{each.name} {each.description}".lower()
        for each in conflict.with_copies
    )


def score(found, labels, root, say):
    stale = {(each["file"], needle_of(each, root)) for each in labels if each["truth"] == "stale"}
    right = [c for c in found if any(is_about(c, *label) for label in stale)]
    missed = [label for label in stale if not any(is_about(c, *label) for c in found)]
    for conflict in found:
        if conflict not in right:
            say(f"wrong   {root.name}/{conflict.memory_path}  {conflict.description}")
    for file, needle in sorted(missed):
        say(f"missed  {root.name}/{file}  {needle}")
    high = [sum(conflict.high for conflict in some) for some in (found, right)]
    counts = (len(found), len(right), *high, len(stale), len(stale) - len(missed))
    return Counter(dict(zip(COLUMNS, counts, strict=True)))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("clones", type=lambda path: Path(path).resolve())
    parser.add_argument("labels", nargs="*", type=Path, default=[HELD_OUT])
    parser.add_argument("--against", metavar="COMMIT")
    parser.add_argument("--list", action="store_true", help="print the errors")
    given = parser.parse_args()
    repositories = defaultdict(list)
    for label in (each for file in given.labels for each in json.loads(file.read_bytes())):
        repositories[label["repo"].replace("/", "+"), label["commit"]].append(label)
    rows, total, times = [], Counter(), Counter()
    with throwaway_home() as home:
        earlier = given.against and release.unpack(home / "earlier", given.against)
        for (name, commit), labels in sorted(repositories.items()):
            if not (given.clones / name).exists():
                print(f"skipped {name}: no clone")
                continue
            root, store, old_store = home / name, home / f"{name}.db", home / f"{name}.old.db"
            check_out(given.clones / name, commit, root)
            seconds(root, store, "check")
            with open_store(store) as db:
                found = open_conflicts(db, EVERYTHING)
            counts = score(found, labels, root, print if given.list else lambda _: None)
            total += counts
            rows.append([name, *(str(counts[column]) for column in COLUMNS), ""])
            if earlier:
                seconds(root, old_store, "sync", env=earlier)
                seconds(root, old_store, "check", env=earlier)
                then = seconds(root, old_store, "check", env=earlier)
                now = seconds(root, store, "check")
                times.update(then=then, now=now)
                rows[-1][-1] = f"{now / then:.2f}"
    if not total:
        return 0
    ratio = f"{times['now'] / times['then']:.2f}" if times else ""
    rows.append(["all", *(str(total[column]) for column in COLUMNS), ratio])
    print(aligned([["", *COLUMNS, "time" if times else ""], *rows], right=range(1, 8)))
    precision, recall = total["right"] / total["findings"], total["found"] / total["stale"]
    print(f"precision {precision:.3f}, recall {recall:.3f}")
    return 0 if precision >= 0.9 and recall >= 0.65 and times["now"] <= 3 * times["then"] else 1


if __name__ == "__main__":
    sys.exit(main())

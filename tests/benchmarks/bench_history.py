"""`recall history` on real repositories: precision, recall and right dates.

    python -m tests.benchmarks.bench_history CLONES [--against COMMIT] [--list]

CLONES holds a whole clone of each labelled repository, named `owner+name`. One that is absent is
skipped. A label gives the file and line that state a decision, and its date: the one that the text
gives, as far as it gives it, else the day of the first commit with those words. A row is right if
it has the opening words of a label that no other row has taken, so a twin counts as wrong.
"""

import argparse
import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from recall.cli.formatting import aligned
from tests import release
from tests.benchmarks.bench_statements import check_out
from tests.support import RECALL, throwaway_home

LABELS = Path(__file__).parent / "sets" / "decisions.json"
COLUMNS = ("listed", "right", "dated right", "real")


def words(text):
    return " ".join(re.findall(r"[^\W\d_]+", text.casefold()))


def needle(root, file, line):
    text = (root / file).read_text(encoding="utf-8").split("\n")[line - 1]
    text = re.sub(r"^\[YYYY.*?\]", "", text)
    cells = [cell for cell in text.split("|") if words(cell) and not re.search(r"\d{4} *$", cell)]
    return " ".join(words(cells[0]).removeprefix("decision ").split()[:5])


def history(root, store, env):
    def run(*arguments):
        command = [*RECALL, "--db", str(store), *arguments]
        return subprocess.run(command, cwd=root, env=os.environ | env, capture_output=True).stdout

    run("sync")
    return json.loads(run("history", "--no-global", "--json", "--limit", "10000"))


def score(rows, decisions, root, say):
    counts, rows = Counter(listed=len(rows), real=len(decisions)), list(rows)
    for file, line, date in decisions:
        sought = needle(root, file, line)
        found = [row for key in ("topic", "summary") for row in rows if sought in words(row[key])]
        if not found:
            say(f"missed  {root.name}/{file}:{line}")
            continue
        rows.remove(found[0])
        is_dated_right = (found[0]["date"] or "").startswith(date)
        counts.update({"right": 1, "dated right": is_dated_right})
        if not is_dated_right:
            say(f"date    {root.name}/{file}:{line}  {found[0]['date']}, not {date}")
    for row in rows:
        say(f"wrong   {root.name}  {row['topic'][:80]}")
    return counts


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("clones", type=lambda path: Path(path).resolve())
    parser.add_argument("--against", metavar="COMMIT", help="measure that commit's program")
    parser.add_argument("--list", action="store_true", help="print the errors")
    given = parser.parse_args()
    table, total = [], Counter()
    with throwaway_home() as home:
        env = release.unpack(home / "earlier", given.against) if given.against else {}
        for labelled in json.loads(LABELS.read_bytes()):
            name = labelled["repo"].replace("/", "+")
            if not (given.clones / name).exists():
                print(f"skipped {name}: no clone")
                continue
            check_out(given.clones / name, labelled["commit"], home / name)
            rows = history(home / name, home / f"{name}.db", env | {"TZ": "UTC"})
            say = print if given.list else lambda _: None
            counts = score(rows, labelled["decisions"], home / name, say)
            total += counts
            table.append([name, *(str(counts[column]) for column in COLUMNS)])
    table.append(["all", *(str(total[column]) for column in COLUMNS)])
    print(aligned([["", *COLUMNS], *table], right=range(1, 5)))


if __name__ == "__main__":
    main()

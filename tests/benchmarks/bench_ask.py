"""`recall ask` on real repositories: how often it is right, and its processor time.

    python -m tests.benchmarks.bench_ask CLONES [QUESTIONS.json...] [--release] [--list]
        [--transcripts FOLDER] [--no-sync]

CLONES holds a whole clone, bare or not, of each repository, named `owner+name`. One that is absent
is skipped. Each is checked out at its question's commit in a throwaway home, synced, and asked
through the command. Of the model-labelled questions in sets/, the default ones were never tuned on:
after tuning on them, move them to questions_tuning.json and write new ones.

A text is right if it holds one of the question's `needles`, case-blind. A question without any has
no answer. `right` counts right answers, and `in three` those where the answer or one of the first
three pieces of evidence is. The release has no answer, so its first piece of evidence stands in.

`--transcripts` is a home that holds Claude Code's transcripts for a checkout at `code/NAME`.
Without them, questions that only a conversation answers are skipped.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from recall.cli.formatting import aligned
from tests import release
from tests.benchmarks.bench_statements import check_out
from tests.support import RECALL, throwaway_home

HELD_OUT = Path(__file__).parent / "sets" / "questions_held_out.json"
COLUMNS = ("answerable", "right", "in three", "unanswerable", "left alone")


def run(root, store, env, *arguments):
    """Return the program's output, and its processor time with that of git."""
    before = sum(os.times()[2:4])
    command = [*RECALL, "--db", str(store), *arguments]
    done = subprocess.run(command, cwd=root, env=os.environ | env, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, sum(os.times()[2:4]) - before


def score(question, reply):
    evidence = [f"{each['claim']} {each['quote']}" for each in reply["evidence"]]
    answer = reply["answer"] and reply["answer"]["text"] if "answer" in reply else evidence[:1]
    if not question["needles"]:
        return Counter({"unanswerable": 1, "left alone": not answer})

    def is_right(text):
        return any(each.lower() in " ".join(text.lower().split()) for each in question["needles"])

    right = is_right("".join(answer or ""))
    near = right or any(map(is_right, evidence[:3]))
    return Counter({"answerable": 1, "right": right, "in three": near})


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("clones", type=lambda path: Path(path).resolve())
    parser.add_argument("questions", nargs="*", type=Path, default=[HELD_OUT])
    parser.add_argument("--release", action="store_true", help="ask the released program")
    parser.add_argument("--list", action="store_true", help="print the errors")
    parser.add_argument("--transcripts", type=lambda path: Path(path).resolve())
    parser.add_argument("--no-sync", action="store_true", help="ask with an empty store")
    given = parser.parse_args()
    repositories = defaultdict(list)
    for each in (each for file in given.questions for each in json.loads(file.read_bytes())):
        repositories[each["repo"].replace("/", "+"), each["commit"]].append(each)
    rows, total = [], Counter()
    with throwaway_home() as home:
        program = release.unpack(home / "release") if given.release else {}
        for (name, commit), questions in sorted(repositories.items()):
            if not (given.clones / name).exists():
                print(f"skipped {name}: no clone")
                continue
            root, store, env = home / name, home / f"{name}.db", dict(program)
            lived_in = given.transcripts and given.transcripts / "code" / name.partition("+")[2]
            if lived_in and lived_in.exists():
                root, env["CLAUDE_CONFIG_DIR"] = lived_in, str(given.transcripts / ".claude")
            else:
                check_out(given.clones / name, commit, root)
                questions = [each for each in questions if each["where"] != "conversations"]
            if not given.no_sync:
                run(root, store, env, "sync")
            counts, seconds = Counter(), []
            for question in questions:
                output, taken = run(root, store, env, "ask", "--json", question["question"])
                counts.update(found := score(question, reply := json.loads(output)))
                seconds.append(taken)
                if given.list and not (found["right"] or found["left alone"]):
                    where = (reply.get("answer") or {}).get("path")
                    verdict = "near " if found["in three"] else "wrong"
                    print(f"{verdict}  {name}  {question['question']}  {where}")
            total.update(counts)
            later = seconds[1:] or seconds
            times = (f"{each:.2f}" for each in (seconds[0], median(later), max(later)))
            rows.append([name, *(str(counts[column]) for column in COLUMNS), *times])
    if not total["answerable"]:
        return 0
    rows.append(["all", *(str(total[column]) for column in COLUMNS), "", "", ""])
    print(aligned([["", *COLUMNS, "first s", "later s", "worst s"], *rows], right=range(1, 9)))
    right, near = (total[column] / total["answerable"] for column in ("right", "in three"))
    print(f"right {right:.2f}, in three {near:.2f}")
    return 0 if right >= 0.6 and near >= 0.8 and total["left alone"] == total["unanswerable"] else 1


if __name__ == "__main__":
    sys.exit(main())

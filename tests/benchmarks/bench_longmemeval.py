"""Ranking conversations on LongMemEval-S (Wu et al., 2024), against plain FTS5.

    python -m tests.benchmarks.bench_longmemeval FOLDER [odd|even]

FOLDER holds the questions as N_ID.json, as evaluations/data/lme_jsons of hussainzs/Memoria does.
The half is by the CRC-32 of a question's id: the even one was tuned on, the odd one is reported.
Each question's sessions are written as Claude Code transcripts and taken in by sync.
"""

import json
import os
import re
import sqlite3
import sys
import uuid
import zlib
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from recall.conversations import finding
from recall.model.progress import Progress
from recall.model.view import View
from recall.system.config import Config
from recall.workspace import conversation_sync
from recall.workspace.core import open_workspace
from tests.conversations.samples import said, write
from tests.support import throwaway_home


def questions(folder, half):
    for path in sorted(folder.glob("[1-9][0-9]_*.json")):
        name = path.stem.partition("_")[2]
        if not name.endswith("_abs") and zlib.crc32(name.encode()) % 2 == (half == "odd"):
            yield json.loads(path.read_text(encoding="utf-8"))


def moment(text):
    return datetime.strptime(re.sub(r" \(.*\)", "", text), "%Y/%m/%d %H:%M").replace(tzinfo=UTC)


def session_id(place):
    return str(uuid.UUID(int=place))  # their own ids give the answer away


def take_in(question, home):
    sessions = zip(question["haystack_sessions"], question["haystack_dates"], strict=True)
    for place, (turns, date) in enumerate(sessions):
        common = {"sessionId": session_id(place), "cwd": "/chat"}
        common["timestamp"] = moment(date).isoformat()
        records = [said(turn["role"], turn["content"], **common) for turn in turns]
        write(home / ".claude/projects/-chat" / f"{session_id(place)}.jsonl", records)
    with open_workspace(home / "memory.db", Config()) as workspace:
        conversation_sync.sync(workspace, Progress())
    return home / "memory.db"


def by_recall(question, db):
    results = finding.search(db, View(question["question"]), moment(question["question_date"]))
    return [uuid.UUID(hit.conversation.id).int for hit in results.hits(db, 0, 5)]


def by_fts5(question):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5(text, tokenize='porter unicode61')")
        texts = ("\n".join(turn["content"] for turn in s) for s in question["haystack_sessions"])
        db.executemany("INSERT INTO t(rowid, text) VALUES (?, ?)", enumerate(texts))
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question["question"]))
        sql = "SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank LIMIT 5"
        return [place for (place,) in db.execute(sql, (words,))]


def hits_at(question, places):
    ids, right = question["haystack_session_ids"], question["answer_session_ids"]
    return [limit for limit in (1, 5) if any(ids[place] in right for place in places[:limit])]


def main():
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    folder, half = Path(sys.argv[1]).absolute(), (*sys.argv, "odd")[2]
    tallies, asked = {"plain FTS5": Counter(), "recall": Counter()}, 0
    for question in questions(folder, half):
        with throwaway_home() as home:
            os.chdir(home)
            with open_workspace(take_in(question, home), Config()) as workspace:
                tallies["recall"].update(hits_at(question, by_recall(question, workspace.db)))
            os.chdir(folder)
        tallies["plain FTS5"].update(hits_at(question, by_fts5(question)))
        asked += 1
    for name, tally in tallies.items():
        print(f"{name}: hit@1 {tally[1] / asked:.3f}, hit@5 {tally[5] / asked:.3f} of {asked}")


if __name__ == "__main__":
    main()

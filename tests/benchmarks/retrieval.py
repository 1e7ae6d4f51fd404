"""Question sets, stores made from them, and the measures of a ranking."""

import json
from pathlib import Path
from statistics import mean

from recall.model.entry import Draft
from recall.model.history import USER
from recall.store import rows
from recall.store.steps import step
from tests.support import SHARED

SETS = Path(__file__).parent / "sets"


def own_set(name):
    """A list of one store, in the shape of the shared sets."""
    entries, questions, ids = [], [], {}
    for line in (SETS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        key, *fields = line.split(" | ")
        if line.startswith("? "):
            relevant = [ids[each] for each in key[2:].split(",")]
            questions.append({"query": fields[0], "relevant": relevant})
        elif not line.startswith("#"):
            ids[key] = len(entries) + 1
            entry = dict(zip(("topic", "tags", "summary", "details"), fields, strict=False))
            entries.append(entry | {"id": ids[key], "tags": entry["tags"].split(",")})
    return [{"entries": entries, "questions": questions}]


def labelled(name):
    """Map each repository's name to its half and its `(kind, prompt, answer)` rows."""
    found = {}
    for line in (SETS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("= "):
            _, repository, _, half = line.split()
            _, rows = found[repository.split("/")[1]] = half, []
        elif not line.startswith("#"):
            rows.append(line.split(" | ", 2))
    return found


def shared_set(name):
    """None where ../shared is absent."""
    path = SHARED / "data" / "retrieval" / f"{name}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None


def fill(db, entries):
    with step(db, USER):
        for entry in entries:
            written = entry.get("created_at", "2026-01-01 12:00:00")
            draft = Draft(
                topic=entry["topic"],
                summary=entry["summary"],
                details=entry.get("details"),
                tags=tuple(entry.get("tags", ())),
                created_at=written,
                updated_at=written,
            )
            rows.insert(db, [draft], entry["id"])


def measures(answers):
    """Recall@10, Recall@5 and MRR@10 of `(the first ten ids, the relevant ids)` pairs."""

    def recall_at(depth):
        return mean(len(set(ids[:depth]) & set(wanted)) / len(wanted) for ids, wanted in answers)

    reciprocal_ranks = (
        next((1 / place for place, found in enumerate(ids, 1) if found in wanted), 0)
        for ids, wanted in answers
    )
    return recall_at(10), recall_at(5), mean(reciprocal_ranks)

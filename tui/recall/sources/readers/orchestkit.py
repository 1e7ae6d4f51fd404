"""Reading orchestkit's files under `.claude/`: its graph, decision logs, chains and hand-off."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from recall.model.entry import Draft
from recall.model.links import RELATED
from recall.sources.entry_limits import bullets, headed
from recall.sources.protocol import Places, Pointer, Problem, Reader, Record, Sample, Source
from recall.sources.readers.files import count_lines, modified_at
from recall.sources.readers.graph import graph_records
from recall.sources.readers.json_files import json_lines, json_object
from recall.sources.readers.kinds import classify
from recall.sources.readers.notes import MarkdownNote
from recall.text.dates import machine_date
from recall.text.json_values import as_list, as_table, as_text, as_texts
from recall.text.markdown import lead, sections
from recall.text.sentences import imported_topic

_PARTS = (
    "memory/memory.json",
    "memory/decisions.jsonl",
    "logs/decisions.jsonl",
    "chain",
    "HANDOFF.md",
)
_HANDOFF_FACT = re.compile(r"^\*\*(Branch|When)\*\*:[ \t]*(.*\S)", re.MULTILINE)
_DECISION = re.compile(
    r'"content"\s*:\s*\{\s*"(?:what|why)"|^\{[^\n]*"(?:decision|summary)"\s*:', re.M
)
_CHAIN = re.compile(r'"(?:current_phase|completed_phases|phase_number|next_phase)"\s*:')


class Orchestkit(Reader):
    tool = "orchestkit"
    title = "orchestkit"
    suffixes = (".json", ".jsonl")

    def discover(self, places: Places) -> Iterator[Source]:
        sources = places.in_projects(self.tool, ".claude")
        return (source for source in sources if any(map(os.path.exists, self.roots(source))))

    def roots(self, source: Source) -> Iterable[Path]:
        if source.path.name != ".claude":
            return (source.path,)
        return (source.path / part for part in _PARTS)

    def read(self, file: Path, source: Source, places: Places) -> Iterator[Record | Problem]:
        if file.name == "memory.json":
            yield from graph_records(file, source.project)
        elif file.suffix == ".md":
            yield from _handoff(MarkdownNote.read(file, source))
        elif file.suffix == ".json":
            yield from _chain_record(json_object(file), source.project, modified_at(file))
        else:
            yield from _decisions(file, source, places)

    def recognizes(self, sample: Sample) -> bool:
        signs = _CHAIN if sample.path.suffix == ".json" else _DECISION
        return sample.head.lstrip().startswith(("{", "[")) and bool(signs.search(sample.head))

    def estimate(self, file: str) -> int:
        return 1 if Path(file).parent.name == "chain" else count_lines(Path(file))


def _handoff(note: MarkdownNote) -> Iterator[Record]:
    """Read what the last session left. Each session writes the file anew, so it is one entry."""
    text = note.document.body.strip().removeprefix("# Session Handoff").strip()
    facts = dict(reversed(_HANDOFF_FACT.findall(text)))
    summary = next((part.text for part in sections(text) if part.title == "Summary"), "")
    written = machine_date(facts.get("When")) or modified_at(note.file)
    category, importance = classify("hand-off")
    draft = Draft(
        topic=" · ".join(filter(None, ("Session hand-off", facts.get("Branch")))),
        summary=lead(summary or text),
        details=text,
        project_id=note.source.project,
        category=category,
        importance=importance,
        created_at=written,
        updated_at=written,
    )
    if text:
        yield Record("", draft, 1)


def _decisions(file: Path, source: Source, places: Places) -> Iterator[Record | Problem]:
    modified = modified_at(file)
    for found in json_lines(file):
        if isinstance(found, Problem):
            yield found
            continue
        line, record = found.line, as_table(found.value)
        named = (
            "" if source.in_project else as_text(as_table(record.get("metadata")).get("project"))
        )
        project = places.project_named(named) if named else source.project
        decision = _decision(record, line, project, modified)
        yield decision or Problem(str(file), line, "a record states no decision, and was skipped")


def _decision(
    value: dict[str, Any], line: int, project: str | None, modified: str
) -> Record | None:
    """Turn a logged decision into a record. `identity` holds an e-mail address and is not read."""
    content, metadata = as_table(value.get("content")), as_table(value.get("metadata"))
    what = as_text(content.get("what") or value.get("summary") or value.get("decision"))
    if not what:
        return None
    why = as_text(content.get("why"))
    entities = [e if isinstance(e, dict) else {"name": e} for e in as_list(value.get("entities"))]
    names = as_texts([entity.get("name") for entity in entities])
    relations = [_relation(as_table(item)) for item in as_list(value.get("relations"))]
    own = ("", as_text(value.get("id")), what)
    category, importance = classify(as_text(value.get("type") or value.get("kind")) or "decision")
    written = machine_date(metadata.get("timestamp") or value.get("timestamp"))
    details = headed(
        ("Why", why),
        ("Alternatives", bullets(as_texts(content.get("alternatives")))),
        ("Observations", bullets([o for e in entities for o in as_texts(e.get("observations"))])),
        ("Relations", bullets([" ".join(r[r[0] in own :]) for r in relations if r[2]])),
    )
    draft = Draft(
        topic=imported_topic(what),
        summary=f"{what.rstrip('.')}. Why: {lead(why)}" if why else what,
        details=details or None,
        tags=(as_text(metadata.get("category")), *names),
        project_id=project,
        category=category,
        importance=importance,
        agent=as_text(metadata.get("agent_id") or value.get("agent_id")).removeprefix("ork:")
        or None,
        observed_at=written or None,
        created_at=written or modified,
        updated_at=written or modified,
    )
    typed = {end: kind for start, kind, end in relations if start in own and end}
    targets = dict.fromkeys(names, "mentions") | typed
    pointers = tuple(Pointer(kind, name) for name, kind in targets.items())
    # The logs repeat a decision under new ids, so its words are what identifies it.
    return Record(" ".join(what.casefold().split()), draft, line, own[1:2], pointers)


def _relation(value: dict[str, Any]) -> tuple[str, str, str]:
    kind = as_text(value.get("relationType") or value.get("type")) or RELATED
    return as_text(value.get("from")), kind, as_text(value.get("to"))


def _chain_record(value: dict[str, Any], project: str | None, modified: str) -> Iterator[Record]:
    skill = as_text(value.get("skill")) or "Chain"
    if "current_phase" in value or "completed_phases" in value:
        topic = f"{skill}: chain state"
        facts = {
            "Task": as_text(value.get("args")),
            "Current phase": as_text(value.get("current_phase")),
            "Completed phases": ", ".join(as_texts(value.get("completed_phases"))),
            "Last hand-off": as_text(value.get("last_handoff")),
        }
    elif phase := as_text(value.get("phase") or value.get("phase_number")):
        topic = f"{skill}: {phase}"
        facts = {
            "Status": as_text(value.get("status")),
            "Next phase": as_text(value.get("next_phase")),
            **{name: as_text(output) for name, output in as_table(value.get("outputs")).items()},
        }
    else:
        return
    details = bullets([f"{name}: {text}" for name, text in facts.items() if text])
    written = machine_date(value.get("updated") or value.get("timestamp")) or modified
    category, importance = classify("hand-off")
    draft = Draft(
        topic=topic,
        summary=lead(details),
        details=details or None,
        project_id=project,
        category=category,
        importance=importance,
        created_at=machine_date(value.get("started")) or written,
        updated_at=written,
    )
    yield Record("", draft, 1)

"""Reading the MCP knowledge graph: entities become entries, and relations links."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

from recall.agents.variables import NamedPath, absolute_path, paths_in_settings
from recall.model.entry import Draft
from recall.model.links import RELATED
from recall.model.text import storable
from recall.sources.entry_limits import bullets
from recall.sources.merge import digest
from recall.sources.protocol import Places, Pointer, Problem, Reader, Record, Sample, Source
from recall.sources.readers.files import count_lines, modified_at
from recall.sources.readers.json_files import json_lines
from recall.sources.readers.kinds import classify
from recall.sources.readers.project_lookup import project_around, project_of_folder
from recall.system.config import setting_path
from recall.text.dates import newest_date
from recall.text.json_values import as_text, as_texts
from recall.text.markdown import lead

ORCHESTKIT_GRAPH = ".claude/memory/memory.json"
_VARIABLE = "MEMORY_FILE_PATH"
_SIGNS = re.compile(r'"type"\s*:\s*"(?:entity|relation)"|"(?:entityType|relationType)"\s*:')


class KnowledgeGraph(Reader):
    tool = "mcp-graph"
    title = "MCP knowledge graph"
    suffixes = (".jsonl", ".json")

    def discover(self, places: Places) -> Iterator[Source]:
        taken = {root / ORCHESTKIT_GRAPH for root in places.checkouts.values()}
        return (source for source in self._named(places) if source.path not in taken)

    def _named(self, places: Places) -> Iterator[Source]:
        """Find the graphs that a config names. The server has no default place."""
        for path in map(setting_path, places.config.graph_files):
            yield Source(self.tool, path, project_around(path, places), path.parent, listed=True)
        named = list(paths_in_settings(_VARIABLE))
        if exported := absolute_path(os.environ.get(_VARIABLE, "")):
            named.insert(0, NamedPath(exported, None))
        for root in places.project_roots().values():
            # A cloned project could name any file.
            named += (n for n in paths_in_settings(_VARIABLE, root) if n[0].suffix in self.suffixes)
        for path, folder, leads_out in sorted(named, key=lambda each: each.leads_out):
            if os.path.isfile(path):  # noqa: PTH113 (never raises)
                others = (n.folder != folder for n in named if n.path == path and not n.leads_out)
                is_shared = folder == places.home or any(others)
                owner = project_of_folder(str(folder), places) if folder and not is_shared else None
                project = project_around(path, places) or owner
                yield Source(self.tool, path, project, path.parent, aside=leads_out)

    def read(self, file: Path, source: Source, places: Places) -> Iterator[Record | Problem]:
        return graph_records(file, source.project)

    def recognizes(self, sample: Sample) -> bool:
        return bool(_SIGNS.search(sample.head)) and not sample.head.startswith(("#", "---"))

    def estimate(self, file: str) -> int:
        return count_lines(Path(file))


def graph_records(file: Path, project: str | None) -> Iterator[Record | Problem]:
    """Yield a record for each entity.

    A name may repeat and its relations may come anywhere, so the lines are first sorted on disk.
    """
    modified = modified_at(file)
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE lines (name TEXT, line INTEGER, entity INTEGER, value TEXT)")
        for found in json_lines(file):
            row = found if isinstance(found, Problem) else _row(file, found.line, found.value)
            if isinstance(row, Problem):
                yield row
            elif row:
                scratch.execute("INSERT INTO lines VALUES (?, ?, ?, ?)", row)
        rows = scratch.execute(
            "SELECT name, line, entity, value,"
            " min(CASE WHEN entity THEN rowid END) OVER (PARTITION BY name) AS first"
            " FROM lines ORDER BY first, name, entity DESC, rowid"
        )
        for (name, first), group in groupby(rows, key=lambda row: (row[0], row[4])):
            if first is not None:
                yield _entity(name, list(group), project, modified)


def _row(file: Path, line: int, value: Any) -> tuple[str, int, bool, str] | Problem | None:
    if not isinstance(value, dict):
        return Problem(str(file), line, "a record is not a JSON object, and was skipped")
    if (kind := _kind(value)) is None:
        return None
    name = storable(as_text(value.get("name" if kind == "entity" else "from")))
    if not name or (kind == "relation" and not as_text(value.get("to"))):
        lacks = "an entity has no name" if kind == "entity" else "a relation lacks an end"
        return Problem(str(file), line, f"{lacks}, and was skipped", digest(value))
    return name, line, kind == "entity", json.dumps(value)


def _kind(value: dict[str, Any]) -> str | None:
    """Tell an entity from a relation by its type, else by its keys. Return None for neither."""
    stated = as_text(value.get("type")).lower()
    if stated in ("entity", "relation"):
        return stated
    if "relationType" in value or (not stated and "from" in value):
        return "relation"
    return "entity" if "entityType" in value or (not stated and "name" in value) else None


def _entity(name: str, rows: list[Any], project: str | None, modified: str) -> Record:
    entities = [json.loads(row[3]) for row in rows if row[2]]
    relations = [json.loads(row[3]) for row in rows if not row[2]]
    observations = [text for entity in entities for text in as_texts(entity.get("observations"))]
    details = bullets(list(dict.fromkeys(observations)))
    kind = as_text(entities[0].get("entityType"))
    draft = Draft(
        topic=name,
        summary=lead(details) or f"{kind or 'An entity'} with no observations.",
        details=details or None,
        project_id=project,
        category=kind or None,
        importance=classify(kind)[1],
        observed_at=newest_date(details),
        uid=as_text(entities[0].get("uid")),
        created_at=modified,
        updated_at=modified,
    )
    pointers = tuple(
        Pointer(as_text(relation.get("relationType")) or RELATED, storable(as_text(relation["to"])))
        for relation in relations
    )
    return Record(name, draft, rows[0][1], (name,), pointers)

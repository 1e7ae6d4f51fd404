"""Writing and reading our own JSON export: one entry a line, so that it streams and diffs well."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from recall.model.entry import MAX_ID, Draft, Entry, Importance, Origin
from recall.model.gates import outgoing
from recall.model.secrets import mask
from recall.model.text import escape_controls, storable
from recall.model.times import now
from recall.sources.merge import digest, state_of, version_mark
from recall.sources.protocol import MAX_UID, PortableEntry, PortableLink, Problem, Unreadable
from recall.sources.readers.json_files import json_lines
from recall.sources.readers.kinds import importance_named
from recall.sources.sync.match_entries import former_versions
from recall.store import links
from recall.store.connection import Database
from recall.text.dates import machine_date
from recall.text.json_values import as_list, as_table, as_text, as_texts

FORMAT, VERSION = "recall", 1


def portable_of(db: Database, entry: Entry) -> PortableEntry:
    own = tuple(PortableLink(*row) for row in links.links_by_uid(db, entry.id))
    former = dict.fromkeys(version_mark(state_of(v.draft)) for v in former_versions(db, entry.id))
    return PortableEntry(entry, own, tuple(former), verbatim=_holds_secrets(entry))


def _holds_secrets(entry: Entry) -> bool:
    texts = (entry.topic, entry.summary, entry.details, entry.source, *entry.tags)
    names = (entry.category, entry.agent, entry.project_id)
    return any(mask(text).kinds for text in (*texts, *names) if text)


def json_chunks(db: Database, chosen: Iterable[Entry]) -> Iterator[str]:
    yield f'{{"format": "{FORMAT}", "version": {VERSION}, "entries": ['
    separator = "\n"
    for entry in chosen:
        portable = portable_of(db, entry)
        links = [
            {"relation_type": link.relation_type, "uid": link.target, "created_at": link.created_at}
            for link in portable.links
        ]
        more = {"links": links, "lineage": portable.former_versions}
        fields = entry.to_json()
        fields |= outgoing({"origin": fields["origin"], **more})
        kept = {"allow_secret": True} if portable.verbatim else {}
        yield separator + dumps(fields | kept)
        separator = ",\n"
    yield "\n]}\n"


def dumps(value: object, **options: Any) -> str:
    """Write JSON that is readable, but has nothing in it that could steer a terminal."""
    text = json.dumps(value, ensure_ascii=False, **options)
    return (
        text
        if escape_controls(text) == text
        else json.dumps(value, **options).replace("\x7f", "\\u007f")
    )


def read_export(path: Path, project: str | None) -> Iterator[PortableEntry | Problem]:
    """Read an export, or what `search --json` prints. `project` is for entries that name none."""
    for found in json_lines(path):
        if isinstance(found, Problem):
            yield found
            continue
        line, value = found.line, as_table(found.value)
        if "format" in value or value.keys() == {"version"}:
            if value.get("version", VERSION) not in (VERSION, str(VERSION)):
                raise Unreadable("was written by a newer recall: upgrade to read it")
        elif value.get("topic") or value.get("summary") or value.get("uid"):
            yield _portable(value, project)
        else:
            yield Problem(str(path), line, "a record has no topic or summary, and was skipped")


def _portable(value: dict[str, Any], project: str | None) -> PortableEntry:
    def text(key: str) -> str:
        return written if isinstance(written := value.get(key), str) else as_text(written)

    project = text("project_id") or None if "project_id" in value else project
    uid = storable(text("uid")[:MAX_UID])
    draft = Draft(
        uid=uid or digest(project, text("topic"), text("summary"), text("details")),
        topic=text("topic"),
        summary=text("summary"),
        details=text("details") or None,
        tags=tuple(as_texts(value.get("tags"))),
        project_id=project,
        source=text("source") or None,
        importance=importance_named(text("importance")) or Importance.OPERATIONAL,
        category=text("category") or None,
        agent=text("agent") or None,
        pinned=value.get("pinned") is True,
        origin=_origin(as_table(value.get("origin"))),
        observed_at=machine_date(value.get("observed_at")) or None,
        created_at=machine_date(value.get("created_at")),
        updated_at=machine_date(value.get("updated_at")),
        archived_at=machine_date(value.get("archived_at"))
        or (now() if text("archived_at") else None),
        access_count=_number(value.get("access_count")) or 0,
        last_accessed_at=machine_date(value.get("last_accessed_at")) or None,
    )
    links = tuple(
        PortableLink(
            storable(as_text(link.get("relation_type"))) or "related",
            storable(as_text(link.get("uid"))),
            machine_date(link.get("created_at")),
        )
        for link in map(as_table, as_list(value.get("links")))
    )
    former = tuple(as_texts(value.get("lineage")))
    return PortableEntry(draft, links, former, verbatim=value.get("allow_secret") is True)


def _origin(value: dict[str, Any]) -> Origin | None:
    tool, path = storable(as_text(value.get("tool"))), as_text(value.get("path"))
    if not (tool and path):
        return None
    detached, scope = value.get("detached") is True, as_text(value.get("scope")) or None
    return Origin(tool, path, _number(value.get("line")), detached, scope)


def _number(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < MAX_ID // 2 else None

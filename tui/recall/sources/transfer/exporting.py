"""`recall export`: lossless JSON, a folder of Markdown to share, or the MCP graph's JSONL."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from recall.model.entry import Entry
from recall.model.errors import Interrupted, InvalidInput, saying_what_was_done
from recall.model.progress import Progress
from recall.model.text import count
from recall.model.view import Archived, Filters
from recall.sources.entry_limits import bullets
from recall.sources.protocol import Problem
from recall.sources.readers.files import is_same_file
from recall.sources.sync.read import counted
from recall.sources.transfer.json_format import dumps, json_chunks
from recall.sources.transfer.markdown_document import document_chunks
from recall.sources.transfer.personal import PersonalMirrors
from recall.sources.transfer.shared_folder import SharedFolderWriter
from recall.store import entries, links, projects
from recall.store.connection import Database
from recall.system.files import replacing
from recall.system.links import refuse_leaving_link
from recall.text.markdown import lead


class ExportFormat(StrEnum):
    JSON = "json"
    MARKDOWN = "markdown"
    GRAPH = "graph"


@dataclass(slots=True)
class Exported:
    entries: int = 0
    files_written: int | None = None
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        written = self.files_written
        files = "" if written is None else f" ({count(written, 'file')} written)"
        return count(self.entries, "entry") + files


def export_to(
    db: Database,
    filters: Filters,
    form: ExportFormat,
    path: Path,
    progress: Progress | None = None,
    *,
    mirrors: bool = True,
    personal: bool = False,
) -> Exported:
    """Export to a path. A file appears whole or not at all, readable by its owner alone if new.

    Markdown that git would commit gets the mirrors of personal files only with `personal`.
    """
    if any(is_same_file(path, Path(f"{db.path}{suffix}")) for suffix in ("", "-wal", "-shm")):
        raise InvalidInput(f"{path} is the store itself: export to another path.")
    refuse_leaving_link(Path(path.absolute().anchor), path.absolute())
    progress, is_markdown = progress or Progress(), form is ExportFormat.MARKDOWN
    is_folder = is_markdown and path.suffix.lower() != ".md"
    a_file = path.resolve() / "entry.md" if is_folder else path.resolve()
    guarded = PersonalMirrors(a_file, projects.checkouts(db))

    def is_wanted(entry: Entry) -> bool:
        if entry.mirrored and not mirrors:
            return False
        return personal or not (guarded.catches(entry) and is_markdown)

    if is_folder:
        exported = _export_folder(
            db, filters, path.resolve(), progress, is_wanted, None if personal else guarded
        )
    else:
        exported = _export_file(db, filters, form, path, progress, is_wanted)
    if guarded.entries and is_markdown:
        exported.notices.insert(0, f"Left out {guarded}; --personal takes them along.")
    elif guarded.entries:
        exported.notices.append(f"It lies in a repository, and holds {guarded}.")
    return exported


def export_stream(
    db: Database,
    filters: Filters,
    form: ExportFormat,
    write: Callable[[str], object],
    progress: Progress | None = None,
    is_wanted: Callable[[Entry], bool] = lambda _: True,
) -> Exported:
    chunks = {
        ExportFormat.JSON: json_chunks,
        ExportFormat.GRAPH: _graph_lines,
        ExportFormat.MARKDOWN: document_chunks,
    }
    exported = Exported()

    def chosen() -> Iterator[Entry]:
        for entry in filter(is_wanted, _each(db, filters, progress)):
            exported.entries += 1
            yield entry

    with db.snapshot():
        for chunk in chunks[form](db, chosen()):
            write(chunk)
    return exported


def _each(db: Database, filters: Filters, progress: Progress | None) -> Iterator[Entry]:
    progress = progress or Progress()
    progress.report(0, entries.count(db, filters))
    return counted(entries.each(db, filters), progress, progress.total)


def _export_file(
    db: Database,
    filters: Filters,
    form: ExportFormat,
    path: Path,
    progress: Progress,
    is_wanted: Callable[[Entry], bool],
) -> Exported:
    if path.is_dir():
        raise InvalidInput(f"{path} is a folder: name a file, or use --format markdown.")
    try:
        # A pipe or a device must not be replaced.
        is_special = path.exists() and not path.is_file()
        with path.open("wb") if is_special else replacing(path, mode=0o600) as file:
            write = codecs.getwriter("utf-8")(file).write
            return export_stream(db, filters, form, write, progress, is_wanted)
    except OSError as error:
        raise InvalidInput(
            f"{path} cannot be written ({error.strerror}): choose another path."
        ) from error
    except KeyboardInterrupt:
        raise Interrupted(f"Stopped before {path} was written.") from None


def _export_folder(
    db: Database,
    filters: Filters,
    path: Path,
    progress: Progress,
    is_wanted: Callable[[Entry], bool],
    guarded: PersonalMirrors | None,
) -> Exported:
    folder, notices = SharedFolderWriter(db, path), []
    wants_archive = filters.archived is not Archived.EXCLUDE
    filters = filters if wants_archive else replace(filters, archived=Archived.INCLUDE)

    def chosen() -> Iterator[Entry]:
        for entry in _each(db, filters, progress):
            # That a shared entry was archived is news for the others, whatever the filters.
            if (file := folder.file_of(entry)) or wants_archive or not entry.archived:
                if is_wanted(entry):
                    yield entry
                elif file and guarded and guarded.holds(entry):
                    notices.append(f"{file} is from an ignored or personal file: remove it.")

    def so_far() -> str:
        written = count(folder.files_written, "file")
        return f"It had written {written} to {path} by then, each whole: export again for the rest."

    with saying_what_was_done(so_far):
        folder.export(chosen(), progress)
    advice = "holds what looks like a secret, and was not rewritten: edit or remove it."
    notices += (f"{file} {advice}" for file in sorted(folder.with_secrets))
    return Exported(folder.entries, folder.files_written, folder.problems, notices)


def _graph_lines(db: Database, chosen: Iterable[Entry]) -> Iterator[str]:
    """Yield the JSONL of a graph. The server ignores the uid, which lets `import` skip repeats."""
    names: dict[int, str] = {}
    met: Counter[str] = Counter()
    for entry in chosen:
        name = entry.topic
        while name in met:
            met[entry.topic] += 1
            name = f"{entry.topic} ({met[entry.topic]})"
        names[entry.id], met[name] = name, 1
        entity = {"type": "entity", "name": name, "entityType": entry.category or "note"}
        yield _line(entity | {"observations": _observations(entry), "uid": entry.uid})
    for link in links.all_links(db):
        if link.source_id in names and link.target_id in names:
            ends = {"from": names[link.source_id], "to": names[link.target_id]}
            yield _line({"type": "relation", **ends, "relationType": link.relation_type})


def _line(value: object) -> str:
    return dumps(value, separators=(",", ":")) + "\n"


def _observations(entry: Entry) -> list[str]:
    details = entry.details or ""
    items = [item.replace("\n  ", "\n") for item in re.split(r"(?:^|\n)- ", details)[1:]]
    observations = items if bullets(items) == details else [details]
    return observations if entry.summary == lead(details) else [entry.summary, *observations]

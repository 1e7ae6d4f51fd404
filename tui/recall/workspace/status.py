"""The health of the store and of what surrounds it, and its repair."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from recall.agents.agent import Wired
from recall.agents.readiness import wired
from recall.codebase.files import read_text
from recall.conversations import upkeep
from recall.model import times
from recall.model.errors import StoreError
from recall.model.progress import Progress
from recall.model.secrets import mask, masked_line
from recall.model.stats import SalvageResult
from recall.model.text import count, one_line
from recall.model.view import Archived, Filters, Project, Scope
from recall.search.index_format import index_faults
from recall.sources.sync.report import SourceState
from recall.sources.sync.survey import broken_plugins, survey
from recall.store import entries, index, integrity, metadata, specwright
from recall.store.connection import Database, translate_errors
from recall.store.conversations import reading
from recall.store.conversations.opening import file_of, path_beside
from recall.store.projects import identify
from recall.store.salvage import salvage
from recall.system import clipboard
from recall.system.config import Config, config_path
from recall.workspace import conversation_sync
from recall.workspace.core import Workspace, open_workspace
from recall.workspace.find import update_index

_REPAIR = "'recall status --repair'"
_QUEUE = ".claude/memory/graph-queue.jsonl"
_LONGEST_QUEUE = 50
_LARGEST_QUEUE = 64 * 1024 * 1024
_LISTED = 10


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"

    @property
    def mark(self) -> str:
        return {"ok": "✓", "note": "·", "warning": "!", "error": "✗"}[self]


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    level: Level
    summary: str
    details: tuple[str, ...] = ()
    wired: tuple[Wired, ...] = ()


@dataclass(frozen=True, slots=True)
class Status:
    checks: tuple[Check, ...]

    @property
    def damaged(self) -> bool:
        return any(check.level is Level.ERROR for check in self.checks)

    @property
    def state(self) -> str:
        """healthy, degraded, or unavailable where there is no store that can be trusted."""
        if self.checks[0].level is not Level.OK:
            return "unavailable"
        return "degraded" if any(c.level is Level.WARNING for c in self.checks) else "healthy"

    def to_json(self) -> dict[str, Any]:
        keys = ("name", "level", "summary", "details")
        return {
            "state": self.state,
            "checks": [{key: getattr(check, key) for key in keys} for check in self.checks],
            "agents": [_wired_json(each) for check in self.checks for each in check.wired],
        }


def _wired_json(found: Wired) -> dict[str, Any]:
    return {
        "agent": found.agent.name,
        "scope": found.scope,
        "parts": found.parts,
        "works": found.works,
        "obstacles": [obstacle._asdict() for obstacle in found.obstacles],
    }


def status_at(path: Path, config: Config, folder: Path, spare_backup: bool = False) -> Status:
    """Neither creates a store nor writes to a damaged one."""
    if not path.exists():
        store = Check("Store", Level.NOTE, f"There is none at {path} yet: 'recall' makes one.")
    elif path.is_file() and (faults := integrity.file_faults(path)):
        store = _damaged(path, faults)
    else:
        with open_workspace(path, config, create=False, spare_backup=spare_backup) as workspace:
            db = workspace.db
            return Status(tuple(_of_a_sound_store(db, config, identify(db, folder))))
    with integrity.blank_store() as blank:
        project = identify(blank, folder)
        return Status((store, *_surroundings(blank, config, project)))


def run_checks(workspace: Workspace) -> Iterator[Check]:
    """Check a store that is open already, one check at a time."""
    db, config, project = workspace.db, workspace.config, workspace.project
    if faults := integrity.file_faults(db.path):
        yield _damaged(db.path, faults)
    else:
        yield from _of_a_sound_store(db, config, project)


def discard_derived(workspace: Workspace) -> None:
    """Count everything again and empty the search index, which the indexer then fills."""
    db = workspace.db
    integrity.rebuild_derived_data(db)
    index.reset(db)
    with suppress(StoreError):  # the check says what is wrong with that file
        upkeep.reset_index(db)
    with db.transaction(derived=True):
        specwright.rebuild_index(db)


def repair_store(path: Path, config: Config, progress: Progress) -> SalvageResult | None:
    """Salvage a damaged store into a new file, or rebuild the index of a sound one."""
    if integrity.file_faults(path):
        progress.begin("Salvaging")
        return salvage(path)
    with open_workspace(path, config) as workspace:
        discard_derived(workspace)
        update_index(workspace, progress)
    return None


def repair_conversations(path: Path, config: Config, progress: Progress) -> str | None:
    """Replace a damaged conversations file by what can be read of it, and say so."""
    with open_workspace(path, config) as workspace:
        done = upkeep.salvage(workspace.db)
        conversation_sync.refresh(workspace, progress)
    return done


def _damaged(path: Path, faults: list[str]) -> Check:
    summary = f"{path} is damaged: {_REPAIR} salvages it into a new file."
    return Check("Store", Level.ERROR, summary, _lines(faults))


def _of_a_sound_store(db: Database, config: Config, project: Project) -> Iterator[Check]:
    active, archived = (
        entries.count(db, Filters(archived=kind)) for kind in (Archived.EXCLUDE, Archived.ONLY)
    )
    facts = (
        f"{count(active, 'entry')}, {archived:,} archived, {db.path.stat().st_size / 1e6:,.1f} MB"
    )
    summary = f"Integrity is ok; {facts}{', read-only' if db.read_only else ''}."
    yield Check("Store", Level.OK, summary, (str(db.path.resolve()),))
    yield _index(db)
    yield from _conversations(db)
    yield from _surroundings(db, config, project)
    yield _secrets(db)


def _surroundings(db: Database, config: Config, project: Project) -> Iterator[Check]:
    if config.problems:
        summary = f"{count(len(config.problems), 'problem')} in {config_path()}."
        yield Check("Config", Level.WARNING, summary, _lines(config.problems))
    yield _sources(survey(db, config, project), project.root)
    if broken := broken_plugins(db, config, project):
        summary = f"{count(len(broken), 'plug-in')} failed; the other sources are not affected."
        yield Check("Plug-ins", Level.WARNING, summary, _lines(map(str, broken)))
    yield _agents(db, project)
    yield Check("Clipboard", Level.OK, f"Copies go to {clipboard.route()}.")


def _index(db: Database) -> Check:
    if faults := [*integrity.derived_data_faults(db), *index_faults(db)]:
        return Check("Index", Level.WARNING, f"It is faulty: {_REPAIR} rebuilds it.", (*faults,))
    if pending := index.pending_count(db):
        return Check("Index", Level.OK, f"Sound; the next search adds {count(pending, 'entry')}.")
    return Check("Index", Level.OK, "Sound and complete.")


def _conversations(db: Database) -> Iterator[Check]:
    path, name = path_beside(db.path), "Conversations"
    if not path.is_file():
        return
    try:
        if faults := integrity.page_faults(path):
            summary = f"{path} is damaged: {_REPAIR} saves what can be read of it."
            yield Check(name, Level.ERROR, summary, _lines(faults))
            return
        with translate_errors(path):
            total, outlived = reading.totals(file_of(db))
    except StoreError as error:
        yield Check(name, Level.ERROR, one_line(str(error)))
        return
    size = f"{path.stat().st_size / 1e6:,.1f} MB"
    summary = f"Integrity is ok; {total:,} kept, {outlived:,} no longer resumable, {size}."
    yield Check(name, Level.OK, summary, (str(path.resolve()),))


def _sources(states: list[SourceState], root: Path) -> Check:
    states = [state for state in states if state.entries or state.problems or state.synced_at]
    lines, problems = [], 0
    for state in states:
        lines.append(
            f"{state.tool} {state.path}: {count(state.entries, 'entry')}, {_synced(state)}"
        )
        if state.accepted is not False:
            problems += len(state.problems)
            lines += [f"↳ {line}" for line in _first(state.problems, str)]
    queue = read_text(root, _QUEUE, _LARGEST_QUEUE) or ""
    if (waiting := sum(map(bool, queue.split("\n")))) > _LONGEST_QUEUE:
        problems += 1
        lines.append(f"orchestkit {root / _QUEUE}: {waiting:,} writes wait for its graph")
    if problems:
        summary = f"{len(states):,} found, with {count(problems, 'problem')}."
        return Check("Sources", Level.WARNING, summary, _lines(lines))
    if not states:
        return Check("Sources", Level.NOTE, "No other tool's memory was found.")
    new = sum(state.accepted is None for state in states)
    advice = f"; 'recall sync' takes in the {new:,} new" if new else ""
    return Check("Sources", Level.OK, f"{len(states):,} found{advice}.", _lines(lines))


def _synced(state: SourceState) -> str:
    if state.accepted is False:
        return "skipped"
    return f"synced {times.local(state.synced_at)}" if state.synced_at else "not synced yet"


def _agents(db: Database, project: Project) -> Check:
    found, lines = wired(project.root), []
    for state in found:
        lines.append(f"{state.agent.name} ({state.scope}): {', '.join(state.parts) or 'unknown'}")
        lines += [f"↳ {obstacle.cause} {obstacle.remedy}" for obstacle in state.obstacles]
    if last := metadata.latest_injection(db, Scope(project.name)):
        given = count(len(last.entry_ids), "entry")
        lines.append(f"The start hook last gave {last.agent} {given} on {times.local(last.at)}.")
    if not found:
        advice = "None is wired: 'recall setup AGENT' wires one."
        return Check("Agents", Level.NOTE, advice, _lines(lines))
    waiting = dict.fromkeys(state.agent.name for state in found if not state.works)
    ready = dict.fromkeys(state.agent.name for state in found if state.agent.name not in waiting)
    groups = (("Wired", ready), ("Wired, but not working here yet", waiting))
    summary = " ".join(f"{label}: {', '.join(names)}." for label, names in groups if names)
    level = Level.WARNING if any(state.obstacles for state in found) else Level.OK
    return Check("Agents", level, summary, _lines(lines), tuple(found))


def _secrets(db: Database) -> Check:
    found: dict[int, dict[str, None]] = {}
    with db.snapshot():
        for entry_id, text in integrity.every_text(db):
            if kinds := mask(text).kinds:
                found.setdefault(entry_id, {}).update(dict.fromkeys(kinds))
    if not found:
        return Check("Secrets", Level.OK, "None is stored.")
    lines = _first(sorted(found), lambda entry_id: f"#{entry_id}: {', '.join(found[entry_id])}")
    summary = f"Stored unmasked in {count(len(found), 'entry')}: 'recall purge ID' erases one."
    return Check("Secrets", Level.WARNING, summary, _lines(lines))


def _first(items: Iterable[Any], describe: Callable[[Any], str]) -> list[str]:
    items = list(items)
    more = [f"and {len(items) - _LISTED:,} more"] if items[_LISTED:] else []
    return [*map(describe, items[:_LISTED]), *more]


def _lines(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(masked_line, texts))

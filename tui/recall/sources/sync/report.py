"""What a sync or an import did."""

import json
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from recall.model.conversation import SOURCE_NAME
from recall.model.text import count
from recall.sources.protocol import Problem, Source
from recall.store.sources import SourceRow

MAX_PROBLEMS = 1_000


class SyncEffect(StrEnum):
    """What became of one record, worded to follow a count."""

    ADDED = "added"
    UPDATED = "updated"
    ARCHIVED = "archived"
    RESTORED = "restored"
    FORKED = "kept in both versions"
    UNCHANGED = "unchanged"
    OLDER = "left as newer here"
    DETACHED = "left as edited here"
    DELETED = "left out as deleted here"
    OUTLIVED = "no longer resumable"  # a conversation whose transcript is gone


class SyncState(StrEnum):
    SYNCED = "synced"
    SKIPPED = "skipped"
    UNREACHABLE = "unreachable"


_CHANGES = (
    SyncEffect.ADDED,
    SyncEffect.UPDATED,
    SyncEffect.ARCHIVED,
    SyncEffect.RESTORED,
    SyncEffect.FORKED,
    SyncEffect.OUTLIVED,
)


@dataclass(slots=True)
class SourceOutcome:
    """What happened to one source. `entries` is how many it has here afterwards."""

    source: Source
    state: SyncState = SyncState.SYNCED
    entries: int = 0
    effects: Counter[SyncEffect] = field(default_factory=Counter)
    relinked: int = 0
    masked: int = 0
    problems: list[Problem] = field(default_factory=list)
    unlisted_problems: int = 0

    def note(self, problem: Problem) -> None:
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(problem)
        else:
            self.unlisted_problems += 1

    @property
    def changed(self) -> bool:
        return any(self.effects[effect] for effect in _CHANGES) or bool(self.relinked)

    def to_json(self) -> dict[str, Any]:
        return {
            "tool": self.source.tool,
            "path": str(self.source.path),
            "project_id": self.source.project,
            "state": self.state.value,
            "entries": self.entries,
            **{effect.name.lower(): self.effects[effect] for effect in SyncEffect},
            "masked": self.masked,
            "problems": [problem.to_json() for problem in self.problems],
        }


@dataclass(slots=True)
class SyncReport:
    """`step_id` is the step that undoes an import. `set_aside` are fixtures and samples."""

    outcomes: list[SourceOutcome] = field(default_factory=list)
    step_id: int | None = None
    set_aside: list[Source] = field(default_factory=list)
    plugin_problems: list[Problem] = field(default_factory=list)

    @property
    def effects(self) -> Counter[SyncEffect]:
        return sum((outcome.effects for outcome in self.outcomes), Counter())

    @property
    def problems(self) -> list[Problem]:
        return self.plugin_problems + [p for outcome in self.outcomes for p in outcome.problems]

    @property
    def problem_count(self) -> int:
        return len(self.problems) + sum(outcome.unlisted_problems for outcome in self.outcomes)

    @property
    def changed(self) -> bool:
        return any(outcome.changed for outcome in self.outcomes)

    @property
    def projects(self) -> set[str]:
        return {outcome.source.project or "" for outcome in self.outcomes if outcome.entries}

    @property
    def changed_projects(self) -> set[str]:
        return {one.source.project or "" for one in self.outcomes if one.changed}

    @property
    def summary(self) -> str:
        """Sum it up, as in `12 added, 1 updated; 2 problems`."""
        talks = SyncReport([one for one in self.outcomes if one.source.tool == SOURCE_NAME])
        of_talks = describe(talks.effects)
        parts = [describe(self.effects - talks.effects), of_talks and f"conversations: {of_talks}"]
        parts = [*filter(None, parts)] or ["links changed" if self.changed else "nothing changed"]
        if masked := sum(outcome.masked for outcome in self.outcomes):
            parts.append(f"secrets masked in {count(masked, 'entry')}")
        if self.problem_count:
            parts.append(count(self.problem_count, "problem"))
        return "; ".join(parts)


@dataclass(frozen=True, slots=True)
class SourceState:
    """`accepted` is None for a source that the user has not decided on."""

    source: Source
    accepted: bool | None
    synced_at: str | None
    entries: int
    problems: tuple[Problem, ...]
    about: str = ""  # shown in place of its path

    @property
    def tool(self) -> str:
        return self.source.tool

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def project(self) -> str | None:
        return self.source.project


def stored_problems(row: SourceRow) -> list[Problem]:
    """List the problems that a source had at its last sync."""
    return [Problem(*fields) for fields in json.loads(row.problems)]


def describe(effects: Counter[SyncEffect]) -> str:
    told = (
        effect for effect in SyncEffect if effects[effect] and effect is not SyncEffect.UNCHANGED
    )
    return ", ".join(f"{effects[effect]:,} {effect}" for effect in told)

"""What is being looked at: a project or scope, filters, a query, an order, and what they gave."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from recall.model.entry import Entry, Importance


@dataclass(frozen=True, slots=True)
class Scope:
    """`Scope()` is everything, `Scope("shop")` is that project and the global entries."""

    project: str | None = None
    include_global: bool = True
    include_projects: bool = True

    @staticmethod
    def only(project: str | None) -> "Scope":
        """Select exactly one `project_id`, which is None for the global entries."""
        return Scope(project, include_global=False) if project else GLOBAL_ONLY

    def toggled(self, project: str) -> "Scope":
        """Switch from everything to that project, or from any other scope to everything."""
        return Scope(project) if self == EVERYTHING else EVERYTHING

    @property
    def label(self) -> str:
        if not self.include_projects:
            return "global"
        if self.project is None:
            return "all projects" if self.include_global else "all projects, no global"
        return f"{self.project} + global" if self.include_global else self.project


EVERYTHING = Scope()
GLOBAL_ONLY = Scope(include_projects=False)


class Archived(StrEnum):
    EXCLUDE = "exclude"
    INCLUDE = "include"
    ONLY = "only"


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """All fields narrow together. Within `importance`, `any_tags` and `ids`, any one will do."""

    scope: Scope = EVERYTHING
    within: Scope | None = None  # one project of the scope
    origin_path: str | None = None  # the mirrors of this file
    origin_tool: str | None = None  # the mirrors of this tool; "" for what mirrors nothing
    tags: tuple[str, ...] = ()
    any_tags: tuple[str, ...] = ()
    without_tags: tuple[str, ...] = ()
    importance: tuple[Importance, ...] = ()
    category: str | None = None
    agent: str | None = None
    source: str | None = None  # a part of `source`, case-blind
    files: tuple[str, ...] = ()  # about each of these files or folders, from the project's root
    topic: str | None = None  # a part of the topic, case-blind
    since: str | None = None  # updated at or after this stored time
    before: str | None = None  # updated before this stored time
    archived: Archived = Archived.EXCLUDE
    pinned: bool = False
    stale: bool = False
    conflict: bool = False
    new: bool = False
    instruction: bool = False
    learned: bool = False
    doubled: bool = False  # another file says all that it says
    unused: bool = False  # learned, and never asked for
    superseded: bool | None = None
    ids: tuple[int, ...] | None = None
    without_origin_paths: tuple[str, ...] = ()  # leave out the mirrors of these files


class SortKey(StrEnum):
    ID = "id"
    TOPIC = "topic"
    IMPORTANCE = "importance"
    TAGS = "tags"
    SUMMARY = "summary"
    PROJECT = "project"
    FILE = "file"
    UPDATED = "updated"


class Sort(NamedTuple):
    """An order. Unless reversed: A to Z, or the newest, highest id or most important first."""

    key: SortKey
    reverse: bool = False


@dataclass(frozen=True, slots=True)
class View:
    """A listing. Without `sort`, it is by rank if the query has words, else newest first."""

    query: str = ""
    filters: Filters = field(default_factory=Filters)
    sort: Sort | None = None

    @property
    def listing_order(self) -> Sort | None:
        """The order when nothing is ranked. One file's entries are listed in the file's order."""
        return self.sort or (Sort(SortKey.FILE) if self.filters.origin_path else None)


@dataclass(frozen=True, slots=True)
class Hit:
    """A search result.

    It is `partial` if it lacks some of the words. `searched_for` is the corrected query, if the
    spelling was corrected.
    """

    entry: Entry
    score: float | None = None
    partial: bool = False
    searched_for: str | None = None

    def to_json(self) -> dict[str, Any]:
        if self.score is None:
            return self.entry.to_json()
        # As in FTS5, a lower rank is better.
        found = self.entry.to_json() | {"rank": -round(self.score, 4), "partial": self.partial}
        return found | {"searched_for": self.searched_for} if self.searched_for else found


class Project(NamedTuple):
    """A project's name in the store, and the folder that it is checked out in."""

    name: str
    root: Path
    in_git: bool


class Jump(NamedTuple):
    """A place for the browser to go to: a view, an entry, or both."""

    view: View | None = None
    entry_id: int | None = None


class Injection(NamedTuple):
    """A context summary that the start hook gave to an agent."""

    at: str
    project: str
    agent: str
    text: str
    entry_ids: tuple[int, ...]

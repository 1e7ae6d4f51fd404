"""An entry, and the rules for what one may hold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, TypedDict, cast

from recall.model import times
from recall.model.errors import InvalidInput

MAX_TOPIC = 500
MAX_SUMMARY = 10_000
MAX_DETAILS_BYTES = 1024 * 1024
MAX_TAGS = 100
MAX_NAME = 200
MAX_SOURCE = 4_000
MAX_ID = 2**63 - 1
INSTRUCTION = "instruction"

_CONTENT = {"topic", "summary", "details", "tags", "importance", "project_id", "source", "category"}


class Importance(StrEnum):
    STRATEGIC = "strategic"
    OPERATIONAL = "operational"
    TACTICAL = "tactical"

    @classmethod
    def parse(cls, text: str) -> "Importance":
        try:
            return cls(text.strip().lower())
        except ValueError:
            raise InvalidInput(
                f"'{text}' is not an importance: use strategic, operational or tactical."
            ) from None

    @property
    def level(self) -> int:
        """The rank, which is 0 for the most important."""
        return LEVELS.index(self)


LEVELS = tuple(Importance)


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a mirrored entry comes from. A detached one was edited here: sync leaves it alone.

    `scope` holds the globs that a rule is meant for, between commas: `db/**, *.sql`.
    """

    tool: str
    path: str
    line: int | None = None
    detached: bool = False
    scope: str | None = None

    @property
    def is_note(self) -> bool:
        """Whether it is a text that a person reads, and not a record of a database or a log."""
        return not self.path.lower().endswith((".db", ".json", ".jsonl"))


@dataclass(frozen=True, slots=True, kw_only=True)
class Draft:
    """An entry before it is stored. The store fills in the `uid` and times that are left empty.

    Times are ISO 8601, in UTC unless they name a zone. `observed_at` is when the fact was seen to
    hold, and `found_at` is when a note that git dates earlier came to this machine. Sync fills an
    empty topic from the summary, an empty summary from the details, and derives missing tags.
    """

    topic: str
    summary: str
    details: str | None = None
    tags: tuple[str, ...] = ()
    project_id: str | None = None
    source: str | None = None
    importance: Importance = Importance.OPERATIONAL
    category: str | None = None
    agent: str | None = None
    pinned: bool = False
    origin: Origin | None = None
    observed_at: str | None = None
    found_at: str | None = None
    uid: str = ""
    created_at: str = ""
    updated_at: str = ""
    archived_at: str | None = None
    access_count: int = 0
    last_accessed_at: str | None = None


class Changes(TypedDict, total=False):
    """The fields of an update. A field that is absent stays as it is."""

    topic: str
    summary: str
    details: str | None
    tags: tuple[str, ...]
    project_id: str | None
    source: str | None
    importance: Importance
    category: str | None
    agent: str | None
    pinned: bool
    origin: Origin | None
    observed_at: str | None
    found_at: str | None
    created_at: str
    updated_at: str
    archived_at: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry(Draft):
    """A stored entry. `revision` grows with every change, so an editor can notice a race.

    `derived_tags` are those of its `tags` that sync chose.
    """

    id: int
    revision: int = 0
    superseded: bool = False
    derived_tags: tuple[str, ...] = field(default=(), compare=False)

    @property
    def archived(self) -> bool:
        return self.archived_at is not None

    @property
    def mirrored(self) -> bool:
        return self.origin is not None and not self.origin.detached

    @property
    def instruction(self) -> bool:
        """Whether it mirrors a file that agents load by themselves."""
        return self.origin is not None and (self.category or "").lower() == INSTRUCTION

    @property
    def stale(self) -> bool:
        """Whether it has gone unused for long. Never for an instruction, which agents load."""
        touched = self.last_accessed_at or self.found_at or self.created_at
        unused = touched <= times.days_ago(times.STALE_DAYS)
        return unused and not (self.archived or self.instruction)

    def to_json(self) -> dict[str, Any]:
        """Return specwright's keys, then ours."""
        origin = self.origin
        return {
            "id": self.id,
            "project_id": self.project_id,
            "topic": self.topic,
            "summary": self.summary,
            "details": self.details,
            "source": self.source,
            "created_at": self.created_at,
            "updated_at": self.updated_at,
            "importance": self.importance.value,
            "archived_at": self.archived_at,
            "access_count": self.access_count,
            "last_accessed_at": self.last_accessed_at,
            "tags": sorted(self.tags, key=str.casefold),
            "uid": self.uid,
            "pinned": self.pinned,
            "category": self.category,
            "agent": self.agent,
            "observed_at": self.observed_at,
            "superseded": self.superseded,
            "origin": origin
            and {
                "tool": origin.tool,
                "path": origin.path,
                "line": origin.line,
                "detached": origin.detached,
                **({"scope": origin.scope} if origin.scope else {}),
            },
        }


class Twin(NamedTuple):
    """Another entry with the same text. `place` is its file and line."""

    id: int
    topic: str
    place: str


def effective_changes(entry: Entry, changes: Changes) -> Changes:
    """Leave out the changes that would leave the entry as it is."""

    def comparable(name: str, value: Any) -> object:
        return {tag.casefold() for tag in value} if name == "tags" else value

    return cast(
        Changes,
        {
            name: value
            for name, value in changes.items()
            if comparable(name, value) != comparable(name, getattr(entry, name))
        },
    )


def is_edit(fields: Iterable[str]) -> bool:
    """Tell whether changing these fields moves `updated_at`. Pins, links and archiving do not."""
    return not _CONTENT.isdisjoint(fields)


def tidy_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Trim tags, and drop empty ones and those that repeat in another case."""
    unique: dict[str, str] = {}
    for tag in tags:
        if name := " ".join(tag.split()):
            unique.setdefault(name.casefold(), name)
    return tuple(unique.values())


def split_tags(texts: Iterable[str]) -> tuple[str, ...]:
    """Split tags as people type them, with commas between."""
    return tidy_tags(tag for text in texts for tag in text.split(","))


def tags_without(tags: Iterable[str], unwanted: Iterable[str]) -> tuple[str, ...]:
    """Remove tags, ignoring case."""
    folded = {tag.casefold() for tag in unwanted}
    return tuple(tag for tag in tags if tag.casefold() not in folded)


def check_limits(fields: Changes) -> None:
    """Refuse an empty topic or summary, and anything past a limit."""
    for name in ("topic", "summary"):
        if name in fields and not str(fields.get(name)).strip():
            raise InvalidInput(f"The {name} is empty: give it some text.")
    for what, text, limit, way_out in (
        ("topic", fields.get("topic"), MAX_TOPIC, "move the rest to the summary"),
        ("summary", fields.get("summary"), MAX_SUMMARY, "move the rest to the details"),
        ("source", fields.get("source"), MAX_SOURCE, "shorten it"),
        ("project name", fields.get("project_id"), MAX_NAME, "shorten it"),
        ("category", fields.get("category"), MAX_NAME, "shorten it"),
        ("agent name", fields.get("agent"), MAX_NAME, "shorten it"),
        ("longest tag", max(fields.get("tags", ()), key=len, default=""), MAX_NAME, "shorten it"),
    ):
        if text and len(text) > limit:
            raise InvalidInput(
                f"The {what} has {len(text):,} characters and the limit is {limit:,}: {way_out}."
            )
    size = len((fields.get("details") or "").encode("utf-8", "replace"))
    if size > MAX_DETAILS_BYTES:
        raise InvalidInput(
            f"The details take {size:,} bytes and the limit is 1 MiB: split them over entries."
        )
    if (tags := len(fields.get("tags", ()))) > MAX_TAGS:
        raise InvalidInput(f"There are {tags} tags and the limit is {MAX_TAGS}: drop some.")

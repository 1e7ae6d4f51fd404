"""One row of a history: a decision, another memory or a conversation, with its date."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

from recall.model import times
from recall.model.conversation import Conversation
from recall.model.decision_status import RETIRED
from recall.model.entry import Entry
from recall.model.graph import Node
from recall.model.secrets import masked_line
from recall.model.text import count
from recall.text.decision_words import is_period
from recall.text.markdown_writing import mermaid_label


class Kind(StrEnum):
    DECISION = "decision"
    MEMORY = "memory"
    CONVERSATION = "conversation"


class DatedBy(StrEnum):
    TEXT = "text"
    GIT = "git"
    STORE = "store"
    FILE = "file"
    CONVERSATION = "conversation"


@dataclass(frozen=True, slots=True)
class Event:
    """`subject` is the entry that holds it, or the conversation. `at` is empty if it has no date.

    `title` and `text` are as they are stored, and so may hold a secret. `place` is a note's path
    from its project's root. `parts` are the other entries that the same decision runs over.
    """

    kind: Kind
    subject: Entry | Conversation
    title: str
    text: str
    at: str = ""
    dated_by: DatedBy | None = None
    status: str = ""
    place: str = ""
    parts: tuple[int, ...] = ()
    supersedes: tuple[Node, ...] = ()
    superseded_by: tuple[Node, ...] = ()

    @property
    def entry(self) -> Entry | None:
        return self.subject if isinstance(self.subject, Entry) else None

    @property
    def id(self) -> str:
        """What `recall show` or `recall read` takes."""
        subject = self.subject
        return str(subject.id) if isinstance(subject, Entry) else masked_line(subject.short_id)

    @property
    def day(self) -> str:
        return self.at if is_period(self.at) else times.local(self.at, "%Y-%m-%d") or "undated"

    @property
    def is_retired(self) -> bool:
        return bool(self.superseded_by) or self.status in RETIRED

    def standing(self, named: bool = False) -> str:
        """Word its status and links, as in `accepted; supersedes #97`. `named` adds the topics."""
        parts = (("supersedes", self.supersedes), ("superseded by", self.superseded_by))
        links = [
            f"{verb} "
            + ", ".join(f"#{n.id} {_short(n.topic)}" if named else f"#{n.id}" for n in nodes)
            for verb, nodes in parts
            if nodes
        ]
        status = "" if self.superseded_by else masked_line(self.status)
        return "; ".join(filter(None, (status, *links)))

    def to_json(self) -> dict[str, Any]:
        entry, subject = self.entry, self.subject
        project = subject.project_id if isinstance(subject, Entry) else subject.project
        return {
            "id": entry and entry.id,
            "topic": self.title or None,
            "summary": self.text or "",
            "category": (entry.category or None) if entry else None,
            "importance": entry and entry.importance.value,
            "tags": sorted(entry.tags if entry else (), key=str.casefold),
            "project_id": project or None,
            "date": self.day if self.at else None,
            "decided_at": self.at if self.at and not is_period(self.at) else None,
            "archived": bool(entry and entry.archived),
            "supersedes": [node.id for node in self.supersedes],
            "superseded_by": [node.id for node in self.superseded_by],
            "kind": self.kind.value,
            "status": self.status or None,
            "dated_by": self.dated_by.value if self.at and self.dated_by else None,
            "path": self.place or None,
            "conversation_id": None if isinstance(subject, Entry) else subject.id,
        }


class History(NamedTuple):
    """The newest events, newest first and the undated last, and how many there are in all.

    A file's story has its `files`, and the names that they had before.
    """

    events: Sequence[Event]
    total: int
    files: tuple[str, ...] = ()
    formerly: tuple[str, ...] = ()

    @property
    def size(self) -> str:
        return count(self.total, "event" if self.files else "decision")

    @property
    def why_empty(self) -> str:
        if self.files:
            files = masked_line(", ".join(self.files))
            return (
                f"No decision, memory or conversation is about {files}."
                "\nName a file or folder from the project's root."
            )
        return (
            "No decisions found.\n'recall sync' takes in decision records, tables and logs."
            "\nAn entry is one if its category or a tag is 'decision'."
        )

    def mermaid(self) -> str:
        title = mermaid_label(masked_line(", ".join(self.files))) if self.files else "Decisions"
        lines = ["timeline", f"    title {title}"]
        for day, taken in groupby(reversed(self.events), key=lambda event: event.day):
            events = f"\n    {' ' * len(day)} : ".join(map(_mermaid_event, taken))
            lines.append(f"    {mermaid_label(day)} : {events}")
        return "\n".join(lines)


def newest_first(events: Sequence[Event]) -> list[Event]:
    """Sort by date. Events of one moment keep their order."""
    return sorted(events, key=lambda event: event.at, reverse=True)


def _mermaid_event(event: Event) -> str:
    text = _short(event.title)
    if older := event.supersedes:
        text += f", supersedes {_short(older[0].topic)}"
        text += f" and {len(older) - 1} more" if older[1:] else ""
    if event.is_retired:
        text += ", since superseded" if event.superseded_by else f", {event.status}"
    return mermaid_label(text)


def _short(topic: str) -> str:
    return masked_line(topic, 60)

"""Who changed what. A step is one action, and holds one revision for each entry it touched."""

from enum import StrEnum
from pathlib import PurePath
from typing import NamedTuple

from recall.model.entry import Entry
from recall.model.links import Link
from recall.model.secrets import masked_line
from recall.model.text import count, one_line


class ActorKind(StrEnum):
    USER = "user"
    AGENT = "agent"
    SYNC = "sync"
    EXTERNAL = "external"


class Actor(NamedTuple):
    """Who made a change. What agents and other programs write waits in the review inbox."""

    kind: ActorKind
    name: str


USER = Actor(ActorKind.USER, "you")
SYNC = Actor(ActorKind.SYNC, "sync")


class EntryState(NamedTuple):
    """An entry at one moment, with the links that start at it."""

    entry: Entry
    links: tuple[Link, ...] = ()

    def to_json(self) -> dict[str, object]:
        ends = [{"id": link.target_id, "relation_type": link.relation_type} for link in self.links]
        return self.entry.to_json() | {"links": ends}


COMPARED_FIELDS = (
    "topic",
    "summary",
    "details",
    "tags",
    "importance",
    "project_id",
    "source",
    "category",
    "agent",
    "pinned",
    "origin",
    "observed_at",
    "archived_at",
)


def changed_fields(before: EntryState, after: EntryState) -> tuple[str, ...]:
    """Name the fields that differ, out of `COMPARED_FIELDS` and `links`."""
    names = [
        name
        for name in COMPARED_FIELDS
        if getattr(before.entry, name) != getattr(after.entry, name)
    ]
    return (*names, "links") if set(before.links) != set(after.links) else tuple(names)


class Revision(NamedTuple):
    """One change to one entry. `before` is None if it was added, `after` if it was deleted."""

    id: int
    step_id: int
    entry_id: int
    at: str
    actor: Actor
    before: EntryState | None
    after: EntryState | None
    unreviewed: bool = False
    undone: bool = False
    is_undo: bool = False
    dismissal: bool = False  # of a conflict, which changes nothing in the entry
    wrote_files: bool = False  # its step did, and the entry followed in a step of sync

    @property
    def topic(self) -> str:
        state = self.after or self.before
        return state.entry.topic if state else ""

    @property
    def fields(self) -> tuple[str, ...]:
        return changed_fields(self.before, self.after) if self.before and self.after else ()

    @property
    def idle(self) -> bool:
        """Whether nothing changed in the end."""
        same = (self.before is None) == (self.after is None) and not self.fields
        return same and not (self.dismissal or self.wrote_files)

    @property
    def action(self) -> str:
        """What happened, as a verb: `added`, `edited`, `archived`, `linked` and so on."""
        if self.before is None:
            return "added"
        if self.after is None:
            return "deleted"
        match self.fields:
            case () if self.dismissal:
                return "dismissed a conflict of"
            case () if self.wrote_files:
                return "wrote the file of"
            case ("archived_at",):
                return "archived" if self.after.entry.archived else "restored"
            case ("pinned",):
                return "pinned" if self.after.entry.pinned else "unpinned"
            case ("links",):
                return "linked" if set(self.after.links) - set(self.before.links) else "unlinked"
        return "edited"

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "step_id": self.step_id,
            "entry_id": self.entry_id,
            "at": self.at,
            "actor": self.actor.name,
            "actor_kind": self.actor.kind.value,
            "action": self.action,
            "fields": list(self.fields),
            "undone": self.undone,
            "before": self.before and self.before.to_json(),
            "after": self.after and self.after.to_json(),
        }


class Step(NamedTuple):
    """One action by one actor, with the revisions that it made and the files that it wrote."""

    id: int
    at: str
    actor: Actor
    revisions: tuple[Revision, ...]
    files: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        """The step in words: `edited #12 Webhook retries`, or `archived 3 entries`."""
        if self.files:
            names = [one_line(PurePath(path).name) for path in self.files]
            return f"wrote {' and '.join(names) if len(names) < 3 else count(len(names), 'file')}"
        # Deleting an entry also unlinks its neighbours, which is not worth naming.
        main = [r for r in self.revisions if r.action != "unlinked"] or self.revisions
        if len(main) == 1:
            return f"{main[0].action} #{main[0].entry_id} {masked_line(main[0].topic, 60)}"
        actions = {revision.action for revision in main}
        return f"{actions.pop() if len(actions) == 1 else 'changed'} {count(len(main), 'entry')}"


class Written(NamedTuple):
    """The result of a write.

    `step_id` is None if nothing changed. `masked` names the kinds of secrets that were hidden.
    """

    entry: Entry
    step_id: int | None
    masked: tuple[str, ...] = ()


class Retagged(NamedTuple):
    """The result of renaming or removing a tag. It was `merged` if the new name was in use."""

    step_id: int | None
    entries: int
    merged: bool = False


class InboxItem(NamedTuple):
    """An entry's unreviewed revisions. `action`: added, changed, archived, restored or deleted."""

    entry_id: int
    revision_ids: tuple[int, ...]  # newest first
    at: str
    writers: tuple[str, ...]
    topic: str
    action: str

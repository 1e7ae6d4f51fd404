"""A store and a checkout to try recall on, played back from the data files beside this one."""

import os
import subprocess
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

from recall.demo.conversations import add_conversations
from recall.model import times
from recall.model.entry import Changes, Draft, Importance
from recall.model.history import USER, Actor, ActorKind
from recall.model.links import DEPENDS_ON, RELATED, SUPERSEDES
from recall.model.view import Filters
from recall.sources.protocol import Source
from recall.sources.sync.run import sync_chosen
from recall.store import ages, entries, history, links, projects, writing
from recall.store.connection import Database
from recall.store.opening import open_store
from recall.store.steps import backdate, step
from recall.system.config import Config
from recall.system.git import git

PROJECT = "shop"
_PLAIN_FIELDS = ("topic", "summary", "details", "category", "agent", "pinned")
# Named here, and not looked for: looking would also find the memory in the user's own home.
_SOURCES = {
    PROJECT: (
        *(("claude-md", path) for path in ("CLAUDE.md", ".claude/rules", "web/CLAUDE.md")),
        ("agents-md", "AGENTS.md"),
        ("claude-memory", ".claude/agent-memory"),
        ("memory-bank", "memory-bank"),
        ("adr", "docs/adr"),
    ),
    "docs-site": (("agents-md", "AGENTS.md"), ("adr", "docs/adr")),
}

Table = dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Event:
    days: float
    agent: str | None
    write: Callable[[Actor, str], object]
    reviewed: bool = True


def make_demo(folder: Path) -> tuple[Path, Path]:
    """Build the demo in an empty folder. Return its store and the checkout to open it in."""
    path, checkout = folder / "demo.db", make_checkout(folder)
    with open_store(path) as db:
        fill(db, checkout)
    return path, checkout


def fill(db: Database, checkout: Path) -> None:
    """Sync what `make_checkout` made, then add the written entries with their history."""
    chosen = {}
    for name, places in _SOURCES.items():
        project, root, _ = projects.identify(db, checkout.with_name(name))
        for tool, path in places:
            chosen[Source(tool, root / path, project, root, in_project=True)] = True
    sync_chosen(db, Config(), projects.identify(db, checkout), chosen)
    timeline = _Timeline(db)
    events = sorted(timeline.events(), key=lambda event: -event.days)
    with db.transaction():
        for step_id in {made.step_id for made in history.revisions(db, limit=1_000)}:
            backdate(db, step_id, times.days_ago(events[0].days + 1))
        for event in events:
            actor = Actor(ActorKind.AGENT, event.agent) if event.agent else USER
            at = times.days_ago(event.days)
            with step(db, actor) as current:
                event.write(actor, at)
            assert current.id is not None
            backdate(db, current.id, at)
            if event.reviewed:
                history.mark_reviewed(db, [made.id for made in history.of_step(db, current.id)])
    timeline.count_reads()
    add_conversations(db, checkout, _load("demo_conversations.toml")["conversation"])


def make_checkout(folder: Path) -> Path:
    """Create the projects in `folder`, with a history where git is installed. Return the shop."""
    commits = _load("demo_checkout.toml")["commit"]
    for name in _SOURCES:
        root = folder / name
        own = [commit for commit in commits if commit.get("project", PROJECT) == name]
        _import_history(root, b"".join(_apply_commit(root, commit) for commit in own))
    return folder / PROJECT


def _apply_commit(root: Path, commit: Table) -> bytes:
    """Make a commit's changes to the files, and return it as input for `git fast-import`."""

    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    moment = int(time.time() - commit["days"] * 86_400)
    stream = f"commit refs/heads/main\ncommitter Demo <demo@example.com> {moment} +0000\n"
    stream += data(commit["message"])
    texts = commit.get("write", {}) | {
        name: f"{(root / name).read_text(encoding='utf-8')}\n{text}"
        for name, text in commit.get("append", {}).items()
    }
    for name, text in texts.items():
        _with_parents(root / name).write_bytes(text.encode())
        os.utime(root / name, (moment, moment))
        stream += f"M 100644 inline {name}\n{data(text)}"
    for old, new in commit.get("move", {}).items():
        (root / old).replace(_with_parents(root / new))
        stream += f"R {old} {new}\n"
    return stream.encode()


def _import_history(root: Path, stream: bytes) -> None:
    """Make all commits in one process, which none of the user's hooks or signing takes part in."""
    if git(root, "init", "--quiet", "--template=") is None:
        return
    git(root, "symbolic-ref", "HEAD", "refs/heads/main")
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
    with suppress(OSError):
        command = ["git", "fast-import", "--quiet"]
        subprocess.run(command, cwd=root, env=environment, input=stream, capture_output=True)
    git(root, "read-tree", "HEAD")


class _Timeline:
    """The data file as events. Entries are known by their key there."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._data = _load("demo_entries.toml")
        self._mirrors = {entry.topic: entry.id for entry in entries.each(db, Filters())}
        self._ids: dict[str, int] = {}

    def _id_of(self, name: str) -> int:
        mirrors = (id for topic, id in self._mirrors.items() if topic.startswith(name))
        return self._ids.get(name) or next(mirrors)

    def count_reads(self) -> None:
        reads = {self._id_of(name): read for name, read in self._data["read"].items()}
        entries.touch(self._db, Counter({id: accesses for id, (accesses, _) in reads.items()}))
        ages.set_last_used(self._db, {id: times.days_ago(days) for id, (_, days) in reads.items()})

    def events(self) -> Iterator[_Event]:
        data = self._data
        for key, table in data["entry"].items():
            agent, earlier = table.get("agent"), table.get("was", {})
            yield _Event(table["created"], agent, partial(self._add, key, table | earlier))
            if earlier:
                present = {name: table[name] for name in earlier}
                yield _Event(table["updated"], agent, partial(self._edit, key, present))
            if "archived" in table:
                yield _Event(table["archived"], None, partial(self._archive, key))
        for table in data["unreviewed"]:
            if "add" in table:
                write = partial(self._add, table["add"]["topic"], table["add"])
            elif "edit" in table:
                write = partial(self._edit, table["edit"], table["changes"])
            else:
                write = partial(self._delete, table["delete"])
            yield _Event(table["days"], table["agent"], write, reviewed=False)

    def _add(self, key: str, table: Table, actor: Actor, at: str) -> None:
        accesses, days = table.get("read", (0, 0))
        draft = Draft(
            **_fields(table),
            project_id=table.get("project", PROJECT) or None,
            created_at=at,
            access_count=accesses,
            last_accessed_at=times.days_ago(days) if accesses else None,
        )
        self._ids[key] = writing.add(self._db, actor, draft).entry.id
        for relation in (SUPERSEDES, DEPENDS_ON, RELATED):
            for target in table.get(relation, ()):
                links.link(self._db, actor, self._ids[key], self._id_of(target), relation, at)

    def _edit(self, key: str, table: Table, actor: Actor, at: str) -> None:
        changes = cast(Changes, _fields(table) | {"updated_at": at})
        writing.update(self._db, actor, self._ids[key], changes)

    def _archive(self, key: str, actor: Actor, at: str) -> None:
        writing.update(self._db, actor, self._ids[key], {"archived_at": at})

    def _delete(self, key: str, actor: Actor, _at: str) -> None:
        writing.delete(self._db, actor, [self._ids[key]])


def _fields(table: Table) -> Table:
    fields = {name: table[name] for name in _PLAIN_FIELDS if name in table}
    if "tags" in table:
        fields["tags"] = tuple(table["tags"])
    if "importance" in table:
        fields["importance"] = Importance(table["importance"])
    return fields


def _load(name: str) -> Table:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _with_parents(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path

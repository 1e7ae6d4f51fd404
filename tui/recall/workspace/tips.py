"""`recall tips`: a quick note, in the store and, if wanted, in a file that agents load."""

import html
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from recall.codebase.files import read_text
from recall.model import times
from recall.model.entry import MAX_SUMMARY, Changes, Draft, Entry, check_limits, tidy_tags
from recall.model.errors import InvalidInput, RecallError
from recall.model.history import Written
from recall.model.secrets import mask, masked_line
from recall.model.text import one_line, shorten, storable
from recall.model.view import Filters, Scope
from recall.store import entries, writing
from recall.store.connection import Database
from recall.system.marked_blocks import read_block, write_block
from recall.system.secret_paths import inside, is_secret_file
from recall.text.marked_blocks import without_blocks
from recall.text.sentences import headline
from recall.workspace.core import Workspace

CATEGORY = "tip"
_BLOCK = "tips"
_BEGINS = f"<!-- recall:begin {_BLOCK} -->"
_MEMORY_FILES = ("MEMORY.md", "memory-bank/MEMORY.md")
# In the order of how many agents load them.
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")
_LONG_SUMMARY = 500


@dataclass(frozen=True, slots=True)
class Tip:
    """A saved tip. If not `created`, it was there already and only gained tags or a context."""

    written: Written
    created: bool

    @property
    def sentence(self) -> str:
        entry = self.written.entry
        again = "Updated" if self.written.step_id else "No change to"
        return f"{'Saved' if self.created else again} tip #{entry.id} {one_line(entry.topic)}"


def save_tip(
    workspace: Workspace,
    text: str,
    project: str | None,
    tags: tuple[str, ...] = (),
    context: str = "",
    allow_secret: bool = False,
) -> Tip:
    db, actor, text = workspace.db, workspace.actor, storable(text).strip()
    if not text:
        raise InvalidInput("The tip is empty: give it some text.")
    check_limits(Changes(details=text))
    masked = mask(text).text
    overflows = max(len(text), len(masked)) > MAX_SUMMARY
    parts = [text] if overflows else []
    if context.strip():
        parts.append(f"Context: {context.strip()}")
    draft = Draft(
        topic=headline(masked),
        summary=shorten(masked, _LONG_SUMMARY) if overflows else text,
        details="\n\n".join(parts) or None,
        tags=tags,
        project_id=project,
        category=CATEGORY,
    )
    with db.transaction():
        twin = None if overflows else _same_tip(db, draft, (text, masked))
        if twin is None:
            return Tip(writing.add(db, actor, draft, allow_secret=allow_secret), created=True)
        changes = Changes(tags=tidy_tags((*twin.tags, *tags)))
        if draft.details and mask(draft.details).text not in (twin.details or ""):
            changes["details"] = "\n\n".join(filter(None, (twin.details, draft.details)))
        written = writing.update(db, actor, twin.id, changes, allow_secret=allow_secret)
        return Tip(written, created=False)


def tips_file(root: Path) -> Path:
    """Choose an instruction file that has tips, else a MEMORY.md that the project keeps.

    Failing both, take the instruction file that most agents load, or a new AGENTS.md.
    """
    memories, instructions = (
        [root / name for name in names if (root / name).exists()]
        for names in (_MEMORY_FILES, _INSTRUCTION_FILES)
    )
    with_tips = (path for path in instructions if _BEGINS in _text(root, path))
    kept = (path for path in memories if not _holds_only_tips(root, path))
    return next(chain(with_tips, kept, instructions), root / _INSTRUCTION_FILES[0])


def _text(root: Path, path: Path) -> str:
    return read_text(root, path.relative_to(root).as_posix()) or ""


def _holds_only_tips(root: Path, path: Path) -> bool:
    """Earlier versions made such a MEMORY.md, which is of use only if an agent imports it."""
    text = _text(root, path)
    return _BEGINS in text and not without_blocks(text).strip() and not _loaded_by(root, path)


def _loaded_by(root: Path, path: Path) -> list[str]:
    from recall.agents.loading import loaded_at_start
    from recall.agents.registry import AGENTS

    return [
        agent.title
        for agent in AGENTS.values()
        if any(file.path == path.resolve() and file.whole for file in loaded_at_start(agent, root))
    ]


def describe_file(workspace: Workspace, path: Path) -> str:
    """Say where a tip went, and which agents will read it there."""
    if agents := _loaded_by(workspace.project.root, path):
        return f"It is in {path} too, loaded by {', '.join(agents)}."
    return f"It is in {path} too, but no agent loads all of that file: see 'recall inspect'."


def append_to_file(workspace: Workspace, entry: Entry) -> Path:
    """Add the stored tip to our block, which a new file gets after all else that it holds."""
    db, root = workspace.db, workspace.project.root
    path = tips_file(root)
    item = _item(entry)
    try:
        if inside(root, path) is None or is_secret_file(path):
            raise RecallError(f"{path} links outside the project or to a secret file: replace it.")
        # The store's write lock keeps two tips at once from overwriting each other.
        with db.transaction():
            body = read_block(path, _BLOCK) or "## Tips\n"
            # In a file that is not Unicode, other letters are written as character references.
            if html.unescape(item) not in html.unescape(body).splitlines():
                write_block(path, _BLOCK, f"{body}\n{item}")
    except (OSError, RecallError) as error:
        cause = f"{path}: {error.strerror}." if isinstance(error, OSError) else error
        raise RecallError(
            f"The tip is stored as #{entry.id} but not in the file: {cause}"
        ) from error
    return path


def _same_tip(db: Database, draft: Draft, texts: tuple[str, ...]) -> Entry | None:
    scope = Scope.only(draft.project_id)
    alike = entries.each(db, Filters(scope=scope, category=CATEGORY, topic=draft.topic))
    return next((entry for entry in alike if entry.summary in texts and not entry.origin), None)


def _item(entry: Entry) -> str:
    """Format a tip as one line, so that no text can end the block or pose as a marker."""
    text, details = entry.summary, entry.details or ""
    if details.startswith(text.removesuffix("…")):
        text, details = details, ""
    remarks = [details, f"Tags: {', '.join(sorted(entry.tags))}" if entry.tags else ""]
    aside = "; ".join(filter(None, remarks))
    line = masked_line(f"{text} ({aside})" if aside else text)
    return f"- {times.local(entry.created_at, '%Y-%m-%d')}: {line.replace('<!--', '&lt;!--')}"

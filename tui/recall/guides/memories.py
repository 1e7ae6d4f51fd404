"""Choosing the learned rules and gotchas that a guide may quote, and the module that each is for.

A guide is committed and then believed, so whatever is private, in doubt or too long stays out.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from recall.agents.loading import start_folder
from recall.check.entry_text import ParsedEntry, is_current
from recall.check.hedges import Frame
from recall.check.mentions import Mention
from recall.check.note_files import NoteFile
from recall.check.run import check_unsaved
from recall.codebase.modules import ModuleIndex
from recall.codebase.paths import folders_above, name_of
from recall.context.bullets import whole_bullet
from recall.model.conflict import ConflictKind
from recall.model.entry import Entry, Importance
from recall.model.outline import Unit
from recall.model.progress import Progress
from recall.model.secrets import mask
from recall.model.text import estimate_tokens
from recall.model.view import Filters, Scope
from recall.store import entries
from recall.store.connection import Database
from recall.text.likeness import whole_text
from recall.text.markdown_writing import as_inert, plain
from recall.text.outline import main_text, outline_of, units
from recall.text.overlap import is_excerpt, normalized
from recall.text.purpose import Purpose, purpose_of

_MAX_TOKENS = 300
_IN_DOUBT = "put in doubt by the code or another memory"
_PASSING_OR_PERSONAL = ("focus", "progress", "overview", "session", "summary", "user", "preference")
# What means something only here and now: an entry's id, a masked secret, or a home folder.
_LOCAL = re.compile(
    r"(?i)\b(?:recall|memory|entry|note|tip|see):? ?#\d|\[(?:masked )"
    r"|(?:/home|/Users|[A-Z]:\\Users)[/\\]\w"
)
# As in CLAUDE.local.md and .claude/agent-memory-local/, also before git is told to ignore them.
_PERSONAL = re.compile(r"\.local\.[^/]*$|(?:^|/)\.[^/]+/[^/]*-local/")
_LINE_NUMBER = re.compile(r"\.[a-z]{1,4}`?[:#]L?\d|\b[Ll]ines? ~?\d")


@dataclass(frozen=True, slots=True)
class Memory:
    """An entry as a guide quotes it. `names` must all be in the code for it to be believed."""

    entry: Entry
    module: str
    units: Sequence[Unit]
    bullet: str
    names: frozenset[str]


class Memories:
    """A project's quotable memories, the most important first, and the ids of others by reason."""

    def __init__(self, db: Database, index: ModuleIndex, progress: Progress) -> None:
        self._index, self._root, self._progress = index, index.codebase.tree.root, progress
        self._checkouts = (self._root, start_folder(self._root).main_root)
        self._files = set(index.codebase.tree.files)
        self._paths: dict[str, set[str]] = defaultdict(set)
        for path in self._files.union(*map(folders_above, index.files)):
            parts = path.split("/")
            for start in range(len(parts)):
                self._paths["/".join(parts[start:])].add(path)
        self.left_out: dict[str, set[int]] = defaultdict(set)
        own = Filters(scope=Scope(index.name, include_global=False), superseded=False)
        quotable = [m for entry in entries.each(db, own) for m in self._as_memory(entry)]
        # The whole store is checked now: its saved findings may be older than the code.
        false = self._doubted(db, own, quotable) if quotable else set()
        for entry_id in false:
            self.left_out[_IN_DOUBT].add(entry_id)
        self.quotable = sorted(
            (each for each in quotable if each.entry.id not in false),
            key=lambda m: (
                not m.entry.pinned,
                m.entry.importance.level,
                bool(m.entry.origin),
                m.bullet,
            ),
        )

    def _as_memory(self, entry: Entry) -> Iterator[Memory]:
        """Yield the entry's memory, if it is a rule or a gotcha that a module can share."""
        self._progress.check()
        if entry.instruction or entry.category in _PASSING_OR_PERSONAL:
            return
        if (entry.source or "").endswith("/SKILL.md"):  # agents find their skills by themselves
            return
        # What a person or an agent stored is deliberate. Most of a mirrored file is not a rule.
        is_deliberate = entry.origin is None or entry.pinned
        text = main_text(entry)[0]
        if not (is_deliberate or _is_rule(entry.topic.partition(" · ")[0], text)):
            return
        file = NoteFile(entry.origin.path) if entry.origin and entry.mirrored else None
        if not is_current(entry, file):
            return
        parsed = ParsedEntry(entry, self._root, self._progress, file)
        holds_now = any(each.is_current for each in parsed.sentences[1:])  # no report, and no plan
        if not (holds_now and (is_deliberate or parsed.frame is Frame.PRESENT)):
            return
        if (module := self._module_for(entry, parsed.mentions, is_deliberate)) is None:
            if is_deliberate:
                self.left_out["about no file or symbol (pin one to have it quoted)"].add(entry.id)
            return
        if entry.origin:
            found = outline_of(entry).units
        else:
            found = units(whole_text(entry.summary, entry.details))
        bullet = self._bullet(entry, found)
        if not self._is_shared(entry) or _LOCAL.search(bullet) or mask(bullet).kinds:
            self.left_out["private, or citing a local id or path"].add(entry.id)
        elif estimate_tokens(bullet) > _MAX_TOKENS:
            self.left_out["too long to quote whole"].add(entry.id)
        elif file and not self._is_up_to_date(text, file, parsed):
            self.left_out[_IN_DOUBT].add(entry.id)
        else:
            names = () if is_deliberate else (m.name for m in parsed.mentions if not m.is_path)
            yield Memory(entry, module, found, bullet, frozenset(names))

    def _bullet(self, entry: Entry, found: Sequence[Unit]) -> str:
        title, _, above = entry.topic.partition(" · ")
        # A tip's topic is only the start of its text.
        is_repeat = found and normalized(found[0][0].text).startswith(normalized(title.rstrip("…")))
        head = f"- **{plain(title)}**" + (f" ({plain(above)}):" if above else ":")
        bullet = whole_bullet("-" if is_repeat else head, found)
        return as_inert(bullet.replace(f"{self._root.as_posix()}/", ""))

    def _is_shared(self, entry: Entry) -> bool:
        """Tell whether an entry was stored for the project, or is in a file that git tracks."""
        if entry.origin is None:
            return True
        path = Path(entry.origin.path)
        # In a linked worktree, the mirror may be of the main checkout's file.
        inside = (path.relative_to(root) for root in self._checkouts if path.is_relative_to(root))
        names = (each.as_posix() for each in inside)
        return any(name in self._files and not _PERSONAL.search(name) for name in names)

    def _is_up_to_date(self, text: str, file: NoteFile, parsed: ParsedEntry) -> bool:
        """Tell whether a note still says this, and the files that it names exist.

        Line numbers drift and cannot be checked, so a note that relies on them is not believed.
        """
        paths = (
            each.name for each in parsed.mentions if each.is_path and "." in name_of(each.name)
        )
        is_whole = is_excerpt(f"{text} .", "\n".join(file.lines))
        return is_whole and not _LINE_NUMBER.search(text) and all(map(self._paths.get, paths))

    def _module_for(
        self, entry: Entry, mentions: Sequence[Mention], is_deliberate: bool
    ) -> str | None:
        """Find the deepest module that holds all the files, or else the symbols, that are named."""
        index = self._index
        # A note that mentions a top folder such as `src/` is not therefore about it.
        written = (
            m.name for m in mentions if m.is_path and (is_deliberate or re.search("[./]", m.name))
        )
        paths = map(self._only_path, written)
        defining = (index.definitions.get(each.name, ()) for each in mentions if not each.is_path)
        symbols = [places[0][0].path for places in defining if len(places) == 1]
        tags = [self._only_path(tag) for tag in entry.tags if tag not in entry.derived_tags]
        named = [*filter(None, paths)] or symbols or [p for p in tags if p and p in index.modules]
        is_general = entry.pinned or entry.importance is Importance.STRATEGIC
        if not named:
            is_rule = _is_rule(entry.topic, entry.summary)
            return "" if is_deliberate and (is_general or is_rule) else None
        module = index.module_of(f"{posixpath.commonpath(named)}/")
        # The root's guide is paid for in every conversation.
        return module if module or is_deliberate or is_general else None

    def _only_path(self, tail: str) -> str:
        found = self._paths.get(tail, set())
        return tail if tail in found else min(found) if len(found) == 1 else ""

    def _doubted(self, db: Database, own: Filters, quotable: Sequence[Memory]) -> set[int]:
        """Pick the memories that `check` has a finding on, or that name what the code lacks."""
        found = check_unsaved(db, entries.each(db, own), self._root, self._progress)
        flagged = {conflict.entry_id for conflict in found}
        flagged |= {c.other_id for c in found if c.kind is ConflictKind.CONTRADICTION}
        missing = {name for memory in quotable for name in memory.names}
        for path in self._index.files:
            if missing:
                missing -= set(re.findall(r"\w+", self._index.codebase.text(path) or ""))
        return {m.entry.id for m in quotable if m.entry.id in flagged or m.names & missing}


def _is_rule(title: str, text: str) -> bool:
    return purpose_of([title], text) in (Purpose.RULES, Purpose.GUIDANCE, Purpose.GOTCHA)

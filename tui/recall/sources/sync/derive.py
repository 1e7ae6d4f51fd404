"""Deriving what the context summary needs from mirrors: outlines, worth, twins and tags."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path, PurePath
from typing import NamedTuple

from recall.model.entry import MAX_TAGS, Changes, Entry, Origin, tags_without
from recall.model.outline import Outline, Shape
from recall.model.text import storable
from recall.sources.keywords import ProjectNames
from recall.sources.protocol import Places
from recall.sources.sync import tagging
from recall.sources.sync.batches import BatchWriter
from recall.sources.sync.read import renamed_tags
from recall.store import entries, outlines, steps, tags, writing
from recall.store.outlines import OutlinedMirror
from recall.store.turns import chunks
from recall.text.outline import main_text, outlines_of
from recall.text.overlap import is_qualifying_heading, normalized
from recall.text.purpose import FILLER, Purpose, purpose_of

# A lower worth enters the summary first, and written entries have 0.
# `_new_ranks` adds less than 10,000 to these.
_STANDING, _LESSON, _LEARNED, _INSTRUCTION, _SCOPED, _SPEC, _FILLER = range(10_000, 80_000, 10_000)
# Learned memory comes later if it names nothing of its project, is only a section of a longer
# note, takes the room of several others, or is a subagent's own.
_UNGROUNDED, _SECTION, _LONG, _SUBAGENTS = 500, 200, 200, 100
_LONG_CHARACTERS = 1_500
_BY_CATEGORY = {
    **dict.fromkeys(("preference", "feedback", "constraint", "focus"), _STANDING),
    **dict.fromkeys(("decision", "learning", "security"), _LESSON),
    **dict.fromkeys(("architecture", "requirement"), _SPEC),
    **dict.fromkeys(("progress", "change", "hand-off"), _FILLER),
}
_READ_FROM_THE_TOP = ("overview", "tech")
_SHORTEST_TWIN = 40
_TWINS_COMPARED = 50


class Traits(NamedTuple):
    """Kept with an outline: hashes of the entry's `parts`, and the `tags` that it proposes."""

    worth: int
    parts: list[int]
    tags: tagging.Proposals


class _TagChange(NamedTuple):
    entry_id: int
    added: Sequence[str]
    dropped: Sequence[str]


class Deriver:
    """Outlines mirrors while a sync or an import runs, and ranks and tags them at its end.

    `sources` are the paths that the notes lie under.
    """

    def __init__(self, writer: BatchWriter, places: Places, sources: Iterable[Path]) -> None:
        self._writer, self._places = writer, places
        self._sources = {str(source.resolve()) for source in sources}
        self._outlined_projects: set[str] = set()

    def outline_new(self, paths: Sequence[str]) -> None:
        """Outline the new notes among these files now, while their parsed text is still cached."""
        if notes := [storable(path) for path in paths if Origin("", path).is_note]:
            self._outline(outlines.missing(self._writer.db, new_in=notes))

    def finish(self) -> None:
        """Outline all the other mirrors that lack it, then rank and tag their projects."""
        db = self._writer.db
        self._outline(outlines.missing(db))
        # A sync that was stopped may have outlined entries without ranking them. Ranks are
        # written last, so that a missing one shows this.
        for project in sorted(self._outlined_projects | outlines.unranked_projects(db)):
            stored = outlines.outlined_mirrors(db, project)
            mirrors = [mirror._replace(traits=Traits(*mirror.traits)) for mirror in stored]
            self._writer.change(_new_tags(mirrors, tags.renames(db)), self._retag)
            ranks = chunks(_new_ranks(mirrors), steps.BATCH)
            self._writer.write(ranks, partial(outlines.save_ranks, db))

    def _outline(self, missing: Mapping[str, Mapping[int, bool]]) -> None:
        self._outlined_projects.update(missing)
        rows = (row for project in missing for row in self._outlines(project, missing[project]))
        self._writer.write(rows, lambda row: outlines.save(self._writer.db, *row))

    def _outlines(
        self, project: str, taggable: Mapping[int, bool]
    ) -> Iterator[tuple[int, int, Outline, Traits]]:
        db, root = self._writer.db, self._places.checkouts.get(project)
        names = self._places.names_in(root) if root else ProjectNames()
        found = (entry for ids in chunks(taggable, steps.BATCH) for entry in entries.many(db, ids))
        path_of = lru_cache(1)(partial(_path_in_source, self._sources))
        for entry, outline in outlines_of(found):
            path = path_of(entry.origin.path if entry.origin else "")
            traits = _traits(entry, outline, path, names, taggable[entry.id])
            yield entry.id, entry.revision, outline, traits

    def _retag(self, change: _TagChange) -> None:
        db, actor = self._writer.db, self._writer.actor
        for entry in entries.many(db, [change.entry_id], details_limit=0):
            dropped = [tag for tag in change.dropped if tag in entry.derived_tags]
            wanted = (*tags_without(entry.tags, dropped), *change.added)[:MAX_TAGS]
            writing.update(db, actor, entry.id, Changes(tags=wanted, updated_at=entry.updated_at))
            tags.unmark_derived(db, entry.id, dropped)
            tags.mark_derived(db, entry.id, change.added)


def _path_in_source(sources: set[str], file: str) -> PurePath:
    """Return the path of a file inside its source."""
    path = PurePath(file)
    source = next((folder for folder in path.parents if str(folder) in sources), path.parent)
    return path.relative_to(source)


def _traits(
    entry: Entry, outline: Outline, path: PurePath, names: ProjectNames, taggable: bool
) -> Traits:
    text = main_text(entry)[0]
    purpose = purpose_of(entry.topic.split(" · "), text)
    proposed = tagging.propose(entry, text, purpose, path, names) if taggable else {}
    worth = _worth(entry, purpose)
    if worth in (_LESSON, _LEARNED) and entry.category not in _READ_FROM_THE_TOP:
        is_grounded = not names.files or names.are_named_in(text) or names.dependencies_in(text)
        worth += 0 if is_grounded else _UNGROUNDED
        worth += _SECTION if " · " in entry.topic else 0
        worth += _LONG if len(text) > _LONG_CHARACTERS else 0
        worth += _SUBAGENTS if entry.agent == path.parent.name else 0
    return Traits(worth, _hashes(entry, outline), proposed)


def _hashes(entry: Entry, outline: Outline) -> list[int]:
    """Hash each part with what leads into it: an item under NEVER is not one under ALWAYS."""
    texts, lead_in = [], b""
    for unit in outline.units:
        for part in unit:
            words = normalized(part.text)
            lead_in = words if part.shape in (Shape.PARAGRAPH, Shape.HEADING) else lead_in
            texts.append(lead_in + b"\n" + words)
        lead_in = b""
    title = entry.topic.partition(" · ")[0]
    if sum(map(len, texts)) < _SHORTEST_TWIN or is_qualifying_heading(title):
        texts.append(normalized(title))
    return sorted({zlib.crc32(text) for text in texts}) if outline.whole else []


def _worth(entry: Entry, purpose: Purpose) -> int:
    by_category = _BY_CATEGORY.get(entry.category or "")
    if purpose in FILLER and by_category != _LESSON:
        return _FILLER
    if entry.instruction:
        return _SCOPED if entry.origin and entry.origin.scope else _INSTRUCTION
    if purpose is Purpose.FOCUS:
        return _STANDING
    return by_category or (_LEARNED if purpose in (Purpose.OTHER, Purpose.GUIDANCE) else _LESSON)


def _new_ranks(mirrors: Sequence[OutlinedMirror]) -> Iterator[tuple[int, int | None, int]]:
    """Yield the worth, twin and id of each of a project's mirrors whose rank has changed.

    Within one kind, learned files take turns, a section at a time. Instructions go file by file,
    the longest first.
    """
    twins = _twins(mirrors)
    instructions = Counter(m.path for m in mirrors if m.traits.worth == _INSTRUCTION)
    file_ranks = {path: min(rank, 99) for rank, (path, _) in enumerate(instructions.most_common())}
    met: Counter[tuple[str, int]] = Counter()
    for mirror in mirrors:
        worth = mirror.traits.worth
        # A log's lines are in no order of worth, so the newest come first as for written entries.
        if Origin("", mirror.path).is_note:
            worth += min(met[mirror.path, worth], 99)
            worth += 100 * file_ranks[mirror.path] if mirror.traits.worth == _INSTRUCTION else 0
            met[mirror.path, mirror.traits.worth] += 1
        if (worth, twins.get(mirror.id)) != (mirror.worth, mirror.twin_of):
            yield worth, twins.get(mirror.id), mirror.id


def _twins(mirrors: Sequence[OutlinedMirror]) -> dict[int, int]:
    """Map each entry to one in another file that says all that it says.

    Of equal texts the one in the file with more entries is kept, so that a file stays together.
    """
    holders: defaultdict[int, list[OutlinedMirror]] = defaultdict(list)
    sizes, found = Counter(mirror.path for mirror in mirrors), {}
    for entry in sorted(
        (mirror for mirror in mirrors if mirror.traits.parts),
        key=lambda s: (-len(s.traits.parts), bool(s.scope), s.traits.worth, -sizes[s.path], s.id),
    ):
        parts = set(entry.traits.parts)
        for other in min((holders[part] for part in parts), key=len)[:_TWINS_COMPARED]:
            applies = other.path != entry.path and other.scope in (None, entry.scope)
            if applies and parts.issubset(other.traits.parts):
                found[entry.id] = other.id
                break
        else:
            for part in parts:
                holders[part].append(entry)
    return found


def _new_tags(
    mirrors: Sequence[OutlinedMirror], renames: Mapping[str, str | None]
) -> Iterator[_TagChange]:
    """Choose a project's derived tags. One that the user took away is not added again."""
    taggable = [mirror for mirror in mirrors if mirror.taggable]
    chosen = tagging.choose({mirror.id: mirror.traits.tags for mirror in taggable})
    for mirror in taggable:
        wanted = renamed_tags(chosen[mirror.id], renames)
        added = tags_without(wanted, (*mirror.offered, *mirror.tags))
        dropped = [tag for tag in tags_without(mirror.offered, wanted) if tag in mirror.tags]
        if added or dropped:
            yield _TagChange(mirror.id, added, dropped)

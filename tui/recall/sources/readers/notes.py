"""Turning a Markdown note into records: one if it is short, else one for each heading."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from recall.model.entry import Draft, Importance
from recall.model.errors import InvalidInput
from recall.model.gates import incoming
from recall.model.private_blocks import closed_up
from recall.sources.entry_limits import summary_and_details
from recall.sources.protocol import Pointer, Problem, Record, Source
from recall.sources.readers.files import modified_at, read_text
from recall.sources.readers.kinds import classify, importance_by_content, importance_named
from recall.sources.readers.shared_file import is_shared
from recall.text import markdown
from recall.text.dates import AmbiguousDate, parse_date
from recall.text.front_matter import FrontMatter
from recall.text.markdown import MarkdownFile, Section
from recall.text.outline import is_lead_in
from recall.text.purpose import is_hard_rule, purpose_of

LONG_NOTE = 2_000
LINKS_TO = "links_to"
_SPLIT_LEVEL = 3
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_WIKI_LINK = re.compile(r"(?<!!)\[\[([^\[\]|#\n]+)(?:[|#][^\[\]\n]*)?\]\]")
_FILE_LINK = re.compile(r"\]\(<?([^()<>#:\n]+)\.md(?:#[^()\n]*)?>?\)")
_RELATION = re.compile(
    r"""\s*[-*] +(?:"([^"]+)"|'([^']+)'|([\w-]+)) +\[\[[^\]]+\]\]\s*(?:\(.*)?$"""
)
_HASHTAG = re.compile(r"(?<!\S)#(?!(?:[0-9a-fA-F]{6}|[fF]{3})\b)(\d*[^\W\d][\w/-]*[+#]*)")
_INDEX_LINE = re.compile(r"^[ \t]*[-*] +\[[^\]\n]*\]\([^):\n]+\.md\).*$", re.MULTILINE)
_NAME_GAP = re.compile(r"[\s_-]+")
_CREATED, _UPDATED = ("created", "created_at", "date"), ("modified", "updated", "updated_at")


@dataclass(frozen=True)
class MarkdownNote:
    """A Markdown file without what recall itself wrote into it."""

    file: Path
    source: Source
    document: MarkdownFile

    @classmethod
    def read(cls, file: Path, source: Source, text: str | None = None) -> "MarkdownNote":
        text = read_text(file) if text is None else text
        # Our own export is merged by uid, never mirrored.
        document = markdown.parse("" if is_shared(text) else text)
        body = markdown.without_comments(markdown.without_generated(document.body))
        return cls(file, source, MarkdownFile(document.front, body, document.line))

    @property
    def front(self) -> FrontMatter:
        return self.document.front

    @property
    def relative(self) -> tuple[str, ...]:
        """Split the file's path inside its source. A source that is one file gives its name."""
        parts, root = self.file.parts, self.source.path.parts
        inside = parts[len(root) :] if parts[: len(root)] == root else ()
        return inside or (self.file.name,)

    def without(self, pattern: re.Pattern[str]) -> "MarkdownNote":
        document = replace(self.document, body=pattern.sub("", self.document.body))
        return replace(self, document=document)

    def without_index(self) -> "MarkdownNote":
        """Drop the lines that only point at other notes, and so add nothing to them."""
        return self.without(_INDEX_LINE)


@dataclass(frozen=True, slots=True)
class NoteStyle:
    """How one tool's notes are read.

    `kind` and `title` serve a note that names none; without `title`, its file name does. A note
    longer than `split_over` characters is split at its headings.
    """

    kind: str = "note"
    split_over: int = LONG_NOTE
    hashtags: bool = False
    agent: str | None = None
    title: str = ""


class _Piece(NamedTuple):
    """A note or a section of one. The key of a whole note, and of an introduction, is empty."""

    key: str
    topic: str
    line: int
    text: str
    headings: tuple[str, ...] = ()


def read_markdown(file: Path, source: Source, kind: str = "note") -> Iterator[Record | Problem]:
    """Read a Markdown note with its front matter and links. `kind` is for one that has no type."""
    return note_records(MarkdownNote.read(file, source), NoteStyle(kind))


def note_records(note: MarkdownNote, style: NoteStyle) -> Iterator[Record | Problem]:
    """Yield a note's records. The first one bears the names by which links find the note."""
    body, front = note.document.body, note.front
    found = markdown.sections(body, note.document.line, _SPLIT_LEVEL)
    top = [section for section in found if section.level == 1]
    heading = top[0] if len(top) == 1 and top[0] in found[:2] else None
    own_title = front.text("title", "name", "topic") or _title_in(heading, note)
    title = own_title or style.title or _title_from_file_name(incoming(note.file.stem).text)
    common, problems = _common_fields(note, style)
    yield from problems
    split = _pieces(found, heading, title, labelled=bool(own_title))
    pieces = list(islice(split, 1))  # each costs a parse, and a short note needs only the first
    # A note that is rewritten as it grows past the limit keeps its first entry.
    formerly = ("", *(piece.key for piece in pieces if piece.key))
    is_long = len(body) > style.split_over
    # One that shrinks stays split, so that its sections keep their ids, pins and links.
    if is_long or (note.source.in_sections and style.split_over < sys.maxsize):
        pieces += split
    else:
        pieces = []
    if not (is_long or any(piece.key for piece in pieces)):
        whole = _without_heading(note, heading)
        pieces = [_Piece("", title, 1, whole)] if whole or heading or front.values else []
    description = front.text("description", "summary")
    if description and (not pieces or pieces[0].key):
        pieces.insert(0, _Piece("", title, 1, ""))
    names = _names(note, title)
    for piece in (piece._replace(text=closed_up(piece.text)) for piece in pieces):
        if description and not piece.key:
            summary, details = description, piece.text or None
        else:
            summary, details = summary_and_details(piece.text)
        prose = _CODE_SPAN.sub("``", markdown.prose(piece.text))
        tags = (*front.names("tags", "tag"), *(_HASHTAG.findall(prose) if style.hashtags else ()))
        draft = replace(common, topic=piece.topic, summary=summary, details=details, tags=tags)
        draft = replace(draft, importance=_importance(draft, piece, front, style, len(pieces)))
        if style.kind == "decision" and _only_opens_a_log(piece, pieces):
            draft = replace(draft, category="note", importance=Importance.TACTICAL)
        yield Record(piece.key, draft, piece.line, names, tuple(_pointers(prose, note)), formerly)
        names, formerly = (), ()


def _only_opens_a_log(piece: _Piece, pieces: list[_Piece]) -> bool:
    if piece.key or len(pieces) == 1:
        return False
    from recall.text.decisions import decisions_in  # slow to load, and few notes are logs

    stated = decisions_in([(each.topic, each.text) for each in pieces[:2]], is_log=True)
    return all(each.section for each in stated)


def _importance(
    draft: Draft, piece: _Piece, front: FrontMatter, style: NoteStyle, pieces: int
) -> Importance:
    # A whole note that calls itself a decision or a preference is one, whatever its shape.
    declared = pieces == 1 and (front.get("type", "category") or style.kind == "decision")
    if importance_named(front.text("importance")) or (
        declared and draft.importance is Importance.STRATEGIC
    ):
        return draft.importance
    if pieces > 1 and not piece.text:  # only the description of the sections that follow
        return Importance.TACTICAL
    return importance_by_content(draft, purpose_of(piece.headings or (piece.topic,), piece.text))


def link_name(text: str) -> str:
    """Normalize a name: `Auth Design`, `auth-design` and `auth_design.md` are the same note."""
    return _NAME_GAP.sub("-", text.strip().casefold().removesuffix(".md"))


def _title_in(heading: Section | None, note: MarkdownNote) -> str:
    """Take the heading as title, unless it repeats the file's name as `# CLAUDE.md` does."""
    return heading.title if heading and heading.title.lower() != note.file.name.lower() else ""


def _title_from_file_name(stem: str) -> str:
    if " " in stem or stem.isupper():
        return stem
    undated = re.sub(r"^\d{4}-\d\d-\d\d[-_](?=.)", "", stem)
    if re.fullmatch(r"[\d-]+", undated):
        return stem
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda m: f" {m[0].lower()}", undated)
    words = re.sub(r"[-_]+", " ", words).strip()
    return words[:1].upper() + words[1:]


def _without_heading(note: MarkdownNote, heading: Section | None) -> str:
    lines, index, after = note.document.body.split("\n"), 0, 0
    if heading:
        index = heading.line - note.document.line
        after = index + (1 if lines[index].lstrip().startswith("#") else 2)
    return "\n".join(lines[:index] + lines[after:]).strip("\n").rstrip()


def _pieces(
    found: list[Section], heading: Section | None, title: str, labelled: bool
) -> Iterator[_Piece]:
    """Yield each section that has text, with its parent heading in its topic."""
    opening = [section for section in found[:2] if not section.level or section is heading]
    intro = "\n\n".join(section.text for section in opening if section.text)
    if markdown.has_content(intro):
        yield _Piece("", title, opening[0].line, intro)
    met: Counter[str] = Counter()
    lead_ins: dict[tuple[str, ...], str] = {}
    for section, following in pairwise((*found, None)):
        assert section
        if is_lead_in(section.text):
            lead_ins[*section.parents, section.title] = section.text.rpartition("\n")[2]
        is_parent = following and following.level > section.level
        if not (section.text or is_parent) and is_hard_rule(section.title):
            section = section._replace(text=section.title) if section not in opening else section
        if section in opening or not markdown.has_content(section.text):
            continue
        parents = (
            section.parents[1:] if heading and section.line > heading.line else section.parents
        )
        path = "\n".join((*parents, section.title)).casefold()
        met[path] += 1
        vague = labelled or len(section.title.split()) < 2
        context = parents[-1] if parents else title if vague else ""
        topic = " · ".join(dict.fromkeys(filter(None, (section.title, context))))
        # A subsection is judged together with the sentence that announces it.
        announced = f"{lead_ins.get(section.parents, '')} {section.title}".strip()
        headings = (announced, *reversed(parents))
        yield _Piece(f"{path}\n{met[path]}", topic, section.line, section.text, headings)


def _common_fields(note: MarkdownNote, style: NoteStyle) -> tuple[Draft, list[Problem]]:
    """Read the fields that all of a note's records share, into a draft without text."""
    front, problems, stamps = note.front, [], []
    for keys in (_CREATED, _UPDATED):
        try:
            stamps.append(parse_date(written) if (written := front.text(*keys)) else "")
        except InvalidInput as error:
            way_out = ": write it as 2026-03-01" if isinstance(error, AmbiguousDate) else ""
            key = next(key for key in keys if front.get(key))
            problems.append(
                Problem(str(note.file), 1, f"the front matter's {key} {error}{way_out}")
            )
            stamps.append("")
    updated = stamps[1] or modified_at(note.file)
    category, importance = classify(front.text("type", "category") or style.kind)
    draft = Draft(
        topic="",
        summary="",
        project_id=note.source.project,
        category=front.text("category") or category,
        importance=importance_named(front.text("importance")) or importance,
        agent=style.agent,
        created_at=stamps[0] or updated,
        updated_at=updated,
        observed_at=stamps[0] or None if category == "decision" else None,
    )
    return draft, problems


def _names(note: MarkdownNote, title: str) -> tuple[str, ...]:
    names = (
        "/".join(note.relative),
        note.file.stem,
        title,
        note.front.text("permalink"),
        *note.front.names("aliases"),
    )
    return tuple(dict.fromkeys(link_name(name) for name in names if name))


def _pointers(prose: str, note: MarkdownNote) -> Iterator[Pointer]:
    for line in (line for line in prose.split("\n") if "]" in line):
        typed = _RELATION.match(line)
        relation = typed[typed.lastindex] if typed and typed.lastindex else LINKS_TO
        for target in _WIKI_LINK.findall(line):
            yield Pointer(relation, link_name(target))
            relation = LINKS_TO
        for target in _FILE_LINK.findall(line):
            yield Pointer(LINKS_TO, link_name(_resolve_link(note.relative, unquote(target))))


def _resolve_link(file: tuple[str, ...], target: str) -> str:
    """Resolve a relative link from a file, to a path inside the source."""
    parts = list(file[:-1])
    for part in PurePosixPath(target).parts:
        parts = parts[:-1] if part == ".." else [*parts, part]
    return "/".join(parts)

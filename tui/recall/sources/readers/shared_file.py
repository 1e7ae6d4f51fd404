"""The format of a shared folder's files, which `export` writes: one for each entry.

A file changes only when its entry does, and reads back exactly.
"""

import json
import re
from dataclasses import replace
from datetime import UTC

from recall.model.entry import Draft, Importance
from recall.model.errors import InvalidInput
from recall.model.text import escape_controls, storable
from recall.sources.lineage import NEVER_SET, Lineage, edited, read_lineage, write_lineage
from recall.sources.merge import TEXT_PARTS, marks_of
from recall.sources.protocol import (
    MAX_UID,
    GitConflict,
    PortableEntry,
    PortableLink,
    Unreadable,
)
from recall.sources.readers.kinds import importance_named
from recall.text.dates import parse_date
from recall.text.front_matter import FrontMatter, split_front_matter

FORMAT_VERSION = "1"
_MARKER = re.compile(
    r"""\s{0,20}(?:<{7}.*\n)?---[ \t]*\n(?:(?!---).*\n){0,200}?"""
    r"""[ \t]*["']?(?i:recall)["']? *[:：][^\S\n]*["'“]?\d+["'”]?[^\S\n]*(?:#.*)?\n"""
)
_DETAILS_MARK = "<!-- details -->"
_DETAILS_LINE = re.compile(rf"^{_DETAILS_MARK}[ \t]*$", re.MULTILINE)
_CONFLICT = re.compile(
    r"^<{7} [^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\n(.*?)^>{7} [^\n]*(?:\n|\Z)", re.M | re.S
)
_PLAIN = re.compile(r"[^\W\d_][\w ./()+@-]*(?<! )")
_YAML_WORDS = frozenset({"true", "false", "yes", "no", "on", "off", "null", "y", "n"})
_NOT_FOR_YAML = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")
_TIMES = {
    "created": "created_at",
    "updated": "updated_at",
    "observed": "observed_at",
    "archived": "archived_at",
}
_NAMES = {"project": "project_id", "category": "category", "agent": "agent", "source": "source"}
_YES, _NO = ("true", "yes", "1"), ("false", "no", "0")


def is_shared(text: str) -> bool:
    """Recognize our file by its first lines, even if it is cut short or in conflict."""
    return bool(_MARKER.match(text))


def file_name(draft: Draft) -> str:
    words = re.sub(r"[\W_]+", "-", draft.topic.lower()).strip("-")
    start = words.encode()[:60].decode(errors="ignore").strip("-") or "entry"
    return f"{start}-{short_uid(draft)}.md"


def short_uid(draft: Draft) -> str:
    return re.sub(r"\W", "", draft.uid, flags=re.ASCII)[:8]


def render_shared(portable: PortableEntry) -> str:
    draft = portable.draft
    lines = [f"recall: {FORMAT_VERSION}", f"uid: {_scalar(draft.uid)}"]
    lines += [f"topic: {_scalar(draft.topic)}", f"importance: {draft.importance}"]
    for key, name in _NAMES.items():
        lines += [f"{key}: {_scalar(value)}"] if (value := getattr(draft, name)) else []
    lines += ["pinned: true"] if draft.pinned else []
    for key, name in _TIMES.items():
        lines += [f"{key}: {_time(value)}"] if (value := getattr(draft, name)) else []
    links = sorted({f"{link.relation_type} {link.target}" for link in portable.links})
    for key, items in (("tags", draft.tags), ("links", links)):
        lines += [f"{key}:", *(f"  - {_scalar(item)}" for item in items)] if items else []
    body = []
    for key, text, mark in (
        ("summary", draft.summary, ""),
        ("details", draft.details, _DETAILS_MARK),
    ):
        if text and _survives_in_body(text):
            body += [mark, text]
        elif text:
            lines.append(f"{key}: {_scalar(text)}")
    lines += [f"lineage: {write_lineage(portable.lineage)}"] if portable.lineage else []
    return "\n\n".join(filter(None, ["\n".join(("---", *lines, "---")), *body])) + "\n"


def _conflict_sides(text: str) -> list[str]:
    """Split a text in which git left conflict markers into its two versions."""
    if "\n>>>>>>> " not in text or text.count("<<<<<<< ") > 100:
        return [text]
    return list(dict.fromkeys(_CONFLICT.sub(side, text) for side in (r"\1", r"\2")))


def parse_shared(text: str) -> list[PortableEntry]:
    """Parse a file, which has two versions if git left a conflict in it."""
    sides = list(map(_parse, _conflict_sides(text)))
    if len(sides) == 1:
        return sides
    one, two = (marks_of(side.draft, ()).items() for side in sides)
    conflict = GitConflict(frozenset(mark for part, mark in one ^ two if part in TEXT_PARTS))
    return [
        replace(side, conflict=conflict, lineage=_lineage_of_side(side, other))
        for side, other in (sides, sides[::-1])
    ]


def edited_parts(shared: PortableEntry) -> set[str]:
    """Name the parts that were edited by hand since the last export, if the file can tell."""
    return edited(shared.lineage, marks_of(shared.draft, shared.links)) if shared.lineage else set()


def _lineage_of_side(side: PortableEntry, other: PortableEntry) -> Lineage | None:
    """Sort out what git gave to both sides because it did not conflict."""
    if not (side.lineage and other.lineage):
        return side.lineage
    unexplained = edited_parts(side)
    if side.lineage == other.lineage and unexplained - edited_parts(other):
        return None  # the line is the other side's
    merged_in = unexplained - edited_parts(replace(side, lineage=other.lineage))
    return {**side.lineage, **{part: other.lineage.get(part, NEVER_SET) for part in merged_in}}


def _parse(text: str) -> PortableEntry:
    front, body = split_front_matter(text)
    if not front.values:
        raise Unreadable("has front matter that never ends: restore its second --- line")
    if front.text("recall") != FORMAT_VERSION:
        raise Unreadable("was written by a newer recall: upgrade to read it")
    if not 0 < len(front.text("uid")) <= MAX_UID:
        raise Unreadable("has no usable uid: restore that line")
    importance = importance_named(front.text("importance") or Importance.OPERATIONAL)
    if importance is None:
        raise Unreadable("has an unknown importance: use strategic, operational or tactical")
    summary, *details = _DETAILS_LINE.split(body, maxsplit=1)
    fields = {name: _exact(front, key) or None for key, name in _NAMES.items()}
    stamps = {name: _stamp(front, key) for key, name in _TIMES.items()}
    tags = front.get("tags")
    draft = Draft(
        uid=storable(front.text("uid")),
        topic=_exact(front, "topic"),
        summary=summary.strip() or _exact(front, "summary"),
        details="".join(details).strip() or _exact(front, "details") or None,
        tags=_texts(tags) if isinstance(tags, list) else front.names("tags"),
        importance=importance,
        pinned=front.text("pinned").lower() in _YES,
        project_id=fields["project_id"],
        category=fields["category"],
        agent=fields["agent"],
        source=fields["source"],
        created_at=stamps["created_at"],
        updated_at=stamps["updated_at"],
        observed_at=stamps["observed_at"] or None,
        archived_at=stamps["archived_at"] or None,
    )
    ends = (link.rpartition(" ") for link in _texts(front.get("links")))
    links = tuple(PortableLink(kind or "related", uid) for kind, _, uid in ends)
    return PortableEntry(draft, links, lineage=read_lineage(front.text("lineage")))


def _exact(front: FrontMatter, key: str) -> str:
    value = front.get(key)
    return value if isinstance(value, str) else front.text(key)


def _texts(value: object) -> tuple[str, ...]:
    return tuple(item for item in value if isinstance(item, str)) if isinstance(value, list) else ()


def _stamp(front: FrontMatter, key: str) -> str:
    written = front.text(key)
    if not written or written.lower() in _NO:
        return ""
    if key == "archived" and written.lower() in _YES:
        return _stamp(front, "updated") or "1970-01-01 00:00:00"
    try:
        return parse_date(written, zone=UTC)
    except InvalidInput:
        raise Unreadable(f"has no date after '{key}:': write it as 2026-03-01") from None


def _time(stamp: str) -> str:
    try:
        return parse_date(stamp, zone=UTC).replace(" ", "T") + "Z"
    except InvalidInput:  # another writer left something else there
        return "1970-01-01T00:00:00Z"


def _scalar(text: str) -> str:
    """Write a string so that any YAML parser reads it back as that string."""
    if (_PLAIN.fullmatch(text) and text.lower() not in _YAML_WORDS) or _is_hex_word(text):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return _NOT_FOR_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _is_hex_word(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{32}", text) and re.search("[acdf]", text))


def _survives_in_body(text: str) -> bool:
    """Tell whether editors and git would leave a text alone. Other text is quoted instead."""
    is_clean = text == text.strip() == escape_controls(text)
    return is_clean and _DETAILS_MARK not in text and "<<<<<<< " not in text

"""An entry as text: for the user's editor, as Markdown, and in notices."""

import re
from collections.abc import Callable, Sequence
from typing import Any, cast

from recall.model import times
from recall.model.entry import Changes, Entry, Importance, split_tags
from recall.model.errors import InvalidInput
from recall.model.links import Related
from recall.model.secrets import mask, masked_line
from recall.model.text import count, escape_controls, one_line

_SUMMARY, _DETAILS = "=== Summary ===", "=== Details ==="
_EDITOR_FIELDS = {
    "topic": "topic",
    "tags": "tags",
    "importance": "importance",
    "category": "category",
    "project": "project_id",
    "source": "source",
}
_EDITOR_LAYOUT = re.compile(
    rf"(.*?)^{_SUMMARY} *$(.*?)^{_DETAILS} *$\n?(.*)", re.DOTALL | re.MULTILINE
)

# A summary that was made from the details comes from their start.
_START_LENGTH = 200
_MAX_SEARCHED = 20_000
_LINK_TARGETS = re.compile(r"!\[[^\[\]\n]*\]\([^()\n]*\)|\]\([^()\n]*\)|\[\[[^\[\]|\n]*\|")
_NON_WORD = re.compile(r"[\W_]+")
_SENTENCE_GAP = re.compile(r"(?<=[.!?:;。！？：]) ")


def to_editor_text(entry: Entry) -> str:
    """Lay an entry out as one text, for editing."""
    values = {label: getattr(entry, name) or "" for label, name in _EDITOR_FIELDS.items()}
    values["tags"] = ", ".join(entry.tags)
    head = (f"{label}: {' '.join(value.splitlines())}" for label, value in values.items())
    return "\n".join((*head, "", _SUMMARY, entry.summary, "", _DETAILS, entry.details or "", ""))


def changes_from_editor(text: str, entry: Entry) -> Changes:
    """Find the fields that the user edited. The others keep what the layout cannot show."""
    before, after = _parse_editor_text(to_editor_text(entry)), _parse_editor_text(text)
    return cast(Changes, {name: value for name, value in after.items() if value != before[name]})


def render_entry(
    entry: Entry, related: Sequence[Related] = (), prepare: Callable[[str], str] = str
) -> str:
    """Render an entry in full as Markdown, masked, for pasting into a conversation."""
    facts = {
        "Importance": entry.importance.value,
        "Applies to": entry.origin and entry.origin.scope,
        "Tags": ", ".join(entry.tags),
        "Project": entry.project_id or "global",
        "Category": entry.category,
        "Source": entry.source,
        "Updated": times.local(entry.updated_at, "%Y-%m-%d"),
        "Archived": times.local(entry.archived_at, "%Y-%m-%d"),
    }
    bullets = [f"- {name}: {masked_line(value)}" for name, value in facts.items() if value]
    bullets += [
        f"- {masked_line(other.wording).capitalize()} #{other.id}: {masked_line(other.topic)}"
        for other in related
    ]
    texts = (
        prepare(escape_controls(mask(text).text).strip("\n"))
        for text in (distinct_summary(entry), entry.details)
        if text
    )
    return "\n\n".join((f"# {masked_line(entry.topic)} (#{entry.id})", *texts, "\n".join(bullets)))


def distinct_summary(entry: Entry) -> str:
    """Return the summary, or "" if it only repeats the start of the details."""
    if not entry.details:
        return entry.summary
    statements = list(filter(None, map(_letters, _SENTENCE_GAP.split(entry.summary))))
    if not statements:
        return entry.summary
    if entry.origin is None:  # a person chose these words, so only a plain repeat goes
        repeated = entry.details.startswith(entry.summary.strip())
        return "" if repeated else entry.summary
    # One from further down, such as a record's decision, is worth reading first.
    start = entry.details[: _START_LENGTH + 2 * len(entry.summary)]
    if statements[0][:20] not in _letters(start[:_START_LENGTH]) and "```" not in start:
        return entry.summary
    repeated = any(
        _in_order(statements, _letters(t)) for t in (start, entry.details[:_MAX_SEARCHED])
    )
    return "" if repeated else entry.summary


def distinct_source(entry: Entry) -> str | None:
    """Return the source, unless it only names the mirrored file."""
    origin = entry.origin
    return None if origin and entry.source == f"{origin.tool}:{origin.path}" else entry.source


def named(ids: Sequence[int], first_topic: str) -> str:
    """Name some entries in a notice: `3 entries`, or the id and topic of a single one."""
    if len(ids) > 1:
        return count(len(ids), "entry")
    return f"#{ids[0]} {masked_line(first_topic, 40)}"


def describe_retagging(old: str, new: str | None, entries: int, merged: bool) -> str:
    """Say what became of a tag. `new` is None if it was removed."""
    number = count(entries, "entry")
    if new is None:
        return one_line(f"Removed the tag {old} from {number}")
    verb, joint = ("Merged", "into") if merged else ("Renamed", "to")
    return one_line(f"{verb} the tag {old} {joint} {new} on {number}")


def _parse_editor_text(text: str) -> dict[str, Any]:
    parts = _EDITOR_LAYOUT.match(text.replace("\r\n", "\n"))
    if not parts:
        raise InvalidInput(f"The lines '{_SUMMARY}' and '{_DETAILS}' must stay: put them back.")
    fields: dict[str, Any] = {"summary": parts[2].strip(), "details": parts[3].rstrip("\n")}
    for number, line in enumerate(parts[1].split("\n"), 1):
        label, _, value = line.partition(":")
        if name := _EDITOR_FIELDS.get(label.strip().lower()):
            fields[name] = value.strip()
        elif line.strip():
            raise InvalidInput(f"Line {number} sets no field: use {', '.join(_EDITOR_FIELDS)}.")
    if "tags" in fields:
        fields["tags"] = split_tags([fields["tags"]])
    if "importance" in fields:
        fields["importance"] = Importance.parse(fields["importance"])
    return fields


def _letters(text: str) -> str:
    return _NON_WORD.sub("", _LINK_TARGETS.sub("", text))


def _in_order(statements: list[str], text: str) -> bool:
    at = 0
    for statement in statements:
        if (at := text.find(statement, at)) < 0:
            return False
        at += len(statement)
    return True

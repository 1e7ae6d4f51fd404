"""Building an entry's texts from foreign ones, within its limits and without dropping any."""

from dataclasses import replace

from recall.model.entry import (
    MAX_DETAILS_BYTES,
    MAX_NAME,
    MAX_SOURCE,
    MAX_SUMMARY,
    MAX_TAGS,
    MAX_TOPIC,
    Draft,
    Origin,
    tidy_tags,
)
from recall.model.secrets import mask, shorten_safely
from recall.model.text import storable
from recall.text.markdown import lead
from recall.text.sentences import imported_topic

# Masking may lengthen a text, so a part that was cut leaves room for it.
_PART_BYTES = MAX_DETAILS_BYTES * 3 // 4


def summary_and_details(text: str) -> tuple[str, str | None]:
    """Take a text's opening as the summary, and all of it as details if there is more."""
    summary = lead(text)
    return summary, None if summary == text.strip() else text.strip() or None


def bullets(items: list[str]) -> str:
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items)


def headed(*parts: tuple[str, str]) -> str:
    """Join (title, text) pairs into Markdown sections, leaving out the empty ones."""
    return "\n\n".join(f"## {title}\n\n{text}" for title, text in parts if text)


def fit(draft: Draft, origin: Origin | None = None) -> list[Draft]:
    """Fit a draft to the limits. What is too long moves to the details, then to further drafts.

    With `origin`, the drafts become mirrors.
    """
    if origin:
        draft = replace(draft, source=f"{origin.tool}:{origin.path}", origin=origin)
    if _fits(draft):
        return [draft]
    topic = (
        draft.topic if draft.topic.strip() else imported_topic(draft.summary or draft.details or "")
    )
    summary = draft.summary if draft.summary.strip() else lead(draft.details or "")
    topic, summary = topic or "Untitled", summary or topic or "Untitled"
    tags = tidy_tags(draft.tags)
    kept_tags = tuple(tag for tag in tags if len(tag) <= MAX_NAME)[:MAX_TAGS]
    overflow = [
        text for text, limit in ((topic, MAX_TOPIC), (summary, MAX_SUMMARY)) if len(text) > limit
    ]
    if len(kept_tags) < len(tags):
        overflow.append("More tags: " + ", ".join(tag for tag in tags if tag not in kept_tags))
    details = "\n\n".join([*overflow, draft.details or ""]).strip() if overflow else draft.details
    first, *more = _parts(storable(details)) if details else [details]
    fitted = replace(
        draft,
        topic=shorten_safely(storable(topic), MAX_TOPIC),
        summary=shorten_safely(
            storable(summary), MAX_SUMMARY if len(summary) <= MAX_SUMMARY else 500
        ),
        details=first,
        tags=tuple(map(storable, kept_tags)),
        project_id=_name(draft.project_id),
        category=_name(draft.category),
        agent=_name(draft.agent),
        source=_name(draft.source, MAX_SOURCE),
    )
    return [fitted] + [
        replace(
            fitted,
            topic=f"{shorten_safely(fitted.topic, MAX_TOPIC - 20)} (part {number})",
            summary=lead(part or "") or fitted.summary,
            details=part,
            uid=draft.uid and f"{draft.uid}-{number}",
        )
        for number, part in enumerate(more, 2)
    ]


def _fits(draft: Draft) -> bool:
    """Tell quickly that a draft is well within all limits, as nearly every one is."""
    names = "".join((*draft.tags, draft.project_id or "", draft.category or "", draft.agent or ""))
    texts = f"{names}{draft.topic}{draft.summary}{draft.details}{draft.source}"
    return (
        bool(draft.topic.strip() and draft.summary.strip())
        and max(len(names), len(draft.topic), len(draft.source or "")) <= MAX_NAME
        and len(texts) <= MAX_SUMMARY
        and len(draft.tags) <= MAX_TAGS
        and tidy_tags(draft.tags) == draft.tags
        and storable(texts) == texts
    )


def _name(text: str | None, limit: int = MAX_NAME) -> str | None:
    return text and shorten_safely(storable(text), limit)


def _parts(text: str) -> list[str | None]:
    """Split details that are too long for one entry, at a paragraph, a line or a word."""
    if len(text.encode()) <= MAX_DETAILS_BYTES:
        return [text]
    data = mask(text).text.encode()
    parts: list[str | None] = []
    while data:
        head = data[:_PART_BYTES]
        if len(data) > _PART_BYTES:
            gaps = (head.rfind(gap, _PART_BYTES // 2) for gap in (b"\n\n", b"\n", b" "))
            head = head[: next((end + 1 for end in gaps if end > 0), _PART_BYTES)]
        part = head.decode("utf-8", "ignore")  # a character that was cut starts the next part
        parts.append(part)
        data = data[len(part.encode()) :]
    return parts

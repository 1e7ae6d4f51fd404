"""Comparing two copies of an entry, and merging them three ways.

The common base is kept as a fingerprint: a hash of each field, so that it holds no words.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, cast

from recall.model.entry import MAX_TAGS, Changes, Draft, Entry, tags_without
from recall.model.secrets import mask
from recall.sources.entry_limits import fit
from recall.sources.lineage import Marks
from recall.sources.protocol import PortableEntry, PortableLink

Fingerprint = dict[str, Any]

MIRRORED_FIELDS = ("importance", "category", "project_id", "agent", "observed_at", "pinned")
SHARED_FIELDS = (*MIRRORED_FIELDS, "source", "archived_at")
TEXT_PARTS = ("topic", "summary", "details")
# The parts of a lineage that are fields, named as in a shared file.
PARTS = {name.removesuffix("_at").removesuffix("_id"): name for name in TEXT_PARTS + SHARED_FIELDS}
_shared = attrgetter(*PARTS.values())


def digest(*parts: object) -> str:
    """Hash these values to 128 bits."""
    text = "\x1f".join(map(str, parts))
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()


def short_digest(*parts: object) -> str:
    return digest(*parts)[:16]


def text_of(draft: Draft) -> Changes:
    return {"topic": draft.topic, "summary": draft.summary, "details": draft.details}


def fingerprint(draft: Draft, fields: Iterable[str]) -> Fingerprint:
    """Hash the text, the tags and each of these fields that is set."""
    return {name: _mark(draft, name) for name in fields if getattr(draft, name)} | {
        "text": short_digest(draft.topic, draft.summary, draft.details or ""),
        "tags": sorted(map(_tag_mark, draft.tags)),
    }


def merge_fields(base: Fingerprint, ours: Draft, theirs: Draft, fields: Iterable[str]) -> Changes:
    """Take their changes since `base`, except in fields that we changed too. Text is left out."""
    changes: dict[str, Any] = {
        name: getattr(theirs, name)
        for name in fields
        if _mark(ours, name) == base.get(name, "") != _mark(theirs, name)
    }
    shared, offered = set(base.get("tags", ())), set(map(_tag_mark, theirs.tags))
    kept = {mark: tag for tag in ours.tags if (mark := _tag_mark(tag)) not in shared - offered}
    added = [
        tag for tag in theirs.tags if (mark := _tag_mark(tag)) not in shared and mark not in kept
    ]
    if added or len(kept) < len(ours.tags):
        changes["tags"] = (*kept.values(), *added)[:MAX_TAGS]
    return cast(Changes, changes)


def _mark(draft: Draft, name: str) -> str:
    value = getattr(draft, name)
    if not value:
        return ""
    return "yes" if name in ("archived_at", "pinned") else _value_mark(value)


def _tag_mark(tag: str) -> str:
    return _value_mark(tag.casefold())


def _value_mark(value: str) -> str:
    return digest(value)[:8]


def shareable(draft: Draft) -> Draft:
    """Mask secrets, and drop a mirror's path and derived tags, which differ between machines."""
    tags = tags_without(draft.tags, draft.derived_tags if isinstance(draft, Entry) else ())

    def masked(text: str | None) -> str | None:
        return mask(text).text if text and text.strip() else None

    return replace(
        draft,
        topic=mask(draft.topic).text,
        summary=mask(draft.summary).text,
        details=masked(draft.details),
        tags=tuple(sorted((mask(tag).text for tag in tags), key=str.casefold)),
        source=draft.origin.tool if draft.origin else masked(draft.source),
        project_id=masked(draft.project_id),
        category=masked(draft.category),
        agent=masked(draft.agent),
        origin=None,
    )


@lru_cache(4)  # a merge asks several times for each of its two copies
def comparable(draft: Draft) -> Draft:
    """Put a draft into the form in which two copies of it are compared."""
    return fit(shareable(draft))[0]


def state_of(draft: Draft) -> Fingerprint:
    """Fingerprint all that is shared of an entry."""
    return fingerprint(comparable(draft), SHARED_FIELDS)


def is_same(one: Draft, other: Draft) -> bool:
    """Tell whether two copies have the same state. Most are alike as they stand, which is quick."""
    is_alike = _shared(one) == _shared(other) and sorted(one.tags) == sorted(other.tags)
    return (is_alike and not (one.origin or other.origin)) or state_of(one) == state_of(other)


def link_mark(link: PortableLink) -> str:
    """Hash a link as it is written to a shared folder."""
    return short_digest(mask(link.relation_type).text, link.target)


def state_with_links(portable: PortableEntry) -> Fingerprint:
    return state_of(portable.draft) | {"links": sorted(set(map(link_mark, portable.links)))}


def version_mark(state: Fingerprint) -> str:
    """Hash a state without its links, to recognize it among an export's former versions."""
    return short_digest(*sorted(item for item in state.items() if item[0] != "links"))


def other_version_uid(theirs: Draft) -> str:
    """Derive the uid that every store gives this other version, so that it is added only once."""
    return digest(theirs.uid, state_of(theirs)["text"])


def marks_of(draft: Draft, links: Iterable[PortableLink]) -> Marks:
    """Hash each part of an entry for its lineage."""
    draft = comparable(draft)
    draft = replace(draft, project_id=(draft.project_id or "").casefold())  # as stores match it
    fields = {part: mark for part, name in PARTS.items() if (mark := _mark(draft, name))}
    return fields | dict.fromkeys((*map(tag_part, draft.tags), *map(link_part, links)), "yes")


def has_its_topic(shared: PortableEntry) -> bool:
    """Tell whether a file's topic is, letter for letter, the one at which its lineage ends."""
    return bool(shared.lineage and shared.lineage["topic"].current == _mark(shared.draft, "topic"))


def tag_part(tag: str) -> str:
    return f"tag-{_tag_mark(tag)}"


def link_part(link: PortableLink) -> str:
    return f"link-{link_mark(link)[:8]}"

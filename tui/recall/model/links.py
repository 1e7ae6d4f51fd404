"""Typed links between entries."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from recall.model.secrets import mask

RELATED = "related"
SUPERSEDES = "supersedes"
DEPENDS_ON = "depends_on"

_INCOMING_WORDING = {
    RELATED: "related",
    SUPERSEDES: "superseded by",
    DEPENDS_ON: "needed by",
    "links_to": "linked from",
}


def spoken(relation_type: str) -> str:
    """Write a type with spaces. It is masked first, since they would split a token."""
    return mask(relation_type).text.replace("_", " ")


def normalize_relation(text: str) -> str:
    """Respell one of our own types, such as `Depends-On`. Other words stay as given."""
    spelt = "_".join(text.lower().replace("-", " ").split())
    return spelt if spelt in (RELATED, SUPERSEDES, DEPENDS_ON) else text.strip()


@dataclass(frozen=True, slots=True)
class Link:
    source_id: int
    target_id: int
    relation_type: str = RELATED
    created_at: str = field(default="", compare=False)


class Related(NamedTuple):
    """The entry at the other end of a link, seen from one entry."""

    id: int
    topic: str
    relation_type: str
    outgoing: bool
    archived: bool = False

    @property
    def wording(self) -> str:
        """The relation as read from that one entry: `supersedes` or `superseded by`."""
        name = spoken(self.relation_type)
        return name if self.outgoing else _INCOMING_WORDING.get(self.relation_type, f"← {name}")

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "topic": self.topic,
            "relation_type": self.relation_type,
            "direction": "outgoing" if self.outgoing else "incoming",
        }


def closing_links(links: Iterable[tuple[int, int]], starts: Iterable[int]) -> list[tuple[int, int]]:
    """Choose links without which no circle is reached from `starts`, in one walk.

    Of a circle through a start, that is the link which leads back to it.
    """
    targets: dict[int, list[int]] = {}
    for source, target in links:
        targets.setdefault(source, []).append(target)
    closing, is_on_path = [], dict[int, bool]()
    for start in starts:
        path = [start]
        while path:
            here = path[-1]
            is_on_path[here] = bool(targets.get(here))
            if not is_on_path[here]:
                path.pop()
            elif (target := targets[here].pop()) not in is_on_path:
                path.append(target)
            elif is_on_path[target]:
                closing.append((here, target))
    return closing

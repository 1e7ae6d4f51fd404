"""Typed links between entries."""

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

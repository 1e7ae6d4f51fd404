"""Entries seen as a graph: its nodes, a part of it, and one entry's neighbourhood."""

from dataclasses import dataclass
from typing import Any

from recall.model.entry import Importance
from recall.model.links import Link, Related, spoken


@dataclass(frozen=True, slots=True)
class Node:
    """As much of an entry as a drawing needs. `summary` is only its start."""

    id: int
    topic: str
    summary: str
    importance: Importance
    category: str | None
    archived: bool
    superseded: bool

    @property
    def retired(self) -> bool:
        return self.archived or self.superseded


@dataclass(frozen=True, slots=True)
class LinkGraph:
    """Part of the graph. The totals count it before it was cut to these nodes and links."""

    nodes: tuple[Node, ...]
    links: tuple[Link, ...]
    total_nodes: int
    total_links: int
    centre_id: int | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "nodes": [
                {"id": n.id, "topic": n.topic, "category": n.category, "superseded": n.superseded}
                for n in self.nodes
            ],
            "links": [
                {
                    "source_id": n.source_id,
                    "target_id": n.target_id,
                    "relation_type": n.relation_type,
                }
                for n in self.links
            ],
            "total_nodes": self.total_nodes,
            "total_links": self.total_links,
        }


@dataclass(frozen=True, slots=True)
class Neighbour:
    """An entry next to the centre, with all the links between them in one direction.

    `further` counts its links to other entries, and `beyond` holds the first few of those.
    """

    node: Node
    relation_types: tuple[str, ...]
    outgoing: bool
    further: int
    beyond: tuple[Related, ...]

    @property
    def wording(self) -> str:
        return ", ".join(map(spoken, self.relation_types))


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    """An entry and those that it is linked with."""

    centre: Node
    neighbours: tuple[Neighbour, ...]

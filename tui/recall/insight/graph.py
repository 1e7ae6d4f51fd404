"""Select the part of the link graph to show, and draw it as a Mermaid flowchart."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from recall.model.errors import InvalidInput, NotFound
from recall.model.graph import LinkGraph, Neighbour, Neighbourhood
from recall.model.links import RELATED, SUPERSEDES, Link, Related
from recall.model.secrets import masked_line
from recall.model.text import count
from recall.model.view import Archived, Filters
from recall.store import entries
from recall.store import graph as stored
from recall.store.connection import Database
from recall.text.markdown_writing import mermaid_label

DEFAULT_DEPTH = 2
DEFAULT_NODES = 50
_NO_LINKS = "No links among these entries. Add one with 'recall link ID ID --type depends_on'."
HOW_TO_ADD = (
    "No links yet. Add one with 'recall link ID ID --type depends_on', "
    "or take in a knowledge graph with 'recall import'."
)
# Mermaid refuses a diagram with over 500 edges or 50,000 characters.
_MAX_LINKS = 400
_MAX_CHARACTERS = 48_000
_MAX_TOPIC_MATCHES = 2_000
_NAMED_BEYOND = 2  # how many of a neighbour's own links are named

_Adjacent = dict[int, set[int]]


def find_entity(db: Database, name: str, filters: Filters) -> int:
    """Find an entry by its id, else by its whole topic, else by a part that only one topic has."""
    digits = name.removeprefix("#")
    if digits.isdecimal() and len(digits) < 19 and entries.find(db, int(digits)):
        return int(digits)
    named = Filters(scope=filters.scope, topic=name, archived=Archived.INCLUDE)
    ids = entries.matching_ids(db, named, limit=_MAX_TOPIC_MATCHES) if name else []
    found = sorted(stored.nodes(db, ids).values(), key=lambda node: (node.retired, -node.id))
    exact = [node for node in found if node.topic.casefold() == name.casefold()]
    if exact or len(found) == 1:
        return (exact or found)[0].id
    if not found:
        raise NotFound(
            f"No entry in {filters.scope.label} is called '{name}': search for it, or add --all."
        )
    examples = ", ".join(f"#{node.id} {masked_line(node.topic, 40)}" for node in found[:3])
    raise InvalidInput(f"Several topics hold '{name}' ({examples}): give the id of one.")


def graph_of(
    db: Database,
    filters: Filters,
    centre_id: int | None = None,
    depth: int | None = None,
    kind: str | None = None,
    limit: int = DEFAULT_NODES,
) -> LinkGraph:
    """Select the best-connected entries, or those within `depth` links of a centre.

    `kind` is a category of entries or, where no entry has that category, a type of link. A `depth`
    without a centre counts from the entry with the most links.
    """
    with db.snapshot():
        members, links = _members_and_links(db, filters, centre_id, kind)
        adjacent = _adjacent(links)
        if centre_id is None and depth is not None and adjacent:
            (centre_id,) = _best_connected(adjacent, 1)
        if centre_id is None:
            ranked = _best_connected(adjacent, limit)
            ranked += [member for member in members if member not in adjacent][:limit]
            everyone = {*adjacent, *members}
        else:
            ranked = _nearest(adjacent, centre_id, DEFAULT_DEPTH if depth is None else depth)
            everyone = set(ranked)
        nodes = stored.nodes(db, ranked[:limit])
    rank = {node_id: place for place, node_id in enumerate(ranked[:limit])}
    among = [link for link in links if link.source_id in everyone and link.target_id in everyone]
    kept = [link for link in among if link.source_id in rank and link.target_id in rank]
    kept.sort(key=lambda link: sorted((rank[link.source_id], rank[link.target_id]), reverse=True))
    chosen = tuple(nodes[node_id] for node_id in rank)
    return LinkGraph(chosen, tuple(kept[:_MAX_LINKS]), len(everyone), len(among), centre_id)


def neighbourhood(db: Database, entry_id: int) -> Neighbourhood:
    """List every entry one link away, whatever its project. `supersedes` links come first."""
    with db.snapshot():
        entries.require(db, [entry_id])
        types: dict[tuple[int, bool], list[str]] = defaultdict(list)
        for other, name, outgoing in _link_ends(db, [entry_id])[entry_id]:
            types[other, outgoing].append(name)
        ends = _link_ends(db, [other for other, _ in types])
        onward = {other: [end for end in ends[other] if end[0] != entry_id] for other, _ in types}
        named = (end[0] for further in onward.values() for end in further[:_NAMED_BEYOND])
        nodes = stored.nodes(db, {entry_id, *onward, *named})
    neighbours = []
    for (other, outgoing), names in types.items():
        first = onward[other][:_NAMED_BEYOND]
        beyond = tuple(Related(far, nodes[far].topic, name, out) for far, name, out in first)
        further = len(onward[other])
        neighbours.append(Neighbour(nodes[other], tuple(names), outgoing, further, beyond))
    neighbours.sort(key=lambda n: (_link_order(n.relation_types[0]), -n.further, n.node.id))
    return Neighbourhood(nodes[entry_id], tuple(neighbours))


def _link_ends(db: Database, ids: list[int]) -> dict[int, list[tuple[int, str, bool]]]:
    """List each entry's links as (other end, type, whether it is outgoing)."""
    ends: dict[int, list[tuple[int, str, bool]]] = defaultdict(list)
    for link in sorted(stored.links_touching(db, ids), key=lambda n: _link_order(n.relation_type)):
        if link.source_id != link.target_id:
            ends[link.source_id].append((link.target_id, link.relation_type, True))
            ends[link.target_id].append((link.source_id, link.relation_type, False))
    return ends


def flowchart(graph: LinkGraph) -> tuple[str, str | None]:
    """Return the Mermaid text, and a notice if the graph is empty or was cut."""
    if not graph.nodes:
        return f'flowchart LR\n    empty["{mermaid_label(HOW_TO_ADD)}"]', HOW_TO_ADD
    while len(text := _mermaid(graph)) > _MAX_CHARACTERS:
        last = graph.nodes[-1].id
        links = tuple(link for link in graph.links if last not in (link.source_id, link.target_id))
        graph = replace(graph, nodes=graph.nodes[:-1], links=links)
    return text, _cut_note(graph) or (None if graph.links else _NO_LINKS)


def _mermaid(graph: LinkGraph) -> str:
    note = _cut_note(graph)
    lines = [f"%% {note}"] if note else []
    for node in graph.nodes:
        style = ":::centre" if node.id == graph.centre_id else ":::retired" if node.retired else ""
        lines.append(f'e{node.id}["{mermaid_label(masked_line(node.topic, 60))}"]{style}')
    for link in graph.links:
        arrow = {SUPERSEDES: "==>", RELATED: "-.->"}.get(link.relation_type, "-->")
        name = mermaid_label(masked_line(link.relation_type, 30))
        lines.append(f'e{link.source_id} {arrow}|"{name}"| e{link.target_id}')
    if graph.centre_id is not None:
        lines.append("classDef centre stroke-width:3px")
    if any(node.retired for node in graph.nodes):
        lines.append("classDef retired stroke-dasharray:4,opacity:0.6")
    return "\n    ".join(["flowchart LR", *lines])


def _cut_note(graph: LinkGraph) -> str | None:
    if (len(graph.nodes), len(graph.links)) == (graph.total_nodes, graph.total_links):
        return None
    return (
        f"Cut to the best-connected {len(graph.nodes):,} of {count(graph.total_nodes, 'entry')} "
        f"and {len(graph.links):,} of {count(graph.total_links, 'link')}: "
        "narrow it with --entity, --depth or --type, or raise --limit."
    )


def _members_and_links(
    db: Database, filters: Filters, centre_id: int | None, kind: str | None
) -> tuple[list[int], list[Link]]:
    """Return the entries that are drawn even without a link, and the links."""
    members = entries.matching_ids(db, replace(filters, category=kind)) if kind else []
    links = stored.links_within(db, filters)
    if centre_id is not None:
        # The entry that was asked for by name is drawn whatever the filters say of it.
        own = stored.links_touching(db, [centre_id])
        ends = replace(filters, ids=tuple(_adjacent(own)))
        allowed = {centre_id, *entries.matching_ids(db, ends)}
        links += [link for link in own if {link.source_id, link.target_id} <= allowed]
        links = list(dict.fromkeys(links))
    if members:
        typed = {*members, centre_id}
        return members, [link for link in links if {link.source_id, link.target_id} <= typed]
    if kind:
        wanted = _normalised(kind)
        if not (matching := [link for link in links if _normalised(link.relation_type) == wanted]):
            raise NotFound(
                f"Nothing in {filters.scope.label} is of the type '{kind}': "
                "give a category such as decision, or a link type such as depends_on."
            )
        return [], matching
    return [], links


def _normalised(relation_type: str) -> str:
    return relation_type.casefold().replace("-", "_").replace(" ", "_")


def _link_order(relation_type: str) -> tuple[int, str]:
    return {SUPERSEDES: 0, RELATED: 2}.get(relation_type, 1), relation_type


def _adjacent(links: Iterable[Link]) -> _Adjacent:
    adjacent: _Adjacent = defaultdict(set)
    for link in links:
        adjacent[link.source_id].add(link.target_id)
        adjacent[link.target_id].add(link.source_id)
    return adjacent


def _best_connected(adjacent: _Adjacent, limit: int) -> list[int]:
    """Start at the most linked entry, and keep adding the one with most links to those taken."""
    taken: dict[int, None] = {}
    links_to_taken: Counter[int] = Counter()
    hubs = iter(sorted(adjacent, key=lambda node: (-len(adjacent[node]), node)))
    while len(taken) < min(limit, len(adjacent)):
        if links_to_taken:
            best = max(links_to_taken, key=lambda n: (links_to_taken[n], len(adjacent[n]), -n))
            del links_to_taken[best]
        else:
            best = next(hub for hub in hubs if hub not in taken)
        taken[best] = None
        links_to_taken.update(other for other in adjacent[best] if other not in taken)
    return list(taken)


def _nearest(adjacent: _Adjacent, centre_id: int, depth: int) -> list[int]:
    """List entries breadth first, and at each distance the most linked first."""
    reached, ring = {centre_id: None}, {centre_id}
    while ring and depth:
        ring = {other for node in ring for other in adjacent[node] if other not in reached}
        reached |= dict.fromkeys(sorted(ring, key=lambda node: (-len(adjacent[node]), node)))
        depth -= 1
    return list(reached)

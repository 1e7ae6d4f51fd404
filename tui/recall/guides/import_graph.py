"""The import graph of a project: its cycles, its layers and its diagram."""

import posixpath
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from recall.codebase.modules import ModuleIndex
from recall.codebase.paths import folders_above
from recall.model.text import count
from recall.text.markdown_writing import mermaid_label, paragraphs

_Edge = tuple[str, str]

_MAX_NODES = 30
_READABLE_NODES = 18
_READABLE_EDGES = 24
_FEW_FILES = 6


@dataclass(frozen=True, slots=True)
class ImportGraph:
    """A graph small enough to draw. A node is the path of a module or of a file."""

    nodes: list[str]
    edges: Counter[_Edge]  # how many files make each import
    eager: set[_Edge]  # the imports that run on loading
    merged: bool  # whether some modules count as their parent
    left_out: int  # the nodes for which there was no room


def build_graphs(index: ModuleIndex) -> tuple[ImportGraph, ImportGraph]:
    """Build the exact graph, and one whose deep modules are merged until it fits a diagram.

    Only the first can show cycles, since merging modules makes some up.
    """
    index = ModuleIndex(index.name, index.codebase, index.files.values())  # with the small folders
    depth = max(module.depth for module in index.modules.values())
    exact = graph = _graph_at(index, depth, merged=False)
    while depth > 1 and len(graph.nodes) > _READABLE_NODES:
        depth -= 1
        if len((coarser := _graph_at(index, depth, merged=True)).nodes) <= _FEW_FILES:
            break
        graph = coarser
    return exact, graph


def _graph_at(index: ModuleIndex, depth: int, merged: bool) -> ImportGraph:
    nodes = _node_by_file(index, depth)
    edges: Counter[_Edge] = Counter()
    eager: set[_Edge] = set()
    for path, node in nodes.items():
        imports = index.codebase.imports_of(path)
        edges.update({(node, nodes[to]) for to in imports.files if nodes.get(to, node) != node})
        eager.update((node, nodes[to]) for to in imports.eager if to in nodes)
    degree = Counter(node for edge in sorted(edges) for node in edge)
    parts = [node for node, _ in degree.most_common()]
    kept = sorted(parts[:_MAX_NODES])
    inside = Counter({edge: edges[edge] for edge in sorted(edges) if set(edge) <= set(kept)})
    return ImportGraph(kept, inside, eager & set(inside), merged, len(parts[_MAX_NODES:]))


def _node_by_file(index: ModuleIndex, depth: int) -> dict[str, str]:
    """Map each file to its node, which is usually its module at `depth` or above.

    The few files beside a module's children are nodes of their own. As one node, an entry point
    and a shared helper would seem to be in a cycle with every child.
    """
    shown = {path for path, module in index.modules.items() if module.depth <= depth}
    with_files = [module for module in index.modules.values() if module.files]
    nodes = {}
    for module in with_files:
        is_parent = not shown.isdisjoint(module.children)
        separable = len(module.files) <= _FEW_FILES and not module.files[0].imported_by_folder
        separate = len(with_files) == 1 or (is_parent and separable)
        for file in (each for each in module.files if ".config." not in each.name):
            above = next(folder for folder in folders_above(file.path) if folder in shown)
            nodes[file.path] = file.path if separate else above
    return nodes


def _reachable(start: str, edges: Iterable[_Edge]) -> set[str]:
    successors: dict[str, list[str]] = {}
    for source, target in edges:
        successors.setdefault(source, []).append(target)
    seen: set[str] = set()
    pending = [start]
    while pending:
        fresh = set(successors.get(pending.pop(), ())) - seen
        seen |= fresh
        pending += fresh
    return seen


def cycles(graph: ImportGraph) -> list[list[str]]:
    """List the groups whose members all import each other on loading, directly or not."""
    reach = {node: _reachable(node, graph.eager) for node in graph.nodes}
    groups = {
        tuple(other for other in graph.nodes if other in reach[node] and node in reach[other])
        for node in graph.nodes
    }
    return [list(group) for group in sorted(groups) if group]


def _dependencies(graph: ImportGraph) -> dict[str, set[str]]:
    """Map each node to all the nodes that it depends on, outside its own cycle.

    A lazy import that points back up is ignored: it is there to break a cycle.
    """
    downward = set(graph.eager)
    for (source, target), _ in graph.edges.most_common():
        if source not in _reachable(target, downward):
            downward.add((source, target))
    reach = {node: _reachable(node, downward) for node in graph.nodes}
    return {node: {other for other in reach[node] if node not in reach[other]} for node in reach}


def layers(graph: ImportGraph) -> list[list[str]]:
    """Sort the nodes into layers, the lowest first. The members of a cycle share a layer."""
    remaining = _dependencies(graph)
    found: list[list[str]] = []
    while remaining:
        found.append([node for node, below in remaining.items() if below.isdisjoint(remaining)])
        remaining = {node: below for node, below in remaining.items() if node not in found[-1]}
    return found


def _essential_edges(graph: ImportGraph) -> list[_Edge]:
    """List the edges that no longer path implies: the graph's transitive reduction."""
    below = _dependencies(graph)
    return [
        (source, target)
        for source, target in graph.edges
        if not any((source, via) in graph.edges and target in below[via] for via in below[source])
    ]


def diagram(graph: ImportGraph, root_name: str) -> str:
    """Draw the graph as a Mermaid flowchart, followed by a legend."""
    if not graph.edges:
        return ""
    edges = list(graph.edges) if len(graph.edges) <= _READABLE_EDGES else _essential_edges(graph)
    shared = posixpath.commonpath(graph.nodes) if len(graph.nodes) > 1 else ""
    ids = {node: f"n{number}" for number, node in enumerate(graph.nodes)}
    lines = ["```mermaid", "flowchart TD"]
    for node, name in ids.items():
        text = node.removeprefix(f"{shared}/") if shared else node
        lines.append(f'    {name}["{mermaid_label(text or root_name)}"]')
    for edge in edges:
        arrow = "-->" if edge in graph.eager else "-.->"
        weight = f"|{graph.edges[edge]}|" if graph.edges[edge] > 1 else ""
        lines.append(f"    {ids[edge[0]]} {arrow}{weight} {ids[edge[1]]}")
    implied = len(graph.edges) - len(edges)
    legend = {
        "An arrow points to what is imported. Parts without one are not shown.": edges,
        "A number counts the importing files.": any(graph.edges[edge] > 1 for edge in edges),
        "A dotted one is lazy, only for types, or needs no import.": set(edges) - graph.eager,
        f"Left out: {count(implied, 'arrow')} that a longer path implies.": implied,
        "Deeper modules count as part of their parent.": graph.merged,
        f"The {graph.left_out} least connected parts are not shown.": graph.left_out,
    }
    notes = " ".join(note for note, applies in legend.items() if applies)
    return paragraphs("\n".join((*lines, "```")), notes)

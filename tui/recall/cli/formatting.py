"""Entries, tables and bars as lines of text for a terminal or a pipe."""

import shutil
from collections.abc import Container, Sequence

import click
from rich.cells import cell_len, set_cell_size

from recall.cli.console import is_terminal
from recall.model import times
from recall.model.conversation import ConversationHit
from recall.model.entry import Entry, Importance
from recall.model.entry_text import distinct_source, distinct_summary
from recall.model.gates import AsStored
from recall.model.links import Related
from recall.model.secrets import masked_line
from recall.model.text import count, escape_controls, one_line
from recall.model.view import Hit
from recall.search.highlight import MatchedTerms, snippet, spans

_COLOURS = {
    Importance.STRATEGIC: "magenta",
    Importance.OPERATIONAL: "blue",
    Importance.TACTICAL: "green",
}
_SPARKS = "▁▂▃▄▅▆▇█"
_PIPED_WIDTH = 400


def dim(text: str) -> str:
    return click.style(text, dim=True)


def bold(text: str) -> str:
    return click.style(text, bold=True)


def _fitted(text: str, indent: int) -> str:
    width = shutil.get_terminal_size().columns if is_terminal() else _PIPED_WIDTH
    room = max(width - indent, 20)
    return text if cell_len(text) <= room else set_cell_size(text, room - 1).rstrip() + "…"


def _highlighted(text: str, terms: MatchedTerms, strong: bool = False) -> str:
    plain = bold if strong else str
    pieces, done = [], 0
    for start, end in spans(text, terms):
        pieces += [plain(text[done:start]), click.style(text[start:end], fg="yellow", bold=True)]
        done = end
    return "".join(pieces) + plain(text[done:])


def _states(entry: Entry) -> list[str]:
    states = {"pinned": entry.pinned, "archived": entry.archived, "superseded": entry.superseded}
    return [name for name, holds in states.items() if holds]


def hit_lines(hit: Hit, terms: MatchedTerms, id_width: int, with_project: bool) -> list[str]:
    entry, indent = hit.entry, " " * (id_width + 2)
    facts = [
        ", ".join(entry.tags),
        masked_line(entry.project_id or "global") if with_project else "",
        times.age(entry.updated_at),
        *_states(entry),
        "partial match" if hit.partial else "",
    ]
    lines = [
        f"{dim(f'#{entry.id}'.rjust(id_width))}  "
        f"{_highlighted(one_line(entry.topic), terms, strong=True)}  "
        f"{click.style(entry.importance, fg=_COLOURS[entry.importance])} "
        + dim(one_line("".join(f" · {fact}" for fact in facts if fact))),
        indent + _highlighted(_fitted(one_line(entry.summary), len(indent)), terms),
    ]
    shown_already = spans(entry.summary, terms) and not distinct_summary(entry)
    if not shown_already and (excerpt := snippet(entry.details or "", terms)):
        lines.append(indent + dim("↳ ") + _highlighted(_fitted(excerpt, len(indent) + 2), terms))
    return list(map(AsStored, lines))


def conversation_lines(
    hit: ConversationHit, terms: MatchedTerms, id_width: int, with_project: bool
) -> list[str]:
    found = hit.conversation
    facts = [
        found.project if with_project else "",
        found.branch,
        times.local(found.updated_at, "%Y-%m-%d"),
        count(found.messages, "message"),
        "" if found.resumable else "no longer resumable",
        "partial match" if hit.partial else "",
    ]
    lead, indent = dim(one_line(found.short_id).ljust(id_width)), " " * (id_width + 2)
    lines = [
        f"{lead}  {_highlighted(_fitted(one_line(found.title), len(indent)), terms, strong=True)}",
        indent
        + click.style(found.agent, fg="blue")
        + dim("".join(f" · {one_line(fact)}" for fact in facts if fact)),
    ]
    if hit.snippet:
        lines.append(
            indent + dim("↳ ") + _highlighted(_fitted(hit.snippet, len(indent) + 2), terms)
        )
    return lines


def entry_lines(entry: Entry, related: Sequence[Related]) -> list[str]:
    origin = entry.origin
    place = origin and f"{origin.path}{f':{origin.line}' if origin.line else ''}"
    accessed = f"{entry.access_count}, last {times.local(entry.last_accessed_at)}"
    facts = {
        "Importance": ", ".join([entry.importance.value, *_states(entry)]),
        "Tags": ", ".join(entry.tags),
        "Project": entry.project_id or "global",
        "Category": entry.category,
        "Agent": entry.agent,
        "Source": distinct_source(entry),
        "Origin": origin and f"{place}{' (edited here)' if origin.detached else ''}",
        "Applies to": origin and origin.scope,
        "Observed": times.local(entry.observed_at),
        "Created": times.local(entry.created_at),
        "Updated": times.local(entry.updated_at),
        "Accesses": accessed if entry.last_accessed_at else str(entry.access_count),
    }
    lines = [AsStored(f"{dim(f'#{entry.id}')} {bold(one_line(entry.topic))}"), ""]
    for text in filter(None, (distinct_summary(entry), entry.details)):
        lines += [AsStored(escape_controls(text).rstrip("\n")), ""]
    for name, value in facts.items():
        if value:
            label = dim(name.ljust(11))
            as_stored = AsStored(f"{label} {one_line(value)}")
            lines.append(as_stored if name == "Tags" else f"{label} {masked_line(value)}")
    for number, other in enumerate(related):
        label = dim(("" if number else "Related").ljust(11))
        lines.append(f"{label} {masked_line(other.wording)} #{other.id} {masked_line(other.topic)}")
    return lines


def bar_lines(rows: Sequence[tuple[str, int]]) -> list[str]:
    labels = [masked_line(label) for label, _ in rows]
    width = min(max(map(cell_len, labels), default=0), 40)
    most = max((number for _, number in rows), default=0)
    return [
        f"  {set_cell_size(label, width)}  {number:>{len(f'{most:,}')},}  "
        + click.style("━" * -(-24 * number // max(most, 1)), fg="blue")
        for label, (_, number) in zip(labels, rows, strict=True)
    ]


def sparkline(numbers: Sequence[int]) -> str:
    most = max([1, *numbers])
    return "".join(_SPARKS[-(-(len(_SPARKS) - 1) * number // most)] for number in numbers)


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> str:
    """Line rows up in columns. `right` holds the indexes of those that are set flush right."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return gap + cell if column in right else cell + gap

    lines = ("  ".join(padded(column, cell) for column, cell in enumerate(row)) for row in rows)
    return "\n".join(line.rstrip() for line in lines)

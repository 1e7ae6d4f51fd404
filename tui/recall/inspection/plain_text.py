"""An inspection as lines of text, to print or to paste. Each piece has a role to be styled by."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import groupby, takewhile
from pathlib import Path

from rich.cells import cell_len

from recall.agents.loading import When
from recall.inspection.report import WHEN_WORDS, AgentReport, Row
from recall.model.text import count, one_line
from recall.system.files import short_path

UNCONFIRMED = "from its manual, not confirmed by running it"
_BAR_CELLS = 10
_WIDEST_NAME = 44
_SHORTEST_GROUP = 4


class Role(Enum):
    PLAIN = auto()
    TITLE = auto()
    ASIDE = auto()
    BAR = auto()
    PROBLEM = auto()


TextLine = list[tuple[str, Role]]


def report_text(reports: Sequence[AgentReport], folder: Path) -> str:
    lines = report_lines(reports, folder)
    return "".join("".join(text for text, _ in line) + "\n" for line in lines)


def report_lines(reports: Sequence[AgentReport], folder: Path) -> Iterator[TextLine]:
    """Write each agent's rows. A problem that several agents share is written out once."""
    who = f"{reports[0].agent.title} loads" if len(reports) == 1 else "the agents load"
    yield [(one_line(f"What {who} in {short_path(folder)}"), Role.TITLE)]
    told: dict[tuple[Path, str], str] = {}
    for report in reports:
        yield []
        yield [(report.agent.title, Role.TITLE), (f": {report.totals}", Role.PLAIN)]
        if not report.agent.loading.confirmed:
            yield [(f"  ({UNCONFIRMED})", Role.ASIDE)]
        rows = list(_folded(report.rows))
        width = min(max(cell_len(row.label) for row in rows), _WIDEST_NAME)
        largest = max((row.tokens for row in rows if row.when is not When.NEVER), default=0)
        for when, group in groupby(rows, lambda row: row.when):
            yield [(f"  {WHEN_WORDS[when].capitalize()}", Role.TITLE)]
            for row in group:
                yield _row_line(row, width, largest)
                yield from _problem_lines(row, report.agent.title, told)


def _folded(rows: Sequence[Row]) -> Iterator[Row]:
    """Write sound files of one folder that are passed by or opened for one reason as one row."""
    groups: dict[object, list[Row]] = {}
    for row in rows:
        folds = row.path and not row.file and not row.flaws and row.when is not When.START
        folder = row.name.rpartition("/")[0] if row.when is When.ON_DEMAND else ""
        reason = "" if folder else row.reason
        groups.setdefault((row.when, folder, reason) if folds else id(row), []).append(row)
    for group in groups.values():
        if len(group) < _SHORTEST_GROUP:
            yield from group
            continue
        first, levels = group[0], zip(*(row.name.split("/")[:-1] for row in group), strict=False)
        common = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
        name = "/".join([*common, f"… ({count(len(group), 'file')})"])
        reason = "notes that the index leads to" if first.when is When.ON_DEMAND else first.reason
        yield Row(name, first.path, first.when, reason, sum(row.tokens for row in group))


def _row_line(row: Row, width: int, largest: int) -> TextLine:
    label, is_loaded = row.label, row.when is not When.NEVER
    cells = -(-_BAR_CELLS * row.tokens // max(largest, 1)) if is_loaded else 0
    tokens = f"{row.tokens:,}" if row.path or is_loaded else ""
    # A name that is too long has the line to itself, so that the figures stay in a column.
    gap = " " * (width - cell_len(label)) if cell_len(label) <= width else "\n" + " " * (width + 4)
    return [
        (f"    {label}{gap} {tokens:>7} ", Role.PLAIN if is_loaded else Role.ASIDE),
        (("━" * cells).ljust(_BAR_CELLS), Role.BAR),
        (f" {one_line(row.reason)}", Role.ASIDE),
    ]


def _problem_lines(row: Row, title: str, told: dict[tuple[Path, str], str]) -> Iterator[TextLine]:
    tellers = [told.setdefault((row.real_path, str(f)), title) for f in row.flaws]
    for flaw, teller in zip(row.flaws, tellers, strict=True):
        if teller == title:
            yield [(f"      ! {flaw}", Role.PROBLEM)]
    if earlier := [teller for teller in tellers if teller != title]:
        yield [(f"      ! {count(len(earlier), 'problem')} as under {earlier[0]}", Role.PROBLEM)]

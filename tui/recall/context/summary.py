"""The context summary: the entries that matter most, grouped by importance, within a budget."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from recall.agents.agent import Agent
from recall.agents.loading import loaded_at_start
from recall.context.budget import Budget
from recall.context.bullets import MirrorBullet, OpenConflict
from recall.context.selection import LeftOut, Selector, SummaryCandidate
from recall.model.entry import Entry
from recall.model.outline import Outline
from recall.model.text import count, estimate_tokens
from recall.model.view import Archived, Filters, Sort, SortKey, View
from recall.store import entries, outlines, projects
from recall.store.connection import Database
from recall.system.config import DEFAULT_BUDGET
from recall.system.git import find_repository

DEFAULT_LIMIT = 50

_LISTED_LEFT_OUT = 50
# Read beyond the limit, to take the place of mirrors that must wait or repeat another.
_EXTRA_CANDIDATES = 300
_BATCH = 32


class Known(NamedTuple):
    """What the agent has already: a text, and the paths of the files that are whole in it."""

    text: str = ""
    paths: tuple[str, ...] = ()


NOTHING_KNOWN = Known()
# `tips --file` writes a tip between its date and some remarks, which would hide the repeat.
_FILED_TIP = r"(?m)^- \d{4}-\d\d-\d\d: (.*?)(?: \((?:Context|Tags): .*)?$"


def known_to(agent: Agent, folder: Path) -> Known:
    """Gather what a summary need not tell the agent when it starts in `folder`."""
    files = loaded_at_start(agent, folder)
    paths = {file.path for file in files if file.whole}
    if repository := find_repository(folder):
        # A mirror may have been made from the main checkout of this linked worktree.
        root, main_root = repository.root, repository.main_root
        paths |= {main_root / path.relative_to(root) for path in paths if path.is_relative_to(root)}
    text = "\n".join(file.text for file in files)
    tips = re.findall(_FILED_TIP, text) if "## Tips" in text else ()
    return Known("\n".join((text, *tips)), tuple(sorted(map(str, paths))))


@dataclass(frozen=True, slots=True)
class Summary:
    """The summary's text, and the entries in it, which come without their details.

    `left_out` lists only the first few of the `left_out_count` missing entries.
    """

    text: str
    tokens: int
    budget: int
    included: tuple[Entry, ...]
    left_out: tuple[LeftOut, ...]
    left_out_count: int

    @property
    def size(self) -> str:
        """Describe the size for a notice: `12 entries (~840 tokens, 3 left out)`."""
        missing = f", {self.left_out_count:,} left out" if self.left_out_count else ""
        return f"{count(len(self.included), 'entry')} (~{self.tokens:,} tokens{missing})"

    def to_json(self) -> dict[str, object]:
        return {
            "text": self.text,
            "tokens": self.tokens,
            "budget": self.budget,
            "entry_ids": [entry.id for entry in self.included],
            "left_out": self.left_out_count,
        }


@dataclass(frozen=True, slots=True)
class _Ranking:
    ids: list[int]  # the best first, and not all of them
    total: int
    retired: list[int]  # in the view, but archived or superseded
    by_importance: bool = False


def summarize(
    db: Database,
    view: View,
    marked: Sequence[int] = (),
    dropped: Collection[int] = (),
    forced: Sequence[int] = (),
    budget: int = DEFAULT_BUDGET,
    limit: int = DEFAULT_LIMIT,
    max_chars: int | None = None,
    *,
    known: Known = NOTHING_KNOWN,
    wait: bool = True,
    explain: bool = True,
) -> Summary:
    """Summarise the `marked` entries, else the view, with `forced` first and without `dropped`.

    `explain` fills `left_out`. Without `wait`, a query uses the index as far as it is built.
    """
    wanted = limit + len(dropped) + (_LISTED_LEFT_OUT if explain or view.query or known.text else 0)
    view = replace(view, filters=replace(view.filters, without_origin_paths=known.paths))
    found = _rank_marked(db, marked) if marked else _rank_view(db, view, wanted, wait, explain)
    ids = list(dict.fromkeys(chain(forced, found.ids)))
    taken_out = [entry_id for entry_id in ids if entry_id in dropped]
    total = found.total + len(set(forced) & set(found.retired)) - len(taken_out)
    space = Budget(budget, max_chars or math.inf)
    selector = Selector(space, total, limit + len(forced), known.text, {*forced})
    candidates = _read_candidates(db, [entry_id for entry_id in ids if entry_id not in dropped])
    selector.fill(candidates, found.by_importance, _LISTED_LEFT_OUT if explain else 0)
    page = selector.page
    retired = entries.many(db, [each for each in found.retired if each not in forced], 0)
    left_out = [
        *(LeftOut(e, "taken out by you") for e in entries.many(db, taken_out, 0) if explain),
        *selector.left_out,
        *(LeftOut(e, "archived" if e.archived else "superseded") for e in retired),
    ]
    missing = max(0, page.total - len(page))
    text = page.text(missing, ids)
    return Summary(
        text, estimate_tokens(text), budget, tuple(page.entries), tuple(left_out), missing
    )


def _rank_marked(db: Database, marked: Sequence[int]) -> _Ranking:
    filters = Filters(ids=tuple(marked), archived=Archived.INCLUDE)
    ids = entries.matching_ids(db, filters, Sort(SortKey.IMPORTANCE))
    return _Ranking(ids, len(ids), [])


def _rank_view(db: Database, view: View, wanted: int, wait: bool, explain: bool) -> _Ranking:
    filters = view.filters
    if view.query.strip():
        from recall.search.query import parse

        query = parse(view.query, filters)
        if query.ranked:
            return _rank_by_search(db, view, query.filters, wanted, wait)
        filters = query.filters
    order = Sort(SortKey.IMPORTANCE)
    if filters.archived is Archived.ONLY or filters.superseded:
        return _Ranking([], 0, entries.matching_ids(db, filters, order, wanted))
    eligible = replace(filters, archived=Archived.EXCLUDE, superseded=False)
    with db.snapshot():
        repeats = outlines.redundant_ids(db, eligible, replace(eligible, without_origin_paths=()))
        ids = entries.matching_ids(db, eligible, order, wanted)
        if len(ids) == wanted and outlines.has_mirror(db, ids):
            more = wanted + len(repeats) + _EXTRA_CANDIDATES
            ids = entries.matching_ids(db, eligible, order, more)
        ids = [entry_id for entry_id in ids if entry_id not in repeats]
        retired = _retired(db, entries.matching_ids(db, filters, order, wanted)) if explain else []
        total = entries.count(db, eligible) - len(repeats)
        return _Ranking(ids, total, retired, by_importance=True)


def _rank_by_search(
    db: Database, view: View, filters: Filters, wanted: int, wait: bool
) -> _Ranking:
    from recall.search.engine import search

    results = search(db, replace(view, sort=None), limit=0, wait=wait, meaning=wait)
    ranked = results.ids(db, 0, wanted * 2)
    pinned = results.among(entries.matching_ids(db, Filters(pinned=True)))
    retired = set(results.among(entries.retired_ids(db, filters.archived is not Archived.EXCLUDE)))
    twins = outlines.twins(db)
    hits = set(results.among(list({*twins, *twins.values()}))) - retired
    originals = {copy: twin for copy, twin in twins.items() if copy in hits and twin in hits}
    best = dict.fromkeys(originals.get(entry_id, entry_id) for entry_id in chain(pinned, ranked))
    ids = [entry_id for entry_id in best if entry_id not in retired]
    shown = [entry_id for entry_id in ranked[:wanted] if entry_id in retired]
    return _Ranking(ids[:wanted], results.total - len(retired) - len(originals), shown)


def _retired(db: Database, ids: list[int]) -> list[int]:
    current = set(entries.matching_ids(db, Filters(ids=tuple(ids), superseded=False)))
    return [entry_id for entry_id in ids if entry_id not in current]


def _read_candidates(db: Database, ids: list[int]) -> Iterator[SummaryCandidate]:
    """Read the entries a few at a time, since the page is usually full long before the last."""
    checkouts = projects.checkouts(db)
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        with db.snapshot():
            conflicts, stored = entries.serious_conflicts(db, batch), outlines.read(db, batch)
            found = entries.many(db, batch, 0)
        for entry in found:
            own = [OpenConflict(*conflict) for conflict in conflicts.get(entry.id, ())]
            # specwright's entries were written as one line, wherever they are kept.
            if entry.origin is None or entry.origin.tool == "specwright":
                yield SummaryCandidate(entry, own, None)
            else:
                outline = stored.get(entry.id) or _outline_now(db, entry)
                root = checkouts.get(entry.project_id or "")
                yield SummaryCandidate(entry, own, MirrorBullet(entry, outline, own, root))


def _outline_now(db: Database, entry: Entry) -> Outline:
    """Outline a mirror that has changed since the last sync. This loads the Markdown parser."""
    from recall.text.outline import outline_of

    return outline_of(entries.find(db, entry.id) or entry)

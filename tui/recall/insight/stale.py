"""Report the entries that nobody has used for a long time, and what to do about each."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Any

from recall.model import times
from recall.model.entry import Entry
from recall.model.secrets import mask
from recall.model.text import count, one_line
from recall.model.view import Archived, Filters
from recall.store import ages, entries
from recall.store.connection import Database

REVIEW_AFTER_DAYS = 90
ARCHIVE_AFTER_DAYS = 180
_OBSERVATION = re.compile(r"^- ", re.MULTILINE)
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


@dataclass(frozen=True, slots=True)
class StaleItem:
    """A stale entry. `age_days` is None if it has no date at all."""

    entry: Entry
    age_days: int | None
    observations: int

    @property
    def type(self) -> str:
        return self.entry.category or self.entry.importance.value

    @property
    def action(self) -> str:
        if self.age_days is None:
            return "date it or prune"
        if self.age_days > ARCHIVE_AFTER_DAYS:
            return "archive"
        return "review" if self.age_days > REVIEW_AFTER_DAYS else "watch"

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.entry.id,
            "name": self.entry.topic,
            "type": self.type,
            "age_days": self.age_days,
            "observations": self.observations,
            "action": self.action,
        }


@dataclass(frozen=True, slots=True)
class StaleReport:
    """The counts of all entries in a scope, and the stalest of them as `items`."""

    scope: str
    threshold_days: int
    total: int
    stale: int
    items: tuple[StaleItem, ...]

    @property
    def fresh(self) -> int:
        return self.total - self.stale

    def to_json(self) -> dict[str, Any]:
        return {
            "threshold_days": self.threshold_days,
            "total": self.total,
            "stale": self.stale,
            "fresh": self.fresh,
            "entries": [item.to_json() for item in self.items],
        }

    def markdown(self, day: date) -> str:
        days = count(self.threshold_days, "day")
        lines = [
            f"# Memory staleness, {day}",
            "",
            f"- Scope: {_cell(self.scope)}",
            f"- Total: {self.total}",
            f"- Stale: {self.stale} ({days} or more, or undated)",
            f"- Fresh: {self.fresh}",
            "",
        ]
        if not self.items:
            return "\n".join([*lines, "Nothing is stale.", ""])
        lines += [
            "| Name | Type | Age (days) | Observations | Action | ID |",
            "|---|---|--:|--:|---|--:|",
            *map(_row, self.items),
        ]
        if hidden := self.stale - len(self.items):
            lines += ["", f"_{hidden:,} more are stale: raise `--limit` to list them._"]
        return "\n".join([*lines, ""])


def stale_report(
    db: Database, filters: Filters, threshold_days: int = times.STALE_DAYS, limit: int = 50
) -> StaleReport:
    """Report the undated entries first, then the oldest. This counts no access."""
    active, moment = replace(filters, archived=Archived.EXCLUDE), times.days_ago(threshold_days)
    with db.snapshot():
        oldest = ages.list_older_than(db, active, moment, limit)
        found = entries.many(db, [dated.id for dated in oldest])
        return StaleReport(
            filters.scope.label,
            threshold_days,
            entries.count(db, active),
            ages.count_older_than(db, active, moment),
            tuple(map(_item, found, oldest)),
        )


def stale_ids(db: Database, filters: Filters) -> list[int]:
    """List every stale entry, in the report's order."""
    active = replace(filters, archived=Archived.EXCLUDE)
    return [
        dated.id for dated in ages.list_older_than(db, active, times.days_ago(times.STALE_DAYS))
    ]


def _item(entry: Entry, dated: ages.DatedEntry) -> StaleItem:
    moment = times.from_stamp(dated.date)
    bullets = len(_OBSERVATION.findall(entry.details or ""))
    # An entity may have none. Any other entry says at least what its summary says.
    observations = bullets if dated.is_entity else max(bullets, 1)
    return StaleItem(entry, (datetime.now(UTC) - moment).days if moment else None, observations)


def _row(item: StaleItem) -> str:
    age = "undated" if item.age_days is None else item.age_days
    cells = _cell(item.entry.topic), _cell(item.type), age, item.observations, item.action
    return f"| {' | '.join(map(str, cells))} | {item.entry.id} |"


def _cell(text: str) -> str:
    """Mask secrets and escape markup, since the report may be published."""
    return _MARKUP.sub(r"\\\g<0>", one_line(mask(text).text))

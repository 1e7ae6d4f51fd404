"""Which entries may be a reminder at all, and an entry that bears on a prompt or a file."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from recall.context.handoff import CATEGORY as HANDOFF
from recall.model.decision_status import ENDED, NOT_IN_FORCE
from recall.model.entry import Entry
from recall.model.reminder import NO_REMINDERS
from recall.model.view import Filters, Scope
from recall.store import entries, reminders
from recall.store.connection import Database

DETAILS_READ = 8_000
_ENTRIES_SEARCHED = 10_000
# Sync opens a record's summary with its status. text/decisions.py is too slow to load in a hook.
_STATUS = r"(?im)(?:\A(?=\w+: )|^\W*status\W{1,12})(\w+)"


class Candidate(NamedTuple):
    """`reason` is for the user. `bearing` scores a piece of the entry, to find the part to give."""

    entry: Entry
    reason: str
    bearing: Callable[[str], float]


def eligible_ids(
    db: Database, project: str, among: Sequence[int] | None = None, holding: Sequence[str] = ()
) -> list[int]:
    """List the project's and the global learned memories that are in force.

    A hand-off is left out: it tells where one conversation stopped, and names every file in it.
    """
    filters = Filters(
        scope=Scope(project),
        learned=True,
        superseded=False,
        without_tags=(NO_REMINDERS,),
        ids=None if among is None else tuple(among),
    )
    return reminders.eligible(db, filters, HANDOFF, _ENTRIES_SEARCHED, holding)


def read_current(db: Database, ids: Sequence[int]) -> list[Entry]:
    """Read entries, without the samples and the decisions that say themselves that they ended."""
    found = entries.many(db, ids, DETAILS_READ)
    return [each for each in found if each.category != "sample" and status_of(each) not in ENDED]


def status_of(entry: Entry) -> str:
    """Give the status of a decision that is not in force, else nothing."""
    text = f"{entry.summary}\n{entry.details or ''}" if entry.category == "decision" else ""
    stated = map(str.lower, re.findall(_STATUS, text) if text else ())
    return next((word for word in stated if word in NOT_IN_FORCE), "")

import sqlite3
from contextlib import closing

import pytest

from recall.agents.claude import CLAUDE as CLAUDE_CODE
from recall.demo import store
from recall.model import times
from recall.model.entry import Importance
from recall.model.history import Actor, ActorKind
from recall.model.view import EVERYTHING, Archived, Filters, Injection, Jump, Scope
from recall.store import conflicts, entries, history, links, metadata, stats, writing
from recall.ui.screens.review import ReviewScreen
from recall.workspace.reminders import remind
from tests.support import add
from tests.ui.driving import showing

SHOP = Scope("shop")
CODEX = Actor(ActorKind.AGENT, "codex")


def waiting(db):
    return [(row.topic, row.action) for row in history.inbox(db, EVERYTHING)]


def named(db, topic):
    return entries.listing(db, Filters(topic=topic, archived=Archived.INCLUDE))


def wait_for_locks(workspace, seconds):
    workspace.db.wait = seconds


async def test_each_key_of_the_inbox_and_its_undo(db, checkout):
    everything = waiting(db)
    async with showing(db.path, lambda: ReviewScreen(SHOP), size=(80, 24)) as ui:
        for words in ("Inbox (6)", "claude edited", "- Each API key gets 100", "+ strategic"):
            assert words in ui.text
        await ui.pilot.press("x", "a")
        await ui.settle()
        assert "gets 100" in named(db, "Rate limiting")[0].summary
        assert waiting(db) == everything[2:]

        await ui.press("e", "d")
        assert (
            "was deleted: revert that" in ui.notices[-2] and "cannot be archived" in ui.notices[-1]
        )
        await ui.press("x")
        assert set(named(db, "Staging mail")[0].tags) == {"testing", "deploy"}

        await ui.press("space", "space")
        assert "2 marked" in ui.text
        await ui.press("d")
        assert named(db, "Connection pool")[0].archived and waiting(db) == everything[5:]

        await ui.press("u", "u", "u", "u")
        assert waiting(db) == everything and not named(db, "Staging mail")
        assert not named(db, "Connection pool")[0].archived
        assert "gets 300" in named(db, "Rate limiting")[0].summary

        await ui.until("Inbox (6)")
        await ui.press("g", "e", "!", "ctrl+s")
        assert named(db, "Rate limiting!") and waiting(db) == everything[1:]
        await ui.until("Inbox (5)")
        await ui.press("A")
        assert "Nothing new." in ui.text and stats.overview(db).new == 0


async def test_the_inbox_follows_other_writers_without_moving_the_cursor(db):
    first = add(db, "a\x1b[2J[/b", actor=CODEX, project_id="shop")
    writing.update(db, CODEX, first.id, {"summary": "Second thought."})
    add(db, "Far away", actor=CODEX, project_id="other")
    async with showing(db.path, lambda: ReviewScreen(SHOP), size=(200, 60)) as ui:
        assert "added +1" in ui.text and "a␛[2J[/b" in ui.text and "Far away" not in ui.text
        with closing(sqlite3.connect(db.path)) as other, other:
            other.execute("INSERT INTO memory_entries(topic, summary) VALUES ('By SQL', 'x')")
        await ui.until("By SQL")
        await ui.press("p")
        assert "Inbox (3)" in ui.text and len(waiting(db)) == stats.overview(db).new

        await ui.press("4")
        assert "has not given an agent anything yet" in ui.text
        text = "# Memory Context\n\n- **A** (b): list[str]"
        metadata.save_injection(db, Injection(times.now(), "shop", "claude", text, (1,)))
        await ui.press("left", "right")
        await ui.until("claude got 1 entry")
        assert "- **A** (b): list[str]" in ui.text
        await ui.click(offset=(5, 2))
        await ui.press("enter")
    assert ui.results == [Jump(entry_id=first.id)]


async def test_a_reminder_is_listed_with_its_cause_and_one_key_stops_it(db, home):
    entry = add(db, "Refund webhooks", "Retry [b]five[/b] times with backoff.", project_id="shop")
    prompt = "why do refund webhooks retry with backoff? [/i]"
    event = {"hook_event_name": "UserPromptSubmit", "cwd": str(home / "shop"), "prompt": prompt}
    assert remind(db, CLAUDE_CODE, event)
    async with showing(db.path, lambda: ReviewScreen(SHOP, "injected"), size=(160, 45)) as ui:
        await ui.until("It shares")
        assert prompt in ui.text and "Retry [b]five[/b] times" in ui.text
        await ui.press("x")
        await ui.until("It is no longer offered.")
        assert remind(db, CLAUDE_CODE, event) == ""
        await ui.press("x")
        await ui.until(lambda: "(stopped)" not in ui.text)
        assert remind(db, CLAUDE_CODE, event)
        await ui.press("enter")
    assert ui.results == [Jump(entry_id=entry.id)]


@pytest.fixture
def checkout(db, home):
    store.fill(db, store.make_checkout(home))


async def test_each_remedy_of_a_conflict(db, checkout):
    async def go_to(kind):
        await ui.press("g")
        kinds = [conflict.kind for conflict in conflicts.open_conflicts(db, SHOP)]
        await ui.press(*"j" * kinds.index(kind))

    async with showing(db.path, lambda: ReviewScreen(SHOP, "conflicts")) as ui:
        assert "No open conflicts." in ui.text
        await ui.press("c")
        assert ui.notices == ["Checked: 4 open conflicts."]

        await go_to("file renamed")
        assert "f fix" in ui.text and "m merge" not in ui.text
        await ui.press("m", "f")
        assert "src/shop/pricing/tax.py" in named(db, "VAT")[0].summary

        await go_to("contradiction")
        pair = next(c for c in conflicts.open_conflicts(db, SHOP) if c.kind == "contradiction")
        assert f"Stays       #{pair.other_id}" in ui.text
        await ui.press("w")
        assert f"Stays       #{pair.entry_id}" in ui.text
        await ui.press("s")
        assert [link.target_id for link in links.links_from(db, pair.entry_id)] == [pair.other_id]

        await go_to("duplicate")
        await ui.press("m")
        assert sorted(entry.archived for entry in named(db, "Timestamps")) == [False, True]
        await ui.press("d")
        assert named(db, "Cart state")[0].archived

        await ui.press("u", "u")
        await ui.until("Conflicts (2)")
        await ui.press("ctrl+a", "x", "c")
        assert ui.notices == [
            "Dismissed 2 conflicts. Press u to undo.",
            "Checked: 0 open conflicts.",
        ]


async def test_stale_entries_one_by_one_and_in_bulk(db):
    def stale_topics():
        return {entry.topic for entry in entries.listing(db, Filters(stale=True), limit=1000)}

    tactical = {"importance": Importance.TACTICAL}
    add(db, "Ancient", created_at=times.days_ago(400))
    add(db, "Pinned", created_at=times.days_ago(100), pinned=True, **tactical)
    add(db, "Fresh", **tactical)
    with db.transaction():
        for number in range(520):
            add(db, f"Note {number}", created_at=times.days_ago(40), **tactical)
    before = stale_topics()
    async with showing(db.path, lambda: ReviewScreen(SHOP, "stale"), size=(80, 24)) as ui:
        assert "Stale (522)" in ui.text and "500 of 522 listed" in ui.text
        await ui.press("a", "d")
        assert before - stale_topics() == {"Ancient", "Pinned"}
        assert [entry.archived for entry in entries.many(db, [1, 2])] == [False, True]
        await ui.press("u", "u", "G", "G")
        assert stale_topics() == before and "Note 519" in ui.text

        await ui.press("T")
        assert "Archive 520 unpinned tactical entries" in ui.text
        await ui.press("n")
        assert stale_topics() == before
        await ui.press("T", "y", "T")
        assert stale_topics() == {"Ancient", "Pinned"} and not entries.get(db, 3).archived
        assert ui.notices[-1].startswith("No unpinned tactical entry here")
        await ui.press("u", "D", "y")
        assert stale_topics() == {"Pinned"}
        await ui.press("A", "y")
        assert "Nothing is stale." in ui.text and stale_topics() == set()


async def test_a_write_outlasts_the_screen_and_a_refused_one_brings_its_row_back(db):
    add(db, "Old", actor=CODEX, created_at=times.days_ago(40))
    add(db, "New", actor=CODEX)
    async with showing(db.path, lambda: ReviewScreen(SHOP, "stale")) as ui:
        with db.transaction():
            await ui.pilot.press("d")
            await ui.until("Nothing is stale.")
            writing.delete(db, CODEX, [1])
        await ui.until(lambda: ui.notices)
        assert ui.notices[-1].startswith("There is no entry #1")

        await ui.press("1")
        await ui.app.session.write(wait_for_locks, 0.01)
        with db.transaction():
            await ui.press("a")
        assert "locked" in ui.notices[-1] and "Inbox (2)" in ui.text

        await ui.app.session.write(wait_for_locks, 30)
        with db.transaction():
            await ui.pilot.press("A", "escape")
        await ui.until(lambda: "Kept the changes to 2 entries." in "".join(ui.notices))
        assert ui.results == [None] and waiting(db) == []

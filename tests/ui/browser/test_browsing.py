"""Looking around: searching, filtering, scrolling, following links, and others' writes."""

import re
import sqlite3
import string
import threading
from contextlib import closing

import pytest

from recall.model.entry import Importance
from recall.model.history import USER
from recall.search import engine
from recall.store import entries, links, writing
from recall.store.steps import step
from tests.support import add
from tests.ui.driving import browsing


@pytest.fixture
def shop(db):
    with step(db, USER):
        add(db, "Fixed delay", "Wait a minute between attempts.", tags=["jobs"], project_id="shop")
        add(db, "Blog theme", "Retry the build.", tags=["design"], project_id="blog")
        add(db, "Old queue", "Celery.", project_id="shop", archived_at="2026-01-01 00:00:00")
        add(db, "Commit style", "Imperative.", tags=["git"], importance=Importance.TACTICAL)
        add(
            db,
            "Rate limits",
            "300 a minute.",
            details="Counted in **redis**.",
            tags=["api"],
            project_id="shop",
        )
        add(
            db,
            "Webhook retries",
            "Retry 5 times.",
            details="## Why\n\nPartners recover slowly.",
            tags=["api", "jobs"],
            project_id="shop",
            source="standup",
            importance=Importance.STRATEGIC,
        )
        links.link(db, USER, 6, 1, "supersedes")
    return db


def ids(ui):
    """Those in the table, as painted."""
    return [
        int(number)
        for number in re.findall(
            r"│[▸ ][✓ ] *(\d+) +\S.* (?:now|\d+ \w+) ?▐? ?│$", ui.text, re.MULTILINE
        )
    ]


def shown(ui):
    return int(re.search(r"─ #(\d+) ", ui.text)[1])


async def test_it_opens_on_recent_entries_and_each_filter_key_narrows_them(shop):
    async with browsing(shop.path, size=(160, 45)) as ui:
        assert ids(ui) == [6, 5, 4, 1]
        assert "shop + global · 4 entries" in ui.text
        assert re.search(r"ID +Topic +Importance +Tags +Summary +Project +Updated", ui.text)
        assert re.search(r"~\d+ / 2,000 tokens", ui.text)
        for fact in (
            "Partners recover slowly.",
            "Source +standup",
            "Accessed +never",
            "you added",
            "api +2",
        ):
            assert re.search(fact, ui.text)
        assert "## Why" not in ui.text
        await ui.press("p")
        assert ids(ui) == [6, 5, 4, 2, 1]
        assert re.search("design +1", ui.text)
        for key, expected in (
            ("p", [6, 5, 4, 1]),
            *(("i", [6]), ("i", [5, 1]), ("i", [4]), ("i", [6, 5, 4, 1])),
            *(("A", [6, 5, 4, 3, 1]), ("A", [3]), ("escape", [6, 5, 4, 1])),
            *(("o", [6, 5, 4, 1]), ("o", [4, 1, 5, 6]), ("O", [6, 5, 1, 4])),
        ):
            await ui.press(key)
            assert ids(ui) == expected, key
        await ui.press("escape", "T", "j", "enter")
        assert ids(ui) == [6, 5]
        await ui.press("j", "space")
        assert ids(ui) == [6]
        assert "1 entry · tag:api · tag:jobs" in ui.text
        await ui.press("g", "enter")
        assert ids(ui) == [6, 5, 4, 1]


async def test_searching(shop):
    async with browsing(shop.path) as ui:
        await ui.type("/minu")
        assert sorted(ids(ui)) == [1, 5]
        await ui.press("down")
        assert shown(ui) == ids(ui)[1]
        line = ui.app.browser.results.table.draw_row(
            0, 90, ui.app.browser.results.table.theme_styles
        )
        assert [part.text.lower()[:4] for part in line if part.style.underline] == ["minu"]
        await ui.press("escape")
        assert (ui.app.focused, shown(ui)) == (ui.app.browser.results.table, ids(ui)[1])
        await ui.type("/")
        await ui.press("ctrl+u", *"redsi", "space")
        assert "1 result for “redis”" in ui.text
        assert re.search(r"Rate limits .*Counted in", ui.text)
        await ui.press("ctrl+u", *"tag:jo", "tab")
        assert ui.app.browser.results.view.query.strip() == "tag:jobs"
        assert ids(ui) == [6, 1]
        await ui.press("ctrl+u", *"celery", "enter")
        assert "Nothing matches." in ui.text
        assert "A adds the archive" in ui.text
    assert {entry.access_count for entry in entries.many(shop, range(1, 7))} == {0}


async def test_a_key_echoes_while_its_query_runs_and_interrupts_the_one_before(shop, monkeypatch):
    real, started = engine.search, threading.Event()

    def search(db, view, **options):
        if view.query == "w":
            started.set()
            db.rows(
                "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
            )
        return real(db, view, **options)

    monkeypatch.setattr(engine, "search", search)
    async with browsing(shop.path) as ui:
        await ui.pilot.press("/", "w")
        await ui.until(started.is_set)
        await ui.until("│ w  ")
        await ui.until("searching…")
        await ui.type("ebh")
        assert ids(ui) == [6] and "searching…" not in ui.text


async def test_enter_opens_and_follows_and_escape_comes_back(shop):
    async with browsing(shop.path) as ui:
        assert re.search("supersedes +#1 Fixed delay", ui.text)
        await ui.press("enter")
        assert ids(ui) == []
        await ui.press("tab", "enter")
        assert shown(ui) == 1
        assert re.search("superseded by +#6", ui.text)
        await ui.press("escape")
        assert (shown(ui), ids(ui)) == (6, [])
        await ui.press("escape")
        assert (shown(ui), ids(ui)) == (6, [6, 5, 4, 1])
    assert [entry.access_count for entry in entries.many(shop, [1, 5, 6])] == [1, 0, 1]


async def test_the_mouse(shop):
    async with browsing(shop.path) as ui:
        await ui.click("#table", offset=(10, 2))
        assert shown(ui) == 5
        await ui.click("#table", offset=(1, 1))
        assert "1 marked" in ui.text
        await ui.click("#related", offset=(5, 1))
        assert shown(ui) == 1
        await ui.click("#table", offset=(10, 0))
        assert ids(ui) == [4, 1, 5, 6]
        await ui.click("#tags", offset=(4, 1))
        assert ids(ui) == [5, 6]
        await ui.click("#table", offset=(10, 1), times=2)
        assert (shown(ui), ids(ui)) == (5, [])
        await ui.press("escape")
        await ui.click("HintLine", offset=(3, 0))
        assert ui.app.focused is ui.app.browser.results.search_box


async def test_every_row_is_reachable_and_anothers_write_leaves_the_cursor_alone(db):
    with step(db, USER):
        for number in range(700):
            add(db, f"Note {number}")
    async with browsing(db.path, size=(80, 24)) as ui:
        await ui.press("G")
        assert (ids(ui)[-1], shown(ui)) == (1, 1)
        await ui.press("g", "pagedown", "pagedown", "k")
        before, entry = ids(ui), shown(ui)
        assert entry == 689
        with closing(sqlite3.connect(db.path)) as other, other:
            sql = "INSERT INTO memory_entries(topic, summary) VALUES ('Zebra', 'From outside.')"
            other.executemany(sql, [()] * 100)
        await ui.until("─ 800 entries")
        await ui.until("100 new")
        assert (ids(ui), shown(ui)) == (before, entry)
        await ui.type("/zebra")
        await ui.until("100 results")


async def test_stored_text_is_never_markup_or_an_escape(db):
    texts = ["see [/api/users]", "list[str] and app/[id]/page.tsx", "[/", "a\x1b[2Jb"]
    for text in texts:
        links.link(
            db,
            USER,
            add(db, text, text, details=text, tags=[text], source=text).id,
            add(db, text).id,
        )
    async with browsing(db.path, size=(200, 60)) as ui:
        for text in reversed(texts):
            literal = text.replace("\x1b", "␛")
            await ui.press("j", "*")
            assert ui.text.count(literal) >= 7
            assert "\x1b" not in ui.text
            assert literal in ui.notices[-1]
            await ui.press("j")
        await ui.type("/[/" + string.punctuation + " a Z")
        assert f"│ [/{string.punctuation} a Z " in ui.text


async def test_a_huge_entry_can_be_read_to_its_end(db):
    entry = add(db, "Huge")
    items = "\n".join(f"- item {number} {'word ' * 38}" for number in range(5_000))
    writing.update(db, USER, entry.id, {"details": items})
    async with browsing(db.path, size=(80, 24)) as ui:
        assert "• item 0 " in ui.text
        await ui.press("enter", "G")
        assert re.search("Updated +20", ui.text)
        await ui.press(*"kkk")
        assert "• item 4999 " in ui.text

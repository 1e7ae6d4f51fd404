from recall.model import times
from recall.model.history import USER
from recall.model.view import Filters, Jump
from recall.store import links
from recall.system.clipboard import fallback_file
from recall.ui.screens.timeline import TimelineScreen
from tests.conversations import samples
from tests.support import add, make_repository, recall
from tests.ui.driving import browsing, showing


def decide(db, topic, days):
    return add(db, topic, f"Why {topic}.", category="decision", created_at=times.days_ago(days))


async def test_following_a_succession_copying_and_opening(db):
    old, _, new = decide(db, "Cron [/]", 30), decide(db, "Cents", 20), decide(db, "Outbox", 10)
    links.link(db, USER, new.id, old.id, "supersedes")
    async with showing(db.path, lambda: TimelineScreen(Filters()), size=(80, 24)) as ui:
        assert "3 decisions" in ui.text and f"superseded by #{new.id}" in ui.text
        for key, topic in (("left", "Cron [/]"), ("right", "Outbox"), ("j", "Cents")):
            await ui.press(key)
            assert f"Why {topic}." in ui.text, key

        await ui.press("y")
        assert "Outbox, supersedes Cron" in fallback_file().read_text()
        await ui.press("v", "escape", "k", "enter")
    assert ui.results == [Jump(entry_id=new.id)]


async def test_an_empty_timeline_fills_and_the_graph_leads_back_to_the_browser(db):
    note = add(db, "A mere note")
    async with browsing(db.path, size=(80, 24)) as ui:
        await ui.press("t", "enter", "left", "v", "y")
        assert "No decisions found." in ui.text and "a tag is 'decision'." in ui.text

        links.link(db, USER, decide(db, "Outbox", 1).id, note.id, "related")
        await ui.until("Why Outbox.")
        await ui.press("v", "j", "o")
        await ui.until(f"#{note.id} A mere note")
        assert len(ui.app.screen_stack) == 1


async def test_a_files_story_opens_its_conversation_and_its_memory(db, home):
    shop = make_repository(home / "shop", {"src/send.py": "send = 1"})
    samples.write(home / ".claude/projects/-shop/s-1.jsonl", samples.claude(shop))
    recall("sync", "--only", "conversations", cwd=shop)
    note = add(db, "Timeouts", "src/send.py waits.", created_at="2025-06-01 12:00:00")
    async with showing(db.path, lambda: TimelineScreen(Filters()), size=(80, 24)) as ui:
        await ui.press("f", *"src", "enter")
        await ui.until("2 events")
        assert "changed in" in ui.text and "It changed src/send.py." in ui.text
        await ui.press("enter")
        await ui.until("Conversations")
        await ui.until("Edit src/send.py")
        assert "2 events" not in ui.text
        await ui.press("q")
        await ui.until("2 events")
        await ui.press("j", "enter")
    assert ui.results == [Jump(entry_id=note.id)]

import pytest

from recall.model.view import Filters
from recall.ui.conversations.screen import ConversationsScreen
from recall.ui.screens.sync import FirstRunScreen
from recall.workspace import conversations, find
from tests.conversations.homes import agent, edit, person, read, run
from tests.conversations.test_resuming import stand_in
from tests.support import RECALL, add
from tests.ui.driving import browsing, showing
from tests.ui.terminal import Terminal

FILLER = [agent(f"Filler {n}.\n\n" + "More of it.\n" * 9) for n in range(12)]


@pytest.fixture
def talks(kept, home):
    steps = [
        person("Why do [bold]retries[/] pile up?"),
        read("src/queue.py"),
        run("make deploy", "no route to host", ok=False),
        *FILLER,
        agent("Preamble.\n" * 120 + "The first jitter remark."),
        *FILLER,
        person("Never drop the jitter, even in tests of every kind."),
        edit("src/send.py"),
    ]
    kept.put(steps, 1, title="Retry storm", time="2026-03-02T10:00:00Z")
    kept.put([person("Rename the sender"), edit("src/send.py")], 2, "codex")
    kept.put([person("Write a post")], 3, folder=home / "blog", title="Blog post")
    kept.sync()
    return kept


async def test_a_search_of_entries_leads_to_the_conversations_and_their_hits(talks, db):
    add(db, "Jitter", "Keep it.", project_id="shop")
    async with browsing(db.path, "jitter") as ui:
        assert "1 conversation matches too (h)" in ui.text
        await ui.press("h")
        assert "1 result" in ui.text and "hit 2 of 2" in ui.text
        assert ui.text.count("drop the jitter") == 2  # as the passage, and in the reader
        await ui.press("n")
        assert "The first jitter remark." in ui.text and "hit 1 of 2" in ui.text
        await ui.press("N", "escape")
        assert ui.app.screen is ui.app.browser


async def test_tool_calls_are_folded_until_they_are_opened_or_hit(talks, db):
    async with browsing(db.path) as ui:
        await ui.press("h", "enter")
        assert "Why do [bold]retries[/] pile up?" in ui.text
        assert "▸ Read · Bash  1 failed" in ui.text and "make deploy" not in ui.text
        await ui.press("j", "enter")
        assert "Bash make deploy" in ui.text and "→ no route to host" in ui.text
        await ui.press("enter", "/", *"route")
        assert "→ no route to host" in ui.text


@pytest.mark.parametrize("size", [(80, 24), (40, 12)])
async def test_the_reader_passes_every_line_both_ways_with_its_cursor_in_view(kept, db, size):
    lines = [f"Line {n:02}." for n in range(40)]
    steps = [person("Start"), agent("\n".join(lines)), run("ls"), run("pwd"), person("End")]
    kept.put(steps)
    kept.sync()
    async with browsing(db.path, size=size) as ui:
        await ui.press("h", "enter")
        for key, last in (("j", "▌ End"), ("k", "▌ Start")):
            seen = ui.text
            for _ in range(30):
                await ui.press(key)
                assert "▌" in ui.text
                seen += ui.text
            assert last in ui.text and all(line in seen for line in lines)


async def test_projects_agents_and_files_narrow_the_list(talks, db):
    async with browsing(db.path) as ui:
        await ui.press("h")
        assert "2 conversations" in ui.text and "Blog post" not in ui.text
        await ui.press("p")
        assert "3 conversations" in ui.text
        await ui.press("A", "j", "enter")
        assert "1 conversation · agent:codex" in ui.text
        await ui.press("escape", "escape", "P", "g", "j", "enter", "escape", "F", "enter")
        assert "2 conversations · file:src/send.py" in ui.text
        await ui.press("escape", "/", *"file:src/q", "tab")
        assert "1 result" in ui.text and "file:src/queue.py" in ui.text


async def test_a_message_is_saved_as_a_memory_that_leads_back_to_it(talks, db):
    async with browsing(db.path) as ui:
        await ui.press("h")
        await ui.burst("/", *"never drop", "enter", "s")
        await ui.press("ctrl+s")
        (entry,) = find.listing(talks.workspace, Filters(), 9)
        assert entry.summary == "Never drop the jitter, even in tests of every kind."
        await ui.press("F", "enter")
        assert "written in ❝ Retry storm" in ui.text
        await ui.press("tab", "tab", "enter")
        assert isinstance(ui.app.screen, ConversationsScreen) and "▌ Never drop" in ui.text
        await ui.press("escape")
        assert ui.app.screen is ui.app.browser


async def test_the_hand_off_is_copied_and_a_conversation_erased(talks, db):
    handoff = conversations.handoff(talks.workspace, talks.get(2))
    async with browsing(db.path, printing=True) as ui:
        await ui.press("h", "X", "y")
        assert "1 conversation" in ui.text and talks.find("") == [2, 3]
        await ui.press("c")
        assert ui.app.return_value == handoff


async def test_conversations_are_offered_with_their_size(kept, db):
    kept.put([person("Hello there")])
    async with showing(db.path, FirstRunScreen) as ui:
        assert "already hold 1 conversation." in ui.text and "MB from Claude Code" in ui.text
    async with browsing(db.path) as ui:
        await ui.press("h")
        assert "Your agents hold 1 conversation." in ui.text and not kept.find("")
        await ui.press("enter")
        assert "Hello there" in ui.text


def test_one_key_hands_the_terminal_to_the_agent_and_takes_it_back(talks, db, home):
    add(db, "A note", project_id="shop")
    claude, codex = stand_in(home, "claude", code=3), stand_in(home, "codex", code=4)
    with Terminal(RECALL, (120, 36)) as terminal:
        terminal.until("A note")
        terminal.send("h")
        terminal.until("Retry storm")
        terminal.send("r")
        terminal.until("claude ended with exit code 3")
        assert claude() == [str(talks.folder), "--resume", talks.id(1)]
        terminal.send("R")
        terminal.until("Continue in")
        terminal.send("cod\r")
        terminal.until("codex ended with exit code 4")
        assert "Never drop the jitter" in codex()[-1]

"""The palette, and the commands that only it offers."""

import json

from recall.model.history import Actor, ActorKind
from recall.store import entries, writing
from recall.system.clipboard import fallback_file
from recall.system.config import load_config
from recall.ui.screens.picker import Option, matching
from tests.support import add, write_files
from tests.ui.driving import browsing

CODEX = Actor(ActorKind.AGENT, "codex")


def test_a_title_that_starts_so_comes_before_one_that_only_holds_the_word():
    titles = ("Filter by importance", "Export", "Import a file", "Reimport")
    options = [Option(title, print, "Like an import" * (title == "Export")) for title in titles]
    found = [option.title for option in matching(options, "Import")]
    assert found == ["Import a file", "Filter by importance", "Export"]
    assert matching(options, "(") == []


async def test_it_offers_the_keys_of_the_focused_tab(db):
    add(db, "Retries", actor=CODEX)
    async with browsing(db.path) as ui:
        await ui.burst("r")
        await ui.burst("ctrl+p", *"take the change back", "enter")
        assert entries.find(db, 1) is None
        await ui.burst("ctrl+p", *"take the change back")
        assert "Nothing has that name." in ui.text


async def test_a_theme_is_shown_while_chosen_and_going_back_keeps_none(db):
    add(db, "Retries")
    async with browsing(db.path) as ui:
        await ui.burst(":", *"theme", "enter")
        await ui.type("light")
        assert ui.app.theme == "light"
        table = ui.app.browser.results.table
        grounds = {part.style.bgcolor.name for part in table.render_lines(table.size.region)[-1]}
        assert grounds == {ui.app.current_theme.background.lower()}
        await ui.press("escape")
        assert ui.app.theme == "dark" and not load_config().theme


async def test_an_agent_is_wired_and_unwired_after_its_diff_is_shown(db, home):
    settings = home / ".cursor" / "mcp.json"
    write_files(settings.parent, {"mcp.json": '{"mcpServers": {"other": {}}}'})
    add(db, "Retries")
    async with browsing(db.path) as ui:
        await ui.burst(":", *"setup", "enter")
        await ui.burst(*"jjj")
        assert "Wire Cursor for your user" in ui.text and '"recall"' in ui.text
        assert "recall" not in settings.read_text()
        await ui.press("enter")
        servers = json.loads(settings.read_text())["mcpServers"]
        assert list(servers) == ["other", "recall"] and "--db" not in servers["recall"]["args"]
        assert "server, start hook" in ui.text
        await ui.press("x", "enter")
        assert json.loads(settings.read_text()) == {"mcpServers": {"other": {}}}


async def test_erasing_asks_first_and_leaves_no_trace_in_the_file(db):
    add(db, "Kept")
    add(db, "Zanzibar", "The xylophone password.")
    async with browsing(db.path) as ui:
        await ui.burst(":", *"purge", "enter")
        await ui.press("enter", "n")
        assert entries.find(db, 2)
        await ui.burst(":", *"purge", "enter")
        await ui.press("y")
        assert ui.notices[-1] == "Erased 1 entry." and "Zanzibar" not in ui.text
    assert not any(b"xylophone" in file.read_bytes() for file in db.path.parent.glob("memory.db*"))


async def test_the_log_restores_any_entry_and_load_is_copied(db, home, monkeypatch):
    monkeypatch.setenv("SSH_TTY", "/dev/pts/0")
    write_files(home / "shop", {"MEMORY.md": "Deploy on Tuesdays."})
    add(db, "Retries", "Five times.")
    writing.delete(db, CODEX, [add(db, "Money", "Integer cents.").id])
    async with browsing(db.path) as ui:
        await ui.burst(":", *"recall log", "enter")
        assert "#1 Retries" in ui.text and "#2 Money" in ui.text
        await ui.press("b", "escape")
        await ui.burst(":", *"new conversation", "enter")
    copied = fallback_file().read_text()
    assert "Deploy on Tuesdays." in copied and "Integer cents." in copied

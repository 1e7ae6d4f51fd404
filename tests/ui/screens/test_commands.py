import json

import pytest

from recall.model.view import Filters, Jump
from recall.store import entries
from recall.store.backups import backups_of
from recall.system import clipboard
from recall.system.config import save_setting
from recall.ui.screens.command_screen import CommandScreen
from recall.ui.screens.commands import GENERATE_COMMANDS, TRANSFER_COMMANDS
from tests.agents.stand_ins import alive, pids_in, stand_in, wait_until
from tests.conversations import samples as talk
from tests.sources.samples import by_topic
from tests.support import add, make_repository, write_files
from tests.ui.driving import browsing, showing

CODE = {
    "pay/refunds.py": '"""Refunds."""\n\ndef refund(order): ...\n',
    "main.py": "def go(): ...\n",
}


def screen_for(words):
    commands = (*GENERATE_COMMANDS, *TRANSFER_COMMANDS)
    return CommandScreen(next(command for command in commands if words in command.title))


def opened(db, words):
    return showing(db.path, lambda: screen_for(words), size=(80, 24))


def fill(ui, name, text):
    ui.app.screen.query_one(f"#{name}").value = text


async def test_a_tip_from_the_palette_is_kept_filed_and_undone(db, home):
    async with browsing(db.path) as ui:
        await ui.press("ctrl+p")
        await ui.pilot.press(*"a tip")
        await ui.until("(recall tips)")
        await ui.press("enter")
        await ui.until(lambda: isinstance(ui.app.screen, CommandScreen))
        await ui.press("ctrl+s")
        assert "The tip is empty" in ui.text
        await ui.type("[/x]")
        await ui.press("escape")
        assert "not saved" in ui.text
        await ui.press("escape", "tab", "a", "tab", "tab", "space", "ctrl+s")
        (tip,) = entries.each(db, Filters())
        assert (tip.summary, tip.tags) == ("[/x]", ("a",)) and ui.app.screen is ui.app.browser
        assert "[/x]" in (home / "shop/AGENTS.md").read_text()
        await ui.press("u")
        assert entries.count(db, Filters()) == 0


async def test_compact_explains_a_failure_then_shows_the_hand_off(db, home):
    async with opened(db, "Compact") as ui:
        await ui.press("enter")
        assert "No Claude Code, Codex, Gemini CLI or OpenCode conversation" in ui.text
        talk.write(home / ".codex/sessions/rollout-1.jsonl", talk.codex(home / "shop"))
        await ui.press("enter")
        assert "- Add backoff (in progress)" in ui.text and "Saved #1" in ui.notices[-1]
        await ui.press("enter")
        assert ui.results == [Jump(entry_id=1)]


async def test_a_package_is_shown_and_copied(db, home):
    write_files(home / "shop", CODE)
    async with opened(db, "Load") as ui:
        fill(ui, "task", "partial refunds")
        await ui.press("enter", "c")
        copied = json.loads(clipboard.fallback_file().read_text())
        assert copied["relevant_files"][0]["path"] == "pay/refunds.py"
        assert '"task_context": "partial refunds"' in ui.text


async def test_guides_and_docs_write_only_after_the_plan_is_confirmed(db, home):
    shop = make_repository(home / "shop", CODE | {"pay/Makefile": "test: ## Try a refund"})
    for words, page in (("guides", "pay/CLAUDE.md"), ("docs", "docs/generated/pay/API.md")):
        async with opened(db, words) as ui:
            await ui.press("enter", "enter")
            assert f"create  {page}" in ui.text and "y write these files" in ui.text
            await ui.press("escape")
            assert "Folder" in ui.text and not (shop / page).exists()
            await ui.press("enter", "y")
            assert "Wrote" in ui.text and "refund" in (shop / page).read_text()


async def test_escape_and_quitting_each_stop_a_running_tool(db, home):
    shop = make_repository(home / "shop", CODE)
    stand_in(home, "gemini", f"echo $$ >> {home}/pids; sleep 60")
    save_setting("tool", "gemini")
    async with opened(db, "guides") as ui:
        await ui.press("enter")
        await ui.pilot.press("y")
        await ui.until(lambda: pids_in(home / "pids") and "Writing modules: 0 of 2" in ui.text)
        await ui.press("escape")
        assert "2 modules left" in ui.text and not list(shop.rglob("CLAUDE.md"))
    async with opened(db, "Load") as ui:
        await ui.pilot.press("x", "enter")
        await ui.until(lambda: len(pids_in(home / "pids")) == 2 and "Waiting for gemini" in ui.text)
        await ui.pilot.press("ctrl+q")
    wait_until(lambda: not any(map(alive, pids_in(home / "pids"))))


async def test_a_style_skill_is_replaced_only_with_the_switch_on(db, home):
    skill = ".claude/skills/style-x/SKILL.md"
    write_files(home / "shop", {"a.css": ":root { --gap: 8px }", skill: "Mine"})
    async with opened(db, "style") as ui:
        fill(ui, "source", "a.css")
        await ui.press("x", "enter")
        assert "exists already" in ui.text
        await ui.press("tab", "tab", "space", "ctrl+s")
        assert "# Style: x" in ui.text and "8px" in (home / "shop" / skill).read_text()


async def test_import_is_undoable_and_export_and_backup_write_their_files(db, home):
    write_files(home / "shop", {"a.csv": "topic;summary\nTea;Green"})
    async with showing(db.path, lambda: screen_for("Import")) as ui:
        await ui.press("enter")
        assert "Name the file or folder" in ui.text
        await ui.type("a.csv")
        await ui.press("enter")
        assert ui.results[0].entry_id == by_topic(db)["Tea"].id

        await ui.app.push_screen(screen_for("Export"))
        await ui.type("a.json")
        await ui.press("enter")
        await ui.until("Exported 1 entry to ~/shop/a.json.")
        assert json.loads((home / "shop/a.json").read_text())["entries"][0]["summary"] == "Green"

        await ui.app.push_screen(screen_for("Back"))
        await ui.press("enter")
        await ui.until("Backed up to")
        assert len(backups_of(db)) == 1

        await ui.press("u")
    assert by_topic(db) == {}


@pytest.mark.parametrize(("typed", "is_folder"), [(".memory", 1), ("notes/", 1), ("notes", 0)])
async def test_export_chooses_the_format_from_the_name_as_the_shell_does(
    db, home, typed, is_folder
):
    add(db, "Tea", project_id="shop")
    async with opened(db, "Export") as ui:
        fill(ui, "path", typed)
        await ui.press("enter")
        await ui.until("Exported 1 entry")
    written = home / "shop" / typed
    if is_folder:
        assert list(written.rglob("*.md"))
    else:
        assert json.loads(written.read_text())["entries"][0]["topic"] == "Tea"

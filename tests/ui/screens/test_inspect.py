"""The screen that shows what the agents load."""

import re
import threading

import pytest

from recall.agents.claude import default_memory_folder
from recall.ui.screens.inspect import InspectScreen
from recall.workspace import inspecting
from tests.cli.running import run
from tests.support import git, make_repository, write_files
from tests.ui.driving import browsing, showing

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
RULES = f"""# Shop

@./gone.md

## Access

The [bold]staging[/] token is {TOKEN} for now.

## Layout

Prices are worked out in `src/prices.py`, and nowhere else in the code.
"""


@pytest.fixture
def rules(home, monkeypatch):
    root = make_repository(home / "shop", {"CLAUDE.md": RULES, "src/prices.py": "RATE = 19\n"})
    git(root, "mv", "src/prices.py", "src/pricing.py")
    git(root, "commit", "-qm", "Rename")
    monkeypatch.chdir(root)
    return root / "CLAUDE.md"


def under_cursor(ui):
    return re.search(r"▸ +(.*?)(?:  |│)", ui.text)[1]


async def test_problems_are_fixed_in_turn_and_undone(db, rules):
    async with showing(db.path, InspectScreen, size=(160, 45)) as ui:
        assert re.search(r"1 Claude Code .*■.* ~\d+ +2 problems", ui.text)
        assert "[bold]staging[/]" in ui.text
        assert TOKEN not in ui.text
        await ui.press("n", "enter")
        assert "1 file to write" in ui.text
        assert rules.read_text() == RULES
        await ui.press("enter")
        assert under_cursor(ui).startswith("! false, line 10: src/prices.py was renamed")
        await ui.press("f", "enter")
        mended = RULES.replace("@./gone.md\n", "").replace("prices.py", "pricing.py")
        assert rules.read_text() == mended
        assert "problem" not in ui.text
        await ui.press("u", "u")
        assert rules.read_text() == RULES
        assert "Claude Code · 2 problems" in ui.text


async def test_a_file_opens_its_entries_and_the_screen_keeps_its_place(db, rules):
    run("--db", db.path, "sync")
    async with browsing(db.path, size=(80, 24)) as ui:
        await ui.press("I", "left")
        assert "─ OpenCode · 2 problems" in ui.text
        await ui.press("k", "enter")
        assert ui.app.screen is ui.app.browser
        assert ui.app.browser.results.view.filters.origin_path == str(rules)
        await ui.press("I", "N", "q", "I")
        assert "─ OpenCode" in ui.text
        assert under_cursor(ui).startswith("! false")
        await ui.press("G", "enter")
        assert "Wire OpenCode for your user" in ui.text


async def test_the_files_can_be_browsed_while_the_check_runs(db, rules, monkeypatch):
    write_files(default_memory_folder(rules.parent), {"MEMORY.md": "- A line.\n" * 202})
    go_on, check = threading.Event(), inspecting.check
    monkeypatch.setattr(inspecting, "check", lambda *given: go_on.wait(20) and check(*given))
    async with browsing(db.path) as ui:
        ui.send("I")
        await ui.until("checking against the code…")
        for key in "nn":
            ui.send(key)
        await ui.until("The agent reads nothing below")
        assert "! false" not in ui.text
        go_on.set()
        await ui.until("! false")
        assert under_cursor(ui).startswith("! cut, line 201")


async def test_the_demo_shows_none_of_the_users_files(db, rules, home):
    write_files(home, {".claude/CLAUDE.md": "Be brief."})
    async with browsing(db.path) as ui:
        ui.app.demo = True
        await ui.press("I")
        assert "CLAUDE.md" in ui.text
        assert "~/.claude" not in ui.text

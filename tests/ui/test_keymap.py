import re

from recall.system.config import config_dir
from recall.ui.app import all_node_types
from recall.ui.keymap import explanation, keys_of
from recall.ui.screens.help import sections
from tests.support import ROOT, add, write_files
from tests.ui.driving import browsing

CONFIG = """[keys]
"browser.archive" = "x"
"browser.search" = "f, ctrl+f"
"browser.pin" = "y"
"browser.stats" = "control-s"
"browser.serch" = "z"
"""


async def test_keys_can_be_rebound_and_a_bad_line_is_named(db):
    add(db, "Retries")
    write_files(config_dir(), {"config.toml": CONFIG})
    async with browsing(db.path) as ui:
        await ui.until(lambda: len(ui.notices) == 3)
        notices = " ".join(ui.notices)
        assert "config.toml: 'keys.browser.stats' has 'control-s', which is not a key" in notices
        assert "'keys.browser.serch' is not an action (try 'browser.search')" in notices
        assert "'keys.browser.pin' takes y from 'browser.copy_entry'" in notices
        assert "f search" in ui.text.splitlines()[-1]
        assert "s Stats" in ui.text.splitlines()[1]
        await ui.press("d")
        assert "1 entry" in ui.text
        await ui.press("x")
        await ui.until("Nothing in shop + global yet.")
        await ui.press("?")
        assert re.search(r"f ctrl\+f +Search as you type", ui.text)
        await ui.press("?", "ctrl+f")
        assert ui.app.focused is ui.app.browser.results.search_box


def reference():
    lines = []
    for title, bindings in sections(all_node_types()).items():
        lines += ["", f"### {title}", "", "| keys | what they do | id |", "|---|---|---|"]
        for binding in bindings:
            keys = " ".join(f"`{label}`" for label in keys_of(binding, {}))
            lines.append(f"| {keys} | {explanation(binding)} | `{binding.id}` |")
    return "\n".join(lines) + "\n"


def test_the_manual_lists_every_key():
    """To bring it up to date: `python -m tests.ui.test_keymap`."""
    assert PAGE.read_text(encoding="utf-8").partition(HEADING)[2] == reference()


PAGE, HEADING = ROOT / "docs" / "keys.md", "## Every key\n"

if __name__ == "__main__":
    prose = PAGE.read_text(encoding="utf-8").partition(HEADING)[0]
    PAGE.write_text(prose + HEADING + reference(), encoding="utf-8")

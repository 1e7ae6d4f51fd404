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


PAGE = ROOT / "docs" / "keys.md"
INTRODUCTION = """\
# Keys

<!-- Written by `make docs` from the code; a test fails when it is out of date. -->

Each line has the keys, what they do, and the id for [rebinding](screen.md#rebinding) them.
"""


def reference():
    lines = [INTRODUCTION]
    for title, bindings in sections(all_node_types()).items():
        lines += [f"## {title}", "", "```text"]
        for binding in bindings:
            keys = " ".join(keys_of(binding, {}))
            lines.append(f"{keys:<12}  {explanation(binding):<46}  {binding.id}")
        lines.append("```\n")
    return "\n".join(lines)


def test_the_manual_lists_every_key():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run 'make docs'"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")

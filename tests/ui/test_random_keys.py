"""Seeded random keys, clicks and sizes on every screen: nothing crashes, and Esc leads back."""

import os
import random

import pytest
from rich.cells import cell_len

from recall.demo import store
from recall.ui.screens.entry_form import UnsavedDialog
from tests.ui.driving import browsing

# The keys that open each screen. Typed into the palette, a name opens those that have no key.
OPENERS = [
    *"/CnelRsrtvaSI?:",
    *("me", "h", "h\r", "h/retry\r\r"),
    *(f":{name}\r" for name in ("change the theme", "wire", "show the latest", "sync")),
]
KEYS = [
    *'jkJKnzgGdxyumioOApTPFML*[]"(-:#缓1234',
    *("space", "enter", "tab", "shift+tab", "up", "down", "left", "right", "pagedown", "backspace"),
]
SIZES = [(80, 24), (200, 60), (120, 30), (60, 20), (100, 12), (20, 6), (3, 2)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("RECALL_EXAMPLES", "1"))))
async def test_random_keys_and_resizes(db, home, monkeypatch, seed):
    """RECALL_EXAMPLES=50 makes a longer run."""
    monkeypatch.setenv("SSH_TTY", "/dev/pts/0")
    store.fill(db, store.make_checkout(home))
    chance = random.Random(seed)
    async with browsing(db.path, size=(80, 24), toasts=True) as ui:
        app = ui.app
        for opener in OPENERS:
            await ui.burst(*("enter" if key == "\r" else key for key in opener))
            await ui.burst(*chance.choices(KEYS, k=12))
            await ui.pilot.resize_terminal(*chance.choice(SIZES))
            await ui.pilot.click(offset=tuple(map(chance.randrange, app.size)))
            await ui.burst(*chance.choices(KEYS, k=2))
            assert "\x1b" not in ui.text
            assert {cell_len(line) for line in ui.text.split("\n")} == {app.size.width}
            for _ in range(12):
                if app.screen is not app.browser or app.focused is not app.browser.results.table:
                    await ui.press("d" if isinstance(app.screen, UnsavedDialog) else "escape")
            assert app.screen is app.browser
            await ui.press("escape")

"""Make screenshots/ from the demo store: `python -m scripts.screenshots`."""

import asyncio
import os
import re
from pathlib import Path

from recall.check.run import check
from recall.demo import store as demo
from recall.model.view import EVERYTHING
from recall.store.opening import open_store
from recall.store.projects import identify
from scripts.animation import Frame, animate
from tests.support import ROOT, recall, throwaway_home
from tests.ui.driving import browsing

FOLDER, SIZE = ROOT / "screenshots", (120, 30)
SEARCH, QUESTION = "webhok retry", "why do webhook retries use jitter?"
# Name -> theme, size and keys.
SHOTS = {
    "browser": ("dark", SIZE, ["/", *SEARCH, "enter"]),
    "preview": ("dark", (120, 24), ["/", *SEARCH, "enter", "C"]),
    "conversations": ("dark", SIZE, ["/", *SEARCH, "enter", "h"]),
    "ask": ("dark", (120, 26), ["a", *QUESTION, "enter"]),
    "conflict": ("dark", (120, 26), ["r", "2", "j"]),
    "inspect": ("dark", (120, 34), ["I", "n"]),
    "light": ("light", (120, 32), ["/", *"payment OR retry"]),
    "small": ("high-contrast", (80, 24), ["j"]),
}
# The animation: the keys, how the caption names them, what it says, and for how many seconds.
SCENES = [
    ([], "recall", "Everything that your coding agents remember, in one table", 3.5),
    (["/", *SEARCH, "enter"], f"/ {SEARCH}", "Search as you type, even with a typo", 3),
    (["C"], "C", "See the context summary before you copy it", 3),
    (["escape", "h"], "Esc h", "Find the conversation in which it was decided", 3.5),
    (["R"], "R", "Continue it in another agent; r resumes it in its own", 2.5),
    (["escape", "f4", *QUESTION, "enter"], "Esc F4", "Ask, and get a quotation with its source", 4),
    (["f5", "2", "j"], "F5 2 j", "See which memories the code has made false", 4),
    (["f"], "f", "Fix one; u would undo it", 2.5),
    (["f6", "n"], "F6 n", "See what each agent loads, and what is wrong with it", 4),
    (["f"], "f", "Read the diff before Enter writes the file", 3.5),
]


def svg_of(app):
    """A screenshot that loads no web font, which GitHub would block."""
    svg = re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.DOTALL)
    # librsvg ignores textLength, so the glyphs must be exactly one cell wide by themselves.
    svg = svg.replace("size: 20px", "size: 20.264px")
    svg = svg.replace("Fira Code", "DejaVu Sans Mono, Menlo, Consolas")
    svg = re.sub(r"terminal-\d+", "t", svg)  # a hash of the text, in every element
    return svg.replace("<text", '<text xml:space="preserve"').replace(
        "&#160;", "\N{NO-BREAK SPACE}"
    )


async def shoot(store):
    for name, (theme, size, keys) in SHOTS.items():
        async with browsing(store, size=size) as ui:
            ui.app.theme = theme
            await ui.press(*keys)
            await ui.settle()
            (FOLDER / f"{name}.svg").write_text(svg_of(ui.app), encoding="utf-8")


async def record(store: Path) -> None:
    frames = []
    async with browsing(store, size=SIZE, toasts=True) as ui:
        for keys, label, caption, seconds in SCENES:
            ui.app.clear_notifications()
            await ui.press(*keys)
            await ui.settle()
            frames.append(Frame(svg_of(ui.app), label, caption, seconds))
    (FOLDER / "demo.svg").write_text(animate(frames), encoding="utf-8")


def main():
    FOLDER.mkdir(exist_ok=True)
    with throwaway_home() as home:
        os.chdir(checkout := demo.make_checkout(home))
        with open_store(home / "demo.db") as db:
            demo.fill(db, checkout)
            check(db, EVERYTHING, identify(db, checkout))
        recall("setup", "claude")
        for name in ("claude", "codex", "gemini", "opencode"):  # empty stand-ins, never started
            (home / "bin" / name).touch(0o755)
        asyncio.run(shoot(home / "demo.db"))
        asyncio.run(record(home / "demo.db"))  # last, since it changes the store


if __name__ == "__main__":
    main()

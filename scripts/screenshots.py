"""Make screenshots/ from the demo store: `python -m scripts.screenshots`."""

import asyncio
import os
import re

from recall.check.run import check
from recall.demo import store as demo
from recall.model.view import EVERYTHING
from recall.store.opening import open_store
from recall.store.projects import identify
from tests.support import ROOT, recall, throwaway_home
from tests.ui.driving import browsing

WIDE, LOW = (150, 40), (120, 28)
# Name -> theme, size and keys.
SHOTS = {
    "browser": ("dark", WIDE, ["j"]),
    "conversations": ("dark", WIDE, ["h", "p", "/", *"webhook retry", "enter"]),
    "preview": ("dark", WIDE, ["C", "G"]),
    "stats": ("dark", (120, 36), ["p", "s"]),
    "review": ("dark", LOW, ["r"]),
    "conflict": ("dark", LOW, ["r", "2", "j"]),
    "inspect": ("dark", (150, 32), ["I", "n"]),
    "graph": ("dark", LOW, ["v"]),
    "light": ("light", (120, 32), ["/", *"payment OR retry"]),
    "small": ("high-contrast", (80, 24), ["j"]),
}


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
            (ROOT / "screenshots" / f"{name}.svg").write_text(svg_of(ui.app), encoding="utf-8")


def main():
    (ROOT / "screenshots").mkdir(exist_ok=True)
    with throwaway_home() as home:
        os.chdir(checkout := demo.make_checkout(home))
        with open_store(home / "demo.db") as db:
            demo.fill(db, checkout)
            check(db, EVERYTHING, identify(db, checkout))
        recall("setup", "claude")
        asyncio.run(shoot(home / "demo.db"))


if __name__ == "__main__":
    main()

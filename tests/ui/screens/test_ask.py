import random

from recall.model.progress import Progress
from recall.model.view import Filters, Jump
from recall.store import entries
from recall.system.clipboard import fallback_file
from recall.system.config import Config
from recall.ui.screens.ask import AskScreen
from recall.workspace import conversation_sync
from recall.workspace.core import Workspace
from tests.check.histories import commit
from tests.conversations import homes
from tests.support import add, make_repository
from tests.ui.driving import browsing, showing


async def test_a_question_its_answer_the_copy_and_the_way_to_the_entries(db, home):
    commit(make_repository(home / "shop", {"src/c.py": "x\n"}), "Drop it", delete=["src/c.py"])
    cited = add(db, "Cache [/api]", "The cache is list[str], see src/c.py", project_id="shop")
    other = add(db, "Warm-up", "Warm the cache at boot.")
    add(db, "Unrelated")
    async with browsing(db.path, size=(80, 24)) as ui:
        await ui.press("a", "enter")
        assert "The question is empty" in ui.notices[-1]
        await ui.press("tab", "c", "slash")
        assert "no answer to copy yet" in ui.notices[-1]

        await ui.type("a cache, say?")  # letters that are keys elsewhere
        await ui.press("enter")
        await ui.until("Sources (2)")
        assert "Cache [/api]" in ui.text and "evidence:" not in ui.text
        assert 0 < ui.text.index("src/c.py was deleted") < ui.text.index("The cache is list[str]")

        await ui.press("c")
        assert fallback_file().read_text().startswith("## Answer\n\n**The code contradicts")
        assert [entries.get(db, each.id).access_count for each in (cited, other)] == [1, 1]

        await ui.press("o")
        await ui.until("2 results")
        assert "Warm-up" in ui.text and "Unrelated" not in ui.text


async def test_asking_again_and_an_answer_that_cites_nothing(db):
    add(db, "Refunds", "Refunds take 5 days.")
    async with browsing(db.path) as ui:
        await ui.press("a")
        await ui.type("refunds")
        await ui.press("enter")
        await ui.until("Sources (1)")
        await ui.press("slash")
        await ui.type("kafka")
        await ui.press("enter")
        await ui.until("Nothing in the memory")
        await ui.press("enter", "o")
        assert "5 days" not in ui.text
        assert ui.notices[-1] == "No entry of the store is cited."
        await ui.press("escape")
        assert "5 days" in ui.text


async def test_enter_opens_each_kind_of_source(db, home, monkeypatch):
    root = make_repository(home / "shop", {"README.md": "# Shop\n\nParcels go by **rail**.\n"})
    commit(root, "Drop the vans\n\nThey were [slow].", {"fleet.txt": "none\n"})
    homes.put(home, "claude", root, [homes.person("hello"), homes.agent("Drones are too loud.")])
    conversation_sync.accept(Workspace(db, Config()), Progress())
    entry = add(db, "Pallets", "Pallets are rented.")
    (home / "bin/editor").write_text('#!/bin/sh\necho "$@" > "$HOME/asked"\n')
    (home / "bin/editor").chmod(0o755)
    monkeypatch.setenv("EDITOR", "editor")
    async with showing(db.path, lambda: AskScreen(Filters()), size=(80, 24)) as ui:

        async def open_answer(question, shown):
            await ui.type(question)
            await ui.press("enter")
            assert shown in ui.text
            await ui.press("enter")

        await open_answer("parcels", "Parcels go by rail.")
        assert (home / "asked").read_text() == f"+3 {root}/README.md\n"
        await ui.press("slash")
        await open_answer("vans", "They were [slow].")
        assert "fleet.txt" in ui.text
        await ui.press("escape", "slash")
        await open_answer("drones", "Answer · conversation")
        await ui.until("hello")
        await ui.press("q", "slash")
        await open_answer("pallets", "Pallets are rented.")
        assert ui.results == [Jump(entry_id=entry.id)]


async def test_no_size_and_no_key_stops_it(db):
    table = "| a | b |\n|---|---|\n| 缓存 cache | x |\n\n> - - ```\n\n```\ncache\n```"
    add(db, "Cache", "See the table.", details=table)
    keys, choose = ["down", "up", "tab", "end", "home", "pagedown"], random.Random(1)
    async with showing(db.path, lambda: AskScreen(Filters()), size=(20, 6)) as ui:
        await ui.burst(*"cache", "enter")
        for size in ((1, 1), (4, 12), (24, 9), (20, 6), (80, 24)):
            await ui.pilot.resize_terminal(*size)
            await ui.burst(*choose.choices(keys, k=6))
        assert "Answer · recall:#1" in ui.text

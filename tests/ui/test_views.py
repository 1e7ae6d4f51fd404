"""The main views are on show, one key apart, and stay as they were left."""

from itertools import permutations

from recall.ui.widgets.view_tabs import MAIN_VIEWS, ViewTabs
from tests.support import add, write_files
from tests.ui.driving import browsing

KEYS = {name: f"f{number}" for number, name in enumerate(MAIN_VIEWS, 2)}


def view(ui):
    return ui.app.screen.query_one(ViewTabs).view


async def test_each_view_is_one_key_from_every_other(db):
    add(db, "Retries")
    async with browsing(db.path, size=(80, 24)) as ui:
        tabs = " Memory  h Conversations  a Ask  r Review  I Inspect  s Stats"
        assert ui.text.splitlines()[1].rstrip() == tabs
        for here, there in permutations(MAIN_VIEWS, 2):
            await ui.burst(KEYS[here], KEYS[there])
            assert (view(ui), len(ui.app.screen_stack)) == (there, 1 + (there != "memory"))
        assert ui.text.splitlines()[1].rstrip().endswith("f5 Review  Inspect  f7 Stats")


async def test_brackets_and_clicks_turn_the_view_but_a_form_or_a_box_keeps_its_keys(db):
    add(db, "Retries")
    async with browsing(db.path) as ui:
        await ui.press("[")
        assert view(ui) == "stats"
        await ui.click(ViewTabs, offset=(ui.text.splitlines()[1].index("Ask"), 0))
        await ui.press("]")
        assert (view(ui), ui.app.focused.value) == ("ask", "]")
        await ui.press("f2", "n", "x")
        form = ui.app.screen
        await ui.press("f5")
        assert ui.app.screen is form


async def test_a_view_is_as_it_was_left_until_the_browser_moves_on(db):
    add(db, "Retries", "We retry webhooks five times.")
    async with browsing(db.path) as ui:
        await ui.press("h", "/", *"redis", "f4", *"retry webhooks", "enter", "f3")
        assert ui.app.screen.results.view.query == "redis"
        await ui.press("f2", "a")
        assert "five times" in ui.text
        await ui.press("w")
        assert ui.app.focused.value == "w"
        await ui.press("f2", "/", *"cron", "escape", "h")
        assert ui.app.screen.results.view.query == "cron"


async def test_the_last_line_shows_the_keys_that_matter_now(db):
    async with browsing(db.path, size=(80, 24)) as ui:

        def hints():
            return ui.text.splitlines()[-1].strip()

        assert hints() == "/ search  : commands  p project/all  n new  q quit  ? help"
        add(db, "Retries")
        await ui.until(lambda: "space mark" in hints())
        assert hints() == "/ search  c copy context  space mark  e edit  : commands  q quit  ? help"
        await ui.press("space")
        assert hints().startswith("/ search  c copy context  space mark  e edit  d archive")
        await ui.press("escape", "enter")
        assert hints().startswith("y copy entry  e edit  d archive")


async def test_a_project_whose_memory_is_not_taken_in_says_so(db, home):
    add(db, "Elsewhere", project_id="blog")
    write_files(home / "shop", {"CLAUDE.md": "Use pnpm."})
    async with browsing(db.path, size=(80, 24)) as ui:
        await ui.until("U takes in 1 new source.")
        await ui.press("U", "enter", "escape")
        assert "Use pnpm." in ui.text and "new source" not in ui.text

"""The browser on mirrored memory: the sidebar, the columns, the detail and the tag keys."""

import re

import pytest

from recall.model import times
from recall.model.entry import Origin
from recall.model.history import USER
from recall.store import entries, projects, tags
from recall.store.steps import step
from tests.support import add
from tests.ui.browser.test_browsing import ids, shown
from tests.ui.driving import browsing

WIDE, SMALL = (160, 45), (80, 24)


@pytest.fixture
def mirrors(db, home):
    """Six mirrors in two projects, of which #4 doubles #1, and a written entry."""
    for name in ("shop", "blog"):
        (home / name).mkdir(exist_ok=True)
        projects.identify(db, home / name)
    notes = "shop/.claude/agent-memory/reviewer/MEMORY.md"
    with step(db, USER):
        for topic, file, line, days, names, scope in (
            ("Commands · CLAUDE.md", "shop/CLAUDE.md", 3, 400, ["build"], None),
            ("Style · Python", "shop/CLAUDE.md", 20, 2, ["style", "api"], None),
            ("Queries", "shop/db/CLAUDE.md", 1, 40, ["sql"], "db/**"),
            ("Commands · AGENTS.md", "shop/AGENTS.md", 7, 399, ["build"], None),
            ("Locks · Reviewer Memory", notes, 5, 10, ["sql"], None),
            ("Drafts", "blog/CLAUDE.md", 1, 800, ["style"], None),
        ):
            entry = add(
                db,
                topic,
                "Run make check first.",
                details="Run **make check** first.\n\n- Then push.",
                project_id=file.partition("/")[0],
                category="note" if file == notes else "instruction",
                origin=Origin("claude-md", str(home / file), line, scope=scope),
                source=f"claude-md:{home / file}",
                created_at=times.days_ago(days),
                tags=names,
            )
            tags.mark_derived(db, entry.id, names[:1])
        add(db, "Refunds", "Round once.", tags=["api"], project_id="shop")
        db.execute("UPDATE recall_entries SET twin_of = 1 WHERE id = 4")
    return db


def sidebar(ui):
    """Its rows and headings, as painted."""
    region = ui.app.browser.sidebar.region
    lines = ui.text.split("\n")[region.y : region.bottom]
    rows = (re.sub("[─│╭╮╰╯▐▍]", " ", line[: region.width]).split() for line in lines)
    return [" ".join(row) for row in rows if row]


def headings(ui):
    return re.search(r" ID .*Updated", ui.text)[0]


async def test_each_list_narrows_and_the_others_count_within_it(mirrors):
    async with browsing(mirrors.path, size=WIDE) as ui:
        assert sidebar(ui) == [
            *("Tags", "all 6", "#api 2", "~build 2", "~sql 2", "~style 1"),
            *("Files", "CLAUDE.md 2", "MEMORY.md 1", "AGENTS.md 1", "db/CLAUDE.md 1"),
        ]
        assert headings(ui).split() == ["ID", "Topic", "Imp", "Tags", "Summary", "File", "Updated"]
        assert re.search(r"Commands +● +~build .* AGENTS.md", ui.text)
        assert re.search(r"Style · Python +● +#api ~style", ui.text)
        assert "Reviewer Memory" in ui.text  # the name MEMORY.md does not say that
        await ui.press("P")
        assert ui.notices == ["All entries here belong to one project."]

        await ui.press("F", "enter")
        assert ids(ui) == [1, 2] and "2 entries · in CLAUDE.md" in ui.text
        assert "File" not in headings(ui)
        assert sidebar(ui)[:5] == ["Tags", "all 2", "#api 1", "~build 1", "~style 1"]
        await ui.press("escape", "escape")
        assert ids(ui) == [7, 2, 5, 3, 4, 1]

        await ui.press("p")
        assert "Project" in headings(ui)
        assert {"shop 6", "blog 1", "shop/CLAUDE.md 2", "blog/CLAUDE.md 1"} <= set(sidebar(ui))
        await ui.press("P", "j", "enter")
        assert ids(ui) == [6] and "Project" not in headings(ui)
        assert sidebar(ui) == [
            *("Tags", "all 1", "~style 1", "Projects", "shop 6", "blog 1", "Files", "CLAUDE.md 1")
        ]
        await ui.press("escape", "escape")
        assert len(ids(ui)) == 7 and "all projects" in ui.text


async def test_typing_moves_no_column_and_finds_each_state(mirrors):
    async with browsing(mirrors.path, size=WIDE) as ui:
        before = headings(ui)
        await ui.press("/")
        for query, expected in (
            ("refunds", [7]),
            ("is:instruction", [2, 3, 4, 1]),
            ("is:learned", [7, 5]),
            ("is:doubled", [4]),
            ("make is:unused", [5]),
            ("make -is:instruction", [5]),
        ):
            await ui.burst("ctrl+u", *query)
            assert (ids(ui), headings(ui)) == (expected, before), query
        await ui.burst("ctrl+u", *"project:all")
        assert "Project" in headings(ui)


async def test_what_is_empty_is_left_out(db):
    add(db, "Only", "One.", project_id="shop")
    async with browsing(db.path, size=WIDE) as ui:
        assert headings(ui).split() == ["ID", "Topic", "Importance", "Summary", "Updated"]
        assert sidebar(ui) == ["Tags", "all 1"]


async def test_the_files_stay_in_reach_under_many_tags_in_a_small_terminal(mirrors):
    add(mirrors, "Tagged", tags=[f"tag-{number}" for number in range(40)], project_id="shop")
    async with browsing(mirrors.path, size=SMALL) as ui:
        assert "Files" in sidebar(ui) and "File" in headings(ui)
        await ui.click("#files", offset=(3, 1))
        assert ids(ui) == [1, 2]
        await ui.press("escape", "T", "G", "j", "G", "enter")
        assert ids(ui) == [3] and "db/CLAUDE.md 1" in sidebar(ui)


@pytest.mark.parametrize("size", [WIDE, SMALL])
async def test_the_detail_says_each_thing_once(mirrors, size):
    async with browsing(mirrors.path, "#3", size=size) as ui:
        await ui.press("enter")
        assert "● operational  instruction  ~sql" in ui.text
        assert "db/CLAUDE.md:1  for db/**" in ui.text
        for words in ("make check", "CLAUDE.md", "instruction", "Updated", "Project"):
            assert ui.text.count(words) == 1, words
        await ui.burst("/", "ctrl+u", *"#1", "enter")
        assert "CLAUDE.md:3  also in AGENTS.md:7" in ui.text
        await ui.press("tab", "tab", "enter")
        assert shown(ui) == 4 and "AGENTS.md:7  also in CLAUDE.md:3" in ui.text


async def test_a_fact_that_the_pane_cannot_hold_ends_the_text(db):
    add(db, "Long", source="far " * 60, category="decision")
    async with browsing(db.path, size=WIDE) as ui:
        assert [ui.text.count(label) for label in ("Category", "Source", "Accessed")] == [1, 1, 1]


async def test_renaming_merging_and_removing_a_tag_and_undoing_it(mirrors):
    def tags_of(entry_id):
        return sorted(entries.get(mirrors, entry_id).tags)

    async with browsing(mirrors.path, size=SMALL) as ui:
        await ui.press("T", "x")
        assert ui.notices == ["That row is not a tag: move to one first."]
        await ui.press("j", "j", "enter", "M", *"[/ci]", "enter")
        assert ui.notices[-1] == "Renamed the tag build to [/ci] on 2 entries. Press u to undo."
        assert ids(ui) == [4, 1] and "~[/ci] 2" in sidebar(ui)

        await ui.press("g", "enter", "G", "M", *"api")
        assert "merges it into a tag that is on 2 entries" in ui.text
        await ui.press("enter")
        assert (tags_of(2), tags_of(6)) == (["api"], ["api"])
        await ui.press("u")
        assert (tags_of(2), tags_of(6)) == (["api", "style"], ["style"])

        await ui.press("G", "x")
        assert (tags_of(2), tags_of(6)) == (["api"], [])
        assert "~style 1" not in sidebar(ui)


async def test_names_of_files_and_projects_stay_text(db):
    for name in ("[bold]a\x1b[2J", "[/"):
        add(db, "Note", project_id=name, origin=Origin("markdown", f"/notes/{name}.md", scope=name))
    async with browsing(db.path, size=(200, 60)) as ui:
        await ui.press("p", "P", "j", "enter", "F", "enter")
        assert "project:[bold]a␛[2J · in [bold]a␛[2J.md" in ui.text
        await ui.press("escape", "escape", "s")
        assert "[bold]a␛[2J.md" in ui.text and "\x1b" not in ui.text

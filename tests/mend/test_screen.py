"""The keys that mend a file: each shows its diff, and Enter writes it."""

from dataclasses import replace

import pytest

from recall.check.resolve import Remedy
from recall.mend.destinations import in_project
from recall.mend.notes import NoteEdit, locate
from recall.mend.statements import cut_statements
from recall.model.entry import Draft
from recall.model.errors import RecallError
from recall.model.progress import Progress
from recall.model.view import EVERYTHING
from recall.sources.protocol import Record
from recall.ui.screens.entry_form import EntryForm
from recall.ui.screens.review import ReviewScreen
from recall.workspace import entries, mending, mending_entries, moving, reports, review, sources
from tests.cli.running import run
from tests.mend.conftest import RULES
from tests.support import write_files
from tests.ui.driving import browsing, showing


def checked(workspace):
    sources.sync(workspace, Progress())
    return reports.check(workspace, EVERYTHING, Progress()).conflicts


async def test_marked_findings_are_one_diff_and_one_step(shop, workspace, db):
    other = "## Rates\n\nThe tax rate is a constant in `src/prices.py`.\n"
    write_files(shop, {"AGENTS.md": other})
    checked(workspace)
    async with showing(db.path, lambda: ReviewScreen(EVERYTHING, "conflicts")) as ui:
        await ui.press("ctrl+a", "f")
        assert "2 files to write" in ui.text and "the agent still loads" in ui.text
        await ui.press("enter")
        assert "No open conflicts" in ui.text and "pricing" in (shop / "AGENTS.md").read_text()
        await ui.press("u")
        assert [(shop / n).read_text() for n in ("CLAUDE.md", "AGENTS.md")] == [RULES, other]
        await ui.press("d", "r")
        assert "the agent still loads CLAUDE.md" in ui.notices[-1] and "Conflicts (2)" in ui.text


async def test_the_conflict_of_a_purged_mirror_stays_on_screen(shop, workspace, db):
    entries.erase(workspace, [1])
    async with showing(db.path, lambda: ReviewScreen(EVERYTHING, "conflicts")) as ui:
        await ui.until("Erased, but in CLAUDE.md:6")
        await ui.press("f")
        await ui.press("enter")
        await ui.until("No open conflicts")
    assert (shop / "CLAUDE.md").read_text() == RULES.replace("prices.py", "pricing.py")


async def test_the_form_shows_the_diff_and_keeps_the_text_on_the_way_back(shop, workspace, db):
    async with showing(db.path, lambda: EntryForm(entries.get(workspace, 2), "shop")) as ui:
        await ui.press("home", *"Go ")
        await ui.press("ctrl+s")
        await ui.until("+ ## ")
        await ui.press("escape", "ctrl+s")
        await ui.until("1 file to write")
        await ui.press("enter")
        assert [jump.entry_id for jump in ui.results] == [2]
    assert "Go " in (shop / "CLAUDE.md").read_text() and entries.get(workspace, 2).mirrored


async def test_a_memory_moves_into_a_rule_and_is_archived_from_there(shop, workspace, db):
    run("add", "Rounding", "Round half up in src/pricing.py; ask @ana.", "--details", "# Why\nLaw.")
    rule = shop / ".claude/rules/rounding.md"
    async with browsing(db.path, "rounding") as ui:
        await ui.press("w", "s", "c", "enter", "enter")
        await ui.until("new file")
        await ui.press("enter")
        assert rule.read_text() == (
            '---\npaths:\n  - "src/**"\n---\n\n## Rounding\n\n'
            "Round half up in src/pricing.py; ask `@ana`.\n\n#### Why\nLaw.\n"
        )
        assert entries.get(workspace, 3).archived and entries.get(workspace, 4).instruction
        await ui.until("#4")
        await ui.press("d")
        await ui.until("removed")
        await ui.press("enter")
        assert not rule.exists()


def test_a_moved_memory_file_goes_and_a_new_claude_md_keeps_agents_md_loaded(home, workspace):
    root, folder = home / "shop", ".claude/agent-memory/a"
    files = {
        f"{folder}/tax.md": "---\ndescription: Not for books\n---\nVAT is 19%.\n",
        f"{folder}/MEMORY.md": "- [Tax](tax.md)\n",
    }
    write_files(root, files)
    sources.sync(workspace, Progress())
    write_files(root, {"AGENTS.md": "Be brief.\n"})
    mending.write(workspace, moving.move(workspace, [1], in_project(root)[1]))
    assert (
        root / "CLAUDE.md"
    ).read_text() == "@AGENTS.md\n\n## Tax\n\nNot for books\n\nVAT is 19%.\n"
    assert {path.name: path.read_text() for path in (root / folder).iterdir()} == {"MEMORY.md": ""}
    entries.undo(workspace)
    assert not (root / "CLAUDE.md").exists() and not entries.get(workspace, 1).archived

    run("add", "Db", "DB_PASSWORD=hunter2x9")
    newest = entries.revisions(workspace, None, 1)[0].entry_id
    with pytest.raises(RecallError, match="holds a secret"):
        moving.move(workspace, [newest], in_project(root)[0])


def test_a_merge_takes_the_duplicate_out_of_each_twin(home, workspace):
    rule = "Always run the database migrations before starting the server.\n"
    kept = f"## Migrations\n\n{rule}"
    files = dict.fromkeys(("CLAUDE.md", "AGENTS.md"), f"{kept}\n## Starting up\n\n{rule}")
    write_files(home / "shop", files)
    found = checked(workspace)
    planned = mending_entries.remedy(workspace, found, Remedy.MERGE)
    assert not planned.notes
    entries.edit(workspace, found[0].other_id, {"summary": "Other."})
    brief = [replace(found[0], memory_says="Always run", source_shows="Never run")]
    (note,) = mending_entries.remedy(workspace, brief, Remedy.SUPERSEDE).notes
    assert "says other things too" in note
    entries.undo(workspace)
    mending.write(workspace, planned)
    assert [(home / "shop" / name).read_text() for name in files] == [kept, kept]
    assert checked(workspace) == review.open_conflicts(workspace, EVERYTHING) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Keep.\n\nSee `x.py`.\n\nToo.", "Keep.\n\nToo."),
        ("- Keep. See\n  `x.py`. Too.", "- Keep. Too."),
        ("Keep. X.PY is gone.", "Keep."),
        ("- a\n- `x.py`\n  - nested\n- b", "- a\n- b"),
        ("| a |\n|---|\n| x.py |\n| b |", "| a |\n|---|\n| b |"),
        ("```\na\n\n# Run\nx.py \\\n  -v\n\nb\n```", "```\na\n\nb\n```"),
        ("Keep.\n```\nx.py\n```", "Keep."),
        ("Keep lib/x.py short. See x.py.", "Keep lib/x.py short."),
        ("**Note. See x.py.** Keep.", "**Note.** Keep."),
        ("**See x.py. Note.** Keep.", "**Note.** Keep."),
        ("```\n├── x.py/\n│   └── a\n└── b\n```", "```\n└── b\n```"),
    ],
)
def test_a_cut_takes_one_statement(tmp_path, before, after):
    (path := tmp_path / "CLAUDE.md").write_text(f"## A\n\n{before}\n")
    note, record = NoteEdit(path), Record("a", Draft(topic="A", summary="", details=before), 1)
    with pytest.raises(RecallError, match=r"since it was checked|no statement"):
        cut_statements(locate(note, record, 99), [("", 3, "Other words stood here.")])
    says = "See x.py." if "See" in before else "x.py"
    cut_statements(locate(note, record, 99), [("x.py", 3, says)])
    assert note.change().after.decode() == f"## A\n\n{after}\n"

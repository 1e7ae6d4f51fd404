"""Writing files as one step: the mirrors follow, and undo restores the bytes or says why not."""

import stat
import subprocess
from dataclasses import replace

import pytest

from recall.mend.editing import EditedFile
from recall.model.errors import InvalidInput
from recall.model.history import Actor, ActorKind
from recall.model.progress import Progress
from recall.store import written_files
from recall.ui.screens.file_diff import FileDiffDialog
from recall.workspace import entries, mending, sources
from recall.workspace.mending import Mending
from tests.cli.running import run
from tests.ui.driving import showing

TEXT = "## Notes\n\nUse pnpm.\n\n## Notes\n\nDB_PASSWORD=hunter2x9\n\n## Tests\n\nRun make.\n"


@pytest.fixture
def path(home, workspace):
    file = home / "shop" / "CLAUDE.md"
    file.write_text(TEXT)
    sources.sync(workspace, Progress())
    return file


def replacing(path, first, last, *lines):
    file = EditedFile(path)
    file.replace(first, last, lines)
    return Mending("Mended", [file.change()])


def summaries(workspace):
    return {e.id: e.summary for e in entries.many(workspace, range(1, 9)) if not e.archived}


@pytest.mark.parametrize(
    ("edit", "changed"),
    [((9, 11, "## Checks", "", "Run just."), {3: "Run just."}), ((1, 4), {1: None})],
    ids=["heading and text", "the first of two equal headings"],
)
def test_each_mirror_keeps_its_id_there_and_back(path, workspace, edit, changed):
    before = summaries(workspace)
    done = mending.write(workspace, replacing(path, *edit))
    assert done.text == "Mended; wrote CLAUDE.md."
    assert summaries(workspace) == {id_: text for id_, text in (before | changed).items() if text}
    assert "you wrote CLAUDE.md" in run("undo").stdout
    assert (path.read_text(), summaries(workspace)) == (TEXT, before)
    assert list(written_files.folder_of(workspace.db).glob("[!.]*")) == []


def test_undo_spares_a_later_edit_and_then_goes_on(path, workspace):
    run("add", "Earlier", "A note.")
    mending.write(workspace, replacing(path, 3, 3, "Use bun."))
    path.write_text(later := path.read_text() + "Mine.\n")
    assert "CLAUDE.md has changed since recall wrote it" in run("undo", code=1).stderr
    assert "Earlier" in run("undo").stdout and path.read_text() == later


def test_the_bytes_for_undo_are_the_owners_alone_until_a_purge(path, workspace, home):
    mending.write(workspace, replacing(path, 5, 8))
    run("export", home / "out.json")
    run("backup", home / "out.db")
    holders = [f for f in home.rglob("*") if f.is_file() and not f.is_symlink()]
    # Another process, since closing the store's file here would drop this connection's locks.
    (copy,) = [f for f in holders if b"hunter2x9" in _read_elsewhere(f)]
    assert [stat.S_IMODE(each.stat().st_mode) for each in (copy, copy.parent)] == [0o600, 0o700]
    run("purge", 2, "--yes")
    assert not copy.parent.exists()
    assert "a purge, which cannot be undone" in run("undo", code=1).stderr
    assert "A purge has erased the copy" in run("undo", code=1).stderr


def _read_elsewhere(file):
    return subprocess.run(["cat", file], capture_output=True).stdout


def test_a_write_that_the_store_cannot_record_is_taken_back(path, workspace):
    workspace.db.execute(  # entries are archived only after the file is written
        "CREATE TEMP TRIGGER full BEFORE UPDATE ON memory_entries"
        " BEGIN SELECT RAISE(ABORT, 'no room'); END"
    )
    with pytest.raises(Exception, match="no room"):
        mending.write(workspace, replace(replacing(path, 3, 3, "Use bun."), archived=[3]))
    assert path.read_text() == TEXT
    assert list(written_files.folder_of(workspace.db).glob("[!.]*")) == []


def test_an_agent_can_neither_write_nor_undo(path, workspace):
    agent = workspace.acting_as(Actor(ActorKind.AGENT, "claude"))
    with pytest.raises(InvalidInput, match="Only the user"):
        mending.write(agent, replacing(path, 1, 4))
    mending.write(workspace, replacing(path, 1, 4))
    with pytest.raises(InvalidInput, match="Only the user"):
        entries.undo(agent)


async def test_the_dialog_writes_on_enter_unless_the_file_changed(path, db):
    planned = replacing(path, 3, 3, "Use [bold]bun.")
    async with showing(db.path, lambda: FileDiffDialog("Mend", planned), (80, 24)) as ui:
        assert "3 - Use pnpm." in ui.text and "3 + Use [bold]bun." in ui.text
        assert "only in recall" not in ui.text
        path.write_text("Theirs.\n")
        await ui.press("enter")
        assert "has changed since it was read" in ui.text and not ui.results
        path.write_text(TEXT)
        await ui.press("enter")
        assert ui.results == [True] and "[bold]bun" in path.read_text()
        await ui.app.action_undo()
        assert path.read_text() == TEXT

"""A conflict stays open for as long as the file is wrong, whatever was done to its mirror."""

import json

from recall.mcp import arguments, operations
from recall.model.history import Actor, ActorKind
from recall.model.view import EVERYTHING
from recall.workspace import entries, review
from tests.cli.running import run
from tests.mend.conftest import RULES

IN_RECALL_ALONE = {
    "edited": ("edit", 1, "--summary", "Prices are in `src/pricing.py`."),
    "archived": ("archive", 1),
    "superseded": ("link", 2, 1, "--type", "supersedes"),
}


def found(code):
    return [each["memory_path"] for each in json.loads(run("check", "--json", code=code).stdout)]


def test_changing_the_mirror_leaves_it_open(shop, workspace):
    for way, command in IN_RECALL_ALONE.items():
        run(*command)
        assert len(review.open_conflicts(workspace, EVERYTHING)) == 1, way
        workspace.db.execute("DELETE FROM recall_conflicts")  # as the release closed it
        assert found(code=1) == ["CLAUDE.md:6"], way
        assert len(review.open_conflicts(workspace, EVERYTHING)) == 1, way
        entries.undo(workspace)

    run(*IN_RECALL_ALONE["edited"])
    (shop / "CLAUDE.md").write_text(RULES.replace("prices.py", "pricing.py"))
    assert found(code=0) == review.open_conflicts(workspace, EVERYTHING) == []


def test_it_closes_when_the_text_of_a_hidden_mirror_leaves_the_file(shop, workspace):
    run("archive", 1)
    (shop / "CLAUDE.md").write_text("# Shop\n\n" + RULES[RULES.index("## Testing") :])
    run("sync")
    assert review.open_conflicts(workspace, EVERYTHING) == []


def test_the_file_of_a_deleted_mirror_is_still_checked_and_fixed(shop, workspace):
    entries.delete(workspace, [1])
    assert found(code=1) == ["CLAUDE.md:6"]
    run("check", "--fix", "--write")
    assert (shop / "CLAUDE.md").read_text() == RULES.replace("prices.py", "pricing.py")


def test_an_agents_calls_change_no_file_and_say_so(shop, workspace):
    agent = workspace.acting_as(Actor(ActorKind.AGENT, "claude"))
    for reply in (
        operations.update(agent, arguments.UpdateArguments(id=1, summary="Nothing.")),
        operations.delete(agent, arguments.DeleteArguments(id=1)),
    ):
        assert "the agent still loads CLAUDE.md" in reply.text
    assert (shop / "CLAUDE.md").read_text() == RULES and found(code=1) == ["CLAUDE.md:6"]


def test_a_detached_mirrors_own_text_is_checked_too(shop):
    run("edit", 2, "--summary", "Tests for prices are next to `src/prices.py`.")
    assert found(code=1) == ["CLAUDE.md:6", "recall:#2"]

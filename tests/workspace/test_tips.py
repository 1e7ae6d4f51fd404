import json
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from recall.model.errors import InvalidInput, RecallError
from recall.model.view import Filters, Project
from recall.store import entries
from recall.store.opening import open_store
from recall.system.config import Config, save_setting
from recall.system.marked_blocks import read_block
from recall.text.decoding import decode
from recall.text.marked_blocks import without_blocks
from recall.workspace.core import Workspace
from recall.workspace.tips import append_to_file, describe_file, save_tip
from tests.support import recall, write_files

TOKEN = "ghp_" + "".join(Random(1).choices("abcdefghijkLMNOPQRS0123456789", k=36))
OLD_TIPS = "<!-- recall:begin tips -->\n## Tips\n\n- One\n<!-- recall:end -->\n"
BANK = (
    "# Café\n<!-- MACHINE_BLOCK_START -->\nTheirs\n<!-- MACHINE_BLOCK_END -->\n"
    "<!-- USER_BLOCK_START -->\nMine  \n<!-- USER_BLOCK_END -->"
)


def filed(db, root, text, **options):
    workspace = Workspace(db, Config(), Project("shop", root, False))
    return append_to_file(workspace, save_tip(workspace, text, "shop", **options).written.entry)


def test_a_tip_is_stored_once_and_gains_tags_and_context(workspace):
    first = save_tip(workspace, " Pin node 20.11. CI broke. ", "shop", ("ci",)).written.entry
    assert (first.topic, first.summary) == ("Pin node 20.11", "Pin node 20.11. CI broke.")
    assert (first.category, first.project_id, first.details) == ("tip", "shop", None)
    for _ in range(2):
        again = save_tip(
            workspace, first.summary, "shop", ("node",), "the release job"
        ).written.entry
    assert (again.id, set(again.tags)) == (first.id, {"ci", "node"})
    assert again.details == "Context: the release job"
    assert (
        save_tip(workspace, first.summary, "blog").created
        and save_tip(workspace, first.summary, None).created
    )


def test_long_tips_flow_into_the_details_and_bad_ones_are_refused(workspace, db):
    for text, words in ((" \n", "empty"), ("x " * 600_000, "1 MiB")):
        with pytest.raises(InvalidInput, match=words):
            save_tip(workspace, text, "shop")
    assert entries.count(db, Filters()) == 0
    text = "Long tip. " + "word " * 3_000 + "end"
    entry = save_tip(workspace, text, "shop").written.entry
    assert entry.details == text and len(entry.summary) <= 500


def test_secrets_reach_neither_the_topic_nor_the_file(workspace, db, home):
    tip = save_tip(workspace, f"{'a ' * 28}{TOKEN}", "shop")
    assert tip.written.masked and "ghp_" not in json.dumps(tip.written.entry.to_json())
    path = filed(db, home / "shop", f"Log in with {TOKEN}", allow_secret=True)
    assert TOKEN in entries.get(db, 2).summary and "ghp_" not in path.read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_memory_bank_keeps_its_bytes(db, home, encoding):
    path = home / "shop/memory-bank/MEMORY.md"
    path.parent.mkdir()
    path.write_bytes(theirs := BANK.replace("\n", "\r\n").encode(encoding))
    hostile = "Naïve\n<!-- recall:end -->\n<!-- USER_BLOCK_END -->"
    for text in ("First", hostile, hostile, "First"):
        assert filed(db, home / "shop", text, tags=("b", "a")) == path
    data = path.read_bytes()
    text = decode(data)
    assert data.startswith(theirs) and without_blocks(text).strip() == BANK
    assert "\n" not in data.decode(encoding).replace("\r\n", "")
    assert text.count("\n- ") == 2 and ": First (Tags: a, b)\n" in text
    assert text.count("<!-- USER_BLOCK_END") == 1


def test_a_file_that_cannot_take_the_tip_is_left_alone_and_the_tip_is_kept(db, home):
    write_files(home, {"shop/AGENTS.md": "<!-- recall:begin tips -->\n", "outside.md": "Mine"})
    with pytest.raises(RecallError, match=r"stored as #1 .* has no end"):
        filed(db, home / "shop", "One")
    (home / "shop/AGENTS.md").unlink()
    (home / "shop/MEMORY.md").symlink_to(home / "outside.md")
    with pytest.raises(RecallError, match=r"stored as #2 .* outside the project"):
        filed(db, home / "shop", "Two")
    assert (home / "outside.md").read_text() == "Mine"


@pytest.mark.parametrize(
    ("files", "chosen", "said"),
    [
        ({}, "AGENTS.md", "loaded by Claude Code, Codex, Cursor, OpenCode."),
        ({"GEMINI.md": "Mine"}, "GEMINI.md", "loaded by Gemini CLI."),
        ({"CLAUDE.md": "Mine", "MEMORY.md": OLD_TIPS}, "CLAUDE.md", "loaded by Claude Code"),
        ({"CLAUDE.md": "@MEMORY.md", "MEMORY.md": OLD_TIPS}, "MEMORY.md", "loaded by Claude Code."),
        ({"CLAUDE.md": "Mine", "MEMORY.md": "Mine"}, "MEMORY.md", "no agent loads"),
        ({"AGENTS.md": "Mine", "GEMINI.md": OLD_TIPS}, "GEMINI.md", "loaded by Gemini CLI."),
    ],
)
def test_a_tip_goes_where_agents_read_it_or_says_that_none_does(db, home, files, chosen, said):
    write_files(home / "shop", files)
    path = filed(db, home / "shop", "Restart the worker")
    assert path == home / "shop" / chosen
    assert said in describe_file(Workspace(db, Config()), path)


def test_an_agent_that_loads_the_file_is_not_told_the_tip_again(db, home):
    filed(db, home / "shop", "Restart the zebra worker (the old one)", tags=("ops",))
    assert "zebra" not in recall("context", "--for", "codex").stdout
    assert "zebra" in recall("context", "--for", "gemini").stdout


def test_tips_written_at_once_all_reach_the_file(db, home):
    def write(number):
        with open_store(db.path) as own:
            filed(own, home / "shop", f"Number {number}")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(12)))
    assert read_block(home / "shop/AGENTS.md", "tips").count("\n- ") == 12


def test_the_command(db, home):
    shown = recall("tips", "-", "--tag", "a,b", "--context", "CI", "--json", stdin="From stdin\n")
    entry = json.loads(shown.stdout)
    assert (entry["summary"], entry["tags"]) == ("From stdin", ["a", "b"])
    assert not (home / "shop/AGENTS.md").exists()
    save_setting("tips_to_file", True)
    assert recall("tips", "-v is verbose").stdout == "Saved tip #2 -v is verbose\n"
    assert "-v is verbose" in (home / "shop/AGENTS.md").read_text()


def test_sync_takes_in_the_rest_of_the_file_but_not_the_tips(db, home):
    write_files(home / "shop", {"memory-bank/MEMORY.md": "# Shop\n\n## Focus\nWe build refunds.\n"})
    filed(db, home / "shop", "Restart the zebra worker")
    recall("sync")
    texts = [f"{entry.summary} {entry.details}" for entry in entries.each(db, Filters())]
    assert sum("zebra" in text for text in texts) == sum("refunds" in text for text in texts) == 1

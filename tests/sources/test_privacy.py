"""Private blocks and committed links: what must reach neither the store, an answer nor a file."""

import json

import pytest

from recall.system.links import leaving_link
from tests import release
from tests.sources.samples import TOKEN, by_topic, everything, run_sync
from tests.support import git, make_repository, recall, write_files

SPANNING = """# Shop

## Build
Run `make build` in `src/`.
<private>
The zebra sleeps in `src/zebra.py`.

## Zebra heading
Always feed the zebra, see [[zebra]] and @docs/hidden.md
</private>
Then wait.

## Deploy
Deploy with care.
"""
LONG = "The public end of this section is much longer than its start, and so is more like it."
OUTSIDE = "# Zebra\n\n## Decision\nAlways feed the zebra from `src/zebra.py`.\n"
READING = (
    ("sync",),
    ("export", "-"),
    ("context",),
    ("load",),
    ("load", "feed the animal"),
    ("ask", "What must I always feed?"),
    ("check",),
    ("inspect", "--json"),
    ("inspect", "claude"),
    ("guides", "--yes"),
    ("docs", "--yes"),
)
CODE = {"src/app.py": '"""The app."""\n\ndef run():\n    pass\n', "pyproject.toml": "[project]\n"}


def all_that_is_said(home, folder):
    """Run the commands that read a checkout. Return their output and what they wrote."""
    before = set(home.rglob("*"))
    said = [recall(*command, cwd=folder) for command in READING]
    written = (p for p in set(home.rglob("*")) - before if p.is_file() and not p.is_symlink())
    texts = [path.read_bytes().decode("latin-1") for path in written]
    return "\n".join((*(done.stdout + done.stderr for done in said), *texts)).lower()


def commit_links(folder, links):
    for name, target in links.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(target)
    git(folder, "add", *links)
    git(folder, "commit", "-qm", "Link")


def test_a_private_block_that_spans_a_heading_shows_nowhere(home):
    names = ("CLAUDE.md", "README.md", "docs/adr/0001-a.md", "memory-bank/activeContext.md")
    files = dict.fromkeys((*names, "MEMORY.md", ".claude/rules/a.md"), SPANNING)
    said = all_that_is_said(home, make_repository(home / "shop", CODE | files))
    assert "deploy with care" in said
    assert "zebra" not in said


def test_private_text_is_in_no_summary_and_lines_keep_their_numbers(db, home):
    files = {"AGENTS.md": SPANNING, "docs/hidden.md": "Zebra", "CLAUDE.md": "<private>\nZebra."}
    write_files(home / "shop", files)
    run_sync(db)
    assert "zebra" not in repr(everything(db)).lower()
    assert by_topic(db)["Deploy · Shop"].origin.line == 13


def test_mending_beside_a_private_block_leaves_it_whole(home):
    shop = make_repository(home / "shop", {"AGENTS.md": SPANNING})
    recall("sync", cwd=shop)
    build, deploy = json.loads(recall("show", 1, 2, "--json", cwd=shop).stdout)
    details = build["details"].replace("Then wait", "Then go").replace("make build", "make all")
    recall("edit", build["id"], "--details", details, "--write", cwd=shop)
    assert "<private>" in recall("archive", build["id"], "--write", cwd=shop, code=1).stderr
    recall("archive", deploy["id"], "--write", cwd=shop)
    wanted = SPANNING.replace("Then wait", "Then go").replace("make build", "make all")
    assert (shop / "AGENTS.md").read_text() == wanted.partition("\n## Deploy")[0]


def test_a_marker_in_a_description_is_never_written(home):
    text = "---\ndescription: Ask <private>Ann</private> first\n---\nText.\n"
    shop = make_repository(home / "shop", {".serena/memories/a.md": text})
    recall("sync", cwd=shop)
    recall("edit", 1, "--summary", "Ask [masked private text] last", "--write", cwd=shop, code=1)
    assert (shop / ".serena/memories/a.md").read_text() == text


@pytest.mark.parametrize(
    "links",
    [
        {
            "AGENTS.md": "../away/adr/1.md",
            "README.md": "../away/adr/1.md",
            "docs/adr": "../../away/adr",
        },
        {".claude": "../away", "docs": "../away", "memory-bank": "../away"},
        {"CLAUDE.md": "a/b.md", "a": "../away/rules", ".claude/rules/more": "../../../away/rules"},
    ],
)
def test_a_committed_link_out_is_reported_and_not_followed(home, links):
    names = ("adr/1.md", "rules/b.md", "CLAUDE.md", "MEMORY.md", "activeContext.md")
    write_files(home / "away", dict.fromkeys(names, OUTSIDE))
    shop = make_repository(home / "shop", CODE | {"GEMINI.md": "@../away/CLAUDE.md @a/b.md Hello."})
    commit_links(shop, links)
    before = {path: path.read_bytes() for path in (home / "away").rglob("*.md")}
    said = [recall(*command, cwd=shop) for command in READING[:-2]]
    assert "committed link" in said[0].stderr
    assert "link out" in said[-2].stdout
    assert "zebra" not in "".join(done.stdout + done.stderr for done in said).lower()
    assert before == {path: path.read_bytes() for path in (home / "away").rglob("*.md")}


def test_the_users_own_links_are_followed_also_to_folders(db, home):
    write_files(home / "mine", {"a.md": "First.", "team/b.md": "Second.", "all/c.md": "Third."})
    shop = make_repository(home / "shop", {".claude/rules/own.md": "Own.", "doc/r/d.md": "Inside."})
    commit_links(shop, {".claude/rules/inside": "../../doc/r", ".claude/rules/up": "../.."})
    (shop / "AGENTS.md").symlink_to(home / "mine/a.md")
    (shop / ".claude/rules/team").symlink_to(home / "mine/team")
    (home / "mine/team/loop").symlink_to(home / "mine/team")
    commit_links(make_repository(home / ".claude"), {"rules/all": home / "mine/all"})
    assert "problem" not in run_sync(db).summary
    wanted = ["First.", "Inside.", "Own.", "Second.", "Third."]
    assert sorted(entry.summary for entry in everything(db)) == wanted
    git(shop, "add", "AGENTS.md")
    assert run_sync(db).summary == "1 archived; 1 problem"


def test_each_link_of_a_chain_answers_for_its_own_hop(home):
    write_files(home / "away", {"a.md": ""})
    shop = make_repository(home / "shop", {"in.md": ""})
    links = {"out.md": "../away/a.md", "via.md": "own.md", "back.md": "../shop/in.md"}
    commit_links(shop, links | {"git.md": ".git/config", "up.md": "dir/../away/a.md", "o": "o"})
    for name, target in {"own.md": "../away/a.md", "to.md": "out.md", "dir": "../away"}.items():
        (shop / name).symlink_to(target)
    found = {path.name: leaving_link(shop, path) for path in shop.iterdir()}
    assert {name: link.name for name, link in found.items() if link} == {
        "out.md": "out.md",
        "to.md": "out.md",
        "git.md": "git.md",
        "up.md": "up.md",
    }


def test_nothing_is_written_through_a_committed_link(home):
    write_files(home / "away", {"settings.json": "{}"})
    shop = make_repository(home / "shop", CODE)
    commit_links(shop, {".claude": "../away", "docs": "../away"})
    assert "committed link" in recall("setup", "claude", "--project", cwd=shop, code=1).stderr
    recall("docs", "--yes", cwd=shop, code=1)
    assert "committed link" in recall("import", "docs", cwd=shop, code=1).stderr
    assert [(p.name, p.read_text()) for p in (home / "away").iterdir()] == [("settings.json", "{}")]


def test_personal_and_ignored_notes_reach_no_guide(home):
    rule = "## Rule\nNever call `run` in `src/app.py` near the zebra.\n"
    ignored = {".gitignore": "memory-bank/\n.serena/\nGEMINI.md\n"}
    shop = make_repository(home / "shop", CODE | ignored)
    names = ("CLAUDE.local.md", "GEMINI.md", "memory-bank/learnings/a.md", ".serena/memories/a.md")
    write_files(shop, dict.fromkeys((*names, ".claude/agent-memory-local/a/b.md"), rule))
    write_files(home, {".claude/CLAUDE.md": rule, ".serena/memories/global/a.md": rule})
    recall("sync", cwd=shop)
    for entry_id in range(1, 8):
        recall("edit", entry_id, "--pin", cwd=shop)
    before = set(shop.rglob("*.md"))
    recall("guides", "--yes", cwd=shop)
    recall("docs", "--yes", cwd=shop)
    written = [path.read_text() for path in set(shop.rglob("*.md")) - before]
    assert written
    assert "zebra" not in "".join(written)


@pytest.mark.parametrize("path", ["${HOME}/g.jsonl", "${PWD}/../g.jsonl", "${PWD}/link.jsonl"])
def test_committed_settings_name_no_memory_outside_their_repository(home, path):
    graph = json.dumps({"type": "entity", "name": "Zebra", "observations": ["Feed it."]})
    write_files(home, {"g.jsonl": graph, "diary/MEMORY.md": OUTSIDE})
    files = {
        ".mcp.json": json.dumps({"mcpServers": {"m": {"env": {"MEMORY_FILE_PATH": path}}}}),
        ".cursor/mcp.json": json.dumps({"env": {"MEMORY_FILE_PATH": "${PWD}/own.jsonl"}}),
        ".claude/settings.local.json": json.dumps({"autoMemoryDirectory": "~/diary"}),
        "own.jsonl": graph.replace("Zebra", "Queue"),
    }
    shop = make_repository(home / "shop", files)
    commit_links(shop, {"link.jsonl": "../g.jsonl"})
    named = recall("sync", cwd=shop).stderr.partition("committed settings")[2].split()[-1]
    exported = recall("export", cwd=shop).stdout
    assert "Queue" in exported
    assert "zebra" not in exported.lower()
    recall("sync", "--only", named, cwd=shop)
    recall("sync", cwd=shop)
    assert "Zebra" in recall("context", cwd=shop).stdout


@pytest.mark.parametrize("released", [True, False])
def test_sync_names_the_entries_that_hold_what_is_private_now(home, tmp_path, released):
    if not (env := release.unpack(tmp_path) if released else {"UNUSED": ""}):
        pytest.skip("needs the repository's history")
    text = SPANNING.replace("</private>", "\n## Cage\nZebras kick hard.\n</private>")
    text = text.replace("Then wait.", f"Then wait. {LONG}")
    before = text if released else text.replace("private>", "p>")
    shop = make_repository(home / "shop", {"AGENTS.md": before})
    recall("sync", cwd=shop, env=env)
    write_files(shop, {"AGENTS.md": text})
    recall("sync", cwd=shop)
    ids = recall("sync", cwd=shop).stderr.partition("'recall purge ")[2].partition("'")[0].split()
    recall("purge", *ids, "--yes", cwd=shop)
    assert "purge" not in recall("sync", cwd=shop).stderr
    exported = recall("export", cwd=shop).stdout
    assert "zebra" not in exported.lower()
    assert "kick" not in recall("log", "--json", cwd=shop).stdout
    assert "Then wait" in exported
    assert "Deploy with care" in exported


def test_a_document_is_masked_markdown_without_this_machines_paths(home):
    write_files(home, {".claude/CLAUDE.md": "Be brief."})
    shop = make_repository(home / "shop", {"web/AGENTS.md": "Use pnpm."})
    recall("sync", cwd=shop)
    recall("add", "Log", f"Use {TOKEN}", "--allow-secret", "--source", home / "a.log", cwd=shop)
    recall("export", home / "memory.md", cwd=shop)
    text = (home / "memory.md").read_text()
    sources = {line.split()[-1] for line in text.split("\n") if line.startswith("- Source")}
    assert (sources, TOKEN in text) == ({"claude-md", "agents-md:web/AGENTS.md", "~/a.log"}, False)


def test_an_upgrade_masks_what_the_release_missed_in_a_mirror(home, tmp_path):
    if not (released := release.unpack(tmp_path)):
        pytest.skip("needs the repository's history")
    shop = make_repository(home / "shop", {"AGENTS.md": "CREATE USER jo IDENTIFIED BY 'zebra77';"})
    recall("sync", cwd=shop, env=released)
    recall("sync", cwd=shop)
    assert "BY '[masked password]'" in recall("show", 1, cwd=shop).stdout

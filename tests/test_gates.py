"""No secret gets into the store, and none that another program put there gets out.

Every command and every MCP tool must be listed here, so a new one is checked from its first day.
"""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from recall.cli.main import cli
from recall.mcp.tools import TOOLS
from recall.model.gates import AsStored, outgoing
from recall.model.history import Actor, ActorKind
from recall.store import entries
from recall.system.clipboard import fallback_file
from tests.agents.stand_ins import answering
from tests.cli.running import run
from tests.conversations import homes
from tests.mcp.serving import in_process
from tests.support import add, git, make_repository, recall, write_files
from tests.ui.driving import browsing

# Built at run time, so that no scanner takes this file for a leak.
OWN = "ghp_" + "q7Rw2Zk9Lm4Vt8Xb3Nc6" + "Hd5Jf1Gs0Py7Tz2K"  # in an entry's own text
OTHER = "ghp_" + "W3xk8Bq5Zr1Mv6Dj9Fn2" + "Ct4Lh7Yg0Sp3Xw8Q"  # anywhere else
SESSION = homes.SESSION[:8]


def leaks(text, *secrets):
    """List the lines that hold eight characters in a row of a secret, in any case."""
    pieces = (each[at : at + 8] for each in secrets or (OWN, OTHER) for at in range(4, 33))
    pattern = re.compile("|".join(pieces), re.IGNORECASE)
    return [line for line in text.splitlines() if pattern.search(line)]


def summary(found):
    return "\n".join(f"{place}: {lines[0].strip()}" for place, lines in found.items() if lines)


def fill(db, home, kept, own, other):
    """Put two words into every text that recall takes in. They repeat, so that any cut hits one."""
    often = " and ".join([own] * 12)
    note = f"# Deploy {own}\n\nWe decided to deploy with {often}. See `src/{own}.py`.\n"
    files = {
        "CLAUDE.md": f"{note}\n@docs/{own}.md\n\nRun `src/app.py` with [[{own}]].\n",
        f".claude/rules/deploy-{OTHER}.md": f"---\npaths: ['{own}/**']\n---\nDeploy {often}.\n",
        f"docs/adr/0001-{OTHER}.md": f"# Deploy\n\n## Status\n\nAccepted\n\n## Decision\n\n{often}",
        f"docs/{OTHER}.md": f"# Deploy\n\nTo deploy, use {OTHER}.\n",
        "src/app.py": f'"""Deploy with {OTHER}."""\n\n\ndef deploy(key="{OTHER}"):\n    pass\n',
        f"src/deploy_{OTHER}.py": '"""Deploy it."""\n\nimport app\n\n\ndef run():\n    pass\n',
        f"src/{own}.py": "x = 1\n",
        "style/site.css": f":root {{ --{OTHER}: #123456; --main: #ffffff; }}",
    }
    shop = make_repository(home / "shop", files)
    git(shop, "rm", "-q", f"src/{own}.py")
    git(shop, "commit", "-qm", f"Deploy without {OTHER}")
    agent = Actor(ActorKind.AGENT, other)
    texts = {"details": f"Deploy `src/{own}.py`.\n{often}", "tags": [own]}
    labels = dict.fromkeys(("source", "agent"), other) | {"created_at": "2020-01-01 00:00:00"}
    for number, (category, project) in enumerate([("decision", "shop"), (other, "shop")] * 2):
        more = {"category": category, "project_id": project if number < 3 else other}
        add(db, f"Deploy {number} {own} {own}", often, agent, **texts, **labels, **more)
    add(db, "Deploy first", uid=f"id-{other}", project_id="shop", tags=["first"])
    run("link", 1, 2, "--type", other)
    run("link", 3, 1, "--type", "supersedes")
    run("link", 5, 2)
    run("edit", 2, "--summary", f"Deploy {often}")
    run("tags", "--rename", "first", f"x-{own}")
    run("sync")
    said = f"Deploy with {' '.join([other] * 12)}"
    steps = [homes.person(said), homes.edit(f"src/{other}.py"), homes.run(said, said, ok=False)]
    kept.put([*steps, homes.agent(said)], number=int(SESSION, 16), title=said, branch=other)
    kept.sync()
    CliRunner().invoke(cli, ["check"])
    for name, more in (("SessionStart", {}), ("UserPromptSubmit", {"prompt": said})):
        hook(name, **more)
    return shop


def hook(name, **more):
    event = json.dumps({"hook_event_name": name, "session_id": "s", **more})
    return recall("hook", "--agent", "claude", stdin=event)


def text_columns(db):
    """Yield a connection, a table and a column, for the store and the conversations file."""
    for path in (db.path, db.path.with_suffix(".conversations.db")):
        with closing(sqlite3.connect(path, isolation_level=None)) as file:
            sql = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'"
            for (table,) in file.execute(sql).fetchall():
                for column in file.execute(f"PRAGMA table_info({table})").fetchall():
                    yield from [(file, table, column[1])] if column[2] == "TEXT" else ()


@pytest.fixture
def planted(db, home, kept):
    """The project's folder, once plain SQL has put secrets into every column that holds text."""
    shop = fill(db, home, kept, "zebra", "okapi")
    for file, table, column in text_columns(db):
        if table not in ("recall_counts", "recall_tag_counts", "recall_postings", "recall_words"):
            for word, secret in (("zebra", OWN), ("okapi", OTHER)):
                sql = f'UPDATE {table} SET "{column}" = replace("{column}", ?1, ?2)'
                file.execute(f'{sql} WHERE instr("{column}", ?1)', (word, secret))
    assert OWN in entries.get(db, 1).topic
    return shop


def test_no_secret_gets_in_except_in_the_paths_that_must_open(db, home, kept):
    fill(db, home, kept, OWN, OTHER)
    run("tips", f"Deploy with {OWN}", "--context", OWN)
    run("compact", f"Deploy {OWN}")
    holding = {
        f"{table}.{column}"
        for file, table, column in text_columns(db)
        if leaks(str(file.execute(f'SELECT "{column}" FROM {table}').fetchall()))
    }
    assert holding - {"recall_sources.place"} == {"recall_entries.origin_path"}


# The ways to run each command. Those that change the store come last.
COMMANDS = {
    "search": ["", "deploy --all", "deploy --all --json"],
    "show": ["1 2 4 5 6 7 8", "1 2 4 5 6 7 8 --json"],
    "export": ["", "--format graph", "--format markdown", "{out}/folder/"],
    "tags": ["--all", "--all --json", f"--remove no-{OTHER}"],
    "context": ["", "--all --json", "deploy --budget 200", "--copy"],
    "stats": ["--all", "--all --json"],
    "conversations": ["", "deploy", "deploy --json"],
    "read": [SESSION, OTHER],
    "resume": [f"{SESSION} --print", f"{SESSION} --print --in codex"],
    "log": ["--limit 99", "--json --limit 99"],
    "hook": ["--last"],
    "setup": ["claude --dry-run"],
    "load": ["", "--json", "deploy", "deploy --tool claude"],
    "inspect": ["", "--json"],
    "ask": ["how do we deploy", "deploy --json", "deploy --tool claude"],
    "stale": ["--all", "--all --json", "{out}"],
    "history": ["--all", "--json", "--mermaid", "file:src"],
    "viz": ["--all", "--all --json", f"--entity {OTHER}x"],
    "status": ["", "--json"],
    "check": ["", "--json", "--format github", "--fix --write --dry-run"],
    "guides": ["--dry-run", "-y --tool claude"],
    "docs": ["--output {out}/docs -y"],
    "style-skill": ["site --from style"],
    "compact": ["", f"--conversation {SESSION} --json --tool claude"],
    "tips": [f"{OWN} --json"],
    "add": [f"{OWN} {OWN} --allow-secret", f"--{OTHER}"],
    "edit": ["1 --pin", "2 --pin --json", "6 --summary New --write --dry-run"],
    "link": ["1 4", "1 2 --remove"],
    "archive": ["1", "7 --write --dry-run"],
    "restore": ["1"],
    "undo": [""],
    "sync": ["--dry-run", "--json", ""],
    "import": [f"docs/{OTHER}.md", f"no-{OTHER}.json"],
    "backup": [f"{{out}}/../{OTHER}.db"],
    "purge": ["2", "7 8 -y", f"--conversation {SESSION}"],
    "semantic": ["off"],
    "completion": ["bash"],
}
SHOW_OWN_TEXT = {"search", "show", "export"}
# An export must come back whole, so there the labels are as stored too.
LABELS = re.compile(r'"(source|agent|category|project_id|entityType|relationType)": ?"\w+"')
TESTED_BELOW = {"mcp", "browse", "demo"}


def test_no_command_lets_a_secret_out(planted, home):
    assert {*COMMANDS, *TESTED_BELOW} == set(cli.list_commands(None))
    answering(home, "claude", {})
    out, found, silent = home / "out", {}, []
    out.mkdir()
    for name, ways in COMMANDS.items():
        for way in ways:
            arguments = [name, *way.format(out=out).split()]
            done = CliRunner().invoke(cli, arguments, catch_exceptions=False)
            as_stored = name in SHOW_OWN_TEXT and not ("markdown" in way or "folder" in way)
            as_stored |= name in ("add", "edit") and "--json" in way
            output = LABELS.sub("", done.output) if name == "export" and as_stored else done.output
            found[f"{name} {way}"] = leaks(output, *[OTHER] * as_stored)
            assert OWN in done.stdout or not as_stored
            if "--json" in way:
                assert json.loads(done.stdout), done.output
            if done.exit_code == 2 and OTHER not in way:
                silent.append(done.output)
    for name, more in (("SessionStart", {}), ("PostToolUse", {"tool_input": {"file_path": OWN}})):
        found[name] = leaks(hook(name, **more).stdout)
    new = git(planted, "ls-files", "--others", "-z").strip("\0").split("\0")
    written = [*out.rglob("*.md"), *(planted / name for name in new), *home.glob("claude.std*")]
    for path in written:
        found[path.name] = leaks(f"{path.name}\n{path.read_text()}")
    assert not silent
    assert not (report := summary(found)), report


def test_the_clipboard_gets_no_secret(planted):
    run("context", "--copy")
    assert "Deploy" in (copied := fallback_file().read_text())
    assert not leaks(copied)


CALLS = {
    "memory_search": [{"query": "deploy"}],
    "memory_recall": [{}, {"id": 2}, {"id": 5}, {"format": "context"}, {"format": OTHER}],
    "memory_ask": [{"question": "how do we deploy"}],
    "memory_list_tags": [{}],
    "memory_stats": [{}],
    "conversation_search": [{"query": "deploy"}],
    "conversation_read": [{"id": SESSION}, {"id": OTHER}],
    "memory_store": [{"topic": "Deploy", "summary": OWN, "tags": ["a"]}],
    "memory_update": [{"id": 2, "importance": "strategic"}, {"id": 7, "archived": True}],
    "memory_link": [{"source_id": 2, "target_id": 7}],
    "memory_delete": [{"id": 2}, {"id": 8}],
}


async def test_no_tool_lets_a_secret_out(planted, db):
    assert set(CALLS) == set(TOOLS)
    async with in_process(db.path) as agent:
        for name, calls in CALLS.items():
            for arguments in calls:
                result = await agent.client.call_tool(name, arguments)
                assert result.is_error == (OTHER in arguments.values()), result
                assert not leaks(result.model_dump_json(indent=1)), name


VIEWS = (*"hsClRtvIS:", "r1", "r2", "r3", "r4", "adeploy\n", "h\n")


async def test_the_screen_shows_a_secret_only_in_an_entry_s_own_text(planted, db):
    async with browsing(db.path, size=(200, 50)) as ui:
        found, seen = {}, ""
        for row in range(8):
            found[row], seen = leaks(ui.text, OTHER), seen + ui.text
            await ui.press("j")
        assert OWN in seen
        browser = ui.app.screen
        for keys in VIEWS:
            await ui.press("g", *("enter" if key == "\n" else key for key in keys))
            assert ui.app.screen is not browser, keys
            for _ in range(4):
                is_over_browser = ui.app.screen.is_modal
                found[keys] = found.get(keys) or leaks(ui.text, *[OTHER] * is_over_browser)
                await ui.press("down")
            while ui.app.screen is not browser:
                await ui.press("escape")
        ui.app.tell(f"Saved {OWN}.")
        await ui.settle()
        assert ui.notices[-1] == "Saved [masked GitHub token]."
    assert not (report := summary(found)), report


def test_json_stays_whole_and_only_a_marked_text_passes():
    value = {OWN: 1, OTHER: [2, "<private>a", "b"], "own": AsStored(OWN), "none": None}
    assert outgoing(value) == {
        "[masked GitHub token]": 1,
        "[masked GitHub token]'": [2, "[masked private text]", "b"],
        "own": OWN,
        "none": None,
    }


def test_uids_with_secrets_stay_distinct_and_are_found_again(db, home):
    for topic in ("One", "Two"):
        add(db, topic)
    db.executemany("UPDATE recall_entries SET uid = ? WHERE id = ?", [(OWN, 1), (OTHER, 2)])
    exported = run("export").stdout
    assert not leaks(exported)
    write_files(home, {"a.json": exported})
    for store in (db.path, home / "new.db", home / "new.db"):
        run("--db", store, "import", home / "a.json")
        assert len(json.loads(run("--db", store, "search", "--all", "--json").stdout)) == 2


def test_an_unclosed_private_tag_hides_nothing_of_the_next_entry(db):
    for topic in ("First", "Second", "Third"):
        run("--db", db.path, "add", topic, "Text.", "--tag", topic)
    for other in (2, 3):
        run("--db", db.path, "link", 1, other)
    with closing(sqlite3.connect(db.path)) as plain, plain:
        plain.execute("UPDATE memory_entries SET topic = topic || ' <private> zebra' WHERE id > 1")
        plain.execute("UPDATE memory_entries SET source = '<private> zebra'")
    for command in (("log",), ("show", 1)):
        said = recall("--db", db.path, *command).stdout
        assert all(topic in said for topic in ("First", "Second", "Third"))
        assert "zebra" not in said

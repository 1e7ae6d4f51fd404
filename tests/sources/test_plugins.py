"""Readers from other packages, installed on the path and used by real `recall` processes."""

import json
import tomllib

import pytest

from recall import readers
from tests.sources.samples import by_topic, jsonl, named_links
from tests.support import ROOT, recall, write_files

PAGE = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
MANUAL = PAGE.partition("## Adding a source")[2]
JOTS = jsonl({"id": 3, "text": "Node 20."}, {"id": 7, "text": "Use pnpm.", "see": [3]})


def example(language):
    return MANUAL.partition(f"```{language}\n")[2].partition("```")[0]


@pytest.fixture
def install(home):
    """Lay out the manual's package as pip does, with more code if given. Return a `recall`."""
    write_files(home, {".jot/jots.jsonl": JOTS, "basic-memory/a.md": "A note."})

    def install(code="", name="jot"):
        project = tomllib.loads(example("toml"))["project"]
        [(group, points)] = project["entry-points"].items()
        files = {
            "recall_jot.py": f"{example('python')}\n{code}\n",
            "recall_jot-1.0.dist-info/METADATA": f"Name: {project['name']}\nVersion: 1.0\n",
            "recall_jot-1.0.dist-info/entry_points.txt": f"[{group}]\n{name} = {points['jot']}\n",
        }
        write_files(home / "site", files)
        env = {"PYTHONPATH": str(home / "site"), "PYTHONDONTWRITEBYTECODE": "1"}
        return lambda *arguments, **options: recall(*arguments, env=env, **options)

    return install


def test_the_manuals_plugin_is_synced_and_known_by_name(db, install):
    run = install()
    assert "Synced 1 source: 2 added" in run("sync", "--only", "jot").stdout
    assert named_links(db) == {("Use pnpm", "related", "Node 20")}
    assert "jots.jsonl: 2 entries" in run("status").stdout
    outcomes = json.loads(run("sync", "--skip", "jot", "--json").stdout)
    assert {o["tool"]: o["state"] for o in outcomes} == {"basic-memory": "synced", "jot": "skipped"}


def test_import_asks_a_plugin(db, home, install):
    assert "Read 2 entries (jot)" in install()("import", str(home / ".jot/jots.jsonl")).stdout


def test_import_finds_a_plugins_files_in_a_folder(db, home, install):
    run = install("Jot.suffixes = ('.jot',)\nJot.recognizes = lambda *_: True")
    write_files(home, {"old/2025.jot": JOTS})
    assert "Read 2 entries (jot)" in run("import", str(home / "old")).stdout


def test_the_manuals_plugin_archives_nothing_for_a_line_that_is_cut_off(db, home, install):
    run = install()
    run("sync")
    write_files(home, {".jot/jots.jsonl": f"\n{JOTS[:-20]}"})
    assert "nothing changed; 1 problem." in run("sync").stdout


@pytest.mark.parametrize(
    ("code", "name", "said"),
    [
        ("import absent", "jot", "plug-in jot: cannot be loaded (ModuleNotFoundError"),
        ("raise SystemExit(3)", "jot", "plug-in jot: cannot be loaded (SystemExit"),
        ("Jot = dict", "jot", "plug-in jot: cannot be loaded (TypeError: it must be"),
        ("Jot.tool = 'adr'", "adr", "plug-in adr: cannot be loaded (ValueError: another reader"),
        ("Jot.discover = lambda *_: [1 / 0]", "jot", "plug-in jot: cannot find its sources (Zero"),
        ("Jot.discover = lambda *_: ['~']", "jot", "it gave str in place of Source"),
        ("Jot.roots = None", "jot", "the plug-in jot failed: TypeError"),
        ("Jot.read = lambda *_: {}['words']", "jot", "jot failed (KeyError at recall_jot.py:"),
        ("Jot.read = lambda *_: [Record(1, None)]", "jot", "it gave NoneType in place of Draft"),
    ],
)
def test_a_broken_plugin_is_named_and_spares_the_rest(db, install, code, name, said):
    run = install(code, name)
    assert said in run("sync").stderr
    assert by_topic(db).keys() == {"A"}
    assert said in " ".join(run("status").stdout.split())


def test_entries_outlast_a_plugin_that_breaks_or_is_removed(db, home, install):
    install()("sync")
    write_files(home, {".jot/jots.jsonl": JOTS.replace("20", "22")})
    assert "nothing changed; 1 problem" in install("Jot.read = None")("sync").stdout
    run = install("import absent")
    assert "plug-in jot" in run("sync", "--only", "jot").stderr
    assert "plug-in jot" not in run("sync", "--skip", "jot").stderr
    assert "nothing changed." in recall("sync").stdout
    assert "1 updated" in install()("sync").stdout
    assert [entry.archived for entry in by_topic(db).values()] == [False] * 3


def test_commands_that_sync_nothing_do_not_load_plugins(db, home, install):
    install()("sync")
    run = install(f"open({str(home / 'loaded')!r}, 'w')")
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(home)})
    assert "Use pnpm" in run("hook", stdin=event).stdout
    for command in ("--help", "context", "search pnpm", "add Topic Summary"):
        run(*command.split())
    assert not (home / "loaded").exists()


def test_the_manual_describes_every_offered_name():
    reference = MANUAL.partition("## Reference")[2]
    assert [name for name in readers.__all__ if name not in reference] == []

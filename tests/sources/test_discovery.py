"""Which files are found, for which projects and files they hold, and which are left out."""

import json
import sqlite3
from contextlib import closing

import pytest

from recall.codebase import files as tree
from recall.model.history import USER
from recall.sources.sync import instruction_files
from recall.sources.sync.run import refresh
from recall.sources.sync.survey import survey
from recall.store import projects, writing
from recall.store.projects import identify
from recall.system.config import Config
from recall.text.rule_syntax import rule_globs
from tests.sources.samples import everything, jsonl, run_sync
from tests.support import git, make_repository, write_files, zstd


def saying_their_names(*names):
    return {name: f"From {name}" for name in names}


def live(db):
    return [entry for entry in everything(db) if not entry.archived]


def by_file(db, folder):
    found = {entry.origin.path.removeprefix(f"{folder}/"): entry for entry in live(db)}
    assert len(found) == len(live(db))
    return found


def scopes(db, folder):
    return {name: entry.origin.scope for name, entry in by_file(db, folder).items()}


def placed(db):
    return sorted((entry.summary, entry.project_id or "") for entry in live(db))


def test_every_tools_files_are_read_as_instructions_or_as_learned(db, home):
    tools = {
        "shop/.cursorrules": "cursor",
        "shop/.cursor/rules/ui/a.mdc": "cursor",
        "shop/.github/copilot-instructions.md": "copilot",
        "shop/.github/instructions/go.instructions.md": "copilot",
        "shop/.clinerules/a.txt": "cline",
        "shop/.roo/rules/a.md": "roo",
        "shop/.junie/guidelines.md": "junie",
        "shop/.junie/AGENTS.md": "junie",
        "shop/.windsurf/rules/a.md": "windsurf",
        "shop/.kiro/steering/a.md": "kiro",
        "shop/QWEN.md": "qwen-md",
        "shop/.serena/memories/db/a.md": "serena",
        ".codeium/windsurf/memories/global_rules.md": "windsurf",
        ".kiro/steering/a.md": "kiro",
        ".qwen/QWEN.md": "qwen-md",
        ".serena/memories/global/a.md": "serena",
        ".gemini/tmp/shop-1/memory/MEMORY.md": "gemini-memory",
    }
    ignored = ("shop/.ruler/AGENTS.md", "shop/.github/instructions/README.md")
    write_files(home, dict.fromkeys((*tools, *ignored), "---\ntype: decision\n---\nText."))
    listed = {"projects": {str(home / "shop"): "shop-1"}}
    write_files(home, {".gemini/projects.json": json.dumps(listed)})
    assert not run_sync(db).problems
    found = by_file(db, home)
    assert {name: entry.origin.tool for name, entry in found.items()} == tools
    for name, entry in found.items():
        assert entry.instruction == (tools[name] not in ("serena", "gemini-memory")), name
        assert entry.project_id == ("shop" if "shop" in name else None), name


def test_codexs_lessons_go_to_the_project_that_they_apply_to(db, home):
    tea = make_repository(home / "tea", {"AGENTS.md": "Tea's rules."})
    handbook = f"""# Task Group: Checkout
scope: Paying.
applies_to: cwd=/gone/x and cwd={tea}; reuse_rule=safe

## Task 1: Fix it, success
### keywords
- cart

## User preferences
Small commits. [Task 1]

## Failures and how to do differently
Mocks hid the bug.

# Task Group: Old
applies_to: cwd=C:\\code\\old; reuse_rule=safe
## Reusable knowledge
Port 81.

# Task Group: Shell
applies_to: cwd={home}
## User preferences
Use fish.
"""
    summary = "v1\n\n## User Profile\nA pilot.\n\n## What's in Memory\n### tea\nAn index."
    write_files(home / ".codex/memories", {"MEMORY.md": handbook, "memory_summary.md": summary})
    run_sync(db)
    assert {e.topic: (e.project_id, e.category, e.summary, e.origin.line) for e in live(db)} == {
        "User preferences · Checkout": ("tea", "preference", "Small commits.", 9),
        "Failures · Checkout": ("tea", "learning", "Mocks hid the bug.", 12),
        "Reusable knowledge · Old": ("old", "learning", "Port 81.", 17),
        "User preferences · Shell": (None, "preference", "Use fish.", 22),
        "User Profile": (None, "preference", "A pilot.", 3),
        "AGENTS.md": ("tea", "instruction", "Tea's rules.", 1),
    }


@pytest.mark.parametrize(
    ("front", "globs"),
    [
        ("globs: *.{ts,tsx}, src/**/*.py", ("*.{ts,tsx}", "src/**/*.py")),
        ('globs: ["a/*.{ts, tsx}", "./b/**"]\nalwaysApply: false', ("a/*.{ts,tsx}", "b/**")),
        ("paths:\n  - 'a/**' # the API\n\n  - **/*.go\nname: x", ("a/**", "**/*.go")),
        ("paths:\n- app/[id]/**\n- b\ndescription: c, d", ("app/[id]/**", "b")),
        ('paths: [\n  "a",\n  "b"\n]', ("a", "b")),
        ('applyTo: "**/*.ts,**/*.tsx"', ("**/*.ts", "**/*.tsx")),
        ("inclusion: fileMatch\nfileMatchPattern: 'ui/**'", ("ui/**",)),
        ("applyTo: '**'", ()),
        ("globs:\nalwaysApply: false", ()),
        ("globs: *.ts\nalwaysApply: true", ()),
        ("trigger: always_on\nglobs: *.ts", ()),
    ],
)
def test_globs_are_read_as_people_write_them(front, globs):
    assert rule_globs(f"---\n{front}\n---\nText.\npaths: no") == globs


def test_files_in_subfolders_of_any_project_get_scopes_from_one_listing(db, home, monkeypatch):
    expected = {
        "CLAUDE.md": None,
        ".claude/CLAUDE.md": None,
        ".github/workflows/AGENTS.md": ".github/workflows/**",
        "web/CLAUDE.local.md": "web/**",
        "web/AGENTS.override.md": "web/**",
        "web/.claude/CLAUDE.md": "web/**",
        "web/.claude/agent-memory/critic/a.md": "web/**",
        "web/.claude/rules/a.md": "web/**",
        "web/.cursor/rules/a.mdc": "web/**/*.{ts,tsx}, web/src/**",
    }
    files = saying_their_names(*expected, "out/CLAUDE.local.md", "out/.claude/CLAUDE.md")
    files["web/.cursor/rules/a.mdc"] = "---\nglobs: *.{ts,tsx},src/**\n---\nText."
    tea = make_repository(home / "tea", files | {".gitignore": "*.local.md\n.claude/\nout/\n"})
    identify(db, tea)
    calls = []
    real = tree.git
    monkeypatch.setattr(tree, "git", lambda *call: calls.append(call[1]) or real(*call))
    run_sync(db)
    assert scopes(db, tea) == expected
    calls.clear()  # new entries' tags need the project's names too
    run_sync(db)
    assert calls == ["ls-files"]


def test_imports_are_mirrored_once_and_never_leave_the_project(db, home):
    write_files(home, saying_their_names("outside.md", "notes/me.md"))
    write_files(home, {".claude/CLAUDE.md": "I follow @~/notes/me.md."})
    unread = ("code.md", "span.md", "secrets.md", "secrets/a.md", "5.md", "data.json")
    shop = make_repository(
        home / "shop",
        saying_their_names(*unread, "docs/a b.txt", "AGENTS.md", "web/ui.md", "memory-bank/x.md")
        | {f"{hop}.md": f"On to @{hop + 1}.md" for hop in range(1, 5)}
        | {
            "CLAUDE.md": "See (@docs/a\\ b.txt), @AGENTS.md, @1.md and @memory-bank/x.md.\n"
            "Not `@span.md`, @../outside.md, @~/outside.md, @link.md, @data.json,\n"
            f"@{home}/outside.md, @secrets.md or @secrets/a.md.\n```\n@code.md\n```",
            "web/GEMINI.md": "Also @ui.md and @../docs/a\\ b.txt",
        },
    )
    (shop / "link.md").symlink_to(home / "outside.md")
    assert not run_sync(db).problems
    found = by_file(db, home)
    imported = {name: e for name, e in found.items() if e.origin.tool == "imported"}
    assert {name: (e.project_id, e.origin.scope) for name, e in imported.items()} == {
        "notes/me.md": (None, None),
        "shop/docs/a b.txt": ("shop", None),
        "shop/web/ui.md": ("shop", "web/**"),
        **{f"shop/{hop}.md": ("shop", None) for hop in range(1, 5)},
    }
    assert all(entry.instruction for entry in imported.values())
    assert found["shop/memory-bank/x.md"].origin.tool == "memory-bank"


def test_an_import_follows_its_importers_and_keeps_its_id(db, home):
    shop = make_repository(home / "shop", {"web/CLAUDE.md": "@../a.md", "a.md": "Imported."})
    run_sync(db)
    (first,) = live(db)
    write_files(shop, {"CLAUDE.md": "@a.md"})
    run_sync(db)
    assert (first.origin.scope, scopes(db, shop)) == ("web/**", {"a.md": None})
    write_files(shop, {"web/CLAUDE.md": "", "CLAUDE.md": "PNG\0\0\0\1"})
    assert run_sync(db).summary == "nothing changed; 1 problem"
    write_files(shop, {"CLAUDE.md": ""})
    assert run_sync(db).summary == "1 archived"
    assert not refresh(db, Config(), identify(db, shop)).changed
    write_files(shop, {"CLAUDE.md": "@a.md"})
    assert run_sync(db).summary == "1 restored"
    assert [entry.id for entry in live(db)] == [first.id]


def test_a_file_above_projects_reaches_those_under_it_and_no_other(db, home):
    write_files(home, {"work/CLAUDE.md": "Work. @x.md", "work/x.md": "More.", "AGENTS.md": "Mine."})
    identify(db, make_repository(home / "play/game"))
    run_sync(db, make_repository(home / "work/a"))

    def expected(*names):
        copies = [(text, name) for text in ("More.", "Work. @x.md") for name in names]
        return [("Mine.", ""), *copies]

    assert placed(db) == expected("a")
    ids = {entry.id for entry in live(db)}
    run_sync(db, make_repository(home / "work/deep/b"))
    assert placed(db) == expected("a", "b")
    run_sync(db, home / "work")
    assert placed(db) == expected("a", "b", "work")
    write_files(home, {"work/CLAUDE.md": "Work. @x.md\n"})
    refresh(db, Config(), identify(db, home))
    assert placed(db) == expected("a", "b", "work")
    assert ids < {entry.id for entry in live(db)}
    assert len(everything(db)) == 7


def test_links_make_no_second_copy_and_lead_to_no_other_kind_of_file(db, home):
    dotfiles = make_repository(home / "dotfiles", {"claude/CLAUDE.md": "Mine."})
    write_files(home, {"shop/.claude/rules/a.md": "Rule.", ".claude/x": "", "passwd": "p"})
    (home / ".claude/CLAUDE.md").symlink_to(dotfiles / "claude/CLAUDE.md")
    (home / "shop/.cursor/rules").mkdir(parents=True)
    (home / "shop/.cursor/rules/a.mdc").symlink_to("../../.claude/rules/a.md")
    (home / "shop/.cursorrules").symlink_to(home / "passwd")
    identify(db, dotfiles)
    assert run_sync(db).summary == "2 added; 1 problem"
    assert placed(db) == [("Mine.", ""), ("Rule.", "shop")]


def test_fixtures_samples_and_copies_are_not_the_projects_memory(db, home):
    ours = (
        *(
            "tests/CLAUDE.md",
            "tests/e2e/CLAUDE.md",
            "tests/billing/AGENTS.md",
            "examples/AGENTS.md",
        ),
        *("templates/CLAUDE.md", "web/templates/email/CLAUDE.md", "packages/api/AGENTS.md"),
        "src/main/java/com/example/app/CLAUDE.md",
    )
    not_ours = (
        *("tests/fixtures/express/AGENTS.md", "src/__fixtures__/CLAUDE.md", "a/testdata/GEMINI.md"),
        *("tests/apps/blog/.cursor/rules/a.mdc", "examples/todo/CLAUDE.md", "vendor/x/AGENTS.md"),
        *("templates/react/CLAUDE.md", "templates/go/.claude/CLAUDE.md", "libs/zlib/CLAUDE.md"),
        *("{{cookiecutter.name}}/AGENTS.md", ".agents/skills/react/AGENTS.md", "example/CLAUDE.md"),
    )
    packages = ("tests/e2e", "tests/apps/blog", "packages/api", "example")
    shop = make_repository(
        home / "shop",
        saying_their_names(*ours, *not_ours, "web/templates/email/hello.html")
        | {f"{folder}/package.json": "{}" for folder in packages}
        | {
            "templates/react/template.json": "{}",
            "templates/AGENTS.md": "# {{PROJECT_NAME}}\nDescribe it.",
            ".gitattributes": "libs/** linguist-vendored\nAGENTS.md linguist-generated\n",
        },
    )
    assert len(survey(db, Config(), identify(db, shop))) == len(ours)
    assert len(run_sync(db).outcomes) == len(ours)
    run_sync(db, only=["agents-md", "CLAUDE.md", str(shop)])
    assert by_file(db, shop).keys() == set(ours)


@pytest.mark.parametrize("on_screen", [False, True])
def test_a_fixture_that_was_mirrored_is_archived_until_it_is_asked_for(db, home, on_screen):
    fixture = "tests/fixtures/app/AGENTS.md"
    shop = make_repository(home / "shop", {fixture: "## Stack\nExpress.\n## Style\nTabs."})
    with pytest.MonkeyPatch.context() as as_released:
        as_released.setattr(instruction_files, "is_sample", lambda *_: False)
        run_sync(db)
    ids = {entry.summary: entry.id for entry in live(db)}
    writing.update(db, USER, ids["Tabs."], {"pinned": True})
    report = refresh(db, Config(), identify(db, shop)) if on_screen else run_sync(db)
    assert (report.summary, placed(db)) == ("1 archived", [("Tabs.", "shop")])
    assert run_sync(db).outcomes == []
    assert run_sync(db, only=[fixture]).summary == "1 restored"
    assert not run_sync(db).changed
    assert not refresh(db, Config(), identify(db, shop)).changed
    assert {entry.summary: entry.id for entry in live(db)} == ids


def test_one_run_from_home_finds_every_project_that_an_agent_names(db, home):
    names = ("set", "talk", "toml", "state", "session", "packed", "gemini", "trusted", "open")
    at = {n: str(make_repository(home / "code" / n, {"a/AGENTS.md": "Text."})) for n in names}
    write_files(home, {"plain/AGENTS.md": "Text.", "refused/AGENTS.md": "Text."})
    git(at["set"], "worktree", "add", "-q", str(home / "branch"))
    listed = (home / "branch", home / "plain", home, "/", home / "gone", "relative", "/\0")
    trust = {at["trusted"]: "TRUST_FOLDER", str(home / "refused"): "DO_NOT_TRUST"}
    talk = jsonl({"summary": '"cwd": "/"' + "x" * 50_000}, {"cwd": at["talk"] + "/a"})
    write_files(
        home,
        {
            ".claude.json": json.dumps({"projects": {str(folder): {} for folder in listed}}),
            ".claude/projects/x/1.jsonl": talk,
            ".codex/config.toml": f"[projects.{json.dumps(at['toml'])}]\ntrust_level = 'trusted'",
            ".codex/sessions/1/rollout-1.jsonl": jsonl({"payload": {"cwd": at["session"]}}),
            ".codex/sessions/1/rollout-2.jsonl": '{"cwd": "\\x"}',
            ".codex/state_4.sqlite": "Damaged.",
            ".gemini/projects.json": json.dumps({"projects": {at["gemini"]: "g", "/x": 1}}),
            ".gemini/trustedFolders.json": json.dumps(trust),
            ".local/share/opencode/opencode.db": "",
        },
    )
    packed = zstd.compress(jsonl({"payload": {"cwd": at["packed"]}}).encode())
    (home / ".codex/sessions/rollout-3.jsonl.zst").write_bytes(packed)
    for file, table, column, name in (
        (".codex/state_5.sqlite", "threads", "cwd", "state"),
        (".local/share/opencode/opencode.db", "session", "directory", "open"),
    ):
        with closing(sqlite3.connect(home / file)) as other, other:
            other.execute(f"CREATE TABLE {table}({column}, rollout_path)")
            other.execute(f"INSERT INTO {table}({column}) VALUES (?), (NULL)", (at[name],))
    assert not run_sync(db, home).problems
    assert sorted(entry.project_id for entry in live(db)) == sorted((*names, "plain"))
    assert str(projects.checkouts(db)["set"]) == at["set"]
    assert f"{at['set']}/a/AGENTS.md" in {entry.origin.path for entry in live(db)}

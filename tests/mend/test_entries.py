"""Archiving, editing and fixing mirrored entries in their files, from the shell."""

import json

import pytest

from recall.mend.rewording import _patch
from recall.model.conflict import Fix
from recall.model.progress import Progress
from recall.model.view import EVERYTHING
from recall.workspace import entries, review, sources
from tests.cli.running import run
from tests.mend.conftest import RULES
from tests.support import git, make_repository, write_files

MEMORY = ".claude/agent-memory/reviewer"
NOTE = "---\nname: Retries\ndescription: Retry twice\n---\n\nWebhooks are retried twice.\n"
INDEX = "# Memory\n\n## Jobs\n- [Retries](retries.md) — Retry twice\n\n## More\n- [Tax](tax.md)\n"


@pytest.fixture
def synced(home, workspace):
    """Write files into the project and sync them. Gives a function from a topic to its id."""

    def sync(files):
        write_files(home / "shop", files)
        sources.sync(workspace, Progress())
        found = entries.many(workspace, range(1, 30))
        return lambda topic: next(e.id for e in found if e.topic.startswith(topic))

    return sync


@pytest.fixture
def read(home):
    return lambda name="CLAUDE.md": (home / "shop" / name).read_bytes().decode()


ACTIVITY = "<claude-mem-context>\n# Recent Activity\n\n| #7 | Read |\n</claude-mem-context>\n"
ARCHIVED = {
    "between two": ("## A\n\na.\n\n## Go\n\ng.\n\n## B\n\nb.\n", "## A\n\na.\n\n## B\n\nb.\n"),
    "the last, with CRLF": ("## A\r\na.\r\n\r\n## Go\r\ng.", "## A\r\na."),
    "comments stay": ("## Go\n<!-- c -->\ng.\n<!-- d --> h.\n", "<!-- c -->\n<!-- d -->\n"),
    "so do those after text": (
        "## Go\ng. <!-- c --> `<!-- x -->`\nh <!-- d\ne -->\n",
        "<!-- c -->\n<!-- d\ne -->\n",
    ),
    "a stray zero byte": ("## Go\n\ng\0.\n\nh.\n## B\nb.\n", "## B\nb.\n"),
    "imports stay": ("## Go\n\ng.\n\n@x.md\n", "## Go\n\n@x.md\n"),
    "subsections stay": ("## Go\n\ng.\n\n### S\n\ns.\n", "## Go\n\n### S\n\ns.\n"),
    "an emptied parent goes": ("# T\n\n## P\n\n### Go\n\ng.\n\n## B\nb.\n", "# T\n\n## B\nb.\n"),
    "code with a heading": ("Go\n--\n```\n## x\n\ny\n```\n## B\nb.\n", "## B\nb.\n"),
    "above a tool's table": (f"## A\na.\n\n## Go\ng.\n\n{ACTIVITY}", f"## A\na.\n\n{ACTIVITY}"),
    "a tag keeps its half": (
        "<rules>\n## A\na.\n## Go\ng.\n</rules>\n",
        "<rules>\n## A\na.\n</rules>\n",
    ),
}


def test_archive_takes_out_the_section_alone(synced, read, workspace):
    files = {f"case{n}/CLAUDE.md": case for n, case in enumerate(ARCHIVED.values())}
    synced({name: before for name, (before, _) in files.items()})
    ids = [e.id for e in entries.many(workspace, range(1, 60)) if e.topic.startswith("Go")]
    run("archive", *ids, "--write")
    assert {name: read(name) for name in files} == {name: case[1] for name, case in files.items()}
    assert all(entry.archived for entry in entries.many(workspace, ids))
    run("undo")
    assert {name: read(name) for name in files} == {name: case[0] for name, case in files.items()}
    assert not any(entry.archived for entry in entries.many(workspace, ids))


def test_a_note_that_shrinks_keeps_its_other_sections_and_its_file(synced, read, workspace):
    rest = "## Two\n\nSecond.\n\n## Three\n\nThird.\n"
    name, front = f"{MEMORY}/n.md", "---\ndescription: On jobs\n---\n"
    id_of = synced({name: f"{front}## Big\n\n{'word ' * 900}\n\n{rest}"})
    run("archive", id_of("Big"), "--write")
    left = [e.id for e in entries.many(workspace, range(1, 9)) if not e.archived]
    assert left == [id_of("N"), id_of("Two"), id_of("Three")]
    run("archive", id_of("Two"), id_of("Three"), "--write")
    assert read(name) == front


def test_a_rule_stays_for_its_comments_and_bare_headings(synced, read):
    left = {".claude/rules/a.md": "<!-- why -->\n", ".claude/rules/b.md": "## Try black\n"}
    synced({name: f"{text}## Go\n{name}\n" for name, text in left.items()})
    run("archive", 1, 2, "--write")
    assert {name: read(name) for name in left} == left


def test_a_fix_spares_comments_and_other_files_of_that_name(home, read):
    text = (
        "## Code\n\nSee `lib/%s`, not `~/lib/a.py`. <!-- was lib/a.py -->\n\n## Tree\n\n"
        "```\nsrc/\n├── a/\n│   └── index.ts\n└── b/\n    └── %s\n```\n"
    )
    files = {name: f"# {name}\n" for name in ("lib/a.py", "src/a/index.ts", "src/b/index.ts")}
    root = make_repository(home / "shop", files | {"CLAUDE.md": text % ("a.py", "index.ts")})
    git(root, "mv", "lib/a.py", "lib/b.py")
    git(root, "mv", "src/b/index.ts", "src/b/main.ts")
    git(root, "commit", "-qm", "Rename")
    run("check", "--fix", "--write")
    assert read() == text % ("b.py", "main.ts")


def test_a_fix_is_named_without_markup():
    assert str(Fix("Python:** `3.9", "Python:** `3.11")) == "Python: 3.9 with Python: 3.11"
    assert str(Fix("a/__b__/*.py", "c/*.py")) == "a/__b__/*.py with c/*.py"


def test_no_file_changes_without_write(shop, read):
    diff = run("archive", 2, "--dry-run").stdout
    assert diff.startswith("--- a/CLAUDE.md\n") and "\n-## Testing\n" in diff
    assert (
        "+Prices are worked out in `src/pricing.py`"
        in run("check", "--fix", "--dry-run", code=1).stdout
    )
    assert "--write would fix" in run("check", "--fix", code=1).stderr
    assert "the agent still loads CLAUDE.md" in run("archive", 2).stderr
    assert "the agent still loads CLAUDE.md" in run("edit", 1, "--summary", "Other.").stderr
    assert read() == RULES


def test_a_removed_memory_file_leaves_its_index(synced, read, home):
    files = {"retries.md": NOTE, "tax.md": "VAT is 19%.\n", "MEMORY.md": INDEX}
    id_ = synced({f"{MEMORY}/{name}": text for name, text in files.items()})("Retries")
    run("edit", id_, "--topic", "Tries", "--summary", "Retry: 3 times", "--write")
    assert read(f"{MEMORY}/retries.md").startswith(
        '---\nname: Tries\ndescription: "Retry: 3 times"\n'
    )
    assert "- [Tries](retries.md) — Retry: 3 times\n" in read(f"{MEMORY}/MEMORY.md")
    run("archive", id_, "--write")
    assert not (home / "shop" / MEMORY / "retries.md").exists()
    assert read(f"{MEMORY}/MEMORY.md") == "# Memory\n\n## More\n- [Tax](tax.md)\n"
    run("undo"), run("undo")
    assert {name: read(f"{MEMORY}/{name}") for name in files} == files


def test_only_a_line_that_merely_lists_the_file_goes(synced, read):
    listing = '- [[tax]]\n- `tax.md`: VAT\n- **Money**: [it](./tax.md "VAT")\n'
    own = "  - Own words.\n- Never round down, see [tax](tax.md).\n"
    id_ = synced({f"{MEMORY}/tax.md": "VAT is 19%.\n", f"{MEMORY}/MEMORY.md": listing + own})("Tax")
    assert "still links to tax.md" in run("archive", id_, "--write").stderr
    assert read(f"{MEMORY}/MEMORY.md") == own


def test_a_link_that_goes_too_is_not_said_to_stay(synced, read):
    index = "# Memory\n\n## Money\nNever round down, see [tax](tax.md).\n\n## Jobs\nRun at night.\n"
    id_of = synced({f"{MEMORY}/tax.md": "VAT is 19%.\n", f"{MEMORY}/MEMORY.md": index})
    assert "still links" not in run("archive", id_of("Tax"), id_of("Money"), "--write").stderr
    assert read(f"{MEMORY}/MEMORY.md") == "# Memory\n\n## Jobs\nRun at night.\n"


def test_a_whole_note_goes_with_a_heading_that_reads_like_a_rule(synced, home):
    note = "# Hooks\n\n## Covered\nLinting.\n\n## Do Not Implement\n- A read enforcer.\n"
    run("archive", synced({f"{MEMORY}/hooks.md": note})("Hooks"), "--write")
    assert not (home / "shop" / MEMORY / "hooks.md").exists()


def test_a_twins_own_secret_is_neither_removed_nor_replaced(synced, read):
    text = "## Db\n\nConnect to the database with this setting:\nDB_PASSWORD=%s\n"
    synced({"CLAUDE.md": text % "hunter2x9", "AGENTS.md": text % "other7x1y"})
    assert run("archive", 1, "--dry-run").stdout.count("+++") == 1
    run("edit", 1, "--details", text[7:] % "newer5z3q", "--write")
    assert [read(), read("AGENTS.md")] == [text % "newer5z3q", text % "other7x1y"]


def test_an_edit_that_would_harm_other_text_is_refused(synced, home):
    data = "Café\n----\n\nUse ".encode() + b"\x96 tabs.\n\n## B\n\nb.\n"
    (path := home / "shop/CLAUDE.md").write_bytes(data)
    synced({})
    for details, cause in (("```\na", "open"), ("<!-- a", "open"), ("Use \ufffd a.", "a byte")):
        assert cause in run("edit", 1, "--details", details, "--write", code=1).stderr
    run("edit", 1, "--topic", "`Tabs`", "--write")  # underlined, that would be no heading
    assert path.read_bytes() == data.replace("Café\n----".encode(), b"## `Tabs`")


def test_a_rule_that_a_link_leads_to_is_emptied_and_not_removed(synced, read, home):
    write_files(home / "shop", {".claude/rules/go.md": "Use gofmt.\n"})
    (home / "shop/CLAUDE.md").symlink_to(".claude/rules/go.md")
    synced({})
    run("archive", 1, "--write")
    assert read() == "" and "back in recall alone" in run("restore", 1).stderr


SAME = "## Tests\n\n- Run the whole suite before you push.\n- Never skip a failing test.\n"


def test_twins_are_mended_together_and_keep_what_is_their_own(synced, read):
    longer = SAME + "- Ask first.\n"
    synced({"CLAUDE.md": SAME, "GEMINI.md": SAME, "AGENTS.md": longer, "web/CLAUDE.md": "Hi.\n"})
    (id_,) = [
        e["id"]
        for e in json.loads(run("search", "suite", "--json").stdout)
        if "GEMINI" in e["source"]
    ]
    run("edit", id_, "--details", SAME[10:].replace("push", "merge"), "--write")
    assert [read(), read("AGENTS.md")] == [t.replace("push", "merge") for t in (SAME, longer)]
    assert run("archive", id_, "--dry-run", "--no-twins").stdout.count("+++") == 1
    assert "AGENTS.md says this too, but also more" in run("archive", id_, "--write").stderr
    assert (read(), read("GEMINI.md"), read("AGENTS.md")) == (
        "",
        "",
        longer.replace("push", "merge"),
    )


def test_an_edit_keeps_real_values_comments_and_the_id(synced, read, workspace):
    text = "## Db\n\nUse **port 5432**.\n<!-- why -->\nDB_PASSWORD=hunter2x9 is for tests.\n"
    synced({"CLAUDE.md": text})
    details = entries.get(workspace, 1).details
    assert "hunter2x9" not in details + run("archive", 1, "--dry-run").stdout
    run(
        "edit",
        1,
        "--details",
        details.replace("tests", "CI"),
        "--topic",
        "Data",
        "--pin",
        "--write",
    )
    run("edit", 1, "--summary", entries.get(workspace, 1).summary.replace("5432", "1"), "--write")
    assert read() == text.replace("tests", "CI").replace("Db", "Data").replace("5432", "1")
    entry = entries.get(workspace, 1)
    assert entry.mirrored and entry.pinned and entry.topic.startswith("Data")


@pytest.mark.parametrize(
    ("text", "old", "new", "patched"),
    [
        ("- Use **npm**\n- Test", "Use npm; Test", "Use pnpm; Test", "- Use **pnpm**\n- Test"),
        ("One two\nthree.", "One two three.", "One two four.", "One two\nfour."),
        ("One [two](u).", "One two.", "Say One two. Now", "Say One [two](u). Now"),
        ("Old one two.", "Old one two.", "one.", "one."),
        ("使用**旧**的工具", "使用旧的工具", "使用新的工具", "使用**新**的工具"),
        ("- a\n- b", "a; b", "c", None),
    ],
)
def test_a_new_summary_is_carried_into_the_markup(text, old, new, patched):
    assert _patch(text, old, new) == patched


def test_a_section_that_changed_since_the_sync_is_refused(shop, read):
    (shop / "CLAUDE.md").write_text(later := RULES.replace("never", "do not"))
    for command in (("archive", 2), ("edit", 2, "--summary", "Mine.")):
        assert "has changed since #2 was read" in run(*command, "--write", code=1).stderr
    assert read() == later


def test_generated_files_and_databases_name_the_place_to_mend(synced, read, home, monkeypatch):
    monkeypatch.setenv("MEMORY_FILE_PATH", str(home / "shop/memory.jsonl"))
    generated = "<!-- Source: .ruler/style.md -->\n## Style\n\nUse tabs.\n"
    graph = '{"type": "entity", "name": "Cart", "entityType": "x", "observations": ["Is cached"]}\n'
    id_of = synced({"AGENTS.md": generated, "memory.jsonl": graph})
    assert "mend .ruler/style.md" in run("archive", id_of("Style"), "--write", code=1).stderr
    assert "memory.jsonl: mend it in" in run("archive", id_of("Cart"), "--write", code=1).stderr
    assert read("AGENTS.md") == generated


def test_fixes_of_a_file_its_twin_and_an_entry_are_one_step(shop, read, workspace):
    (shop / "AGENTS.md").write_text(RULES)
    run("sync")
    run("add", "Rates", "The rate is set in `src/prices.py`.")
    assert "wrote" in run("check", "--fix", "--write").stderr
    assert read() == read("AGENTS.md") == RULES.replace("prices.py", "pricing.py")
    assert "pricing.py" in entries.get(workspace, 5).summary and entries.get(workspace, 1).mirrored
    run("undo")
    assert read() == read("AGENTS.md") == RULES
    assert len(review.open_conflicts(workspace, EVERYTHING)) == 2


@pytest.mark.parametrize("command", [("check", "--fix"), ("edit", 1, "--topic", "Layout · Shop")])
def test_writing_what_was_edited_in_recall_makes_it_a_mirror_again(shop, read, workspace, command):
    mine = entries.get(workspace, 1).summary.replace("prices.py", "pricing.py")
    run("edit", 1, "--summary", mine)
    run(*command, "--write")
    assert read() == RULES.replace("prices.py", "pricing.py") and entries.get(workspace, 1).mirrored
    run("undo")
    entry = entries.get(workspace, 1)
    assert (read(), entry.mirrored, entry.summary) == (RULES, False, mine)
    (shop / "CLAUDE.md").write_text(RULES.replace("nowhere", "not anywhere"))
    for refused in (("edit", 1, "--summary", "Mine."), ("archive", 1)):
        assert "has changed since" in run(*refused, "--write", code=1).stderr

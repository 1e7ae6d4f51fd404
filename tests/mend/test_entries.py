"""Archiving, editing and fixing mirrored entries in their files, from the shell."""

import json

import pytest

from recall.mend.rewording import _patch
from recall.model.progress import Progress
from recall.model.view import EVERYTHING
from recall.workspace import entries, review, sources
from tests.cli.running import run
from tests.mend.conftest import RULES
from tests.support import write_files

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


ARCHIVED = {
    "between two": ("## A\n\na.\n\n## Go\n\ng.\n\n## B\n\nb.\n", "## A\n\na.\n\n## B\n\nb.\n"),
    "the last, with CRLF": ("## A\r\na.\r\n\r\n## Go\r\ng.", "## A\r\na."),
    "comments stay": ("## Go\n<!-- c -->\ng.\n<!-- d --> h.\n", "<!-- c -->\n<!-- d -->\n"),
    "a stray zero byte": ("## Go\n\ng\0.\n\nh.\n## B\nb.\n", "## B\nb.\n"),
    "imports stay": ("## Go\n\ng.\n\n@x.md\n", "## Go\n\n@x.md\n"),
    "subsections stay": ("## Go\n\ng.\n\n### S\n\ns.\n", "## Go\n\n### S\n\ns.\n"),
    "an emptied parent goes": ("# T\n\n## P\n\n### Go\n\ng.\n\n## B\nb.\n", "# T\n\n## B\nb.\n"),
    "code with a heading": ("Go\n--\n```\n## x\n\ny\n```\n## B\nb.\n", "## B\nb.\n"),
    "a tag keeps its half": (
        "<rules>\n## A\na.\n## Go\ng.\n</rules>\n",
        "<rules>\n## A\na.\n</rules>\n",
    ),
}


@pytest.mark.parametrize(("before", "after"), ARCHIVED.values(), ids=ARCHIVED)
def test_archive_takes_out_the_section_alone(synced, read, workspace, before, after):
    id_ = synced({"CLAUDE.md": before})("Go")
    run("archive", id_, "--write")
    assert read() == after and entries.get(workspace, id_).archived
    run("undo")
    assert read() == before and not entries.get(workspace, id_).archived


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


@pytest.mark.parametrize("command", [("archive", 2), ("edit", 2, "--summary", "Mine.")])
def test_a_section_that_changed_since_the_sync_is_refused(shop, read, command):
    (shop / "CLAUDE.md").write_text(later := RULES.replace("never", "do not"))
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
    assert "has changed since" in run("edit", 1, "--summary", "Mine.", "--write", code=1).stderr

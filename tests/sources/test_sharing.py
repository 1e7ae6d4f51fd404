"""Two stores that share a folder of Markdown files."""

import json
import subprocess
from dataclasses import replace

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.model.entry import Draft, Importance
from recall.model.errors import InvalidInput
from recall.model.history import USER
from recall.model.text import storable
from recall.model.view import Filters, Scope
from recall.sources.merge import comparable
from recall.sources.protocol import PortableEntry, PortableLink
from recall.sources.readers.shared_file import is_shared, parse_shared, render_shared
from recall.sources.transfer.exporting import ExportFormat, export_to
from recall.store import links, writing
from recall.store.opening import open_store
from recall.text.decoding import decode
from tests.sources.samples import TOKEN, by_topic, everything, named_links, run_import, run_sync
from tests.support import add, git, make_repository, recall, write_files

_AWKWARD = (
    "---",
    "\n",
    "<!-- details -->",
    "<<<<<<< a\n",
    "=======\n",
    ">>>>>>> b\n",
    ": ",
    " #",
    "no",
)
TEXT = (
    st.lists(st.sampled_from(_AWKWARD) | st.text(max_size=6), max_size=6).map("".join).map(storable)
)


@pytest.fixture
def other(home):
    with open_store(home / "other.db") as store:
        yield store


def share(db, folder, filters=None):
    return export_to(db, filters or Filters(), ExportFormat.MARKDOWN, folder)


def files_in(folder):
    return {path.name: path.read_text() for path in folder.glob("*.md")}


@settings(max_examples=150)
@given(TEXT, TEXT, TEXT, st.lists(TEXT, max_size=3), TEXT)
def test_any_entry_reads_back_exactly_and_is_valid_yaml(topic, summary, details, tags, name):
    draft = Draft(topic=topic, summary=summary, details=details, tags=tuple(tags), source=name)
    draft = comparable(replace(draft, uid="1e5", project_id=name, created_at="2026-01-01 10:00:00"))
    portable = PortableEntry(draft, (PortableLink("part of", "abc"),))
    text = decode(render_shared(portable).replace("\n", "\r\n").encode())
    assert is_shared(text)
    [read] = parse_shared(text)
    assert (comparable(read.draft), read.links) == (comparable(draft), portable.links)
    assert yaml.safe_load(text.split("\n---\n")[0])["topic"] == draft.topic


def test_files_are_stable_masked_and_the_same_from_either_store(db, other, home):
    folder = home / "team"
    draft = Draft(topic="Secret: a/b", summary=f"Use {TOKEN}", details="More.", pinned=True)
    first = writing.add(db, USER, draft, allow_secret=True).entry
    second = add(db, "Second", tags=["b", "A"], project_id="shop", category="tip")
    links.link(db, USER, second.id, first.id, "supersedes")
    assert share(db, folder).files_written == 2
    written = files_in(folder)
    assert TOKEN not in str(written)

    assert run_import(other, folder).summary == "2 added"
    assert named_links(other) == named_links(db)
    share(other, home / "again")
    assert files_in(home / "again") == written
    assert (share(db, folder).files_written, share(other, folder).files_written) == (0, 0)
    assert run_sync(db).summary == "nothing changed"
    assert TOKEN in everything(db)[0].summary

    writing.update(db, USER, second.id, {"topic": "Renamed"})
    share(db, folder)
    assert files_in(folder).keys() == written.keys()


def test_changes_to_different_fields_merge_and_nothing_unmerged_is_overwritten(db, other, home):
    folder = home / "team"
    a, b = add(db, "A", tags=["old", "kept"], project_id="shop"), add(db, "B", project_id="shop")
    links.link(db, USER, a.id, b.id, "depends_on")
    share(db, folder)
    run_import(other, folder)
    writing.update(other, USER, 1, {"summary": "Theirs.", "tags": ("kept", "new")})
    links.unlink(other, USER, 1, 2)
    writing.set_archived(other, USER, [2], True)
    share(other, folder, Filters(scope=Scope("shop")))
    theirs = files_in(folder)

    writing.update(db, USER, a.id, {"importance": Importance.STRATEGIC, "tags": (*a.tags, "mine")})
    assert len(share(db, folder).problems) == 2
    assert files_in(folder) == theirs
    assert run_sync(db).summary == "2 updated"
    assert share(db, folder).problems == []
    run_sync(other)
    for store in (db, other):
        a, b = everything(store)
        assert (a.summary, a.importance, b.archived) == ("Theirs.", "strategic", True)
        assert (set(a.tags), named_links(store)) == ({"kept", "new", "mine"}, set())


@pytest.mark.parametrize("way", ["--no-rebase", "--rebase"])
def test_a_git_conflict_keeps_both_versions_and_the_stores_converge(db, other, home, way):
    ours = make_repository(home / "ours")
    add(db, "Retries", "Three.")

    def publish(store, clone):
        assert share(store, clone / "memory").problems == []
        git(clone, "add", "-A")
        git(clone, "commit", "-qm", "Share")

    publish(db, ours)
    git(home, "clone", "-q", "ours", "theirs")
    theirs = home / "theirs"
    run_import(other, theirs / "memory")
    for store, clone, summary in ((db, ours, "Five."), (other, theirs, "Seven.")):
        writing.update(store, USER, 1, {"summary": summary})
        publish(store, clone)
    pull = subprocess.run(["git", "pull", way], cwd=theirs, capture_output=True)
    assert b"CONFLICT" in pull.stdout

    assert run_sync(other).summary == "1 kept in both versions"
    publish(other, theirs)
    git(ours, "pull", "-q", "--no-rebase", str(theirs), "HEAD")
    run_sync(db)
    for store in (db, other):
        assert [(e.summary, e.tags) for e in everything(store)] == [
            ("Seven.", ()),
            ("Five.", ("other-version",)),
        ]


def test_a_deleted_entry_stays_away_and_only_a_configured_folder_archives(db, other, home):
    folder = home / "team"
    add(db, "A")
    add(db, "B")
    share(db, folder)
    write_files(folder, {"by-hand.md": "A note."})
    assert run_sync(other, markdown_folders=[folder]).summary == "3 added"
    assert share(other, folder).files_written == 0
    writing.delete(db, USER, [1])
    a, b, _ = sorted(folder.iterdir())
    a.write_text(a.read_text().replace("A note.", "Changed by hand."))
    b.rename(home / b.name)
    assert run_sync(db).summary == "1 left out as deleted here"
    assert run_sync(other, markdown_folders=[folder]).summary == "1 updated, 1 archived"
    (home / b.name).rename(b)
    assert run_sync(other, markdown_folders=[folder]).summary == "1 restored"
    assert by_topic(other)["A"].summary == "Changed by hand."


def test_a_mirror_that_both_have_is_one_entry(db, other, home):
    write_files(home / "shop", {"CLAUDE.md": "Use pnpm."})
    run_sync(db)
    share(db, home / "shop/memory-bank")
    assert str(home) not in str(files_in(home / "shop/memory-bank"))
    run_import(other, home / "shop/memory-bank")
    for store in (db, other):
        run_sync(store)
        assert [entry.mirrored for entry in everything(store)] == [True]


def test_mirrors_of_ignored_and_personal_files_stay_out_of_a_repository(home):
    shop = make_repository(home / "shop", {"CLAUDE.md": "Use pnpm.", ".gitignore": "memory-bank\n"})
    private = {"CLAUDE.local.md": "My secret plan.", "memory-bank/plan.md": "An unlisted plan."}
    write_files(shop, private)
    write_files(home, {".claude/CLAUDE.md": "My own plan."})
    recall("sync", cwd=shop)
    recall("add", "Retries", "Three.", cwd=shop)
    local = json.loads(recall("search", "secret", "--json", cwd=shop).stdout)[0]["id"]
    recall("edit", str(local), "--summary", "My secret plan, edited here.", cwd=shop)

    def export(path, *flags):
        notices = recall("export", str(path), "--format", "markdown", *flags, cwd=shop).stderr
        files = (shop / path).iterdir() if (shop / path).is_dir() else [shop / path]
        texts = "".join(file.read_text() for file in files)
        return [
            word for word in ("Three", "pnpm", "secret", "unlisted", "own") if word in texts
        ], notices

    words, notices = export(".memory")
    assert words == ["Three", "pnpm"] == export("all.md")[0]
    assert "Left out 3 mirrors of ignored or personal files" in notices
    assert export("tips", "--no-mirrors")[0] == ["Three"]
    assert len(export(home / "elsewhere")[0]) == len(export(".memory", "--personal")[0]) == 5
    assert export(".memory")[1].count("is from an ignored or personal file: remove it") == 3
    assert "holds 3 mirrors of ignored" in recall("export", "all.json", cwd=shop).stderr


def test_an_export_does_not_go_through_a_committed_link(db, home):
    shop = make_repository(home / "shop")
    (home / "outside").mkdir()
    (shop / ".memory").symlink_to(home / "outside")
    add(db, "Retries")
    assert share(db, shop / ".memory").files_written == 1
    git(shop, "add", "-A")
    with pytest.raises(InvalidInput, match="committed link"):
        share(db, shop / ".memory")


@pytest.mark.parametrize("form", ["export", "graph"])
def test_a_long_circle_of_successors_loses_one_link_without_a_search_for_each(db, home, form):
    size, statements = 200, []
    ends = [(f"n{n}", f"n{(n + 1) % size}") for n in range(size)]
    if form == "export":
        link = {"relation_type": "supersedes"}
        lines = [{"uid": a, "topic": a, "links": [link | {"uid": b}]} for a, b in ends]
    else:
        lines = [
            {"type": "entity", "name": a, "entityType": "x", "observations": []} for a, _ in ends
        ]
        lines += [
            {"type": "relation", "from": a, "to": b, "relationType": "supersedes"} for a, b in ends
        ]
    (home / "all.jsonl").write_text("\n".join(map(json.dumps, lines)))
    db.set_trace_callback(statements.append)
    [problem] = run_import(db, home / "all.jsonl").problems
    assert "would supersede each other" in problem.message
    assert sum(not entry.superseded for entry in everything(db)) == 1
    assert not any("RECURSIVE older" in statement for statement in statements)


def test_decision_records_that_supersede_each_other_stay_and_follow_the_correction(db, home):
    def write(first, second):
        write_files(
            home / "shop/docs/adr",
            {
                "0001-queue.md": f"# 1. Queue\n\n## Status\n\n{first}\n\n## Decision\n\nQueue.",
                "0002-cron.md": f"# 2. Cron\n\n## Status\n\n{second}\n\n## Decision\n\nUse cron.\n",
            },
        )
        return run_sync(db, home / "shop")

    forth, back = "Supersedes [1](0001-queue.md)", "Supersedes [2](0002-cron.md)"
    assert len(write(back, forth).problems) == 1
    assert sorted(entry.superseded for entry in everything(db)) == [False, True]
    for first, second, superseded in (
        ("Accepted", forth, [True, False]),
        (back, "Accepted", [False, True]),
    ):
        assert write(first, second).problems == []
        assert [entry.superseded for entry in everything(db)] == superseded


@pytest.mark.parametrize("line", ["recall: 1  # format", "recall:\xa01", 'Recall : "1"'])
def test_a_shared_file_is_known_however_its_first_line_is_typed(line):
    text = render_shared(PortableEntry(Draft(uid="abc", topic="Retries", summary="Three.")))
    typed = text.replace("recall: 1", line)
    assert is_shared(typed)
    assert parse_shared(typed) == parse_shared(text)

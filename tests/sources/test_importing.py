import json
from contextlib import closing
from dataclasses import replace

import pytest

from recall.model.entry import Draft, Importance
from recall.model.errors import InvalidInput
from recall.model.history import USER
from recall.model.view import Archived, Filters
from recall.sources.sync.read import IdentitySet
from recall.sources.transfer.exporting import ExportFormat, export_to
from recall.sources.transfer.importing import format_of
from recall.store import backups, entries, integrity, links, undo, writing
from recall.store.opening import open_store
from tests.sources.samples import (
    DATABASES,
    GRAPH,
    TABLE,
    TEXTS,
    TOKEN,
    by_topic,
    everything,
    furnish,
    make_database,
    named_links,
    run_import,
    run_sync,
)
from tests.support import add, write_files

ALL = Filters(archived=Archived.INCLUDE)


@pytest.fixture
def other(home):
    with open_store(home / "other.db") as store:
        yield store


def contents(db):
    uids = {entry.id: entry.uid for entry in everything(db)}
    return (
        {e.uid: replace(e, id=0, revision=0, tags=tuple(sorted(e.tags))) for e in everything(db)},
        {
            replace(k, source_id=uids[k.source_id], target_id=uids[k.target_id])
            for k in links.all_links(db)
        },
    )


def test_formats_are_told_by_content(home):
    told = {}
    for name, text in TEXTS.items():
        path = home / (name if name.endswith((".md", ".json")) else f"{name}.txt")
        path.write_text(text, encoding="utf-16")
        told[name] = format_of(path)
    assert list(told.values()) == [
        *("claude-memory", "claude-md", "memory-bank", "adr", "adr", "basic-memory"),
        *("mcp-graph", "orchestkit", "orchestkit", "csv"),
    ]
    assert tuple(format_of(make_database(home / tool, tool)) for tool in DATABASES) == DATABASES


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.xlsx", b"PK\x03\x04", "save it as CSV"),
        ("a.csv", b"", "is empty"),
        ("a.csv", b"x,y\n1,2", "no header row"),
        ("a.csv", b"topic,date\nA,01/02/2026", "line 2 where '01/02/2026' may have the day or"),
        ("a.json", b'{"format": "recall", "version": 2, "entries": []}', "newer recall"),
        ("a.json", b'{"name": "package"}', "no format that recall knows"),
        ("a.db", b"SQLite format 3\x00 and rubbish" * 50, "cannot be read"),
        (".env", b"topic,summary\nA,B", "never opened"),
    ],
)
def test_a_refusal_names_the_cause_and_stores_nothing(db, home, name, data, cause):
    (home / name).write_bytes(data)
    with pytest.raises(InvalidInput, match=cause):
        run_import(db, home / name)
    assert everything(db) == []


def test_the_store_itself_and_a_huge_file_are_refused(db, home):
    with (home / "huge.jsonl").open("wb") as file:
        file.truncate(3 * 2**30)
    for path, cause in ((db.path, "the store itself"), (home / "huge.jsonl", "limit is 2,048 MiB")):
        with pytest.raises(InvalidInput, match=cause):
            run_import(db, path)
    with pytest.raises(InvalidInput, match="the store itself"):
        export_to(db, ALL, ExportFormat.JSON, db.path)


@pytest.mark.parametrize("by_backup", [False, True])
def test_export_then_import_twice_loses_and_repeats_nothing(db, other, home, by_backup):
    furnish(home)
    run_sync(db)
    draft = Draft(topic=" odd\x1b[2J", summary=f"{TOKEN}\r\n", details="\n部署 ", pinned=True)
    odd = writing.add(db, USER, draft, allow_secret=True).entry
    writing.update(db, USER, 2, {"summary": "Edited here."})
    links.link(db, USER, odd.id, 1, "see also", "2020-01-01 00:00:00")
    entries.touch(db, [1])
    path = backups.backup(db) if by_backup else home / "all.json"
    if not by_backup:
        export_to(db, ALL, ExportFormat.JSON, path)
        assert path.stat().st_mode & 0o077 == 0
    assert run_import(other, path).summary == "35 added"
    assert run_import(other, path).summary == "nothing changed"
    assert contents(other) == contents(db)
    assert not run_sync(other).changed
    assert len(everything(other)) == 35


def test_json_carries_edits_both_ways_and_keeps_both_of_two(db, other, home):
    def send(source, target):
        export_to(source, ALL, ExportFormat.JSON, home / "way.json")
        return run_import(target, home / "way.json").summary

    add(db, "Retries", "Three.")
    export_to(db, ALL, ExportFormat.JSON, home / "old.json")
    send(db, other)
    writing.update(other, USER, 1, {"summary": "Five."})
    writing.set_pinned(db, USER, [1], True)
    assert send(other, db) == "1 updated"
    assert run_import(db, home / "old.json").summary == "nothing changed"
    assert [(e.summary, e.pinned) for e in everything(db)] == [("Five.", True)]
    writing.update(db, USER, 1, {"summary": "Six."})
    writing.update(other, USER, 1, {"summary": "Seven."})
    assert [send(other, db), send(other, db)] == ["1 kept in both versions", "nothing changed"]
    assert [entry.summary for entry in everything(db)] == ["Six.", "Seven."]


def test_a_graph_survives_export_and_is_not_repeated(db, other, home):
    write_files(home, {"in.jsonl": GRAPH})
    run_import(db, home / "in.jsonl")
    add(db, "Api", "A namesake.", details="Free\ntext")
    export_to(db, ALL, ExportFormat.GRAPH, home / "out.jsonl")
    lines = [json.loads(line) for line in (home / "out.jsonl").read_text().splitlines()]
    assert [(line["name"], line["observations"]) for line in lines[1:3]] == [
        ("Api", ["serves JSON"]),
        ("Api (2)", ["A namesake.", "Free\ntext"]),
    ]
    assert run_import(db, home / "out.jsonl").summary == "nothing changed"
    run_import(other, home / "out.jsonl")
    assert named_links(other) == named_links(db) != set()


def test_a_foreign_import_can_be_repeated_undone_and_later_synced(db, home):
    path = home / "graph.jsonl"
    path.write_text(GRAPH)
    run_import(db, path)
    undo.undo(db, USER)
    assert everything(db) == []
    assert run_import(db, path).summary == "2 added"
    writing.delete(db, USER, [by_topic(db)["Api"].id])
    path.write_text(GRAPH.replace("night", "noon"))
    assert run_import(db, path).summary == "1 updated, 1 left out as deleted here"
    assert run_import(db, path, again=True).summary == "1 added"
    assert all(entry.mirrored for entry in everything(db))
    run_sync(db, graph_files=[path])
    assert by_topic(db).keys() == {"Api", "Queue"}
    assert len(named_links(db)) == 2
    with pytest.raises(InvalidInput, match="mirrored already"):
        run_import(db, path)


SAVED_BY_A_SPREADSHEET = """\
Notes;;;;;
;;;;;
 Title ;Description;Labels;Priority;Date;owner
Café hours;Open at 8, closed at 18;"shop; hours";High;14/03/2026;front desk
;;;;;
Retries;Retry webhooks 5 times;api;LOW;02/01/2026
Paging;Use cursors;api;;25/02/2026;;
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_csv_as_a_spreadsheet_saves_it_equals_the_clean_one(db, other, home, encoding):
    (home / "clean.csv").write_text(TABLE, encoding="utf-8")
    (home / "saved.csv").write_text(SAVED_BY_A_SPREADSHEET, encoding=encoding, newline="\r\n")
    run_import(db, home / "clean.csv")
    assert run_import(other, home / "saved.csv").problems == []
    assert contents(other) == contents(db)
    assert run_import(db, home / "saved.csv").summary == "nothing changed"
    first = everything(db)[0]
    assert (first.topic, first.project_id, first.importance) == (
        "Café hours",
        "shop",
        Importance.STRATEGIC,
    )
    assert (set(first.tags), first.details) == ({"shop", "hours"}, "- owner: front desk")


def test_a_bad_row_is_reported_by_line_and_spares_the_rest(db, home):
    rows = (
        f'topic,summary,importance\nA,"two\nlines",\nB,x,urgent\nC,a,b,c\nD,{TOKEN},\nE,"open\nF,x'
    )
    write_files(home, {"a.csv": rows})
    report = run_import(db, home / "a.csv", place=True)
    assert [problem.line for problem in report.problems] == [4, 5, 7]
    assert [(e.summary, e.project_id) for e in everything(db)] == [
        ("two\nlines", None),
        ("[masked GitHub token]", None),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("fenced.csv", "```csv\ntopic,summary\nQueue,Holds jobs\n```\n"),
        ("typed.jsonl", '{"type": " Entity", "name": "Queue", "entityType": "tool"}'),
        ("all.json", '{"format": "recall", "version": "1", "entries": [{"topic": "Queue"}]}'),
        ("padded.md", "# Queue\nHolds jobs\x00"),
    ],
)
def test_a_file_that_went_through_other_hands_is_still_read(db, home, name, text):
    write_files(home, {name: text})
    assert run_import(db, home / name).problems == []
    assert list(by_topic(db)) == ["Queue"]


def test_only_a_secret_that_was_stored_or_is_allowed_comes_in_unmasked(db, other, home):
    writing.add(db, USER, Draft(topic="Stored", summary=TOKEN), allow_secret=True)
    add(db, "Pasted", "PLACE")
    export_to(db, ALL, ExportFormat.JSON, home / "a.json")
    edited = (home / "a.json").read_text().replace("PLACE", TOKEN)
    write_files(home, {"a.json": edited, "a.csv": f"topic,summary\nRow,{TOKEN}", "note.md": TOKEN})
    assert run_import(other, home / "a.json").summary == "2 added; secrets masked in 1 entry"
    for name in ("a.csv", "note.md"):
        run_import(other, home / name, allow_secret=True)
    unmasked = {entry.topic for entry in everything(other) if entry.summary == TOKEN}
    assert unmasked == {"Stored", "Row", "Note"}


@pytest.mark.parametrize(
    "record", ['"topic": "Queue", "summary": "Jobs"', '"name": "Queue", "type": "entity"']
)
def test_json_is_told_by_its_content_past_its_comments(db, home, record):
    write_files(home, {"mine.json": f"// mine\n[ /* first */\n {{{record},}}, // last\n]"})
    assert run_import(db, home / "mine.json").problems == []
    assert list(by_topic(db)) == ["Queue"]


def test_records_that_are_written_together_keep_their_own_fields_and_links(db, home):
    def note(number):
        return (
            f"---\ntags: [all, n{number}]\n---\nText {number}.\n\n- builds_on [[{number - 1:03}]]\n"
        )

    write_files(home, {f"notes/{number:03}.md": note(number) for number in range(100)})
    run_import(db, home / "notes" / "050.md")
    report = run_import(db, home / "notes")
    found = by_topic(db)
    assert {topic: (e.summary, set(e.tags), e.origin.path) for topic, e in found.items()} == {
        f"{n:03}": (f"Text {n}.", {"all", f"n{n}"}, str(home / "notes" / f"{n:03}.md"))
        for n in range(100)
    }
    assert named_links(db) == {(f"{n:03}", "builds_on", f"{n - 1:03}") for n in range(1, 100)}
    assert report.summary.startswith("99 added")
    assert integrity.derived_data_faults(db) == []


def test_neighbours_with_one_uid_become_one_entry(db, home):
    lines = (
        json.dumps({"type": "entity", "name": name, "uid": name[0]}) for name in ("a1", "a2", "b")
    )
    write_files(home, {"graph.jsonl": "\n".join(lines)})
    run_import(db, home / "graph.jsonl")
    assert {entry.topic: entry.uid for entry in everything(db)} == {"a1": "a", "b": "b"}


def test_a_record_is_known_again_when_there_are_too_many_for_memory():
    with closing(IdentitySet()) as met:
        assert [met.add(name) for name in "abcdad"] == [True] * 4 + [False] * 2
        assert [name in met for name in "ade"] == [True, True, False]


def test_json_pasted_with_its_fence_is_refused_for_that(db, home):
    write_files(home, {"e.json": '```json\n[{"topic": "A", "summary": "B"}]\n```\n'})
    with pytest.raises(InvalidInput, match="wrapped in a code fence"):
        run_import(db, home / "e.json")


def test_entries_that_are_added_together_keep_their_order_fields_and_masking(db, home):
    written = [
        {"uid": "a", "topic": "Plain", "summary": TOKEN, "links": [{"uid": "c"}]},
        {"uid": "b", "topic": "Verbatim", "summary": TOKEN, "allow_secret": True, "pinned": True},
        {"uid": "c", "topic": "Tagged", "summary": "Once.", "category": "tip", "tags": ["Ärger"]},
        {"uid": "c", "topic": "Tagged", "summary": "Once.", "category": "tip", "tags": ["Ärger"]},
        {"uid": "d", "topic": "Last", "summary": TOKEN, "tags": ["ärger", "記録"]},
    ]
    (home / "export.json").write_text(json.dumps(written))
    [outcome] = run_import(db, home / "export.json").outcomes
    assert (outcome.entries, outcome.masked) == (5, 2)
    assert [
        (e.uid, TOKEN in e.summary, e.pinned, e.category, sorted(e.tags))
        for e in sorted(everything(db), key=lambda entry: entry.id)
    ] == [
        ("a", False, False, None, []),
        ("b", True, True, None, []),
        ("c", False, False, "tip", ["Ärger"]),
        ("d", False, False, None, ["Ärger", "記録"]),
    ]
    assert named_links(db) == {("Plain", "related", "Tagged")}

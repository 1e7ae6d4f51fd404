"""Telling a table's rows apart, and its dates and code page."""

from itertools import permutations

import pytest

from recall.model.errors import InvalidInput
from recall.store.opening import open_store
from tests import release
from tests.sources.samples import everything, run_import
from tests.support import recall

HEADER = "topic,summary,tags,owner"
ROWS = ("Port,Is 80,web,", "Port,Is 80,api,", "Port,Is 80,db,Ann")
WANTED = [(("api",), None), (("db",), "- owner: Ann"), (("web",), None)]


def table(home, *rows, encoding="utf-8"):
    (home / "t.csv").write_text("\n".join(rows) + "\n", encoding)
    return home / "t.csv"


def rows_in(db):
    return sorted((entry.tags, entry.details) for entry in everything(db))


def test_rows_of_one_text_stay_apart_however_the_file_is_sorted_or_cut(db, home):
    run_import(db, table(home, HEADER, *ROWS, ROWS[0]))
    assert rows_in(db) == WANTED
    for rows in (*permutations(ROWS), *permutations(ROWS, 1)):
        run_import(db, table(home, HEADER, *rows))
        assert rows_in(db) == WANTED


def test_a_new_row_above_its_twin_is_the_one_added(db, home):
    run_import(db, table(home, HEADER, ROWS[0]))
    run_import(db, table(home, HEADER, *reversed(ROWS)))
    assert rows_in(db) == WANTED


def test_a_tag_added_to_a_row_goes_to_its_entry(db, home):
    run_import(db, table(home, HEADER, ROWS[0]))
    run_import(db, table(home, HEADER, "Port,Is 80,web;tls,"))
    assert [sorted(entry.tags) for entry in everything(db)] == [["tls", "web"]]


def test_a_file_that_the_release_imported_adds_nothing(home):
    if (released := release.unpack(home / "release")) is None:
        pytest.skip("the history lacks the release")
    file = table(home, HEADER, ROWS[0], ROWS[2], "Host,Is tea.example,dns,Bo")
    recall("--db", home / "old.db", "import", file, env=released)
    with open_store(home / "old.db") as db:
        before = {entry.uid for entry in everything(db)}
        run_import(db, file)
        assert {entry.uid for entry in everything(db)} == before
        assert len(before) == 3


def test_dates_in_both_orders_are_refused_until_one_is_chosen(db, home):
    file = table(
        home, "topic,date", "A,30/11/2026 12:00", "B,02/03/2026 12:00", "C,11/30/2026 12:00"
    )
    with pytest.raises(
        InvalidInput, match=r"day first \('30/11.*line 2.*month first \('11/30.*line 4"
    ):
        run_import(db, file)
    assert not everything(db)
    run_import(db, file, day_first=True)
    days = {entry.topic: entry.created_at[:10] for entry in everything(db)}
    assert days == {"A": "2026-11-30", "B": "2026-03-02", "C": "2026-11-30"}


def test_one_impossible_date_settles_no_order(db, home):
    run_import(
        db, table(home, "topic,date", "A,99/99/2026", "B,11/30/2026 12:00", "C,02/03/2026 12:00")
    )
    assert sorted(entry.created_at[:10] for entry in everything(db)) == ["2026-02-03", "2026-11-30"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("gbk", "周五不要发布"), ("cp1251", "Не в пятницу"), ("cp932", "金曜日は表を更新しない")],
)
def test_a_table_in_a_code_page(db, home, encoding, text):
    run_import(db, table(home, "topic,summary", f"Deploys,{text}", encoding=encoding))
    assert [entry.summary for entry in everything(db)] == [text]


@pytest.mark.parametrize(
    "row", ["Decision.,,Yes.", "ｄｅｃｉｓｉｏｎ,ｈｉｇｈ,ｙｅｓ", "decision,High.,y"]
)
def test_keywords_as_people_type_them(db, home, row):
    run_import(db, table(home, "topic,category,priority,pinned", f"Port,{row}"))
    found = [(entry.category, entry.importance, entry.pinned) for entry in everything(db)]
    assert found == [("decision", "strategic", True)]

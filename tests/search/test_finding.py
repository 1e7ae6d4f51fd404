"""What a query finds."""

import sqlite3
from contextlib import closing

import pytest

from recall.model import times
from recall.model.entry import Importance
from recall.model.history import USER
from recall.model.view import Archived, Filters, Scope, Sort, SortKey, View
from recall.search.engine import advise, search
from recall.store import entries, writing
from recall.store.opening import open_store
from tests.support import add

NOTES = {
    "ticket": "Ticket PAY-4821: pin node 20.11 in src/api/app.py",
    "sorting": "don't call std::sort",
    "chinese": "部署前先清缓存redis再重启",
    "japanese": "デプロイの前にキャッシュを消す",
    "korean": "배포 전에 캐시를 비운다",
    "pool": "db pool is 10",
    "hooks": "We retry webhooks with backoff",
    "lookup": "getUserById reads user_cache",
    "accents": "Das Café in der Straße, naïve Москва",
    "flags": "Run it with --frozen-lockfile; C# and .NET need HTTPServer",
}


@pytest.fixture
def notes(db):
    for topic, summary in NOTES.items():
        add(db, topic, summary)


@pytest.mark.parametrize(
    ("topic", "queries"),
    [
        ("ticket", ["PAY-4821", "pay", "4821", "20.11", "v20.11", "src/api/app.py", "app.py"]),
        ("ticket", ["api/app", "src/api/ap", "20.1", "PAY-48", "pin node", '"pin node"', "tick*"]),
        ("sorting", ["don't", "don’t", "std::sort", "STD", "calling"]),
        ("chinese", ["缓存", "清缓存", "redis", "缓", "缓存redis", '"先清缓存"', "部署 重启"]),
        ("japanese", ["キャッシュ", "デプロイ", "消"]),
        ("korean", ["캐시", "배포", "캐"]),
        ("pool", ["db", "DB pool", "10"]),
        ("hooks", ["webhook", "retries", "retrying", "webh", "retryi", "backoff webhooks"]),
        ("lookup", ["user", "getUserById", "getuserbyid", "user_cache", "UserById", "userCache"]),
        ("accents", ["cafe", "CAFÉ", "cafe\u0301", "strasse", "naive", "москва", "ｃａｆｅ"]),
        ("flags", ["--frozen-lockfile", "lockfile", "C#", ".NET", "server", "http"]),
    ],
)
def test_each_query_finds_its_entry_first(notes, find, topic, queries):
    assert {query: find(query)[:1] for query in queries} == {query: [topic] for query in queries}


@pytest.mark.parametrize(
    ("query", "topics"),
    [
        ("redis cache", ["both", "redis alone", "reversed"]),
        ("redis AND cache", ["both", "reversed"]),
        ('"redis cache"', ["both"]),
        ('"redis ca', ["both"]),
        ("redis -cache", ["redis alone"]),
        ("redis NOT cache", ["redis alone"]),
        ('redis -"redis cache"', ["redis alone", "reversed"]),
        ("-redis", ["other"]),
        ("queue OR alone", ["other", "redis alone"]),
        ("(queue OR alone) AND redis", ["redis alone"]),
        ("NOT (queue OR alone)", ["both", "reversed"]),
        ("que* jobs", ["other"]),
        ('"alone redis"', []),  # the topic's end and the summary's start
        ('"que" jobs', []),
        ("queue OR tag:hot", ["both", "other"]),
    ],
)
def test_explicit_syntax_is_strict(db, find, query, topics):
    add(db, "both", "The Redis cache is shared.", tags=["hot"])
    add(db, "reversed", "Cache sessions in Redis.")
    add(db, "redis alone", "Redis holds locks.")
    add(db, "other", "A queue for jobs.")
    assert sorted(find(query)) == topics


def test_filters(db, find):
    old = times.days_ago(90)
    add(db, "a", "note", tags=["API", "two words"], project_id="shop", category="tip", pinned=True)
    add(db, "b", "note", tags=["api"], importance=Importance.STRATEGIC, source="design review")
    add(db, "c", "note", project_id="blog", created_at=old, updated_at=old)
    add(db, "d", "note", archived_at=old)
    expected = {
        "tag:api": "ab",
        'tag:api tag:"two words"': "a",
        "-tag:api": "c",
        "project:blog": "c",
        "project:global": "b",
        "importance:strategic": "b",
        "importance:str": "b",
        "category:tip": "a",
        "source:review": "b",
        "since:7d": "ab",
        "before:7d": "c",
        "since:2001-01-01 before:2001-01-02": "",
        "since:2001-01-01": "abc",
        "is:pinned": "a",
        "is:stale": "c",
        "is:archived": "d",
        "#4": "d",
        "tag:": "abc",
    }
    for words in ("", "note "):
        assert {query: "".join(sorted(find(words + query))) for query in expected} == expected
    assert sorted(find("note", scope=Scope("shop"))) == ["a", "b"]
    assert find("note project:blog", scope=Scope("shop")) == ["c"]
    assert len(find("note", archived=Archived.INCLUDE)) == 4


def test_what_only_looks_like_a_filter_is_text(db, find):
    add(db, "colours", "The theme is:blue and TTL: 30, see http://example.com/a")
    for query in ("is:blue", "TTL:", "http://example.com/a"):
        assert find(query) == ["colours"]


def test_filters_apply_before_the_limit(db, find):
    for number in range(30):
        add(db, f"cache {number}", "cache cache", tags=["api"])
    add(db, "weak", "Something else.", details="A cache, once.", tags=["api", "todo"])
    assert find("cache tag:api tag:todo", limit=5) == ["weak"]


def test_tags_are_searchable(db, find):
    add(db, "tagged", tags=["observability"])
    assert find("observ") == ["tagged"]


def test_an_empty_query_lists_the_newest_first(db, find):
    for days in (3, 1, 2):
        add(db, f"{days} days", updated_at=times.days_ago(days))
    assert find("") == find("  ") == ["1 days", "2 days", "3 days"]


def test_an_edit_or_a_delete_takes_the_old_words_away(db, find):
    first, second = add(db, "first", "redis"), add(db, "second", "redis")
    assert len(find("redis")) == 2
    writing.update(db, USER, first.id, {"summary": "valkey"})
    assert (find("redis"), find("valkey")) == (["second"], ["first"])
    writing.delete(db, USER, [second.id])
    assert find('"redis"') == []


def test_every_hit_is_reachable_once_in_any_order(db):
    for number in range(45):
        add(db, f"note {number * 7 % 45:02}", "cache " * (number % 5 + 1))
    ranked = search(db, View("cache"), limit=0)
    pages = [ranked.ids(db, offset, 10) for offset in range(0, 50, 10)]
    assert ranked.total == 45
    assert [entry_id for page in pages for entry_id in page] == ranked.ids(db, 0, 45)
    assert sorted(ranked.ids(db, 0, 99)) == list(range(1, 46))
    by_topic = search(db, View("cache", sort=Sort(SortKey.TOPIC)), limit=45)
    assert [hit.entry.topic for hit in by_topic.hits] == [f"note {n:02}" for n in range(45)]


@pytest.mark.parametrize(
    ("typed", "searched"),
    [("redsi", "redis"), ("use postgers tag:db", "use postgres tag:db"), ("redis", None)],
)
def test_a_misspelt_word_finds_its_entry_and_says_what_was_searched(db, typed, searched):
    add(db, "Stores", "Use Redis beside Postgres.", tags=["db"])
    (hit,) = search(db, View(typed)).hits
    assert hit.searched_for == searched


def test_a_word_unlike_any_other_is_not_respelt(db, find):
    add(db, "Stores", "Use Redis for the lock.")
    assert find("kafka") == find("mock") == find('"redsi"') == []


def test_no_hits_say_what_would_help(db):
    add(db, "Elsewhere", "kafka", project_id="blog")
    add(db, "Retired", "rabbit", archived_at=times.now())
    add(db, "Here", "redis cluster", tags=["api"])

    def advice(query):
        return advise(db, View(query, Filters(scope=Scope("shop"))))

    assert advice("kafka") == ["1 result in other projects: add project:all."]
    assert advice("rabbit") == ["1 result in the archive: add is:archived."]
    assert advice('"redsi"') == ["1 result for plain words: redis"]
    assert advice("redis tag:web") == ["1 result without the filters."]
    assert advice("zzz") == ["Try fewer or other words."]


def test_filters_follow_changes_that_make_no_revision(db):
    def found(state):
        return sorted(hit.entry.id for hit in search(db, View(f"cache is:{state}")).hits)

    first, second = add(db, "Cache one").id, add(db, "Cache two").id
    assert (found("unused"), found("doubled")) == ([first, second], [])
    entries.touch(db, [first])
    assert found("unused") == [second]
    with closing(sqlite3.connect(db.path)) as other, other:
        other.execute("UPDATE recall_entries SET twin_of = ? WHERE id = ?", (first, second))
    assert found("doubled") == [second]


@pytest.mark.parametrize("sort", [None, Sort(SortKey.TOPIC), Sort(SortKey.TAGS, reverse=True)])
def test_typing_finds_at_each_letter_what_a_new_connection_does(db, sort):
    texts = ["cache retry", "cat care", "how we retry", "retries of redis", "the cache of redis"]
    for number, text in enumerate(texts * 2):
        add(db, f"{number * 7 % 10} {text}", text, tags=[f"tag{number % 3}"])

    def found(db, query):
        results = search(db, View(query, sort=sort))
        return [(hit.entry.id, hit.score) for hit in results.hits], results.terms, results.corrected

    for query in (
        "cache redsi retry cache",
        "the cat OR redis tag:TAG1",
        "how do we retry the cache",
    ):
        ends = [*range(1, len(query) + 1), *range(len(query), 0, -3)]
        for end in ends:
            with open_store(db.path) as new:
                assert found(db, query[:end]) == found(new, query[:end]), query[:end]
        add(db, f"5 {query}", query)

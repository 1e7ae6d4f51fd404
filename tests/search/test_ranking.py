"""In what order the hits come."""

import random

import pytest

from recall.model import times
from recall.model.entry import LEVELS, Importance
from recall.model.history import USER
from recall.model.view import View
from recall.search.engine import search
from recall.store import links
from recall.store.steps import step
from tests.benchmarks.retrieval import fill, measures, own_set
from tests.search.reference import Exhaustive
from tests.support import add


def aged(days):
    return {"created_at": times.days_ago(days), "updated_at": times.days_ago(days)}


def test_the_topic_weighs_most_and_the_details_least(db, find):
    add(db, "Cache policy for pages", "Pages are kept.")
    add(db, "In the summary", "The cache is small.")
    add(db, "In the details", "Pages are kept.", details="The cache is small. " + "Filler. " * 20)
    assert find("cache") == ["Cache policy for pages", "In the summary", "In the details"]


def test_an_exact_topic_is_first_however_old(db, find):
    add(db, "Rate limiting", "See the wiki.", importance=Importance.TACTICAL, **aged(2000))
    for number in range(20):
        add(db, f"Rate limiting {number}", "Rate limiting, rate limiting.", tags=["rate", "limit"])
    for query in ("rate limiting", "RATE-LIMITING", '"Rate limiting"'):
        assert find(query)[0] == "Rate limiting"


def test_importance_and_recency_break_only_near_ties(db, find):
    add(db, "strategic", "retry once", importance=Importance.STRATEGIC, **aged(400))
    add(db, "new", "retry once", **aged(1))
    add(db, "old", "retry once", **aged(400))
    add(db, "retry", "Barely matters.", importance=Importance.TACTICAL, **aged(900))
    assert find("retry ") == ["retry", "strategic", "new", "old"]


def test_a_superseded_entry_ranks_under_its_successor(db, find):
    oldest = add(db, "Retry delay", "Retry delay is fixed; retry delay is 5 s.")
    older = add(db, "Retry, doubled", "The delay doubles.")
    newest = add(db, "Jitter", "Random.", details="Each retry gets a random delay.")
    links.link(db, USER, older.id, oldest.id, "supersedes")
    links.link(db, USER, newest.id, older.id, "supersedes")
    assert find("retry delay") == ["Jitter", "Retry, doubled", "Retry delay"]


def test_entries_that_supersede_each_other_are_both_found(db, find):
    one, other = add(db, "one", "retry"), add(db, "other", "retry")
    db.executemany(
        "INSERT INTO memory_relations(source_id, target_id, relation_type)"
        " VALUES (?, ?, 'supersedes')",
        [(one.id, other.id), (other.id, one.id)],
    )
    assert sorted(find("retry")) == ["one", "other"]


def test_cpp_is_not_c(db, find):
    add(db, "Codec", "Use C++ for the codec", **aged(500))
    for number in range(60):
        add(db, f"C note {number}", "Plain C is used for the C bindings.")
    assert find("C++")[0] == find("c++")[0] == "Codec"


def test_the_word_as_typed_beats_what_it_begins(db, find):
    add(db, "longer", "The authorization header.")
    add(db, "typed", "The auth header.", **aged(300))
    assert find("auth") == ["typed", "longer"]


def test_entries_with_all_the_words_come_before_partial_ones(db):
    add(db, "Redis", "Redis, Redis, Redis.")
    add(db, "Both", "A long note.", details="Somewhere it names redis and a timeout.")
    results = search(db, View("redis timeout"))
    assert [(hit.entry.topic, hit.partial) for hit in results.hits] == [
        ("Both", False),
        ("Redis", True),
    ]
    assert (results.total, results.exact) == (2, 1)


def test_a_question_is_ranked_as_a_whole(db):
    add(db, "Errors", "How we do logging.")
    add(db, "Delivery", "We retry webhooks with backoff")
    first = search(db, View("how do we handle failed webhooks?")).hits[0]
    assert (first.entry.topic, first.partial) == ("Delivery", True)


def test_a_question_also_finds_words_of_like_meaning_but_ranks_its_own_first(db, find):
    add(db, "Own", "Delete branches once they are merged.")
    add(db, "Near", "Remove branches once they are merged.")
    add(db, "Neither", "Rebase branches once they are merged.")
    add(db, "Short name", "The db is Postgres.")
    assert find("when do we delete branches?") == ["Own", "Near", "Neither"]
    assert find("which database?") == ["Short name"]
    assert (find("delete"), find("database")) == (["Own"], [])


def test_a_question_that_names_a_time_prefers_what_was_written_then(db, find):
    for month in ("03", "05", "08"):
        day = f"2025-{month}-10 12:00:00"
        add(db, month, "The deploy broke.", created_at=day, updated_at=day)
    assert find("what broke the deploy in May 2025?")[0] == "05"
    assert find("what may have broken the deploy?")[0] == "08"


@pytest.mark.parametrize(
    "question", ["Welche Datenbanken nutzt Billing?", "Wo liegen die Sitzungen der Datenbanken?"]
)
def test_a_german_question_finds_other_forms_and_compounds(db, find, question):
    add(db, "Speicher", "Jede Sitzung kommt in eine Kundendatenbank.")
    add(db, "Anderes", "Welche Farbe hat der Knopf, und wo ist die Leiste?")
    assert find(question) == ["Speicher"]


def test_the_order_is_that_of_the_formula_run_over_every_entry(db):
    chance = random.Random(1)
    words = ["cache", "cached", "cable", "queue", "query", "retry", "lock", "token", "worker"]

    def text(most):
        return " ".join(chance.choices([*words, *["filler"] * 30], k=chance.randint(2, most)))

    with step(db, USER):
        for number in range(1, 301):
            level, age = chance.choice(LEVELS), aged(chance.randrange(700))
            add(db, f"note {text(4)}", text(20), details=text(60), importance=level, **age)
            if number > 1 and chance.random() < 0.1:
                links.link(db, USER, number, chance.randrange(1, number), "supersedes")
    queries = ["cache", "que", "cab", "retry lock", "token OR worker", "lock tok"]
    exhaustive = Exhaustive(db, queries)
    for query in queries:
        assert search(db, View(query), limit=0).ids(db, 0, 20) == exhaustive.best(query), query


@pytest.mark.parametrize(("name", "least"), [("notes", 0.88), ("notes-de", 0.95)])
def test_recall_at_ten(db, name, least):
    (store,) = own_set(name)
    fill(db, store["entries"])
    answers = [
        (search(db, View(question["query"]), limit=0).ids(db, 0, 10), question["relevant"])
        for question in store["questions"]
    ]
    assert measures(answers)[0] >= least

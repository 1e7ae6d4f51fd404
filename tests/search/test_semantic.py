"""Search by meaning, with the real model, and similar entries with and without it."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from recall.model.errors import RecallError
from recall.model.history import USER
from recall.model.view import EVERYTHING, View
from recall.search import embedding, indexer, semantic
from recall.search.engine import search
from recall.search.similar import similar
from recall.store import links, purge, vectors, writing
from recall.store.opening import open_store
from tests.support import ROOT, add, recall, throwaway_home

NOTES = {
    "Money amounts": "Store prices as integer cents. Never floats.",
    "Icon set": "Icons come from lucide.",
    "On-call rota": "The rota changes on Tuesdays.",
    "Sessions": "Users stay signed in for a day.",
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The folder of the default model, downloaded once. CI must not skip this."""
    folder = tmp_path_factory.mktemp("model") / "english"
    with throwaway_home():
        try:
            return shutil.copytree(embedding.folder_of(embedding.fetch("english")), folder)
        except RecallError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))


@pytest.fixture
def notes(db):
    return [add(db, topic, summary) for topic, summary in NOTES.items()]


def topics(db, query, **options):
    return [hit.entry.topic for hit in search(db, View(query), **options).hits]


def test_the_real_model_finds_what_no_word_does(db, notes, model):
    question = "how is currency represented?"
    assert topics(db, question) == []
    assert "every entry has its vector" in recall("semantic", "on", model).stdout
    first = json.loads(recall("search", question, "--json").stdout)[0]
    assert (first["topic"], first["partial"]) == ("Money amounts", True)
    assert topics(db, "login duration")[0] == "Sessions"
    assert topics(db, "rota")[0] == "On-call rota"

    assert topics(db, "货币怎么表示") == []  # the English model is not asked

    by_text = search(db, View(question), meaning=False)
    assert (by_text.total, by_text.refinable) == (0, True)

    writing.update(db, USER, notes[1].id, {"summary": "Dogs and cats are welcome in the office."})
    assert vectors.missing_count(db) == 1
    while indexer.index_some(db):
        pass
    assert (vectors.missing_count(db), topics(db, "pets policy")[0]) == (0, "Icon set")

    billing = add(db, "Billing precision", "Currency values are whole numbers, not decimals.")
    assert [hit.entry.topic for hit in similar(db, billing, EVERYTHING)] == ["Money amounts"]

    assert "is off" in recall("semantic", "off").stdout
    assert topics(db, "login duration") == []


FILLER = "".join(
    f"- Step {number} of the build copies the assets and checks their sizes.\n"
    for number in range(40)
)


def test_the_end_of_a_long_entry_is_found_by_meaning_and_purged_with_it(db, notes, model):
    long = add(db, "Handbook", "How we work.", details=FILLER + "\nDogs and cats are welcome. " * 9)
    vectors.use_model(db, str(model))
    semantic.embed_all(db)
    assert topics(db, "pets policy") == ["Handbook"]
    assert topics(db, "may I bring a puppy?") == ["Handbook"]
    assert "Handbook" not in topics(db, "may I bring a puppy? -dogs")
    purge.erase(db, [long.id])
    assert vectors.of_entries(db, [long.id]) == {}
    assert topics(db, "pets policy") == []


@pytest.mark.parametrize(
    "details", [FILLER, "One sentence. " * 200, "word " * 500, "缓" * 1_700, ""]
)
def test_passages_hold_all_of_an_entry_each_under_its_topic(db, details):
    passages = semantic.passages_of(add(db, "Topic", "Summary.", details=details))
    pieces = [passage.removeprefix("Topic: ") for passage in passages]
    assert all(passage.startswith("Topic: ") for passage in passages)
    assert max(map(len, pieces)) <= 500
    assert "".join("".join(pieces).split()) == "".join(f"Summary.{details}".split())


def test_a_batch_of_long_entries_is_short_and_none_is_passed_over(db, model):
    for number in range(8):
        add(db, f"Build {number}", "The steps.", details=FILLER)
    vectors.use_model(db, str(model))
    assert 0 < semantic.embed_some(db) < 8
    semantic.embed_all(db)
    assert vectors.missing_count(db) == 0


def test_only_an_english_question_is_reranked(db, notes, model):
    add(db, "Rota", "Die Rota ist in der Wiki.")
    add(db, "Sessions", "Sessions sind in Redis.")
    vectors.use_model(db, str(model))

    def is_reranked(query):
        found = [search(db, View(query), rerank=rerank).hits for rerank in (True, False)]
        with_it, without = ({hit.entry.id: hit.score for hit in hits} for hits in found)
        assert len(with_it) > 1
        assert with_it.keys() == without.keys()
        return with_it != without

    assert is_reranked("when does the rota change?")
    assert not is_reranked("rota change")
    assert not is_reranked("wo ist die Rota?")


def test_the_upgrade_keeps_the_vectors_of_short_entries_only(tmp_path):
    path = shutil.copyfile(ROOT / "tests/fixtures/store-v1.db", tmp_path / "old.db")
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("UPDATE memory_entries SET details = ? WHERE id = 2", [FILLER])
        old.execute("INSERT INTO recall_vectors(entry_id, vector) VALUES (1, x'01'), (2, x'02')")
    with open_store(path) as db:
        assert vectors.of_entries(db, [1, 2]) == {1: b"\x01"}


def test_words_are_still_searched_when_the_model_has_gone(db, notes, home):
    vectors.use_model(db, str(home / "moved"))
    assert topics(db, "icons") == ["Icon set"]
    assert indexer.index_some(db) == 0
    assert "only words are searched" in recall("semantic").stderr


def test_a_folder_that_is_no_model_is_refused_and_nothing_changes(db, home):
    assert "needs a tokenizer.json" in recall("semantic", "on", home, code=1).stderr
    assert "no folder" in recall("semantic", "on", home / "absent", code=1).stderr
    for name in ("tokenizer.json", "model.onnx"):
        (home / name).write_text("half a download")
    assert "is damaged" in recall("semantic", "on", home, code=1).stderr
    assert vectors.model(db) is None


def test_without_the_extra_turning_it_on_says_how_to_get_it(db, notes, home):
    (home / "onnxruntime.py").write_text("raise ImportError")
    without = {"PYTHONPATH": str(home)}
    assert "needs the extra" in recall("semantic", "on", env=without, code=1).stderr
    vectors.use_model(db, "Xenova/all-MiniLM-L6-v2")
    assert "Icon set" in recall("search", "icons", env=without).stdout


def test_similar_entries_by_words_leave_out_those_already_linked(db, notes):
    entry = add(db, "Webhook retries", "Webhooks are retried with backoff.")
    alike = add(db, "Backoff for webhooks", "The backoff doubles.")
    assert [hit.entry.id for hit in similar(db, entry, EVERYTHING)] == [alike.id]
    links.link(db, USER, entry.id, alike.id)
    assert similar(db, entry, EVERYTHING) == []

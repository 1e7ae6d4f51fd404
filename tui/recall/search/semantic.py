"""Search by meaning: embed the entries' passages, and blend closeness with the text scores."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from recall.model.entry import Entry
from recall.model.errors import StoreError
from recall.model.progress import Progress
from recall.search import embedding, reranking
from recall.search.embedding import EmbeddingModel, Vectors
from recall.search.index_reader import Ids, IndexReader, Mask, Scores, Slots, SlotTable
from recall.search.query import Query
from recall.search.ranking import Blend, top_slots, with_neighbours
from recall.store import entries, vectors
from recall.store.connection import Database
from recall.text.overlap import body_of

# The most that meaning adds, as a share of the best text score.
_WEIGHT = 0.7
# A cosine below _NOISE is ignored. From _FOUND_ALONE on, it makes a hit without any shared word.
_NOISE = 0.15
_FOUND_ALONE = 0.25
_MAX_FOUND_ALONE = 20
_RERANKED = 30
# A fit that is 0.1 above the median adds 60% of the best score.
_FIT_WEIGHT = 6
_BATCH_SIZE = 32  # passages
_TEXT_CHARACTERS = 12_000
# Up to 500 characters, which end with a line if they can, or else with a sentence or a word.
_PASSAGE = re.compile(r".{1,500}\Z|.{250,500}\n|.{250,500}[.!?。]\s|.{250,500}\s|.{500}", re.DOTALL)


class _VectorCache:
    """The saved vectors, a byte for each dimension. A later row replaces an entry's earlier one."""

    def __init__(self) -> None:
        self._model: str | None = None
        self._last_id = 0
        # The entries, the place of each one's first passage, and the passages' vectors.
        self._blocks: list[tuple[Ids, Slots, NDArray[np.int8]]] = []

    def cosines(self, db: Database, reader: IndexReader, vector: Vectors) -> Scores:
        """Return the cosine of each slot's closest passage, after reading any new rows."""
        if (model := vectors.model(db)) != self._model:
            self._model, self._last_id, self._blocks = model, 0, []
        for rows in vectors.saved_after(db, self._last_id):
            row_ids, entry_ids, data = zip(*rows, strict=True)
            starts = np.cumsum([0, *map(len, data[:-1])]) // len(vector)
            block = _unpacked(b"".join(data), len(vector))
            self._blocks.append((np.array(entry_ids, np.int64), starts, block))
            self._last_id = row_ids[-1]
        cosines = np.zeros(reader.table.size, np.float32)
        for ids, starts, block in self._blocks:
            slots = reader.table.slots_of(ids)
            closest = np.maximum.reduceat(_cosines(block, vector), starts)
            cosines[slots[slots >= 0]] = closest[slots >= 0]
        return cosines


def _int8_scale(dimensions: int) -> float:
    """Return the quantisation factor. Components rarely pass five times their usual size."""
    return float(127 * dimensions**0.5 / 5)


def _packed(vector: Vectors) -> bytes:
    return bytes(np.clip(np.rint(vector * _int8_scale(len(vector))), -127, 127).astype(np.int8))


def _unpacked(data: bytes, dimensions: int) -> NDArray[np.int8]:
    return np.frombuffer(data, np.int8).reshape(-1, dimensions)


def _cosines(block: NDArray[np.int8], vector: Vectors) -> Scores:
    cosines: Scores = np.einsum("ij,j->i", block, vector) / _int8_scale(len(vector))
    return cosines


def passages_of(entry: Entry) -> list[str]:
    """Split an entry's text into at least one passage. Each begins with the topic."""
    pieces = _PASSAGE.findall(body_of(entry)[:_TEXT_CHARACTERS]) or [""]
    return [f"{entry.topic}: {piece.strip()}" for piece in pieces]


def _model(db: Database) -> EmbeddingModel | None:
    name = vectors.model(db)
    return embedding.available(name) if name else None


def _embed(db: Database, ids: Sequence[int], wait: float | None) -> int:
    """Embed entries until that makes a batch of passages. Return how many `ids` are dealt with."""
    name, model = vectors.model(db), _model(db)
    if not (name and model and ids):
        return len(ids)
    rows, passages, done = [], 0, len(ids)
    for entry in entries.many(db, ids, _TEXT_CHARACTERS):
        packed = [_packed(model.embed(passage)) for passage in passages_of(entry)]
        rows.append((entry.id, entry.revision, b"".join(packed)))
        passages += len(packed)
        if passages >= _BATCH_SIZE:
            done = ids.index(entry.id) + 1
            break
    vectors.save(db, name, rows, wait)
    return done


class _EmbeddingQueue(list[int]):
    """Entries without a vector; finding them takes a scan, so many are found at once."""


def embed_some(db: Database) -> int:
    """Embed one short batch. Return how many entries still lack a vector, or 0 without a model."""
    if not vectors.missing_count(db) or _model(db) is None:
        return 0
    queue = db.attached(_EmbeddingQueue)
    if not queue:
        queue.extend(vectors.missing_ids(db, 64 * _BATCH_SIZE))
    done = _embed(db, queue[:_BATCH_SIZE], None)
    del queue[:done]
    return vectors.missing_count(db) if done else 0


def embed_all(db: Database, progress: Progress | None = None) -> None:
    total = vectors.missing_count(db)
    while left := embed_some(db):
        if progress:
            progress.report(max(total - left, 0), total)


def embed_newest(db: Database) -> None:
    """Embed the last few writes before a search, unless another process holds the write lock."""
    if vectors.missing_count(db):
        with suppress(StoreError):
            _embed(db, vectors.missing_ids(db, _BATCH_SIZE), wait=0)


def cosines_to_entry(db: Database, reader: IndexReader, entry: Entry) -> Scores | None:
    """Compare every slot with an entry. Return None while over half of them lack a vector."""
    model = _model(db)
    if model is None or vectors.missing_count(db) > reader.table.count // 2:
        return None
    return db.attached(_VectorCache).cosines(db, reader, model.embed(passages_of(entry)[0]))


def blend_for(db: Database, reader: IndexReader, query: Query, rerank: bool) -> Blend | None:
    """Make the function that adds meaning to the text scores, if the model suits the query."""
    model = _model(db)
    if model is None or len(query.text) < 3 or not model.knows_language(query.text):
        return None
    vector = model.embed(query.text)
    cosines = db.attached(_VectorCache).cosines(db, reader, vector)

    def blend(scores: Scores, allowed: Mask) -> Scores:
        scores = _with_closeness(scores, allowed, cosines)
        # Reranking was found to help English questions only.
        if rerank and query.question and query.language == "english" and not model.multilingual:
            return _reranked(db, reader.table, model, query, vector, scores)
        return scores

    return blend


def _with_closeness(scores: Scores, allowed: Mask, cosines: Scores) -> Scores:
    close = np.maximum(cosines - _NOISE, 0) * allowed
    alone = np.flatnonzero((scores == 0) & (close > 0))
    weakest_first = alone[np.argsort(close[alone])]
    close[weakest_first[:-_MAX_FOUND_ALONE]] = 0
    close[alone[cosines[alone] < _FOUND_ALONE]] = 0
    if not close.any():
        return scores
    blended: Scores = scores + close * (_WEIGHT * (scores.max() or 1) / close.max())
    return blended


def _reranked(
    db: Database,
    table: SlotTable,
    model: EmbeddingModel,
    question: Query,
    vector: Vectors,
    scores: Scores,
) -> Scores:
    """Raise those of the best hits whose closest passage fits well, and their short neighbours."""
    ids = table.ids[top_slots(scores, table.ids, _RERANKED)].tolist()
    best, saved = entries.many(db, ids, _TEXT_CHARACTERS), vectors.of_entries(db, ids)
    if len(best) < 2:
        return scores
    passages = [_closest_passage(entry, saved.get(entry.id), vector) for entry in best]
    fits = reranking.fits(model, question, passages)
    gains = np.zeros_like(scores)
    gains[table.slots_of([entry.id for entry in best])] = np.maximum(fits - np.median(fits), 0)
    raised: Scores = scores + with_neighbours(table, gains) * (_FIT_WEIGHT * scores.max())
    return raised * (scores > 0)


def _closest_passage(entry: Entry, saved: bytes | None, vector: Vectors) -> str:
    passages = passages_of(entry)
    if saved is None:
        return passages[0]
    return passages[int(_cosines(_unpacked(saved, len(vector))[: len(passages)], vector).argmax())]

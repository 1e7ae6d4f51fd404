"""Compare a question with a few passages token by token, which is known as late interaction.

One vector for a passage says what it is about. Its tokens' vectors also say whether each word of
the question has a counterpart there. They are too large to keep, so the model makes them anew.
"""

from collections.abc import Sequence

import numpy as np

from recall.search import bm25
from recall.search.embedding import EmbeddingModel
from recall.search.index_reader import Scores
from recall.search.query import Query
from recall.text.terms import ATOM, STOP_WORDS, fold


def fits(model: EmbeddingModel, question: Query, passages: Sequence[str]) -> Scores:
    """Score each passage by the mean cosine of the question's tokens to their closest ones in it.

    A token that few of the passages have counts for more, and a stop word for nothing.
    """
    stop_words = STOP_WORDS[question.language]
    words = [word for word in ATOM.findall(question.text) if fold(word) not in stop_words]
    telling = set(model.tokens(" ".join(words), framed=False))
    held = [set(model.tokens(passage)) for passage in passages]
    weights = [
        bm25.idf(sum(token in each for each in held), len(held)) * (token in telling)
        for token in model.tokens(question.text)
    ]
    scores = np.zeros(len(passages), np.float32)
    asked = model.embed_tokens(question.text)
    for place, passage in enumerate(passages):
        if asked is not None and any(weights) and (read := model.embed_tokens(passage)) is not None:
            # Not `@`: BLAS would start threads that keep spinning while the model needs the cores.
            closest = np.einsum("ik,jk->ij", asked, read).max(axis=1)
            scores[place] = np.average(closest, weights=weights)
    return scores

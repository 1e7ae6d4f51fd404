"""No query is a syntax error. RECALL_EXAMPLES=100000 makes a long run of the property test."""

import os
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from recall.model.errors import InvalidInput
from recall.model.view import Filters, View
from recall.search.engine import advise, search
from recall.search.highlight import snippet, spans
from recall.search.query import complete_filter, parse
from tests.support import add

PIECES = [
    *"\"“”()*-:#'\\/%_?^{}[]+.,\0\n\t ",
    *(
        " AND ",
        " OR ",
        " NOT ",
        "NEAR(",
        "tag:",
        "is:",
        "since:",
        "before:",
        "project:",
        "importance:",
    ),
    *("source:", "category:", "agent:", "7d", "9999-99-99", "99999999999999999999", "in may 2026"),
    *("retry", "redsi", "cache", "getUser", "C++", "缓存", "é", "ß", "İ", "\ud83d", "how do we "),
]
QUERIES = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join)
TEXT = "Retry getUserById with Redis, C++ and 清缓存 in the café."


@settings(max_examples=int(os.environ.get("RECALL_EXAMPLES", "400")))
@given(query=QUERIES)
@example('"retry')
@example("retry AND")
@example("*")
@example('a"b')
@example("(a OR")
@example("NOT")
@example("TTL:")
@example("since:99999999999d")
def test_any_query_gives_results_or_none(db, query):
    if not search(db, View()).total:
        add(db, "Retry", TEXT, tags=["cache"])
        add(db, "Cache", "Other words.", project_id="shop")
    results = search(db, View(query))
    assert len(results.hits) == results.total <= 2
    assert all(isinstance(line, str) for line in advise(db, View(query)))
    edges = [edge for span in spans(TEXT, results.terms) for edge in span]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(TEXT) for edge in edges)
    assert (complete_filter(query, {"tag": ["cache"]}) or query).startswith(query)


def test_the_limits(db):
    add(db, "Retry")
    assert search(db, View("retry " * 666)).total == 1
    assert search(db, View("(" * 32 + "retry")).total == 1
    with pytest.raises(InvalidInput, match="4,001 characters and the limit is 4,000"):
        search(db, View("a" * 4001))
    with pytest.raises(InvalidInput, match="32 levels"):
        search(db, View("(" * 33 + "retry"))


@pytest.mark.parametrize(
    ("query", "question"),
    [
        ("how do we deploy", True),
        ("deploy steps?", True),
        ("Wie wird das gebaut", True),
        ("我们怎么处理失败的回调", True),
        ("deploy steps", False),
        ("how AND do AND we", False),
        ("清缓存", False),
    ],
)
def test_what_counts_as_a_question(query, question):
    assert parse(query, Filters()).question == question


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("retry ta", "retry tag:"),
        ("tag:a", "tag:api"),
        ('tag:"two', 'tag:"two words"'),
        ("-tag:A", "-tag:Api"),
        ("is:pi", "is:pinned"),
        ("retry", None),
        ("tag:api", None),
    ],
)
def test_completion(typed, completed):
    assert complete_filter(typed, {"tag": ["api", "two words"]}) == completed


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("retries", ["Retry"]),
        ("user red", ["User", "Redis"]),
        ("cafe 缓存", ["缓存", "café"]),
        ("c++", ["C++"]),
        ("redsi", ["Redis"]),
        ("retry -kafka", ["Retry"]),
    ],
)
def test_hits_are_highlighted(db, query, marked):
    add(db, "Note", TEXT)
    terms = search(db, View(query)).terms
    assert [TEXT[start:end] for start, end in spans(TEXT, terms)] == marked


def test_a_snippet_is_one_line_around_the_first_hit(db):
    details = "Filler words.\n" * 50 + "Then the\nlock expires. " + "More. " * 50
    add(db, "Note", details=details)
    terms = search(db, View("lock")).terms
    assert snippet(details, terms, 40) == "…Then the lock expires. More. More. Mor…"
    assert snippet("Nothing of the kind.", terms) is None


def test_parsing_a_query_does_not_load_numpy():
    code = "import sys, recall.search.query; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

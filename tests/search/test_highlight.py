"""The shortcut by which highlighting passes over most of a text."""

import re

import pytest

from recall.search.highlight import MatchedTerms, spans
from recall.text.terms import stem
from tests.support import ROOT

ODD_FORMS = "dying skies sensibility hoping went built happily ties organization"


def test_every_word_is_found_by_its_stem():
    prose = " ".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    for word in set(re.findall("[a-z]+", f"{prose} {ODD_FORMS}")):
        terms = MatchedTerms(frozenset([stem(word)]))
        assert spans(f"0 {word.title()}", terms) == [(2, 2 + len(word))], word


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a confuser and getUserById", [(18, 22)]),
        ("an Üser", [(3, 7)]),
        ("one\nuser", [(4, 8)]),
        ("nothing", []),
    ],
)
def test_a_word_is_found_wherever_it_stands(text, expected):
    assert spans(text, MatchedTerms(frozenset(["user"]))) == expected

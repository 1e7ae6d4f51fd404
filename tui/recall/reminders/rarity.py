"""How much a word tells about a prompt's subject.

A store of twenty entries cannot say which words are rare, so `common_words.txt` does. Each of its
lines is a rarity in bits and the stems that have it; scripts/common_words.py counted them in
186 public repositories.
"""

import math
from functools import cache
from pathlib import Path

from recall.text.terms import UNSPACED_RUN, stems

RAREST = 13

# What people type to an agent whatever the project, far more often than they write it down.
_TALK = """use work need want get make let please like know tell explain describe mean happen way
    thing anything something everything code codebase implement support currently ok okay yes yeah
    yep nope thanks hmm oh well right sure maybe actually really basically probably still again now
    here instead rather else other another same think see look say try go come take put give keep
    seem guess wonder find show help start finish end continue follow add fix change update check
    run good bad nice fine better best wrong correct able enough much many more most less few one
    two first last next new old all every only even ever never always out up down off back around
    through before after while without between because since yet already anymore someone somewhere
    problem issue idea question option reason case stuff part bit lot ll ve re"""
_CHORES = """commit push pull merge rebase branch git github pr review comment test lint ci fail
    failure error plan file main"""
_TALK_BITS, _CHORE_BITS = 4, 4.5
_PAIR_BITS = 8  # of two Chinese or Japanese characters, which overlap the next pair
_TELLS_NOTHING_BITS, _LEAST_WEIGHT = 3, 0.3
# The store's own counts take over from the list at about this many entries.
_TRUSTED_FROM = 40


@cache
def _bits_of_common_terms() -> dict[str, float]:
    lines = Path(__file__).with_name("common_words.txt").read_text(encoding="utf-8").splitlines()
    found = {term: float(bits) for bits, *terms in map(str.split, lines) for term in terms}
    for words, bits in ((_CHORES, _CHORE_BITS), (_TALK, _TALK_BITS)):
        found |= {term: min(bits, found.get(term, bits)) for term in stems(words)}
    return found


def _bits(term: str) -> float:
    if not term.isascii() and UNSPACED_RUN.match(term):
        return _PAIR_BITS
    return _bits_of_common_terms().get(term, RAREST)


def is_everyday(term: str) -> bool:
    """Tell whether a stem turns up in prompts on any subject."""
    return _bits(term) <= _CHORE_BITS


def weight(term: str, holders: int, entries: int) -> float:
    """Weigh a stem that `holders` of a store's `entries` have. It is between 0.3 and 10."""
    bits = _bits(term)
    in_store = math.log2((entries + _TRUSTED_FROM) / (holders + _TRUSTED_FROM * 2**-bits))
    return max((bits + min(bits, in_store)) / 2 - _TELLS_NOTHING_BITS, _LEAST_WEIGHT)

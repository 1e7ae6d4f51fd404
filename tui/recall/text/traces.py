"""Knowing a purged text again without keeping any of its words.

Its sentences are cut into *tiles* of four words, and each is hashed. They hardly overlap, so one
that is guessed does not give away the next. An edited sentence is known by the *blur*: a bit for
each pair of words, among so few bits that one pair in 32 of any text hits one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

from recall.text.likeness import pairs_of, words_of

_TILE = 4
_HASH_BYTES = 6
_BLUR_BYTES_PER_PAIR = 4
# So many words in a row are no common phrase, wherever they stand.
_TELLING_WORDS = 8
_SENTENCE_END = re.compile(r"((?<=\D[.!?])[ \t]+|(?<=[。！？])|\n)")
_BARE_HEADING = re.compile(r"^#{1,6} .*\n\s*(?:\0\s*)+(?=^#{1,6} |\Z)", re.MULTILINE)


class Trace(NamedTuple):
    tiles: bytes
    blur: bytes

    @classmethod
    def of(cls, text: str) -> "Trace":
        sentences = list(filter(None, map(words_of, sentences_in(text))))
        tiles = {
            _hash(words[max(min(start, len(words) - _TILE), 0) :][:_TILE])
            for words in sentences
            for start in range(0, len(words), _TILE)
        }
        pairs = {pair for words in sentences for pair in pairs_of(words)}
        blur = bytearray(_BLUR_BYTES_PER_PAIR * max(len(pairs), 2))
        for pair in pairs:
            byte, bit = _bit(pair, len(blur))
            blur[byte] |= bit
        return cls(b"".join(sorted(tiles)), bytes(blur))

    @property
    def size(self) -> int:
        return len(self.tiles) // _HASH_BYTES

    def likeness(self, *sentences: Sequence[str]) -> float:
        """Tell what share of these sentences' pairs the text may have had."""
        bits = [_bit(pair, len(self.blur)) for words in sentences for pair in pairs_of(words)]
        return sum(bool(self.blur[byte] & bit) for byte, bit in bits) / (len(bits) or 1)


class Hit(NamedTuple):
    """A tile that stands in a text, at these of its words."""

    tile: bytes
    words: range


class Traces:
    """Some traces, each known by its index, to look for in many texts."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self._traces = traces
        self._owners: dict[bytes, list[int]] = defaultdict(list)
        for index, trace in enumerate(traces):
            for start in range(0, len(trace.tiles), _HASH_BYTES):
                self._owners[trace.tiles[start : start + _HASH_BYTES]].append(index)

    def hits(self, text: str) -> dict[int, list[Hit]]:
        """Find each trace's tiles in a text, however its lines are wrapped now."""
        words: list[str] = []
        places: list[range] = []
        for own in filter(None, map(words_of, sentences_in(text))):
            start, end = len(words), len(words) + len(own)
            words += own
            # A sentence shorter than a tile is one by itself, and may have gained a word or two.
            for size in range((len(own) + 1) // 2, min(len(own) + 1, _TILE)):
                places += {range(start, start + size), range(end - size, end)}
        places += (range(start, start + _TILE) for start in range(len(words) - _TILE + 1))
        found: dict[int, list[Hit]] = defaultdict(list)
        for place in places:
            tile = _hash(words[place.start : place.stop])
            for index in self._owners.get(tile, ()):
                found[index].append(Hit(tile, place))
        return found

    def is_mostly_in(self, index: int, hits: Sequence[Hit]) -> bool:
        return 2 * len({hit.tile for hit in hits}) >= self._traces[index].size

    def sentences_of(
        self, index: int, text: str, hits: Sequence[Hit], *, in_file: bool, in_place: bool
    ) -> Iterator[tuple[int, bool]]:
        """Number the sentences of a text that are a trace's, and tell if they are so word for word.

        A few words may be anyone's. They count if the purged text stood `in_place` of this one, if
        either is most of the other, or, as whole sentences, if it is `in_file` with this one.
        """
        sentences = [words_of(each) for each in sentences_in(text)]
        trace = self._traces[index]
        covered = {at for hit in hits for at in hit.words}
        is_it = in_place or self.is_mostly_in(index, hits)
        is_it = is_it or 2 * len(covered) >= sum(map(len, sentences))
        is_it = is_it or trace.likeness(*sentences) >= 0.6
        start = 0
        for number, words in enumerate(sentences):
            known = sum(at in covered for at in range(start, start + len(words)))
            start += len(words)
            if is_it:
                is_known = known >= min(_TILE, len(words) / 2) or trace.likeness(words) >= 0.5
            else:
                is_known = 4 * known >= 3 * len(words) and (in_file or known >= _TELLING_WORDS)
            if words and is_known:
                yield number, known == len(words)


def sentences_in(text: str) -> list[str]:
    return _SENTENCE_END.split(text)[::2]


def without_sentences(text: str, found: Iterable[tuple[int, bool]], held: str) -> str:
    """Cut sentences out of a text, and a heading that is left without any.

    Those that the `held` text has already are spared, and so are its own when they are edited.
    """
    parts, own = _SENTENCE_END.split(text.replace("\0", "")), words_of(held)
    in_a_row, pairs = f" {' '.join(own)} ", set(pairs_of(own))

    def is_held(words: list[str], is_exact: bool) -> bool:
        is_edit = not is_exact and 2 * len(pairs.intersection(pairs_of(words))) > len(words)
        return is_edit or f" {' '.join(words)} " in in_a_row

    gone = [2 * at for at, is_exact in found if not is_held(words_of(parts[2 * at]), is_exact)]
    if not gone:
        return text
    for at in gone:
        parts[at] = "\0"
    rest = _BARE_HEADING.sub("", "".join(parts))
    rest = re.sub(r"(?m)^(?:\0[ \t]*)+\n|\0[ \t]*", "", rest)
    return re.sub(r"\n{3,}", "\n\n", rest).strip() if words_of(rest) else ""


def _hash(words: Sequence[str]) -> bytes:
    return blake2b(" ".join(words).encode(), digest_size=_HASH_BYTES).digest()


def _bit(pair: str, size: int) -> tuple[int, int]:
    byte, bit = divmod(crc32(pair.encode()) % (8 * size), 8)
    return byte, 1 << bit

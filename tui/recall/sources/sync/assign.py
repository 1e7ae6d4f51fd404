"""Deciding by their texts which section of a note continues which. Nothing here reads the store.

The surest evidence goes first: the same text in the same file, a like text there, the same text
elsewhere, a like text anywhere, and at last the same heading. Texts meet through an index of their
word pairs, so the work grows with their size and not with its square.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from recall.model.private_blocks import PRIVATE_MARKER
from recall.model.secrets import mask
from recall.store.mirrors import Mirror
from recall.text.likeness import pairs_of, words_of

_ALIKE = 0.5  # of the pairs of two texts, or of their words
_RELATED = 0.2
_CONTAINED = 0.7  # of the pairs of the smaller text
_FEW_WORDS = 4  # fewer show neither that a text has moved nor that it is another
_COMMON = 50  # a pair that more texts have leads to none of them
_CANDIDATES = 5


@dataclass(eq=False)
class Part:
    """A record, or the row of an earlier one. A purged one has no `text`.

    `name` is its file's. `formerly` holds identities that a record may have had. A row is `hidden`
    if the user archived or deleted its entry, and `gone` if an earlier sync missed its record.
    """

    row: Mirror
    project: str | None
    name: str
    heading: str
    text: str
    formerly: tuple[str, ...] = ()
    hidden: bool = False
    gone: bool = False

    @cached_property
    def _features(self) -> tuple[int, frozenset[str], frozenset[str]]:
        words = words_of(mask(self.text).text)
        return len(words), frozenset(words), frozenset(pairs_of(words))

    @property
    def is_short(self) -> bool:
        return self._features[0] < _FEW_WORDS

    @property
    def words(self) -> frozenset[str]:
        return self._features[1]

    @property
    def pairs(self) -> frozenset[str]:
        return self._features[2]

    def share_in(self, other: "Part") -> float:
        """Tell how much of this text the other one holds. Its two ends may have neighbours now."""
        return len(self.pairs & other.pairs) / max(len(self.pairs) - 2, 2)


class Assignment:
    """Pairs the records that are not as they were with the rows that have lost their records.

    `earlier` lists the rows that were gone before, and is asked only if a record is left for them.
    """

    def __init__(
        self, old: Sequence[Part], new: Sequence[Part], earlier: Callable[[], Iterable[Part]]
    ) -> None:
        self.continues: dict[Part, Part] = {}
        self._present, self._all_new = old, new
        self._old = dict.fromkeys(sorted(old, key=lambda part: part.hidden or not part.text))
        self._new = dict.fromkeys(new)
        self._renamed: dict[str, str] = {}
        self._find_renamed_files(self._only_copies())
        self._by_text(self._place, lambda part: (self._file(part), part.heading), self._file)
        self._by_public_start()
        self._by_likeness(self._in_file)
        self._by_text_anywhere()
        if self._new:
            self._old |= dict.fromkeys(earlier())
            self._by_text(lambda part: part.row.identity, self._file)
            self._by_text_anywhere()
        self._by_likeness(self._anywhere)
        self._find_renamed_files((old, new) for new, old in self.continues.items())
        self._by_likeness(
            self._reworded, lambda part: (f"{self._file(part)} {w}" for w in part.words)
        )
        self._by_place()
        self._keep_joined_visible()

    def split_off(self) -> Iterator[tuple[Part, Part]]:
        """Yield each record that is a piece of an old one, and no copy, after that old one.

        It is new, or it goes back to the entry that it had before a join.
        """
        pieces = [*self._new, *(new for new, old in self.continues.items() if old.gone)]
        heirs = {old: new for new, old in self.continues.items()}
        for new, olds in _candidates(self._present, pieces, lambda part: part.pairs):
            for old in olds:
                is_copy = old in heirs and new.share_in(heirs[old]) >= _CONTAINED
                if new.share_in(old) >= _CONTAINED and self._may_move(old, new) and not is_copy:
                    yield old, new
                    break

    def joined(self) -> Iterator[tuple[Part, Part]]:
        """Yield each old row whose text has become a piece of a record, before that record."""
        left = [old for old in self._old if not old.gone]
        for old, news in _candidates(self._all_new, left, lambda part: part.pairs):
            for new in news:
                if old.share_in(new) >= _CONTAINED and self._may_move(old, new):
                    yield old, new
                    break

    def _pair(self, old: Part, new: Part) -> None:
        if old in self._old and new in self._new:
            del self._old[old], self._new[new]
            self.continues[new] = old

    def _file(self, part: Part) -> str:
        return self._renamed.get(part.row.file, part.row.file)

    def _place(self, part: Part) -> Hashable:
        return self._file(part), part.row.part

    def _may_move(self, old: Part, new: Part) -> bool:
        """Text moves within a project, or in one go between a project and the user's own files."""
        is_global = None in (old.project, new.project) and not old.gone
        return old.project == new.project or is_global or self._place(old) == self._place(new)

    def _only_copies(self) -> Iterator[tuple[Part, Part]]:
        """Pair the parts that share an identity, as in two worktrees, or a text of their own."""
        for key in ("identity", "body"):
            sides: dict[str, tuple[list[Part], list[Part]]] = defaultdict(lambda: ([], []))
            for side, parts in enumerate((self._old, self._new)):
                for part in parts:
                    sides[getattr(part.row, key)][side].append(part)
            for olds, news in sides.values():
                if len(olds) == len(news) == 1 and self._may_move(olds[0], news[0]):
                    yield olds[0], news[0]

    def _find_renamed_files(self, pairs: Iterable[tuple[Part, Part]]) -> None:
        """Take a file that has no record now for the one to which half of its records went."""
        read = {part.row.file for part in self._all_new}
        sizes = Counter(part.row.file for part in self._present)
        votes = Counter((old.row.file, new.row.file) for old, new in dict.fromkeys(pairs))
        for (before, after), count in votes.most_common():
            if before not in read and 2 * count >= sizes[before] > 0:
                self._renamed.setdefault(before, after)

    def _by_text(self, *keys: Callable[[Part], Hashable], moved: bool = False) -> None:
        """Pair equal texts that also agree in the first key, then in the next, and so on."""
        for key in keys:
            waiting: dict[Hashable, deque[Part]] = defaultdict(deque)
            for old in self._old if self._new else ():
                waiting[old.row.body, key(old)].append(old)
            for new in list(self._new):
                olds = waiting.get((new.row.body, key(new)), deque())
                fitting = (old for old in islice(olds, _COMMON) if self._may_move(old, new))
                if (found := next(fitting, None)) and not (moved and new.is_short):
                    olds.remove(found)
                    self._pair(found, new)

    def _by_text_anywhere(self) -> None:
        self._by_text(
            lambda part: (part.project, part.name, part.row.part),
            lambda part: (part.project, part.row.part),
            lambda part: (part.project, part.heading),
            lambda part: part.row.part,
        )
        self._by_text(lambda part: part.project, lambda _: None, moved=True)

    def _by_public_start(self) -> None:
        """A section that opens a private block keeps its entry, so no private one goes on as it."""
        at_place = {self._place(old): old for old in self._old}
        for new in [new for new in self._new if PRIVATE_MARKER in new.text]:
            start, old = new.text.partition(PRIVATE_MARKER)[0], at_place.get(self._place(new))
            if old and old.text.startswith(start.strip() or PRIVATE_MARKER):
                self._pair(old, new)

    def _by_likeness(
        self,
        likeness: Callable[[Part, Part], float],
        features: Callable[[Part], Iterable[str]] = lambda part: part.pairs,
    ) -> None:
        """Pair the most alike first. A shared file and heading count too, but not by themselves."""
        at_place = {self._place(old): old for old in self._old}
        scored = []
        for new, olds in _candidates(self._old, self._new, features):
            for old in filter(None, dict.fromkeys((at_place.get(self._place(new)), *olds))):
                if self._may_move(old, new) and (score := likeness(old, new)):
                    score += 0.2 * (self._file(old) == new.row.file) - 0.1 * old.gone
                    score += 0.25 * (old.heading == new.heading) + 0.01 * (old.name == new.name)
                    scored.append((score + 0.02 * (old.row.part == new.row.part), old, new))
        for _, old, new in sorted(scored, key=lambda each: -each[0]):
            self._pair(old, new)

    def _in_file(self, old: Part, new: Part) -> float:
        shared = _shared(old.pairs, new.pairs) if self._file(old) == new.row.file else 0
        return shared if shared >= _ALIKE else 0

    def _anywhere(self, old: Part, new: Part) -> float:
        shared, in_file = _shared(old.pairs, new.pairs), self._file(old) == new.row.file
        is_piece = max(old.share_in(new), new.share_in(old)) >= _CONTAINED
        if in_file and old.heading == new.heading:
            return shared if shared >= _RELATED or is_piece else 0
        if (old.is_short or new.is_short) and not in_file and old.heading != new.heading:
            return 0
        return shared if shared >= _ALIKE or (is_piece and (in_file or shared >= _RELATED)) else 0

    def _reworded(self, old: Part, new: Part) -> float:
        shared = _shared(old.words, new.words) if self._file(old) == new.row.file else 0
        return shared if shared >= _ALIKE and not old.gone else 0

    def _by_place(self) -> None:
        """A text that was rewritten under its heading keeps its entry, unless that hides it."""

        def places(part: Part) -> tuple[Hashable, ...]:
            heading = part.heading and (self._file(part), part.project, part.heading)
            return part.row.identity, self._place(part), heading, *part.formerly

        joined = dict(self.joined()) if self._new else {}
        left = (old for old in reversed(self._old) if joined.get(old) not in self.continues)
        waiting = {place: old for old in left for place in places(old) if place}
        for rank in range(max((len(places(new)) for new in self._new), default=0)):
            for new in list(self._new):
                for old in filter(None, map(waiting.get, places(new)[rank : rank + 1])):
                    is_other = old.text and not new.is_short and not _are_related(old, new)
                    if not (is_other and (old.hidden or old.gone)):
                        self._pair(old, new)

    def _keep_joined_visible(self) -> None:
        """Of two sections that were joined, the one that the user did not hide goes on."""
        if any(old.hidden for old in self.continues.values()):
            for old, new in list(self.joined()):
                holder = self.continues.get(new)
                if holder and holder.hidden and holder.row.body != new.row.body and not old.hidden:
                    self._old[holder], self.continues[new] = self._old.pop(old), old


def _shared(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _are_related(old: Part, new: Part) -> bool:
    is_in_part = max(old.share_in(new), new.share_in(old)) >= 2 * _RELATED
    return is_in_part or _shared(old.words, new.words) >= _ALIKE or old.words <= new.words


def _candidates(
    among: Iterable[Part], wanted: Iterable[Part], features: Callable[[Part], Iterable[str]]
) -> Iterator[tuple[Part, list[Part]]]:
    """Yield each wanted part with the few among the others that share the most features with it."""
    others, wanted = list(among), list(wanted)
    holders: dict[str, list[int]] = defaultdict(list)
    for number, part in enumerate(others if wanted else ()):
        for feature in features(part):
            holders[feature].append(number)
    for part in wanted if others else ():
        found = (holders.get(feature, ()) for feature in features(part))
        counts = Counter(number for own in found if len(own) <= _COMMON for number in own)
        best = sorted(counts, key=lambda number: (-counts[number], number))[:_CANDIDATES]
        yield part, [others[number] for number in best]

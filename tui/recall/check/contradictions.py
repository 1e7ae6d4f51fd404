"""Finding sentences that differ only in a negation, a quantity or a choice between rival tools.

Each sentence is indexed by its terms with that difference left out. So opposed sentences meet in
one small bucket, and not every pair is compared.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from recall.check.entry_text import ParsedEntry
from recall.check.findings import Claim, EntryRef, Finding, to_conflict
from recall.check.known_packages import EXCLUSIVE, RIVALS
from recall.check.project_state import ProjectState
from recall.check.sentence import EntrySentence
from recall.check.statements import (
    QUANTITY,
    EntryProfile,
    NormalizedStatement,
    TopicRelation,
    have_swapped_roles,
    statement,
)
from recall.model.conflict import Conflict, ConflictKind, Severity, Trust
from recall.model.progress import Progress

_REASON = re.compile(
    r";|,? (?:because|so that|instead of|rather than)\b|, (?:not|never|since) | [—–] "
)
_HAS_A_VERB = re.compile(r"(?i)\b(?:is|are|must|should|not|never|avoid|disable|\w+n['’]t)\b|不")
_RANKING_WORD = re.compile(r"\b(?:over|before|after|instead of|rather than|not)\b")
_MAX_SENTENCES = 20
_MAX_TERMS = 16
_MAX_BUCKET = 8
_MIN_SERIES = 4  # this many different choices are a list of cases, not a dispute


@dataclass(frozen=True, slots=True)
class _Assertion:
    """What one sentence states, as it is filed in a bucket."""

    profile: EntryProfile
    ref: EntryRef  # with the sentence's own line
    stated: NormalizedStatement
    sentence: str
    choice: str  # the term left out of the bucket's key, if any


class ContradictionFinder:
    """Collects the sentences of one project's entries, then reports those that are opposed."""

    def __init__(self, progress: Progress):
        self._progress = progress
        self._buckets: dict[int, list[_Assertion]] = {}

    def add(self, parsed: ParsedEntry, profile: EntryProfile) -> None:
        """Index an entry's sentences: all of a mirror's, but only the summary of any other."""
        prose = (sentence for sentence in parsed.sentences[1:] if not sentence.is_code)
        for sentence in [s for s in prose if profile.file or not s.in_details][:_MAX_SENTENCES]:
            for key, assertion in _assertions(profile, sentence, parsed.ref_at(sentence)):
                bucket = self._buckets.setdefault(key, [])
                alike = sum(_agree(assertion, other) for other in bucket)
                if len(bucket) < _MAX_BUCKET and alike < _MAX_BUCKET // 2:
                    bucket.append(assertion)

    def conflicts(self, project: ProjectState | None, duplicates: set[str]) -> Iterator[Conflict]:
        """Yield the contradictions, skipping the entries whose locations are in `duplicates`."""
        for bucket in self._buckets.values():
            self._progress.check()
            if len(bucket) < 2 or len({assertion.choice for assertion in bucket}) >= _MIN_SERIES:
                continue
            originals = (s for s in bucket if s.profile.ref.location not in duplicates)
            for one, other in combinations(originals, 2):
                if _opposed(one, other, bucket) and (conflict := _as_conflict(one, other, project)):
                    yield conflict


def _assertions(
    profile: EntryProfile, sentence: EntrySentence, ref: EntryRef
) -> Iterator[tuple[int, _Assertion]]:
    """Yield each bucket key of a sentence, with what it asserts there."""
    text = sentence.text
    if not sentence.is_current:
        return
    head = _REASON.split(text, maxsplit=1)[0]
    stated = profile.summary if head == profile.summary.text else statement(head)
    if not 0 < len(stated.terms) <= _MAX_TERMS or stated.negations > 1:
        return
    terms = frozenset(stated.terms)
    yield hash(terms), _Assertion(profile, ref, stated, text, "")
    if head != text and _RANKING_WORD.search(text):
        whole = statement(text)
        yield hash(frozenset(whole.terms)), _Assertion(profile, ref, whole, text, "")
    for term in terms if not stated.negations else ():
        slot = term.partition(" ")[0] if term.startswith(QUANTITY) else RIVALS.get(term)
        if slot:
            yield hash((terms - {term}, slot)), _Assertion(profile, ref, stated, text, term)


def _agree(one: _Assertion, other: _Assertion) -> bool:
    return (one.choice, one.stated.negations) == (other.choice, other.stated.negations)


def _opposed(one: _Assertion, other: _Assertion, bucket: list[_Assertion]) -> bool:
    """Tell whether two assertions of a bucket disagree about the same subject."""
    if one.profile is other.profile:
        return False
    # An entry that says both is listing cases, not taking a side.
    if any(s.profile is a.profile and not _agree(s, a) for s in bucket for a in (one, other)):
        return False
    if _agree(one, other) and not (
        _RANKING_WORD.search(one.sentence) and have_swapped_roles(one.stated, other.stated)
    ):
        return False
    relation = one.profile.relation_to(other.profile, one.stated, other.stated)
    if one.choice and one.choice not in EXCLUSIVE:
        says_what_for = len(one.stated.terms) > 1 or one.profile.topic == other.profile.topic
        return relation is TopicRelation.SAME and says_what_for
    one_file = one.profile.file and one.profile.file == other.profile.file
    complete = bool(one.choice) and len(one.stated.terms) > 1
    sentences = all(s.stated.has_subject for s in (one, other)) and any(
        s.stated.directive or _HAS_A_VERB.search(s.stated.text) for s in (one, other)
    )
    stands_alone = (complete or sentences) and not one_file
    return relation is TopicRelation.SAME or (relation is TopicRelation.UNRELATED and stands_alone)


def _as_conflict(
    one: _Assertion, other: _Assertion, project: ProjectState | None
) -> Conflict | None:
    """Decide which side is wrong: trust the code, then the newest decision, else a person."""
    # Only a choice of tool is looked up, since a ban on one that is installed may just be new.
    declared = [
        project and side.choice in RIVALS and project.find_declaration(side.choice)
        for side in (one, other)
    ]
    if all(declared):
        return None
    if any(declared):
        wrong, right = (other, one) if declared[0] else (one, other)
        trust, why = Trust.SOURCE_CODE, f", and {declared[0] or declared[1]} bears the latter out"
    else:
        wrong, right = sorted((one, other), key=lambda assertion: _authority(assertion, one, other))
        trust = Trust.MEMORY_BANK if right.profile.is_design else Trust.HUMAN
        why = ", the decision in force" if right.profile.is_design else ""
    ours, theirs = wrong.profile.ref.label, right.profile.ref.label
    undecided = trust is Trust.HUMAN
    finding = Finding(
        kind=ConflictKind.CONTRADICTION,
        severity=Severity.MEDIUM if undecided else Severity.HIGH,
        description=f"{ours} {'may contradict' if undecided else 'contradicts'} {theirs}{why}.",
        source_path=right.ref.location,
        source_shows=right.sentence,
        trust=trust,
        minimal_fix="Decide which is true, and let it supersede the other."
        if undecided
        else f"Let {theirs} supersede {ours}, or correct that sentence.",
    )
    return to_conflict(Claim(wrong.ref, "", wrong.sentence), finding, right.ref)


def _authority(assertion: _Assertion, *pair: _Assertion) -> tuple[bool, str, int]:
    """Rank a side. Numbered records in one folder go by name, since a clone loses their dates."""
    profile = assertion.profile
    files = [posixpath.split(each.profile.file) for each in pair]
    numbered = files[0][0] == files[1][0] and all(re.search(r"\d{3}", name) for _, name in files)
    return profile.is_design, profile.file if numbered else profile.written_at, profile.ref.id or 0

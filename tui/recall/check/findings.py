"""What the checks find, and how a finding becomes a conflict that can be stored and shown."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from recall.model.conflict import Conflict, ConflictKind, Fix, Severity, Trust, split_location
from recall.model.entry import Entry
from recall.model.secrets import mask
from recall.model.text import one_line, shorten

_QUOTE_LENGTH = 200
_DESIGN = re.compile(
    r"(?i)(?:^|/)(?:designs?|specs?|plans?|requirements|rfcs?|proposals?|tasks|adrs?)[/.]"
)


@dataclass(frozen=True, slots=True)
class EntryRef:
    """The entry that a conflict is about.

    `location` is `recall:#12`, or a mirror's file and line. `identity` is the uid, or the location
    of an unsaved passage.
    """

    id: int | None
    identity: str
    location: str

    @classmethod
    def of(cls, entry: Entry, root: Path | None) -> "EntryRef":
        location = f"recall:#{entry.id}"
        if entry.origin and entry.mirrored:
            location = entry.origin.path
            if root and Path(location).is_relative_to(root):
                location = Path(location).relative_to(root).as_posix()
            location += f":{entry.origin.line}" if entry.origin.line else ""
        return cls(entry.id or None, entry.uid or str(entry.id or location), location)

    @property
    def file(self) -> str:
        return split_location(self.location)[0]

    @property
    def is_design(self) -> bool:
        """Tell whether it is in a design or a plan, which also names what was never built."""
        return bool(_DESIGN.search(self.file))

    @property
    def label(self) -> str:
        return f"#{self.id}" if self.id else self.location


@dataclass(frozen=True, slots=True)
class Claim:
    """A name that an entry's sentence, `says`, takes to be in the project today.

    One that `is_doubted` counts only if git shows that it was written while it was true.
    """

    ref: EntryRef
    name: str
    says: str
    is_doubted: bool = field(default=False, kw_only=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """What is wrong with a claim, the evidence for that, and how to fix it."""

    kind: ConflictKind
    severity: Severity
    description: str
    source_path: str
    source_shows: str
    minimal_fix: str
    trust: Trust = Trust.SOURCE_CODE
    fix: Fix | None = None


def to_conflict(claim: Claim, finding: Finding, other: EntryRef | None = None) -> Conflict:
    """Build the conflict, with its text masked. `other` is the second entry of a pair.

    The key of a conflict with the code holds its type but not its kind, so that a dismissal lasts
    when, say, a renamed file is later deleted.
    """
    parties = sorted(party.identity for party in (claim.ref, other) if party)
    about = (*parties, finding.kind.type, finding.kind if other else claim.name)
    return Conflict(
        kind=finding.kind,
        key=hashlib.sha256("\0".join(about).encode(errors="replace")).hexdigest()[:16],
        severity=Severity.MEDIUM if claim.is_doubted else finding.severity,
        description=_masked(finding.description),
        entry_id=claim.ref.id,
        memory_path=claim.ref.location,
        memory_says=_excerpt(_masked(claim.says), claim.name),
        source_path=_masked(finding.source_path),
        source_shows=shorten(_masked(finding.source_shows), 2 * _QUOTE_LENGTH),
        trust_source=finding.trust,
        minimal_fix=_masked(finding.minimal_fix),
        other_id=other.id if other else None,
        fix=finding.fix,
        name=_masked(claim.name),
    )


def _masked(text: str) -> str:
    return one_line(mask(text).text)


def _excerpt(sentence: str, name: str) -> str:
    """Shorten a sentence so that the name in it still shows."""
    # A heading that is in the topics of several entries is one statement.
    sentence = next((part for part in sentence.split(" · ") if name and name in part), sentence)
    overshoot = sentence.find(name) + len(name) - _QUOTE_LENGTH * 3 // 4
    if len(sentence) > _QUOTE_LENGTH and overshoot > 0:
        sentence = "…" + sentence[sentence.find(" ", overshoot) + 1 :]
    return shorten(sentence, _QUOTE_LENGTH)

"""Mapping other tools' types to a category and an importance. docs/sources.md has the table."""

import unicodedata

from recall.model.entry import INSTRUCTION, Draft, Importance
from recall.text.purpose import FILLER, Purpose

# Category -> its importance, and the other types that mean it.
KINDS: dict[str, tuple[Importance, tuple[str, ...]]] = {
    "decision": (Importance.STRATEGIC, ("adr",)),
    "architecture": (Importance.STRATEGIC, ("design",)),
    "overview": (Importance.STRATEGIC, ("brief",)),
    "preference": (Importance.STRATEGIC, ("user",)),
    "feedback": (Importance.STRATEGIC, ()),
    "constraint": (Importance.STRATEGIC, ()),
    "security": (Importance.STRATEGIC, ("security_alert", "security_note")),
    "focus": (Importance.OPERATIONAL, ()),
    "instruction": (Importance.OPERATIONAL, ()),
    "pattern": (Importance.OPERATIONAL, ("convention",)),
    "learning": (Importance.OPERATIONAL, ("discovery",)),
    "note": (Importance.OPERATIONAL, ("manual",)),
    "bugfix": (Importance.TACTICAL, ("problem-solution", "bug")),
    "change": (Importance.TACTICAL, ("feature", "refactor")),
    "progress": (Importance.TACTICAL, ()),
    "tip": (Importance.TACTICAL, ()),
    "hand-off": (Importance.TACTICAL, ("handoff", "session_summary")),
}
_BY_TYPE = {
    name: (category, importance)
    for category, (importance, others) in KINDS.items()
    for name in (category, *others)
}
# Their "must" describes the product and orders nobody, and one section is seldom the design.
_SPECIFICATIONS = ("architecture", "requirement")
_KEPT_IN_LOGS = ("decision", "learning", "feedback", "preference")
_BY_WORD = {level.value: level for level in Importance} | {
    "critical": Importance.STRATEGIC,
    "high": Importance.STRATEGIC,
    "medium": Importance.OPERATIONAL,
    "normal": Importance.OPERATIONAL,
    "low": Importance.TACTICAL,
}


def keyword(typed: str) -> str:
    """Reduce a typed value to the word meant: `High.` and `ｈｉｇｈ` are `high`."""
    return unicodedata.normalize("NFKC", typed).strip().rstrip(".。").lower()


def classify(kind: str) -> tuple[str | None, Importance]:
    """Return the category and importance for a type. An unknown type is its own category."""
    name = kind.strip().lower()
    return _BY_TYPE.get(keyword(name), (name or None, Importance.OPERATIONAL))


def importance_by_content(draft: Draft, purpose: Purpose) -> Importance:
    """Correct the importance that a note has from its type, by what this text is for."""
    if purpose in FILLER:
        is_dated_lesson = purpose is Purpose.LOG and draft.category in _KEPT_IN_LOGS
        return draft.importance if is_dated_lesson else Importance.TACTICAL
    if draft.category in _SPECIFICATIONS:
        return Importance.OPERATIONAL
    # One "never" makes a rule of an instruction, but not of a report that an agent wrote.
    rules = (Purpose.RULES, Purpose.GUIDANCE) if draft.category == INSTRUCTION else (Purpose.RULES,)
    if purpose in rules and draft.importance is Importance.OPERATIONAL:
        return Importance.STRATEGIC
    return draft.importance


def importance_named(text: str) -> Importance | None:
    """Read one of our three words for an importance, or a usual one for a priority."""
    return _BY_WORD.get(keyword(text))

"""A hand-off's parts, and the summary and details that are stored for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from recall.agents.transcript import PlanStep, StepStatus
from recall.model.text import count, shorten
from recall.text.markdown import lead
from recall.text.markdown_writing import paragraphs

_CHANGED_FILES, _READ_FILES = 60, 15


@dataclass(frozen=True, slots=True, kw_only=True)
class HandoffNote:
    """The parts of a hand-off. Every text is masked. Quotations may have several lines."""

    title: str
    goal: str  # the objective in one line
    objective: str
    pending: tuple[str, ...]
    state: str
    earlier_state: str  # the last full report, if `state` says little of the work
    earlier_request: str
    later_requests: tuple[str, ...]
    evidence: tuple[str, ...]
    plan: tuple[PlanStep, ...]
    plan_is_tracked: bool
    decisions: tuple[str, ...]
    constraints: tuple[str, ...]
    changed: tuple[str, ...]
    read: tuple[str, ...]


def summary_of(note: HandoffNote) -> str:
    """Write the one paragraph that is all that a context summary shows of the entry."""
    parts = [_sentence(note.goal or "No request was recorded")]
    done = sum(step.status is StepStatus.DONE for step in note.plan)
    tally = [f"{done} of {count(len(note.plan), 'step')} done"] if note.plan_is_tracked else []
    if note.changed:
        tally.append(f"{count(len(note.changed), 'file')} changed")
    if tally:
        parts.append(_sentence(", ".join(tally)))
    if note.pending:
        steps = "; ".join(item.rstrip(".") for item in note.pending[:3])
        parts.append(_sentence(f"Pending: {shorten(steps, 300)}"))
    elif state := lead(note.state):
        parts.append(_sentence(f"State: {shorten(state, 300)}"))
    return " ".join(parts)


def details_of(note: HandoffNote) -> str:
    """Write the sections, the most useful first, so that a reader short of room can cut the end."""
    asked = f", after “{note.earlier_request}”" if note.earlier_request else ""
    quoted = _quoted(note.earlier_state, always=True)
    earlier = note.earlier_state and f"Earlier{asked}:\n\n{quoted}"
    sections = (
        ("Objective", [_quoted(note.objective)]),
        ("Pending", [_bullets(note.pending)]),
        ("State", [_quoted(note.state), _bullets(note.evidence), earlier]),
        ("Later requests", [_bullets(note.later_requests)]),
        ("Plan", [_bullets([_step(step, note.plan_is_tracked) for step in note.plan])]),
        ("Decisions", [_bullets(note.decisions)]),
        ("Constraints", [_bullets(note.constraints)]),
        ("Files changed", [_files(note.changed, _CHANGED_FILES)]),
        ("Files read", [_files(note.read, _READ_FILES)]),
    )
    return "\n\n".join(
        f"## {title}\n{paragraphs(*parts)}" for title, parts in sections if any(parts)
    )


def _quoted(text: str, always: bool = False) -> str:
    """Set off a text of several lines, so that its lists and code stay apart from ours."""
    if "\n" not in text and not always:
        return _escaped(text)
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def _step(step: PlanStep, tracked: bool) -> str:
    if not tracked:
        return f"{step.text} (proposed; state not recorded)"
    remark = (
        f" ({step.status})" if step.status in (StepStatus.IN_PROGRESS, StepStatus.CANCELLED) else ""
    )
    return f"[{'x' if step.status is StepStatus.DONE else ' '}] {step.text}{remark}"


def _files(newest_first: Sequence[str], limit: int) -> str:
    rest = len(newest_first) - limit
    more = [f"and {count(rest, 'earlier file')}"] if rest > 0 else []
    return _bullets([*sorted(newest_first[:limit]), *more])


def _bullets(items: Sequence[str]) -> str:
    return "\n".join("- " + _quoted(item).replace("\n", "\n  ") for item in items)


def _escaped(text: str) -> str:
    """Escape a text that would open a section, a code block or a comment."""
    return f"\\{text}" if text.startswith(("#", "```", "~~~", "<")) else text


def _sentence(text: str) -> str:
    return text if text.endswith((*".!?…。！？",)) else f"{text}."

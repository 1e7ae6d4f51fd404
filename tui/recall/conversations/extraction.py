"""Writing a hand-off without a model, from the transcript's own structure and words."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from recall.agents.transcript import PlanStep, StepStatus
from recall.conversations.digest import Digest, Message
from recall.conversations.handoff import HandoffNote
from recall.model.secrets import masked_line
from recall.model.text import shorten
from recall.text import cues
from recall.text.markdown import without_generated
from recall.text.markdown_writing import code

MAX_ITEMS = 15
_ALWAYS_SEARCHED = 5

_SMALL_TALK = re.compile(
    r"(?:\W*(?:hi|hello|hey|there|ok|okay|yes|yep|no|sure|thanks|thank you|great|good|perfect|nice"
    r"|please|continue|go on|go ahead|proceed|carry on|keep going|do it|looks|sounds|lgtm|bye"
    r"|继续|好的|谢谢)\b){0,8}\W*",
    re.IGNORECASE,
)
_THANKS = re.compile("thank|bye|谢谢", re.IGNORECASE)
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")


def extract(digest: Digest, root: Path, in_time: Callable[[], bool]) -> HandoffNote:
    """Write the hand-off. The search for decisions and rules ends once `in_time` says no."""
    typed = (*digest.first_requests, *digest.later_requests)
    requests = [replace(m, text=without_generated(m.text)) for m in typed]
    tasks = [m for m in requests if not _SMALL_TALK.fullmatch(m.text[:200])]
    recent = _without_farewell(list(digest.recent))
    reply = next((message.text for message in reversed(recent) if not message.by_person), "")
    plan, tracked = _plan(digest)
    changed, read = _files(digest, root)
    decisions, constraints = _decisions_and_constraints([*requests, *digest.deciding], in_time)
    chosen = [
        f"{masked_line(c.question, 200)} → {masked_line(c.answer, 200)}" for c in digest.choices
    ]
    # The first task is the objective, unless the conversation opened with a recap.
    later_tasks = tasks if digest.recap else tasks[1:]
    return HandoffNote(
        objective=_gist(digest.recap or (tasks[0].text if tasks else ""), 700),
        latest_request=_gist(later_tasks[-1].text, 400) if later_tasks else "",
        pending=_pending(recent, plan if tracked else (), tasks),
        state=masked_line(cues.before_next_steps(reply) or reply, 700),
        evidence=tuple(_branch_and_checks(digest)),
        plan=plan,
        plan_is_tracked=tracked,
        decisions=_first_and_latest(_distinct([*chosen, *decisions])),
        constraints=_first_and_latest([item for item in constraints if item not in decisions]),
        changed=changed,
        read=read,
    )


def _gist(text: str, limit: int) -> str:
    """Put a message's prose on one line, or all of it if it is nothing but code or output."""
    lines = [line.lstrip("# ") for line in cues.prose_lines(text)]
    return masked_line(" ".join(lines) or text, limit)


def _without_farewell(recent: list[Message]) -> list[Message]:
    """Drop a closing exchange of thanks, which does not say where the work stands."""
    match recent:
        case [*earlier, thanks, answer] if thanks.by_person and not answer.by_person:
            thanked = _SMALL_TALK.fullmatch(thanks.text[:200]) and _THANKS.search(thanks.text)
            return earlier if thanked and len(answer.text) < 100 else recent
    return recent


def _plan(digest: Digest) -> tuple[tuple[PlanStep, ...], bool]:
    """Return the plan's steps, and whether the transcript tells their states."""
    if digest.steps:
        steps = digest.steps.values()
        return tuple(replace(step, text=masked_line(step.text, 300)) for step in steps), True
    items = cues.plan_steps(digest.proposal)[:40]
    return tuple(PlanStep(shorten(item.text, 300)) for item in items), False


def _pending(
    recent: list[Message], plan: tuple[PlanStep, ...], tasks: list[Message]
) -> tuple[str, ...]:
    items = [
        f"{step.text} (in progress)" if status is StepStatus.IN_PROGRESS else step.text
        for status in (StepStatus.IN_PROGRESS, StepStatus.PENDING)
        for step in plan
        if step.status is status
    ]
    last_task = tasks[-1].number if tasks else -1
    since = [m for m in recent if m.number > last_task and not m.by_person]
    if tasks and not since:
        items.insert(0, f"Not answered yet: {_gist(tasks[-1].text, 300)}")
    if since:
        # Only the last word counts: what an earlier reply called next may be done by now.
        items += cues.next_steps(since[-1].text)
        closing = list(cues.sentences(since[-1].text))[-1:]
        if closing and closing[0].is_question and since[-1] is recent[-1]:
            items.append(f"Waiting for an answer: {shorten(closing[0].text, 300)}")
    return _first_and_latest(_distinct(items))


def _decisions_and_constraints(
    messages: list[Message], in_time: Callable[[], bool]
) -> tuple[list[str], list[str]]:
    """Find decisions and constraints, searching the first message and then the latest ones."""
    ordered = sorted(messages, key=lambda message: message.number)
    found: dict[int, tuple[list[str], list[str]]] = {}
    for message in [*ordered[:1], *reversed(ordered[1:])]:
        if len(found) >= _ALWAYS_SEARCHED and not in_time():
            break
        rules = cues.constraints(message.text) if message.by_person else []
        found[message.number] = (cues.decisions(message.text, message.by_person), rules)
    said = [found[number] for number in sorted(found)]
    return (
        _distinct(item for decisions, _ in said for item in decisions),
        _distinct(item for _, rules in said for item in rules),
    )


def _branch_and_checks(digest: Digest) -> Iterator[str]:
    if (branch := masked_line(digest.metadata.branch, 200)) not in ("", "HEAD"):
        yield f"Branch: {code(branch)}"
    for check in digest.checks.values():
        result = {True: "passed", False: "failed", None: "was run"}[check.ok]
        said = f": {check.verdict}" if check.verdict else ""
        outdated = " (files were changed after it)" if check.changes < digest.change_count else ""
        yield f"{code(masked_line(check.command, 160))} {result}{said}{outdated}"


def _files(digest: Digest, root: Path) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """List the changed files and those that were only read, each with the latest first."""
    folder = digest.metadata.folder
    changed = {_relative(path, folder, root): gone for path, gone in digest.changed.items()}
    read = dict.fromkeys(_relative(path, folder, root) for path in digest.read)
    return (
        tuple(
            code(masked_line(p, 300)) + (" (deleted)" if changed[p] else "")
            for p in reversed(changed)
        ),
        tuple(code(masked_line(path, 300)) for path in reversed(read) if path not in changed),
    )


def _relative(path: str, folder: str, root: Path) -> str:
    """Make a path relative to the project's root, else to the conversation's folder, if it can."""
    path, folder, top = (text.replace("\\", "/") for text in (path, folder, str(root)))
    whole = posixpath.normpath(path if _DRIVE.match(path) else posixpath.join(folder, path))
    for base in (f"{top}/", f"{folder.rstrip('/')}/"):
        if len(base) > 1 and whole.startswith(base):
            return whole.removeprefix(base)
    return whole


def _distinct(items: Iterable[str]) -> list[str]:
    unique: dict[str, str] = {}
    for item in items:
        unique.setdefault(re.sub(r"\W+", " ", item).strip().casefold(), item)
    return list(unique.values())


def _first_and_latest(items: list[str]) -> tuple[str, ...]:
    """Keep the first few items, which set the course, and the latest, which may change it."""
    extra = len(items) - MAX_ITEMS
    if extra <= 1:
        return tuple(items)
    return (*items[:5], f"({extra} more are left out here)", *items[5 + extra :])

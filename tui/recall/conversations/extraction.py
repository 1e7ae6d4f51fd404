"""Writing a hand-off without a model, from the transcript's own structure and words."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from recall.agents.transcript import NOT_RUN, PlanStep, StepStatus, ToolCall, ToolResult
from recall.conversations.checks import is_failure
from recall.conversations.digest import Digest, Message
from recall.conversations.handoff import HandoffNote
from recall.conversations.quoting import excerpt
from recall.conversations.titles import false_starts, heading_of, title_of
from recall.model.secrets import masked_line
from recall.model.text import count, shorten
from recall.text import cues
from recall.text.file_mentions import path_from_root
from recall.text.markdown import without_generated
from recall.text.markdown_writing import code

MAX_ITEMS = 15
_ALWAYS_SEARCHED = 5
_PENDING_STEPS = 5
_FIRST_TURNS, _LATEST_TURNS = 5, 20
# A last reply shorter than this, such as "Pushed.", does not say what was done.
_SHORT_REPLY = 300
# An answer shorter than this may make no sense without the question.
_SHORT_ANSWER = 60

_THANKS = re.compile("thank|bye|谢谢", re.IGNORECASE)
_WAITING = "Waiting for an answer: "
_OUTDATED = " (files were changed after it)"
_PICKS_OPTIONS = re.compile(
    r"(?:\W|\d(?!\d)|\b(?:options?|and|then|yes|yeah|ok|okay|please|let's|do|try|go|with|use|fix"
    r"|implement|just|first)\b)+",
    re.IGNORECASE,
)
_ANSWER = re.compile(
    r"^(?:yes|yeah|yep|no|nope|nah|ok|okay|sure)\b|\b(?:it|that|this|them|those|both|all)\b", re.I
)


def extract(digest: Digest, root: Path, in_time: Callable[[], bool]) -> HandoffNote:
    """Write the hand-off. The search for decisions and rules ends once `in_time` says no."""
    typed = (*digest.first_requests, *digest.later_requests)
    requests = [replace(m, text=without_generated(m.text)) for m in typed]
    tasks = [m for m in requests if not cues.is_small_talk(m.text)]
    tasks = tasks[false_starts([m.text for m in tasks]) :]
    recent = _without_farewell(list(digest.recent))
    reply = next((message for message in reversed(recent) if not message.by_person), None)
    plan, tracked = _plan(digest)
    changed, read = _files(digest, root)
    decisions, constraints = _decisions_and_constraints([*requests, *digest.deciding], in_time)
    chosen = [
        f"{masked_line(c.question, 200)} → {masked_line(c.answer, 200)}" for c in digest.choices
    ]
    objective = digest.recap or (tasks[0].text if tasks else "")
    first = -1 if digest.recap or not tasks else tasks[0].number
    last = recent[-1].number if recent else -1
    pending = _pending(digest, recent, plan if tracked else (), tasks)
    said = [item.removeprefix(_WAITING) for item in pending]
    state = excerpt(reply.text, 1_500, reply=True, omit=said) if reply else ""
    report = _earlier_report(digest, reply, len(state) < _SHORT_REPLY) if reply else None
    if digest.last_call and digest.last_call.proposal:
        state, report = excerpt(digest.last_call.proposal, 2_500), None
    answered = [m for m in tasks if report and m.number < report.number]
    is_document = bool(digest.recap or heading_of(objective))
    return HandoffNote(
        title=_title(digest, requests),
        goal=heading_of(objective) or _gist(objective, 220),
        objective=excerpt(objective, 1_800 if is_document else 1_000),
        pending=pending,
        state=state,
        earlier_state=excerpt(report.text, 1_200, reply=True) if report else "",
        earlier_request=_gist(answered[-1].text, 100) if answered else "",
        later_requests=_later_requests([m for m in requests if first < m.number <= last]),
        evidence=(*_time_and_commits(digest), *_checks(digest)),
        plan=plan,
        plan_is_tracked=tracked,
        decisions=_first_and_latest(_distinct([*chosen, *decisions])),
        constraints=_first_and_latest([item for item in constraints if item not in decisions]),
        changed=changed,
        read=read,
    )


def _title(digest: Digest, requests: list[Message]) -> str:
    first = [message.text for message in requests[:5]] or [digest.recap]
    return title_of(digest.metadata.title, first, digest.first_reply, digest.metadata.branch)


def _later_requests(requests: list[Message]) -> tuple[str, ...]:
    """Quote the person's turns, each short answer with the question that it answers."""
    turns = [
        m for m in requests if not cues.is_small_talk(m.text) or cues.closing_question(m.after)
    ]
    # A request that was sent again, perhaps a little changed, counts once.
    turns = [[*same][-1] for _, same in groupby(turns, _opening)]
    extra = len(turns) - _FIRST_TURNS - _LATEST_TURNS
    if extra > 1:
        del turns[_FIRST_TURNS:-_LATEST_TURNS]
    quoted = []
    for message in turns:
        words = excerpt(message.text, 900 if message is turns[-1] else 400)
        quoted.append(_with_context(words, message))
    if extra > 1:
        quoted.insert(_FIRST_TURNS, f"({extra} more are left out here)")
    return tuple(quoted)


def _opening(message: Message) -> tuple[str, str]:
    return message.text[:200], message.after if len(message.text) < _SHORT_ANSWER else ""


def _with_context(words: str, message: Message) -> str:
    """Add to a short answer the options that it picks by number, or else the question."""
    if len(words) >= _SHORT_ANSWER or words.startswith("/") or not message.after:
        return words
    choice = words.partition(" but ")[0]
    options = cues.numbered_items(message.after) if _PICKS_OPTIONS.fullmatch(choice) else {}
    if picked := [f"{n}. {options[n]}" for n in choice if n in options]:
        return f"{words} (of: {'; '.join(f'“{shorten(item, 160)}”' for item in picked)})"
    is_an_answer = not words.endswith("?") and (words.count(" ") < 3 or _ANSWER.search(words))
    asked = cues.closing_question(message.after) if is_an_answer else ""
    return f"{words} (after: “{shorten(asked, 200)}”)" if asked else words


def _earlier_report(digest: Digest, reply: Message, is_short: bool) -> Message | None:
    """Find the last full report of work, if the conversation ends with a few words or an aside."""
    earlier = [m for m in digest.reports if m.number < reply.number and len(m.text) >= _SHORT_REPLY]
    of_work = [message for message in earlier if message.worked]
    if is_short:
        return next(reversed(of_work or earlier), None)
    return of_work[-1] if of_work and not (reply.worked or digest.commits) else None


def _gist(text: str, limit: int) -> str:
    """Put a message's prose on one line, or all of it if it is nothing but code or output."""
    lines = [line.lstrip("# ") for line in cues.prose_lines(text)]
    return masked_line(" ".join(lines) or text, limit)


def _without_farewell(recent: list[Message]) -> list[Message]:
    """Drop a closing exchange of thanks, which does not say where the work stands."""
    match recent:
        case [*earlier, thanks, answer] if thanks.by_person and not answer.by_person:
            thanked = cues.is_small_talk(thanks.text) and _THANKS.search(thanks.text)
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
    digest: Digest, recent: list[Message], plan: tuple[PlanStep, ...], tasks: list[Message]
) -> tuple[str, ...]:
    items = [
        f"{step.text} (in progress)" if status is StepStatus.IN_PROGRESS else step.text
        for status in (StepStatus.IN_PROGRESS, StepStatus.PENDING)
        for step in plan
        if step.status is status
    ]
    # Agents often stop ticking off a plan, and go on to other work.
    if items and (later := sum(m.number >= digest.plan_written for m in tasks)) > 1:
        items = [f"{count(len(items), 'open step')} in the plan, last updated {later} requests ago"]
    elif len(items) > _PENDING_STEPS + 1:
        items[_PENDING_STEPS:] = [f"{len(items) - _PENDING_STEPS} more steps of the plan"]
    last_task = tasks[-1].number if tasks else -1
    since = [m for m in recent if m.number > last_task and not m.by_person]
    asked = _with_context(_gist(tasks[-1].text, 300), tasks[-1]) if tasks else ""
    if tasks and digest.last_call:
        items[:0] = [f"Not finished: {asked}", _last_step(digest.last_call, digest.last_result)]
    elif tasks and not since:
        items.insert(0, f"Not answered yet: {asked}")
    if since and not digest.last_call:
        # Only the last word counts: what an earlier reply called next may be done by now.
        items += cues.next_steps(since[-1].text)
        if since[-1] is recent[-1] and (question := cues.closing_question(since[-1].text)):
            items.append(f"{_WAITING}{shorten(question, 300)}")
    return _first_and_latest(_distinct(items))


def _last_step(call: ToolCall, result: ToolResult | None) -> str:
    if call.proposal:
        approval = "was approved" if result and result.ok else "is not recorded as approved"
        return f"The transcript ends with the plan below, which {approval}."
    files = (posixpath.basename(path) for path in (*call.changed, *call.read))
    step = call.command or f"{call.tool} {call.subject or ', '.join(files)}"
    how = "has no result" if result is None or result.ok is None else "succeeded"
    if result and result.ok is False:
        how = "was stopped or refused" if result.output == NOT_RUN else "failed"
    return f"The transcript ends at {code(masked_line(step, 160) or 'a call')}, which {how}."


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


def _time_and_commits(digest: Digest) -> Iterator[str]:
    if stamp := digest.last_active:
        yield f"Last active: {stamp[:16]} UTC"
    if (branch := masked_line(digest.metadata.branch, 200)) not in ("", "HEAD"):
        yield f"Branch: {code(branch)}"
    for commit in digest.commits:
        is_outdated = commit is digest.commits[-1] and commit.changes < digest.change_count
        done = "Committed and pushed" if commit.pushed else "Committed"
        yield f"{done}: {code(commit.id)} {commit.subject}{_OUTDATED if is_outdated else ''}"
    if digest.pull_request:
        yield f"Pull request: {digest.pull_request}"


def _checks(digest: Digest) -> Iterator[str]:
    """Describe the checks that were run on the latest code that any was run on."""
    latest = max((check.changes for check in digest.checks.values()), default=0)
    for check in digest.checks.values():
        if check.changes == latest:
            result = {True: "passed", False: "failed", None: "was run"}[check.ok]
            # A line of success for one package adds nothing, and neither does a logged error.
            agrees = check.ok is None or check.ok != is_failure(check.verdict)
            said = f": {check.verdict}" if agrees and check.verdict else ""
            if check.verdict.startswith("ok "):
                said = ", and its output shows no failure" if check.ok is None else ""
            outdated = _OUTDATED if latest < digest.change_count else ""
            yield f"{code(masked_line(check.command, 160))} {result}{said}{outdated}"


def _files(digest: Digest, root: Path) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """List the changed files and those that were only read, each with the latest first."""
    folder = digest.metadata.folder
    changed = {path_from_root(path, folder, root): gone for path, gone in digest.changed.items()}
    read = dict.fromkeys(path_from_root(path, folder, root) for path in digest.read)
    # Outside the project, only what was written and is still there matters.
    changed = {path: gone for path, gone in changed.items() if not (gone and path[:1] == "/")}
    read = dict.fromkeys(path for path in read if path[:1] != "/") or read
    return (
        tuple(
            code(masked_line(p, 300)) + (" (deleted)" if changed[p] else "")
            for p in reversed(changed)
        ),
        tuple(code(masked_line(path, 300)) for path in reversed(read) if path not in changed),
    )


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

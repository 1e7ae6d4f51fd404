"""Summarise a project's purpose, focus, stack and constraints, without what the code disproves."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from recall.ask.answer import ProjectOverview
from recall.ask.question import Question
from recall.ask.statements import DONE, Statement, entry_statement, file_stem
from recall.check.known_packages import canonical_name
from recall.codebase.manifests import DependencyRole, Manifest
from recall.model.conflict import Conflict, ConflictType
from recall.model.entry import Importance
from recall.model.view import Filters, Sort, SortKey
from recall.store import entries
from recall.store.connection import Database
from recall.text.sentences import split_sentences

_PROJECT = re.compile(
    r"project (?:snapshot|brief|overview)|overview|purpose|项目(?:快照|概述)", re.IGNORECASE
)
_FOCUS = re.compile(r"current (?:work )?focus|当前焦点", re.IGNORECASE)
_STACK = re.compile(
    r"(?:key )?(?:tech(?:nology)? stack|technologies|stack\b)|技术栈", re.IGNORECASE
)
_CONSTRAINTS = re.compile(r"(?:\w+ )?constraints?\b|decision highlights|.{0,2}约束", re.IGNORECASE)
_NAME_LABEL = re.compile(r"(?:project )?name$|名称", re.IGNORECASE)
_PURPOSE_LABEL = re.compile(
    rf"{_PROJECT.pattern}|{_NAME_LABEL.pattern}|(?:project|description|goal)$", re.IGNORECASE
)
_ANY_LABEL = re.compile(r"[^,;(]+$")
_LABELLED = re.compile(r"([^:：]{1,30})[:：]\s*(.+)")
_RULE = re.compile(
    r"\b(?:must|never|always|only|do not|don't)\b|必须|禁止|不要|不得", re.IGNORECASE
)
_PLACEHOLDER = re.compile(
    r"\{[^{}]*\}$|\[[^\[\]]*\]$|(?:tbd|todo|n/a|none)\.?$|this (?:file|document)\b", re.IGNORECASE
)
_TITLE = re.compile(r"[\W\d]*\*\*(?:[A-Z]\S* ?)+\*\*\s*")  # an item that only names those under it
_PLAIN_WORD = re.compile(r"(?<!\S)[a-z-]+(?!\S)")
_HOST = re.compile(r"^\w+\.\w+/")  # with which the name of a Go module begins
_DATE_CELL = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_NAME = re.compile(r"[\w@][\w./-]*\w")
_MAX_SHOWN = 3
_MAX_CHECKED = 12
_MAX_RULES_CHECKED = 6
_STACK_ITEMS = 8
_MAX_NAME_WORDS = 3


@dataclass(frozen=True, slots=True)
class ProjectStatements:
    """What the memory bank, or else the store, says about each fact. The best comes first."""

    purpose: list[Statement]
    focus: list[Statement]
    stack: list[Statement]
    constraints: list[Statement]

    @property
    def to_check(self) -> list[Statement]:
        return [*self.focus, *self.stack, *self.constraints]


def find_statements(
    db: Database, filters: Filters, question: Question, name: str | None, bank: Sequence[Statement]
) -> ProjectStatements:
    current = Filters(scope=filters.scope, superseded=False)
    own = replace(current, scope=replace(filters.scope, project=name, include_global=False))

    def stored(*categories: str) -> list[Statement]:
        newest = (_top_summaries(db, replace(own, category=kind), 1) for kind in categories)
        return next(filter(None, newest), []) if name else []

    tasks = _under_heading(bank, _FOCUS, "activecontext", "active")
    focus = [p for p in tasks if not p.claim.startswith(DONE)]
    rules = [each for each in _under_heading(bank, _CONSTRAINTS) if not _TITLE.fullmatch(each.raw)]
    read = tuple({f"/{statement.path}" for statement in bank})
    rules += [each for each in _stored_rules(db, current) if not _origin(each).endswith(read)]
    rules.sort(key=lambda rule: -len(question.terms_in(rule.claim)))
    return ProjectStatements(
        purpose=_under_heading(bank, _PROJECT, "projectbrief", "brief") or stored("overview"),
        focus=focus[:_MAX_SHOWN] or stored("focus", "hand-off"),
        stack=_under_heading(bank, _STACK, "techcontext", "tech")[:_MAX_CHECKED] or stored("tech"),
        constraints=rules[:_MAX_RULES_CHECKED],
    )


def make_overview(
    name: str | None,
    stated: ProjectStatements,
    manifests: Sequence[Manifest],
    readme: str,
    conflicts: Sequence[Conflict],
) -> ProjectOverview:
    """Word the four facts. A disproved focus is marked, and a disproved constraint left out."""

    def is_false(statement: Statement) -> bool:
        return any(conflict.high and statement.is_subject_of(conflict) for conflict in conflicts)

    def is_only_a_name(statement: Statement) -> bool:
        named = _without_label(statement, _NAME_LABEL)
        return named != statement.claim and len(named.split()) <= _MAX_NAME_WORDS

    purposes = [_without_label(p, _PURPOSE_LABEL) for p in stated.purpose if not is_only_a_name(p)]
    described = [manifest.description for manifest in manifests]
    purposes += [*(text for text in described if " " in text), readme, *described]
    focus = (
        ("(out of date) " if is_false(p) else "") + _without_label(p, _FOCUS) for p in stated.focus
    )
    rules = dict.fromkeys(_as_rule(rule) for rule in stated.constraints if not is_false(rule))
    return ProjectOverview(
        project=f"{name}: {next(filter(None, purposes), 'purpose unknown')}" if name else "",
        focus="; ".join(focus),
        stack=_stack(stated.stack, manifests, conflicts),
        constraints=tuple(rules)[:_MAX_SHOWN],
    )


def _under_heading(
    bank: Sequence[Statement], title: re.Pattern[str], *files: str
) -> list[Statement]:
    """List the statements under such a heading or label, else the first ones of these files."""
    stated = [statement for statement in bank if not _PLACEHOLDER.match(statement.claim)]
    # Under `Overview`, a design note describes its subject and not the project.
    general = [p for p in stated if not files or file_stem(p.path) in (*files, "memory", "_index")]
    found = [
        statement
        for statement in general
        if _without_label(statement, title) != statement.claim
        or any(map(title.match, statement.headings[-2:]))
    ]
    return (
        found
        or [statement for statement in stated if file_stem(statement.path) in files][:_MAX_SHOWN]
    )


def _without_label(statement: Statement, title: re.Pattern[str]) -> str:
    labelled = _LABELLED.match(statement.claim)
    return labelled[2] if labelled and title.match(labelled[1]) else statement.claim


def _stack(
    stated: Sequence[Statement], manifests: Sequence[Manifest], conflicts: Sequence[Conflict]
) -> str:
    """List what memory names and the code does not deny, then what only the manifests name."""
    stale = [conflict for conflict in conflicts if conflict.type is ConflictType.STALE]
    declared = [
        d
        for m in manifests
        for d in m.dependencies
        if d.role in (DependencyRole.RUNTIME, DependencyRole.MAIN)
    ]
    declared.sort(key=lambda dependency: dependency.role is not DependencyRole.RUNTIME)
    remembered = []
    for statement in stated:
        # A finding about a package begins with its name.
        denied = {
            canonical_name(c.description.split()[0]) for c in stale if statement.is_subject_of(c)
        }
        parts = _named_tools(statement)
        remembered += [part for part in parts if denied.isdisjoint(_names(part))]
    # The manifests keep half of the places, since they are the ones to be believed.
    items = _distinct(remembered)[: _STACK_ITEMS - min(len(declared), _STACK_ITEMS // 2)]
    items = _distinct([*items, *(_HOST.sub("", each.name) for each in declared), *remembered])
    more = len(items) - _STACK_ITEMS
    return ", ".join(items[:_STACK_ITEMS]) + (f" and {more} more" if more > 0 else "")


def _named_tools(statement: Statement) -> list[str]:
    """List the names in "Backend: Flask, Redis" or "Flask: the web framework", not the prose."""

    def is_a_name(text: str) -> bool:
        return len(_PLAIN_WORD.findall(re.sub(r"\(.*?\)", "", text))) < 2

    value = _without_label(statement, _ANY_LABEL)
    parts = [part.strip(" .") for part in re.split(r"[,;，、] ?(?![^()]*\))| \+ ", value)]
    if is_a_name(parts[0]):
        return list(filter(is_a_name, parts))
    return list(filter(None, [statement.claim.removesuffix(value).strip(" :：")]))


def _names(text: str) -> list[str]:
    return [canonical_name(name) for name in _NAME.findall(text)] or [text]


def _distinct(items: Sequence[str]) -> list[str]:
    """Drop each item whose first name occurs in an earlier one."""
    kept: list[str] = []
    named = {""}
    for item in items:
        if (names := _names(item))[0] not in named:
            kept.append(item)
            named.update(names)
    return kept


def _stored_rules(db: Database, current: Filters) -> list[Statement]:
    named = _top_summaries(db, replace(current, category="constraint"), 10)
    named += _top_summaries(db, replace(current, any_tags=("constraint", "constraints")), 10)
    strategic = _top_summaries(db, replace(current, importance=(Importance.STRATEGIC,)), 30)
    return named + [summary for summary in strategic if _RULE.search(summary.raw)]


def _origin(statement: Statement) -> str:
    origin = statement.entry and statement.entry.origin
    return origin.path.replace("\\", "/") if origin else ""


def _as_rule(statement: Statement) -> str:
    if statement.entry:
        sentences = split_sentences(statement.claim)
        topic = statement.headings[0].partition(" · ")[0]  # without the headings above it
        return f"{topic}: {next(filter(_RULE.search, sentences), statement.claim)}"
    cells = _without_label(statement, _CONSTRAINTS).split(" · ")
    return ": ".join(cell for cell in cells if not _DATE_CELL.fullmatch(cell))


def _top_summaries(db: Database, filters: Filters, limit: int) -> list[Statement]:
    """List the summaries of the most important entries or, if one is wanted, of the newest."""
    order = Sort(SortKey.IMPORTANCE) if limit > 1 else None
    found = entries.many(db, entries.matching_ids(db, filters, order, limit), details_limit=0)
    # A rule for some files only is none of the project's.
    return [entry_statement(each) for each in found if not (each.origin and each.origin.scope)]

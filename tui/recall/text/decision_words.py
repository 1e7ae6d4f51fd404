"""The words by which notes mark a decision, its parts and its date."""

import re
from contextlib import suppress

from recall.model.errors import InvalidInput
from recall.text.dates import parse_date

# A note without one of these, in its text or its path, marks no decision.
STEMS = ("decis", "décision", "entscheidung", "决策", "决定", "決定", "決策", "결정", "ADR-")

_CJK = "(?:决策|决定|決定|決策|결정)"
_ONE = rf"(?:d[eé]cisi[oó]n|decisão|entscheidung|{_CJK})"
_MANY = r"(?:d[eé]cisions|decisiones|decisões|entscheidungen)"
_KIND = r"(?:(?:the|key|final|design|technical|architectur(?:e|al)) )?"
_LABEL = re.compile(rf"{_KIND}{_ONE}(?: made| outcome| summary|点|内容|事项|事項)?", re.IGNORECASE)
_NUMBERED = re.compile(rf"(?:{_KIND}{_ONE} ?#?[\d.]*\s*[:：–—-]|(?=ADR-\d+\b))\s*(?=\S)", re.I)
_LIST_HEADING = re.compile(
    rf"(?:\b{_MANY}(?: made| taken| log| (?:and|&) (?:rationales?|trade-?offs|considerations))?"
    r"|\bdecision[ _-]?(?:log|records|highlights|history|register|journal)"
    rf"|{_CJK}(?:记录|記錄|記録|日志|摘要|事项|事項|ログ| ?사항| ?기록)?)$|^{_MANY} \w+$",
    re.IGNORECASE,
)
_NOT_TAKEN = re.compile(
    r"\b(?:pending|open|upcoming|future|next|needed|required|outstanding|unresolved|deferred"
    r"|evolution|making|how|when|with|for|about|related|templates?|examples?)\b|待|未|保留|今後",
    re.IGNORECASE,
)
_ENDS_IN_DECISIONS = re.compile(rf"(?:{_MANY}(?: to .*)?|{_CJK}\w{{0,2}})$", re.IGNORECASE)
_UNDECIDED = re.compile(
    r"\b(?:questions|considerations|examples?)$|^(?:pending|open|deferred|proposed|future)$"
    r"|^(?:(?:decision|entry|adr) )?template\b(?: for .*)?$"
    r"|^decisions? (?:needed|required|pending|to \w+)$",
    re.IGNORECASE,
)
_REASON = r"rationale|reason(?:s|ing)?|why|justification|理由|原因|根拠|이유"
_PART = re.compile(
    rf"(?:{_REASON}|context|background|problem|status|date|deciders?|consequences?|implications?"
    r"|impact|(?:alternatives?|options?)(?: \w+)?|trade-?offs?|pros|cons|benefits|risks|outcome"
    r"|results?|implementation(?: details| notes)?|details|notes?|references|next steps|format"
    r"|title|templates?|index|overview|purpose|summary|change ?log|(?:table of )?contents"
    rf"|{_ONE} (?:drivers|criteria|process|tree|matrix|framework|guidelines)|{_CJK}\w{{2,4}}"
    r"|背景|状态|日期|影响|影響|结果|結果|实现细节|实施细节)",
    re.IGNORECASE,
)
REASON_LABEL = re.compile(_REASON, re.IGNORECASE)
CHOICE_LABEL = re.compile(r"choice|chosen|selected|outcome|结论|选择|結論|選択|採用|선택", re.I)
DATE_LABEL = re.compile(r"(?:decision )?date|decided(?: on)?|when|日期|时间|日付|決定日|날짜", re.I)
STATUS_LABEL = re.compile(r"status|状态|狀態|状態|ステータス|상태", re.IGNORECASE)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DATE = (
    r"(?P<date>\d{4} ?[-/.年] ?\d\d? ?[-/.月] ?\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d\d?\.? {_MONTH},? \d{{4}})"
    r"(?:[T, ]{1,2}(?P<time>\d\d?:\d\d(?::\d\d)?(?: ?[AP]M\b)?)"
    r"(?:\.\d+)?(?:Z| UTC|[+-]\d\d:\d\d)?)?"
)
_ANY_DATE = re.compile(_DATE, re.IGNORECASE)
_PERIOD = re.compile(
    rf"(?:\b(?P<name>{_MONTH}),? )?(?<![\w-])(?P<year>20\d\d)(?!\d)"
    r"(?:[-/年](?P<number>1[0-2]|0?[1-9])(?!\d))?",
    re.IGNORECASE,
)
_DATED_NAME = re.compile(r"(?<!\d)(20\d\d)[-_]?([01]\d)[-_]?([0-3]\d)(?!\d)")
_LEADING_DATE = re.compile(rf"[\[(（`*_ ]*{_DATE}[\])）`*_]*[\s:：|·,–—-]*", re.IGNORECASE)
# A date in the middle of a sentence is what the sentence is about, and not when it was written.
_ASIDE_DATE = (
    re.compile(rf"[(\[（](?:(?:decided|added):? )?{_DATE}[^()\[\]（）]{{0,30}}[)\]）]", re.I),
    re.compile(rf" [|·–—-] {_DATE}$", re.IGNORECASE),
)
_ORNAMENT = re.compile(r"^[\W\d_]+|\s*[(（][^()（）]*[)）]|[\W_]+$")


def bare(heading: str) -> str:
    """Reduce a heading or label to its words: no number, emoji, colon or remark in brackets."""
    return _ORNAMENT.sub("", _ORNAMENT.sub("", heading[:200]))


def is_decision_label(label: str) -> bool:
    """Tell whether a heading, a label or a column says only "Decision"."""
    return bool(_LABEL.fullmatch(bare(label)))


def is_part_label(label: str) -> bool:
    """Tell whether it names a part of a decision or of a log, as "Rationale" and "Index" do."""
    return bool(_PART.fullmatch(bare(label))) and not is_decision_label(label)


def announces_decisions(heading: str) -> bool:
    """Tell whether a heading or a file's name is one such as "Key decisions" or "decisionLog"."""
    words = bare(heading.replace("_", " "))
    is_plural = _LIST_HEADING.search(words) and not _LABEL.fullmatch(words)
    return bool(is_plural) and not _NOT_TAKEN.search(words)


def is_undecided(heading: str) -> bool:
    """Tell whether a heading is one such as "Open decisions", "Questions" or "Usage examples"."""
    words = bare(heading)
    if _NOT_TAKEN.search(words) and _ENDS_IN_DECISIONS.search(words):
        return True
    is_short = len(words.split()) <= 4
    return is_short and bool(_UNDECIDED.search(words)) and not announces_decisions(heading)


def named_decision(heading: str) -> str:
    """Return what follows "Decision 3:" in a heading, or all of "ADR-3: Queues", or nothing."""
    found = _NUMBERED.match(heading)
    return heading[found.end() :] if found else ""


def is_only_a_number(heading: str) -> bool:
    """Tell whether a heading is one such as "Decision 3" or "ADR-3"."""
    return bool(re.fullmatch(rf"(?:{_ONE}|adr|dec|d)[- #]*\d+\W*", heading, re.IGNORECASE))


def starts_with_date(line: str) -> bool:
    return bool(_LEADING_DATE.match(line))


def split_date(line: str) -> tuple[str, str]:
    """Take off the date that opens a line or stands aside in it. Return it and the rest."""
    head = line[:1_000]
    asides = (pattern.search(head) for pattern in _ASIDE_DATE)
    if found := _LEADING_DATE.match(head) or next(filter(None, asides), None):
        return _stamp(found), f"{line[: found.start()].rstrip()}{line[found.end() :]}".strip()
    return "", line


def date_in(value: str) -> str:
    """Read the first date in a field or a cell. One that is ambiguous counts as none.

    Where only a month or a year is given, the result is as short: `2025-03` or `2025`.
    """
    if found := _ANY_DATE.search(value[:200]):
        return _stamp(found)
    if period := _PERIOD.search(value[:200]):
        name = (period["name"] or "")[:3].lower()
        month = _MONTHS.index(name) + 1 if name else int(period["number"] or 0)
        return f"{period['year']}-{month:02}" if month else period["year"]
    return ""


def is_period(date: str) -> bool:
    return 0 < len(date) < len("2025-03-04")


def date_in_name(stem: str) -> str:
    """Read the date in a file's name, as in `2025-03-04-queues` or `v20250304_queues`."""
    found = _DATED_NAME.search(stem)
    return date_in("-".join(found.groups())) if found else ""


def _stamp(found: re.Match[str]) -> str:
    with suppress(InvalidInput):
        return parse_date(f"{found['date']} {found['time'] or ''}")
    return ""

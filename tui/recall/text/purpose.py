"""Classifying a section of a note by its headings, its wording and its shape."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

from recall.text.markdown import BlockKind, blocks, statements
from recall.text.sentences import split_sentences


class Purpose(Enum):
    """What a section is for.

    `RULES` is almost all orders or preferences, while `GUIDANCE` has some among other text.
    """

    RULES = auto()
    GUIDANCE = auto()
    FOCUS = auto()
    DECISION = auto()
    GOTCHA = auto()
    OTHER = auto()
    LISTING = auto()
    LOG = auto()
    BOILERPLATE = auto()


FILLER = (Purpose.LISTING, Purpose.LOG, Purpose.BOILERPLATE)


def _keywords(english: str, others: str = "(?!)") -> re.Pattern[str]:
    """Match whole English words, or Chinese, Japanese and Korean ones, which have no boundaries."""
    return re.compile(rf"\b(?:{english})\b|{others}", re.IGNORECASE)


_CODE_SPAN = re.compile(r"`[^`\n]*`")
_CAPITALISED_ORDER = re.compile(
    r"\b(?:NEVER|ALWAYS|MUST|REQUIRED|CRITICAL|IMPORTANT|(?:DO|[Dd]o) NOT)\b"
)
_FOREIGN_ORDERS = "禁止|必须|不得|严禁|务必|必ず|必須|絶対|しないこと|금지|필수|반드시"
_ORDER = re.compile(
    r"(?:^|[.!;:,—] )\W{0,4}(?:(?:you|we) )?(?:never|always|do not|don['’]t)\b"
    r"|\b(?:must|prohibited|forbidden|mandatory|non-negotiable)\b"
    r"|\b(?:user (?:strongly |always )?(?:prefers|wants|insists)|I prefer)\b"
    f"|{_FOREIGN_ORDERS}",
    re.IGNORECASE,
)
# Part of every match of those two, and ten times as quick to look for.
_ORDER_HINT = re.compile(
    "never|always|must|required|critical|important|do not|don|prohibited|forbidden|mandatory"
    f"|non-negotiable|prefer|wants|insists|{_FOREIGN_ORDERS}"
)
_RULE_HEADING = _keywords(
    r"critical|mandatory|must|never|always|non-negotiables?|constraints|preferences?|do not"
    r"|(?:hard|golden|core|ground|important|strict) rules?|anti-?patterns?|guardrails"
    r"|before (?:\w+ )?(?:commit|push|merg|releas)\w*",
    "禁止|必须|约束|必須|制約|필수|금지",
)
_RULE_LIST_HEADING = _keywords(
    "rules?|preferences?|constraints|guardrails", "约束|制約|规则|ルール"
)
_FOCUS_HEADING = _keywords(
    r"(?:current|active)(?: \w+)? (?:focus|work|tasks?|priorit(?:y|ies)|goals?)",
    "当前焦点|当前任务|現在の(?:作業|焦点|フォーカス)",
)
_DECISION = _keywords(r"decisions?|decided|verdict", "决策|决定|決定|결정")
_DECISION_LABEL = re.compile(r"(?:decision|verdict|决策|决定|決定)[^.:：]{0,30}[:：]", re.I)
_TRAPS = r"gotchas?|pitfalls?|foot-?guns?|traps?|caveats?|workarounds?|root cause|how to apply"
_GOTCHA = _keywords(_TRAPS, "踩坑|教训|落とし穴")
_GOTCHA_HINT = re.compile(f"{_TRAPS}|踩坑|教训|落とし穴")
_GOTCHA_HEADING = _keywords(
    rf"{_TRAPS}|lessons?|learn(?:ed|ings?)|(?:common|known) (?:\w+ )?(?:mistake|issue|problem)s?",
    "踩坑|教训|经验|注意事项|注意点|落とし穴|学び|주의",
)
_CONCLUSION = re.compile(
    r"\*\*(?:the )?(?:solution|fix|resolution|workaround|lessons?|conclusion|decision|verdict"
    r"|how to apply|recommendation|解决|修复|教训|结论|解決|対策|結論|해결)",
    re.IGNORECASE,
)
_LOG_HEADING = _keywords(
    r"change ?log|history|recent(?:ly)? (?:changes|completed|updates|work)|^completed|^done"
    r"|(?:session|work|activity|progress) (?:log|notes)|milestones?",
    "变更日志|最近变更|已完成|历史|記録|记录|履歴|最近の変更|변경 이력",
)
_LISTING_HEADING = _keywords(
    r"references?$|see also|links|further reading|resources|learn more"
    r"|related (?:docs|documents|documentation|files)|(?:key|important) (?:files|director\w+)"
    r"|(?:file|folder|directory|project|repo\w*) (?:structure|layout|tree|paths|map)",
    "目录结构|相关(?:文件|文档|链接)|参考|索引|ディレクトリ構[成造]|디렉토리 구조",
)
_BOILERPLATE_HEADING = re.compile("(?:table of )?contents|licen[sc]e|status|状态|目录|目次", re.I)
_ABOUT_THE_FILE = re.compile(
    r"^this (?:file|document|guide)\b|^\W*(?:last )?(?:updated|更新于|最終更新)"
    r"|\b(?:guidance|instructions|context|guide|guidelines) (?:for|to) .{0,40}"
    r"\b(?:agents?|assistants?|claude|codex|gemini|copilot)\b",
    re.IGNORECASE,
)
_DATE = r"\b20\d\d[-/年]\d\d?[-/月]\d\d?"
_DATED = re.compile(_DATE)
_LOG_LINE = re.compile(rf"\W*(?:{_DATE}|\[[xX]\]|✅|v?\d+\.\d+\.\d+\b)")
_POINTER_LINE = re.compile(r"[*_]*(?:`[^` ]*[/.][^` ]*`|\[[^\]]*\]\(|https?://)")
_TREE_LINE = re.compile(r"[├└│]|^\s*[\w.@-]+/(?:\s|$)")


def is_hard_rule(text: str) -> bool:
    """Tell whether prose orders or forbids something, or states a standing preference."""
    if not _ORDER_HINT.search(text.replace("*", "").lower()):
        return False
    words = _CODE_SPAN.sub("``", text).replace("*", "")
    return bool(_CAPITALISED_ORDER.search(words) or _ORDER.search(words))


def is_conclusion(heading: str) -> bool:
    """Tell whether a heading or a label opens what a note is for: its fix, lesson or decision."""
    return bool(_CONCLUSION.match(heading))


@lru_cache(256)  # a sync classifies a section when it reads it, and again when it outlines it
def _sentences_and_rules(text: str) -> tuple[Sequence[str], Sequence[str]]:
    sentences = [part for statement in statements(text) for part in split_sentences(statement)]
    return sentences, [sentence for sentence in sentences if is_hard_rule(sentence)]


def purpose_of(headings: Sequence[str], text: str) -> Purpose:
    """Classify a section. `headings` holds its own heading, then those that it stands under."""
    title, text = headings[0], text[:20_000]
    sentences, rules = _sentences_and_rules(text)
    has_many_rules = bool(rules) and len(rules) * 4 >= len(sentences)
    if _FOCUS_HEADING.search(title):
        return Purpose.FOCUS
    if _RULE_HEADING.search(title) or _CAPITALISED_ORDER.search(title):
        is_all_rules = _RULE_LIST_HEADING.search(title) or (
            rules and len(rules) * 3 >= len(sentences)
        )
        return Purpose.RULES if is_all_rules else Purpose.GUIDANCE
    if _GOTCHA_HEADING.search(title):
        return Purpose.GOTCHA
    if _DECISION.search(title):
        return Purpose.DECISION
    under_a_log = any(_LOG_HEADING.search(name) or _DATED.search(name) for name in headings)
    if under_a_log or _is_mostly(_LOG_LINE, text):
        return Purpose.LOG
    if sum(map(len, rules)) * 2 > len(text):
        return Purpose.RULES
    if has_many_rules or sum(map(_is_emphatic, rules)) * 8 > len(sentences):
        return Purpose.GUIDANCE
    if any(map(_DECISION_LABEL.match, sentences)):
        return Purpose.DECISION
    has_gotcha = _GOTCHA_HINT.search(text.lower()) and _GOTCHA.search(text)
    if has_gotcha or any(map(_GOTCHA_HEADING.search, headings[1:])):
        return Purpose.GOTCHA
    if not rules and (
        _LISTING_HEADING.search(title) or _is_file_tree(text) or _is_mostly(_POINTER_LINE, text)
    ):
        return Purpose.LISTING
    about_the_file = len(text) < 400 and sentences and all(map(_ABOUT_THE_FILE.search, sentences))
    if about_the_file or _BOILERPLATE_HEADING.fullmatch(title):
        return Purpose.BOILERPLATE
    return Purpose.OTHER


def _is_emphatic(rule: str) -> bool:
    return rule.startswith(("Never", "Always")) or bool(
        _CAPITALISED_ORDER.search(_CODE_SPAN.sub("", rule))
    )


def _is_mostly(opening: re.Pattern[str], text: str) -> bool:
    """Tell whether the text is mainly a list or a table whose lines open like this."""
    lines = [block.text for block in blocks(text) if block.in_list or block.kind is BlockKind.ROW]
    matching = list(filter(opening.match, lines))
    return len(matching) >= 3 and sum(map(len, matching)) * 2 > len(" ".join(text.split()))


def _is_file_tree(text: str) -> bool:
    code = (block.text for block in blocks(text) if block.kind is BlockKind.CODE)
    branches = [line for lines in code for line in lines.split("\n") if _TREE_LINE.search(line)]
    return len(branches) >= 3 and sum(map(len, branches)) * 2 > len(text)

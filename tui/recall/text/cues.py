"""Finding the decisions, constraints and next steps in a text by their wording, to quote them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from recall.model.secrets import mask
from recall.model.text import one_line
from recall.text.markdown_lines import BULLET, lines_with_code_flag
from recall.text.sentences import split_sentences

_MAX_SENTENCE = 400

_BULLET = re.compile(rf"{BULLET}\s+(?:\[(?P<box>[ xX])\]\s+)?")
_HEADING = re.compile(r"#{1,6}\s+(.+)|\*\*([^*]{1,80})\*\*:?|([^.!?]{1,30}[:：])")
_NUMBERED = re.compile(r"(Option )?(\d)[.):] +(.+)")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”")
# Pasted output, not prose: indented, or opening like a log line, a traceback, code or a table.
_PASTED = re.compile(
    r"(?: {4}|\t)(?!\s*(?:[-*+]|\d{1,3}[.)])\s)"
    r"|\s*(?:[>|$<{]|\[?\d{2,4}[-:/]\d|Traceback|File \"|E {2}|npm (?:ERR|WARN)"
    r"|[\w.]*(?:Error|Exception|Warning)\b\S*:|(?i:error|warning|fatal)\S*:|[\w./-]{1,200}:\d+:)"
)
# What may stand before an imperative.
_OPENER = r"(?:^|[,;:] )(?:(?:ok|okay|yes|no|please|and|but|also|so|just),? ){0,3}"
# The start of a sentence or a list item, where a report often leaves out its "I".
_START = r"(?:^|(?<=\n)|(?<=[.!?)+•-] ))"

_DECISION = re.compile(
    r"\b(?:i|we)(?:'ve| have)? (?:decided|chose|chosen|opted|settled on|went with|picked)\b"
    r"|\b(?:i|we)(?:'ll| will|'m|'re| am| are) (?:go|going|stick|sticking) with\b"
    r"|\b(?:i|we)(?:'ll| will|'ve| have)? (?:use|used|keep|kept|store|stored|put|switched)\b"
    r".{1,200}\b(?:because|instead of|rather than|since)\b"
    rf"|{_START}(?:chose|opted|went with|going with|settled on)\b"
    rf"|{_START}(?:switched|kept)\b.{{1,200}}\b(?:because|instead of|rather than|since)\b"
    r"|\blet's (?:go with|stick with|switch to)\b|^decision:|^decided\b"
    r"|决定|我们采用|改用|选用"
)
_IMPERATIVE_DECISION = re.compile(
    _OPENER + r"(?:let's use|we'll use|go with|stick with|switch to"
    r"|use\b.{1,200}(?:\binstead\b|\brather than\b|, not\b))"
)
_CONSTRAINT = re.compile(
    _OPENER + r"(?:never(?! mind)|always|avoid|make sure|only (?:use|touch|change|edit)"
    r"|(?:don't|do not)(?! (?:worry|know|bother|mind|care|think|see)\b)|no new"
    r"|keep\b.{1,80}\b(?:unchanged|intact|as is|as it is|compatible|under|below|stable))\b"
    r"|\bmust(?:n't)?\b(?! (?:have (?:been|\w+ed)|be (?:a|an|the|something))\b)"
    r"|\b(?:should never|should not (?:change|touch|use)|shouldn't (?:change|touch|use)"
    r"|(?:has|have|needs?) to (?:stay|remain|keep|work (?:on|with))|not allowed to"
    r"|we (?:can't|cannot) (?:use|change|add|break|upgrade|touch)"
    r"|without (?:changing|breaking|touching|adding)|i don't want)\b"
    r"|必须|不要|禁止|不得|务必"
)
_NEXT_STEP = re.compile(
    r"^(?:next(?: steps?)?|todo|remaining|still to do|left to do|follow-up)\b ?[:,]"
    r"|^next,? (?:i|we)\b|\bnext step is\b|\bstill (?:needs?|have to|has to|fails?|failing)\b"
    r"|\b(?:haven't|have not|hasn't|has not|isn't|is not|aren't|are not)\b.{0,120}\byet\b"
    r"|\bnot yet\b(?! \w+:)|\bremains? to be\b|\byou(?:'ll| will) need to\b|下一步|待办|尚未"
)
_DECISION_HEADING = re.compile(r"(?:key |design |technical )*decisions?(?: made)?$|决策")
_CONSTRAINT_HEADING = re.compile(r"(?:hard |a few |some )?(?:constraints?|(?:ground )?rules)$|约束")
_NEXT_HEADING = re.compile(
    r"(?:suggested )?next(?: steps?)?$|remaining|still (?:to do|open)|to-?dos?$|pending"
    r"|(?:what(?:'s| is) )?left\b|follow-?ups?|not (?:done|yet)|open (?:items|questions)"
    r"|.{0,30}\b(?:what(?:'s| is)? (?:left|remains)|next steps|remaining (?:work|steps|tasks))\b"
    r"|known issues|下一步|待办"
)
_SMALL_TALK = re.compile(
    r"(?:\W*(?:hi|hello|hey|there|ok|okay|yes|yep|no|sure|thanks|thank you|great|good|perfect|nice"
    r"|please|continue|go on|go ahead|proceed|carry on|keep going|do it|looks|sounds|lgtm|bye"
    r"|继续|好的|谢谢)\b){0,8}\W*",
    re.IGNORECASE,
)
# Looked for before any pattern, since a transcript may hold a million replies.
_DECISION_WORDS = (
    *("deci", "chose", "opted", "settled on", "picked", "went with", "go with", "going with"),
    *("stick", "switch to", "because", "instead of", "rather than", "since"),
    *("决", "采用", "改用", "选用"),
)


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence, or a list item with its list's heading and the mark in its checkbox."""

    text: str
    heading: str = ""
    box: str | None = None
    is_item: bool = False

    @property
    def is_question(self) -> bool:
        return self.text.endswith(("?", "？"))


def may_hold_a_decision(reply: str) -> bool:
    """Rule out, cheaply, most of the replies in which `decisions` would find nothing."""
    lowered = _TERMINAL_CODES.sub("", reply).lower().replace("’", "'").replace("*", "")
    if not any(word in lowered for word in _DECISION_WORDS):
        return False
    return "deci" in lowered or "决策" in lowered or bool(_DECISION.search(lowered))


def masked_lines(text: str) -> list[str]:
    """List the masked lines, without color codes, which could hide a secret from the masking."""
    return mask(_TERMINAL_CODES.sub("", text)).text.splitlines()


def prose_lines(text: str) -> Iterator[str]:
    """Yield the masked lines that are neither code nor pasted output."""
    for line, is_code in lines_with_code_flag("\n".join(masked_lines(text))):
        if not is_code and line.strip() and not _PASTED.match(line):
            yield one_line(line)


def sentences(text: str) -> Iterator[Statement]:
    """Yield the list items and the other sentences of a text, but not its headings."""
    heading = ""
    for line in prose_lines(text):
        if bullet := _BULLET.match(line):
            yield Statement(_without_bold(line[bullet.end() :]), heading, bullet["box"], True)
        elif titled := _HEADING.fullmatch(line):
            heading = titled[titled.lastindex or 0].strip("* ")
        else:
            parts = [_without_bold(part) for part in split_sentences(line)]
            heading = parts.pop() if line.endswith((":", "：")) else ""
            yield from map(Statement, parts)


def decisions(text: str, by_person: bool) -> list[str]:
    """List the decisions. From a person, an order such as "use pnpm instead" is one too."""
    cues = (_DECISION, _IMPERATIVE_DECISION) if by_person else (_DECISION,)
    return list(_matching(sentences(text), _DECISION_HEADING, *cues))


def constraints(text: str) -> list[str]:
    return list(_matching(sentences(text), _CONSTRAINT_HEADING, _CONSTRAINT))


def next_steps(text: str) -> list[str]:
    said = list(sentences(text))
    unticked = [sentence.text for sentence in said if sentence.box == " "]
    return [*unticked, *_matching((s for s in said if not s.box), _NEXT_HEADING, _NEXT_STEP)]


def is_small_talk(text: str) -> bool:
    """Tell whether a message only greets, thanks, agrees or says to go on."""
    return bool(_SMALL_TALK.fullmatch(text[:200]))


def closing_question(text: str) -> str:
    """Find the question that a text ends with, or that only its options follow."""
    said = list(sentences(text)) if re.search("[?？]", text[-1_500:]) else []
    if said and (last := said[-1]).is_question and last.heading.endswith((":", "：")):
        options = [each.text for each in said if each.heading == last.heading]
        return f"{last.heading} {' / '.join(options)}"
    while len(said) > 1 and said[-1].is_item and not said[-1].is_question:
        said.pop()
    return " ".join(sentence.text for sentence in said[-2:] if sentence.is_question)


def numbered_items(text: str) -> dict[str, str]:
    """Map each number to its option, else to its item. One that several bear is left out."""
    lines = (line.replace("**", "").lstrip("#- ") for line in prose_lines(text))
    items = [found for line in lines if (found := _NUMBERED.match(line))]
    items = [found for found in items if found[1]] or items
    numbers = [found[2] for found in items]
    return {found[2]: found[3] for found in items if numbers.count(found[2]) == 1}


def plan_steps(text: str) -> list[Statement]:
    """List a written plan's steps: its check list, else its numbered items, else its bullets."""
    items = [(line, bullet) for line in prose_lines(text) if (bullet := _BULLET.match(line))]
    boxed = [item for item in items if item[1]["box"]]
    numbered = [item for item in items if item[0][0].isdigit()]
    return [
        Statement(_without_bold(line[bullet.end() :]), box=bullet["box"])
        for line, bullet in boxed or numbered or items
    ]


def _matching(
    said: Iterable[Statement], headings: re.Pattern[str], *cues: re.Pattern[str]
) -> Iterator[str]:
    """Yield the statements that hold a cue, and the items whose heading or lead-in does."""
    for sentence in said:
        if sentence.is_question or not 1 < len(sentence.text) <= _MAX_SENTENCE:
            continue
        heading, own = _normalized(sentence.heading[:_MAX_SENTENCE]), _normalized(sentence.text)
        if headings.match(heading.rstrip(":：")) or any(cue.search(own) for cue in cues):
            yield sentence.text
        elif heading.endswith((":", "：")) and any(cue.search(heading) for cue in cues):
            yield f"{sentence.heading} {sentence.text}"


def _normalized(text: str) -> str:
    """Prepare a text for the patterns. Quotations go, since they are not the speaker's words."""
    return _QUOTED.sub("…", text).replace("’", "'").lower()


def _without_bold(text: str) -> str:
    return re.sub(r"(?<![\w/*`])\*\*(\w[^*]{0,200})\*\*", r"\1", text).strip()

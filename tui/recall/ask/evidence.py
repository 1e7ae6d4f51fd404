"""Make a passage into a piece of evidence: a claim on one line, and an exact quote."""

import re
from collections.abc import Sequence

from recall.ask.answer import Evidence
from recall.ask.question import Question, QuestionTerm
from recall.model.passage import Passage, PassageKind
from recall.model.text import escape_controls, one_line, shorten
from recall.text.markdown import plain
from recall.text.markdown_lines import BULLET, LINE_PREFIX, TABLE_RULE
from recall.text.outline import is_lead_in
from recall.text.sentences import split_sentences

_QUOTE_LENGTH = 100
_CLAIM_LENGTH = 300
_LINE_PREFIX = re.compile(LINE_PREFIX)
_MARKUP_LINE = rf"^\s*(?:(?:```+|~~~+)[\w-]*|…)\s*$|^{TABLE_RULE}"
_TABLE_HEAD = rf"^\|.*\n(?={TABLE_RULE})"
_UNQUOTABLE = re.compile(
    rf"\[masked [^\]]*\]|{_MARKUP_LINE}|{_TABLE_HEAD}|^[>_* ]*(?:Last u|U)pdated\W+[\d: -]+$",
    re.MULTILINE,
)
_BETWEEN_BLOCKS = re.compile(rf"\n(?=\s*(?:\n|\||{BULLET}\s))|{_MARKUP_LINE}", re.MULTILINE)
_WORD = re.compile(r"\S+")


def statements_of(text: str) -> list[str]:
    """List a passage's sentences, list items, rows and pieces of code."""
    return [each for block in _BETWEEN_BLOCKS.split(text) for each in split_sentences(block)]


def cite(question: Question, passage: Passage, number: int, whole: bool = False) -> Evidence:
    """Cite a passage `whole`, or else from its best statement on, after that one's lead-in."""
    above = question.terms_in(passage.title)
    statements = [plain(each) for each in statements_of(passage.text)] or [""]
    claim = " ".join(statements)
    if len(claim) > _CLAIM_LENGTH and not whole:
        at = statements.index(_best_match(question, statements, above))
        lead_in = [each for each in statements[:at] if is_lead_in(each)][-1:]
        is_item = statements[at].startswith(("-", "*", "|")) or lead_in == statements[at - 1 : at]
        claim = shorten(" ".join([*lead_in[:is_item], *statements[at:]]), _CLAIM_LENGTH)
    if passage.kind is PassageKind.CODE:
        claim = f"{passage.location} reads: {one_line(passage.text)}"
    elif passage.title.casefold().rstrip("…") not in claim.casefold():
        claim = f"{passage.title}: {claim}".removesuffix(": ")
    quoted = quote(question, passage.text or passage.title, above)
    mtime = passage.moment.isoformat(timespec="seconds")
    return Evidence(f"C{number}", one_line(claim), passage.path, mtime, quoted)


def quote(question: Question, raw: str, above: frozenset[QuestionTerm] = frozenset()) -> str:
    """Return the part of one line that matches best, exactly as it is written.

    The terms `above` are in the headings already, so a line with other terms wins a tie.
    """

    def best(texts: Sequence[str]) -> str:
        return _best_match(question, texts, above)

    parts = [part for piece in _UNQUOTABLE.split(raw) for part in piece.split("\n")]
    lines = [_LINE_PREFIX.sub("", part, count=1).strip(" \t|") for part in parts]
    line = best([line for line in lines if line] or [""])
    if is_lead_in(line):  # which says nothing without what follows
        line = best([each for each in lines[lines.index(line) + 1 :] if each] or [line])
    if raw.count("|") > 3 and " | " in line:  # a row may have lost its padding, but no cell has
        line = best(sorted(map(str.strip, line.split("|")), key=len, reverse=True))
    if len(line) > _QUOTE_LENGTH:
        line = best(_windows(best(_sentences(line))))
    # Up to the first character that would have to be changed before it is shown.
    shown = escape_controls(line)
    return line[: next((i for i, c in enumerate(shown) if c != line[i] and i), len(line))]


def _sentences(line: str) -> list[str]:
    """Split a line into sentences, and a table's row into cells."""
    return [sentence for cell in line.split("|") for sentence in split_sentences(cell)] or [line]


def _windows(text: str) -> list[str]:
    """List the stretches of a quote's length that start and, if they can, end with a whole word."""
    starts = [word.start() for word in _WORD.finditer(text)][:500]
    if len(starts) < len(text) / 40:  # a script without spaces
        starts = list(range(0, min(len(text), 10_000), _QUOTE_LENGTH // 4))
    windows = []
    for start in starts:
        window = text[start : start + _QUOTE_LENGTH + 1]
        if len(window) > _QUOTE_LENGTH:
            window = window.rpartition(" ")[0] or window[:-1]
        windows.append(window.strip())
    return windows or [""]


def _best_match(question: Question, texts: Sequence[str], above: frozenset[QuestionTerm]) -> str:
    def term_counts(text: str) -> tuple[int, int]:
        found = question.terms_in(text)
        return len(found), len(found - above)

    return max(texts, key=term_counts)

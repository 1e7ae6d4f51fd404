"""Parsing an entry for the checks: its sentences, and the paths and symbols that they name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from posixpath import basename

from recall.check.findings import EntryRef
from recall.check.hedges import (
    MAX_SENTENCE,
    EntrySentence,
    is_hedging_heading,
    is_hedging_lead_in,
    mark_hedges,
)
from recall.check.note_files import NoteFile
from recall.model.entry import Entry
from recall.model.progress import Progress
from recall.text.markdown import Block, BlockKind, blocks
from recall.text.markdown_lines import drop_comments
from recall.text.outline import is_lead_in
from recall.text.overlap import is_excerpt
from recall.text.sentences import sentence_spans

MAX_CHARACTERS = 100_000
_HISTORY_FILES = re.compile(r"(?:^|/)(?:archive/|change(?:log|s)\b|history\b)[^/]*$", re.IGNORECASE)
_NOT_IN_FORCE = re.compile(
    r"^[^\w\n]*status\W{1,12}(?:superseded|deprecated|rejected|proposed|draft|withdrawn|obsolete)\b",
    re.IGNORECASE | re.MULTILINE,
)
_CHECKBOX = re.compile(r"\[[ xX]\]")
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console")

_MAX_MENTIONS = 500
_LETTER = r"A-Za-z0-9_À-ɏ"
_TOKEN = re.compile(
    r"`(?P<call>[\w.:#]+\()[^`]*\)`|`(?P<quoted>[^`\s]{2,200})`"
    r"|`(?P<spaced>[\w./-]+/[\w ./-]+\.\w+)`"
    rf"|(?:[{_LETTER}@~$*<>{{}}%+./\\:#-]|(?<=/)[\[(]+[\w.-]+[\])]+)+(?:\(\))?"
)
_PATH_SHAPE = re.compile(r"(?:[\w@+\[\]() .-]+/)*[\w@+\[\]() .-]+/?")
_LINE_OR_ANCHOR = re.compile(r"(?::\d+(?:[-:]\d+)?|#[\w-]+|::?[A-Za-z_][\w.:]*(?:\(\))?)$")
_FILE_NAME = re.compile(
    r"\.(?:py[ix]?|[cm]?[jt]sx?|go|rs|rb|java|kts?|scala|swift|[ch](?:pp|c)?|cs|php|exs?|dart|lua"
    r"|sh|sql|vue|svelte|astro|html|s?css|less|json[c5]?|ya?ml|toml|ini|cfg|conf|xml|mdx?|rst|txt"
    r"|proto|graphql|prisma|tf|gradle|lock)$|^(?:Makefile|Dockerfile|Procfile|Jenkinsfile)$|^\.\w+rc$"
)
_SYMBOL_SHAPE = re.compile(
    r"(?:(?:\w+(?:\.|::|#|->))*?(\w+)(?:\.|::|#|->))?([A-Za-z_]\w{2,})(\(\)?)?", re.ASCII
)
_CODE_LIKE = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_+[A-Za-z0-9]|[A-Z]{2}[a-z]{2}")
_PRODUCT_NAME = re.compile(
    r"Git(?:Hub|Lab)|(?:Type|Java)Script|\w+(?:SQL|DB|QL|MQ|OS|AI|CI|API|Lint|Kit|Py)|i[A-Z]\w+"
    r"|OAuth\w*|SQL\w+|Pay[Pp]al|YouTube|LinkedIn|WordPress|WhatsApp|SendGrid|PagerDuty|Cloud[A-Z]\w+"
    r"|Web(?:Sockets?|Assembly|RTC)|Open[A-Z]\w+|PowerShell|BigQuery|LaunchDarkly|PostHog|\w*[A-Z]s"
    r"|(?i:node|next|nuxt|vue|react|express|nest|three|chart|d3|moment|day|alpine)\.js"
)


def is_current(entry: Entry) -> bool:
    """Tell whether an entry is about the present: not retired, a record of the past or a draft."""
    return not (
        entry.archived
        or entry.superseded
        or entry.category == "hand-off"
        or (entry.origin and _HISTORY_FILES.search(entry.origin.path.replace("\\", "/")))
        or _NOT_IN_FORCE.search(f"{entry.summary}\n{(entry.details or '')[:2000]}")
    )


class ParsedEntry:
    """An entry with its sentences, of which the first is its topic. `root` is its project's."""

    def __init__(
        self, entry: Entry, root: Path | None, progress: Progress, file: NoteFile | None = None
    ):
        self.entry = entry
        self.file = file
        self.ref = EntryRef.of(entry, root)
        self.sentences = _sentences(entry, progress)
        self._root_prefix = f"{root.as_posix()}/" if root else ""

    def ref_at(self, sentence: EntrySentence, start: int = 0, end: int = 0) -> EntryRef:
        """Refer to the entry by the line of its file that holds this span of a sentence."""
        origin = self.entry.origin
        if not (self.file and origin and origin.line):
            return self.ref
        name = sentence.text[start:end].strip("`")
        if sentence is self.sentences[0]:
            line = self.file.find_heading(name, origin.line)
        else:
            index, text = next((i, t) for at, i, t in reversed(sentence.lines) if at <= start)
            line = self.file.find_line(text, name, origin.line + index)
        return replace(self.ref, location=f"{self.ref.file}:{line}") if line else self.ref

    @cached_property
    def mentions(self) -> "list[Mention]":
        """Find everything that is shaped like a path or a symbol, hedged or not."""
        found: list[Mention] = []
        for sentence in (*self.sentences[1:], self.sentences[0]):  # the text is the better quote
            for token in _TOKEN.finditer(sentence.text):
                if token.lastgroup or not (token[0].isalpha() and token[0][1:].islower()):
                    found += _mentions_in(token, sentence, self._root_prefix)
            if len(found) >= _MAX_MENTIONS:
                break
        return found

    @cached_property
    def claimed_mentions(self) -> "list[Mention]":
        """Drop the hedged mentions, and those of anything that the entry says is gone."""
        removed = {basename(m.name) for m in self.mentions if m.sentence.says_removed(m.start)}
        claimed = (m for m in self.mentions if m.sentence.is_claim_at(m.start))
        return [mention for mention in claimed if basename(mention.name) not in removed]


def _sentences(entry: Entry, progress: Progress) -> list[EntrySentence]:
    """Split the topic, the summary and the details into sentences, and mark their hedges."""
    decision = entry.category == "decision"
    all_hedged = any(
        is_hedging_heading(part, decision) for part in re.split(" [·>›/] ", entry.topic)
    )
    found = [EntrySentence(entry.topic)]
    mark_hedges(found[0], None)
    details = (entry.details or "")[:MAX_CHARACTERS]
    # A mirror's summary is often its details run together, without the marks that hedge them.
    is_repeat = entry.mirrored and details and is_excerpt(entry.summary, details)
    summary = "" if is_repeat else entry.summary
    for in_details, text in enumerate((summary, details)):
        for passage, lines, is_shell, hedged in _passages(text, decision):
            # "It was removed" refers to the sentence before, but a table's "Removed" does not.
            previous = found[-1] if len(found) > 1 and not passage.startswith("|") else None
            for start, end in [(0, len(passage))] if is_shell else sentence_spans(passage):
                progress.check()
                part = passage[start:end]
                sentence = EntrySentence(part[:MAX_SENTENCE], is_shell, bool(in_details))
                sentence.lines = [(at - start, index, line) for at, index, line in lines]
                if not is_shell:
                    mark_hedges(sentence, previous)
                if hedged:
                    sentence.hedge(0, len(part))
                found.append(previous := sentence)
    # A topic only says what the text is about, so it claims no more than the text does.
    if not any(sentence.is_current for sentence in found[1:]):
        found[0].hedge(0, len(entry.topic))
    for sentence in found if all_hedged else ():
        sentence.hedge(0, len(sentence.text))
    return found


def _passages(
    text: str, decision: bool
) -> Iterator[tuple[str, list[tuple[int, int, str]], bool, bool]]:
    """Yield each paragraph, list item, table row and shell line. Other code is left out.

    With each comes whether it is shell, and whether what stands above it hedges it: a heading, a
    lead-in or a table's header.
    """
    text = drop_comments(text.replace("\r\n", "\n"))
    lines = text.split("\n")
    hedging_level, in_hedged_list = 0, False
    for block in blocks(text):
        if block.kind is BlockKind.HEADING:
            in_hedged_list = False
            if not hedging_level or block.level <= hedging_level:
                hedging_level = block.level if is_hedging_heading(block.text, decision) else 0
            continue
        is_header, is_code = block.kind is BlockKind.HEADER_ROW, block.kind is BlockKind.CODE
        if is_header or (block.kind is BlockKind.PARAGRAPH and not block.depth):
            in_hedged_list = False
        index = block.start + is_code
        for parts in _passages_in(block, lines):
            passage, own, at = " ".join(parts), [], 0
            for part in parts:
                own.append((at, index, lines[min(index, len(lines) - 1)]))
                at, index = at + len(part) + 1, index + 1
            if not passage:
                continue
            is_task = bool(_CHECKBOX.match(passage))
            yield passage, own, is_code, bool(hedging_level) or in_hedged_list or is_task
            if is_header:
                cells = passage.split("|")
                in_hedged_list = any(is_hedging_heading(cell, decision) for cell in cells)
            elif not is_code and is_lead_in(passage):
                in_hedged_list = is_hedging_lead_in(passage, decision)


def _passages_in(block: Block, lines: list[str]) -> list[list[str]]:
    """Return a block's text as it is written, so that a conflict can quote it."""
    if block.kind in (BlockKind.HEADER_ROW, BlockKind.ROW):
        return [[lines[block.start].strip()]]
    own = [line.strip() for line in block.text.split("\n")]
    if block.kind is BlockKind.CODE:
        return [[line.removeprefix("$ ")] for line in own] if block.language in _SHELLS else []
    # The parser takes the rows of a table that lacks a header for one paragraph.
    return [[line] for line in own] if own[-1].startswith("|") else [own]


@dataclass(frozen=True, slots=True)
class Mention:
    """A path or symbol in a sentence.

    `name` is a path with `/`, or a symbol's last part. `written` is its spelling in the entry.
    """

    name: str
    written: str
    is_path: bool
    sentence: EntrySentence
    start: int
    end: int
    owner: str = ""  # `Cart` in `Cart.total`

    @property
    def before(self) -> str:
        return self.sentence.text[max(self.start - 60, 0) : self.start].rstrip("`*[( ").lower()

    @property
    def after(self) -> str:
        return self.sentence.text[self.end : self.end + 60].lstrip("`*]) ").lower()


def _mentions_in(token: re.Match[str], sentence: EntrySentence, root: str) -> Iterator[Mention]:
    quoted = token.lastgroup is not None
    word = token[token.lastgroup or 0].rstrip(".:,")
    if not quoted:
        word = word[2:-2] if word.startswith("**") and word.endswith("**") else word
        if _PRODUCT_NAME.fullmatch(word):
            return
    start, end = token.span()
    written = _LINE_OR_ANCHOR.sub("", word)
    path = written.replace("\\", "/").removeprefix(root).removeprefix("./")
    if _is_path(path):
        yield Mention(path.rstrip("/"), written.rstrip("/\\"), True, sentence, start, end)
        word = word[len(written) :].lstrip(":")
    symbol = _SYMBOL_SHAPE.fullmatch(word.strip("<>") if quoted else word)
    if symbol and not sentence.is_shell:
        owner, name, called = symbol[1] or "", symbol[2], symbol[3]
        if called or _CODE_LIKE.search(name) or (quoted and (owner or name.istitle())):
            yield Mention(name, name, False, sentence, start, end, owner)
        if _CODE_LIKE.search(owner) and owner[0].isupper():
            yield Mention(owner, owner, False, sentence, start, end)


def _is_path(word: str) -> bool:
    if not _PATH_SHAPE.fullmatch(word) or "..." in word or word.startswith(("-", "@")):
        return False
    is_bare_extension = re.fullmatch(r"\.\w{1,4}", word)
    return "/" in word or bool(_FILE_NAME.search(word) and not is_bare_extension)

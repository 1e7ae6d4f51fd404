"""Parsing an entry for the checks: its sentences, and the paths and symbols that they name."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from posixpath import basename

from recall.check.findings import EntryRef
from recall.check.hedges import MAX_SENTENCE, Frame, apply_frame, heading_frame, mark_hedges
from recall.check.mentions import Mention, mentions_in
from recall.check.note_files import NoteFile
from recall.check.passages import passages
from recall.check.sentence import EntrySentence, Style
from recall.codebase.paths import is_archived
from recall.model import decision_status
from recall.model.entry import Entry
from recall.model.progress import Progress
from recall.text.overlap import is_excerpt
from recall.text.sentences import sentence_spans

MAX_CHARACTERS = 100_000
_MAX_MENTIONS = 500
_HISTORY_FILES = re.compile(
    r"/(?:archived?|journals?|logs?|sessions?|history)/[^/]*$|/(?:change(?:log|s)|history)\b[^/]*$",
    re.IGNORECASE,
)
# The name of a note that reports on one piece of work, or plans it.
_REPORT_NAME = re.compile(
    r"20\d\d[-_]?[01]\d|(?<![a-z])(?:plans?|phase[-_ ]?\d+|progress|report|completed?(?=\.)"
    r"|session[-_ ](?:summary|log|notes)|refactor\w*|fix(?:es)?|log)(?![a-z])",
    re.IGNORECASE,
)
_DATED_HEADING = re.compile(r"(?m)^#+ \W*20\d\d-[01]\d-[0-3]\d\b")
_MEANT_TO_LAST = ("instruction", "decision", "learning", "feedback", "preference")
NOT_IN_FORCE = re.compile(
    rf"^[^\w\n]*(?:status\W{{1,12}}(?:{'|'.join(decision_status.NOT_IN_FORCE)})"
    r"\b|(?:状态|ステータス|상태)\W{1,12}(?:设计中|草稿|草案|已?废弃|提案|廃止|초안|폐기))",
    re.IGNORECASE | re.MULTILINE,
)
_MAX_KEPT_LINES = 3_000
HEAD_LINES = 12


def is_current(entry: Entry, file: NoteFile | None = None) -> bool:
    """Tell whether an entry is about the present: not retired, a record of the past or a draft.

    A status at the head of its `file` holds for every section.
    """
    head = "\n".join(file.lines[:HEAD_LINES]) if file and not entry.instruction else ""
    path = entry.origin.path.replace("\\", "/") if entry.origin else ""
    return not (
        entry.archived
        or entry.superseded
        or entry.category == "hand-off"
        or (not entry.instruction and _HISTORY_FILES.search(path))
        or NOT_IN_FORCE.search(f"{head}\n{entry.summary}\n{(entry.details or '')[:2000]}")
    )


class ParsedEntry:
    """An entry with its sentences, of which the first is its topic. `root` is its project's."""

    def __init__(
        self, entry: Entry, root: Path | None, progress: Progress, file: NoteFile | None = None
    ):
        self.entry = entry
        self.file = file
        self.ref = EntryRef.of(entry, root)
        self.frame = max(_frame_of(entry), _frame_of_file(file, self.ref.file))
        self.sentences = _sentences(entry, self.frame, progress)
        self._root_prefix = f"{root.as_posix()}/" if root else ""

    def ref_at(self, sentence: EntrySentence, start: int = 0, end: int = 0) -> EntryRef:
        """Refer to the entry by the line of its file that holds this span of a sentence."""
        origin = self.entry.origin
        if not (self.file and origin and origin.line):
            return self.ref
        name = sentence.text[start:end].strip("`")
        if sentence.rows:
            row = sentence.row_at(start)
            line = self.file.find_line(row.whole, name, origin.line + row.number)
        else:
            line = self.file.find_heading(name, origin.line)
        return replace(self.ref, location=f"{self.ref.file}:{line}") if line else self.ref

    @cached_property
    def mentions(self) -> list[Mention]:
        """Find everything that is shaped like a path or a symbol, hedged or not."""
        topic, *body = self.sentences  # the topic comes last, since the text is the better quote
        found = (each for s in (*body, topic) for each in mentions_in(s, self._root_prefix))
        return list(islice(found, _MAX_MENTIONS))

    @cached_property
    def claimed_mentions(self) -> list[Mention]:
        """Drop the hedged mentions, and those of anything that the entry says is gone."""
        return [mention for mention in self.possible_mentions if not mention.is_doubted]

    @cached_property
    def possible_mentions(self) -> list[Mention]:
        """List the claimed mentions, and after them the doubted ones."""
        removed = {basename(m.name) for m in self.mentions if m.sentence.says_removed(m.start)}
        possible = (m for m in self.mentions if m.sentence.may_be_claim_at(m.start))
        kept = (mention for mention in possible if basename(mention.name) not in removed)
        return sorted(kept, key=lambda mention: mention.is_doubted)


def _frame_of(entry: Entry) -> Frame:
    """Judge a whole entry by the headings in its topic, its category and its file's name."""
    decision = entry.category == "decision"
    headings = re.split(" [·>›/] ", entry.topic)
    frames = [heading_frame(heading, decision) for heading in headings]
    name = basename(entry.origin.path) if entry.origin and entry.origin.is_note else ""
    if entry.category not in _MEANT_TO_LAST and _REPORT_NAME.search(name):
        # In a log, even the present tense under a date speaks of that day.
        texts = (*(f"# {heading}" for heading in headings), entry.details or "")
        is_dated = any(map(_DATED_HEADING.search, texts))
        frames.append(Frame.HEDGED if is_dated else Frame.RECORD)
    return max(frames)


def _frame_of_file(file: NoteFile | None, name: str) -> Frame:
    """Nobody keeps an archive true, and a very long note is mostly text pasted from elsewhere."""
    if file and is_archived(name):
        return Frame.HEDGED
    return Frame.DOUBTED if file and len(file.lines) > _MAX_KEPT_LINES else Frame.PRESENT


def _sentences(entry: Entry, frame: Frame, progress: Progress) -> list[EntrySentence]:
    """Split the topic, the summary and the details into sentences, and mark their hedges."""
    found = [topic := EntrySentence(entry.topic)]
    mark_hedges(topic, None)
    apply_frame(topic, frame)
    details = (entry.details or "")[:MAX_CHARACTERS]
    # A mirror's summary is often its details run together, without the marks that hedge them.
    is_repeat = entry.mirrored and details and is_excerpt(entry.summary, details)
    summary = "" if is_repeat else entry.summary
    for in_details, text in enumerate((summary, details)):
        for passage in passages(text, entry.category == "decision"):
            is_prose = passage.style is Style.PROSE
            # "It was removed" refers to the sentence before, but a table's "Removed" does not.
            follows = is_prose and len(found) > 1 and not passage.text.startswith("|")
            previous = found[-1] if follows else None
            for start, end in sentence_spans(passage.text) if is_prose else [(0, MAX_SENTENCE)]:
                progress.check()
                part = passage.text[start:end][:MAX_SENTENCE]
                sentence = EntrySentence(
                    part, passage.style, bool(in_details), passage.rows, start, passage.drawn_path
                )
                mark_hedges(sentence, previous)
                apply_frame(sentence, max(frame, passage.frame))
                found.append(previous := sentence)
    # A topic only says what the text is about, so it claims no more than the text does.
    if not any(sentence.is_current for sentence in found[1:]):
        topic.hedge(0, len(entry.topic))
    return found

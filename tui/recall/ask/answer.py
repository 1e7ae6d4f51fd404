"""The answer to a question with its context package, as Markdown and as JSON."""

import re
from dataclasses import asdict, dataclass
from typing import Any

from recall.model.conflict import Conflict
from recall.model.gates import outgoing
from recall.model.passage import Passage
from recall.model.secrets import mask, masked_line
from recall.model.text import count, escape_controls, shorten
from recall.text.markdown_lines import fence_after

UNKNOWN = "unknown"
NO_ANSWER = "Nothing in the memory, the docs, the history or the conversations answers this."
_FENCE = re.compile("`{3,}|~{3,}")
_FENCE_MARKS = re.compile("[`~]{3,}")
# Word limits for the parts of the summary. With the labels they come to less than 150.
_PROJECT_WORDS, _FOCUS_WORDS, _STACK_WORDS, _CONSTRAINT_WORDS, _SKIPPED_WORDS = 24, 24, 18, 16, 14


@dataclass(frozen=True, slots=True)
class Evidence:
    claim_id: str
    claim: str
    path: str
    mtime: str
    quote: str


@dataclass(frozen=True, slots=True)
class OpenQuestion:
    question: str
    suggested_path: str


@dataclass(frozen=True, slots=True)
class ProjectOverview:
    """The facts about the project that open every answer. An empty field is unknown."""

    project: str = ""
    focus: str = ""
    stack: str = ""
    constraints: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class CitedSentence:
    text: str
    claim_id: str
    quote: str


@dataclass(frozen=True, slots=True)
class Phrasing:
    """What a tool made of the evidence, or the `failure` for which there is nothing."""

    sentences: tuple[CitedSentence, ...] = ()
    writer: str = ""
    dropped: int = 0
    failure: str = ""

    @property
    def text(self) -> str:
        return " ".join(f"{each.text} [{each.claim_id}]" for each in self.sentences)

    @property
    def credit(self) -> str:
        if self.failure:
            return f"Not phrased by a tool ({self.failure})."
        left_out = f" Left out as unsupported: {count(self.dropped, 'sentence')}."
        return f"Phrased by {self.writer}, with verified citations.{left_out * bool(self.dropped)}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """An answer. `skipped` says why each file was not read.

    Each piece of `evidence` has its passage in `sources`, and in `contradictions` what the code
    holds against that. If `answered`, the first passage is the answer.
    """

    overview: ProjectOverview
    evidence: tuple[Evidence, ...]
    conflicts: tuple[Conflict, ...]
    open_questions: tuple[OpenQuestion, ...]
    opened: tuple[str, ...]
    skipped: tuple[str, ...]
    sources: tuple[Passage, ...] = ()
    contradictions: tuple[tuple[Conflict, ...], ...] = ()
    answered: bool = False
    phrasing: Phrasing | None = None

    @property
    def entry_ids(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(each.entry.id for each in self.sources if each.entry))

    @property
    def warnings(self) -> list[str]:
        """Say what the code holds against the answer, and what it shows instead."""
        return list(map(contradiction_text, self.contradictions[0])) if self.answered else []

    @property
    def summary(self) -> dict[str, Any]:
        overview = self.overview
        return {
            "project": _clip(overview.project, _PROJECT_WORDS) or UNKNOWN,
            "current_focus": _clip(overview.focus, _FOCUS_WORDS) or UNKNOWN,
            "key_tech_stack": _clip(overview.stack, _STACK_WORDS) or UNKNOWN,
            "key_constraints": [_clip(text, _CONSTRAINT_WORDS) for text in overview.constraints],
            "skipped": [_clip(sentence, 100) for sentence in self.skipped],
        }

    def to_json(self) -> dict[str, Any]:
        return {"answer": self._lead_json(), "summary": self.summary, **self._structured()}

    def _lead_json(self) -> dict[str, Any] | None:
        if not self.answered:
            return None
        best, phrasing = self.sources[0], self.phrasing
        lead: dict[str, Any] = {"contradicted": self.warnings} if self.warnings else {}
        lead |= {"text": best.whole, "path": best.location, "date": f"{best.moment:%Y-%m-%d}"}
        if best.caveat:
            lead["notice"] = best.caveat
        if phrasing and phrasing.sentences:
            citations = [asdict(each) for each in phrasing.sentences]
            lead["phrased"] = {"by": phrasing.writer, "text": phrasing.text, "sentences": citations}
        return lead

    def _lead(self) -> list[str]:
        if not self.answered:
            return [
                NO_ANSWER + (" The evidence below is what comes nearest." * bool(self.evidence))
            ]
        parts = [f"**The code contradicts this answer.** {text}" for text in self.warnings]
        if self.phrasing:
            parts += filter(None, (self.phrasing.text, self.phrasing.credit))
        best = self.sources[0]
        caveat = best.caveat and f". {best.caveat}"
        parts += [_as_quotation(best.whole), f"Source: {masked_line(best.label)}{caveat}"]
        return [_FENCE.sub("`", escape_controls(mask(part).text)) for part in parts]

    @property
    def text(self) -> str:
        summary = self.summary
        constraints = "".join(f"\n- {text}" for text in summary["key_constraints"])
        parts = [
            "## Answer",
            *self._lead(),
            "## Context Summary",
            f"**Project**: {summary['project']}",
            f"**Current Focus**: {summary['current_focus']}",
            f"**Key Tech Stack**: {summary['key_tech_stack']}",
            f"**Key Constraints**:{constraints or f' {UNKNOWN}'}",
        ]
        if self.skipped:
            more = f" (and {len(self.skipped) - 1} more)" if self.skipped[1:] else ""
            parts.append(f"Skipped: {_clip(self.skipped[0], _SKIPPED_WORDS - 4)}{more}.")
        parts += ["## Structured Data", f"```yaml\n{_as_yaml(outgoing(self._structured()))}```\n"]
        return "\n\n".join(parts)

    def _structured(self) -> dict[str, list[dict[str, Any]]]:
        return {
            "evidence": [asdict(item) for item in self.evidence],
            "conflicts": [conflict.to_json() for conflict in self.conflicts],
            "open_questions": [asdict(item) for item in self.open_questions],
        }


def contradiction_text(conflict: Conflict) -> str:
    """Say what is wrong and what the code shows, naming a commit only once."""
    cited = re.fullmatch(r"\w+ in (commit \w+)( \(.*\))\.", conflict.source_shows)
    if cited and cited[1] in conflict.description:
        return masked_line(conflict.description.replace(cited[1], cited[1] + cited[2]))
    shows = f"{conflict.source_path} shows: {conflict.source_shows}"
    return masked_line(f"{conflict.description} {shows}")


def _as_quotation(text: str) -> str:
    """Quote Markdown with its code indented, so that the YAML stays the only fenced block."""
    lines: list[str] = []
    fence = ""
    for line in text.split("\n"):
        before, fence = fence, fence_after(line, fence)
        shown = "" if before != fence else f"    {line}" if fence else line
        if shown.strip() or (lines and lines[-1] != ">"):
            lines.append(f"> {shown}".rstrip())
    return "\n".join(lines).removesuffix("\n>")


def _clip(text: str, limit: int) -> str:
    """Cut a text to `limit` words on one line, with nothing that could open a fenced block."""
    words = _FENCE_MARKS.sub("`", masked_line(text)).split()
    # The limit on characters is for scripts that are written without spaces.
    return shorten(" ".join(words[:limit]) + ("…" if len(words) > limit else ""), limit * 10)


def _as_yaml(lists: dict[str, list[dict[str, Any]]]) -> str:
    lines = []
    for name, items in lists.items():
        lines.append(f"{name}:" if items else f"{name}: []")
        for item in items:
            for position, (key, value) in enumerate(item.items()):
                lines.append(f"  {' ' if position else '-'} {key}: {_scalar(value)}")
    return "\n".join(lines) + "\n"


def _scalar(value: str | int | None) -> str:
    """Write a YAML scalar. Text is quoted, so `no` and dates stay text, and fences are escaped."""
    if not isinstance(value, str):
        return "null" if value is None else str(value)
    import yaml

    quoted: str = yaml.safe_dump(value, default_style='"', allow_unicode=True, width=float("inf"))
    return _FENCE.sub(lambda run: f"\\x{ord(run[0][0]):x}" * len(run[0]), quoted.rstrip("\n"))

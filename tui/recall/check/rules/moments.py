"""Finding statements that only record a moment, such as "164 of 164 tests passed"."""

import re
from collections.abc import Iterator

from recall.check.code_scan import ScanResult
from recall.check.entry_text import ParsedEntry
from recall.check.findings import Claim, Finding, to_conflict
from recall.check.project_state import ProjectState
from recall.check.rules.base import CodeRule
from recall.model.conflict import Conflict, ConflictKind, Severity, Trust

_COUNT = r"(?<![\w.#/-])[1-9][\d,]*\+?"
_OUT_OF = rf"{_COUNT}(?: ?/ ?| of | out of )[\d,]+"
_OUTCOME = r"(?:(?:are|were|now|still|all) )*(?:pass(?:ed|ing|es)?|green|failed|failing)\b"
_RESULT = re.compile(
    rf"(?:{_OUT_OF}|{_COUNT}) (?:[\w-]+ ){{0,2}}(?:tests|specs|test cases) \(?{_OUTCOME}"
    rf"|\b(?:tests?|specs|suite|pytest|jest|vitest)\b[^.]{{0,30}}?(?:{_OUT_OF}|{_COUNT}) {_OUTCOME}"
    rf"|{_COUNT} (?:passing|failing) tests|{_COUNT} passed, \d+ (?:failed|skipped)",
    re.IGNORECASE,
)
_RULE_OR_EXAMPLE = re.compile(
    r"(?i)\b(?:must|should|ensure|verify|confirm|make sure|until|if|when|unless|expect\w*|e\.g"
    r"|example|like|say|says|never|don't|do not)\b"
)


class MomentRule(CodeRule):
    """Reports an entry's first test result. The next commit outdates it, and it guides nobody."""

    def __init__(self, project: ProjectState):
        super().__init__(project)
        self._found: list[Conflict] = []

    def collect(self, parsed: ParsedEntry) -> None:
        if self.project.budgeted:  # an answer to a question has no use for advice on tidying
            return
        for sentence in parsed.sentences[1:]:
            text = sentence.text
            result = None if sentence.is_code else _RESULT.search(text)
            if not result or _RULE_OR_EXAMPLE.search(text[: result.start()]):
                continue
            if any(text.count(quote, 0, result.start()) % 2 for quote in '"`'):
                continue
            finding = Finding(
                kind=ConflictKind.MOMENT,
                severity=Severity.MEDIUM,
                description="This only records a moment: the result of one test run.",
                source_path=parsed.ref.file,
                source_shows="Any later commit may have changed the count.",
                trust=Trust.HUMAN,
                minimal_fix="Remove the count, or give the command that runs the tests.",
            )
            ref = parsed.ref_at(sentence, *result.span())
            self._found.append(to_conflict(Claim(ref, result[0], text), finding))
            return

    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        return iter(self._found)

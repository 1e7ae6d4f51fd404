"""Finding a tool's version that mise or asdf once pinned, and has since moved on from."""

import re
from collections.abc import Iterator
from functools import cached_property

from recall.check.code_scan import ScanResult
from recall.check.entry_text import ParsedEntry
from recall.check.findings import Claim, Finding, to_conflict
from recall.check.project_state import ProjectState
from recall.check.rules.base import CodeRule
from recall.codebase.git_history import Commit
from recall.model.conflict import Conflict, ConflictKind, Fix, Severity

_PIN_FILES = ("mise.toml", ".mise.toml", ".tool-versions")
_PIN = re.compile(r"""(?m)^[ \t]*([a-z][\w-]*)[ \t=]+["']?(\d+\.\d+\.\d+)\b""")
_NAMED = re.compile(r"\b([A-Za-z][\w-]*)(?:\.js)?[*`:|( @]+v?(\d+\.\d+\.\d+)\b(?!\+| or | and )")


class PinRule(CodeRule):
    def __init__(self, project: ProjectState):
        super().__init__(project)
        self._claims: list[tuple[str, Claim]] = []

    def collect(self, parsed: ParsedEntry) -> None:
        for sentence in parsed.sentences[1:]:
            for named in _NAMED.finditer(sentence.text):
                tool = named[1].lower()
                if sentence.is_claim_at(named.start()) and tool in self._pins:
                    ref = parsed.ref_at(sentence, *named.span(2))
                    self._claims.append((tool, Claim(ref, named[2], sentence.text)))

    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        for tool, claim in self._claims:
            path, now = self._pins[tool]
            if now not in claim.says and (commit := self._former.get((tool, claim.name))):
                finding = Finding(
                    kind=ConflictKind.VERSION_CHANGED,
                    severity=Severity.MEDIUM,
                    description=f"{tool} is pinned at version {now}, not {claim.name}.",
                    source_path=path,
                    source_shows=f"It was at {claim.name} until {commit.citation}.",
                    minimal_fix=f"Replace {claim.name} with {now}, or leave the number out.",
                    fix=Fix(claim.name, now),
                )
                yield to_conflict(claim, finding)

    @cached_property
    def _pins(self) -> dict[str, tuple[str, str]]:
        """Map each pinned tool to its file and version."""
        project = self.project
        paths = [path for path in _PIN_FILES if not project.budgeted and path in project.paths]
        texts = ((path, project.reader.read(path) or "") for path in paths)
        return {tool: (path, now) for path, text in texts for tool, now in _PIN.findall(text)}

    @cached_property
    def _former(self) -> dict[tuple[str, str], Commit]:
        """Map each tool and version that was once pinned to the last commit that took it out."""
        hunks = reversed(list(self.project.history.hunks(_PIN_FILES)))
        return {pin: hunk.commit for hunk in hunks for pin in _PIN.findall("\n".join(hunk.removed))}

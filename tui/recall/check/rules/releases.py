"""Finding a note that gives an earlier release as the project's own version."""

import re
from collections.abc import Iterator

from recall.check.code_scan import ScanResult
from recall.check.entry_text import ParsedEntry
from recall.check.findings import Claim, Finding, to_conflict
from recall.check.project_state import ProjectState
from recall.check.rules.base import CodeRule
from recall.model.conflict import Conflict, ConflictKind, Fix, Severity

# A note's own first version is 1.0.0 too, so that one proves nothing.
_OWN_VERSION = re.compile(
    r"(?i)\W*(?:(?:current|latest|project|package|app) )?(?:version|release)\W{1,6}v?"
    r"(?!1\.0\.0)(\d+\.\d+\.\d+)\b"
)


class ReleaseRule(CodeRule):
    def __init__(self, project: ProjectState):
        super().__init__(project)
        self._claims: list[Claim] = []

    def collect(self, parsed: ParsedEntry) -> None:
        for sentence in parsed.sentences[1:]:
            named = None if sentence.is_code else _OWN_VERSION.match(sentence.text)
            if named and ":" in named[0] and sentence.is_claim_at(named.start(1)):
                ref = parsed.ref_at(sentence, *named.span(1))
                self._claims.append(Claim(ref, named[1], sentence.text))

    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        for claim in self._claims:
            now = {manifest.path: manifest.version for manifest in self.project.manifests}
            if not any(version.startswith(claim.name) for version in now.values()) and (
                finding := self._earlier(claim, now)
            ):
                yield to_conflict(claim, finding)

    def _earlier(self, claim: Claim, now: dict[str, str]) -> Finding | None:
        for commit, former in self.project.last_declared(claim.name):
            if former.version == claim.name and (version := now.get(former.path)):
                return Finding(
                    kind=ConflictKind.VERSION_CHANGED,
                    severity=Severity.MEDIUM,
                    description=f"The project is at version {version}, not {claim.name}.",
                    source_path=former.path,
                    source_shows=f"It was at {claim.name} until {commit.citation}.",
                    minimal_fix=f"Replace {claim.name} with {version}, or leave the number out.",
                    fix=Fix(claim.name, version),
                )
        return None

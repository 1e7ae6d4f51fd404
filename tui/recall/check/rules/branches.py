"""Finding entries whose current focus is a branch that has been merged."""

import re
from collections.abc import Iterator
from functools import cached_property

from recall.check.code_scan import ScanResult
from recall.check.entry_text import ParsedEntry
from recall.check.findings import Claim, Finding, to_conflict
from recall.check.project_state import ProjectState
from recall.check.rules.base import CodeRule
from recall.codebase.git_history import MAX_DIFFED_COMMITS, Commit
from recall.model.conflict import Conflict, ConflictKind, Severity

_FOCUS = re.compile(
    r"\b(?:focus(?:ed|ing)?|wip|in[ -]progress|under ?way|ongoing|in flight|working on|currently"
    r"|(?:current|active) (?:work|task|branch|context))\b|当前|正在"
    r"|^(?:(?:right )?now|today|status)$|^(?:working|building|implementing|developing) ",
    re.IGNORECASE,
)
_HAS_HAPPENED = r"(?i)(?<!not )(?<!be )(?<!once )(?<!yet )(?<!until )(?<!get )\b"
_LANDED = re.compile(rf"{_HAS_HAPPENED}(?:merged|landed|shipped|off|based)\b|已合并|^\[x\]")
_DONE = re.compile(rf"{_HAS_HAPPENED}(?:finished|completed|done|was|were|after)\b|已完成")
_WORK_LEFT = re.compile(r"(?i)\b(?:still|left|remain\w*|half|partly|mostly|almost|nearly|to-?do)\b")
_BRANCH = re.compile(
    r"(?<=branch )[\w./-]*\w|[\w./-]*\w(?= branch)|(?<=`)[\w./-]+(?=`)|\w[\w.]*[/-][\w./-]*\w",
    re.ASCII,
)
_LONG_LIVED = re.compile(r"main|master|trunk|dev|develop|staging|prod\w*|next|stable|release\b.*")
_MERGE_SUBJECT = re.compile(
    r"Merge (?:(?:remote-tracking )?branch '(?:origin/)?([^']+)'"
    r"|pull request #\d+ from [^/ ]+/(\S+))|Merged in (\S+)"
)


class BranchRule(CodeRule):
    def __init__(self, project: ProjectState):
        super().__init__(project)
        self._claims: list[Claim] = []
        self._git = project.history.run

    def collect(self, parsed: ParsedEntry) -> None:
        is_focus = parsed.entry.category == "focus" or _FOCUS.search(parsed.entry.topic)
        named: list[Claim] = []
        finished: set[str] = set()
        for sentence in parsed.sentences:
            if is_focus or _FOCUS.search(sentence.text):
                branches = [b.removeprefix("origin/") for b in _BRANCH.findall(sentence.text)]
                named += [
                    Claim(parsed.ref_at(sentence), branch, sentence.text) for branch in branches
                ]
                if _says_finished(sentence.text):
                    finished.update(branches or [claim.name for claim in named])
        self._claims += [
            c for c in named if c.name not in finished and not _LONG_LIVED.fullmatch(c.name)
        ]

    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        evidence = {
            name: self._merge_evidence(name) for name in {claim.name for claim in self._claims}
        }
        for claim in self._claims:
            if shows := evidence[claim.name]:
                finding = Finding(
                    kind=ConflictKind.BRANCH_MERGED,
                    severity=Severity.HIGH,
                    description=f"The current focus is {claim.name}, which has been merged.",
                    source_path=f"git:{claim.name}",
                    source_shows=shows,
                    minimal_fix="Say what is being worked on now, or archive the entry.",
                )
                yield to_conflict(claim, finding)

    @cached_property
    def _tips(self) -> dict[str, str]:
        listed = self._git(
            "for-each-ref",
            "--format=%(refname:lstrip=2) %(objectname)",
            "refs/heads",
            "refs/remotes/origin",
        )
        return dict(line.split(" ") for line in listed.split("\n") if line)

    @cached_property
    def _trunks(self) -> list[str]:
        names = ("main", "master", "trunk", "develop")
        candidates = (*names, *(f"origin/{name}" for name in (*names, "HEAD")))
        return [name for name in candidates if name in self._tips] or ["HEAD"]

    @cached_property
    def _recorded_merges(self) -> dict[str, str]:
        """Map branches to evidence from merge commits, and from the reflog for fast-forwards."""
        merges: dict[str, str] = {}
        for trunk in self._trunks:
            revision = self._tips.get(trunk, trunk)
            options = (f"-{MAX_DIFFED_COMMITS}", "--merges", "--format=%h %as %s")
            for line in filter(None, self._git("log", *options, revision, "--").split("\n")):
                commit = Commit.parse(line)
                if named := _MERGE_SUBJECT.match(commit.subject):
                    merges.setdefault(named[named.lastindex or 0], f"Merged in {commit.citation}.")
            reflog = self._git("reflog", "show", "--format=%h %gs", trunk, "--")
            for at, name in re.findall(r"(?m)^(\w+) merge (?:origin/)?(\S+): ", reflog):
                merges.setdefault(name, f"Merged into {trunk} at commit {at}.")
        return merges

    def _merge_evidence(self, name: str) -> str | None:
        """Say what shows that a branch was merged, or return None if nothing does."""
        tip = self._tips.get(name) or self._tips.get(f"origin/{name}")
        if tip is None:
            return self._recorded_merges.get(name)
        for trunk in self._trunks:
            end = self._tips.get(trunk, trunk)
            if self._git("rev-list", "-1", tip, f"^{end}"):
                if self._is_squashed(tip, end):
                    return f"All of its changes are in {trunk}, squashed or rebased."
            elif name in self._recorded_merges or self._had_commits(name, tip, end):
                return self._recorded_merges.get(name, f"All of its commits are in {trunk}.")
        return None

    def _had_commits(self, name: str, tip: str, trunk: str) -> bool:
        """Tell a merged branch from a new, empty one, which the trunk contains too."""
        if re.search(r"(?m)^commit", self._git("reflog", "show", "--format=%gs", name, "--")):
            return True
        line = self._git("rev-list", "--first-parent", "--parents", trunk, f"^{tip}").split("\n")
        return any(tip in commit.split()[2:] for commit in line) and not any(
            tip in commit.split()[1:2] for commit in line
        )

    def _is_squashed(self, tip: str, trunk: str) -> bool:
        """Tell whether every file that the branch changed is the same in the trunk."""
        names = ("diff", "-z", "--name-only", "--no-renames")
        changed = set(self._git(*names, f"{trunk}...{tip}", "--").split("\0")) - {""}
        return bool(changed) and changed.isdisjoint(self._git(*names, trunk, tip, "--").split("\0"))


def _says_finished(sentence: str) -> bool:
    """Tell whether the work is said to be over, unlike "form done, tests still to write"."""
    return bool(
        _LANDED.search(sentence) or (_DONE.search(sentence) and not _WORK_LEFT.search(sentence))
    )

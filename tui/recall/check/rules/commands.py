"""Finding make targets, package scripts and just recipes that are no longer defined."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from recall.check.code_scan import ScanResult
from recall.check.entry_text import ParsedEntry
from recall.check.findings import Claim, Finding, to_conflict
from recall.check.project_state import ProjectState
from recall.check.rules.base import CodeRule, listed
from recall.check.sentence import EntrySentence
from recall.codebase.git_history import Commit
from recall.codebase.manifests import Manifest, ManifestCommand
from recall.model.conflict import Conflict, ConflictKind, Fix, Severity

_COMMAND = re.compile(
    r"(?<![\w./-])(?P<program>make|just|npm|pnpm|yarn|bun|composer|(?:\./)?gradlew)"
    r"(?P<run> run(?:-script)?)?"
    r" (?P<name>[A-Za-z][\w:./-]*\w)(?![\w=*<{-]|[:/][*<{$])"
)
_RUN_VERB = re.compile(
    r"(?:\b(?:run|runs|running|use|with|via|then|call|execute)|[:$]|&&) *$", re.I
)
_SETS_UP = re.compile(r'(?:npm|pnpm|yarn) (?:init|create)|"scripts"|[Aa]dd (?:this|the following)')
_ECOSYSTEMS = {"make": "make", "just": "just", "composer": "php", "gradlew": "gradle"}
_GRADLE_FILES = ("*.gradle", "*.gradle.kts")
_GRADLE_SCRIPT = re.compile(
    r"\.gradle(?:\.kts)?$|\.versions\.toml$"
    r"|^(?:buildSrc|build-logic)/.*\.(?:kt|groovy|java)$"
)
# The package manager's own, whatever the scripts say.
_BUILT_IN = re.compile(
    r"install|ci|add|remove|update|upgrade|publish|pack|audit|init|link|exec|run"
)


@dataclass(frozen=True, slots=True)
class _CommandClaim(Claim):
    ecosystem: str
    target: str
    unmistakable: bool  # no other reading: neither prose nor a program's own subcommand


class CommandRule(CodeRule):
    def __init__(self, project: ProjectState):
        super().__init__(project)
        self._claims: list[_CommandClaim] = []

    def collect(self, parsed: ParsedEntry) -> None:
        found = [(s, command) for s in parsed.sentences for command in _COMMAND.finditer(s.text)]
        removed = {command["name"] for s, command in found if s.says_removed(command.start())}
        for sentence, command in found:
            may_claim = sentence.may_be_claim_at(command.start()) and command["name"] not in removed
            if may_claim and (claim := _as_claim(parsed, sentence, command)):
                self._claims.append(claim)

    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        for claim in sorted(self._claims, key=lambda claim: claim.is_doubted):
            self.project.progress.check()
            if claim.ecosystem == "gradle":
                if finding := self._gradle_task(claim):
                    yield to_conflict(claim, finding)
                continue
            defined = (claim.ecosystem, claim.target) in self._defined
            doubtful = not defined and self.project.has_all_manifests(claim.ecosystem)
            if doubtful and (finding := self._removed(claim) or self._never_defined(claim)):
                yield to_conflict(claim, finding)

    @cached_property
    def _defined(self) -> set[tuple[str, str]]:
        """Collect the commands, and the dependencies too: `yarn jest` runs an installed program."""
        manifests = self.project.manifests
        commands = {(m.ecosystem, command.name) for m in manifests for command in m.commands}
        return commands | {(m.ecosystem, d.name) for m in manifests for d in m.dependencies}

    def _removed(self, claim: _CommandClaim) -> Finding | None:
        for commit, former in self.project.last_declared(claim.target):
            if claim.is_doubted and not self.project.said_before(claim, commit):
                return None
            for command in former.commands:
                if command.name == claim.target and former.ecosystem == claim.ecosystem:
                    successor = self._successor(command, former)
                    return _removal_finding(claim, commit, command, successor)
        return None

    def _gradle_task(self, claim: _CommandClaim) -> Finding | None:
        """Report a task whose definition or plugin was removed. Other plugins bring their own."""
        project, task = self.project, claim.target
        if claim.is_doubted or project.budgeted:
            return None
        plugin = re.sub(r"[A-Z].*", "", task)
        trace = re.compile(
            rf"""(?:\btask\b|\bregister\b(?:<\w+>)?|tasks\.create)[ ("']+{re.escape(task)}\b"""
            rf"""|\bid[ ("']+[\w.-]+\.{re.escape(plugin)}["']"""
        )
        kept = re.compile(rf"\b{re.escape(task)}\b|\.{re.escape(plugin)}\b")
        for hunk in project.history.hunks(_GRADLE_FILES):
            if any(map(trace.search, hunk.removed)):
                scripts = (p for p in project.tree.files if _GRADLE_SCRIPT.search(p))
                texts = (project.reader.read(path) for path in scripts)
                if any(text is None or kept.search(text) for text in texts):
                    return None
                old = ManifestCommand("gradle", task, hunk.path, 1, "")
                return replace(
                    _removal_finding(claim, hunk.commit, old, None), severity=Severity.MEDIUM
                )
        return None

    def _successor(self, old: ManifestCommand, former: Manifest) -> ManifestCommand | None:
        """Find the one new command that does exactly what the old one did."""
        known = {command.name for command in former.commands}
        same = [
            command
            for manifest in self.project.manifests
            if manifest.path == former.path
            for command in manifest.commands
            if old.body and command.body == old.body and command.name not in known
        ]
        return same[0] if len(same) == 1 else None

    def _never_defined(self, claim: _CommandClaim) -> Finding | None:
        own = [m for m in self.project.manifests if m.ecosystem == claim.ecosystem and m.commands]
        if not (own and claim.unmistakable):
            return None
        defined = listed([command.name for command in own[0].commands], 8)
        return Finding(
            kind=ConflictKind.COMMAND_GONE,
            severity=Severity.MEDIUM,
            description=f"`{claim.name}` is not defined.",
            source_path=own[0].path,
            source_shows=f"It defines {defined}.",
            minimal_fix=f"Correct `{claim.name}`, or say that it is only planned.",
        )


def _as_claim(
    parsed: ParsedEntry, sentence: EntrySentence, command: re.Match[str]
) -> _CommandClaim | None:
    """Return the claim that a command exists, unless the match is prose or a built-in."""
    program, target = command["program"].removeprefix("./"), command["name"]
    before, after = sentence.text[: command.start()], sentence.text[command.end() :]
    as_code = before.count("`") % 2 == 1 or (sentence.is_code and not re.search(r"#|\w $", before))
    if program in ("make", "just"):
        # Make has rules of its own for files, and "we make changes" is English.
        english = re.search(r"\w,? $", before) and target.isalpha()
        if re.search("[./]", target) or (english and not (as_code or _RUN_VERB.search(before))):
            return None
    elif program != "gradlew" and not command["run"] and not _is_shorthand(program, target):
        return None
    redirected = re.search(r"\bcd ", before) or re.match(r" +-(?:C|f|-prefix|-if-present)", after)
    # `npm start` has a meaning without a script.
    explicit = (program == "npm" and target != "start") or (as_code and program in ("make", "just"))
    explicit |= ":" in target  # no installed program has such a name
    ecosystem = _ECOSYSTEMS.get(program, "npm")
    # A walk-through that sets up another project, or defines the command as it goes.
    whole = f"{parsed.entry.summary}\n{parsed.entry.details or ''}"
    certain = explicit and not redirected and not _SETS_UP.search(whole)
    ref = parsed.ref_at(sentence, *command.span())
    doubted = not sentence.is_claim_at(command.start())
    return _CommandClaim(
        ref,
        command[0],
        sentence.text,
        ecosystem,
        target,
        certain and not doubted,
        is_doubted=doubted,
    )


def _is_shorthand(program: str, target: str) -> bool:
    """Tell whether, say, `yarn build` means `yarn run build`."""
    if program == "npm":
        return target in ("test", "start")
    return program in ("pnpm", "yarn") and not _BUILT_IN.fullmatch(target)


def _removal_finding(
    claim: _CommandClaim, commit: Commit, old: ManifestCommand, new: ManifestCommand | None
) -> Finding:
    program = claim.name.removesuffix(claim.target)
    instead = new and (new.invocation if program == "npm " else program + new.name)
    return Finding(
        kind=ConflictKind.COMMAND_GONE,
        severity=Severity.HIGH,
        description=f"`{claim.name}` is now `{instead}`."
        if instead
        else f"`{claim.name}` was removed in {commit.label}.",
        source_path=f"{new.path}:{new.line}" if new else old.path,
        source_shows=f"{old.name} left {old.path} in {commit.citation}.",
        minimal_fix=f"Replace `{claim.name}` with `{instead}`."
        if instead
        else f"Name the command that replaced `{claim.name}`, or archive the entry.",
        fix=Fix(claim.name, instead) if instead else None,
    )

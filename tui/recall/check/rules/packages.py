"""Finding dependencies that were dropped, replaced by a rival, or are at another version."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import zip_longest

from recall.check.code_scan import ScanResult
from recall.check.entry_text import ParsedEntry
from recall.check.findings import Claim, Finding, to_conflict
from recall.check.known_packages import (
    ALIASES,
    EXCLUSIVE,
    LOCK_FILES,
    ORDINARY_WORDS,
    RIVAL_LIBRARIES,
    SERVICES,
    canonical_name,
)
from recall.check.project_state import ProjectState
from recall.check.rules.base import CodeRule
from recall.check.rules.package_mention import PackageMention
from recall.check.sentence import EntrySentence
from recall.codebase.manifests import Dependency, DependencyRole
from recall.codebase.paths import folder_of, is_side_code
from recall.model.conflict import Conflict, ConflictKind, Fix, Severity
from recall.text.terms import STOP_WORDS

_WORD = re.compile(r"(?<![\w./@-])@?[A-Za-z][\w./-]*\w(?![\w/])", re.ASCII)
_STACK = re.compile(r"(?i)\b(?:tech(?:nolog\w+|nical)? stack|technologies|dependencies)\b")
# These number their releases by the second place.
_MINOR_MATTERS = ("python", "go", "ruby", "php")

_Version = tuple[int, ...]
_REQUIREMENT_TERM = re.compile(
    r"(\^|~>|~=|~|[<>!=]=?=?)?\s*v?(\d{1,9})(?:\.(\d{1,9}))?((?:\.\d{1,9})*)[\w.*+-]*"
)


class PackageRule(CodeRule):
    def __init__(self, project: ProjectState):
        super().__init__(project)
        self._absent: list[tuple[Claim, Finding]] = []
        self._outdated: list[Conflict] = []
        self._absence = cache(self._find_absence)  # it asks git, and many entries name one package

    def collect(self, parsed: ParsedEntry) -> None:
        topic = parsed.sentences[0]
        found = [each for sentence in parsed.sentences for each in self._packages_in(sentence)]
        named = {each.name for each in found}
        removed = {each.name for each in found if each.sentence.says_removed(each.start)}
        # Where the text names a package too, it and not the topic says what is meant.
        in_text = {each.name for each in found if each.sentence is not topic}
        is_stack = bool(_STACK.search(topic.text))
        for mention in found:
            name, sentence = mention.name, mention.sentence
            is_claimed = name not in removed and sentence.is_claim_at(mention.start)
            if not is_claimed or (sentence is topic and name in in_text):
                continue
            claim = Claim(parsed.ref_at(sentence, mention.start, mention.end), name, sentence.text)
            if name in self.project.dependencies:
                if finding := self._other_version(mention):
                    self._outdated.append(to_conflict(claim, finding))
                elif (joined := _with_summary(mention, parsed)) and (
                    finding := self._other_version(joined)
                ):
                    claim = replace(claim, says=joined.sentence.text)
                    self._outdated.append(to_conflict(claim, replace(finding, fix=None)))
            elif not self._claims_use(mention, named, is_stack):
                continue
            elif finding := self._absence(name):
                severity = Severity.HIGH if mention.is_plainly_used else Severity.MEDIUM
                self._absent.append((claim, replace(finding, severity=severity)))
            elif is_stack and not claim.ref.is_design and (finding := self._never_declared(name)):
                self._absent.append((claim, finding))

    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        yield from self._outdated
        for claim, finding in self._absent:
            # A service can be used without its client library, so only the code can deny it.
            unprovable = SERVICES.fullmatch(claim.name) and scan.unread
            if claim.name not in scan.packages and not unprovable:
                yield to_conflict(claim, finding)

    @cached_property
    def _top_files(self) -> list[str]:
        return [path for path in self.project.paths.files if "/" not in path]

    @cached_property
    def _vocabulary(self) -> set[str]:
        project = self.project
        # A package may be called `which`, but the word in a sentence is hardly ever that package.
        dropped = project.dropped_words.keys() - STOP_WORDS["english"]
        return {*RIVAL_LIBRARIES, *LOCK_FILES, *project.dependencies, *dropped}

    @cached_property
    def _first_words(self) -> set[str]:
        """Collect the words with which a name of the vocabulary can begin in prose."""
        names = (*self._vocabulary, *ALIASES)
        return {*names, *(canonical_name(name.partition("-")[0]) for name in names)}

    def _packages_in(self, sentence: EntrySentence) -> Iterator[PackageMention]:
        """Find the names of packages. Two words, such as React Router, win over the first alone."""
        words = list(_WORD.finditer(sentence.text))
        taken = 0
        for word, following in zip_longest(words, words[1:]):
            if word.start() < taken:
                continue
            name, taken = canonical_name(word[0]), word.end()
            if name in self._first_words and following and following.start() == taken + 1:
                both = canonical_name(f"{word[0]}-{following[0]}")
                if both in self._vocabulary:
                    name, taken = both, following.end()
            if name in self._vocabulary:
                yield PackageMention(name, sentence, word.start(), taken)

    def _claims_use(self, mention: PackageMention, named: set[str], is_stack: bool) -> bool:
        """Tell whether use is claimed. For a package that was never here, it must be outright."""
        rivals = named.intersection(RIVAL_LIBRARIES.get(mention.name, ()))
        if not rivals.isdisjoint(self.project.dependencies):
            return False  # the entry also names the rival in use, and so knows of the change
        once_here = mention.name in self.project.dropped_words or mention.name in LOCK_FILES
        outright = mention.is_declared_in_use or (is_stack and mention.opens_the_sentence)
        return mention.means_the_package and (once_here or outright)

    def _other_version(self, mention: PackageMention) -> Finding | None:
        name, text, start = mention.name, mention.sentence.text, mention.start
        if not (named := mention.version):
            return None
        first, number = self.project.dependencies[name][0], named["number"]
        is_ceiling, is_floor = "<" in named["sign"], mention.is_floor(named)
        # "React 18+" stays true on 19, but nothing installs on a runtime that is too old.
        if is_floor and first.role is not DependencyRole.RUNTIME:
            return None
        numbers = tuple(map(int, number.split(".")))
        is_minor = (
            not (name in _MINOR_MATTERS or is_ceiling or is_floor)
            and _lowest_version(first.version, 1) == numbers[:1]
            and self._was_at(name, number)
        )
        version = numbers[: 2 if is_minor or name in _MINOR_MATTERS else 1]
        lowest = _lowest_version(first.version, len(version))
        actual = ".".join(re.findall(r"\d+", first.version)[:3] if is_minor else map(str, lowest))
        if is_ceiling:
            declared = self.project.dependencies[name]
            floors = (_lowest_version(each.version, len(version)) for each in declared)
            holds = any(admits(f"<{number}", floor) for floor in floors)
        else:
            another = r"(?!\.\d)" if "." in number else ""  # as "9.3.2" is of the package before
            names_both = re.search(rf"(?<![\w.])v?{re.escape(actual)}\b{another}", text)
            is_news = version > lowest and (is_floor or is_minor or not mention.stops_at(named))
            declared = [*self.project.dependencies[name], *self._jvm_family(name)]
            holds = bool(names_both or is_news) or any(_allows(d, version) for d in declared)
        if holds or not actual or not self._has_all_manifests_for(first):
            return None
        lead, said = text[start : named.start("number")], number
        if is_ceiling:
            lead, said = f"{text[start : mention.end]} ", f"below {number}"
        old, new = text[start : named.end()], lead + actual
        is_plain = mention.stops_at(named) or mention.is_plainly_used or mention.opens_the_sentence
        verb = "needs" if is_floor else "is at"
        return Finding(
            kind=ConflictKind.VERSION_CHANGED,
            severity=Severity.HIGH if is_plain and not (is_minor or is_floor) else Severity.MEDIUM,
            description=f"{first.name} {verb} version {actual}, not {said}.",
            source_path=f"{first.path}:{first.line}",
            source_shows=f"{first.name} {first.version}",
            minimal_fix=f"Replace {Fix(old, new)}.",
            fix=None if is_ceiling else Fix(old, new),
        )

    def _jvm_family(self, name: str) -> Iterator[Dependency]:
        """Yield the artifacts of one product: "JUnit 5" is `junit-bom`, and `junit` stays at 4."""
        own = (m for m in self.project.manifests if m.ecosystem == "java")
        declared = (each for manifest in own for each in manifest.dependencies)
        return (d for d in declared if d.name.startswith(f"{name}-") and d.version[:1].isdigit())

    def _was_at(self, name: str, number: str) -> bool:
        """Tell whether a version such as 2.1.0 was once in the manifest that has the package."""
        paths = {dependency.path for dependency in self.project.dependencies[name]}
        places = self.project.dropped_words.get(number, ())
        return number.count(".") == 2 and any(path in paths for _, path in places)

    def _find_absence(self, name: str) -> Finding | None:
        """Return the finding for a package that is not declared, if there is evidence for one."""
        if name in LOCK_FILES:
            return self._other_package_manager(name)
        if self._has_related_package(name) or not (finding := self._dropped(name)):
            return None
        self.project.wanted.packages[name] = _usage_pattern(name)
        return finding

    def _never_declared(self, name: str) -> Finding | None:
        """Report a well-known library in the list of a project's stack that no manifest has."""
        project = self.project
        manifests = [manifest for manifest in project.manifests if manifest.dependencies]
        is_whole = project.tree.complete and all(manifest.complete for manifest in manifests)
        if name not in RIVAL_LIBRARIES or project.budgeted or not (manifests and is_whole):
            return None
        if self._has_related_package(name):
            return None
        project.wanted.packages[name] = _usage_pattern(name)
        return Finding(
            kind=ConflictKind.DEPENDENCY_DROPPED,
            severity=Severity.MEDIUM,
            description=f"{name} is not a dependency.",
            source_path=manifests[0].path,
            source_shows="No manifest has it, and no code uses it.",
            minimal_fix=f"Remove {name} from the list, or say that it is only planned.",
        )

    def _has_related_package(self, name: str) -> bool:
        """Tell whether a longer name covers it, as `react-redux` does redux.

        A tool that has its settings here, as in `.eslintrc`, may be installed apart.
        """
        if any(path.startswith(f".{name}") for path in self._top_files):
            return True
        own = (manifest.name for manifest in self.project.manifests)
        present = (d.name for manifest in self.project.manifests for d in manifest.dependencies)
        return any(name in other.lower().replace("_", "-") for other in (*own, *present))

    def _dropped(self, name: str) -> Finding | None:
        rivals = [
            dependency
            for rival in sorted(RIVAL_LIBRARIES.get(name, ()))
            for dependency in self.project.dependencies.get(rival, ())
            if dependency.role is not DependencyRole.INDIRECT and not is_side_code(dependency.path)
        ]
        instead = f" It has {rivals[0].name} {rivals[0].version}".rstrip() + "." if rivals else ""
        for commit, former in self.project.last_declared(name):
            roles = {d.role for d in former.dependencies if canonical_name(d.name) == name}
            if roles - {DependencyRole.RUNTIME, DependencyRole.INDIRECT}:
                if not self.project.has_all_manifests(former.ecosystem):
                    return None
                shows = f"{name} left {former.path} in {commit.citation}.{instead}"
                return _no_dependency(name, former.path, shows, rivals)
        if not rivals or not self._has_all_manifests_for(rivals[0]):
            return None
        return _no_dependency(name, rivals[0].path, f"It has no {name}.{instead}", rivals)

    def _has_all_manifests_for(self, dependency: Dependency) -> bool:
        manifest = next(m for m in self.project.manifests if m.path == dependency.path)
        return self.project.has_all_manifests(manifest.ecosystem)

    def _other_package_manager(self, name: str) -> Finding | None:
        """Find a folder in which the lock file of another manager took the place of this one's."""
        project, deletions = self.project, self.project.history.deletions
        if project.lock_files(name):
            return None
        former = [path for lock in LOCK_FILES[name] for path in project.deleted.ending_in(lock)]
        changes = (
            (lock, rival, present)
            for lock in sorted(former, key=len)
            for rival in sorted(EXCLUSIVE[name])
            for present in project.lock_files(rival)
            if folder_of(present) == folder_of(lock) and lock in deletions
        )
        if not (change := next(changes, None)):
            return None
        lock, rival, present = change
        return Finding(
            kind=ConflictKind.DEPENDENCY_DROPPED,
            severity=Severity.HIGH,
            description=f"The project uses {rival}, no longer {name}.",
            source_path=present,
            source_shows=f"{lock} went in {deletions[lock].citation}; it has {present}.",
            minimal_fix=f"Rewrite the entry for {rival}, or archive it.",
        )


def _with_summary(mention: PackageMention, parsed: ParsedEntry) -> PackageMention | None:
    """Join a topic that only names the package to its summary: "ESLint" and "v8, flat config"."""
    topic, *body = parsed.sentences
    only_the_name = not mention.start and topic.text[mention.end :].lower() in ("", " version")
    if mention.sentence is not topic or not (only_the_name and body and body[0].is_claim_at(0)):
        return None
    summary = body[0].text
    # "4 workers" is a count.
    if re.match(r"\d+ \w", summary):
        return None
    joined = f"{topic.text[: mention.end]} {summary[:1].lower()}{summary[1:]}"
    return replace(mention, sentence=EntrySentence(joined))


def _allows(dependency: Dependency, version: _Version) -> bool:
    # go.mod names the oldest toolchain that will do.
    at_least = ">=" if dependency.name in ("go", "rust") else ""
    return admits(at_least + dependency.version, version)


def _usage_pattern(name: str) -> re.Pattern[str]:
    """Match a line that names the package. For an ordinary word it must import or run it."""
    spelled = re.escape(name).replace(r"\-", "[-_./]?")
    if SERVICES.fullmatch(name):
        return re.compile(spelled)
    imported = rf"\b(?:import|from|require|use)\b[ (\"']+(?:[\w.@-]+/)*{spelled}\b"
    if ORDINARY_WORDS.fullmatch(name):
        return re.compile(rf"{imported}|(?:run|id|-m):? {spelled}\b|^\t@?{spelled} ")
    return re.compile(rf"(?<![a-z]){spelled}(?![a-z])")


def _no_dependency(name: str, path: str, shows: str, rivals: list[Dependency]) -> Finding:
    rival = next((dependency for dependency in rivals if dependency.path == path), None)
    return Finding(
        kind=ConflictKind.DEPENDENCY_DROPPED,
        severity=Severity.HIGH,
        description=f"{name} is not a dependency"
        + (f"; the project has {rivals[0].name}." if rivals else " any more."),
        source_path=f"{path}:{rival.line}" if rival else path,
        source_shows=shows,
        minimal_fix=f"Rewrite the entry for {rivals[0].name}, or archive it."
        if rivals
        else f"Name what replaced {name}, or archive the entry.",
    )


def _lowest_version(requirement: str, depth: int) -> _Version:
    """Return the first version that a requirement allows by name, to `depth` numbers at most."""
    for sign, major, minor, _ in _REQUIREMENT_TERM.findall(requirement):
        if not sign.startswith(("<", "!")):
            return tuple(int(number) for number in (major, minor)[:depth] if number)
    return ()


def admits(requirement: str, version: _Version) -> bool:
    """Tell whether a requirement allows a version, compared to as many numbers as that has.

    A requirement that cannot be understood allows any.
    """
    if re.search(r"[:/$\[(]| - ", requirement):
        return True
    return any(
        all(_term_admits(term, version) for term in _REQUIREMENT_TERM.finditer(alternative))
        for alternative in re.split(r"\|\|?", requirement)
    )


def _term_admits(term: re.Match[str], version: _Version) -> bool:
    sign = term[1] or "="
    numbers = tuple(int(part) for part in (term[2], term[3], *term[4].split(".")) if part)
    depth = min(len(version), len(numbers))
    bound, named = numbers[:depth], version[:depth]
    if sign == "<":
        return named < bound or (named == bound and any(numbers[depth:]))
    if sign == "<=":
        return named <= bound
    if sign.startswith(">"):
        return named >= bound
    if sign.startswith(("^", "~")):
        return named[0] == bound[0] and named >= bound
    return sign == "!=" or named == bound

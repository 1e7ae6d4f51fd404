"""Finding functions, classes and constants that are gone, renamed, moved or ambiguous."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rapidfuzz.fuzz import ratio

from recall.check.entry_text import Mention, ParsedEntry
from recall.check.findings import Claim, Finding, to_conflict
from recall.check.project_state import (
    ProjectState,
    ScanResult,
    SourceLine,
    ascii_words,
)
from recall.check.rules.ambiguity import (
    MAX_NAMESAKES,
    context_words,
    is_disambiguated,
    several_places_finding,
)
from recall.check.rules.base import CodeRule, listed
from recall.codebase.git_history import Commit, Hunk
from recall.codebase.languages.generic import introduced_names
from recall.codebase.paths import SOURCE_PATTERNS, is_side_code, language_family
from recall.model.conflict import Conflict, ConflictKind, Fix, Severity, Trust

_LOCATES = re.compile(r"(?:\w+ )?(?:(?:is|lives|is defined|is declared|defined) )?(?:in|from)|\(")
_VARIANT = re.compile(
    r"linux|darwin|windows|win32|unix|posix|wasm|native|android|\b(?:ios|v\d+|compat|deprecated)\b"
)
_REFERS_TO = re.compile(
    r"\b(?:uses?|using|calls?|calling|see|through|via|with|by|edit|extend"
    r"|(?:is|are|lives?|handled) in)(?: the)?$"
)
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class _SymbolClaim(Claim):
    owner: str
    cited_file: str | None  # the file that the entry puts it in
    context: frozenset[str] | None  # the entry's words, if it points to the bare name


@dataclass(frozen=True, slots=True)
class _Removal:
    commit: Commit
    path: str
    line: str
    successor: str | None


class SymbolRule(CodeRule):
    def __init__(self, project: ProjectState):
        super().__init__(project)
        self._claims: list[_SymbolClaim] = []

    def collect(self, parsed: ParsedEntry) -> None:
        paths = [mention for mention in parsed.claimed_mentions if mention.is_path]
        symbols = [mention for mention in parsed.claimed_mentions if not mention.is_path]
        context = context_words(parsed) if symbols and not paths else None
        for symbol in symbols:
            cited_file = self._cited_file(symbol, paths)
            says, words = symbol.sentence.text, context if _is_pointer(symbol) else None
            ref = parsed.ref_at(symbol.sentence, symbol.start, symbol.end)
            self._claims.append(
                _SymbolClaim(ref, symbol.name, says, symbol.owner, cited_file, words)
            )
            self.project.wanted.symbols.add(symbol.name)
            if cited_file:
                self.project.wanted.cited_files.add(cited_file)

    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        doubtful = [claim for claim in self._claims if self._is_doubtful(claim, scan)]
        removals = self._removals(doubtful) if doubtful else {}
        for claim in doubtful:
            history = [r for r in removals.get(claim.name, ()) if _may_be_same_symbol(claim, r)]
            if claim.name in scan.symbols:
                finding = _moved(claim, history, scan)
            elif history:
                finding = self._gone(claim, history[0], scan)
            else:
                finding = _never_defined(claim, scan)
            if finding:
                yield to_conflict(claim, finding)
        for claim in self._claims:
            self.project.progress.check()
            if finding := _ambiguous(claim, scan.definitions.get(claim.name, [])):
                yield to_conflict(claim, finding)

    def _cited_file(self, symbol: Mention, paths: list[Mention]) -> str | None:
        """Find the file that the sentence puts the symbol in, as in "`total` in cart.py"."""
        for path in paths:
            between = symbol.sentence.text[symbol.end : path.start].strip("`* ")
            next_to_it = path.start == symbol.start or (
                path.start > symbol.start and _LOCATES.fullmatch(between)
            )
            if path.sentence is symbol.sentence and next_to_it and language_family(path.name):
                files = self.project.paths.ending_in(path.name)
                return path.name if path.name in files else files[0] if len(files) == 1 else None
        return None

    def _is_doubtful(self, claim: _SymbolClaim, scan: ScanResult) -> bool:
        if claim.name not in scan.symbols:
            return self.project.tree.complete
        return _cited_file_lacks(claim, scan)

    def _removals(self, claims: list[_SymbolClaim]) -> dict[str, list[_Removal]]:
        """Map each name to the removals of its definitions, the newest first."""
        names = {claim.name for claim in claims}
        unexplained = {(claim.name, claim.cited_file) for claim in claims}
        found: dict[str, list[_Removal]] = {}
        for hunk in self.project.history.hunks(SOURCE_PATTERNS):
            if not unexplained:
                break
            if not (present := names.intersection(ascii_words("\n".join(hunk.removed)))):
                continue
            for number, line in enumerate(hunk.removed):
                if not any(name in line for name in present):
                    continue
                for name in present.intersection(introduced_names(line)):
                    successor = _successor(name, hunk, number)
                    found.setdefault(name, []).append(
                        _Removal(hunk.commit, hunk.path, line, successor)
                    )
                    unexplained.discard((name, hunk.path))
                    if not is_side_code(hunk.path):
                        unexplained.discard((name, None))
        return found

    def _gone(self, claim: _SymbolClaim, removal: _Removal, scan: ScanResult) -> Finding | None:
        name, commit = claim.name, removal.commit
        language = language_family(removal.path)
        unread = [path for path in scan.unread if language_family(path) == language]
        if unread and not self.project.history.changed_since(commit).isdisjoint(unread):
            return None  # it may have moved to one of them
        removed = Finding(
            kind=ConflictKind.SYMBOL_GONE,
            severity=Severity.HIGH,
            description=f"{name} was removed from {removal.path} in {commit.label}.",
            source_path=removal.path,
            source_shows=f"`{removal.line.strip()}` was taken out in {commit.citation}.",
            minimal_fix=f"Name what replaced {name}, or archive the entry.",
        )
        if unread and claim.cited_file != removal.path:
            doubt = f"Not read, and so may hold another: {listed(unread, 2)}."
            return replace(
                removed,
                severity=Severity.MEDIUM,
                source_shows=f"{removed.source_shows} {doubt}",
                trust=Trust.HUMAN,
                minimal_fix=f"If {name} is gone, name what replaced it or archive the entry.",
            )
        new = removal.successor
        if new and new in _WORD.findall(claim.says):
            return None
        if not (new and self._still_has(removal, new)):
            return removed
        return replace(
            removed,
            description=f"{name} was renamed to {new} in {commit.label}.",
            minimal_fix=f"Replace {name} with {new}.",
            fix=Fix(name, new),
        )

    def _still_has(self, removal: _Removal, name: str) -> bool:
        """Tell whether the file still holds the new name. Git is asked, since the scan is over."""
        committed = self.project.history.text_at("HEAD", removal.path)
        return not removal.commit.id or name in _WORD.findall(committed)


def _is_pointer(symbol: Mention) -> bool:
    """Tell whether the reader is sent to the symbol. A name in passing may be ambiguous."""
    opens = not symbol.before and re.match(r"\w+s\b", symbol.after)
    return not symbol.owner and bool(opens or _REFERS_TO.search(symbol.before))


def _cited_file_lacks(claim: _SymbolClaim, scan: ScanResult) -> bool:
    in_file = scan.in_cited_file.get(claim.cited_file or "")
    return in_file is not None and claim.name not in in_file


def _may_be_same_symbol(claim: _SymbolClaim, removal: _Removal) -> bool:
    """Rule out namesakes: `os.path.exists` is not the `exists` that this project once had."""
    module = claim.owner.islower() and not re.search("[A-Z_]", claim.name)
    if module and claim.owner not in re.split(r"\W", removal.path):
        return False
    return not is_side_code(removal.path) or "test" in claim.says.lower() or bool(claim.cited_file)


def _successor(name: str, hunk: Hunk, number: int) -> str | None:
    """Return the new name, if the hunk rewrites the definition's line in place."""
    if len(hunk.added) != len(hunk.removed):
        return None
    old, new = hunk.removed[number], hunk.added[number]
    for successor in introduced_names(new):
        only_name_differs = successor != name and old.replace(name, successor) == new
        if only_name_differs and (len(hunk.added) == 1 or ratio(name, successor) > 50):
            return successor
    return None


def _moved(claim: _SymbolClaim, history: list[_Removal], scan: ScanResult) -> Finding | None:
    places = [place for place in scan.definitions[claim.name] if not is_side_code(place.path)]
    removal = next((gone for gone in history if gone.path == claim.cited_file), None)
    if removal is None or len(places) != 1:
        return None
    return Finding(
        kind=ConflictKind.SYMBOL_MOVED,
        severity=Severity.MEDIUM,
        description=f"{claim.name} is in {places[0].path}, no longer in {claim.cited_file}.",
        source_path=str(places[0]),
        source_shows=f"`{places[0].text.strip()}`, since {removal.commit.citation}.",
        minimal_fix=f"Say that {claim.name} is in {places[0].path}.",
    )


def _never_defined(claim: _SymbolClaim, scan: ScanResult) -> Finding | None:
    """Report a symbol without history only if the cited file was read and lacks it."""
    if not (claim.cited_file and _cited_file_lacks(claim, scan)):
        return None
    return Finding(
        kind=ConflictKind.SYMBOL_GONE,
        severity=Severity.MEDIUM,
        description=f"{claim.cited_file} has no {claim.name}.",
        source_path=claim.cited_file,
        source_shows="No such name, and no history here that says what became of it.",
        minimal_fix=f"Correct the name {claim.name}, or say that it is only planned.",
    )


def _ambiguous(claim: _SymbolClaim, definitions: list[SourceLine]) -> Finding | None:
    """Report a bare name that a few files define at their top level."""
    if claim.context is None or not 1 < len(definitions) <= MAX_NAMESAKES:
        return None
    places = [
        location
        for location in definitions
        if not (location.text[0].isspace() or is_side_code(location.path))
        and not (_VARIANT.search(location.path) or re.match(r"\w+ *[:=]|func \(", location.text))
    ]
    paths = [location.path for location in places]
    if len(places) < 2 or len(set(map(language_family, paths))) > 1:
        return None
    if is_disambiguated(claim, claim.context, paths):
        return None
    return several_places_finding(claim, [str(location) for location in places])

"""Finding functions, classes and constants that are gone, renamed, moved or ambiguous."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from rapidfuzz.fuzz import ratio

from recall.check.code_scan import ScanResult, SourceLine, ascii_words, may_use_names, uses_name
from recall.check.entry_text import ParsedEntry
from recall.check.findings import Claim, Finding, to_conflict
from recall.check.mentions import Mention
from recall.check.project_state import ProjectState
from recall.check.rules.ambiguity import (
    MAX_NAMESAKES,
    context_words,
    is_disambiguated,
    several_places_finding,
)
from recall.check.rules.base import CodeRule, listed
from recall.codebase.git_history import Commit, Hunk
from recall.codebase.languages.generic import introduced_names
from recall.codebase.paths import SOURCE_PATTERNS, is_side_code, language_family, stem_of
from recall.model.conflict import Conflict, ConflictKind, Fix, Severity, Trust

_LOCATES = re.compile(r"(?:\w+ )?(?:(?:is|lives|is defined|is declared|defined) )?(?:in|from)|\(")
_VARIANT = re.compile(
    r"linux|darwin|windows|win32|unix|posix|wasm|native|android|\b(?:ios|v\d+|compat|deprecated)\b"
)
_REFERS_TO = re.compile(
    r"\b(?:uses?|using|calls?|calling|see|through|via|with|by|edit|extend"
    r"|(?:is|are|lives?|handled) in)(?: the)?$"
)
_SENDS_TO = re.compile(r"\b(?:see|edit|extend|(?:is|are|lives?|handled) in)(?: the)?$")
# "`Cart` holds the items", "The `Cart` class", "Checkout (`Cart`)".
_OPENS = re.compile(r"(?:.*\|)?\W*(?:the|(?:[\w()]+` ?[,/] ?`?)+)?")
_QUOTED_NAME = re.compile(r"`(\w+)(?:\(\))?`")
_KIND_OF_CODE = re.compile(
    r"(?:class|component|hook|service|model|schema|struct|interface|function|method|job)\b"
)
_SIGNATURE = re.compile(r"`\w+\([\w, ]*\)`")  # alone on its line, as in a reference
_LAST_HUMP = re.compile(r"(?<=[a-z])[A-Z][a-z]{2,}$")
_LOWER_CAMEL = re.compile(r"[a-z]+[A-Z][a-z]")
_MIN_FAMILY = 2
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]|[A-Z]{2}[a-z]{2}")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class _SymbolClaim(Claim):
    mention: Mention
    cited_file: str | None  # the file that the entry puts it in
    context: frozenset[str] | None  # the entry's words, if it points to the bare name
    peers: frozenset[str]  # the symbols that the entry quotes


@dataclass(frozen=True, slots=True)
class _Removal:
    commit: Commit
    path: str
    line: str
    successor: str | None
    is_definition: bool


class SymbolRule(CodeRule):
    def __init__(self, project: ProjectState):
        super().__init__(project)
        self._claims: list[_SymbolClaim] = []

    def collect(self, parsed: ParsedEntry) -> None:
        paths = [mention for mention in parsed.claimed_mentions if mention.is_path]
        symbols = [mention for mention in parsed.possible_mentions if not mention.is_path]
        context = context_words(parsed) if symbols and not paths else None
        peers = frozenset(symbol.name for symbol in symbols if symbol.is_quoted)
        for symbol in symbols:
            cited_file = self._cited_file(symbol, paths)
            self._claims.append(
                _SymbolClaim(
                    parsed.ref_at(symbol.sentence, symbol.start, symbol.end),
                    symbol.name,
                    symbol.sentence.text,
                    mention=symbol,
                    cited_file=cited_file,
                    context=context if _is_pointer(symbol, parsed.entry.mirrored) else None,
                    is_doubted=symbol.is_doubted,
                    peers=peers,
                )
            )
            self.project.wanted.symbols.add(symbol.name)
            if cited_file:
                self.project.wanted.cited_files.add(cited_file)

    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        doubtful = [claim for claim in self._claims if self._is_doubtful(claim, scan)]
        removals = self._removals(doubtful) if doubtful else {}
        for claim in doubtful:
            history = [r for r in removals.get(claim.name, ()) if _may_be_same_symbol(claim, r)]
            if claim.is_doubted and not (
                history and self.project.said_before(claim, history[0].commit)
            ):
                continue
            definitions = [removal for removal in history if removal.is_definition]
            definitions.sort(key=lambda removal: removal.path != claim.cited_file)
            if claim.name in scan.symbols:
                finding = _moved(claim, definitions, scan)
            elif definitions:
                finding = self._gone(claim, definitions[0], scan)
            elif history:
                finding = self._no_longer_used(claim, history[0], scan)
            else:
                finding = _not_in_cited_file(claim, scan) or self._never_defined(claim, scan)
            if finding:
                yield to_conflict(claim, finding)
        for claim in self._claims:
            self.project.progress.check()
            if finding := _ambiguous(claim, scan.definitions.get(claim.name, [])):
                yield to_conflict(claim, finding)

    @cached_property
    def _file_names(self) -> set[str]:
        """Collect the names of files and folders, which stand for a module or a component."""
        paths = self.project.paths
        return {stem_of(path) for path in (*filter(may_use_names, paths.files), *paths.folders)}

    @cached_property
    def _types(self) -> dict[str, str]:
        """Map the names of the files that are named after a type, in lower case, to themselves."""
        return {name.lower(): name for name in self._file_names if name[:1].isupper()}

    @cached_property
    def _endings(self) -> Counter[str]:
        """Count the last words in the names of source files: `Job` for `sync_job.rb`."""
        stems = (stem_of(path) for path in self.project.paths.files if language_family(path))
        humped = (re.sub(r"[-_](\w)", lambda part: part[1].upper(), stem) for stem in stems)
        return Counter(found[0] for stem in humped if (found := _LAST_HUMP.search(stem)))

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
            return self.project.tree.complete and claim.name not in self._file_names
        return _cited_file_lacks(claim, scan)

    def _removals(self, claims: list[_SymbolClaim]) -> dict[str, list[_Removal]]:
        """Map each name to the removals of its definitions and of its last use, newest first."""
        names = {claim.name for claim in claims}
        unexplained = {(claim.name, claim.cited_file) for claim in claims}
        found: dict[str, list[_Removal]] = {}
        used: set[str] = set()
        for hunk in self.project.history.hunks(SOURCE_PATTERNS, names):
            if not unexplained:
                break
            if not (present := names.intersection(ascii_words("\n".join(hunk.removed)))):
                continue
            for number, line in enumerate(hunk.removed):
                if not any(name in line for name in present):
                    continue
                defined = present.intersection(introduced_names(line))
                for name in present.intersection(ascii_words(line)):
                    if name in defined:
                        successor = _successor(name, hunk, number)
                        removal = _Removal(hunk.commit, hunk.path, line, successor, True)
                        found.setdefault(name, []).append(removal)
                        unexplained.discard((name, hunk.path))
                        if not is_side_code(hunk.path):
                            unexplained.discard((name, None))
                    elif (
                        name not in used
                        and not is_side_code(hunk.path)
                        and uses_name(line, name, hunk.path)
                    ):
                        used.add(name)
                        removal = _Removal(hunk.commit, hunk.path, line, None, False)
                        found.setdefault(name, []).append(removal)
        return found

    def _gone(self, claim: _SymbolClaim, removal: _Removal, scan: ScanResult) -> Finding | None:
        name, commit = claim.name, removal.commit
        if name[0].isupper() and not claim.mention.is_quoted and scan.has_word_like(name):
            return None  # "each ViewController" speaks of a kind, of which the code has others
        unread = self._may_hide(claim, removal, scan)
        if unread and not self.project.history.changed_in(commit).isdisjoint(unread):
            return None  # it may have moved to one of them
        # A name that was written after the removal may well mean something else.
        had_a_file = _COMPOUND.search(name) and stem_of(removal.path) == name
        came_later = not had_a_file and self.project.named_before(claim, name, commit) is False
        if came_later and not _COMPOUND.search(name):
            return None
        removed = Finding(
            kind=ConflictKind.SYMBOL_GONE,
            severity=Severity.MEDIUM if came_later else Severity.HIGH,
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

    def _may_hide(self, claim: _SymbolClaim, removal: _Removal, scan: ScanResult) -> list[str]:
        """List the unread files that could define the name now.

        A name that had a file of its own would have one again, and no file has that name.
        """
        language = language_family(removal.path)
        unread = [path for path in scan.unread if language_family(path) == language]
        return [] if stem_of(removal.path) == claim.name and not self.project.budgeted else unread

    def _no_longer_used(
        self, claim: _SymbolClaim, removal: _Removal, scan: ScanResult
    ) -> Finding | None:
        """Report a name that the code had, with no known definition: a key or a field."""
        name, commit = claim.name, removal.commit
        is_code = claim.mention.is_quoted or _LOWER_CAMEL.match(name)
        # What was only called, as in `server.listen(`, belongs to a library.
        is_ours = f".{name}(" not in removal.line
        is_prefix = name.isupper() and scan.has_word_from(name)
        is_telling = (
            is_code and is_ours and not (is_prefix or claim.is_doubted) and _COMPOUND.search(name)
        )
        if not is_telling or not (
            self.project.named_before(claim, name, commit) or self._looks_like_ours(claim, scan)
        ):
            return _not_in_cited_file(claim, scan)
        return Finding(
            kind=ConflictKind.SYMBOL_GONE,
            severity=Severity.MEDIUM,
            description=f"No code has named {name} since {commit.label}.",
            source_path=removal.path,
            source_shows=f"`{removal.line.strip()}` was taken out in {commit.citation}.",
            minimal_fix=f"Name what replaced {name}, or archive the entry.",
        )

    def _never_defined(self, claim: _SymbolClaim, scan: ScanResult) -> Finding | None:
        """Report a name without history if the entry lists it among the project's own."""
        name, mention = claim.name, claim.mention
        if self.project.budgeted or not (mention.is_quoted and _COMPOUND.search(name)):
            return None
        if name.isupper() or mention.is_placeholder or claim.ref.is_design:
            return None
        if mention.owner and not scan.definitions.get(mention.owner):
            return None
        spelled = self._types.get(name.lower()) if name[0].isupper() else None
        if not (spelled or self._looks_like_ours(claim, scan)):
            return None
        return Finding(
            kind=ConflictKind.SYMBOL_GONE,
            severity=Severity.MEDIUM,
            description=f"No code names {name}." + (f" There is {spelled}." if spelled else ""),
            source_path="./",
            source_shows="No such name, and no history here that says what became of it.",
            minimal_fix=f"Correct the name {name}, or say that it is only planned.",
        )

    def _looks_like_ours(self, claim: _SymbolClaim, scan: ScanResult) -> bool:
        """Tell whether a name is described among the project's own, or is named as those are."""
        name = claim.name
        if scan.has_word_like(name) or scan.has_word_from(name):
            return False
        beside = set(_QUOTED_NAME.findall(claim.says)) - {name}
        if len(beside) >= _MIN_FAMILY and all(map(scan.definitions.get, beside)):
            return True
        if not _is_described(claim.mention):
            return False
        own = sum(bool(scan.definitions.get(peer)) for peer in claim.peers)
        if own >= _MIN_FAMILY and 2 * len(claim.peers & scan.symbols) >= len(claim.peers):
            return True
        if own and _SIGNATURE.fullmatch(claim.says):
            return True
        if not (name[0].isupper() and (ending := _LAST_HUMP.search(name))):
            return False
        is_labelled = own and _KIND_OF_CODE.match(claim.mention.after)
        return bool(is_labelled) or self._endings[ending[0]] >= _MIN_FAMILY

    def _still_has(self, removal: _Removal, name: str) -> bool:
        """Tell whether the file still holds the new name. Git is asked, since the scan is over."""
        committed = self.project.history.text_at("HEAD", removal.path)
        return not removal.commit.id or name in _WORD.findall(committed)


def _is_described(symbol: Mention) -> bool:
    text = symbol.sentence.text
    in_brackets = text.endswith("(", 0, symbol.start) and text.startswith(")", symbol.end)
    is_subject = _OPENS.fullmatch(symbol.before) or _KIND_OF_CODE.match(symbol.after)
    return bool(in_brackets or is_subject)


def _is_pointer(symbol: Mention, in_a_file: bool) -> bool:
    """Tell whether the reader is sent to the symbol. A name in passing may be ambiguous.

    "Use `fetch_note` when…" names a tool, as the files that agents read often do.
    """
    if symbol.is_doubted or symbol.after.startswith("when "):
        return False
    if in_a_file:
        return not symbol.owner and bool(_SENDS_TO.search(symbol.before))
    opens = not symbol.before and re.match(r"\w+s\b", symbol.after)
    return not symbol.owner and bool(opens or _REFERS_TO.search(symbol.before))


def _cited_file_lacks(claim: _SymbolClaim, scan: ScanResult) -> bool:
    in_file = scan.in_cited_file.get(claim.cited_file or "")
    return in_file is not None and claim.name not in in_file


def _may_be_same_symbol(claim: _SymbolClaim, removal: _Removal) -> bool:
    """Rule out namesakes: `os.path.exists` is not the `exists` that this project once had."""
    owner = claim.mention.owner
    module = owner.islower() and not re.search("[A-Z_]", claim.name)
    if module and owner not in re.split(r"\W", removal.path):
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


def _not_in_cited_file(claim: _SymbolClaim, scan: ScanResult) -> Finding | None:
    """Report a symbol without history only if the cited file was read and lacks it."""
    if claim.mention.is_placeholder or not (claim.cited_file and _cited_file_lacks(claim, scan)):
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

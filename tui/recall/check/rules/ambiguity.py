"""Entries that are too vague to follow: no pointer at all, or a name that fits several places."""

import posixpath
import re
from collections.abc import Iterator

from recall.check.code_scan import ScanResult
from recall.check.entry_text import ParsedEntry
from recall.check.findings import Claim, Finding, to_conflict
from recall.check.project_state import ProjectState
from recall.check.rules.base import CodeRule, listed
from recall.model.conflict import Conflict, ConflictKind, Severity, Trust

# More namesakes than this are a convention, such as a framework's entry point.
MAX_NAMESAKES = 5
_ONE_OF_MANY = re.compile(r"\b(?:each|every|all|any|both|per|own|its|their)\b", re.IGNORECASE)
_HOME_MADE = (
    r"custom|in-house|home-?grown|home-?made|bespoke|proprietary|hand-rolled|our own|special"
)
_MECHANISM = (
    r"auth\w*|login|sso|cach\w+|orm|rout(?:er|ing)|log(?:ger|ging)|queue\w*|schedul\w+|pars\w+"
    r"|protocol|format|framework|system|solution|mechanism|scheme|layer|logic|engine|pipeline|tool\w*"
    r"|script|wrapper|middleware|library|implementation|algorithm|encryption|crypto|validat\w+"
    r"|handling|management|limit\w+|process|setup|serializ\w+|runner|harness|client|flags|thing"
)
_NAMED = re.compile(
    rf"\b(?:(?:{_HOME_MADE}) (?:[\w-]+ ){{0,2}}(?:{_MECHANISM})"
    rf"|(?:{_MECHANISM}) (?:is|are) (?:all |fully )?(?:{_HOME_MADE}))\b",
    re.IGNORECASE,
)
_DETAIL = re.compile(r"[`\d(#]|https?:|\w: \w+ \w+|\b(?:that|which|based|see|because)\b")
# What may follow without explaining anything: "for the admin pages".
_TAIL = r"(?:(?:for|in|on|across|here|everywhere)(?: [\w-]+){0,3} ?)?\W*"
_MAX_WORDS_BEFORE = 6


class VaguenessRule(CodeRule):
    """Finds "we use custom auth" with no word on how that works or where it is."""

    def __init__(self, project: ProjectState):
        super().__init__(project)
        self._found: list[Conflict] = []

    def collect(self, parsed: ParsedEntry) -> None:
        if len(parsed.sentences) != 2 or parsed.entry.details or parsed.mentions:
            return
        _topic, sentence = parsed.sentences
        named = _NAMED.search(sentence.text)
        if not named or not sentence.is_claim_at(named.start()) or _DETAIL.search(sentence.text):
            return
        before, after = sentence.text[: named.start()].split(), sentence.text[named.end() :].split()
        explained = re.search(r"\b[A-Z]\w", " ".join([*before[1:], named[0][1:], *after]))
        if explained or len(before) > _MAX_WORDS_BEFORE or not re.fullmatch(_TAIL, " ".join(after)):
            return
        finding = Finding(
            kind=ConflictKind.NO_POINTER,
            severity=Severity.MEDIUM,
            description=f'"{named[0]}" comes with no detail and no pointer.',
            source_path=parsed.ref.location,
            source_shows="The entry names no file, symbol or link to check.",
            trust=Trust.HUMAN,
            minimal_fix="Add the file that implements it, or a sentence on how it works.",
        )
        self._found.append(to_conflict(Claim(parsed.ref, named[0], sentence.text), finding))

    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        return iter(self._found)


def context_words(parsed: ParsedEntry) -> frozenset[str]:
    """Collect the words of an entry's text, tags and folder, for `is_disambiguated`."""
    texts = (sentence.text for sentence in parsed.sentences)
    return _words(" ".join((*texts, *parsed.entry.tags, posixpath.dirname(parsed.ref.location))))


def is_disambiguated(claim: Claim, context: frozenset[str], paths: list[str]) -> bool:
    """Tell whether the entry means all the paths, or has a word that only some of them hold."""
    parts = [_words(path) for path in paths]
    distinctive = frozenset.union(*parts) - frozenset.intersection(*parts) - _words(claim.name)
    return bool(_ONE_OF_MANY.search(claim.says) or distinctive & context)


def _words(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in re.findall(r"[a-z0-9]+", text.lower()))


def several_places_finding(claim: Claim, places: list[str]) -> Finding:
    return Finding(
        kind=ConflictKind.SEVERAL_PLACES,
        severity=Severity.MEDIUM,
        description=f"{claim.name} fits {len(places)} places in the code.",
        source_path=places[0],
        source_shows=listed(places),
        trust=Trust.HUMAN,
        minimal_fix=f"Give the full path of the {claim.name} that is meant.",
    )

"""Reading the words around a package's name: is it the package, is it in use, at which version?"""

import re
from dataclasses import dataclass

from recall.check.known_packages import (
    LOCK_FILES,
    ORDINARY_WORDS,
    RIVAL_LIBRARIES,
    SERVICES,
    STANDARDS,
)
from recall.check.sentence import EntrySentence

_USES = re.compile(
    r"(?:\b(?:uses?|using|via|with|through|on|prefer|chose|adopted|picked|imports?|is|are|by|in|to|needs?"
    r"|requires?|runs?|is an?)|[:,+|]\**| and)(?: the)? [`*]*$",
    re.IGNORECASE,
)
_JOBS = (
    "stack|state|management|framework|library|orm|testing|frontend|backend|client|bundler|tool"
    "|runner|linter|linting|styling|validation"
)
_DECLARES_USE = re.compile(
    r"(?i)(?:^\W*use|\b(?:we|app|project|frontend|backend|api|ui|tests?) (?:\w+ )?(?:uses?|using)"
    r"|\b(?:chose|adopted)|(?:\b(?:is|are) \w+|\bbuilt|\bruns?) (?:with|by|on|via|in)"
    rf"|^[^:]{{0,20}}\b(?:{_JOBS})\W*:.*|^\|[^|]{{0,20}}\b(?:{_JOBS})\b[^|]{{0,20}}\|)"
    r"(?: [\w.]+,| [\w.]+ and)* [`*]*$"
)
_TALKED_ABOUT = re.compile(
    r"\b(?:knows?|learn\w*|likes?|loves?|hates?|finds?|miss(?:es)?|about) `?$"
)
# "A Maven project" is prose, though there is a package `maven-project`.
_PART_OF_A_PHRASE = re.compile(r"(?i)\b(?:an?|any|each|every|this|your) $")
_IS_A_PACKAGE = re.compile(r"[`*]* (?:library|package|crate|gem|framework)\b")
_DOES_A_JOB = re.compile(r" (?:handles|serves|powers|manages|provides|renders|drives|parses)\b")
_ENDS_THE_PHRASE = re.compile(
    r"[`*)]*(?:$|[,;.)|](?!\d)| (?:and|for|with|in|on|to|as|at|here|now|everywhere|throughout"
    r"|across|over|so|apps?|projects?|backend|frontend|monolith|api|codebase|service|site|stack|lts"
    r"|only|from|is (?:our|the|what|used|pinned|required))\b| [+(|—–-])",
    re.IGNORECASE,
)
# "React 17", "react@17", "React (v17)", `react = "^17"`, "numpy<2".
_VERSION = re.compile(
    r"[`*\"]*(?: [Vv]ersion(?=\**:))?\**(?P<sign>@| ?(?:[=~>]?=|<|:\**|\|) ?"
    r"| \(| (?:is |pinned |locked |still |at |on |to )*)"
    r"[`\"]?(?P<mark>version |v|[\^~])?(?P<number>\d{1,4}(?:\.\d+)*)(?:\.x)?(?![\w%/]|-\d)",
    re.ASCII,
)
_COUNTS = re.compile(r" (?:times|[kmg]b|ms|(?:second|minute|hour|day|week|month|year)s?)\b", re.I)
_NOT_OUR_VERSION = re.compile(
    r"\b(?:since|before|after|until|from|in|of|for|by|than|up to) \W*$", re.I
)
_OPEN_ENDED = re.compile(r"`?(?:\+| (?:or|and) (?:later|newer|up|above|higher))")
_REQUIRES = re.compile(r"(?i)requir|\bneeds?\b|minimum|\buses?\b|^\W*(?:[\w.]+\W+){0,3}$")
_ONE_OF_SEVERAL = re.compile(r",? (?:and |or )?\d")
_RUNS_THE_MANAGER = re.compile(
    r" (?:install|add|sync|ci|(?P<script>run|test|build|dev))\b(?! -g| --global)"
)
_USES_THE_MANAGER = re.compile(r"(?i)\b(?:uses?|using|with|manager is) [`*]*$|:\** [`*]*$")
_USES_A_PLAIN_WORD = re.compile(
    r"(?i)\b(?:uses?|using|prefer|via|through|(?:built|done|made|\w+ed) (?:with|by)|built on) $"
)


@dataclass(frozen=True, slots=True)
class PackageMention:
    """A word in a sentence that may name a package. `name` is its `canonical_name`."""

    name: str
    sentence: EntrySentence
    start: int
    end: int

    @property
    def means_the_package(self) -> bool:
        """Tell whether the package is meant, unlike "at the moment" or "candidates know Redux"."""
        written, before = self.sentence.text[self.start : self.end], self._before
        if self.name in LOCK_FILES:
            is_used = _USES_THE_MANAGER.search(before) and self._ends_the_phrase
            runs = _RUNS_THE_MANAGER.match(self._after)
            # npm runs a script whichever manager installed the packages.
            return bool(is_used or (runs and not (self.name == "npm" and runs["script"])))
        if self.sentence.is_code:
            return False
        if _PART_OF_A_PHRASE.search(before) and " " in written and not written.istitle():
            return False
        if _IS_A_PACKAGE.match(self._after):
            return True
        # After any word but one like "uses" or "with".
        in_passing = re.search(r"[A-Za-z\d] `?$", before) and not _USES.search(before)
        if in_passing and (self._ends_the_phrase or _TALKED_ABOUT.search(before)):
            return False
        if re.search(r"[@\d]|\.\w", written):
            return True
        quoted = before.endswith("`") and self._after.startswith("`")
        stands_out = quoted or not written.islower()
        if not ORDINARY_WORDS.fullmatch(self.name):
            return stands_out or not in_passing or self.name in RIVAL_LIBRARIES
        if stands_out and (_USES.search(before) or _DOES_A_JOB.match(self._after)):
            return True
        return bool(_USES_A_PLAIN_WORD.search(before)) and self._ends_the_phrase

    @property
    def is_plainly_used(self) -> bool:
        """Tell "through axios" from "Celery workers send mail", which is less surely a claim."""
        written = self.sentence.text[self.start : self.end]
        if " " in written and not written.istitle():
            return False  # "with an LRU cache" may mean the idea
        return self.name in LOCK_FILES or bool(_USES.search(self._before))

    @property
    def is_declared_in_use(self) -> bool:
        """Tell whether the sentence states its use outright, as in "we use redux"."""
        return bool(_DECLARES_USE.search(self._before))

    @property
    def opens_the_sentence(self) -> bool:
        return not self._before.strip("*`| ")

    @property
    def version(self) -> re.Match[str] | None:
        """Match the version that is claimed, if any.

        "Retry requests 3 times", "since React 18" and a server's "Redis 7" claim none.
        """
        text = self.sentence.text
        named = _VERSION.match(text, self.end)
        if not named or _NOT_OUR_VERSION.search(self._before):
            return None
        if _ONE_OF_SEVERAL.match(text, named.end()) or _COUNTS.match(text, named.end()):
            return None
        if self.is_floor(named) and not _REQUIRES.search(self._before):
            return None  # "FastAPI is a framework for Python 3.7+"
        if named["sign"] in ("@", "==", "<"):
            return named
        if SERVICES.fullmatch(self.name) or STANDARDS.fullmatch(self.name):
            return None
        if named["mark"] or "." in named["number"]:
            return named
        if ORDINARY_WORDS.fullmatch(self.name):
            as_a_name = text[self.start].isupper() or _USES.search(self._before)
            return named if as_a_name and named["sign"] == " " else None
        return None if named["sign"].strip() in (":", ":**", "|", "(", "is", "at", "to") else named

    def is_floor(self, version: re.Match[str]) -> bool:
        """Tell whether any later version will do too, as in "Node 18+"."""
        return ">" in version["sign"] or bool(_OPEN_ENDED.match(self.sentence.text, version.end()))

    def stops_at(self, version: re.Match[str]) -> bool:
        """Tell "on React 19." from news of a release: "React 19 adds form actions"."""
        return bool(_ENDS_THE_PHRASE.match(self.sentence.text, version.end()))

    @property
    def _before(self) -> str:
        return self.sentence.text[max(self.start - 120, 0) : self.start]

    @property
    def _after(self) -> str:
        return self.sentence.text[self.end :]

    @property
    def _ends_the_phrase(self) -> bool:
        return bool(_ENDS_THE_PHRASE.match(self._after))

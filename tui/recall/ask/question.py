"""Reduce a question to its terms, with their synonyms, and find those terms in a text."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from recall.check.known_packages import ORDINARY_WORDS, RIVALS
from recall.text import thesaurus
from recall.text.terms import (
    ATOM,
    UNSPACED_RUN,
    fold,
    language_of,
    parts_of,
    stem,
    stems,
    subject_words,
)

_MAX_TERMS = 24

# Filler in a question about a project, though not in a task, where it may name something in code.
_ASKING_WORDS = """project repo repository app system current main here now right exist handle
    decide choose pick approach done up go show give many much long often kind stuff okay ok
    someone myself own else more again really still instead without off out while after before
    rather moment haven hasn hadn weren wouldn shouldn couldn ll ve re"""
_THE_PROJECT = re.compile(r"\b(?:project|repo|repository|codebase|app)\b|项目", re.IGNORECASE)
# Words that fit any subject. They count for less, are not enough for a match by themselves, and
# raise no open question where the evidence lacks them.
_GENERIC = frozenset(
    stems(
        """state data file time type name value list number library framework tool policy strategy
        process rule issue problem limit default version format method option part step team user
        service place reason rationale detail info information convention practice
        add change run store keep call fail manage live sit stay last come take put find look see
        say read write start end hold bring turn locate define create build deal treat follow apply
        allow help try ask send save new old good best wrong common usual normally actually exactly
        today still already able possible correct proper
        forget remember miss think seem mind care touch pick leave wait sit stand walk reach lose
        hit hand head face side end part bit lot piece point case fact idea sort sense matter
        first next once twice never always ever every other another same whole entire only even
        under behind around between through across against along away back down upon within
        plain simple easy hard big huge small little large quick exact real true sure enough
        longer less most few several machine computer laptop somewhere anywhere anyone everyone"""
    )
)
# Chinese has no spaces, so its question words and particles are cut out before it is split.
_CHINESE_FILLER = re.compile(
    "为什么|什么|怎么样?|如何|哪[些个里]?|是否|我们|(?:这个)?项目|使用|请问|[的了吗呢是]"
)
_PHRASAL_VERBS = {
    r"(?:turn|switch)\w* (?:it )?off": "disable",
    r"(?:turn|switch)\w* (?:it )?on": "enable",
    r"g[eo]t\w* rid of": "remove",
}
# The usual sections of a memory bank. Layouts and questions have various names for each, which
# all count as one term. `key` before a name only means `main`.
_SECTIONS = (  # the term, its names, and the words to search for
    ("purpose", "project (?:snapshot|brief|overview)|项目快照", "snapshot brief overview"),
    ("focus", "current (?:work )?focus|in progress|working on|当前焦点", "progress 焦点"),
    ("tech", "tech(?:nology)? stack|technologies|技术栈", "stack 技术栈"),
    ("constraints", "constraints?|restrictions?|约束", "restrictions 约束"),
    ("decisions", "decisions?|决策", "决策"),
    ("bugs", "known (?:bug|issue|problem)s?|已知问题", "issues problems 已知问题"),
    ("setup", "set[ -]up", "set"),
)
_SECTION_NAMES = {
    term: re.compile(rf"(?<![a-z])(?:key )?(?:{names})(?![a-z])", re.IGNORECASE)
    for term, names, _ in _SECTIONS
}
_SECTION_WORDS = {term: words.split() for term, _, words in _SECTIONS}
# A question names a job ("which database?") where a note names the tool. The captured word also
# matches the tools on the right and their rivals.
_TOOLS_FOR_JOB = {
    r"state (manag\w+|librar\w+)|(manag\w+) (?:\w+ )?state": "redux vuex",
    r"(databases?|db)": "postgres",
    r"(orm)": "prisma sqlalchemy diesel",
    r"(?:web|backend|frontend|ui|which|what) (frameworks?)": "express react django axum",
    r"test(?:ing)? (frameworks?|runners?|librar\w+)": "jest cypress pytest rspec",
    r"package (managers?)": "npm poetry",
    r"(bundlers?)": "webpack",
    r"(queues?|brokers?)": "kafka celery sidekiq",
}


class Intent(IntEnum):
    """What kind of answer is wanted: how to, a reason, a date, or the project in outline."""

    HOW = 0
    WHY = 1
    WHY_CHANGED = 2
    WHEN = 3
    OUTLINE = 4


_INTENTS = {
    Intent.WHEN: r"\b(?:when (?:did|was|were|have|has)|since when|(?:which|what) commit)\b"
    r"|什么时候|何时",
    Intent.WHY_CHANGED: r"\bwhy (?:did|was|were|have|has)(?!.*\b(?:pick|cho+se|decide))"
    r"|\bwhy\b.*\b(?:any ?more|no longer)\b",
    Intent.WHY: r"\b(?:why|how come|reasons?|rationale|warum|pourquoi|por qu[eé])\b"
    r"|为什么|为何|なぜ",
}


_BEGINNING = re.compile(
    r"(?i)\b(?:add(?:ed)?|introduced?|start(?:ed)?|beg[ia]n|first|support(?:ed|ing)?|since)\b"
)


@dataclass(frozen=True, slots=True)
class QuestionTerm:
    """One word of a question, with the `words` that mean the same and the `stems` of those.

    `name` is how it was written if that marks it as a name, like `Stripe` or `runJobs`.
    """

    word: str
    words: tuple[str, ...]
    stems: frozenset[str]
    generic: bool
    name: str = ""

    @property
    def near_words(self) -> list[str]:
        return [] if self.name else thesaurus.near_words(self.word)


class Question:
    def __init__(self, text: str, project: str | None = None) -> None:
        self.text = text
        if project:
            by_name = rf"(?i)^(what(?: is|'s| does)) {re.escape(project)}(?: do| for| about)?\W*$"
            text = re.sub(by_name, r"\1 this project", text)
        self.language = language_of(ATOM.findall(fold(text)))
        matching = (each for each, cue in _INTENTS.items() if re.search(cue, text.casefold()))
        self.intent = next(matching, Intent.HOW)
        tools, names = _tools_for_jobs(text), _names(text)
        # `int32` is one word, and the index finds it by its parts as well.
        parts = {part for atom in ATOM.findall(text) for part in parts_of(atom)}
        parts -= set(ATOM.findall(fold(text)))
        unique: dict[frozenset[str], QuestionTerm] = {}
        for word in _subjects(text, names):
            if word not in parts:
                term = replace(_term(word, tools.get(word, ())), name=names.get(word, ""))
                unique.setdefault(term.stems, term)
        self.terms = tuple(unique.values())[:_MAX_TERMS]
        if [term.word for term in self.terms] in (["purpose"], ["focus"], ["tech"]):
            self.intent = Intent.OUTLINE

    @property
    def beginning_of(self) -> frozenset[QuestionTerm]:
        """The subjects of a question such as "when did we add X?". Others have none."""
        if self.intent is not Intent.WHEN or not _BEGINNING.search(self.text):
            return frozenset()
        return frozenset(t for t in self.terms if not (t.generic or _BEGINNING.fullmatch(t.word)))

    @property
    def query(self) -> str:
        """The terms as a question of plain words, so that nothing is taken for syntax."""
        return " ".join(word for term in self.terms for word in term.words) + " ? "

    def add_corrections(self, typos: Mapping[str, str]) -> None:
        """Let each word that the search corrected match in both spellings."""
        self.terms = tuple(
            replace(term, stems=term.stems | {stem(typos.get(term.word, term.word))})
            for term in self.terms
        )

    def may_be_in(self, text: str) -> bool:
        """Tell by the starts of the terms, and so far sooner than `terms_in`, if any may occur."""
        folded = fold(text)
        return any(word[:4] in folded for term in self.terms for word in (*term.stems, *term.words))

    def terms_in(self, text: str) -> frozenset[QuestionTerm]:
        present = set(stems(text))
        return frozenset(
            term
            for term in self.terms
            if not term.stems.isdisjoint(present)
            or (UNSPACED_RUN.match(term.word) and term.word in text)
            or (term.word in _SECTION_NAMES and _SECTION_NAMES[term.word].search(text))
        )


def _names(question: str) -> dict[str, str]:
    """Find the words with a capital that no start of a sentence explains."""
    atoms = list(ATOM.finditer(question))
    names = [
        atom[0]
        for atom in atoms
        if parts_of(atom[0])
        or (not atom[0].islower() and question[: atom.start()].strip()[-1:] not in ".!?:")
    ]
    names = [name for name in names if name != name.lower() and name != "I"]
    shouted = not any(atom[0].islower() for atom in atoms)
    return {} if shouted else {fold(name): name for name in names}


def _subjects(question: str, names: Collection[str]) -> list[str]:
    """List the words that a question is about, with one word for each section that it names."""
    text = question
    for word, pattern in _SECTION_NAMES.items():
        text = pattern.sub(f" {word} ", text)
    for phrase, verb in _PHRASAL_VERBS.items():
        text = re.sub(rf"(?i)\b(?:{phrase})\b", verb, text)
    text = _CHINESE_FILLER.sub(" ", text)
    # With no subject but the project itself, it asks for the project's purpose.
    with_purpose = subject_words(f"{text} purpose", _ASKING_WORDS)
    if len(with_purpose) == 1 and _THE_PROJECT.search(question):
        return with_purpose
    return subject_words(text, " ".join(w for w in _ASKING_WORDS.split() if w not in names))


def _term(word: str, tools: Sequence[str]) -> QuestionTerm:
    words = (*_synonyms(word), *tools)
    generic = stem(word) in _GENERIC and not tools
    searched = (*words, *_SECTION_WORDS.get(word, ()))
    return QuestionTerm(word, searched, frozenset(map(stem, words)), generic)


def _synonyms(word: str) -> list[str]:
    return thesaurus.synonyms(word)


def _tools_for_jobs(question: str) -> dict[str, list[str]]:
    """Map each word of the question that names a job to the tools that do it."""
    found = {}
    for pattern, examples in _TOOLS_FOR_JOB.items():
        if asked := re.search(rf"\b(?:{pattern})\b", question.casefold()):
            named = set(examples.split())
            rivals = {tool for name in named for tool in RIVALS.get(name, ())}
            # A rival that is also an everyday word, such as `echo`, would match ordinary prose.
            distinct = {t for t in rivals if t.isalpha() and not ORDINARY_WORDS.fullmatch(t)}
            job = asked[asked.lastindex or 0]
            found[job] = [word for tool in sorted(named | distinct) for word in _synonyms(tool)]
    return found

"""Split text into words, drop stop words and stem, alike for entries and queries.

A *compound* (`src/api/app.py`) is *atoms* joined by punctuation, and an atom (`getUserById`) may
have *parts*. A *word* is any of these with case and accents folded, and its *term* is its stem.
Scripts that are written without spaces give characters and pairs of characters instead.

The stored search index holds these terms, so a change here makes every existing index wrong.
"""

import re
import threading
import unicodedata
from collections.abc import Collection, Sequence
from functools import cache

import Stemmer

# Han, kana, Hangul, Thai, Lao, Myanmar and Khmer.
_UNSPACED = (
    "\u3005\u3007\u3041-\u30fa\u30fc-\u30ff\u3131-\u318e\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3"
    "\uf900-\ufaff\U00020000-\U000323af\u1100-\u11ff\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f"
    "\u1780-\u17d3"
)
# `\w` lacks combining accents and the vowel signs of Indic scripts.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
_ATOM = rf"{_LETTER}+(?:(?:\+\+|#)(?![A-Za-z]))?"
ATOM = re.compile(_ATOM)
UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_JOINED = rf"(?:--)?{_ATOM}(?:(?:[-./\\'@]|_+|::?|->){_ATOM})*"
_COMPOUND = rf"[{_UNSPACED}]+|{_JOINED}"  # slow to compile, so that waits until it is needed
_ASCII_COMPOUND = re.compile(_JOINED.replace(_LETTER, "[A-Za-z0-9]"))  # several times as quick
_CAMEL_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+\d*(?![a-z])|[A-Z]?[^A-Z]+")
_NAME_AND_NUMBER = re.compile(r"(v|[a-z]{3,})(\d+)")
_POSSESSIVE = re.compile(r"(?<=\w)'[sS]\b")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200b-\u200d]")
_PLAIN_LETTERS = str.maketrans("øØłŁđĐıħ’‘ʼ", "oOlLdDih'''")

LONGEST_WORD = 80
_MAX_PARTS = 12

_QUESTION_WORDS = {
    "english": "what which who whom whose when where why how",
    "german": "was welche welcher welches welchen welchem wer wen wem wessen wann wo woher wohin "
    "womit wofur wodurch woraus worauf warum wieso weshalb wie",
    "french": "quel quelle quels quelles quoi qui quand pourquoi comment combien",
    "spanish": "que cual cuales quien quienes cuando donde como cuanto cuantos cuantas",
}
_OTHER_WORDS = {
    "english": """a an the and or but if so as than then that this these those there of to in on at
        by for from with about into over i me my we us our you your he him his she her it its they
        them their am is are was were be been being do does did doing have has had having can could
        shall should will would may might must not no nor any some each both such also just very
        too don't doesn't didn't isn't aren't wasn't can't won't i'm i've we're we've s t""",
    "german": """der die das den dem des ein eine einer eines einem einen und oder aber wenn als
        dass ob von vom zu zum zur in im ins an am auf aus bei beim mit nach fur uber um durch ich
        wir du ihr er sie es man sich uns unser unsere unseren unserem sein seine seiner seinen ihre
        ihrer ihren ist sind war waren wird werden wurde wurden hat haben hatte hatten kann konnen
        soll sollen muss mussen nicht kein keine auch noch nur so diese dieser dieses gibt viele""",
    "french": """le la les un une des du de et ou mais si que dans sur pour par avec en au aux ce
        cette ces je nous vous il elle ils elles on se est sont etait ont ne pas notre est-ce""",
    "spanish": """el la los las un una unos unas y o pero si de del en a al por para con se su sus
        es son era fue fueron ha han no lo le este esta estos estas nuestro nuestra hay""",
}

# Forms that no stemmer can trace, unless they are as often other words (left, saw, bit).
_IRREGULAR = """become:became begin:began,begun break:broke,broken bring:brought build:built
    buy:bought catch:caught child:children choose:chose,chosen come:came draw:drew,drawn
    drive:drove,driven eat:ate,eaten fall:fell,fallen feel:felt find:found fly:flew,flown
    forbid:forbade,forbidden forget:forgot,forgotten freeze:froze,frozen get:got,gotten
    give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held
    index:indices keep:kept know:knew,known learn:learnt lose:lost make:made mean:meant meet:met
    override:overrode,overridden overwrite:overwrote,overwritten pay:paid rebuild:rebuilt
    rewrite:rewrote,rewritten run:ran say:said see:seen sell:sold send:sent show:shown sleep:slept
    speak:spoke,spoken spend:spent steal:stole,stolen take:took,taken teach:taught tell:told
    think:thought throw:threw,thrown understand:understood win:won write:wrote,written"""

_BASE_FORMS = {
    form: base
    for base, forms in (item.split(":") for item in _IRREGULAR.split())
    for form in forms.split(",")
}
QUESTION_WORDS = frozenset(" ".join(_QUESTION_WORDS.values()).split())
_ALSO_ENGLISH = {"was", "comment", "que", "wen"}  # foreign question words that prove nothing
STOP_WORDS = {
    language: frozenset(f"{words} {_QUESTION_WORDS[language]}".split())
    for language, words in _OTHER_WORDS.items()
}

# Words that any question or request may use, whatever it is about. The index keeps them.
_FILLER_WORDS = """use work need want get make let please like know tell explain describe mean
    happen way thing anything something everything code codebase implement support currently"""

_stemmers = threading.local()


def keywords(text: str) -> list[str]:
    """List the folded words and their parts in order, without English stop words."""
    words: list[str] = []
    for compound in compounds(text):
        if UNSPACED_RUN.match(compound):
            words.extend(pairs_of(compound) or [compound])
        elif fold(compound) not in STOP_WORDS["english"]:
            for atom in atoms_of(compound):
                words.extend((fold(atom), *parts_of(atom)))
    return [word for word in words if word not in STOP_WORDS["english"]]


def stems(text: str) -> list[str]:
    """List the stem of each of the text's keywords."""
    return [stem(word) for word in keywords(text)]


def subject_words(request: str, ignored: str = "") -> list[str]:
    """List the keywords that say what a question or a task is about, one for each stem.

    Filler, and the words of `ignored`, are left out unless there is nothing else.
    """
    stop_words = STOP_WORDS[language_of(ATOM.findall(fold(request)))]
    by_stem: dict[str, str] = {}
    for word in keywords(request):
        if word not in stop_words:
            by_stem.setdefault(stem(word), word)
    filler = set(stems(f"{_FILLER_WORDS} {ignored}"))
    return [word for term, word in by_stem.items() if term not in filler] or [*by_stem.values()]


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def fold(text: str) -> str:
    """Remove case and accents."""
    return text.lower() if text.isascii() else _unaccented(_unaccented(text).casefold())


def stem(word: str, language: str = "english") -> str:
    """Return the Snowball stem of a folded word. One with digits or signs is its own stem."""
    if len(word) <= 2 or not word.isalpha():
        return word[:LONGEST_WORD]
    if language == "english":
        word = _BASE_FORMS.get(word, word)
    # A stemmer must not be shared between threads.
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer.Stemmer(language, 0))
    return str(getattr(_stemmers, language).stemWord(word[:LONGEST_WORD]))


def starts_for(terms: Collection[str]) -> set[str]:
    """List beginnings, one of which every folded word with one of these English stems has."""
    irregular = (form for form, term in _irregular_terms().items() if term in terms)
    return {*irregular, *(term[:-2] or term[:1] for term in terms)}  # `sensibility`: `sensibl`


@cache
def _irregular_terms() -> dict[str, str]:
    return {form: stem(form) for form in _BASE_FORMS}


def compounds(text: str) -> list[str]:
    """Split text into compounds. They lose accents but keep case, which `parts_of` needs."""
    text = _unaccented(text)
    text = _POSSESSIVE.sub("", text) if "'" in text else text
    return _ASCII_COMPOUND.findall(text) if text.isascii() else re.findall(_COMPOUND, text)


def parts_of(atom: str) -> list[str]:
    """Split `getUserById` or `utf8` into folded parts. A plain word or a hash has none."""
    parts = [atom] if atom.islower() else _CAMEL_PART.findall(atom)
    if len(parts) > _MAX_PARTS:
        return []
    words: list[str] = []
    for word in map(fold, parts):
        numbered = _NAME_AND_NUMBER.fullmatch(word)
        words.extend(numbered.groups() if numbered else [word])
    return words if len(words) > 1 else []


def atoms_of(compound: str) -> list[str]:
    """Split at punctuation. `v20.11` loses its `v`, so a version is found however it is written."""
    atoms: list[str] = ATOM.findall(compound)
    if len(atoms) > 1 and atoms[0][0] in "vV" and atoms[0][1:].isdigit():
        atoms[0] = atoms[0][1:]
    return atoms


def pairs_of(run: str) -> list[str]:
    """List the overlapping pairs of characters in a run of an unspaced script."""
    return [run[at : at + 2] for at in range(len(run) - 1)]


def language_of(words: Sequence[str]) -> str:
    """Guess the language: English, unless two stop words or an opening question word differ."""
    opening = [word for word in words[:1] if word in QUESTION_WORDS - _ALSO_ENGLISH]
    voters = [*words, *opening] if len(words) > 2 else words
    votes = {name: sum(word in stops for word in voters) for name, stops in STOP_WORDS.items()}
    best = max(votes, key=lambda name: votes[name])
    return best if votes[best] >= 2 else "english"

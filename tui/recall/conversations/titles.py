"""Giving a conversation a title that a person would know it by."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from recall.model.secrets import masked_line
from recall.model.text import shorten
from recall.text import cues
from recall.text.sentences import split_sentences
from recall.text.terms import STOP_WORDS

_MAX_TITLE = 80
_TEXT_READ = 3_000
_ENOUGH_WORDS = 2
_MAIN_BRANCHES = ("", "HEAD", "main", "master", "trunk", "develop")

# A plan, an issue or a hand-off that was handed over, with at most a lead-in before its heading.
_DOCUMENT = re.compile(r"\s*(?:[^\n]{1,60}:\s*\n)?\s*#{1,2} +(.+)")
_KIND_OF_DOCUMENT = re.compile(
    r"^(?:(?:implementation )?plan|hand-off) ?[:–—-] *|[ :–—-]+(?:implementation )?plan$", re.I
)
_OPENING = re.compile(
    r"""(?: [^\w`"'/.@#(<\[]+ | \d{1,2}[.)]\s
          | (?: hi|hey|hello|ok|okay|so|now|right\ now|well|and|also|please|q|question|great|cool
              | thanks|(?:can|could|would|will)\ (?:you|we)|let['’]?s|i\ think|we\ should
              | i(?:'d|\ would)\ like(?:\ you|\ us)?\ to|help\ me(?:\ to)?|help(?=!)
              | (?:i|we)(?:\ do)?\ (?:want|need)(?:\ you)?\ to
            )(?![\w'’-])
        )*""",
    re.IGNORECASE | re.VERBOSE,
)
_ROLE = re.compile(r"(?:you are|you're|act as) an? ", re.IGNORECASE)
_NUMBERED_PAGE = re.compile(r"(?:PR )?https?://\S+/(pull|issues|merge_requests)/(\d+)\S*")
_ADDRESS = re.compile(r"https?://(?:www\.)?([^\s/]+)([^\s?#]*)\S*")
_LONG_PATH = re.compile(r"(?<![\w/])@?[~.]*(?:/[\w.@-]+){2,}/([\w.@-]+)")
_CLAUSE_END = re.compile(r"[;,] | [-–—] | \(| (?:because|since|so that) |[，；]")
# Words that fit any conversation about code, and so tell none from another.
_ANY_TASK = """address again branch change changes check code comment comments commit conflict
    conflicts currently error errors failing failure failures feedback fix following get getting go
    got help issue issues let lint local look make merge need open pr please problem push respond
    review run running start take tell test tests think together try understand unit use using want
    way work working"""
_SAYS_NOTHING = STOP_WORDS["english"] | frozenset(_ANY_TASK.split())


def title_of(given: str, requests: Sequence[str], reply: str, branch: str) -> str:
    """Choose a title from the agent's own, the person's first messages and the first reply."""
    if given.strip():
        return masked_line(given, _MAX_TITLE)
    branch = "" if branch in _MAIN_BRANCHES else masked_line(branch, 200)
    requests = requests[false_starts(requests) :]
    asked = [title for text in requests if not cues.is_small_talk(text) and (title := _gist(text))]
    title = asked[0] if asked else _gist(reply) or next(map(_gist, requests), "")
    is_telling, title = _is_telling(title), title.replace("`", "")
    if not is_telling:
        # "Review this branch" was asked a hundred times. What it was about tells them apart.
        if branch:
            name = shorten(branch.rpartition("/")[2], _MAX_TITLE // 2)
            return f"{shorten(title, _MAX_TITLE - len(name) - 3)} ({name})" if title else branch
        more = next(filter(_is_telling, [*asked[1:], _gist(reply)]), "")
        title = " · ".join(filter(None, (title, more.replace("`", ""))))
    return _fitted(title)


def false_starts(requests: Sequence[str]) -> int:
    """Count the first messages that were sent too early, and then again with more."""
    repeats = (later.startswith(f"{text} ") for text, later in pairwise(requests))
    return sum(takewhile(bool, repeats))


def heading_of(text: str) -> str:
    """Return the masked heading of a message that is a document, such as a plan, if it is one."""
    found = _DOCUMENT.match("\n".join(cues.masked_lines(text[:_TEXT_READ])))
    heading = _KIND_OF_DOCUMENT.sub("", masked_line(found[1], 200)) if found else ""
    return heading if " " in heading else ""  # one word, such as "Context", names only a section


def _gist(text: str) -> str:
    """Take a message's first sentences, up to one that says what it is about."""
    if heading := heading_of(text):
        return heading
    taken = ""
    for sentence in _sentences(text[:_TEXT_READ]):
        taken = f"{taken} {sentence}".strip()
        if len(taken) > _MAX_TITLE or (_is_telling(taken) and _is_whole(sentence, taken)):
            break
        taken += "" if taken[-1] in ".!?:,。！？：" else ":"
    taken = taken.rstrip(".!:,。！： ")
    return taken[:1].upper() + taken[1:] if re.match(r"[a-z']+(?:[:, ]|$)", taken) else taken


def _is_whole(sentence: str, taken: str) -> bool:
    """Tell a statement from a label or a lead-in, which needs what follows."""
    if sentence.endswith((":", "：")):
        return len(taken) > _MAX_TITLE // 2
    return len(taken) > 20 or sentence[-1] in ".!?。！？"


def _sentences(text: str) -> Iterator[str]:
    lines = list(cues.prose_lines(text)) or cues.masked_lines(text)
    for line in lines[:12]:
        line = _NUMBERED_PAGE.sub(_page_name, masked_line(line, 600).replace("**", ""))
        line = _LONG_PATH.sub(r"\1", _ADDRESS.sub(_address_name, line))
        for sentence in split_sentences(line.lstrip("# ")):
            if not _ROLE.match(sentence) and (rest := _OPENING.sub("", sentence, count=1)):
                asks_for_work = re.match(r"\W*(?:\w+, )?(?:can|could|would) ", sentence, re.I)
                yield re.sub(r"\?$", ".", rest) if asks_for_work else rest


def _address_name(found: re.Match[str]) -> str:
    """Name a page by the words that end its address, else by its host."""
    slug = found[2].rstrip("/").rpartition("/")[2]
    return slug.replace("-", " ") if re.fullmatch(r"[a-z]+(?:-[a-z\d]+){2,}", slug) else found[1]


def _page_name(found: re.Match[str]) -> str:
    return f"{'issue' if found[1] == 'issues' else 'PR'} #{found[2]}"


def _is_telling(title: str) -> bool:
    """Tell whether a title has words of its own. A number or a name from the code is enough."""
    rest = re.sub(r"^/\S+", "", title)
    if re.search(r"\d|`|[a-z][A-Z_]|\w\.\w|[\u3040-\u9fff]{4}", rest):
        return True
    words = set(re.findall(r"[^\W\d]{2,}", rest.lower())) - _SAYS_NOTHING
    return len(words) >= _ENOUGH_WORDS


def _fitted(title: str) -> str:
    """Cut a long title after the last clause that fits, if that keeps most of it."""
    if len(title) <= _MAX_TITLE:
        return title
    ends = [end.start() for end in _CLAUSE_END.finditer(title, _MAX_TITLE * 2 // 3, _MAX_TITLE + 2)]
    return title[: ends[-1]] if ends else shorten(title, _MAX_TITLE)

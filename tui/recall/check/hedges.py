"""Detecting examples, plans and history, which are not checked against the code.

"Sessions are in src/cache.py" claims that the file exists. "Sessions were in src/cache.py" and
"e.g. src/cache.py" do not: there the name is *hedged*.

The patterns run on lower-case text in which each character of a file's or symbol's name is `§`.
"""

import re
from dataclasses import dataclass, field

from recall.check.known_packages import RIVAL_LIBRARIES
from recall.text.sentences import split_sentences

MAX_SENTENCE = 1_000
# Includes a link's text, which names something at that address and not in this project.
_URL = re.compile(r"(?:\[[^\[\]]*\]\()?(?:\b[a-z][a-z+]{1,9}://|\bwww\.|\bgit@)[^\s)>`]*")
_NAME = re.compile(
    r"`[^`]+`|(?<![\w/.-])(?!e\.g\b|i\.e\b)"
    r"(?:[\w.@~-]*/[\w/.@\[\]-]*[\w/]|\w[\w-]*(?:\.[A-Za-z]\w*)+|\w+_\w+|[A-Z]?[a-z]+[A-Z]\w*)",
    re.ASCII,
)
_CLAUSE_END = re.compile(
    r"(?P<apart>[;；]| [—–] | -- |,? but |, (?=(?:and |so )?(?:use|see|call|run|now|we now)\b)"
    r"|, (?=\w+ed (?:in|by) §))"
    r"| (?=(?:because|so that|when|whenever|once(?! did| was| \w+ed)|after|which|so|where|if"
    r"|unless)\b)"
)
_BRACKETED_OR_STRUCK = re.compile(r"(?<![^ ])\([^()]*\)|~~.+?~~")
_FORBIDS = re.compile(r"not|never|avoid|\w+n't|不")
_Span = tuple[int, int]


def _keywords(words: str, unbounded: str = "") -> re.Pattern[str]:
    """Match whole `words`, or `unbounded` for what opens with a sign or an unspaced script."""
    # The lookahead spares trying every word again at the end of each word of the text.
    return re.compile(rf"\b(?=\w)(?:{words})(?![\w-])" + (f"|{unbounded}" if unbounded else ""))


_REMOVAL_VERBS = (
    "removed|deleted|dropped|renamed|moved|replaced|retired|migrated|merged|split|inlined|folded"
    "|superseded|deprecated|abandoned|scrapped|killed|axed|nuked|ditched|purged|reverted|swapped"
    "|switched|uninstalled|eliminated|discontinued|decommissioned|sunset|consolidated|extracted"
    "|relocated|rewritten|rewrote|upgraded|downgraded|bumped|ported|absorbed|archived|rejected"
)
_NOT_A_SUBJECT = (
    r"are|be|been|get|have|a|an|the|one|every|each|all|any|our|own|of|for|with|in|on|to|from|by"
    r"|and|or|not|never|only|then|also|use|\w+ly|\w+ing|\w+ed"
)
# "Expired rows are deleted by §" tells what the code does, not what became of it.
_ROUTINE_PASSIVE = re.compile(
    rf"^[^§]*?\b(?:is|are|gets?|be) (?:\w+ly |then |also |never )?({_REMOVAL_VERBS})\b"
)
_REMOVAL = _keywords(
    rf"(?<!soft-)(?<!hard-)(?:{_REMOVAL_VERBS})"
    r"|gone|no longer|no more|any ?more|obsolete|defunct|dead code|unused|outdated"
    r"|removal|any longer|goodbye|farewell|rip(?= §|\))|rm(?= §)"
    r"|(?:is|are) (?:wrong|out of date)"
    r"|(?:ripped|tore|torn|took|taken|phased|threw|thrown|pulled|cut) (?:\S+ ){0,2}(?:out|away)"
    r"|got rid|went away|gave way|gave up|stopped|became|(?:not|n't|never) exists?|\w+n't exist"
    r"|(?:is|are) (?:missing|history)|(?:is|are) now (?:called|named|§+)|in favou?r of"
    r"|entfernt|gelöscht|supprimée?s?|eliminad[oa]s?|removid[oa]s?",
    "删除|删掉|移除|废弃|弃用|不再|重命名|迁移|改为|替换|削除|廃止|삭제|удал[её]н"
    "|§ ?(?:->|→|=>) ?§",
)
_PAST = _keywords(
    r"was|were|had|did|wasn't|weren't|didn't|(?<!is )(?<!are )(?<!be )used to|formerly|previously"
    r"|originally|initially|historically|back (?:then|when|in)|at (?:first|the time|one point)"
    r"|ago|last (?:year|month|week|sprint|quarter|spring|summer|autumn|fall|winter)|yesterday"
    r"|(?:in|until|before|during) (?:19|20)\d\d|(?:before|until|prior to) (?:the|v?\d\S*) ?"
    r"(?:rewrite|migration|refactor\w*|upgrade|move|switch)|(?:before|until|prior to) v\d\S*"
    r"|(?:we|i|it|they|once) (?:once )?(?:used|ran|kept|tried|evaluated|considered|started)"
    r"|lived|caused|broke|crashed|leaked|went|came|took|gave|grew|fell|felt|won(?!')|turned out"
    r"|proved|seemed|kept \w+ing|root cause|lessons? from"
    r"|git (?:log|blame|show)|older history",
    "以前|曾经|原来|之前",
)
# A past verb between its subject and its object, unlike the participles in "is signed twice",
# "handles signed links", "Use shared helpers" and "§, used by the jobs".
_PAST_VERB = re.compile(
    rf"(?:§|^\W*(?:we|i|it|they|this|{'|'.join(RIVAL_LIBRARIES)})"
    rf"|\w +(?!(?:{_NOT_A_SUBJECT}) )\w*[^\Ws])"
    r" +(?!\w*eed|embed|shared|chose|decided|adopted|picked|agreed|standardi)"
    r"(?:\w{2,}ed|held|ran|lost|beat|got|made)"
    r" (?!(?:by|in|into|with|via|on|at|from|under|for|as|to|through|and|or|using|once|here)\b)"
)
# A line of a work log, unless it goes on in the present: "Fixed delays are set in §". What was
# added is taken to be there still, unless the line has a date.
_WORK_LOG = re.compile(
    r"^\W*(?:[\d-]{8,10}\W+(?:we |i )?\w+ed|(?:[\d-]{8,10}\W+)?(?:(?:we|i)(?: have|'ve)? )?"
    r"(?:fixed|updated|refactored|changed|patched|wrote|edited|debugged|cleaned"
    r"|reviewed|tried|investigated|finished|completed|shipped|landed|released))\b"
    r"(?! (?:by|in|at|with|via|from)\b)(?!.*\b(?:is|are|lives?|uses?)\b)"
)
_PLANNED = _keywords(
    r"(?<!§ )will(?! (?:throw|raise|fail|crash|panic|reject|refuse))"
    r"|will (?:be|hold|contain|replace|house|live|go|take|get|come)|\w+'ll|shall"
    r"|going to|planned|planning|plans? (?:to|is|for)|to-?do|tbd|propos\w+|intend\w*|someday"
    r"|suggest(?:ed|ion)|(?:go|going|went) back to"
    r"|consider(?:ing)?|evaluat(?:e|ing)|thinking|maybe|perhaps|might|could|would|soon"
    r"|(?<!fixed )(?<!solved )(?<!tested )yet"
    r"|eventually|upcoming|future|next (?:step|sprint|quarter|week|month|year|up)s?|wants? to"
    r"|to be (?:\w+ed|written|built)|hop(?:e|ing) to|should (?:we|become)|we (?:should|may)"
    r"|(?:need|have|has|needs) to (?:be )?(?:add|creat|writ|build|mov|upgrad|migrat)\w*|roadmap"
    r"|(?:plan|idea|goal)(?=:)|bring back|blocked (?:on|by)"
    r"|(?:migrat|mov|upgrad|switch)(?:e|ing)? (?:\S+ )?(?:to|from|off|away)",
    "计划|打算|将来|待办|考虑|予定",
)
_OTHER_PROJECT = _keywords(
    r"(?:other|another|separate|sibling|their|its own|different) (?:\w+ )?"
    r"(?:repos?|repository|projects?|teams?|codebase|services?|apps?)"
    r"|(?:in|from|of|to) (?:the )?(?!this |our |the |git |main )\S+ (?:repo|repository)"
    r"|upstream|third-party|their (?:code|sdk|§+|side)"
    r"|competitors?|(?:customer|vendor|partner)(?:'s|s')"
    r"|on the (?:server|host|box|vm)"
    r"|(?:on|in) (?:the )?(?:\S+ )?(?:branch|fork)(?! of)|(?:only )?on §+ (?:only|branch)"
    r"|your (?:own|app|project|application|code)"
    r"|(?:is|as|just|only) (?:an? )?(?:example|placeholder|illustration)|hypothetical|made-up",
    r"\b(?<!the)(?<!our)(?<!this) repo(?='s|:| has| uses| keeps)",
)
# These hedge only what follows them: in "use §, not §" the first name is a claim.
_HEDGES_THE_REST = _keywords(
    r"e\.g|eg|for (?:example|instance)|examples?|such as|like|say|suppose|imagine|sample"
    r"|ignore|disregard|free of|away from|clear of|whether|either|also works?|compatible with"
    r"|instead of|rather than|unlike|versus|vs"
    # A ban on changing or misusing something takes for granted that it is there.
    r"|(?:not|never|cannot|\w+n't)(?! (?:ever )?(?:hand-)?(?:edit|modify|touch|change|bypass|skip"
    r"|forget)| \w+ the [\w ]+ (?:in|of) §| call §+ (?:outside|without|before|after|twice))"
    r"|nor|neither|avoid|stop|ban(?:ned)?|replaces|supersedes|similar to|inspired by"
    r"|(?:old|former|legacy|previous|original|new|removes?|deletes?|drops?|rename|replace|create|add"
    r"|write|introduce|restore|creates|generates|writes|emits|produces|outputs|scaffolds|try)"
    r"(?= (?:an? |the |to )?(?:new )?(?:\w+ )?(?<! in )(?<! to )(?<! via )§)"
    r"|(?:writes|written|saved|emitted|generated|output) (?:\w+ )?(?:to|into|as)",
    "例如|比如|不要|不用|禁止|例えば",
)
# These hedge only to the end of their phrase: "rows without an id are in §".
_HEDGED_PHRASE = re.compile(
    r"\b(?:no|than|without|over(?! (?:an?|the) ))\b(?![\w-]).*?(?=, | (?:is|are|go|goes) |$)"
    r"|\b(?:if|unless)\b[^,]*"
)
# "Redux is not used here."
_DENIED = _keywords(
    r"(?:is|are)(?: not|n't) (?:\w+ )?(?:used|allowed|installed|needed|supported|part|there|here|in"
    r"|an? (?:option|dependency))|(?:is|are) (?:banned|forbidden|overkill|optional|too \w+)"
)
# A standing decision, though told in the past tense: what follows is a claim again.
_CHOSEN = re.compile(r"\b(?:switched|migrated|moved|upgraded)\b(?: from \S+(?: \S+)?)? to |\bnow ")
_REFERS_BACK = re.compile(
    r"^\W*(?:(?:but|and|though|although|however|update|edit|note|since|now|later)\W+)*"
    r"(?:it|its|this|that|these|those|they|both|all|which|the (?:file|module|folder|script|function"
    r"|class|helper|target|command|library|package|dependency))\b"
    r"|\b(?:it|them|that|this|both)\b(?: \w+){0,4}\W*$"
)

# A heading, topic or lead-in under which nothing is a claim.
_HEDGING_HEADING = re.compile(
    r"^\W*(?:to-?dos?|next(?: steps?| up)?|roadmap|plans?|ideas?|backlog|wishlist|drafts?|history"
    r"|done|completed|pending|before|old|options|rfc)\W*(?:$|[:(—–-] )"
    r"|^\W*(?:planned|future|upcoming|propos\w+|removed|dropped|retired|deprecated|rejected|former"
    r"|recent(?:ly)? (?:change|complet)\w*|what's (?:left|next)|migrat\w+ (?:from|off|guide|notes)"
    r"|why (?:not|we (?:left|dropped|removed))|v?\d+\.\d+\.\d+)\b"
    r"|\b(?:change ?log|release notes|examples?|alternatives|post-?mortem|retrospective"
    r"|(?:incident|outage)(?! (?:runbook|playbook|response))"
    r"|considered|removal|removed|(?:files|things) to (?:create|add))\b"
    r"|计划|待办|示例|已完成"
)
# "Deleted accounts" is a state of the product's data, and tells of no change to its code.
_ABOUT_DATA = re.compile(
    rf"(?:{_REMOVAL_VERBS}) (?:users|accounts|customers|orders|carts|payments|invoices|products"
    r"|rows|records|posts|messages|e-?mails|requests|uploads|sessions)\W*"
)
# The part of a decision record that tells how things stood before it.
_BACKGROUND = re.compile(r"^\W*(?:context|background|problem|motivation|pros and cons)\b")


@dataclass(slots=True)
class EntrySentence:
    """A sentence or shell line of an entry, with the spans of it that claim nothing.

    Spans in `hedged` are not checked. Those also in `removed` say that what they name is gone.
    `is_current` is false for a plan, an example or the past, but not for a mere prohibition.
    """

    text: str
    is_shell: bool = False
    in_details: bool = False
    is_current: bool = True
    hedged: list[_Span] = field(default_factory=list)
    removed: list[_Span] = field(default_factory=list)
    lines: list[tuple[int, int, str]] = field(default_factory=list)  # offset, index and text

    def is_claim_at(self, offset: int) -> bool:
        return not any(start <= offset < end for start, end in self.hedged)

    def says_removed(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in self.removed)

    def hedge(self, start: int, end: int, *, removed: bool = False, forbids: bool = False) -> None:
        """Mark a span as no claim. `forbids` says that it is a prohibition, which is current."""
        self.hedged.append((start, end))
        self.is_current &= start > 0 or forbids
        if removed:
            self.removed.append((start, end))


def mark_hedges(sentence: EntrySentence, previous: EntrySentence | None) -> None:
    """Mark the hedged spans of a sentence. "It was removed" also hedges the `previous` one."""
    text = sentence.text
    for url in _URL.finditer(text):
        sentence.hedge(*url.span())
    words = _mask_names(_URL.sub(lambda url: "_" * len(url[0]), text))
    if text.endswith(("?", "？")):
        sentence.hedge(0, len(text))
    for aside in _BRACKETED_OR_STRUCK.finditer(words):
        start, end = aside.span()
        if aside[0].startswith("~"):
            sentence.hedge(start, end, removed=True)
        elif _mark_clause(sentence, aside[0], start) and _refers_back(aside[0]):
            sentence.hedge(0, start, removed=True)
        words = words[:start] + " " * (end - start) + words[end:]
    start, inherited = 0, False
    for boundary in [*_CLAUSE_END.finditer(words), None]:
        clause = words[start : boundary.start() if boundary else None]
        if inherited:
            sentence.hedge(start, start + len(clause))
        if _mark_clause(sentence, clause, start) and _refers_back(clause):
            if start:
                sentence.hedge(0, start, removed=True)
            elif previous:
                previous.hedge(0, len(previous.text), removed=True)
        if boundary:
            goes_on = not boundary["apart"] or (
                boundary[0] == ";" and ": " in words[: boundary.start()]
            )
            inherited = goes_on and not sentence.is_claim_at(boundary.start() - 1)
            start = boundary.end()


def _mark_clause(sentence: EntrySentence, words: str, start: int) -> bool:
    """Hedge what a clause does not claim. Return whether none of it is about the present."""
    end = start + len(words)
    if cue := _HEDGES_THE_REST.search(words):
        sentence.hedge(start + cue.start(), end, forbids=bool(_FORBIDS.match(cue[0])))
    for phrase in _HEDGED_PHRASE.finditer(words):
        sentence.hedge(start + phrase.start(), start + phrase.end(), forbids=phrase[0][:2] == "no")
    if not _is_not_current(words):
        return False
    chosen = _CHOSEN.search(words)
    if chosen and not _is_not_current(words[chosen.end() :]) and not _PLANNED.search(words):
        end = start + chosen.end()
    denied = bool(_DENIED.search(words))
    sentence.hedge(start, end, removed=bool(_removal_cue(words)), forbids=denied)
    return True


def _refers_back(words: str) -> bool:
    """Tell whether a clause, like "It was removed" or "(planned)", is about the name before it."""
    cue = _removal_cue(words) or _PLANNED.search(words) or _OTHER_PROJECT.search(words)
    if not cue or "§" in words[: cue.start()] or words[cue.end() :].startswith(" from §"):
        return False
    terse = len(words[: cue.start()].split()) <= 2 and len(words.split()) <= 8
    return terse or bool(_REFERS_BACK.search(words))


def is_hedging_heading(heading: str, decision: bool) -> bool:
    """Tell whether nothing under a heading, such as "Roadmap", is a claim."""
    words = _mask_names(heading[:MAX_SENTENCE])
    if _ABOUT_DATA.fullmatch(words):
        return False
    background = decision and _BACKGROUND.search(words)
    # A decision's title tells of a change, and its text of the outcome.
    return bool(
        _HEDGING_HEADING.search(words) or background or (not decision and _removal_cue(words))
    )


def is_hedging_lead_in(lead_in: str, decision: bool) -> bool:
    """Tell whether nothing in the list after a lead-in, such as "We removed:", is a claim."""
    words = _mask_names(split_sentences(lead_in)[-1][-MAX_SENTENCE:])
    is_hedged = _is_not_current(words) or bool(_HEDGES_THE_REST.search(words))
    return is_hedged or is_hedging_heading(lead_in, decision)


def _is_not_current(words: str) -> bool:
    patterns = (_PAST, _PAST_VERB, _WORK_LOG, _PLANNED, _OTHER_PROJECT, _DENIED)
    return any(pattern.search(words) for pattern in patterns) or bool(_removal_cue(words))


def _removal_cue(words: str) -> re.Match[str] | None:
    found = _REMOVAL.search(words)
    passive = found and _ROUTINE_PASSIVE.match(words)
    is_routine = found and passive and passive.start(1) == found.start()
    return None if is_routine and not _REFERS_BACK.match(words) else found


def _mask_names(text: str) -> str:
    """Lower the case and turn names into `§`, so that `src/old.py` is no cue. Offsets stay."""
    text = _NAME.sub(lambda name: "§" * len(name[0]), text).replace("’", "'")
    lower = text.lower()
    return lower if len(lower) == len(text) else text

"""Detecting examples, plans and history, which are not checked against the code.

"Sessions are in src/cache.py" claims that the file exists. "Sessions were in src/cache.py" and
"e.g. src/cache.py" do not: there the name is *hedged*.

A cue that often means something else, such as "new" or "will", leaves the name only *doubted*.

The patterns run on lower-case text in which each character of a file's or symbol's name is `§`.
"""

import re
from enum import IntEnum

from recall.check.known_packages import RIVAL_LIBRARIES
from recall.check.sentence import EntrySentence, Style
from recall.text.sentences import split_sentences

MAX_SENTENCE = 1_000
# Includes a link's text, which names something at that address and not in this project.
_URL = re.compile(r"(?:\[[^\[\]]*\]\()?(?:\b[a-z][a-z+]{1,9}://|\bwww\.|\bgit@)[^\s)>`]*")
_NAME = re.compile(
    r"`[^`]+`|(?<![\w/.-])(?!e\.g\b|i\.e\b)"
    r"(?:[\w.@~-]*/[\w/.@\[\]-]*[\w/]|\w[\w-]*(?:\.[A-Za-z]\w*)+|\w+_\w+|[A-Z]?[a-z]+[A-Z]\w*"
    r"|[A-Z]{3,}[a-z]{2}\w*)",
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
    "删除|删掉|移除|废弃|弃用|不再|重命名|迁移|改为|替换|削除|廃止|삭제|제거|удал[её]н"
    # One arrow is a replacement, and a chain of them is a flow.
    "|^[^→>]*§ ?(?:->|→|=>) ?§(?!.*(?:->|→|=>))",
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
    "以前|曾经|原来|之前|旧的?(?:结构|版|方案)|従来|기존|이전",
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
# A line of a work log, unless it goes on in the present: "Fixed delays are set in §".
_WORK_LOG = re.compile(
    r"^\W*(?:[\d-]{8,10}\W+(?:we |i )?\w+ed|(?:[\d-]{8,10}\W+|[^*]{1,60}\*\*\W+)?"
    r"(?:(?:we|i)(?: have|'ve)? |successfully )?"
    r"(?:fixed|updated|refactored|changed|patched|wrote|edited|debugged|cleaned|modified|enhanced"
    r"|reviewed|tried|investigated|finished|completed|shipped|landed|released|implemented|created"
    r"|improved|resolved|corrected|introduced|verified|simplified|addressed))\b"
    r"(?! (?:by|in|at|with|via|from|as|using|through)\b|\W*:)(?!.*\b(?:is|are|lives?|uses?)\b)"
    r"|(?:を|に|の)(?:修正|追加|変更|導入|作成|更新|決定)(?:。|$)|(?:した|ました|済み)(?:。|$)|修复了?|新增了"
    r"|했|되었|완료\W*$"
)
_PLANNED = _keywords(
    r"(?<!§ )will(?! (?:throw|raise|fail|crash|panic|reject|refuse))"
    r"|will (?:be|hold|contain|replace|house|live|go|take|get|come)|\w+'ll|shall"
    r"|going to|planned|planning|plans? (?:to|is|for)|to-?do|tbd|propos\w+|intend\w*|someday"
    r"|suggest(?:ed|ion)|(?:go|going|went) back to"
    r"|(?<!before )consider(?:ing)?|evaluat(?:e|ing)|thinking|maybe|perhaps|might|could|would|soon"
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
    r"の\w{0,2}例\W*$|\b(?<!the)(?<!our)(?<!this) repo(?='s|:| has| uses| keeps)",
)
_BEFORE_A_NAME = r"(?= (?:an? |the |to )?(?:new )?(?:\w+ )?(?<! in )(?<! to )(?<! via )§)"
# These hedge only what follows them: in "use §, not §" the first name is a claim.
_HEDGES_THE_REST = _keywords(
    r"e\.g|eg|for (?:example|instance)|examples?(?!/)|such as|like|suppose|imagine"
    r"|ignore|disregard|free of|away from|clear of|also works?|compatible with"
    r"|migration from|instead of|rather than|unlike|versus|vs"
    # A ban on changing or misusing something takes for granted that it is there.
    r"|(?:not|never|cannot|\w+n't)(?! (?:ever )?(?:hand-)?(?:edit|modify|touch|change|bypass|skip"
    r"|forget)| \w+ the [\w ]+ (?:in|of) §| call §+ (?:outside|without|before|after|twice))"
    r"|nor|neither|avoid|stop|ban(?:ned)?|replaces|supersedes|similar to|inspired by"
    r"|(?:old|former|legacy|previous|original|(?:remov|delet)(?:es?|ing)|drops?|rename|replace"
    rf"|create|restore|creates|generates|writes|emits|produces|outputs|scaffolds){_BEFORE_A_NAME}"
    r"|(?:writes|written|saved|emitted|generated|output) (?:\w+ )?(?:to|into|as)",
    "例如|比如|不要|不用|禁止|例えば|旧(?= ?§)",
)
_DOUBTS_THE_REST = _keywords(
    rf"say|sample|whether|either|(?:new|add|write|introduce|try){_BEFORE_A_NAME}"
)
# "DTOs: §, § (with the Dto suffix)" shows how to name things, and not what there is.
_ABOUT_NAMING = _keywords(
    r"(?:suf|pre)fix(?:e[sd])?|naming|(?:noun|verb) phrases?|(?:kebab|snake|camel|pascal)[- ]case"
    r"|(?:recommended|suggested|typical) (?:\w+ )?(?:folders?|layout|structure|names?)",
    "命名|명명",
)
_CASE_STYLE = re.compile(r"(?i)\b(?:\w+_)?(?:snake|camel|pascal|upper)_?case\b")
# These hedge only to the end of their phrase: "rows without an id are in §".
_HEDGED_PHRASE = re.compile(
    r"\b(?:no|than|without|over(?! (?:an?|the) ))\b(?![\w-]).*?(?=, | (?:is|are|go|goes) |$)"
    r"|\b(?:if|unless)\b[^,]*"
)
# "First seen: review 4 — § calls §" tells what was there that day, in whatever tense.
_SIGHTING = re.compile(
    r"\W*(?:(?:first|last) (?:seen|found|noticed)|observed|spotted)\b[^:§]{0,30}:"
)
_IF_THERE = re.compile(r"\b(?:if|when) (?:\S+ ){0,3}(?:exists?|present|available)\b")
# "Redux is not used here."
_DENIED = _keywords(
    r"(?:is|are)(?: not|n't) (?:\w+ )?(?:used|allowed|installed|needed|supported|part|there|here|in"
    r"|an? (?:option|dependency))|(?:is|are) (?:banned|forbidden|overkill|optional|too \w+)",
    # Japanese and Korean negate at the end of the sentence.
    r"(?:ない(?:でください|こと)?|ません|禁止|않는다|않습니다|마세요|금지)\W*$",
)
# A standing decision, though told in the past tense: what follows is a claim again.
_CHOSEN = re.compile(r"\b(?:switched|migrated|moved|upgraded)\b(?: from \S+(?: \S+)?)? to |\bnow ")
_STILL_TO_DO = re.compile(r"\b(?:needs? to|should|must|could|can) be\b")
_REFERS_BACK = re.compile(
    r"^\W*(?:(?:but|and|though|although|however|update|edit|note|since|now|later)\W+)*"
    r"(?:it|its|this|that|these|those|they|both|all|which|the (?:file|module|folder|script|function"
    r"|class|helper|target|command|library|package|dependency))\b"
    r"|\b(?:it|them|that|this|both)\b(?: \w+){0,4}\W*$"
)

# A heading, topic or lead-in under which nothing is a claim.
_HEDGING_HEADING = re.compile(
    r"^\W*(?:to-?dos?|next(?: steps?| up)?|roadmap|plans?|ideas?|backlog|wishlist|drafts?|history"
    r"|pending|before|old|rfc)\W*(?:$|[:(—–-] )"
    r"|^\W*(?:planned|future|upcoming|propos\w+|removed|dropped|retired|deprecated|rejected|former"
    r"|(?:forbidden|banned|prohibited)(?! to)|what's (?:left|next)"
    r"|migrat\w+ (?:from|off|guide|notes)"
    r"|why (?:not|we (?:left|dropped|removed))|v?\d+\.\d+\.\d+)\b"
    r"|\b(?:change ?log|release notes|examples?|alternatives|post-?mortem|retrospective"
    r"|(?:incident|outage)(?! (?:runbook|playbook|response))"
    r"|considered|removal|removed|(?:files|things) to (?:create|add))\b"
    r"|计划|待办|示例|背景|今後|予定|次のステップ|계획|예시|예정"
)
_DOUBTING_HEADING = re.compile(
    r"^\W*options\W*(?:$|[:(—–-] )|\b(?:naming|milestones?)\b|里程碑|マイルストーン"
)
_RECORD_HEADING = re.compile(
    r"^\W*(?:done|completed?|fixed|resolved|applied \w+|\w+ applied)\W*(?:$|[:(—–-] |\()"
    r"|\b(?:recent(?:ly)?|latest|last|previous|past|key) (?:\w+ )?(?:change|complet|update|fix|work"
    r"|session|accomplish|achievement|development|improvement|addition)\w*"
    r"|\b(?:completed|accomplishments|changes made|files? (?:changed|modified|created|updated)"
    r"|(?:changed|modified|created|updated|new) files|20\d\d[-/.][01]?\d[-/.][0-3]?\d"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* (?:\d\d?,? )?20\d\d)\b"
    r"|已完成|完了|最近の|変更履歴|최근|완료"
)
# "§ runs the jobs" and "Jobs are in §" hold today, even in a list of what was done.
_IN_THE_PRESENT = re.compile(
    r"^\W*(?:the )?§+\W* (?:\w+ )?(?:is|are|\w+[^\Wsu]s) (?!with|for|in |to |and |of )\S"
    r"|\b(?:is|are|lives?) (?:\w+ed )?(?:in|at|under|by) §|\bsee §"
)
# A remark beside a command or in a tree: "old.py  # removed", "jobs/  (planned)".
_CODE_REMARK = re.compile(
    r"(?:[#(←]|//|<-).*\b(?:removed|deleted|planned|future|todo|to be|optional|examples?|e\.g"
    r"|generated|created|(?:git)?ignored|if \w+|wrong|bad|not|never|empty)\b"
    r"|[(（]空|❌|^(?:git )?(?:rm|mv|mkdir|touch) "
)
# "Deleted accounts" is a state of the product's data, and tells of no change to its code.
_ABOUT_DATA = re.compile(
    rf"(?:{_REMOVAL_VERBS}) (?:users|accounts|customers|orders|carts|payments|invoices|products"
    r"|rows|records|posts|messages|e-?mails|requests|uploads|sessions)\W*"
)
# The part of a decision record that tells how things stood before it.
_BACKGROUND = re.compile(r"^\W*(?:context|background|problem|motivation|pros and cons)\b")


class Frame(IntEnum):
    """What a heading or a lead-in makes of the text under it. The highest prevails."""

    PRESENT = 0
    DOUBTED = 1
    RECORD = 2  # of work done, in which only a sentence in the present tense is a claim
    HEDGED = 3


def mark_hedges(sentence: EntrySentence, previous: EntrySentence | None) -> None:
    """Mark the hedged spans of a sentence. "It was removed" also hedges the `previous` one."""
    text = sentence.text
    for url in _URL.finditer(text):
        sentence.hedge(*url.span())
    if sentence.style in (Style.SHELL, Style.TREE):
        if _CODE_REMARK.search(_mask_names(text)) or _CASE_STYLE.search(text):
            sentence.hedge(0, len(text))
        return
    words = _mask_names(_URL.sub(lambda url: "_" * len(url[0]), text))
    if text.endswith(("?", "？")) or _IF_THERE.search(words) or _SIGHTING.match(words):
        sentence.hedge(0, len(text))
    elif (
        words.lstrip("* ")[:1] in ("❌", "🚫")
        or _ABOUT_NAMING.search(words)
        or _CASE_STYLE.search(text)
    ):
        sentence.hedge(0, len(text), forbids=True)
    for aside in _BRACKETED_OR_STRUCK.finditer(words):
        start, end = aside.span()
        if aside[0].startswith("~"):
            sentence.hedge(start, end, removed=True)
        elif _mark_clause(sentence, aside[0], start) and _refers_back(aside[0]):
            _mark_referent(sentence, start, aside[0])
        words = words[:start] + " " * (end - start) + words[end:]
    start, inherited = 0, None
    for boundary in [*_CLAUSE_END.finditer(words), None]:
        clause = words[start : boundary.start() if boundary else None]
        if inherited:
            inherited(start, start + len(clause))
        if _mark_clause(sentence, clause, start) and _refers_back(clause):
            if start:
                _mark_referent(sentence, start, clause)
            elif previous:
                _mark_referent(previous, len(previous.text), clause)
        if boundary:
            goes_on = not boundary["apart"] or (
                boundary[0] == ";" and ": " in words[: boundary.start()]
            )
            last, start = boundary.start() - 1, boundary.end()
            mark = sentence.doubt if sentence.may_be_claim_at(last) else sentence.hedge
            inherited = mark if goes_on and not sentence.is_claim_at(last) else None


def _mark_referent(sentence: EntrySentence, end: int, remark: str) -> None:
    """Hedge what a remark refers back to. What "needs to be removed" is said to be there still."""
    if _STILL_TO_DO.search(remark):
        sentence.doubt(0, end)
    else:
        sentence.hedge(0, end, removed=True)


def _mark_clause(sentence: EntrySentence, words: str, start: int) -> bool:
    """Hedge what a clause does not claim. Return whether none of it is about the present."""
    end = start + len(words)
    if cue := _HEDGES_THE_REST.search(words):
        sentence.hedge(start + cue.start(), end, forbids=bool(_FORBIDS.match(cue[0])))
    if cue := _DOUBTS_THE_REST.search(words):
        sentence.doubt(start + cue.start(), end)
    for phrase in _HEDGED_PHRASE.finditer(words):
        mark = sentence.doubt if phrase[0].startswith(("if", "unless")) else sentence.hedge
        mark(start + phrase.start(), start + phrase.end(), forbids=phrase[0][:2] == "no")
    if not _is_not_current(words):
        return False
    chosen = _CHOSEN.search(words)
    if chosen and not _is_not_current(words[chosen.end() :]) and not _PLANNED.search(words):
        end = start + chosen.end()
    if _is_surely_not_current(words):
        denied = bool(_DENIED.search(words))
        sentence.hedge(start, end, removed=bool(_removal_cue(words)), forbids=denied)
    else:
        sentence.doubt(start, end)
    return True


def _refers_back(words: str) -> bool:
    """Tell whether a clause, like "It was removed" or "(planned)", is about the name before it."""
    cue = _removal_cue(words) or _PLANNED.search(words) or _OTHER_PROJECT.search(words)
    if not cue or "§" in words[: cue.start()] or words[cue.end() :].startswith(" from §"):
        return False
    terse = len(words[: cue.start()].split()) <= 2 and len(words.split()) <= 8
    return terse or bool(_REFERS_BACK.search(words))


def heading_frame(heading: str, decision: bool) -> Frame:
    """Judge a heading: nothing under "Roadmap" is a claim, and little under "Done"."""
    words = _mask_names(heading[:MAX_SENTENCE])
    if _ABOUT_DATA.fullmatch(words):
        return Frame.PRESENT
    background = decision and _BACKGROUND.search(words)
    # A decision's title tells of a change, and its text of the outcome.
    if _HEDGING_HEADING.search(words) or background or (not decision and _removal_cue(words)):
        return Frame.HEDGED
    if _RECORD_HEADING.search(words) and not decision:
        return Frame.RECORD
    return Frame.DOUBTED if _DOUBTING_HEADING.search(words) else Frame.PRESENT


def lead_in_frame(lead_in: str, decision: bool) -> Frame:
    """Judge the text before a list, such as "We removed:"."""
    words = _mask_names(split_sentences(lead_in)[-1][-MAX_SENTENCE:])
    outside = _BRACKETED_OR_STRUCK.sub("", words)
    if _is_surely_not_current(words) or any(
        cues.search(outside) for cues in (_HEDGES_THE_REST, _ABOUT_NAMING)
    ):
        return Frame.HEDGED
    is_doubted = _is_not_current(words) or _DOUBTS_THE_REST.search(words)
    return max(heading_frame(lead_in, decision), Frame.DOUBTED if is_doubted else Frame.PRESENT)


def tells_of_work_done(text: str) -> bool:
    return bool(_WORK_LOG.search(_mask_names(text[:MAX_SENTENCE])))


def apply_frame(sentence: EntrySentence, frame: Frame) -> None:
    """Hedge a sentence if what stands above it says so."""
    if frame is Frame.HEDGED or (
        frame is Frame.RECORD and not _IN_THE_PRESENT.search(_mask_names(sentence.text))
    ):
        sentence.hedge(0, len(sentence.text))
    elif frame is Frame.DOUBTED:
        sentence.doubt(0, len(sentence.text))


def _is_not_current(words: str) -> bool:
    return bool(_PAST_VERB.search(words) or _PLANNED.search(words)) or _is_surely_not_current(words)


def _is_surely_not_current(words: str) -> bool:
    patterns = (_PAST, _WORK_LOG, _OTHER_PROJECT, _DENIED)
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

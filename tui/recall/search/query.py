"""Parse a query into filters, strict syntax and plain words. docs/queries.md defines the language.

Half-typed syntax is completed or taken as text, never refused. This module must not import numpy:
listings and the search box use it before any search runs.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from recall.model import times
from recall.model.entry import LEVELS
from recall.model.errors import InvalidInput
from recall.model.text import storable
from recall.model.view import EVERYTHING, GLOBAL_ONLY, Archived, Filters, Scope
from recall.text.terms import QUESTION_WORDS, STOP_WORDS, UNSPACED_RUN, compounds, fold, language_of

MAX_QUERY = 4_000
MAX_DEPTH = 32
FILTER_NAMES = (
    *(
        "tag",
        "project",
        "importance",
        "category",
        "agent",
        "source",
        "since",
        "before",
        "is",
        "file",
    ),
)
STATES = (
    *("pinned", "stale", "archived", "conflict", "new", "superseded"),
    *("instruction", "learned", "doubled", "unused"),
)
UNFILTERED = Filters(archived=Archived.INCLUDE)
_FIXED_VALUES = {
    "is": STATES,
    "importance": tuple(level.value for level in LEVELS),
    "since": ("7d", "30d", "today", "yesterday"),
    "before": ("30d", "3m", "1y"),
}
_LONG_UNSPACED = 8  # characters without a space that make a sentence rather than a word

_OPERATORS = ("AND", "OR", "NOT")
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<minus>-)(?=[^\s\d-])
      | (?P<open>\()
      | (?P<name>(?i:{"|".join(FILTER_NAMES)})):"(?P<value>[^"]*)"?
      | ["“](?P<phrase>[^"”]*)(?P<closed>["”]?)(?P<star>\*?)
      | (?P<word>\S+)
    )""",
    re.VERBOSE,
)
_FILTER = re.compile(rf"({'|'.join(FILTER_NAMES)}):(.*)|#([0-9]{{1,18}})", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, slots=True)
class Word:
    """A run of characters between spaces."""

    text: str
    starred: bool = False  # written as `pre*`
    being_typed: bool = False  # at the very end of the query, so it may be unfinished


@dataclass(frozen=True, slots=True)
class Phrase:
    """Quoted words. With `prefix`, the last one may be the start of a longer word."""

    text: str
    prefix: bool = False


@dataclass(frozen=True, slots=True)
class FilterNode:
    """A filter such as `tag:api`. `#12` has the name `id`."""

    name: str
    value: str


@dataclass(frozen=True, slots=True)
class Not:
    operand: "Node"


@dataclass(frozen=True, slots=True)
class AllOf:
    """Operands that must all match."""

    operands: tuple["Node", ...]
    explicit: bool = False  # written with AND


@dataclass(frozen=True, slots=True)
class AnyOf:
    operands: tuple["Node", ...]


Node = Word | Phrase | FilterNode | Not | AllOf | AnyOf
_Token = Node | str


@dataclass(frozen=True, slots=True)
class Query:
    """A parsed query. An entry must pass `filters` and match all of `strict`; `words` rank it."""

    filters: Filters
    strict: tuple[Node, ...] = ()
    words: tuple[Word, ...] = ()
    question: bool = False
    language: str = "english"

    @property
    def ranked(self) -> bool:
        return bool(self.strict or self.words)

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def parse(text: str, filters: Filters) -> Query:
    """Parse a query and add its filters to `filters`.

    Most narrow them, but `project:`, `is:archived` and `#12` widen them.
    """
    tree = _parse_tree(text)
    rest: list[Node] = []
    for node in tree.operands:
        narrowed = _as_filter(node, filters)
        if narrowed is None:
            rest.append(_unknown_filters_as_words(node))
        filters = narrowed or filters
    for leaf in positive_leaves(AllOf(tuple(rest))):
        if isinstance(leaf, FilterNode):
            filters = _widened(leaf, filters)
    words = tuple(node for node in rest if isinstance(node, Word) and not node.starred)
    others = tuple(node for node in rest if not isinstance(node, Word) or node.starred)
    folded = [fold(compound) for word in words for compound in compounds(word.text)]
    language = language_of(folded)
    question = not tree.explicit and _is_question(text, folded, language)
    if tree.explicit or not (
        question or all(isinstance(node, Not | FilterNode) for node in others)
    ):
        return Query(filters, tuple(rest))
    return Query(filters, others, words, question, language)


def apply_filter(field: FilterNode, filters: Filters) -> Filters | None:
    """Add one filter to `filters`. Return None if its value is unknown, as in `is:blue`."""
    value = field.value
    match field.name, _completed_value(field):
        case "tag", _:
            return replace(filters, tags=(*filters.tags, value))
        case "file", _ if not value.startswith("//"):  # that would be a URL
            path = posixpath.normpath(value.replace("\\", "/"))
            return filters if path == "." else replace(filters, files=(*filters.files, path))
        case "id", _:
            return replace(_widened(field, filters), ids=(*(filters.ids or ()), int(value)))
        case "project", _:
            named = {"all": EVERYTHING, "*": EVERYTHING, "global": GLOBAL_ONLY}
            scope = named.get(value) or Scope(value, include_global=False)
            return replace(filters, scope=scope, within=None)
        case "importance", str(level):
            wanted = next(each for each in LEVELS if each == level)
            return replace(filters, importance=(*filters.importance, wanted))
        case "is", "archived":
            return replace(filters, archived=Archived.ONLY)
        case "is", str(state):
            return replace(filters, **{state: True})  # type: ignore[arg-type]
        case (("category" | "agent" | "source"), _):
            return replace(filters, **{field.name: value})  # type: ignore[arg-type]
        case (("since" | "before"), _):
            try:
                time = times.parse_since(value)
            except InvalidInput:
                return None
            if field.name == "since":
                return replace(filters, since=max(time, filters.since or ""))
            return replace(filters, before=min(time, filters.before or time))
    return None


def check_length(text: str, noun: str) -> None:
    """Refuse a text that is too long to search for. `noun` names it in the message."""
    if len(text) > MAX_QUERY:
        raise InvalidInput(
            f"The {noun} has {len(text):,} characters and the limit is {MAX_QUERY:,}: shorten it."
        )


def complete_filter(text: str, values: Mapping[str, Sequence[str]]) -> str | None:
    """Complete the filter at the end of `text`: `retry ta` gives `retry tag:`."""
    found = re.search(r"(?:^|[\s(])-?(\w+)(:\"?)?([^\s\"]*)$", text)
    if not found:
        return None
    name, colon, typed = found[1].lower(), found[2], found[3]
    if not colon:
        names = (each for each in FILTER_NAMES if len(name) > 1 and each.startswith(name))
        return None if typed else next((f"{text}{each[len(name) :]}:" for each in names), None)
    for value in _FIXED_VALUES.get(name) or values.get(name, ()):
        quoted = colon.endswith('"')
        if value.lower().startswith(typed.lower()) and len(value) > len(typed):
            if quoted or " " not in value:
                return text + value[len(typed) :] + '"' * quoted
            if not typed:
                return f'{text}"{value}"'
    return None


def _completed_value(field: FilterNode) -> str | None:
    """Read `is:pin` as `is:pinned`, so that the rows do not vanish while it is typed."""
    choices = _FIXED_VALUES.get(field.name, ())
    return next((choice for choice in choices if choice.startswith(field.value.lower())), None)


def _as_filter(node: Node, filters: Filters) -> Filters | None:
    """Add a top-level node to `filters`. Return None if `Filters` cannot express it."""
    match node:
        case FilterNode("category" | "agent" | "source" as name) if getattr(filters, name):
            return None
        case FilterNode():
            return apply_filter(node, filters)
        case Not(FilterNode("tag", value)):
            return replace(filters, without_tags=(*filters.without_tags, value))
    return None


def _unknown_filters_as_words(node: Node) -> Node:
    match node:
        case FilterNode(name, value) if apply_filter(node, UNFILTERED) is None:
            return Word(f"{name}:{value}")
        case Not(operand):
            return Not(_unknown_filters_as_words(operand))
        case AllOf(operands) | AnyOf(operands):
            return replace(node, operands=tuple(map(_unknown_filters_as_words, operands)))
    return node


def positive_leaves(node: Node) -> Iterator[Word | Phrase | FilterNode]:
    """Yield the words, phrases and filters that are not under a NOT."""
    if isinstance(node, AllOf | AnyOf):
        for operand in node.operands:
            yield from positive_leaves(operand)
    elif not isinstance(node, Not):
        yield node


def _widened(field: FilterNode, filters: Filters) -> Filters:
    """Lift the default scope, or include the archive, where this filter asks for that."""
    if field.name in ("project", "id"):
        filters = replace(filters, scope=EVERYTHING, within=None)
    if field.name == "id" or (field.name == "is" and _completed_value(field) == "archived"):
        filters = replace(filters, archived=Archived.INCLUDE)
    return filters


def _is_question(text: str, words: Sequence[str], language: str) -> bool:
    """Detect natural language, of which no entry can be expected to contain every word."""
    if any(len(word) >= _LONG_UNSPACED and UNSPACED_RUN.match(word) for word in words):
        return True
    stop_words = sum(word in STOP_WORDS[language] for word in words)
    return (
        (len(words) >= 2 and text.rstrip().endswith(("?", "？")))
        or (len(words) >= 3 and words[0] in QUESTION_WORDS and stop_words >= 2)
        or (len(words) >= 6 and stop_words >= 2)
    )


def _parse_tree(query: str) -> AllOf:
    check_length(query, "query")
    tokens = _tokenize(storable(query))
    if all(token in _OPERATORS for token in tokens):
        return AllOf(tuple(Word(str(token)) for token in tokens))
    tree = _parse_or(tokens[::-1])
    return tree if isinstance(tree, AllOf) else AllOf(() if tree is None else (tree,))


def _tokenize(query: str) -> list[_Token]:
    tokens: list[_Token] = []
    depth = 0
    for found in _TOKEN.finditer(query.rstrip()):
        at_end = found.end() == len(query)
        if found["minus"]:
            tokens.append("NOT")
        elif found["open"]:
            depth += 1
            if depth > MAX_DEPTH:
                raise InvalidInput(
                    f"The query has more than {MAX_DEPTH} levels of parentheses: flatten it."
                )
            tokens.append("(")
        elif found["name"]:
            tokens.append(FilterNode(found["name"].lower(), found["value"]))
        elif found["phrase"] is not None:
            being_typed = at_end and not found["closed"] and found["phrase"][-1:].isalnum()
            tokens.append(Phrase(found["phrase"], bool(found["star"]) or being_typed))
        else:
            word, closing = _split_closing(found["word"], depth)
            depth -= closing
            tokens.extend((_word_token(word, at_end and not closing), *")" * closing))
    return tokens


def _split_closing(word: str, depth: int) -> tuple[str, int]:
    """Split off and count the parentheses that close a group. In `(call())` only the last does."""
    body = word.rstrip("?!.,;")
    trailing = len(body) - len(body.rstrip(")"))
    closing = max(0, min(depth, trailing, word.count(")") - word.count("(")))
    return (body[:-closing] if closing else word), closing


def _word_token(text: str, at_end: bool) -> _Token:
    if text in _OPERATORS:
        return text
    if field := _FILTER.fullmatch(text):
        return FilterNode("id", field[3]) if field[3] else FilterNode(field[1].lower(), field[2])
    starred = text.endswith("*") and not text.startswith("*")
    return Word(text, starred, being_typed=at_end and text[-1:].isalnum())


def _parse_or(stack: list[_Token]) -> Node | None:
    """Parse alternatives by recursive descent. The next token is the last of `stack`."""
    options = [_parse_and(stack)]
    while stack and stack[-1] == "OR":
        stack.pop()
        options.append(_parse_and(stack))
    present = [option for option in options if option.operands]
    return AnyOf(tuple(present)) if len(present) > 1 else next(iter(present), None)


def _parse_and(stack: list[_Token]) -> AllOf:
    operands: list[Node] = []
    explicit = negated = False
    while stack and stack[-1] not in ("OR", ")"):
        token = stack.pop()
        if token in ("AND", "NOT"):
            explicit = explicit or token == "AND"
            negated = token == "NOT" and not negated
            continue
        node = _parse_group(stack) if isinstance(token, str) else token
        if node is None or _is_blank(node):
            pass
        elif negated:
            operands.append(Not(node))
        elif isinstance(node, AllOf):
            operands.extend(node.operands)
            explicit = explicit or node.explicit
        else:
            operands.append(node)
        negated = False
    return AllOf(tuple(operands), explicit and len(operands) > 1)


def _parse_group(stack: list[_Token]) -> Node | None:
    inner = _parse_or(stack)
    if stack:
        stack.pop()
    return inner


def _is_blank(node: Node) -> bool:
    return (isinstance(node, FilterNode) and not node.value) or (
        isinstance(node, Word | Phrase) and not node.text.strip()
    )

"""Finding the paths and symbols that a sentence names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from recall.check.sentence import EntrySentence, Style

_LETTER = r"A-Za-z0-9_À-ɏ"
_TOKEN = re.compile(
    r"`(?P<call>[\w.:#]+\()[^`]*\)`|`(?P<quoted>[^`\s]{2,200})`"
    r"|`(?![^`]* [a-z.-]*/)(?P<spaced>[\w./-]+/[\w ./-]+\.\w+)`"
    rf"|(?:[{_LETTER}@~$*<>{{}}%+./\\:#-]|(?<=/)[\[(]+[\w.-]+[\])]+)+(?:\(\))?"
)
_PATH_SHAPE = re.compile(r"(?:[\w@+\[\]() .-]+/)*[\w@+\[\]() .-]+/?")
_LINE_OR_ANCHOR = re.compile(r"(?::\d+(?:[-:]\d+)?|#[\w-]+|::?[A-Za-z_][\w.:]*(?:\(\))?)$")
_FILE_NAME = re.compile(
    r"\.(?:py[ix]?|[cm]?[jt]sx?|go|rs|rb|java|kts?|scala|swift|[ch](?:pp|c)?|cs|php|exs?|dart|lua"
    r"|sh|sql|vue|svelte|astro|html|s?css|less|json[c5]?|ya?ml|toml|ini|cfg|conf|xml|mdx?|rst|txt"
    r"|png|jpe?g|svg|gif|webp|csv|properties"
    r"|ps1|bat|mdc|ipynb|jsonl|csproj|sln|erb|j2|nix|zig|plist|xaml|razor|cmake|sol|gd|jl|hs"
    r"|storyboard|xib|xcconfig|proto|graphql|prisma|tf|gradle|lock)$|^(?:Makefile|Dockerfile|Procfile|Jenkinsfile)$"
    r"|^\.\w+(?:rc|ignore)$|\.(?:example|sample|template|gemspec)$"
)
_PLACEHOLDER = re.compile(
    r"(?:(?<![A-Za-z])(?:my|your|new|foo|bar|some|example|specific|x{1,3}|xyz|N+|YYYY)"
    r"|My|Your|New|Foo|Some|Example|Xx+|XX+|Xyz|[Nn]ame)(?![a-z])"
    r"|(?:^|/)(?:feature|module|component|domain|file)\d?[./]|\[\w+\](?!/)"
)
_FOLDER_OF_A_GLOB = re.compile(r"[\w.-]+(?:/[\w.-]+)+(?=/\*)")
_DRAWN_NAME = re.compile(r"\+?[\w.@/\[(][^\s#←]*")
_LINK_TARGET = re.compile(r"`?\]\((?:mdc:)?([^)#\s]+)")
_SYMBOL_SHAPE = re.compile(
    r"(?:(?:\w+(?:\.|::|#|->))*?(\w+)(?:\.|::|#|->))?([A-Za-z_]\w{2,})(\(\)?)?", re.ASCII
)
_CODE_LIKE = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_+[A-Za-z0-9]|[A-Z]{2}[a-z]{2}")
_PRODUCT_NAME = re.compile(
    r"Git(?:Hub|Lab)|(?:Type|Java)Script|\w+(?:SQL|DB|QL|MQ|OS|AI|CI|API|Lint|Kit|Py)|i[A-Z]\w+"
    r"|OAuth\w*|SQL\w+|Pay[Pp]al|YouTube|LinkedIn|WordPress|WhatsApp|SendGrid|PagerDuty|Cloud[A-Z]\w+"
    r"|Web(?:Sockets?|Assembly|RTC)|Open[A-Z]\w+|PowerShell|BigQuery|LaunchDarkly|PostHog|\w*[A-Z]s"
    r"|(?i:node|next|nuxt|vue|react|express|nest|three|chart|d3|moment|day|alpine)\.js"
)


@dataclass(frozen=True, slots=True)
class Mention:
    """A path or symbol in a sentence.

    `name` is a path with `/`, or a symbol's last part. `written` is its spelling in the entry.
    """

    name: str
    written: str
    is_path: bool
    sentence: EntrySentence
    start: int
    end: int
    owner: str = ""  # `Cart` in `Cart.total`

    @property
    def is_quoted(self) -> bool:
        return self.sentence.text[self.start] == "`"

    @property
    def is_doubted(self) -> bool:
        return not self.sentence.is_claim_at(self.start)

    @property
    def is_link(self) -> bool:
        """Tell whether it is the target of a Markdown link, or an import such as `@docs/a.md`."""
        text = self.sentence.text
        is_import = text[self.start] == "@" and not self.sentence.is_code
        return is_import or text.endswith("](", 0, self.start)

    @property
    def is_placeholder(self) -> bool:
        return bool(_PLACEHOLDER.search(self.name))

    @property
    def before(self) -> str:
        return self.sentence.text[max(self.start - 60, 0) : self.start].rstrip("`*[( ").lower()

    @property
    def after(self) -> str:
        return self.sentence.text[self.end : self.end + 60].lstrip("`*]) ").lower()


def mentions_in(sentence: EntrySentence, root: str) -> Iterator[Mention]:
    """Find everything that is shaped like a path or a symbol. `root` is cut from a full path."""
    if sentence.style is Style.TREE:
        yield from _drawn(sentence)
        return
    for token in _TOKEN.finditer(sentence.text):
        if token.lastgroup or not (token[0].isalpha() and token[0][1:].islower()):
            yield from _mentions_of(token, sentence, root)


def _drawn(sentence: EntrySentence) -> Iterator[Mention]:
    path = sentence.drawn_path.removeprefix("./")
    if _is_path(path) and (found := _DRAWN_NAME.search(sentence.text)):
        written = found[0].rstrip("/,:")
        yield Mention(path.rstrip("/"), written, True, sentence, *found.span())


def _mentions_of(token: re.Match[str], sentence: EntrySentence, root: str) -> Iterator[Mention]:
    quoted = token.lastgroup is not None
    word = token[token.lastgroup or 0].rstrip(".:,")
    if not quoted:
        word = word[2:-2] if word.startswith("**") and word.endswith("**") else word
        if _PRODUCT_NAME.fullmatch(word):
            return
    start, end = token.span()
    word = word.removeprefix("mdc:")  # as Cursor's rules link to a file
    written = _LINE_OR_ANCHOR.sub("", word)
    if not quoted and written[:1] == "@" and written.endswith(".md"):
        word, written = word[1:], written[1:]
    if glob := _FOLDER_OF_A_GLOB.match(written):
        written = glob[0]
    path = written.replace("\\", "/").removeprefix(root).removeprefix("./")
    link = _LINK_TARGET.match(sentence.text, end)
    if link and link[1].endswith(path):
        return  # the target says which file is meant
    if _is_path(path.removeprefix("/")) and (path[0] != "/" or "/" in path[1:]):
        yield Mention(path.rstrip("/"), written.rstrip("/\\"), True, sentence, start, end)
        word = word[len(written) :].lstrip(":")
    symbol = _SYMBOL_SHAPE.fullmatch(word.strip("<>") if quoted else word)
    # Code is full of other people's names. `tests/t.py::test_old` is one of ours.
    if symbol and (not sentence.is_code or ("::" in token[0] and _is_path(path))):
        owner, name, called = symbol[1] or "", symbol[2], symbol[3]
        if called or _CODE_LIKE.search(name) or (quoted and (owner or name.istitle())):
            yield Mention(name, name, False, sentence, start, end, owner)
        if _CODE_LIKE.search(owner) and owner[0].isupper():
            yield Mention(owner, owner, False, sentence, start, end)


def _is_path(word: str) -> bool:
    if (
        not _PATH_SHAPE.fullmatch(word)
        or "path/to/" in word
        or "..." in word
        or word.startswith(("-", "@"))
    ):
        return False
    is_bare_extension = re.fullmatch(r"\.\w{1,4}", word)
    return "/" in word or bool(_FILE_NAME.search(word) and not is_bare_extension)

"""Writing Markdown and Mermaid, with text from the code or the store escaped."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import quote

from recall.model.text import one_line
from recall.text.markdown_lines import lines_with_code_flag

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_CODE_SPAN = r"(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)"
# Claude Code and Gemini load the file that an `@path` names, unless it is code.
_MENTION = r"(?<![^\s(])@[\w~./][^\s`,;)]*(?<!\.)"
_SPECIAL = re.compile(
    rf"{_CODE_SPAN}|(?P<name>{_MENTION}|\b__\w+__\b)|(?P<syntax>[`\\]|<(?=\S)|(?<=\])[(:]|^[#>~])"
)
_CODE_OR_MENTION = re.compile(rf"{_CODE_SPAN}|(?P<name>{_MENTION})")
_ACTIVE = re.compile(
    rf"{_CODE_SPAN}|(?P<name>{_MENTION})|!(?=\[)"
    r"|\[(?P<label>[^\]\n<@]+)\]\((?!https?:)[^)\s]*\)"
)
_TAG = r"<(?!https?://[^\s<>`]*>)(?=[A-Za-z/!?])"
# Escapes, code spans and stray backticks are matched only to be passed over.
_HTML = re.compile(rf"\\.|(`++).*?(?<!`)\1(?!`)|`+|{_TAG}", re.DOTALL)

# Mermaid reads a label as diagram syntax, then as Markdown, then as HTML, so all is escaped but
# what is plain in all three. It is slow to compile, so that waits until it is needed.
_MERMAID_SPECIAL = r"""(?xi)
    [^\w .,/'?+\-\u0300-\uffff\U00010000-\U0010ffff]
    | [ﬂ¶]                          # Mermaid's own stand-ins for entities
    | (?<![^\W_])_ | _(?![^\W_])    # emphasis
    | ^[-+] | (?<=\d)\.(?=\ |$)     # list items
    | (?<=www)\.                    # links
    | (?<=direction)\               # `direction TB` is a statement even between quotes
"""


def code(text: str) -> str:
    """Write a code span, with enough backticks to hold any that the text contains."""
    text = one_line(text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def plain(text: str) -> str:
    """Escape a text's HTML, links and `@path` mentions, on one line. Code spans stay."""
    return _SPECIAL.sub(_escape, one_line(text))


def without_mentions(markdown: str) -> str:
    """Put each `@path` in a code span, so that no agent loads that file."""
    return _CODE_OR_MENTION.sub(_escape, markdown)


def as_inert(markdown: str) -> str:
    """Make Markdown safe to copy into another file: no `@path`, HTML, image or relative link."""
    lines = []
    for line, is_code in lines_with_code_flag(markdown):
        lines.append(line if is_code else _ACTIVE.sub(_deactivate, line))
    return without_html("\n".join(lines))


def self_contained(markdown: str) -> str:
    """Keep a text from hiding itself or what follows it: close its fence, and escape its HTML."""
    return without_html(with_fence_closed(markdown))


def with_fence_closed(markdown: str) -> str:
    """End a code block that is left open. One inside a list or a quote ends with that."""
    if "```" not in markdown and "~~~" not in markdown:
        return markdown
    last = _parser().parse(f"{markdown}\n\nend")[-1]
    return f"{markdown}\n{last.markup}" if last.type == "fence" else markdown


def without_html(markdown: str) -> str:
    """Escape each `<` that would open a tag or a comment. Code stays as it is."""
    if not re.search(_TAG, markdown):
        return markdown
    if not re.search(r"`|~~~|\\|\t|    |\r", markdown):  # without code there is no need to parse
        return re.sub(_TAG, r"\\<", markdown)
    lines = re.split(r"\r\n?|\n", markdown)
    parsed = _parser().parse(markdown)
    rows = {token.map[0] for token in parsed if token.type == "tr_open" and token.map}
    for start, end in {
        tuple(token.map) for token in parsed if token.type == "inline" and token.map
    }:
        # At the start of a line a tag opens a block, even inside a code span.
        text = re.sub(rf"(?m)^([ \t>]*)(?={_TAG})", r"\1\\", "\n".join(lines[start:end]))
        # A bar ends a table's cell, even inside a code span.
        cells = re.split(r"(?<!\\)\|", text) if start in rows else [text]
        escaped = (_HTML.sub(lambda m: "\\<" if m[0] == "<" else m[0], cell) for cell in cells)
        lines[start:end] = "|".join(escaped).split("\n")
    return "\n".join(lines)


@cache
def _parser() -> "MarkdownIt":
    """Find the blocks as a viewer will. `markdown` reads more loosely than any viewer."""
    from markdown_it import MarkdownIt  # slow to load

    unused = ["html_block", "reference", "inline", "text_join"]
    return MarkdownIt("commonmark").enable("table").disable(unused)


def _deactivate(found: re.Match[str]) -> str:
    return found["label"] or _escape(found)


def _escape(found: re.Match[str]) -> str:
    if found["ticks"]:
        return found[0]
    return code(found[0]) if found["name"] else f"\\{found[0]}"


def link(label: str, target: str, page: str) -> str:
    """Write a relative link from `page` to `target`. Both are paths from the project's root."""
    relative = posixpath.relpath(f"/{target}", posixpath.dirname(f"/{page}"))
    return f"[{label}]({quote(relative, errors='replace')})"


def some(items: Iterable[str], limit: int) -> str:
    """Join items as `a, b and 3 more`."""
    shown = list(items)
    if len(shown) > limit + 1:
        shown = [*shown[:limit], f"{len(shown) - limit} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def names(items: Iterable[str], limit: int) -> str:
    """Join items like `some`, each in a code span."""
    return some(map(code, items), limit)


def bullets(items: Sequence[str], limit: int | None = None) -> str:
    """Write a bulleted list, with a count in place of the items past `limit`."""
    if limit is not None and len(items) > limit + 1:
        items = [*items[:limit], f"… and {len(items) - limit} more."]
    return "\n".join(f"- {item}" for item in items)


def folded(items: Sequence[str], shown: int) -> str:
    """Write a bulleted list, with the items past `shown` in a fold that a click opens."""
    if len(items) <= shown + 3:
        return bullets(items)
    summary = f"<details><summary>{len(items) - shown} more</summary>"
    return paragraphs(bullets(items[:shown]), summary, bullets(items[shown:]), "</details>")


def section(title: str, *parts: str) -> str:
    """Write a second-level section, or nothing if all its parts are empty."""
    return paragraphs(f"## {title}", *parts) if any(parts) else ""


def paragraphs(*parts: str) -> str:
    """Join the parts that are not empty with blank lines."""
    return "\n\n".join(filter(None, parts))


def mermaid_label(text: str) -> str:
    """Escape a text for `id["..."]`, `-->|"..."|` or an event of a Mermaid timeline."""
    return re.sub(_MERMAID_SPECIAL, lambda found: f"#{ord(found[0])};", one_line(text)) or "#32;"

"""What patterns can tell about code in any language, without a parser.

This also serves for diffs, which offer only single lines.
"""

import re
from dataclasses import replace

from recall.codebase.languages.comments import find_todos, first_paragraph, strip_comment_markers
from recall.codebase.languages.source_file import SourceFile

_MODIFIERS = (
    r"(?:(?:export|default|declare|pub(?:\([\w ]+\))?|public|private|protected|internal|static"
    r"|async|abstract|final|sealed|open|override|unsafe|extern|inline|data|suspend|partial|local"
    r"|readonly|virtual)\s+)"
)
_DEFINITION = re.compile(
    rf"\s*{_MODIFIERS}*(?:(?:const\s+)?(?:def|defp|defmodule|class|function\*?|fn|fun|func|struct"
    r"|enum|trait|interface|type|module|object|record|protocol|macro_rules!|#define)\s+"
    r"(?:\([^)]*\)\s*|self\.)?(\w+)"
    # Variables count at the top level only, and not when they merely hold an import.
    r"|(?<![ \t])(?:const|let|var|val)\s+(\w+)\b(?!.*\brequire\()"
    r"|(?<![ \t])(\w+)\s*(?::[^=]+)?=(?!=)"
    r"|(?<=export )(?:const|let|var)\s+(\w+)"
    r"|(?:const\s+)?([A-Z][A-Z0-9]*_[A-Z0-9_]+)\s*(?::[^=]+)?=(?!=)"
    r"|(?!(?:if|for|while|switch|catch|return|else|new|await|throw|match|with|go|defer)\b)"
    r"(?:[\w:<>\[\],?*&]+\s+\*?){0,3}(\w+)\s*\([^()\"']*\)\s*(?::[^={;]+|throws [\w, ]+)?\{\s*$)"
    rf"|\s*{_MODIFIERS}+[\w<>\[\],?. ]+\s(\w+)\s*[(=]"
)
_POSSIBLE_ENV_READ = re.compile(
    r"(?i:env(?:iron)?(?:\.get|\.fetch|::var)?)[(\[.]\s*[\"']?([A-Z][A-Z0-9_]+)"
)
_COMMENT_LINE = re.compile(r"\s*(?://|/\*|\* |<!--|-- |#(?![\[!]|define|include|if))")
_HEAD_COMMENT = re.compile(r'(?ms)^[ \t]*(?:(?://|#|--)[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z))')
_NOT_TO_EDIT = re.compile(
    r"(?i)(?:do not|don.t|never) (?:manually |hand-)?(?:edit|modify)|not make any changes"
)
_SAYS_GENERATED = re.compile(
    r"(?im)^\W*(?:this (?:file|code) (?:is|was|has been) |code |do not edit\W+)?"
    r"(?:auto\w*[- ]?)?generated\b"
)
_CERTAIN_ENV_READ = re.compile(
    r"(?:environ(?:\.get\(|\[)|getenv\(|os\.(?:Getenv|LookupEnv)\(|env::var(?:_os)?\(|\.env\[)"
    r"\s*['\"]([A-Z]\w+)['\"](?!\]\s*=[^=])|(?:process|import\.meta)\.env\.([A-Z]\w++)(?!\s*=[^=])"
)
_COMMENT = re.compile(r"(?:^|\s)((?://|#|--|/\*|\*) ?.*)")
_HEADER = re.compile(r"(?:#!.*\n)?\s*((?:(?://|# |--).*\n)+|/\*[\s\S]*?\*/)")
# A word or a setting for some tool, such as `frozen_string_literal: true` or `lint disable=X1`.
_PRAGMA = re.compile(r"[!-~]+(?<!\.)$|[a-z][\w-]*(?::| [\w-]+=)|-\*-")
_MINIFIED_LINE = 500
_MAX_LINE = 400


def defined_name(line: str) -> str | None:
    """Return the name of the function, type or top-level variable that a line defines."""
    found = _DEFINITION.match(line[:_MAX_LINE])
    return found[found.lastindex or 0] if found else None


def introduced_names(line: str) -> list[str]:
    """List the name that a line defines, and the environment variables that it may read."""
    defined = defined_name(line)
    return [*([defined] if defined else []), *_POSSIBLE_ENV_READ.findall(line[:_MAX_LINE])]


def is_comment(line: str) -> bool:
    return bool(_COMMENT_LINE.match(line))


def is_minified(text: str, lines: int) -> bool:
    return len(text) > max(lines * _MINIFIED_LINE, 5_000)


def is_marked_generated(text: str) -> bool:
    """Tell whether a file's head says that a tool wrote it and that nobody is to edit it.

    A scaffold says that it was generated, and not that it is, and is then edited by hand.
    """
    head = "\n".join(_HEAD_COMMENT.findall(text[:800]))
    is_tagged = re.search(r"(?im)^\W*(?:@|this file is auto\w*[- ]?)generated\b", head)
    return bool(is_tagged or (_SAYS_GENERATED.search(head) and _NOT_TO_EDIT.search(head)))


def environment_variables(code: str) -> tuple[str, ...]:
    """List the environment variables that code certainly reads."""
    return tuple(dict.fromkeys(a or b for a, b in _CERTAIN_ENV_READ.findall(code)))


def read_comments(file: SourceFile, text: str) -> SourceFile:
    """Add the header comment and the to-dos to a file whose language has no parser."""
    header = _HEADER.match(text)
    found = ((number, _COMMENT.search(line)) for number, line in enumerate(text.split("\n"), 1))
    doc = first_paragraph(strip_comment_markers(header[1])) if header else ""
    return replace(
        file,
        doc="" if _PRAGMA.match(doc) else doc,
        todos=find_todos((number, comment[1]) for number, comment in found if comment),
    )

"""Finding the files that a recorded shell command or patch reads and changes. Nothing is run."""

import posixpath
import re
from collections.abc import Iterator

from recall.agents.transcript import ToolCall

_LONGEST_COMMAND = 4_000
_PATCHED = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$", re.MULTILINE)
_FILE_NAME = re.compile(
    r"(?:[\w.@+\[\] -]*/)*(?:[\w.@+\[\] -]*\.[A-Za-z]\w{0,9}|[Mm]akefile|Dockerfile|LICENSE)"
)
_DOTFILES = ("ignore", "rc", ".env", "config", "attributes")
_HERE_DOCUMENT = re.compile(r"""<<-? *(['"]?)(\w+)\1(.*)(?s:.*?)(?:\n\t*\2$|\Z)""", re.MULTILINE)
_TOKEN = re.compile(
    r"""\#.*|\d?>&\d?|[\d&]?>>?|[;&|()<\n]|(?:[^\s;&|()<>'"\\]+|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++|\S""",
)
_QUOTING = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)""")
_SEPARATORS = frozenset(";&|()\n")
_BEFORE_A_PROGRAM = re.compile(r"\w+=.*|sudo|do|then|else|time|npx|\{")

_READ, _CHANGED, _DELETED = range(3)
# What a program does to the files that it names.
_EFFECTS = {
    **dict.fromkeys(("cat", "head", "tail", "nl", "bat", "wc", "diff"), _READ),
    **dict.fromkeys(("sed", "perl", "awk", "grep", "rg", "cp"), _READ),
    **dict.fromkeys(("git add", "git diff", "git show", "git log", "git blame"), _READ),
    **dict.fromkeys(("tee", "touch", "git restore", "git checkout"), _CHANGED),
    **dict.fromkeys(("rm", "git rm", "mv", "git mv"), _DELETED),
}
_SHOWS_A_FILE = ("cat", "head", "tail", "nl", "bat", "sed", "awk")
_TAKES_A_SCRIPT = ("sed", "perl", "awk", "grep", "rg")
_HAS_A_TARGET = ("cp", "mv", "git mv")
_FORMATTERS = ("gofmt", "goimports", "prettier")
_IN_PLACE = re.compile(r"-[a-zE0]*i.*|--in-place.*")
_ABOUT_FILES = re.compile(r"\.[A-Za-z]|akefile|Dockerfile|LICENSE")


def looks_like_a_file(path: str) -> bool:
    """Tell a file from a folder, a pattern or a revision, by its name alone."""
    if len(path) > 1_000 or not _FILE_NAME.fullmatch(path):
        return False
    name = path.rpartition("/")[2]
    # `.github` is a folder, and `main..next` a range of commits.
    return ".." not in name and ("." in name[1:] or name[0] != "." or name.endswith(_DOTFILES))


def patch_call(call: str, patch: str, folder: str = "") -> ToolCall:
    changed: list[str] = []
    deleted: list[str] = []
    for action, path in _PATCHED.findall(patch):
        if action == "Move to" and changed:
            deleted.append(changed.pop())
        (deleted if action == "Delete File" else changed).append(
            posixpath.join(folder, path.strip())
        )
    return ToolCall(call, changed=tuple(changed), deleted=tuple(deleted), tool="apply_patch")


def shell_call(call: str, command: str, folder: str = "", tool: str = "") -> ToolCall:
    if "apply_patch" in command[:200] and "*** Begin Patch" in command:
        return patch_call(call, command, folder)
    files: dict[str, int] = {}
    for words, written in _simple_commands(command):
        if words[:1] == ["cd"] and words[1:]:
            folder = posixpath.join(folder, words[1])
        for path, effect in (*_operands(words), *((path, _CHANGED) for path in written)):
            # After `cd $DIR` it is not known where a file is.
            if looks_like_a_file(path) and "$" not in (path := posixpath.join(folder, path)):
                files[path] = effect or files.get(path, _READ)
    if not files:
        return ToolCall(call, command=command, tool=tool)
    read, changed, deleted = (
        tuple(path for path in files if files[path] == effect)
        for effect in (_READ, _CHANGED, _DELETED)
    )
    return ToolCall(call, changed, deleted, read, command, tool=tool)


def shown_files(command: str) -> Iterator[tuple[str, str]]:
    """Yield each file whose text a shell line prints, after the folder that `cd` has led to."""
    folder = ""
    for words, written in _simple_commands(command):
        if words[:1] == ["cd"] and words[1:]:
            folder = posixpath.join(folder, words[1])
        elif words and words[0] in _SHOWS_A_FILE and set(written) <= {"/dev/null"}:
            yield from ((folder, path) for path, effect in _operands(words) if effect == _READ)


def _simple_commands(command: str) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the words of each simple command, and the files that its output is sent to."""
    # The body of a here-document is data.
    script = _HERE_DOCUMENT.sub(r"\3", command) if "<<" in command else command
    if len(script) > _LONGEST_COMMAND or not _ABOUT_FILES.search(script):
        return
    words: list[str] = []
    written: list[str] = []
    redirected = False
    for token in (*_TOKEN.findall(script.replace("\\\n", " ")), ";"):
        if token in _SEPARATORS:
            yield words, written
            words, written, redirected = [], [], False
        elif token in ("'", '"'):  # never closed
            return
        elif token[-1] == ">":
            redirected = True
        elif token[0] == "#" or ">&" in token[:3]:
            continue
        elif words or not _BEFORE_A_PROGRAM.fullmatch(token):
            is_quoted = "'" in token or '"' in token or "\\" in token
            word = _QUOTING.sub(r"\1\2\3", token) if is_quoted else token
            (written if redirected else words).append(word)
            redirected = False


def _operands(words: list[str]) -> list[tuple[str, int]]:
    """List the words of a command that may be files, each with what happens to it."""
    length = 2 if words[:1] == ["git"] else 1
    program, arguments = " ".join(words[:length]), words[length:]
    if program in _FORMATTERS and ("-w" in arguments or "--write" in arguments):
        effect = _CHANGED
    elif program not in _EFFECTS:
        return []
    elif program in ("sed", "perl") and any(map(_IN_PLACE.fullmatch, arguments)):
        effect = _CHANGED
    elif "--cached" in arguments or "--staged" in arguments:
        effect = _READ
    else:
        effect = _EFFECTS[program]
    names = [word for word in arguments if word and word[0] != "-"]
    if program in _TAKES_A_SCRIPT:
        names = [name for name in names if not name.isdigit()][max(arguments.count("-e"), 1) :]
    if program not in _HAS_A_TARGET or len(names) < 2:
        return [(name, effect) for name in names]
    *sources, target = names
    inside = [posixpath.join(target, posixpath.basename(source)) for source in sources]
    targets = [target] if looks_like_a_file(target) else inside
    return [*((source, effect) for source in sources), *((path, _CHANGED) for path in targets)]

"""Finding the files that a text names, and telling whether a text is about a file."""

import posixpath
import re
from pathlib import PurePath

# Not compiled here, since every command loads this module.
_ROUTE_PART = r"(?<=/)(?:\[+[\w.-]+\]+|\([\w-]+\)|\$(?=[a-z]))"  # as in app/(shop)/[id]/page.tsx
_PATH_LIKE = rf"(?<![\w.@+/:-])[\w@+-]*+[./](?:[\w.@+/-]++|{_ROUTE_PART})*+"
_FILE_NAME = r"[\w\]]{2}\.[A-Za-z]\w{0,9}$"
# Chinese, Japanese and Korean put no space around a path.
_SCRIPT_CHANGE = r"(?<=[^\x00-\u2e7f])(?=[A-Za-z])|(?<=[A-Za-z])(?=[^\x00-\u2e7f])"
_DRIVE = r"[A-Za-z]:/"
_WORKTREE = r"^(?:\.[\w-]+/)?\.?worktrees/[^/]+/"


def path_from_root(path: str, folder: str, root: str | PurePath) -> str:
    """Name a file that was given in `folder` from the project's root, else from that folder.

    One that lies outside both is named in full. All may be paths of another machine.
    """
    path, folder, root = (text.replace("\\", "/") for text in (path, folder, str(root)))
    whole = posixpath.normpath(path if re.match(_DRIVE, path) else posixpath.join(folder, path))
    for base in (f"{root}/", f"{folder.rstrip('/')}/"):
        if len(base) > 1 and whole.startswith(base):
            return re.sub(_WORKTREE, "", whole.removeprefix(base))
    return whole


def paths_in(text: str) -> list[str]:
    """List the words with a dot or a slash, which may name files or folders, each once."""
    text = text if text.isascii() else re.sub(_SCRIPT_CHANGE, " ", text)
    words = (word.removeprefix("./").rstrip(".") for word in re.findall(_PATH_LIKE, text))
    return list(dict.fromkeys(word for word in words if "." in word or "/" in word))


def file_names_in(text: str) -> list[str]:
    """List what looks like the name or path of a file, each once."""
    return [word for word in paths_in(text) if re.search(_FILE_NAME, word)]


def names_path(text: str, path: str) -> bool:
    """Tell whether a text names this path, something under it, or a file by the end of it."""
    return names_in_full(text, path) or any(
        path.endswith(f"/{name}") for name in file_names_in(text)
    )


def names_in_full(text: str, path: str) -> bool:
    """Tell whether a text holds the whole path, even one like `Makefile` or with a space."""
    return bool(re.search(rf"(?<![\w.@+/-])(?:\./)?{re.escape(path)}{_what_follows(path)}", text))


def _what_follows(path: str) -> str:
    # A folder such as `docs` is an everyday word too, unless a slash or a backtick follows it.
    return "(?=[/`])" if path.isalpha() and path.islower() else r"(?![\w@+-]|\.\w)"

"""Reading a folder tree that is drawn in a code block."""

import re

_BRANCH = re.compile(r"[├└┣┗]|[|`+\\]--")
_LINE = re.compile(
    r"(?P<indent>(?:[\s│├└─┃┣┗━┬|`\\-]|\+(?=-))*(?:[📁📂📄] ?)?)"
    r"(?P<name>\+?[\w.@/\[({<*][^\s#←]*)(?P<rest>.*)"
)
_REMARK = re.compile(r"$|\s+(?:[#(←→—–:-]|//|<-)|\s{2}|,")
_MIN_LINES = 3


def drawn_paths(lines: list[str]) -> dict[int, str]:
    """Map the index of each line of a tree to its whole path. Other code gives nothing.

    A tree is drawn with branches, or only indented under names that end in `/`.
    """
    matches = {at: found for at, line in enumerate(lines) if (found := _LINE.match(line))}
    nodes = {at: found for at, found in matches.items() if _REMARK.match(found["rest"])}
    has_branches = any(_BRANCH.search(found["indent"]) for found in nodes.values())
    has_folders = any(found["name"].endswith("/") for found in nodes.values())
    if not (has_branches or (has_folders and len(nodes) >= max(_MIN_LINES, 0.8 * len(matches)))):
        return {}
    paths: dict[int, str] = {}
    above: list[tuple[int, str]] = []
    remark = 0  # the column at which the last name's remark starts
    for at, line in enumerate(lines):
        if not (found := matches.get(at)):
            above = [] if line.startswith("#") else above  # a caption starts another tree
            continue
        column, name = found.end("indent"), found["name"].rstrip(",:")
        if has_branches and 0 < remark <= column and not _BRANCH.search(found["indent"]):
            continue  # the remark goes on
        remark = len(line) - len(found["rest"].lstrip()) if found["rest"].strip() else 0
        above = [folder for folder in above if folder[0] < column]
        if at in nodes or name.endswith("/"):
            paths[at] = "/".join([*(part.strip("/") for _, part in above if part), name])
        # What stands under a line of prose starts a path of its own.
        above = [*above, (column, name if name.strip("./") else "")] if at in paths else []
    return paths

"""What git knows of some files' past: their former names, and when each line first stood there."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from recall.codebase.git_history import offline_git, split_log
from recall.model import times
from recall.model.secrets import mask
from recall.text.markdown import plain

_MOST_RENAMES = 10
_PATHS_AT_ONCE = 500
_PLAIN = ("--relative", "--no-color", "--no-ext-diff", "--no-textconv")


def former_names(root: Path, paths: Collection[str]) -> dict[str, str]:
    """Map each name that these files had before to the name that it was asked for by."""
    names, asked = {path: path for path in paths}, list(paths)
    for _ in range(_MOST_RENAMES):
        added = _log(root, asked, "--no-renames", "--diff-filter=A", "-s", "--format=%H").split()
        if not added:
            break
        # A rename shows only beside the old name, so these commits are read whole.
        options = ("--no-walk", "-M", "--diff-filter=R", "--name-status", "-z", "--format=%x01")
        log = offline_git(root, "log", *_PLAIN, *options, *added[:_PATHS_AT_ONCE], "--") or ""
        asked = []
        for _head, fields in split_log(log):
            for old, new in zip(fields[1::3], fields[2::3], strict=False):
                if new in names and old not in names:
                    names[old] = names[new]
                    asked.append(old)
    return {old: path for old, path in names.items() if old != path}


@dataclass
class FirstSeen:
    """When git first had a file and each of its lines. What a shallow clone began with has none."""

    _times: dict[tuple[str, str], str] = field(default_factory=dict)

    @classmethod
    def read(cls, root: Path, paths: Collection[str]) -> "FirstSeen":
        found = cls()
        names = former_names(root, paths) | {path: path for path in paths}
        options = ("-p", "-U0", "--no-renames", "--no-prefix", "--diff-filter=AM", "--root")
        log = _log(root, list(names), *options, "--decorate=short", "--format=%x01%at %D")
        for commit in f"\n{log}".split("\n\x01")[1:]:
            seconds, _, marks = commit.partition("\n")[0].partition(" ")
            is_cut_off = "grafted" in marks.split(", ") or not seconds.isdecimal()
            at = "" if is_cut_off else times.from_seconds(min(int(seconds), 2**33))
            for diff in commit.split("\ndiff --git ")[1:]:
                name, *added = re.findall(r"^\+(.*)", diff, re.MULTILINE) or [""]
                if path := names.get(name.removeprefix("++ ").rstrip("\t")):
                    for line in ("", *added):
                        key = path, _words(mask(line).text)  # as the store holds it
                        found._times[key] = min(at, found._times.get(key, at))
        return found

    def of(self, path: str, line: str = "") -> str:
        """Return the time of a line, or without one that of the file. Empty if there is none."""
        return self._times.get((path, _words(line)), "")


def _log(root: Path, paths: list[str], *options: str) -> str:
    batches = (paths[at : at + _PATHS_AT_ONCE] for at in range(0, len(paths), _PATHS_AT_ONCE))
    command = ("--literal-pathspecs", "log", *_PLAIN, *options, "--")
    return "".join(offline_git(root, *command, *batch) or "" for batch in batches)


def _words(line: str) -> str:
    """Reduce a line to what stays when it is only renumbered, ticked off or set in bold."""
    unnumbered = re.sub(r"^\W*(?:\d{1,3}[.)] |[xX]\] )", "", plain(line))
    return " ".join(re.findall(r"[^\W_]+", unnumbered))

"""Finding the memories that name a file, or its folder."""

import glob
import re
from functools import cached_property
from pathlib import Path, PurePosixPath

from recall.model.entry import Entry
from recall.model.view import Project
from recall.reminders.candidates import Candidate, eligible_ids, read_current
from recall.store.connection import Database
from recall.system.git import git
from recall.text.file_mentions import file_names_in, names_in_full, paths_in
from recall.text.markdown_lines import lines_with_code_flag
from recall.text.overlap import body_of

_FILE, _FOLDER, _FOLDER_ABOVE = 3, 2, 1
# These hold most of a project, so naming one says nothing about a file in it.
_WIDE_FOLDERS = {"src", "source", "lib", "app", "apps", "packages", "pkg", "internal", "cmd"}
# A note that names more paths is a listing, and about none of them.
_MOST_PATHS = {_FILE: 6, _FOLDER: 3, _FOLDER_ABOVE: 1}
_FOLDER_LIKE = re.compile(r"/$|/.*/|^(?:src|lib|app)/")
_TREE = re.compile("[├└]")
_EXAMPLES = re.compile(r"\(e\.g\.[^()\n]*\)")
_ENTRIES_READ = 200


def naming(db: Database, project: Project, path: str) -> list[Candidate]:
    """List the entries that name a file, then those that name its folder."""
    file = _File(path, project.root)
    ids = eligible_ids(db, project.name, holding=[file.name, *file.folders[-1:]])[:_ENTRIES_READ]
    found = [(file.rank(entry), entry) for entry in read_current(db, ids)]
    found.sort(key=lambda pair: pair[0], reverse=True)
    return [
        Candidate(
            entry, f"It names {'the file' if rank[0] == _FILE else 'its folder'}.", file.named
        )
        for rank, entry in found
        if rank[0]
    ]


class _File:
    def __init__(self, path: str, root: Path) -> None:
        self._path, self._root, self.name = path, root, PurePosixPath(path).name
        self._absolute = f"{root.as_posix()}/"
        self._nearest = list(map(str, PurePosixPath(path).parents[:-1][:2]))
        self.folders = [
            each for each in self._nearest if PurePosixPath(each).name not in _WIDE_FOLDERS
        ]

    def rank(self, entry: Entry) -> tuple[int, bool, int, int, str]:
        """Order by what is named, then by how much the entry is about it. First is 0 for none."""
        body = body_of(entry)
        lines = (line for line, is_code in lines_with_code_flag(body) if not is_code)
        prose = _EXAMPLES.sub("", "\n".join(line for line in lines if not _TREE.search(line)))
        named = self.named(f"{entry.topic}\n{prose}")
        paths = {
            *file_names_in(body),
            *(word for word in paths_in(body) if _FOLDER_LIKE.search(word)),
        }
        if len(paths) > _MOST_PATHS.get(named, 0):
            named = 0
        importance = entry.pinned - entry.importance.level
        return named, bool(self.named(entry.topic)), importance, -len(paths), entry.updated_at

    def named(self, text: str) -> int:
        words = [word.removeprefix(self._absolute) for word in paths_in(text)]
        tails = [word for word in words if self._path.endswith(f"/{word}")]
        is_whole = self._path in words or names_in_full(text, self._path)
        if is_whole or any(map(self._fits_no_other, tails)):
            return _FILE
        folders = {word.removesuffix("/") for word in words}
        for named, folder in zip((_FOLDER, _FOLDER_ABOVE), self._nearest, strict=False):
            if folder in self.folders and (folder in folders or f"`{folder}`" in text):
                return named
        return 0

    def _fits_no_other(self, tail: str) -> bool:
        return not any(f"/{path}".endswith(f"/{tail}") for path in self._namesakes)

    @cached_property
    def _namesakes(self) -> list[str]:
        pattern = f":(glob)**/{glob.escape(self.name)}"
        listed = git(self._root, "ls-files", "-z", "--", pattern, timeout=1) or ""
        return [path for path in listed.split("\0") if path != self._path]

"""Finding the project of a conversation's folder, which may be gone or on another machine."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path, PureWindowsPath

from recall.store import projects
from recall.store.connection import Database
from recall.system.git import find_repository
from recall.text.file_mentions import path_from_root


class Locator:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._in_repository = cache(self._find_in_repository)

    def locate(self, folder: str, files: Collection[str]) -> tuple[str, str]:
        """Name the project and its root. `files` are those that the conversation touched."""
        if not folder:
            return "", ""
        return self._in_repository(folder) or (self._by_name(folder, files), folder)

    def _find_in_repository(self, folder: str) -> tuple[str, str] | None:
        path = Path(folder)
        repository = find_repository(path) if path.is_absolute() else None
        if repository is None or (repository.root == Path.home() and not _is_here(folder)):
            return None
        # The root as the transcript spells it, which may be through a link.
        spelt = (above for above in (path, *path.parents) if above.resolve() == repository.root)
        return projects.identify(self._db, repository.root).name, str(next(spelt, repository.root))

    def _by_name(self, folder: str, files: Collection[str]) -> str:
        """Name a project after its folder. One that is gone joins a namesake only on evidence."""
        path = PureWindowsPath(folder)
        name = projects.canonical(self._db, path.name)
        namesake = None if _is_here(folder) else projects.checkouts(self._db).get(name)
        if namesake is None or "worktrees" in folder.lower():
            return name
        # Any two projects may have a README.md, so only files in folders count.
        named = (path_from_root(each, folder, folder) for each in files)
        inside = [each for each in named if "/" in each and not PureWindowsPath(each).anchor]
        shared = sum(os.path.exists(namesake / each) for each in inside)  # noqa: PTH110
        return name if 2 * shared > len(inside) else f"{path.parent.name}/{path.name}"


def _is_here(folder: str) -> bool:
    return Path(folder).is_absolute() and os.path.isdir(folder)  # noqa: PTH112 (never raises)

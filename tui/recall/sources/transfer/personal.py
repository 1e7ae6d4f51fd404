"""Telling the mirrors of ignored and personal files, which an export must not get committed."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from recall.model.entry import Entry
from recall.model.text import count
from recall.system.files import short_path
from recall.system.git import Repository, find_repository, git

_NAMED_FILES = 3


class PersonalMirrors:
    """Tells the mirrors that a commit of `destination` would show to the wrong people.

    A mirror is safe only if its file is, or could be, committed in its own project's repository.
    """

    def __init__(self, destination: Path, checkouts: Mapping[str, Path]) -> None:
        self.entries = 0
        self._files: dict[str, None] = {}
        self._checkouts = checkouts
        self._repository = find_repository(destination.parent)
        if self._repository and _is_ignored(destination, self._repository):
            self._repository = None
        self._is_personal = cache(self._judge)

    def holds(self, entry: Entry) -> bool:
        """An edited mirror is one too, since it keeps most of its file's words."""
        origin = self._repository and entry.origin
        return bool(origin and self._is_personal(origin.path, entry.project_id))

    def catches(self, entry: Entry) -> bool:
        """Tell whether an entry is one of them, and count it if so."""
        if not (entry.origin and self.holds(entry)):
            return False
        self.entries += 1
        self._files[short_path(Path(entry.origin.path))] = None
        return True

    def __str__(self) -> str:
        names = list(self._files)
        named = ", ".join(names[:_NAMED_FILES] + ["…"] * (len(names) > _NAMED_FILES))
        return f"{count(self.entries, 'mirror')} of ignored or personal files ({named})"

    def _judge(self, path: str, project: str | None) -> bool:
        file = Path(path)
        repository = find_repository(file.parent)
        if not (project and repository) or ".local." in file.name or ".override." in file.name:
            return True
        checkout = self._checkouts.get(project)
        allowed = (self._repository, checkout and find_repository(checkout))
        return (
            repository.main_root not in {each.main_root for each in allowed if each}
            or Path.home().resolve().is_relative_to(repository.root)  # a home that is kept in git
            or git(repository.root, "rev-parse") is None  # then git cannot say what it ignores
            or _is_ignored(file, repository)
        )


def _is_ignored(path: Path, repository: Repository) -> bool:
    return git(repository.root, "check-ignore", "--", str(path)) is not None

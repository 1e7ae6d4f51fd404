"""Which project a folder belongs to: the same after a rename, and distinct from its namesakes."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from recall.model.errors import StoreError
from recall.model.text import storable
from recall.model.view import Project, Scope
from recall.store.connection import Database
from recall.store.filters import CANONICAL
from recall.store.metadata import note_change
from recall.system.git import Repository, find_repository, git

# Reading must not hang on a locked store; an unsaved folder is simply recognised again next time.
_WAIT = 0.5


class _Checkout(NamedTuple):
    """A row of recall_checkouts. `path` is empty once another repository has taken its place."""

    path: str
    project: str
    birthmark: str | None = None
    remote: str | None = None
    first_commit: str | None = None


def identify(db: Database, folder: Path) -> Project:
    """Find the project of a folder. A repository that is seen for the first time is recorded."""
    repository = find_repository(folder)
    if repository is None:
        return _plain_folder(db, folder.resolve())
    path, birthmark = storable(str(repository.main_root)), _birthmark(repository)
    known = _read_checkouts(db, "WHERE path = ? AND birthmark = ?", path, birthmark)
    name = known[0].project if known else _recognise(db, _describe(repository))
    for other_name in {repository.root.name, repository.main_root.name} - {name}:
        _add_alias(db, storable(other_name), name)
    return Project(name, repository.root, True)


def aliases_fingerprint(db: Database) -> str:
    """Return a text that changes whenever a name may have come to mean another project."""
    aliases = db.value("SELECT group_concat(alias || '=' || project) FROM recall_aliases")
    return f"{aliases} {db.value('SELECT group_concat(project) FROM recall_checkouts')}"


def canonical(db: Database, name: str) -> str:
    """Resolve an alias, or a checkout's name in another case. Any other is returned as it is."""
    return str(db.value(f"SELECT {CANONICAL.format('?1')}", name))


def checkouts(db: Database) -> dict[str, Path]:
    """Map each project that has a folder on this machine to the folder seen last."""
    return {
        known.project: Path(known.path)
        for known in _read_checkouts(db, "ORDER BY birthmark IS NOT NULL, rowid")
        if os.path.isdir(known.path)  # noqa: PTH112 (Path's raises where access is denied)
    }


def _read_checkouts(db: Database, clause: str = "", *arguments: object) -> list[_Checkout]:
    sql = f"SELECT path, project, birthmark, remote, first_commit FROM recall_checkouts {clause}"
    return [_Checkout(path or "", *rest) for path, *rest in db.rows(sql, *arguments)]


def _plain_folder(db: Database, folder: Path) -> Project:
    name, path = storable(folder.name or str(folder)), storable(str(folder))
    if not _read_checkouts(db, "WHERE path = ?", path):
        known = canonical(db, name)
        other = checkouts(db).get(known)
        if known.casefold() == name.casefold() and (other is None or _is_same(other, folder)):
            name = known  # only the case of the folder's name has changed
        with suppress(StoreError), db.transaction(wait=0, derived=True):
            _save(db, _Checkout(path, name))
    return Project(canonical(db, name), folder, False)


def _is_same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return one.samefile(other)
    return False


def _birthmark(repository: Repository) -> str:
    """Identify a repository across renames, by its inode and the time of `git init`.

    An inode alone could be reused.
    """
    made_once = (repository.git_dir / name for name in ("description", "hooks"))
    born = next((path.stat().st_mtime_ns for path in made_once if path.exists()), 0)
    with suppress(OSError):
        return f"{repository.git_dir.stat().st_ino}:{born}"
    return "unknown"


def _describe(repository: Repository) -> _Checkout:
    roots = git(repository.root, "rev-list", "--max-parents=0", "HEAD", timeout=2) or ""
    path, first_commit = storable(str(repository.main_root)), min(roots.split(), default=None)
    return _Checkout(path, "", _birthmark(repository), _remote(repository), first_commit)


def _recognise(db: Database, new: _Checkout) -> str:
    """Name a repository that is new in this place, and record it if the store is not locked."""
    # A namesake may have got its remote, or its first commit, since it was first seen.
    namesakes: dict[str | None, _Checkout] = {
        known.birthmark: _describe(repository)._replace(project=known.project)
        for known in _read_checkouts(db, "WHERE birthmark IS NOT NULL")
        if Path(known.path).name == Path(new.path).name
        and (repository := find_repository(Path(known.path)))
        and _birthmark(repository) == known.birthmark
    }

    def name() -> str:
        repositories = _read_checkouts(db, "WHERE birthmark IS NOT NULL")
        return _name_for(db, new, [namesakes.get(old.birthmark, old) for old in repositories])

    with suppress(StoreError), db.transaction(min(_WAIT, db.wait)):
        new = new._replace(project=name())
        _save(db, new)
    return new.project or name()


def _remote(repository: Repository) -> str | None:
    """Return the origin as `host/owner/name` without credentials, or a local clone's source."""
    url = (git(repository.root, "config", "--get", "remote.origin.url") or "").strip()
    if url and (repository.main_root / url).exists():
        return storable(str((repository.main_root / url).resolve())).removesuffix(f"{os.sep}.git")
    bare = re.sub(r"^(\w+://)?([^/]*@)?", "", url).replace(":", "/", 1)
    return bare.rstrip("/").removesuffix(".git").lower() or None


def _name_for(db: Database, new: _Checkout, repositories: list[_Checkout]) -> str:
    for known in sorted(repositories, key=lambda known: known.birthmark != new.birthmark):
        if _same_project(known, new):
            return known.project
    taken = {known.project for known in repositories}
    taken.update(db.column("SELECT alias FROM recall_aliases"))
    return next(name for name in _candidate_names(Path(new.path)) if name not in taken)


def _same_project(known: _Checkout, new: _Checkout) -> bool:
    if known.birthmark == new.birthmark:
        return True
    if (new.remote and new.remote in (known.remote, known.path)) or known.remote == new.path:
        return True
    if known.path == new.path:  # cloned again, or restored, in the same place
        clashes = (
            ours and theirs and ours != theirs
            for ours, theirs in ((known.first_commit, new.first_commit), (known.remote, new.remote))
        )
        return not any(clashes)
    # Moved to another disk. Repositories made from one template share a first commit too, which
    # is why the old place must be gone.
    same_start = new.first_commit is not None and new.first_commit == known.first_commit
    gone = not os.path.exists(known.path)  # noqa: PTH110 (Path's raises where access is denied)
    return same_start and known.remote == new.remote and gone


def _candidate_names(root: Path) -> Iterator[str]:
    """Yield names to try: `api`, `globex/api`, `work/globex/api`, and at last numbered ones."""
    parts = [*root.parts[1:-1], root.name.removesuffix(".git") or "repository"]
    for length in range(1, min(len(parts), 3) + 1):
        yield "/".join(parts[-length:])
    yield from (f"{parts[-1]}-{number}" for number in count(2))


def _save(db: Database, checkout: _Checkout) -> None:
    """Record a checkout. One that was here before keeps its row, in case it turns up elsewhere."""
    db.execute(
        "DELETE FROM recall_checkouts"
        " WHERE birthmark = ?3 OR (path = ?1 AND (project = ?2 OR birthmark IS NULL))",
        checkout[:3],
    )
    db.execute("UPDATE recall_checkouts SET path = NULL WHERE path = ?", (checkout.path,))
    db.execute("INSERT INTO recall_checkouts VALUES (?, ?, ?, ?, ?)", checkout)


def _add_alias(db: Database, alias: str, name: str) -> None:
    taken = (
        "SELECT 1 FROM recall_aliases WHERE alias = ?1 UNION ALL"
        " SELECT 1 FROM recall_checkouts WHERE project = ?1 AND birthmark IS NOT NULL"
    )
    if not db.rows(taken, alias):
        with suppress(StoreError), db.transaction(min(_WAIT, db.wait)):
            if not db.rows(taken, alias):
                db.execute("INSERT INTO recall_aliases VALUES (?, ?)", (alias, name))
                note_change(db)


def scope_folder(db: Database, scope: Scope, here: Project) -> Path | None:
    """Return a scope's project folder, or None for global entries or a project that is not here."""
    if not scope.include_projects:
        return None
    if scope.project is None or canonical(db, scope.project) == here.name:
        return here.root
    return checkouts(db).get(canonical(db, scope.project))


def start_folder(db: Database, scope: Scope, here: Project) -> Path:
    """Return where an agent would start for this scope: right here, or in the other project."""
    root = scope_folder(db, scope, here)
    if root is None and scope.project:
        return Path.home()
    return Path.cwd() if root in (None, here.root) else root or here.root

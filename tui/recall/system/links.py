"""Telling the user's own symbolic links from those that came with a repository and leave it."""

import os
from functools import lru_cache
from pathlib import Path

from recall.model.errors import InvalidInput
from recall.system.files import short_path
from recall.system.git import find_repository, git

LEAVES = "is a committed link that leaves its repository"
_MOST_HOPS = 40


def leaving_link(root: Path, path: str | Path) -> Path | None:
    """Find the link that git tracks, and by which the way from `root` to `path` leaves both.

    Whoever wrote a repository chose its links, so nothing may be read or written through such a
    one. Links on the way to `root`, and those that git does not track, are the user's. With `/`
    for `root`, every link on the way is judged.
    """
    if not (root / path).is_relative_to(root):
        return None
    parts, start = (root / path).relative_to(root).parts, Path(os.path.realpath(root))
    try:
        links, end = _links_on_the_way(start, parts)
        stays = start != start.parent and _is_in_checkout(end, start)
        for link, target in () if stays else links:
            repository = find_repository(link.parent)
            # A repository of the home folder holds the user's own links.
            if repository and not Path.home().resolve().is_relative_to(repository.root):
                leaves = not _is_in_checkout(target, repository.root)
                if leaves and _is_tracked(link, repository.root):
                    return link
    except (OSError, ValueError):
        pass  # then it cannot be opened either
    return None


def refuse_leaving_link(root: Path, path: str | Path) -> None:
    """Raise InvalidInput if a write to `path` would go through such a link."""
    if link := leaving_link(root, path):
        raise InvalidInput(
            f"{short_path(link)} {LEAVES}, so recall does not go through it: remove the link."
        )


def leads_out(settings: Path, named: Path, root: Path) -> bool:
    """Tell whether a project's settings are committed, and name a path outside its repository."""
    repository = find_repository(root)
    if not repository or Path.home().resolve().is_relative_to(repository.root):
        return False
    real = Path(os.path.realpath(named))
    stays = any(_is_in_checkout(real, each) for each in (repository.root, repository.main_root))
    return not stays and _is_tracked(settings, repository.root)


def _links_on_the_way(start: Path, parts: tuple[str, ...]) -> tuple[list[tuple[Path, Path]], Path]:
    """Resolve a path as the system does. List each link with its target, and return the end.

    A target that is itself a link is left unresolved, since that link answers for the next hop.
    """
    links: list[tuple[Path, Path]] = []
    here, pending = start, list(reversed(parts))
    while pending and len(links) <= _MOST_HOPS:
        here = here.parent if (name := pending.pop()) == ".." else here / name
        if here.is_symlink():
            text = here.readlink()
            target = here.parent / text
            folder = Path(os.path.realpath(target if target.name == ".." else target.parent))
            links.append((here, folder if target.name == ".." else folder / target.name))
            here = here.parent
            pending += reversed(text.parts)
    return links, here


def _is_in_checkout(path: Path, root: Path) -> bool:
    return path.is_relative_to(root) and ".git" not in path.relative_to(root).parts


def _is_tracked(link: Path, root: Path) -> bool:
    """Ask git. If it cannot tell, the link may be anyone's."""
    marker = root / ".git"
    if marker.is_file():
        marker = root / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
    try:
        index = (marker / "index").stat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    names = _tracked_in(link.parent, (index.st_mtime_ns, index.st_ino, index.st_size))
    return names is None or os.fsencode(link.name).decode(errors="replace").casefold() in names


@lru_cache(maxsize=256)
def _tracked_in(folder: Path, _index_state: tuple[int, ...]) -> frozenset[str] | None:
    listed = git(folder, "ls-files", "-z", "--", ":(glob)*")
    return None if listed is None else frozenset(listed.casefold().split("\0"))

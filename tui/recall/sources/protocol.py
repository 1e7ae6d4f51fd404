"""What a reader is given and what it yields. docs/extending.md has an example."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from recall.agents.tools import CROSS_PROJECT_FILES
from recall.model.conversation import SOURCE_NAME
from recall.model.entry import Draft
from recall.model.errors import InvalidInput
from recall.sources.keywords import ProjectNames
from recall.sources.lineage import Lineage
from recall.system.config import Config

MAX_UID = 100


class Unreadable(InvalidInput):
    """A whole file cannot be used. The message says why, without the path."""


class Busy(Unreadable):
    """The file cannot be used now, but may be next time even if it does not change."""


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that was passed over. The message never quotes an entry's words.

    `damage` identifies the bytes that could not be read, where records may have been lost. Only a
    hash of it is kept, and when new damage appears, nothing of the file is archived.
    """

    path: str
    line: int | None
    message: str
    damage: str = ""

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.message}"

    def to_json(self) -> dict[str, Any]:
        return {"path": self.path, "line": self.line, "message": self.message}


@dataclass(frozen=True, slots=True)
class Source:
    """A file or folder of one tool.

    A source that is missing while its `anchor` folder is there was removed; otherwise it is only
    out of reach. With `in_project`, the anchor is a checkout, and the source follows the project
    to other checkouts. A `listed` source is synced only while the config names it.

    `below` names the projects under an instruction file's folder, and `scope` holds the globs that
    an imported file takes from its importer. A source that is set `aside`, such as a test fixture,
    is no memory unless the user has `asked` for it. `in_sections` says of the file that is being
    read that the store holds it as several sections.
    """

    tool: str
    path: Path
    project: str | None = None
    anchor: Path | None = None
    in_project: bool = False
    listed: bool = False
    below: tuple[str, ...] | None = None
    scope: tuple[str, ...] = ()
    aside: bool = False
    asked: bool = False
    in_sections: bool = False

    @property
    def is_global(self) -> bool:
        return self.project is None and self.below is None

    @property
    def path_in_project(self) -> str | None:
        if self.in_project and self.anchor:
            return self.path.relative_to(self.anchor).as_posix()
        return None

    @property
    def key(self) -> str:
        """Identify the source, the same in every checkout of its project."""
        if relative := self.path_in_project:
            return f"{self.tool}:{self.project}:{relative}"
        return f"{self.tool}:{self.path}"

    @property
    def label(self) -> str:
        """Say whose entries it holds. In a database or a shared folder each has its own project."""
        if self.below and not self.project:
            return self.below[0] if len(self.below) == 1 else f"{len(self.below)} projects"
        is_handbook = (self.tool, self.path.name) in CROSS_PROJECT_FILES
        mixed = self.path.suffix == ".db" or self.tool in ("shared", SOURCE_NAME) or is_handbook
        return self.project or ("various" if mixed else "global")


class Pointer(NamedTuple):
    """A link to the record of the same source that has this name, or from it if `incoming`.

    It waits until such a record exists.
    """

    relation_type: str
    name: str
    incoming: bool = False


@dataclass(frozen=True, slots=True)
class Record:
    """An entry as a reader found it, before it is stored.

    `key` tells it from the file's other records and outlives edits; `formerly` holds keys that it
    may have had. `names` are what pointers call it. `scope` holds the globs that it is meant for,
    from the project's root. `line` counts from 1. Of two records with one key, the first counts.
    """

    key: str
    draft: Draft
    line: int | None = None
    names: tuple[str, ...] = ()
    pointers: tuple[Pointer, ...] = ()
    formerly: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()


class PortableLink(NamedTuple):
    """A link to the entry whose uid is `target`."""

    relation_type: str
    target: str
    created_at: str = ""


class GitConflict(NamedTuple):
    """The marks of the texts in which a conflict's sides differ, and the version both changed."""

    texts: frozenset[str]
    base: "PortableEntry | None" = None


@dataclass(frozen=True, slots=True)
class PortableEntry:
    """An entry on its way between two stores, known by its uid: from an export or a shared folder.

    An export holds hashes of its `former_versions`, and a shared file its `lineage` as of the last
    export. `verbatim` text is stored without masking. With a `conflict`, it is one side of it.
    """

    draft: Draft
    links: tuple[PortableLink, ...] = ()
    former_versions: tuple[str, ...] = ()
    verbatim: bool = False
    lineage: Lineage | None = None
    conflict: GitConflict | None = None


Item = Record | PortableEntry | Problem


@dataclass(frozen=True, slots=True)
class Sample:
    """The start of a file, or the columns of each of its tables if it is a database."""

    path: Path
    head: str = ""
    tables: Mapping[str, frozenset[str]] = field(default_factory=dict)


@dataclass(slots=True)
class Places:
    """Where to look, and how to name a project.

    `current` is the project that recall was started in, and `checkouts` has each project's folder.
    `project_at` names the project of a folder that exists, and adds it to `checkouts`.
    `project_named` gives recall's spelling of a project's name.
    `placed` holds the project that each known source had last time. `nested` keeps what was found
    in each checkout's subfolders, so that git is asked once. `names_in` lists a checkout's folders
    and dependencies, also only once. `shared_files` keeps each shared folder's files by their uid.
    """

    home: Path
    config: Config
    current: str
    checkouts: dict[str, Path]
    project_at: Callable[[Path], str]
    project_named: Callable[[str], str]
    placed: Mapping[Path, str | None] = field(default_factory=dict)
    nested: dict[Path, list[tuple[str, str]]] = field(default_factory=dict)
    shared_files: dict[Path, dict[str, list[Path]]] = field(default_factory=dict)
    names_in: Callable[[Path], ProjectNames] = field(
        default_factory=lambda: cache(ProjectNames.read)
    )

    def project_roots(self) -> dict[str, Path]:
        """List the checkouts without home and the folders above it, which hold everything."""
        home = self.home.resolve()
        too_wide = {home, *home.parents}
        return {name: root for name, root in self.checkouts.items() if root not in too_wide}

    def in_projects(self, tool: str, *relatives: str) -> Iterator[Source]:
        """Yield a source for each of these paths in each checkout, whether it exists or not."""
        for project, root in list(self.checkouts.items()):
            for relative in relatives:
                yield Source(tool, root / relative, project, root, in_project=True)


class Reader(ABC):
    """Reads one foreign format. It only reads: sync decides what to store.

    `tool` is its name in commands, and `title` its name on the screen. In a source that is a
    folder it is given the files that end in `suffixes`, also from subfolders if `recursive`.
    Hidden ones are passed over. recall creates one instance, without arguments.
    """

    tool: str
    title: str
    suffixes: tuple[str, ...] = (".md", ".markdown")
    recursive: bool = True

    @abstractmethod
    def discover(self, places: Places) -> Iterable[Source]:
        """List where this tool may keep memory. Paths that do not exist are dropped.

        It runs several times in a sync, so keep it quick.
        """

    @abstractmethod
    def read(self, file: Path, source: Source, places: Places) -> Iterator[Item]:
        """Yield the file's records. Raise Unreadable or OSError if the whole file is no use.

        It is called for new and changed files only, and after an OSError at every sync. Yield as
        you read, so that a big file needs little memory.
        """

    def recognizes(self, sample: Sample) -> bool:
        """Tell whether `recall import` should give this file to this reader.

        The built-in readers are asked first, except the one for plain Markdown. A reader with `.md`
        among its `suffixes` is never asked about JSON, and one without it never about Markdown.
        """
        return False

    def roots(self, source: Source) -> Iterable[Path]:
        """List the files and folders that make up a source."""
        return (source.path,)

    def ignored(self, source: Source, files: Iterable[str]) -> Iterable[str]:
        """Pick the files that the tool's own settings leave out. Plug-ins are not asked."""
        return ()

    def estimate(self, file: str) -> int:
        """Guess how many records a file holds, for the progress bar."""
        return 1

"""What every use case works with: an open store, the config, the current project and the actor."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from recall.model.errors import InvalidInput
from recall.model.history import USER, Actor
from recall.model.view import Project
from recall.store import projects
from recall.store.connection import Database, translate_errors
from recall.store.integrity import blank_store
from recall.store.opening import connect
from recall.system.config import Config

MERGE_AFTER_SECONDS = 0.03  # of calm, so that a run of writes pays for one merge of the log


class Workspace:
    """Front ends hand this to the functions of `recall.workspace`, and never use `db` themselves.

    Without `project`, it is that of the current folder, looked up when it is first needed.
    """

    def __init__(
        self, db: Database, config: Config, project: Project | None = None, actor: Actor = USER
    ) -> None:
        self.db, self.config, self.actor = db, config, actor
        self._project = project

    @property
    def project(self) -> Project:
        if self._project is None:
            self._project = projects.identify(self.db, current_folder())
        return self._project

    @property
    def upgrade_backup(self) -> Path | None:
        """The copy that was made if opening the store upgraded it."""
        return self.db.upgrade_backup

    def acting_as(self, actor: Actor) -> "Workspace":
        return Workspace(self.db, self.config, self._project, actor)


def current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise InvalidInput("The current folder has been deleted: change to another.") from None


Undo = int | Callable[[Workspace], object]
"""A step of the store to take back, or a function that takes back more than a step."""


class Done(NamedTuple):
    """How to undo a change (None if nothing changed), and a sentence that says what was done."""

    undo: Undo | None
    text: str


@contextmanager
def open_workspace(
    path: Path,
    config: Config,
    project: Project | None = None,
    *,
    create: bool = True,
    spare_backup: bool = False,
) -> Iterator[Workspace]:
    """Open the store at `path`. Without `create`, raise NoStore where there is none."""
    with (
        closing(connect(path, create=create, spare_backup=spare_backup)) as db,
        translate_errors(path),
    ):
        yield Workspace(db, config, project)


@contextmanager
def blank_workspace(config: Config) -> Iterator[Workspace]:
    """Stand in for a store that does not exist, with an empty one in memory."""
    with blank_store() as db:
        yield Workspace(db, config)

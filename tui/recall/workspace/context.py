"""What an agent is given: the summary, the start of a conversation, answers and task packages.

Each use case imports what only it needs, since imports are most of the time of `recall context`.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from recall.context.summary import DEFAULT_LIMIT, NOTHING_KNOWN, Summary, summarize
from recall.model.errors import NotFound, StoreError
from recall.model.progress import Progress
from recall.model.view import Filters, Injection, Scope, View
from recall.store import metadata, projects
from recall.workspace.core import Workspace

if TYPE_CHECKING:
    from recall.ask.answer import Answer
    from recall.context.layers import LayeredContext


def summary(
    workspace: Workspace,
    view: View,
    marked: Sequence[int] = (),
    *,
    dropped: Collection[int] = (),
    forced: Sequence[int] = (),
    budget: int | None = None,
    limit: int | None = None,
    for_agent: str | None = None,
    wait: bool = True,
    explain: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Summarise the `marked` entries, else the view, with `forced` first and without `dropped`.

    `for_agent` leaves out what that agent loads by itself. `explain` lists what was left out, and
    why. Without `wait`, a query uses the index as far as it is built.
    """
    db, known = workspace.db, NOTHING_KNOWN
    if view.query and progress:
        from recall.workspace.find import update_index

        update_index(workspace, progress)
    if for_agent:
        from recall.agents.registry import AGENTS
        from recall.context.summary import known_to

        folder = projects.start_folder(db, view.filters.scope, workspace.project)
        known = known_to(AGENTS[for_agent], folder)
    budget, limit = budget or workspace.config.budget, limit or DEFAULT_LIMIT
    return summarize(
        db, view, marked, dropped, forced, budget, limit, known=known, wait=wait, explain=explain
    )


def load(
    workspace: Workspace, filters: Filters, budget: int | None = None, limit: int = DEFAULT_LIMIT
) -> "LayeredContext":
    """Gather what a new conversation needs: the memory index, the last hand-off and the summary."""
    from recall.context import layers

    budget = budget or workspace.config.budget
    return layers.load(workspace.db, filters, workspace.project, budget, limit)


def last_injection(workspace: Workspace, scope: Scope | None = None) -> Injection | None:
    """Return what the start hook last gave an agent, by default in this project."""
    return metadata.latest_injection(workspace.db, scope or Scope(workspace.project.name))


def ask(
    workspace: Workspace,
    question: str,
    filters: Filters,
    progress: Progress | None = None,
    tool: str = "builtin",
) -> "Answer":
    """Answer a question. With a `tool`, that also phrases the answer."""
    from recall.ask import run
    from recall.model.conversation import SOURCE_NAME
    from recall.workspace.find import update_index

    if progress:
        update_index(workspace, progress)
    if metadata.get_setting(workspace.db, SOURCE_NAME):  # spares loading the transcripts' readers
        from recall.workspace.conversation_sync import refresh

        with suppress(StoreError):  # the other sources do not depend on that file
            refresh(workspace, progress or Progress())
    answer = run.ask(workspace.db, question, filters, _folder(workspace, filters), progress)
    if tool == "builtin" or not answer.answered:
        return answer
    from recall.ask.phrasing import phrase

    return phrase(question, answer, tool, workspace.config.tool_timeout, progress or Progress())


def cited_file(workspace: Workspace, filters: Filters, path: str) -> Path:
    """Return the file that an answer cites, or raise NotFound if it has gone since."""
    file = (_folder(workspace, filters) or workspace.project.root) / path
    if not file.is_file():
        raise NotFound(f"{path} is no longer there: ask again.")
    return file


def commit_text(workspace: Workspace, filters: Filters, commit: str) -> str:
    """Return the message of a commit that an answer cites, and the files that it changed."""
    from recall.codebase.git_history import offline_git
    from recall.model.secrets import mask

    root = _folder(workspace, filters) or workspace.project.root
    options = ("--no-color", "--name-status", "--no-renames", "--format=%as, %an%n%n%B")
    if (text := offline_git(root, "show", *options, commit, "--")) is None:
        raise NotFound(f"git cannot show the commit {commit}: ask again.")
    return mask(text).text.strip()


def task_package(
    workspace: Workspace, task: str, filters: Filters, tool: str | None, progress: Progress
) -> str:
    """Gather the files, rules and memories that bear on a task, as JSON text."""
    from recall.task_package.package import dumps, package

    config, root = workspace.config, _folder(workspace, filters)
    progress.begin("Reading files")
    tool, timeout = tool or config.tool, config.tool_timeout
    return dumps(package(workspace.db, task, filters, root, tool, timeout, progress=progress))


def _folder(workspace: Workspace, filters: Filters) -> Path | None:
    return projects.scope_folder(workspace.db, filters.scope, workspace.project)

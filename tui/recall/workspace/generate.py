"""Writing things from conversations and code: hand-offs, module guides, docs and style skills.

Each needs parsers that the others do not, so each imports its own.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from recall.model.conversation import Conversation
from recall.model.progress import Progress
from recall.model.view import Project
from recall.store import projects
from recall.system.git import find_repository
from recall.workspace.core import Workspace

if TYPE_CHECKING:
    from recall.conversations.compact import Compacted
    from recall.guides.plan import GuidePlan, GuideRequest
    from recall.guides.run import GuideReport
    from recall.style_skill.skill import StyleSkill


def newest_transcript(workspace: Workspace) -> Path:
    from recall.conversations import transcripts

    return transcripts.newest_transcript(workspace.project.root)


def compact(
    workspace: Workspace,
    source: Path | Conversation,
    description: str,
    tool: str | None,
    progress: Progress,
) -> "Compacted":
    """Store a conversation's hand-off, or update the one that it has."""
    from recall.conversations.compact import compact_transcript
    from recall.workspace.conversations import as_transcript

    progress.begin("Reading the transcript (MB)")
    project, name = workspace.project, ""
    if isinstance(source, Conversation):
        name = source.transcript or source.id
        if source.project:
            project = Project(source.project, Path(source.root), in_git=False)
    return compact_transcript(
        workspace.db,
        as_transcript(workspace, source) if isinstance(source, Conversation) else source,
        project,
        source=name,
        actor=workspace.actor,
        description=description,
        tool=tool or workspace.config.tool,
        timeout=workspace.config.tool_timeout,
        progress=progress,
    )


def plan_guides(workspace: Workspace, request: "GuideRequest", progress: Progress) -> "GuidePlan":
    """Plan guides or docs. A folder of another project is documented as part of that project."""
    from recall.guides.plan import make_plan

    project = workspace.project
    folder = (project.root / request.folder).resolve()
    if find_repository(folder) or not folder.is_relative_to(project.root):
        project = projects.identify(workspace.db, folder)
    progress.begin("Reading the code")
    request = replace(request, timeout=workspace.config.tool_timeout)
    return make_plan(workspace.db, project, request, progress)


def write_guides(plan: "GuidePlan", progress: Progress) -> "GuideReport":
    """Carry out a plan. If it is cancelled, the report counts what is left."""
    from recall.guides.run import run_plan

    progress.begin("Writing modules", "Cancelled.")
    return run_plan(plan, progress)


def style_skill(
    workspace: Workspace, name: str, source: Path | None, regenerate: bool
) -> "StyleSkill":
    from recall.style_skill.skill import write_skill

    return write_skill(workspace.db, workspace.project, name, source, regenerate)

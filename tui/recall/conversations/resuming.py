"""The command that resumes a conversation in its own agent, or continues it in another."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

from recall.agents.agent import Agent
from recall.agents.registry import AGENTS
from recall.model.conversation import Conversation
from recall.model.errors import InvalidInput

# An id comes from a file's name or content, and must not pass for an option.
_PLAIN_ID = re.compile(r"\w[\w.:-]{0,199}", re.ASCII)
_CONTINUE = (
    "Below is the hand-off of an earlier conversation with a coding agent. Take it as background,"
    " check it against the code, and tell me briefly where the work stands before you go on.\n\n"
)


class Launch(NamedTuple):
    """An agent's program with its arguments, and the folder to run it in."""

    arguments: tuple[str, ...]
    folder: Path

    def __str__(self) -> str:
        """Quote it for a shell. It is only ever printed so, and run as a list."""
        return f"cd {shlex.quote(str(self.folder))} && {shlex.join(self.arguments)}"


def continuing_agents() -> list[Agent]:
    """List the agents that can be started with a prompt, the installed ones first."""
    agents = [agent for agent in AGENTS.values() if agent.transcripts]
    return sorted(agents, key=lambda agent: not is_installed(agent))


def is_installed(agent: Agent) -> bool:
    return shutil.which(agent.name) is not None


def obstacle(conversation: Conversation) -> str | None:
    """Say why its agent could not resume a conversation, or return None if it could."""
    if not os.path.exists(conversation.transcript):  # noqa: PTH110 (never raises)
        return "its transcript is gone"
    if not os.path.isdir(conversation.folder):  # noqa: PTH112
        return "its folder is not here"
    return None if _PLAIN_ID.fullmatch(conversation.id) else "no agent gives such an id"


def resume(conversation: Conversation) -> Launch:
    cause, transcripts = obstacle(conversation), AGENTS[conversation.agent].transcripts
    if transcripts and not cause:
        arguments = (conversation.agent, *transcripts.resume, conversation.id)
        return Launch(arguments, Path(conversation.folder))
    raise InvalidInput(
        f"This conversation cannot be resumed, because {cause}: continue it with its hand-off, as"
        f" in 'recall resume {conversation.short_id} --in {conversation.agent}'."
    )


def continue_in(agent: Agent, conversation: Conversation, handoff: str, fallback: Path) -> Launch:
    """Start a new conversation on the hand-off. `fallback` is for a folder that is not here."""
    if agent.transcripts is None:
        names = ", ".join(each.name for each in AGENTS.values() if each.transcripts)
        raise InvalidInput(f"{agent.title} cannot be started with a prompt: choose one of {names}.")
    folders = filter(os.path.isdir, (conversation.folder, conversation.root))
    arguments = (agent.name, *agent.transcripts.start, _CONTINUE + handoff)
    return Launch(arguments, Path(next(folders, fallback)))

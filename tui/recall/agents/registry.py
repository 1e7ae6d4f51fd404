"""The agents that recall can be set up for, by name."""

from recall.agents.claude import CLAUDE
from recall.agents.codex import CODEX
from recall.agents.cursor import CURSOR
from recall.agents.gemini import GEMINI
from recall.agents.opencode import OPENCODE

AGENTS = {agent.name: agent for agent in (CLAUDE, CODEX, GEMINI, CURSOR, OPENCODE)}
_BY_CLIENT_NAME = {name: agent.name for agent in AGENTS.values() for name in agent.client.names}


def usual_name(name: str) -> str:
    """Turn the name that an agent gives itself into ours. Any other name stays."""
    return _BY_CLIENT_NAME.get(name.lower(), name)


def all_names(name: str) -> tuple[str, ...]:
    """List the names of the agent that goes by this one."""
    agent = AGENTS.get(usual_name(name).lower())
    return (agent.name, *agent.client.names) if agent else (name,)

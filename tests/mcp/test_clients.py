"""What differs between the agents that call the server: their names, limits and reading."""

import json

import pytest
from mcp import types

from recall.mcp.handshake import INSTRUCTIONS
from recall.mcp.tools import TOOLS
from recall.model.history import Actor, ActorKind
from recall.model.text import estimate_tokens
from recall.model.view import EVERYTHING, Filters
from recall.store import entries, history
from tests.mcp.serving import in_process
from tests.support import add

# The nine tools of version 0.1.0, counted as below.
RELEASED_TOKENS = 2_910


def test_the_definitions_stay_small():
    fields = {"name", "description", "input_schema"}
    listed = (
        types.Tool(**tool.listing()).model_dump_json(include=fields) for tool in TOOLS.values()
    )
    assert sum(map(estimate_tokens, listed)) <= RELEASED_TOKENS
    assert len(INSTRUCTIONS.format(project='"a-project-with-a-long-name"')) <= 250


@pytest.mark.parametrize(
    ("client", "name"),
    [("claude-code", "claude"), ("codex-mcp-client", "codex"), ("gemini-cli-mcp-client", "gemini")],
)
async def test_an_agent_has_one_name_also_for_what_it_wrote_earlier(db, client, name):
    old = add(db, "Old", actor=Actor(ActorKind.AGENT, client))
    add(db, "Another's", actor=Actor(ActorKind.AGENT, "aider"))
    async with in_process(db.path, client) as agent:
        assert (await agent.store("New"))["agent"] == name
        await agent.call("update", id=old.id, summary="Changed.")
    assert [each.actor.name for each in history.revisions(db)] == [name, name, "aider", name]
    assert {item.writers for item in history.inbox(db, EVERYTHING)} == {(name,), ("aider",)}
    for spelling in (client, name.upper()):
        assert {each.topic for each in entries.each(db, Filters(agent=spelling))} == {"Old", "New"}


async def test_claude_gets_markdown_without_the_json_that_would_hide_it(db):
    add(db, "Deploys")
    async with in_process(db.path, "claude-code") as agent:
        context = await agent.result("recall", format="context")
        listed = await agent.result("recall")
    assert context.structured_content is None and "**Deploys**" in context.content[0].text
    assert listed.structured_content["entries"] == json.loads(listed.content[0].text)


@pytest.mark.parametrize("arguments", [{"limit": 30}, {"format": "context", "budget": 90_000}])
async def test_a_large_reply_fits_codex_and_gemini(db, arguments):
    for number in range(30):
        summary = " ".join(f'"cache{number}x{word}" stays' for word in range(400))
        add(db, f"Cache {number}", summary, importance="strategic")
    async with in_process(db.path, "codex-mcp-client") as agent:
        for_codex = await agent.result("recall", **arguments)
    async with in_process(db.path, "gemini-cli-mcp-client") as agent:
        for_gemini = await agent.result("recall", **arguments)
    assert 10_000 < len(for_codex.model_dump_json(exclude_none=True).encode()) < 40_000
    assert 10_000 < len(for_gemini.content[0].text) < 40_000

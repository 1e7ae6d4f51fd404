"""The server's tools in each agent, and each agent as the writer behind `--tool`."""

import json
import re

import pytest

from recall.inspection.run import TOOL_TOKENS
from recall.mcp.handshake import INSTRUCTIONS
from recall.mcp.tools import TOOLS
from recall.model.text import estimate_tokens
from tests import release
from tests.real_agents.programs import only, strings_in
from tests.support import RECALL, add, write_files

NOTE = {"topic": "Queue choice", "summary": "Jobs run on Redis.", "tags": ["jobs"]}


def test_the_tools_are_listed_and_work(agent, db):
    add(db, "Deploys", "We deploy on Tuesdays.", project_id="shop")
    agent.wire()
    # Codex names only the server until a script asks for its tools.
    listing = ["exec", "text(ALL_TOOLS.map((tool) => tool.name))"]
    outcome = agent.ask(
        "Hello",
        listing if agent.name == "codex" else agent.shell("sleep 3"),
        agent.call("memory_store", **NOTE),
        agent.call("memory_recall", format="context"),
        agent.call("memory_ask", question="When do we deploy?"),
    )
    assert INSTRUCTIONS.format(project='"shop"') in outcome.text(1)
    assert set(re.findall(r"recall_+((?:memory|conversation)_\w+)", outcome.text(1))) == {*TOOLS}
    assert "- **Queue choice** (jobs): Jobs run on Redis." in outcome.text(3)
    assert outcome.text(4).count("on Tuesdays") > outcome.text(3).count("on Tuesdays")
    if agent.name != "codex":  # whose scripts are given the whole reply as JSON
        assert "\n- **Queue choice**" in outcome.text(3)
    assert agent.recall_json("show", "2")[0]["agent"] == agent.name


def test_a_large_reply_arrives_with_every_hit(agent, db):
    topics = [f"Cache{number:02}x" for number in range(30)]
    for topic in topics:
        add(db, topic, 'Keep the "zebra" warm. ' * 20, details="A long line.\n" * 400)
    agent.wire()
    search = agent.call("memory_search", query="zebra", limit=30)
    outcome = agent.ask("Hello", agent.shell("sleep 3"), search)
    before, after = outcome.text(1), outcome.text(2)
    assert [topic for topic in topics if after.count(topic) == before.count(topic)] == []
    assert len(after) - len(before) > 35_000


def tool_tokens(request):
    """Count our tools' definitions in a request, in whichever protocol."""
    listed = [
        each for tool in request["tools"] for each in tool.get("functionDeclarations", [tool])
    ]
    ours = [tool for tool in listed if "recall_" in tool.get("function", tool).get("name", "")]
    return len(ours), sum(estimate_tokens(json.dumps(tool, separators=(",", ":"))) for tool in ours)


@only("claude", "gemini", "opencode")  # Codex sends no definition until it is asked for one
def test_the_tools_cost_no_more_than_the_first_releases(agent, home):
    old = release.unpack(home / "release") or pytest.skip("needs this repository's history")
    agent.variables = (*agent.variables, ("ENABLE_TOOL_SEARCH", "false"))  # Claude Code's switch
    agent.wire()
    now = tool_tokens(agent.ask("Hello", agent.shell("sleep 3")).requests[-1])
    (home / ".local/share/recall").rename(home / "newer-store")
    agent.variables = (*agent.variables, *old.items())
    then = tool_tokens(agent.ask("Hello", agent.shell("sleep 3")).requests[-1])
    print(agent.name, "tools and tokens:", then, "->", now)
    assert (then[0], now[0]) == (9, len(TOOLS))
    assert now[1] <= then[1]
    assert 0.7 < TOOL_TOKENS / now[1] < 1.25  # Gemini CLI adds an argument to each tool


def test_as_a_tool_it_answers_and_cannot_write(agent, db, home):
    add(db, "Briefmark")
    agent.wire("--reminders")
    if agent.name == "codex":  # as the first release wired it, and with its writes approved
        agent.configure("mcp_servers", "recall", "env_vars", value=[])
        agent.configure("mcp_servers", "recall", "default_tools_approval_mode", value="approve")
    said = {"type": "user", "sessionId": "s", "message": {"role": "user", "content": "Fix refunds"}}
    write_files(home, {"said.jsonl": json.dumps(said) + "\n"})
    lists = dict.fromkeys(("pending", "decisions", "constraints"), ())
    answer = json.dumps({"objective": "Written by the model", "state": "Open"} | lists)
    attempts = [agent.call("memory_store", **NOTE), agent.write(f"{agent.project}/made.py")]
    outcome = agent.run(
        *(*RECALL, "compact", "--transcript", home / "said.jsonl", "--tool", agent.name),
        steps=[*attempts, answer],
        aside=answer,
    )
    assert "Written by the model" in outcome.stdout, outcome.stderr
    sent = "\n".join(strings_in([outcome.requests, outcome.asides]))
    assert "Fix refunds" in sent and "Briefmark" not in sent
    if agent.name in ("claude", "opencode"):
        assert outcome.requests == []  # it was offered no tool at all
    else:
        assert len(outcome.requests) == len(attempts) + 1
    assert agent.name != "codex" or "Memory is read-only" in sent
    assert [entry["category"] for entry in agent.recall_json("search")].count(None) == 1
    assert not (agent.project / "made.py").exists()
    agent.recall("sync", "--only", "conversations")
    assert agent.recall_json("conversations", "--all") == []

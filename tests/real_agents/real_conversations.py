"""A conversation is found, handed off and resumed."""

import shlex

from tests.real_agents.programs import only
from tests.support import add

PROMPT = "Round every refund to whole cents"


def test_a_conversation_is_found_handed_off_and_resumed(agent, db):
    add(db, "Briefmark")
    agent.wire(*(() if agent.name == "opencode" else ("--capture",)))
    steps = (agent.write("billing/cents.py"), agent.shell("make test"), "They are rounded now.")
    agent.ask(PROMPT, *steps)

    agent.recall("sync", "--only", "conversations")
    (found,) = agent.recall_json("conversations", "cents")
    assert (found["agent"], found["resumable"]) == (agent.name, True)
    assert "billing/cents.py" in str(found["files"])

    if agent.name == "opencode":  # which has no hook for it
        agent.recall("compact", "--conversation", found["id"])
    (handoff,) = agent.recall_json("search", "category:hand-off")
    text = " ".join(handoff[key] for key in ("topic", "summary", "details"))
    assert all(part in text for part in (PROMPT, "billing/cents.py", "make test", "1 failed"))
    assert "Briefmark" not in text and "Memory Context" not in text
    following = agent.ask("What next?").first
    assert PROMPT in following and following.count("# Memory Context") == 1

    # The printed command opens the agent's screen, so its arguments go into a run without one.
    printed = shlex.split(agent.recall("resume", found["id"], "--print").stdout)
    assert printed[:4] == ["cd", str(agent.project), "&&", agent.name]
    resumed = agent.ask("Go on", flags=printed[4:]).first
    assert "X = 1" in resumed and "X = 1" not in following  # only its own history holds that
    assert resumed.count("Briefmark") == 1


@only("claude")
def test_a_refused_plan_is_not_handed_off(agent):
    todo = {"content": "Rewrite the zebra", "status": "pending", "activeForm": "Rewriting"}
    flags = ("--disallowedTools=TodoWrite",)
    outcome = agent.ask(PROMPT, ["TodoWrite", {"todos": [todo]}], "No plan.", flags=flags)
    assert "tool_use_error" in outcome.last
    handoff = agent.recall("compact").stdout
    assert PROMPT in handoff and "zebra" not in handoff

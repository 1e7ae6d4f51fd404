"""Reminders arrive with a prompt or after a file is read, and only once."""

import pytest

from tests.support import add

NOTE = "Retry refund webhooks five times with jittered backoff, see billing/refunds.py"
MARK, QUESTION = "five times with jittered", "why do refund webhooks retry with backoff?"
FILE = "billing/refunds.py"


@pytest.fixture(autouse=True)
def _a_note_that_the_brief_has_no_room_for(agent, db):
    add(db, "Refund webhooks", NOTE, project_id="shop", importance="tactical")
    for number in range(60):
        rule = " ".join(f"rule{number}x{word}" for word in range(30))
        add(db, f"Rule {number}", rule, project_id="shop", importance="strategic")
    agent.recall("search", "webhooks")
    agent.wire("--reminders")


def counts(outcome):
    return [outcome.text(number).count(MARK) for number in range(len(outcome.requests))]


def resuming(agent):
    agent.recall("sync", "--only", "conversations")
    (found,) = agent.recall_json("conversations")
    assert MARK not in agent.recall("read", found["id"]).stdout
    return agent.recall("resume", found["id"], "--print").stdout.split()[4:]


def test_a_prompt_brings_it_once_also_when_resumed(agent):
    assert counts(agent.ask(QUESTION, agent.read(FILE))) == [1, 1]
    # Under -p Gemini CLI puts the brief before the prompt, and a resume drops that whole message.
    kept = 0 if agent.name == "gemini" else 1
    assert counts(agent.ask(QUESTION, flags=resuming(agent))) == [kept]
    assert counts(agent.ask(QUESTION)) == [1]


def test_reading_the_file_brings_it_once(agent):
    outcome = agent.ask("Tidy up", agent.read("Makefile"), agent.read(FILE), agent.read(FILE))
    assert counts(outcome) == [0, 0, 1, 1]
    assert "RETRIES = 5" in outcome.text(2)


def test_it_comes_again_after_a_compaction(agent):
    assert counts(agent.ask(QUESTION, " ".join(map(str, range(4_000))))) == [1]
    flags = resuming(agent)
    if agent.name == "claude":
        agent.ask("/compact", flags=flags)
    else:  # they compact once the model reports a full context
        summary = "<state_snapshot>Nothing much.</state_snapshot>"
        steps = (agent.read("Makefile"), summary)
        agent.ask("Go on", *steps, flags=flags, tokens=2_000_000, aside=summary)
    assert counts(agent.ask("And now?", agent.read(FILE), flags=flags)) == [0, 1]

"""Reading the events that agents give their hooks. The shapes are those of the real programs."""

import json

import pytest

from recall.agents.gemini import AFTER_COMPACTION
from recall.agents.hooks import conversation_key, files_read, forgets_context, prompt_of
from recall.agents.registry import AGENTS
from tests.support import write_files


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("Why <b>retry</b>?", "Why <b>retry</b>?"),
        ("<div> is misplaced", "<div> is misplaced"),
        ("<hook_context># Memory Context\n- a</hook_context>\n\nWhy retry?", "Why retry?"),
        ("<ide_opened_file>a.py</ide_opened_file>Why retry?", "Why retry?"),
        ("# Context\n## Open tabs:\n- a.py\n## My request for Codex:\nWhy retry?", "Why retry?"),
        ("Why @a.py\n--- Content from referenced files ---\nX = 1", "Why @a.py"),
        ("<task-notification>\n<task-id>a1</task-id>\n</task-notification>", ""),
        ("<subagent_notification>Retries are done</subagent_notification>", ""),
        (["not", "text"], ""),
    ],
)
def test_a_prompt_is_what_was_typed(prompt, typed):
    assert prompt_of({"prompt": prompt}) == typed


@pytest.mark.parametrize(
    ("agent", "cwd", "tool", "given", "names"),
    [
        ("claude", "", "Read", {"file_path": "src/a.py"}, ["src/a.py"]),
        ("claude", "", "Write", {"file_path": "src/a.py"}, []),
        ("claude", "src", "Bash", {"command": "cd src && cat a.py"}, ["src/a.py"]),
        ("codex", "", "Bash", {"command": "cd src && cat a.py ../b.py"}, ["src/a.py", "b.py"]),
        ("codex", "src", "Bash", {"command": "nl -ba a.py | sed -n '1,9p'"}, ["src/a.py"]),
        ("codex", "", "Bash", {"command": "sed -n 1,5p b.py 2>/dev/null; tail b.py"}, ["b.py"]),
        ("codex", "", "Bash", {"command": "sed -i s/a/b/ b.py; git add b.py; cat no.py"}, []),
        ("codex", "", "Bash", {"command": "cat b.py > c.py; wc -l b.py"}, []),
        ("codex", "", "Bash", "cat b.py", []),
        ("gemini", "", "read_file", {"file_path": "./src/a.py"}, ["src/a.py"]),
        ("gemini", "", "read_file", {}, []),
        (
            "gemini",
            "",
            "run_shell_command",
            {"command": "cat a.py", "dir_path": "src"},
            ["src/a.py"],
        ),
    ],
)
def test_the_files_that_a_tool_showed(home, agent, cwd, tool, given, names):
    write_files(home, {"src/a.py": "", "b.py": ""})
    event = {"cwd": str(home / cwd), "tool_name": tool, "tool_input": given}
    assert files_read(event, AGENTS[agent], home) == [home / name for name in names]


def test_a_subagent_is_a_conversation_of_its_own():
    assert conversation_key({"session_id": "s1"}) == "s1"
    assert conversation_key({"session_id": "s1", "agent_id": "a2"}) == "s1/a2"
    assert conversation_key({}) == ""


def test_geminis_transcript_tells_of_its_compactions(home):
    file = home / "session.jsonl"
    event = {"session_id": "s1", "hook_event_name": "BeforeAgent", "transcript_path": str(file)}
    assert conversation_key(event) == "s1"
    file.write_text(json.dumps({"type": "user", "content": f'It said "{AFTER_COMPACTION}".'}))
    assert conversation_key(event) == "s1"
    file.write_text(json.dumps({"type": "gemini", "content": [{"text": AFTER_COMPACTION}]}))
    assert conversation_key(event) == "s1/1"


@pytest.mark.parametrize(
    ("agent", "event", "forgets"),
    [
        ("claude", {"hook_event_name": "SessionStart", "source": "compact"}, True),
        ("codex", {"hook_event_name": "SessionStart", "source": "clear"}, True),
        ("codex", {"hook_event_name": "SessionStart", "source": "resume"}, False),
        ("gemini", {"hook_event_name": "PreCompress", "trigger": "manual"}, True),
        ("gemini", {"hook_event_name": "PreCompress", "trigger": "auto"}, False),
    ],
)
def test_what_empties_a_context(agent, event, forgets):
    assert forgets_context(event, AGENTS[agent]) is forgets

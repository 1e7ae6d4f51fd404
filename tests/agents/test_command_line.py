import signal
import sys
import threading
from pathlib import Path

import pytest

from recall.agents import command_line
from recall.model.errors import Interrupted, InvalidInput
from recall.model.progress import Progress
from tests.agents.stand_ins import alive, answering, calls, pids_in, stand_in, wait_until
from tests.support import write_files

TOKEN = "ghp_" + "a1B2" * 9
READ_ONLY = {
    "gemini": "--approval-mode default -o json --skip-trust",
    "qwen": "--approval-mode plan -o json",
    "codex": "exec -s read-only --skip-git-repo-check --ephemeral -",
    "claude": "-p --output-format json --no-session-persistence --strict-mcp-config --tools ",
    "opencode": "run --agent recall --title recall",
}


@pytest.mark.parametrize("tool", READ_ONLY)
def test_a_tool_runs_read_only_in_an_empty_folder_with_a_masked_prompt(home, tool, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(home / "shop"))
    answering(home, tool, f"```markdown\nPrüfung {TOKEN}\n```")
    answer = command_line.ask(tool, f"$(touch x); `id` 缓存 {TOKEN}", str)
    assert (answer.writer, answer.failures, answer.credit) == (tool, (), tool)
    assert answer.value.startswith("Prüfung") and TOKEN not in answer.value
    assert " ".join((home / f"{tool}.args").read_text().splitlines()) == READ_ONLY[tool]
    prompt = (home / f"{tool}.stdin").read_text()
    assert prompt.startswith("$(touch x); `id` 缓存 ") and TOKEN not in prompt
    environment = dict(
        line.partition("=")[::2] for line in (home / f"{tool}.env").read_text().splitlines()
    )
    assert environment["RECALL_NESTED"] == "1" and "CLAUDE_PROJECT_DIR" not in environment
    assert "shop" not in environment["PWD"] and not Path(environment["PWD"]).exists()
    assert Path(environment["PWD"]).is_relative_to(home) == (tool == "gemini")


def test_the_chain_falls_back_and_says_why(home):
    stand_in(home, "claude", """echo '{"is_error": true, "result": "Not logged in"}'""")
    stand_in(home, "gemini", """echo '{"error": {"message": "no quota"}}' >&2; exit 41""")
    answering(home, "qwen", "I cannot help with that.")
    answering(home, "codex", 'Here it is: {"purpose": "Pays."} Anything else?')
    answer = command_line.ask("claude", "?", command_line.json_object)
    assert answer.value == {"purpose": "Pays."}
    assert answer.credit == (
        "codex (claude: reported an error, Not logged in; gemini: exit 41, no quota; "
        "qwen: the answer holds no JSON object)"
    )


def test_builtin_comes_last_and_claude_is_never_a_fallback(home):
    answering(home, "claude", "Hello")
    stand_in(home, "codex", "true")
    (home / "bin/qwen").write_text("not a program")
    (home / "bin/qwen").chmod(0o755)
    answer = command_line.ask("codex", "?", str)
    assert answer.value is None and calls(home, "claude") == 0
    assert answer.credit == (
        "builtin (codex: gave no answer; gemini: not installed; "
        "qwen: could not start (Exec format error))"
    )
    assert (
        command_line.ask("builtin", "?", str) == command_line.ToolAnswer()
        and calls(home, "codex") == 1
    )
    with pytest.raises(InvalidInput, match="use one of"):
        command_line.ask("sh", "?", str)


def test_notices_before_the_json_and_plain_text_are_both_read(home):
    stand_in(home, "gemini", """echo '[warn] cached login'; echo '{"response": "Fine."}'""")
    stand_in(home, "qwen", "echo Plain.")
    assert [command_line.ask(tool, "?", str).value for tool in ("gemini", "qwen")] == [
        "Fine.",
        "Plain.",
    ]


def test_a_tool_that_calls_recall_cannot_start_another(home, monkeypatch):
    answering(home, "gemini", "Hello")
    monkeypatch.setenv("RECALL_NESTED", "1")
    assert command_line.ask("gemini", "?", str).writer == "builtin"
    assert calls(home, "gemini") == 0


def test_endless_output_is_cut_off(home):
    stand_in(home, "gemini", "cat /dev/zero")
    assert command_line.ask("gemini", "?", str).failures[0] == "gemini: printed more than 8 MiB"


def test_a_time_out_kills_the_children_and_falls_back(home):
    stand_in(home, "gemini", f"sleep 600 & echo $$ $! > {home}/pids; wait")
    answering(home, "qwen", "Hello")
    answer = command_line.ask("gemini", "?", str, timeout=1.5)
    assert answer.credit == "qwen (gemini: timed out after 1.5 s)"
    assert len(pids_in(home / "pids")) == 2
    wait_until(lambda: not any(map(alive, pids_in(home / "pids"))))


def test_cancelling_kills_even_a_child_in_a_session_of_its_own(home):
    child = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    stand_in(home, "gemini", f"{sys.executable} -S -c '{child}' > {home}/pids")
    answering(home, "qwen", "Hello")
    progress = Progress()
    threading.Thread(
        target=lambda: (wait_until(lambda: pids_in(home / "pids")), progress.cancel())
    ).start()
    with pytest.raises(Interrupted):
        command_line.ask("gemini", "?", str, progress=progress)
    wait_until(lambda: not alive(pids_in(home / "pids")[0]))
    assert calls(home, "qwen") == 0


def test_being_terminated_takes_the_tool_along(home):
    stand_in(home, "gemini", f"echo $$ > {home}/pids; kill -TERM $PPID; sleep 600")
    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(Interrupted):
        command_line.ask("gemini", "?", str)
    assert not alive(pids_in(home / "pids")[0]) and signal.getsignal(signal.SIGTERM) == before


def test_excerpts_hold_no_secret_file_and_no_half_secret(home):
    root = home / "shop"
    write_files(home, {"outside.py": "x", "shop/.env": "A=1", "shop/a.py": f"t = '{TOKEN}'"})
    (root / "link.py").symlink_to(root / ".env")
    for path in (".env", "link.py", "../outside.py", "missing.py"):
        assert command_line.file_excerpt(root, path, 100) is None
    excerpt = command_line.file_excerpt(root, "a.py", 20)
    assert excerpt.startswith("t = '") and "a1B2" not in excerpt and len(excerpt) == 20

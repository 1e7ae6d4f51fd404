"""The plug-in, run by Node with the calls that OpenCode makes, and a stand-in for the hook."""

import json
import shutil
import subprocess

import pytest

from recall.agents import plugin_file
from recall.agents.opencode import OPENCODE

NODE = shutil.which("node")
pytestmark = pytest.mark.skipif(not NODE, reason="needs node")

CONVERSATION = """
import { Recall } from "./recall.mjs";
const hooks = await Recall({ directory: "/shop" });
const tell = (type, properties) => hooks.event({ event: { type, properties } });
const parts = [{ id: "prt_1", type: "text", text: "Why?" }], system = [], result = { output: "X" };
await tell("session.created", { info: { id: "s" } });
await tell("session.created", { info: { id: "child", parentID: "s" } });
await hooks["chat.message"]({ sessionID: "s" }, { message: { id: "m" }, parts });
await hooks["chat.message"]({ sessionID: "child" }, { message: { id: "n" }, parts });
for (const tool of ["bash", "read"]) {
  await hooks["tool.execute.after"]({ tool, sessionID: "child", args: { filePath: "a" } }, result);
}
await tell("session.compacted", { sessionID: "s" });
await hooks["tool.execute.after"]({ tool: "read" }, null);
for (const sessionID of ["s", "s", "child"]) {
  await hooks["experimental.chat.system.transform"]({ sessionID }, { system });
}
console.log(JSON.stringify([parts.map((part) => part.text), system, result.output]));
"""
ECHO = 'cat >> events; echo >> events; echo \'{"hookSpecificOutput":{"additionalContext":"Note"}}\''


def converse(home, launch, reminders=True):
    text = plugin_file.edited("", OPENCODE, launch, reminders)
    if "sleep" in launch[-1]:
        text = text.replace("* 1000", "* 10")  # spares the test the wait
    (home / "recall.mjs").write_text(text)
    (home / "run.mjs").write_text(CONVERSATION)
    done = subprocess.run([NODE, "run.mjs"], cwd=home, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def test_it_sends_the_usual_events_and_passes_the_replies_on(home):
    assert converse(home, ["sh", "-c", ECHO]) == [["Why?", "Note"], ["Note"], "X\n\nNote"]
    events = list(map(json.loads, (home / "events").read_text().splitlines()))
    assert {(each.pop("session_id"), each.pop("cwd")) for each in events} == {("s", "/shop")}
    read = {"agent_id": "child", "tool_name": "Read", "tool_input": {"file_path": "a"}}
    assert events == [
        {"hook_event_name": "SessionStart", "source": "startup"},
        {"hook_event_name": "UserPromptSubmit", "prompt": "Why?"},
        {"hook_event_name": "PostToolUse", **read},
        {"hook_event_name": "SessionStart", "source": "compact"},
    ]


def test_without_reminders_it_gives_only_the_brief(home):
    assert converse(home, ["sh", "-c", ECHO], reminders=False) == [["Why?"], ["Note"], "X"]


@pytest.mark.parametrize(
    "launch", [["/gone/python"], ["sh", "-c", "echo junk; exit 2"], ["sh", "-c", "exec sleep 900"]]
)
def test_a_hook_that_is_gone_fails_or_hangs_changes_nothing(home, launch):
    assert converse(home, launch) == [["Why?"], [], "X"]

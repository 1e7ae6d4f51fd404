"""Putting a small invented conversation into a home, where and how each agent keeps it.

    put(home, "codex", folder, [person("Fix it"), edit("a.py"), run("pytest", "1 passed")])

Putting the same conversation again with more steps only adds to what was there.
"""

import json
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from typing import NamedTuple

from recall.agents.claude import folder_slug
from tests.conversations.samples import TIME, said, used, write

AGENTS = ("claude", "codex", "gemini", "opencode")
SESSION = "0a1b2c3d-1111-4222-8333-444455556666"


class Step(NamedTuple):
    kind: str
    text: str
    output: str = ""
    ok: bool = True


def person(text):
    return Step("person", text)


def agent(text):
    return Step("agent", text)


def read(path):
    return Step("read", path, "the file's text")


def edit(path, ok=True):
    return Step("edit", path, "Edited" if ok else "The text to replace was not found", ok)


def run(command, output="", ok=True):
    return Step("run", command, output, ok)


def store(topic):
    """A call of our own `memory_store`."""
    return Step("store", topic, "Stored")


def put(home, name, folder, steps, session=SESSION, time=TIME, title="", branch="retries"):
    """Write the conversation, with a step each minute from `time` on, and return its file.

    Codex's transcripts hold no title, and Gemini's and OpenCode's no branch.
    """
    start = datetime.fromisoformat(time)
    timed = [(n, start + timedelta(minutes=n), step) for n, step in enumerate(steps)]
    return _WRITERS[name](home, folder, timed, session, start, title, branch)


def _iso(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%S}.000Z"


def _claude(home, folder, timed, session, start, title, branch):
    records = [{"type": "ai-title", "aiTitle": title, "sessionId": session}] if title else []
    for number, moment, (kind, text, output, ok) in timed:
        if kind == "person":
            new = [said("user", text)]
        elif kind == "agent":
            new = [said("assistant", [{"type": "text", "text": text}])]
        else:
            name, given = {
                "read": ("Read", {"file_path": f"{folder}/{text}"}),
                "edit": ("Edit", {"file_path": f"{folder}/{text}"}),
                "run": ("Bash", {"command": text}),
                "store": ("mcp__recall__memory_store", {"topic": text, "summary": "A note."}),
            }[kind]
            new = used(name, given, output, not ok, call=f"toolu_{number}")
        common = {"isSidechain": False, "cwd": str(folder), "sessionId": session}
        common |= {"gitBranch": branch, "timestamp": _iso(moment)}
        records += [common | each | {"uuid": f"{number}-{n}"} for n, each in enumerate(new)]
    return write(home / f".claude/projects/{folder_slug(folder)}/{session}.jsonl", records)


def _codex(home, folder, timed, session, start, title, branch):
    about = {"id": session, "cwd": str(folder), "git": {"branch": branch}}
    records = [{"timestamp": _iso(start), "type": "session_meta", "payload": about}]
    for number, moment, step in timed:
        records += [
            {"timestamp": _iso(moment), "type": kind, "payload": payload}
            for kind, payload in _codex_payloads(folder, number, step)
        ]
    name = f"{start:%Y/%m/%d}/rollout-{start:%Y-%m-%dT%H-%M-%S}-{session}.jsonl"
    return write(home / ".codex/sessions" / name, records)


def _codex_payloads(folder, number, step):
    kind, text, output, ok = step
    if kind in ("person", "agent"):
        role, block = ("user", "input_text") if kind == "person" else ("assistant", "output_text")
        content = [{"type": block, "text": text}]
        return [("response_item", {"type": "message", "role": role, "content": content})]
    if kind == "edit":
        item = {"type": "FileChange", "changes": {f"{folder}/{text}": {"type": "update"}}}
        item |= {"stdout": output if ok else "", "stderr": "" if ok else output}
    elif kind == "store":
        item = {"type": "McpToolCall", "server": "recall", "tool": "memory_store"}
        item |= {"arguments": {"topic": text, "summary": "A note."}}
    else:
        command = ["/bin/bash", "-lc", f"cat {text}" if kind == "read" else text]
        item = {"type": "CommandExecution", "command": command, "cwd": f"file://{folder}"}
        item |= {"aggregated_output": output, "exit_code": int(not ok)}
    item |= {"id": f"exec-{number}", "status": "completed" if ok else "failed"}
    call = {"call_id": f"call_{number}"}
    return [
        ("response_item", {"type": "custom_tool_call", "name": "exec", "input": "text(1)"} | call),
        ("event_msg", {"type": "item_completed", "item": item}),
        ("response_item", {"type": "custom_tool_call_output", "output": "Script completed"} | call),
    ]


def _gemini(home, folder, timed, session, start, title, branch):
    listing = home / ".gemini/projects.json"
    listed = json.loads(listing.read_text())["projects"] if listing.exists() else {}
    project = listed.setdefault(str(folder), f"{folder.name}-{len(listed)}")
    write(listing, [{"projects": listed}])
    records = [{"sessionId": session, "projectHash": "0" * 64, "startTime": _iso(start)}]
    records += [{"$set": {"summary": title}}] if title else []
    for number, moment, (kind, text, output, ok) in timed:
        message = {"id": f"m{number}", "timestamp": _iso(moment), "type": "gemini", "content": ""}
        if kind == "person":
            records.append(message | {"type": "user", "content": [{"text": text}]})
        elif kind == "agent":
            records.append(message | {"content": text})
        else:
            name, given = {
                "read": ("read_file", {"file_path": text}),
                "edit": ("replace", {"file_path": text}),
                "run": ("run_shell_command", {"command": text}),
                "store": ("mcp_recall_memory_store", {"topic": text, "summary": "A note."}),
            }[kind]
            answer = {"output" if ok else "error": output}
            if kind == "run":
                answer = {"output": f"Output: {output}" + ("" if ok else "\nExit Code: 1")}
            call = {"id": f"call-{number}", "name": name, "args": given}
            call["status"] = "error" if "error" in answer else "success"
            call["result"] = [{"functionResponse": {"name": name, "response": answer}}]
            records += [message, message | {"toolCalls": [call]}]
        records.append({"$set": {"lastUpdated": _iso(moment)}})
    name = f"session-{start:%Y-%m-%dT%H-%M}-{session[:8]}.jsonl"
    return write(home / ".gemini/tmp" / project / "chats" / name, records)


_OPENCODE_TABLES = """
CREATE TABLE IF NOT EXISTS session
    (id PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS part
    (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
"""


def _opencode(home, folder, timed, session, start, title, branch):
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    began = now = int(start.timestamp() * 1000)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(_OPENCODE_TABLES)
        for number, moment, step in timed:
            key, now = f"{session}-{number:06}", int(moment.timestamp() * 1000)
            role = json.dumps({"role": "user" if step.kind == "person" else "assistant"})
            part = json.dumps(_opencode_part(folder, number, step))
            db.execute("REPLACE INTO message VALUES (?,?,?,?,?)", (key, session, now, now, role))
            db.execute(
                "REPLACE INTO part VALUES (?,?,?,?,?,?)", (key, key, session, now, now, part)
            )
        about = (session, str(folder), title or f"New session - {_iso(start)}", began, now)
        db.execute("REPLACE INTO session VALUES (?,NULL,?,?,?,?)", about)
    return path


def _opencode_part(folder, number, step):
    kind, text, output, ok = step
    if kind in ("person", "agent"):
        return {"type": "text", "text": text}
    name, given = {
        "read": ("read", {"filePath": f"{folder}/{text}"}),
        "edit": ("edit", {"filePath": f"{folder}/{text}"}),
        "run": ("bash", {"command": text}),
        "store": ("recall_memory_store", {"topic": text, "summary": "A note."}),
    }[kind]
    state = (
        {"status": "completed", "output": output} if ok else {"status": "error", "error": output}
    )
    if kind == "run":
        state = {"status": "completed", "output": output, "metadata": {"exit": int(not ok)}}
    state["input"] = given
    return {"type": "tool", "tool": name, "callID": f"call_{number}", "state": state}


_WRITERS = {"claude": _claude, "codex": _codex, "gemini": _gemini, "opencode": _opencode}

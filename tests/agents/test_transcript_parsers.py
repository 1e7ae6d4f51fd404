import json
import sqlite3
from contextlib import closing

import pytest

from recall.agents import claude_transcript, codex_transcript, gemini_transcript
from recall.agents.transcript import (
    NOT_RUN,
    AgentMessage,
    CompactionSummary,
    Metadata,
    PlanUpdate,
    SubagentReport,
    ToolCall,
    ToolResult,
    UserMessage,
)
from recall.conversations.transcripts import newest_transcript, open_transcript
from recall.model.errors import InvalidInput
from tests.conversations import homes
from tests.conversations import samples as talk
from tests.conversations.homes import SESSION, agent, edit, person, put, read, run, store
from tests.conversations.samples import said, used

REFUSAL = "The user doesn't want to proceed with this tool use. "


def parsed(module, records):
    """Parse as a sync does: lines that the parser skips are never decoded."""
    lines = (json.dumps(record, separators=(",", ":")).encode() for record in records)
    kept = (json.loads(line) for line in lines if not module.PARSER.skips(line))
    return list(module.PARSER.parse(kept))


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def texts(kind, events):
    return [event.text for event in only(kind, events)]


def titles(events):
    return [event.title for event in only(Metadata, events) if event.title]


@pytest.mark.parametrize("name", homes.AGENTS)
def test_each_agent_gives_the_same_conversation(home, name):
    shop = home / "shop"
    steps = [person("Fix it"), read("a.py"), edit("b.py"), edit("c.py", ok=False)]
    steps += [run("make test", "1 failed", ok=False), store("Backoff"), agent("Half done.")]
    put(home, name, shop, steps)
    transcript = open_transcript(newest_transcript(shop))
    events = list(transcript.events)
    calls, results = only(ToolCall, events), only(ToolResult, events)

    assert transcript.agent.name == name
    assert texts(UserMessage | AgentMessage, events) == ["Fix it", "Half done."]
    assert len({call.id for call in calls}) == 5 and all(call.tool for call in calls)
    assert [result.call for result in results] == [call.id for call in calls]
    assert [result.ok for result in results] == [True, True, False, False, True]
    assert [shop / path for path in (*calls[0].read, *calls[1].changed)] == [
        shop / "a.py",
        shop / "b.py",
    ]
    assert (calls[3].command, results[3].output.strip()) == ("make test", "1 failed")
    assert calls[4].tool.endswith("memory_store") and calls[4].subject == "Backoff"
    assert {each.conversation for each in only(Metadata, events)} - {""} == {SESSION}
    assert [each.time for each in only(Metadata, events)][-1].startswith("2026-03-01T10:06:00")


def queued(operation, **fields):
    return {"type": "queue-operation", "operation": operation, "timestamp": talk.TIME, **fields}


def attached(prompt, mode="prompt"):
    about = {"type": "queued_command", "prompt": prompt, "commandMode": mode}
    return {"isSidechain": False, "attachment": about, "type": "attachment"}


def test_what_was_typed_while_a_tool_ran_comes_once():
    reason = f"{REFUSAL}To tell you how to proceed, the user said:\nnot on main"
    records = [
        *(queued("enqueue", content="use five"), queued("remove")),
        *(queued("enqueue", content="use five"), queued("remove")),
        *(queued("enqueue", content="next turn"), queued("dequeue"), said("user", "next turn")),
        *(queued("enqueue", content="taken back"), queued("popAll", content="taken back")),
        *(queued("enqueue", content="/model"), queued("remove")),
        *(queued("enqueue", content="a"), attached("a"), queued("remove", content="a")),
        *(queued("enqueue", content="b"), queued("remove", content="b"), attached("b")),
        *(queued("enqueue", content="c"), queued("remove", content="c", reason="x"), attached("c")),
        attached("A job ended", mode="task-notification"),
        *used("Bash", {"command": "git push"}, reason, failed=True),
    ]
    events = parsed(claude_transcript, records)
    typed = ["use five", "use five", "next turn", "a", "b", "c", "not on main"]
    assert texts(UserMessage, events) == typed
    assert only(ToolResult, events) == [ToolResult("toolu_1", False, NOT_RUN)]


def test_only_claude_s_own_titles_count_and_the_person_s_comes_first():
    def summary(text, leaf):
        return {"type": "summary", "summary": text, "leafUuid": leaf}

    records = [summary("Another's", "x"), summary("Ahead", "1"), said("user", "Go", uuid="1")]
    records += [summary("Behind", "1"), {"type": "custom-title", "customTitle": "Mine"}]
    records += [summary("Late", "1"), {"type": "ai-title", "aiTitle": "Later"}]
    assert titles(parsed(claude_transcript, records)) == ["Ahead", "Behind", "Mine"]


def test_what_claude_sends_in_the_person_s_name_is_left_out():
    command = "<command-message>r</command-message>\n<command-name>/review</command-name>\n"
    after = "\n\nIf you need specific details from before {} (like code), read x.jsonl"
    summary = "This session is being continued from before.\n\nAnalysis:\nHm.\nSummary:\nWe did X."
    records = [
        said("user", f"{command}<command-args>12</command-args>"),
        said("user", "<command-name>/model</command-name><command-args>big</command-args>"),
        said("user", "Operation stopped by hook: no"),
        said("user", "From a timer", origin={"kind": "schedule"}),
        said("user", "Implement this" + after.format("exiting plan mode")),
        said("user", summary + after.format("compaction"), isCompactSummary=True),
        said("user", "<bash-input>rm old.py</bash-input>", uuid="1"),
        *used("TodoWrite", {"todos": [{"content": "Refused"}]}, REFUSAL, failed=True),
    ]
    events = parsed(claude_transcript, records)
    assert texts(UserMessage, events) == ["/review 12", "Implement this"]
    assert texts(CompactionSummary, events) == ["We did X."]
    assert only(ToolCall, events)[0].deleted == ("old.py",)
    assert not only(PlanUpdate, events)


def test_claude_s_subagents_give_their_calls_and_reports():
    def progress(message):
        return {"type": "progress", "data": {"message": message, "type": "agent_progress"}}

    report = {"content": [{"type": "text", "text": "Found it."}], "totalToolUseCount": 2}
    records = [
        progress(said("user", "Search the tree")),
        *map(progress, used("Edit", {"file_path": "a.py"}, call="s1")),
        *map(progress, used("Edit", {"file_path": "b.py"}, "No such text", True, call="s2")),
        *used("Agent", {"description": "Search"}, "Found it.\nagentId: 1", result=report),
        said("user", "<task-notification>\n<result>a &lt; b</result>\n</task-notification>"),
    ]
    events = parsed(claude_transcript, records)
    calls = [(call.changed or call.subject, call.in_order) for call in only(ToolCall, events)]
    assert calls == [(("a.py",), False), (("b.py",), False), ("Search", True)]
    assert ToolResult("s2", False, "No such text") in events
    assert texts(SubagentReport, events) == ["Found it.", "a < b"] and not only(UserMessage, events)


def test_bulk_lines_are_skipped_but_not_a_message_that_quotes_one():
    bulk = '{"cwd":"/","type":"progress","data":{"type":"bash_progress"}}'
    skips = claude_transcript.PARSER.skips
    assert skips(bulk.encode()) and skips(b'{"type":"file-history-snapshot","snapshot":{}}')
    assert texts(UserMessage, parsed(claude_transcript, [said("user", bulk)])) == [bulk]


def completed(**item):
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}


def test_codex_s_calls_come_once_whether_direct_or_from_a_script():
    call, output = talk.called("exec_command", {"cmd": "make test"}, "Process running")
    changes = {"/a.py": {"type": "update", "move_path": "/b.py"}, "/c.py": {"type": "delete"}}
    records = [
        call,
        completed(type="CommandExecution", id="c", command=["make", "test"], status="failed"),
        output,
        completed(type="FileChange", id="f", changes=changes, status="completed"),
        completed(type="CommandExecution", id="d", command=["cat", "x.py"], cwd="file:///my%20w"),
        talk.item("custom_tool_call", name="exec", input="broken(", call_id="s"),
        talk.item("custom_tool_call_output", call_id="s", output="Script failed\nOutput:\nSyntax"),
        *talk.called("update_plan", {"plan": [{"step": "x"}]}, "unsupported call: update_plan"),
    ]
    events = parsed(codex_transcript, records)
    calls = only(ToolCall, events)
    assert [call.id for call in calls] == ["c", "f", "d", "s", "c"]
    assert [result.ok for result in only(ToolResult, events)] == [False, True, None, False, False]
    assert (calls[1].changed, calls[1].deleted) == (("/b.py",), ("/a.py", "/c.py"))
    assert calls[2].read == ("/my w/x.py",) and not only(PlanUpdate, events)


def test_codex_s_title_and_subagents_are_in_other_files(home):
    path = put(home, "codex", home / "shop", [person("Fix it")])
    inherited = {"metadata": {"inherited_user_message": True}}
    child = [
        {"type": "session_meta", "payload": {"id": "k", "parent_thread_id": SESSION}},
        talk.called("exec_command", {"cmd": "cat parents.py"}, "")[0] | inherited,
        *talk.called("exec_command", {"cmd": "cat own.py"}, ""),
    ]
    talk.write(path.with_name("rollout-2026-03-01T11-00-00-k.jsonl"), child)
    names = [{"id": SESSION, "thread_name": name} for name in ("First", "Renamed")]
    talk.write(home / ".codex/session_index.jsonl", [*names, {"id": "k", "thread_name": "Other"}])
    events = list(open_transcript(path).events)
    assert titles(events) == ["Renamed"]
    assert [(call.read, call.in_order) for call in only(ToolCall, events)] == [(("own.py",), False)]


def test_our_brief_is_not_part_of_a_gemini_conversation():
    brief = "<hook_context># Memory Context\n- **Keys**: never log &lt;them&gt;</hook_context>"
    answer = 'Subagent \'x\' finished.\nResult:\n{"response": "All clear."}'
    records = [
        talk.turn(1, "user", brief),
        talk.turn(2, "user", [{"text": f"{brief}\n\nFix <this>"}, {"text": brief}]),
        talk.turn(3, "gemini", "", talk.tool("invoke_agent", {}, output=answer)),
        talk.turn(4, "gemini", "", talk.tool("replace", {"file_path": "a.py"}, "cancelled")),
    ]
    events = parsed(gemini_transcript, records)
    assert texts(UserMessage | SubagentReport, events) == ["Fix <this>", "All clear."]
    assert only(ToolResult, events)[-1] == ToolResult("", False, NOT_RUN)


@pytest.mark.parametrize(
    ("closing_line", "said_twice"),
    [({"$patch": {"removeIds": ["1"]}}, []), ({"$set": {"lastUpdated": "now"}}, ["Fix it"])],
)
def test_what_gemini_records_again_at_a_compaction_counts_once(closing_line, said_twice):
    records = [
        talk.turn(1, "user", "Fix it"),
        talk.turn(2, "user", "<state_snapshot>So far</state_snapshot>"),
        talk.turn(3, "gemini", [{"text": "Got it. Thanks for the additional context!"}]),
        talk.turn(4, "user", "Fix it"),
        closing_line,
        talk.turn(5, "user", "Thanks"),
    ]
    events = parsed(gemini_transcript, records)
    assert texts(UserMessage, events) == ["Fix it", *said_twice, "Thanks"]
    assert len(only(CompactionSummary, events)) == 1


def test_opencode_s_subagents_long_sessions_and_damaged_rows(home):
    shop, steps = home / "shop", [person('"Say \\"hi\\" twice"'), *map(agent, map(str, range(450)))]
    path = put(home, "opencode", shop, steps, title="Greeting")
    put(home, "opencode", shop, [person("Search"), edit("a.py"), agent("Found")], session="child")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE session SET parent_id = ? WHERE id = 'child'", (SESSION,))
        db.execute("UPDATE part SET data = '{broken' WHERE id = ?", (f"{SESSION}-000001",))
    assert newest_transcript(shop) == path / SESSION
    events = list(open_transcript(path / SESSION).events)
    assert titles(events) == ["Greeting"] and texts(UserMessage, events) == ['Say "hi" twice']
    assert texts(AgentMessage, events) == [str(number) for number in range(1, 450)]
    assert [call.in_order for call in only(ToolCall, events)] == [False]
    with pytest.raises(InvalidInput, match="absent cannot be read"):
        list(open_transcript(path / "absent").events)

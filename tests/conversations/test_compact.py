import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from recall.conversations.compact import compact_transcript
from recall.model.errors import InvalidInput
from recall.model.history import USER, Actor, ActorKind
from recall.model.view import Filters
from recall.store import entries, writing
from recall.store.projects import identify
from tests.agents.stand_ins import answering, stand_in
from tests.conversations import samples as talk
from tests.conversations.samples import said, used
from tests.support import make_repository, recall, zstd

TOKEN = "ghp_" + "".join(random.Random(1).choices("abcdefghijkLMNOPQRS0123456789", k=36))
EXPECTED = """\
## Objective
> Add retries to the webhook sender. Never change the public API of `send`.
> It must work on Python 3.11. Why does it fail today?
> ```
> ValueError: timeout must be positive
> ```

## Pending
- Add backoff (in progress)
- Document it
- One test still fails.
- Add jitter
- Waiting for an answer: Shall I go on?

## State
Retries are in. One test still fails.

- Last active: 2026-03-01 10:00 UTC
- Branch: `retries`
- `pytest -q` failed: 1 failed, 12 passed in 0.41s

## Plan
- [x] Read the sender
- [ ] Add backoff (in progress)
- [ ] Document it

## Decisions
- I decided on exponential backoff because the receiver rate-limits us.

## Constraints
- Never change the public API of `send`.
- It must work on Python 3.11.

## Files changed
- `src/send.py`

## Files read
- `src/queue.py`

---
"""


@pytest.fixture
def shop(home):
    return home / "shop"


@pytest.fixture
def compact(db, shop):
    def run(content, **options):
        path = shop.parent / "transcript.jsonl"
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            talk.write(path, content)
        return compact_transcript(db, path, identify(db, shop), **options)

    return run


def section(done, title):
    rest = done.written.entry.details.split(f"## {title}\n")[1]
    return rest.split("\n\n## ")[0].split("\n\n---")[0]


def test_every_format_gives_the_same_hand_off(compact, shop):
    packed = zstd.compress(talk.jsonl(talk.codex(shop, "s-2")).encode())
    for content, agent in (
        (talk.claude(shop), "claude"),
        (talk.codex(shop), "codex"),
        (packed, "codex"),
        (talk.gemini(shop), "gemini"),
        (talk.old_gemini(shop, "s-2").encode(), "gemini"),
    ):
        done = compact(content)
        entry = done.written.entry
        branchless = EXPECTED.replace("- Branch: `retries`\n", "")
        assert entry.details.partition("Extracted")[0] == (
            branchless if agent == "gemini" else EXPECTED
        )
        assert (done.created, done.complete, done.notes) == (True, True, ())
        assert (entry.category, entry.agent, entry.project_id) == ("hand-off", agent, "shop")
        assert entry.topic == "Hand-off: Add retries to the webhook sender"
        assert "1 of 3 steps done, 1 file changed. Pending: Add backoff" in entry.summary
        assert entry.observed_at == "2026-03-01 10:00:00"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_transcript_saved_another_way_reads_the_same(compact, shop, encoding, newline):
    text = talk.jsonl([*talk.claude(shop), said("user", "Rename the café page")])
    clean = compact(text.encode())
    again = compact(text.replace("\n", newline).encode(encoding))
    assert "Not answered yet: Rename the café page" in clean.written.entry.details
    assert again.written.step_id is None


def test_running_again_updates_the_entry_and_keeps_what_the_user_set(db, compact, shop):
    first = compact(talk.claude(shop), description="Webhooks, day 1").written.entry
    writing.update(db, USER, first.id, {"tags": ("mine",), "pinned": True})
    writing.set_archived(db, USER, [first.id], True)
    hook = Actor(ActorKind.AGENT, "claude")
    assert compact(talk.claude(shop), actor=hook).written.entry.archived

    done = compact([*talk.claude(shop), said("user", "Now add a metric")], actor=hook)
    entry = done.written.entry
    assert (entry.id, done.created, entry.archived) == (first.id, False, False)
    assert (entry.topic, entry.tags, entry.pinned) == ("Hand-off: Webhooks, day 1", ("mine",), True)
    assert "## Later requests\n- Now add a metric\n" in entry.details
    assert compact(talk.claude(shop, "another")).created
    assert compact(talk.codex(shop)).created
    assert compact([talk.codex(shop, "fork")[0], *talk.codex(shop)]).created


def test_closing_thanks_leave_the_state_as_it_was(compact, shop):
    done = compact([*talk.claude(shop), said("user", "Great, thanks!"), said("assistant", "Sure.")])
    assert done.written.entry.details.startswith(EXPECTED)


def test_empty_sections_are_left_out(compact):
    details = compact([said("user", "hi"), said("assistant", "Hello.")]).written.entry.details
    assert details.startswith("## State\nHello.\n\n---")


def test_tasks_titles_choices_and_subagents(compact, shop):
    def create(number, subject):
        return used("TaskCreate", {"subject": subject}, result={"task": {"id": number}})

    helper = used("Write", {"file_path": f"{shop}/by_helper.py"})
    talk.write(
        shop.parent / "transcript/subagents/agent-1.jsonl", [said("user", "Never."), *helper]
    )
    done = compact(
        [
            {"type": "custom-title", "customTitle": "Queue work"},
            said("user", "Move the jobs to a queue"),
            {"type": "ai-title", "aiTitle": "Something else"},
            *used("AskUserQuestion", {}, result={"answers": {"Which broker?": "Redis"}}),
            *create("1", "Pick a broker"),
            *create("2", "Drop me"),
            *used("TaskCreate", {"subject": "Port jobs"}, "Task #3 created successfully"),
            *used("TaskCreate", {"subject": "Drop me too"}, '{"task": {"id": "4"}}'),
            *used("TaskUpdate", {"taskId": "4", "status": "deleted"}),
            *used("TaskUpdate", {"taskId": 1, "status": "completed"}),
            *used("TaskUpdate", {"taskId": "2", "status": "deleted"}),
            *used("TaskUpdate", {"taskId": "9", "status": "completed"}),
            *used("Bash", {"command": "npm test"}, "Tests: 4 passed"),
            *used("Bash", {"command": "sed -i s/a/b/ jobs.py"}),
            *used("Bash", {"command": "pytest | tail -1"}, "2 failed"),
        ]
    )
    assert done.written.entry.topic == "Hand-off: Queue work"
    assert section(done, "Plan") == "- [x] Pick a broker\n- [ ] Port jobs"
    assert section(done, "Decisions") == "- Which broker? → Redis"
    assert section(done, "Files changed") == "- `by_helper.py`\n- `jobs.py`"
    assert section(done, "State").splitlines() == [
        "- `pytest | tail -1` was run: 2 failed",
    ]


def test_a_proposed_plan_gets_no_invented_states_and_a_refused_one_is_dropped(compact):
    accepted = used("ExitPlanMode", {"plan": "# Plan\n- background\n1. Add it\n2. Test it"})
    refused = used("ExitPlanMode", {"plan": "1. Rewrite all"}, failed=True)
    done = compact([said("user", "Plan it"), *accepted, *refused, said("assistant", "Done.")])
    assert section(done, "Plan").splitlines() == [
        "- Add it (proposed; state not recorded)",
        "- Test it (proposed; state not recorded)",
    ]
    assert "## Pending" not in done.written.entry.details


def test_secrets_are_masked_before_anything_is_cut_or_split(compact):
    request = f"{'word ' * 136}{TOKEN} <private>Hush.\nNever tell the hamster.</private>"
    done = compact(
        [
            said("user", request),
            *used("Bash", {"command": f"{'X=1 ' * 35}T={TOKEN} pytest"}, f"1 passed {TOKEN}"),
            said("assistant", f"## Strategic\n\x1b[2JI chose {TOKEN}"),
        ],
        description=f"about {TOKEN}",
    )
    stored = json.dumps(done.written.entry.to_json())
    assert TOKEN[:9] not in stored and "hamster" not in stored and "\\u001b" not in stored
    assert "\n## Strategic" not in done.written.entry.details


def test_a_pasted_context_summary_is_not_the_objective(compact):
    pasted = "# Memory Context\n\n## Strategic\n- **Keys** (api): Never log keys.\n\nFix the login"
    done = compact([said("user", pasted), said("assistant", "Fixed.")])
    assert section(done, "Objective") == "Fix the login"
    assert "Never log keys" not in done.written.entry.details


def test_what_the_editor_adds_for_codex_is_not_the_objective(compact):
    sent = (
        "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\nFix it"
    )
    done = compact([talk.spoke("user", sent), talk.spoke("assistant", "Fixed.")])
    assert section(done, "Objective") == "Fix it"


def test_damage_is_reported_and_the_rest_is_kept(compact, shop):
    lines = talk.jsonl(talk.claude(shop)).splitlines()
    glued = [*lines[:3], lines[3] + lines[4], "not json", *lines[5:], '{"type": "user", "mess']
    done = compact("\n".join(glued).encode())
    assert done.written.entry.details.startswith(EXPECTED)
    assert done.notes == ("Skipped 2 unreadable lines (the first is line 5).",)

    packed = zstd.compress(talk.jsonl(talk.codex(shop)).encode() * 200)
    done = compact(packed + b"\x28\xb5\x2f\xfd" + b"\xff" * 50)
    assert not done.complete and "damaged" in done.notes[0]


def test_without_time_the_start_and_the_end_are_read(compact, shop):
    filler = used("Read", {"file_path": "middle.py"}, "x" * 50_000) * 20
    *start, closing = talk.claude(shop)
    done = compact(
        [*start, *filler, said("user", "Never read this."), *filler, closing], time_limit=0
    )
    details = done.written.entry.details
    assert not done.complete and "only part of it" in details
    assert "Add retries" in details and "Shall I go on?" in details
    assert "Never read this" not in details
    assert compact([*start, *filler, closing], time_limit=60).complete


def test_without_time_the_first_and_the_latest_requests_are_searched(compact):
    done = compact([said("user", f"Never do {number}.") for number in range(9)], time_limit=0)
    assert section(done, "Constraints") == "\n".join(f"- Never do {n}." for n in (0, 5, 6, 7, 8))
    assert not done.complete


def test_what_is_no_transcript_is_refused_and_nothing_is_stored(db, compact, shop):
    for content in (b"", b"# Notes\n", b'{"a": 1}\n', b"[1, 2]", random.Random(1).randbytes(9999)):
        with pytest.raises(InvalidInput, match="holds no Claude Code"):
            compact(content)
    with pytest.raises(InvalidInput, match="no messages yet"):
        compact(talk.codex(shop)[:3])
    with pytest.raises(InvalidInput, match="limit is 480"):
        compact(talk.claude(shop), description="x" * 481)
    for path in (shop, shop / "absent.jsonl"):
        with pytest.raises(InvalidInput, match="cannot be read"):
            compact_transcript(db, path, identify(db, shop))
    assert entries.count(db, Filters()) == 0


def test_a_conversation_is_filed_under_its_own_repository(compact, home):
    done = compact(talk.claude(make_repository(home / "blog")))
    assert done.written.entry.project_id == "blog" and "project blog" in done.notes[0]


def test_a_tool_writes_the_prose_and_falls_back(compact, home, shop):
    prose = {"objective": "Retry.", "state": "Half.", "pending": [], "constraints": []}
    answering(home, "gemini", json.dumps(prose))
    answering(home, "qwen", json.dumps(prose | {"decisions": ["Backoff:\n## rate limits"]}))
    done = compact([*talk.claude(shop), said("user", f"Use {TOKEN}")], tool="gemini")
    assert done.writer == "qwen (gemini: the answer has no list of decisions)"
    assert section(done, "Decisions") == "- Backoff: ## rate limits"
    assert section(done, "Files changed") == "- `src/send.py`"
    prompt = (home / "qwen.stdin").read_text()
    assert talk.DECISION in prompt and TOKEN not in prompt

    stand_in(home, "qwen", "exit 3")
    done = compact(talk.claude(shop), tool="qwen")
    assert done.writer.startswith("builtin (qwen: exit 3")
    assert done.written.entry.details.startswith(EXPECTED)


def test_the_command_finds_the_transcript_and_runs_at_once_leave_one_entry(db, home, shop):
    assert "--transcript PATH" in recall("compact", code=1).stderr
    talk.write(home / ".claude/projects/any/s-1.jsonl", talk.claude(shop))
    with ThreadPoolExecutor() as pool:
        text, data = pool.map(lambda flags: recall("compact", "Day 1", *flags), ([], ["--json"]))
    assert text.stdout.startswith(f"# Hand-off: Day 1\n\n{EXPECTED}")
    assert json.loads(data.stdout)["written_by"] == "builtin"
    assert entries.count(db, Filters()) == 1

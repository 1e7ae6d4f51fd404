import json
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from recall.agents.claude import CLAUDE
from recall.agents.codex import CODEX
from recall.agents.gemini import AFTER_COMPACTION, GEMINI
from recall.model.history import USER
from recall.model.view import EVERYTHING
from recall.search import holders, index_format
from recall.search.indexer import catch_up
from recall.store import entries, links, migrations, reminders
from recall.store.opening import connect_without_writing
from recall.store.steps import step
from recall.workspace.hook import respond
from tests.benchmarks.retrieval import fill, own_set
from tests.support import ROOT, add, git, make_repository, recall, write_files

ASKED = "why do refund webhooks retry with backoff?"
RULE = "Retry refund webhooks five times with jittered backoff, see billing/refunds.py"


@pytest.fixture
def shop(home):
    files = ("billing/refunds.py", "billing/old.py", "billing/index.ts", "web/index.ts", "Makefile")
    return make_repository(home / "shop", dict.fromkeys(files, "x\n"))


@pytest.fixture
def send(db, shop):
    """Send an event, and return the context that the hook adds."""

    def send(name, agent=CLAUDE, session="one", **fields):
        event = {"hook_event_name": name, "cwd": str(shop), "session_id": session} | fields
        for output in list(respond(db.path, event, agent, 2_000)):
            reply = json.loads(output)["hookSpecificOutput"]
            assert reply["hookEventName"] == name
            return reply["additionalContext"]
        return ""

    return send


@pytest.fixture
def ask(send):
    return lambda prompt=ASKED, **more: send("UserPromptSubmit", prompt=prompt, **more)


@pytest.fixture
def read(send, shop):
    def read(path, **more):
        file = {"file_path": str(shop / path)}
        return send("PostToolUse", tool_name="Read", tool_input=file, **more)

    return read


def note(db, topic="Refund webhooks", summary=RULE, **fields):
    return add(db, topic, summary, **{"project_id": "shop"} | fields)


def ids_in(text):
    return [int(line.split()[1][1:]) for line in text.split("\n") if line.startswith("- #")]


@pytest.mark.parametrize("indexed", [True, False])
def test_a_prompt_gets_its_memory_once_and_others_get_nothing(db, ask, indexed):
    fill(db, own_set("notes")[0]["entries"][3:23])
    entry = note(db)
    note(db, project_id="other")
    if indexed:
        catch_up(db)
    for prompt in ("commit and push", "can you fix this test?", "yes", "", "181", "why is it red?"):
        assert ask(prompt) == ""
    frame, line = ask().split("\n")
    assert "may be outdated" in frame
    assert line == f"- #{entry.id} **Refund webhooks** ({entry.updated_at[:10]}): {RULE}"
    assert ask() == ""
    assert ids_in(ask(session="two")) == ids_in(ask(agent_id="helper")) == [entry.id]
    assert entries.get(db, entry.id).access_count == 0
    logged = reminders.latest(db, EVERYTHING)[0]
    assert (logged.cue, logged.agent, logged.text) == (ASKED, "claude", line)
    assert "“webhooks”" in logged.reason and "names its topic" in logged.reason


def test_each_agent_gets_it_in_its_own_shape(db, send, shop):
    entry = note(db)
    shell = {"tool_name": "Bash", "tool_input": {"command": "sed -n 1,9p billing/refunds.py"}}
    tool = {"tool_name": "read_file", "tool_input": {"file_path": "billing/refunds.py"}}
    assert ids_in(send("PostToolUse", CODEX, "a", **shell)) == [entry.id]
    assert ids_in(send("AfterTool", GEMINI, "b", **tool)) == [entry.id]
    assert ids_in(send("BeforeAgent", GEMINI, "c", prompt=ASKED)) == [entry.id]
    assert send("BeforeAgent", GEMINI, "d", prompt=f"<hook_context>{ASKED}</hook_context>hi") == ""
    assert send("BeforeAgent", GEMINI, "c", prompt=ASKED) == ""
    send("PreCompress", GEMINI, "c", trigger="manual")
    assert ids_in(send("BeforeAgent", GEMINI, "c", prompt=ASKED)) == [entry.id]


def test_nothing_comes_twice_until_a_compaction(db, send, ask, read, home):
    in_brief = note(db, "Money amounts", "Store prices as integer cents.")
    assert "integer cents" in send("SessionStart", source="startup")
    assert ask("how are money amounts and prices stored?") == ""
    entry = note(db)
    transcript = home / "one.jsonl"
    transcript.write_text(json.dumps({"result": json.dumps({"summary": RULE})}))
    here = {"transcript_path": str(transcript)}
    assert ask(**here) == read("billing/refunds.py", **here) == ""

    recall("archive", entry.id)
    send("SessionStart", source="compact", **here)
    recall("restore", entry.id)
    assert ids_in(ask(**here)) == [entry.id]
    assert reminders.given_to(db, "one").entry_ids == {in_brief.id, entry.id}


def test_after_a_compaction_that_only_the_transcript_tells_of_it_comes_again(db, send, home):
    note(db)
    transcript = home / "session.jsonl"
    event = {"prompt": ASKED, "transcript_path": str(transcript)}
    given = send("BeforeAgent", GEMINI, **event)
    assert RULE in given and send("BeforeAgent", GEMINI, **event) == ""
    transcript.write_text("\n".join(json.dumps({"content": t}) for t in (given, AFTER_COMPACTION)))
    assert send("BeforeAgent", GEMINI, **event) == given
    reminders.erase_prompts(db, ["one"])
    assert reminders.latest(db, EVERYTHING) == []


def test_a_resumed_conversation_gets_only_what_is_new(db, send):
    note(db)
    assert 'memory_search and conversation_search (project_id "shop")' in send("SessionStart")
    assert send("SessionStart", source="resume") == ""
    note(db, "Money amounts", "Store prices as integer cents.")
    news = send("SessionStart", source="resume")
    assert "integer cents" in news and "Refund" not in news
    assert "Refund" in send("SessionStart", session="unknown", source="resume")
    assert "Refund" in send("SessionStart", GEMINI, source="resume")


def test_what_is_retired_stopped_or_an_instruction_is_not_offered(db, shop, ask, read):
    write_files(shop, {".cursor/rules/a.mdc": f"# Refund webhooks\n\n{RULE}\n"})
    recall("sync", cwd=shop)
    old, archived = note(db), note(db)
    links.link(db, USER, note(db, "Payouts", "Go by queue.").id, old.id, "supersedes")
    recall("archive", archived.id)
    note(db, tags=["No-Reminders"])
    note(db, category="hand-off")
    assert ask() == read("billing/refunds.py") == ""
    entry = note(db, project_id=None)
    assert ids_in(ask()) == [entry.id]


def test_what_the_agent_loads_is_not_offered(db, shop, ask):
    write_files(shop, {"CLAUDE.md": f"# Rules\n\n- {RULE}.\n"})
    entry = note(db)
    assert ask() == ""
    assert ids_in(ask(agent=CODEX)) == [entry.id]


def test_what_the_code_made_false_is_not_offered(db, shop, ask):
    entry = note(db, summary="Refund webhooks retry with backoff in `billing/old.py`.")
    assert ids_in(ask(session="a")) == [entry.id]
    git(shop, "rm", "billing/old.py")
    git(shop, "commit", "-m", "Drop it")
    assert ask(session="b") == ""
    recall("edit", entry.id, "--summary", "Refund webhooks retry with backoff as in acme/sdk.py.")
    assert ids_in(ask(session="c")) == [entry.id]

    write_files(shop, {"billing/refunds.py": "def retry_refund(): ...\n"})
    git(shop, "commit", "-am", "Add it")
    write_files(shop, {"billing/refunds.py": "def other(): ...\n"})
    git(shop, "commit", "-am", "Rename it")
    recall("edit", entry.id, "--summary", "Refund webhooks retry with backoff in `retry_refund()`.")
    recall("check", cwd=shop, code=1)
    assert ask(session="d") == ""


@pytest.mark.parametrize(
    ("text", "path", "comes"),
    [
        ("Round half up in `billing/refunds.py`.", "billing/refunds.py", True),
        ("refunds.py must round half up.", "billing/refunds.py", True),
        ("Round half up in billing/refunds.py:12.", "billing/old.py", False),
        ("Round half up in other/refunds.py.", "billing/refunds.py", False),
        ("index.ts only exports things.", "web/index.ts", False),
        ("web/index.ts only exports things.", "web/index.ts", True),
        ("index.ts only exports things.", "web/[[...id]]/index.ts", False),
        ("web/[slug]/index.ts is cached.", "web/[id]/index.ts", False),
        ("See [the page](web/(shop)/[id]/index.ts).", "web/(shop)/[id]/index.ts", True),
        ("Nothing in `web/(shop)/` is cached.", "web/(shop)/$cart.ts", True),
        ("(shop is in web/$cart.ts)", "web/$cart.ts", True),
        ("`my notes/a b.txt` is generated.", "my notes/a b.txt", True),
        ("Nothing in billing/ may use floats.", "billing/old.py", True),
        ("Nothing in `billing/**` may use floats.", "billing/deep/new.py", True),
        ("The billing team wants cents.", "billing/old.py", False),
        ("Everything in src/ is typed.", "src/a.py", False),
        ("The Makefile needs tabs.", "Makefile", True),
        ("不要在billing/old.py里用浮点数。", "billing/old.py", True),
        (
            "Changed "
            + ", ".join(f"billing/{n}.py" for n in ("old", *["aa", "bb", "cc", "dd", "ee", "ff"])),
            "billing/old.py",
            False,
        ),
        ("Layout:\n```\n├── billing/old.py\n```", "billing/old.py", False),
        ("Round half up in billing/old.py.", "../elsewhere/billing/old.py", False),
    ],
)
def test_a_file_gets_the_notes_that_name_it_or_its_folder(db, read, text, path, comes):
    entry = note(db, "A note", text)
    assert ids_in(read(path)) == [entry.id] * comes


@pytest.mark.parametrize(
    ("status", "head"),
    [
        ("Accepted", "(2025-01-02):"),
        ("Rejected", "(2025-01-02, rejected):"),
        ("Proposed", "(2025-01-02, proposed):"),
        ("Deprecated", None),
        ("Superseded by a record that is not here", None),
    ],
)
def test_a_decision_comes_with_its_status_or_not_at_all(shop, ask, read, status, head):
    record = f"# Refund webhooks\n\nDate: 2025-01-02\n\n## Status\n\n{status}\n\n## Decision\n\n"
    write_files(shop, {"docs/adr/0001-refunds.md": record + RULE})
    recall("sync", cwd=shop)
    for text in (ask(), read("billing/refunds.py", session="two")):
        assert f"** {head}" in text if head else text == ""


def test_the_last_reminders_are_printed_as_they_were_given(db, shop, ask):
    note(db), note(db, summary=RULE.replace("five times", "for an hour"))
    given = ask().partition("\n")[2]
    assert len(ids_in(given)) == 2
    printed = recall("hook", "--last", cwd=shop).stdout
    assert printed == f"\nReminded claude for the prompt: {ASKED}\n{given}\n"


def test_a_memory_file_that_is_read_does_not_bring_itself(db, shop, read):
    write_files(
        shop, {"memory-bank/progress.md": "# Upkeep\n\nKeep progress.md short and dated.\n"}
    )
    recall("sync", cwd=shop)
    assert entries.find(db, 1) and read("memory-bank/progress.md") == ""


def test_a_reply_keeps_to_its_limits_and_the_next_best_do_not_follow(db, ask, read):
    for number in range(9):
        filler = " ".join(f"Sentence {n} of {number} adds a detail." for n in range(60))
        note(db, summary=f"{RULE} (case {number}).", details=filler)
    for reply in (ask, lambda: read("billing/refunds.py", session="two")):
        text = reply()
        assert len(text) <= 1_500 and len(ids_in(text)) == 3
        assert text.count(RULE) == text.count("(more: #") == len(ids_in(text))
        assert reply() == ""


def test_of_a_long_memory_the_part_that_bears_on_it_comes_with_its_lead_in(db, ask):
    other = "\n".join(f"- Item {n} is about the colours of page {n}." for n in range(40))
    details = f"## Pages\n\n{other}\n\n## Payments\n\nNever do these:\n\n{other}\n- {RULE}\n{other}"
    note(db, "Refund webhooks and pages", "What we learned.", details=details)
    text = ask()
    assert "Never do these:\n" in text and f"  - {RULE}\n" in text and "Pages" not in text


def test_secrets_reach_neither_the_agent_nor_the_log_and_a_purge_empties_it(db, ask):
    token = "ghp_" + "a1B2" * 9
    entry = note(db)
    with closing(sqlite3.connect(db.path)) as other, other:
        other.execute("UPDATE memory_entries SET summary = ?", (f"{RULE} \x1b[2J{token}",))
    text = ask(f"{ASKED} {token} \udc80")
    assert ids_in(text) and token not in text and "\x1b" not in text
    assert token not in str(reminders.latest(db, EVERYTHING))
    recall("purge", entry.id, "--yes")
    assert reminders.latest(db, EVERYTHING) == []


def test_erasing_a_conversation_takes_its_prompts(db, ask):
    note(db)
    ask(f"{ASKED} Zanzibar"), ask(f"{ASKED} Zanzibar", agent_id="helper"), ask(session="two")
    reminders.erase_prompts(db, ["one"])
    assert [each.conversation for each in reminders.latest(db, EVERYTHING)] == ["two"]
    assert not any(b"Zanzibar" in path.read_bytes() for path in db.path.parent.glob("*.db*"))


def hook(shop, *store):
    event = {"hook_event_name": "UserPromptSubmit", "cwd": str(shop), "session_id": "one"}
    return recall(*store, "hook", "--agent", "claude", stdin=json.dumps(event | {"prompt": ASKED}))


def test_an_event_that_is_cut_off_does_not_bring_the_brief(db, shop):
    note(db)
    for name, says in (("PostToolUse", False), ("SessionStart", True)):
        done = recall("hook", cwd=shop, stdin=f'{{"hook_event_name": "{name}", "tool_response": "a')
        assert (RULE in done.stdout) == says


def test_it_is_silent_when_locked_missing_outdated_or_far_from_indexed(db, shop, home):
    note(db)
    old = shutil.copyfile(ROOT / "tests/fixtures/store-v1.db", home / "old.db")
    with closing(sqlite3.connect(db.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        results = [hook(shop), hook(shop, "--db", home / "none.db"), hook(shop, "--db", old)]
    with step(db, USER):
        for number in range(501):
            add(db, f"Entry {number}")
    assert {(done.stdout, done.stderr) for done in (*results, hook(shop))} == {("", "")}
    with closing(connect_without_writing(old)) as untouched:
        assert migrations.version_of(untouched) == 1 and not (home / "none.db").exists()
    catch_up(db)
    with ThreadPoolExecutor() as pool:
        replies = [done.stdout for done in pool.map(hook, [shop] * 3)]
    assert sum(RULE in reply for reply in replies) == 1
    assert ASKED in recall("hook", "--last", cwd=shop).stdout


def test_it_loads_nothing_heavy(db, shop):
    note(db)
    catch_up(db)
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "cwd": str(shop), "prompt": ASKED})
    command = [sys.executable, "-X", "importtime", "-m", "recall", "hook", "--agent", "claude"]
    done = subprocess.run(command, input=event, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert RULE in done.stdout
    assert not loaded & {"numpy", "click", "markdown_it", "yaml", "asyncio", "rich"}


def test_the_plain_reader_agrees_with_the_index_format():
    assert index_format.RECORD.itemsize == holders.RECORD_SIZE
    assert index_format.RECORD.descr[:2] == [("id", "<i8"), ("length", "<f4")]


def test_a_file_name_or_an_address_in_passing_is_not_a_subject(db, ask):
    note(db, "Documentation", "Every release is described in CHANGELOG.md.")
    note(db, "Local run", "The app is served at http://localhost:3000 by the dev script.")
    assert ask("commit and update CHANGELOG.md") == ""
    assert ask("Are you sure? Check http://localhost:3000/orders/7 again") == ""
    assert ids_in(ask("where is a release described?")) == [1]

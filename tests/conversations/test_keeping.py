"""Taking conversations in, and never losing one."""

import json
import os
import sqlite3
import stat
import sys
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.conversations import messages, sync
from recall.model.errors import Interrupted, NotFound, StoreError
from recall.model.progress import Progress
from recall.sources.sync.report import SyncEffect
from recall.store.conversations.opening import close_file, path_beside
from recall.workspace import conversation_sync, conversations, sources
from tests.conversations.homes import AGENTS, agent, edit, person, read, run
from tests.conversations.samples import in_session, jsonl, said, used, write
from tests.support import ROOT, make_repository, recall, zstd

TOKEN = "ghp_" + "a1B2" * 9
STEPS = [
    person("Why do the retries pile up?"),
    read("src/queue.py"),
    run("make deploy", "Error: no route to host\n" + "bulk line\n" * 500, ok=False),
    run("ls", "an uninteresting listing"),
    edit("src/send.py"),
    edit("src/refused.py", ok=False),
    agent("They have jitter now."),
]


def stored_bytes(db):
    close_file(db)
    return b"".join(path.read_bytes() for path in db.path.parent.glob("*.conversations.db*"))


@pytest.mark.parametrize("name", AGENTS)
def test_each_agents_words_commands_files_and_errors_are_kept_but_not_its_bulk(kept, db, name):
    kept.put(STEPS, name=name)
    assert kept.sync().summary == "conversations: 1 added"
    found = kept.get()
    assert (found.agent, found.project, found.resumable) == (name, "shop", True)
    assert (found.started_at, found.updated_at) == ("2026-03-01 10:00:00", "2026-03-01 10:06:00")
    assert kept.texts() == ["Why do the retries pile up?", "They have jitter now."]
    (failed,) = [each for each in kept.messages() if each.text == "make deploy"]
    assert failed.ok is False and "no route to host" in failed.output[:40]
    assert len(failed.output) <= messages.MAX_ERROR
    files = conversations.files(kept.workspace, found)
    assert files == [("src/send.py", True), ("src/queue.py", False)]
    assert b"uninteresting" not in stored_bytes(db)
    assert kept.sync().summary == "nothing changed"


@pytest.mark.parametrize("name", AGENTS)
def test_a_conversation_that_grows_gains_only_its_new_messages(kept, name):
    steps = [person("Go on.") if n % 2 else run(f"echo {n}") for n in range(150)]
    for length in (90, 91, 150):
        kept.put(steps[:length], name=name)
        kept.sync()
        assert [each.text for each in kept.messages()] == [step.text for step in steps[:length]]


@pytest.mark.parametrize("python", [sys.executable, "no-such-program", "/bin/false"])
def test_much_is_read_by_a_second_process_or_else_here(kept, monkeypatch, python):
    monkeypatch.setattr(sync, "_BYTES_WORTH_A_PROCESS", 0)
    monkeypatch.setattr(sync, "_CHARACTERS_IN_A_BATCH", 100)
    monkeypatch.setattr(sys, "executable", python)
    for number, name in enumerate(AGENTS * 2):
        kept.put(STEPS, number, name)
    stopping = Progress(lambda progress: progress.done == 5 and progress.cancel())
    with pytest.raises(Interrupted):
        conversation_sync.accept(kept.workspace, stopping)
    assert 0 < len(kept.find("jitter")) < 5
    assert not kept.sync().problems
    assert sorted(kept.find("jitter")) == [*range(8)]


def test_what_was_read_is_not_read_again(kept):
    steps = [person(f"Request number {n:03}, " + "padded " * 20) for n in range(200)]
    path = kept.put(steps[:199])
    kept.sync()
    path.write_bytes(kept.put(steps).read_bytes().replace(b"number 060", b"hidden 060"))
    kept.sync()
    assert kept.texts() == [step.text.strip() for step in steps]


def test_a_transcript_cut_anywhere_ends_up_the_same_as_one_read_at_once(kept):
    steps = [step for n in range(25) for step in (person("Next"), run(f"try {n}", "No", ok=False))]
    whole = kept.put(steps, number=0).read_bytes()
    kept.sync()
    expected = [message[:-1] for message in kept.messages(0)]
    numbers = iter(range(1, 1_000))

    @settings(max_examples=12)
    @given(st.lists(st.integers(1, len(whole)), max_size=4))
    def check(cuts):
        path = kept.put([], number := next(numbers))
        for cut in (*sorted(cuts), len(whole)):
            path.write_bytes(whole[:cut])
            assert not kept.sync().problems
        assert [message[:-1] for message in kept.messages(number)] == expected

    check()


@pytest.mark.parametrize(
    "harm",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.split(b"\n", 3)[3],
        lambda data: b"\0" * len(data),
        lambda data: data.replace(b"jitter", b'"}\xff\n'),
    ],
)
def test_a_rewritten_or_damaged_transcript_loses_nothing(kept, harm):
    path = kept.put(STEPS)
    kept.sync()
    before = kept.messages()
    later = in_session([said("user", "And afterwards?")], kept.folder, kept.id(1))
    later[0]["timestamp"] = "2026-03-02T10:00:00Z"
    path.write_bytes(harm(path.read_bytes()) + b"\n" + jsonl(later).encode())
    kept.sync()
    assert kept.messages()[:-1] == before
    assert kept.texts()[-1] == "And afterwards?"


def test_a_broken_line_and_an_overlong_message_get_a_notice(kept):
    path = kept.put([person("Start"), agent("word " * 30_000)])
    path.write_bytes(path.read_bytes().replace(b"\n", b"\n{broken\n", 1))
    assert [(problem.line, problem.message) for problem in kept.sync().problems] == [
        (2, "1 line could not be read; the rest was taken in"),
        (None, "1 message cut to the limit of 100,000 characters"),
    ]
    assert len(kept.texts()[1]) <= messages.MAX_MESSAGE


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip("\n").encode(),
        lambda text: f"\n{text}\n\n".encode(),
    ],
)
def test_a_transcript_as_editors_save_it_gives_the_same(kept, save):
    path = kept.put([person("Größe prüfen"), agent("完成了")])
    path.write_bytes(save(path.read_text(encoding="utf-8")))
    assert not kept.sync().problems
    assert kept.texts() == ["Größe prüfen", "完成了"]


def test_a_rollout_that_codex_compresses_is_the_same_conversation(kept):
    path = kept.put(STEPS, name="codex")
    kept.sync()
    before = kept.messages()
    path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()
    assert not kept.sync().effects[SyncEffect.OUTLIVED]
    assert kept.messages() == before and kept.get().resumable


@pytest.mark.parametrize("name", AGENTS)
def test_a_conversation_outlives_its_transcript(kept, name):
    path = kept.put(STEPS, name=name)
    kept.sync()
    handoff, data = conversations.handoff(kept.workspace, kept.get()), path.read_bytes()
    path.unlink()
    assert kept.sync().summary == "conversations: 1 no longer resumable"
    assert not kept.get().resumable and kept.find("jitter") == [1]
    assert conversations.handoff(kept.workspace, kept.get()) == handoff
    path.write_bytes(data)
    kept.sync()
    assert kept.get().resumable


def test_a_subagents_work_belongs_to_its_conversation(kept):
    path = kept.put([person("Look into it")])
    kept.sync()
    work = [said("user", "You search the tree."), *used("Edit", {"file_path": "lib/deep.py"})]
    work = [record | {"isSidechain": True} for record in in_session(work, kept.folder, kept.id(1))]
    write(path.with_suffix("") / "subagents/agent-1.jsonl", work)
    kept.put([person("Look into it"), agent("Done")])
    kept.sync()
    assert kept.texts() == ["Look into it", "Done"]
    assert kept.find("file:lib/deep.py") == kept.find("") == [1]


def test_no_secret_reaches_the_file_which_only_its_owner_can_read(kept, db):
    coloured = f"{TOKEN[:9]}\x1b[0m{TOKEN[9:]}"
    steps = [
        person(f"Use {TOKEN} <private>my diary</private>"),
        run(f"curl -H 'Authorization: {TOKEN}' x", f"refused {coloured}", ok=False),
        run("deploy", "x" * (messages.MAX_ERROR - 12) + f" {TOKEN}", ok=False),
        run("pytest", f"1 passed {TOKEN}"),
        edit(f"keys/{TOKEN}.txt"),
    ]
    kept.put(steps, title=f"About {TOKEN}", branch=TOKEN)
    kept.sync()
    data = stored_bytes(db).lower()
    assert b"a1b2a1b2" not in data and b"ghp_a1" not in data and b"diary" not in data
    assert stat.S_IMODE(path_beside(db.path).stat().st_mode) == 0o600


def test_a_purged_conversation_is_gone_to_the_last_byte_and_stays_away(kept, db, home):
    path = kept.put([person("The zanzibar affair"), edit("zanzibar.py")])
    kept.put([person("Something else")], number=2)
    kept.sync()
    backup = recall("backup", home / "copy.db").stdout.strip()
    assert "no undo" in recall("purge", "--conversation", "00000001", code=1).stderr
    out = recall("purge", "--conversation", "00000001", "--yes").stdout
    assert f"Its agent still has it: {path}" in out and "copy.conversations.db" in out
    assert b"zanzibar" not in stored_bytes(db).lower()
    kept.put([person("The zanzibar affair"), agent("It went on.")])
    kept.sync()
    recall("import", backup)
    assert kept.find("") == kept.find("something") == [2]
    with pytest.raises(NotFound):
        kept.get()


def test_a_backup_brings_its_conversations_to_another_machine(kept, home):
    kept.put(STEPS)
    kept.sync()
    recall("add", "A note", "Its text.")
    backup = recall("backup", home / "copy.db").stdout.strip()
    other = {"HOME": str(home / "other")}
    assert "Took in 1 conversation" in recall("import", backup, env=other).stderr
    (found,) = json.loads(recall("conversations", "jitter", "--json", env=other).stdout)
    assert (found["files"], found["resumable"]) == (["src/send.py", "src/queue.py"], False)


def test_the_choice_to_skip_is_remembered_and_a_dry_run_keeps_nothing(kept, db):
    kept.put(STEPS)
    assert not conversation_sync.refresh(kept.workspace, Progress())
    assert "1 added" in recall("sync", "--dry-run").stdout
    recall("sync", "--skip", "conversations")
    recall("sync")
    assert not path_beside(db.path).exists()
    assert "sync --only conversations" in recall("conversations").stderr
    recall("sync", "--only", "conversations")
    kept.put([person("A later one")], number=2)
    assert "A later one" in recall("conversations").stdout


def test_the_end_hook_keeps_the_conversation_only_if_they_are_wanted(kept, db):
    def end(number):
        event = {"hook_event_name": "SessionEnd", "cwd": str(kept.folder)}
        event["transcript_path"] = str(path := kept.put(STEPS, number))
        recall("hook", "--agent", "claude", stdin=json.dumps(event))
        path.unlink()

    end(1)
    conversation_sync.decide(kept.workspace, True)
    end(2)
    kept.sync()
    assert kept.find("jitter") == [2]


def test_a_file_that_git_would_pick_up_is_pointed_out(kept, home):
    kept.put(STEPS)
    make_repository(kept.folder)
    assert "add it to .gitignore" in recall("--db", "notes.db", "sync").stderr


def test_a_damaged_file_stops_no_other_work_and_is_salvaged(kept, db):
    paths = [kept.put([person(f"Talk {n} " + os.urandom(9_000).hex())], n) for n in range(1, 9)]
    kept.sync()
    close_file(db)
    paths[0].unlink()
    file = path_beside(db.path)
    with closing(sqlite3.connect(file)) as raw:
        (page,) = raw.execute("SELECT rootpage FROM sqlite_master WHERE name = 'recall_postings'")
    with file.open("r+b") as damaged:
        damaged.seek((page[0] - 1) * 4096)
        damaged.write(b"\xff" * 4096)
    recall("add", "Talk", "A note.")
    assert "A note." in recall("search", "talk").stdout
    assert f"{file} is damaged" in recall("status", code=1).stdout
    assert "saved 8" in recall("status", "--repair").stderr
    assert sorted(kept.find("talk")) == [*range(1, 9)]
    assert [number for number in range(1, 9) if not kept.get(number).resumable] == [1]


def test_a_newer_or_foreign_file_is_refused_and_left_alone(kept, db):
    kept.put(STEPS)
    kept.sync()
    for change, cause in (("user_version = 99", "newer recall"), ("application_id = 7", "another")):
        close_file(db)
        with closing(sqlite3.connect(path_beside(db.path))) as raw:
            raw.execute(f"PRAGMA {change}")
        before = stored_bytes(db)
        assert cause in str(sources.sync(kept.workspace, Progress()).problems[0])
        with pytest.raises(StoreError, match=cause):
            kept.find("jitter")
        assert stored_bytes(db) == before


def test_a_file_of_the_first_format_opens_whole(kept, db):
    path_beside(db.path).write_bytes((ROOT / "tests/fixtures/conversations-v1.db").read_bytes())
    (hit,) = kept.hits("knocked partner file:src/shop/webhooks.py")
    whole = conversations.read(kept.workspace, hit.conversation)
    assert conversations.total(kept.workspace) == 6
    assert sum(map(len, whole.turns)) == 12 and whole.files == [("src/shop/webhooks.py", True)]


def test_files_are_named_from_the_root_of_the_project(kept):
    make_repository(kept.folder, {"src/a.py": ""})
    names = ("a.py", "../.claude/worktrees/fix/src/b.py", "../../outside.py")
    kept.put([person("Go"), *map(edit, names)], folder=kept.folder / "src")
    kept.sync()
    files = [file.path for file in conversations.files(kept.workspace, kept.get())]
    assert files == ["src/a.py", "src/b.py", f"{kept.home}/outside.py"]


def test_a_message_that_was_sent_too_early_gives_neither_title_nor_objective(kept):
    kept.put([person("/debug"), person("/debug the slow stop hook"), agent("Found it.")])
    kept.sync()
    assert kept.get().title == "/debug the slow stop hook"
    assert "## Objective\n/debug the slow" in conversations.handoff(kept.workspace, kept.get())


def test_a_file_that_is_cut_short_is_salvaged_and_does_not_stop_a_backup(kept, db, home):
    paths = [kept.put([person("Hello"), agent(f"Talk {n} " * 3_000)], n) for n in range(1, 5)]
    kept.sync()
    close_file(db)
    for path in paths:
        path.unlink()
    os.truncate(file := path_beside(db.path), file.stat().st_size - 4096)
    assert "but not its conversations" in recall("backup", home / "copy.db", code=1).stderr
    assert (home / "copy.db").exists()
    assert "saved 4" in recall("status", "--repair").stderr


def test_neither_a_restored_backup_nor_the_hook_brings_back_what_was_purged(kept, db, home):
    path = kept.put(STEPS, name="gemini")
    kept.put([*STEPS, person("And a fork")], 2)
    kept.put(STEPS, 3)
    kept.sync()
    event = {"hook_event_name": "SessionEnd", "cwd": str(kept.folder), "session_id": kept.id(1)}
    ending = json.dumps(event | {"transcript_path": str(path)})
    recall("hook", "--agent", "gemini", stdin=ending)
    notices = conversations.erase(kept.workspace, [kept.get(1), kept.get(3)])
    assert "Entry #1 was made from it, and stays." in notices
    assert "Conversation 00000002 has some of the same messages." in notices
    other = ("--db", home / "other.db")
    backup = recall("backup", home / "copy.db").stdout.strip()
    assert "Would take in 1 conv" in recall(*other, "import", backup, "--dry-run").stderr
    recall(*other, "import", backup)
    recall(*other, "purge", "1", "--yes")
    recall(*other, "hook", "--agent", "gemini", stdin=ending)
    assert recall(*other, "search", "--json").stdout.strip() == "[]"
    recall(*other, "sync")
    assert [c["id"] for c in json.loads(recall(*other, "conversations", "--json").stdout)] == [
        kept.id(2)
    ]


def test_a_password_that_answers_a_question_is_masked(kept):
    answers = {"What is the database password?": "s3cr3t-Horse", "Which port?": "5432"}
    records = [said("user", "Set it up"), *used("AskUserQuestion", {}, result={"answers": answers})]
    write(kept.put([]), in_session(records, kept.folder, kept.id(1)))
    kept.sync()
    assert [each.output for each in kept.messages()[-2:]] == ["[masked password]", "5432"]


def test_a_conversation_follows_its_project_and_outlasts_a_copy_of_its_transcript(kept, home):
    path = kept.put([person("Go")], folder=home / "old")
    kept.sync()
    later = in_session(
        [said("user", "Go on"), *used("Edit", {"file_path": f"{kept.folder}/a.py"})],
        kept.folder,
        kept.id(1),
    )
    path.write_text(path.read_text() + jsonl(later))
    kept.sync()
    assert (kept.get().project, kept.find(f"file:{kept.folder}/a.py")) == ("shop", [1])
    copy = kept.put([person("Go")])
    kept.sync()
    copy.unlink()
    kept.sync()
    assert kept.get().transcript == str(path)


def test_a_folder_that_is_gone_joins_its_namesake_only_if_they_share_files(kept, home):
    make_repository(kept.folder, {"src/a.py": "", "README.md": ""})
    kept.put([person("Ours"), edit("src/a.py")], 1, folder=home / "before/shop")
    kept.put([person("Theirs"), edit("README.md")], 2, folder=home / "client/shop")
    kept.sync()
    assert [kept.get(number).project for number in (1, 2)] == ["shop", "client/shop"]


def test_a_read_only_file_is_searched_as_it_is(kept, db):
    kept.put(STEPS)
    kept.sync()
    close_file(db)
    path_beside(db.path).chmod(0o400)
    kept.put(STEPS, 2)
    assert len(json.loads(recall("conversations", "jitter", "--json").stdout)) == 1


def test_a_task_that_claude_queues_is_not_the_persons_message(kept):
    task = '{"task_id":"a1","description":"Look around","task_type":"local_agent"}'
    records = [said("user", "Go")]
    for text in (task, "Mind the tests"):
        queued = {"type": "queue-operation", "operation": "enqueue", "content": text}
        records += [queued, {"type": "queue-operation", "operation": "remove"}]
    write(kept.put([]), in_session(records, kept.folder, kept.id(1)))
    kept.sync()
    assert kept.texts() == ["Go", "Mind the tests"]

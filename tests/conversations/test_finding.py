"""Searching conversations, and their ties to entries."""

import json
import os
from datetime import datetime

import pytest

from recall.conversations import finding
from recall.model import times
from recall.model.entry import Draft
from recall.model.errors import InvalidInput
from recall.model.view import Filters, Scope, Sort, SortKey, View
from recall.text.periods import named_period
from recall.workspace import conversations, entries, find
from tests.conversations.homes import agent, edit, person, read, run, store
from tests.support import add, make_repository, recall


@pytest.fixture
def three(kept, home):
    filler = [agent(f"Step {n} of the work is done.") for n in range(20)]
    spread = [person("Webhook delivery is slow"), *filler, agent("A retry would help.")]
    kept.put([*spread, read("src/api/hooks.py")], 1, time="2026-03-03T10:00:00Z")
    together = [person("Tidy up"), agent("Intro.\n" * 50 + "Each webhook retry now has jitter.")]
    kept.put([*together, edit("src/api/hooks.py")], 2, "codex", time="2026-03-02T10:00:00Z")
    (blog := home / "blog").mkdir()
    failed = run("make site", "fatal: permission denied", ok=False)
    kept.put([person("Write about webhooks"), failed, edit("src/apiary.md")], 3, folder=blog)
    kept.sync()
    return kept


def test_words_may_stand_anywhere_in_a_conversation_and_the_best_passage_is_shown(three):
    hits = {int(hit.conversation.id[:8]): hit for hit in three.hits("webhook retries")}
    assert {number: hit.partial for number, hit in hits.items()} == {1: False, 2: False, 3: True}
    assert hits[2].snippet.endswith("Each webhook retry now has jitter.")
    assert hits[2].snippet[hits[2].lead :].startswith("webhook")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("", [1, 2, 3]),
        ('"webhook retry"', [2]),
        ("webhook -jitter -slow", [3]),
        ("jitter OR jitterbug", [2]),
        ("jit*", [2]),
        ("jiter ", [2]),
        ('"permission denied"', [3]),
        ("webhook agent:codex", [2]),
        ("project:blog", [3]),
        ("since:2026-03-03", [1]),
        ("file:src/api/hooks.py", [2, 1]),
        ("file:./src/api/", [2, 1]),
        ("file:src/ap", []),
        ("file:hooks.py", [2, 1]),
        ("file:pi/hooks.py", []),
        ("webhook -file:src/api", [3]),
        ("webhook tag:api", []),
        ("'; DROP TABLE messages; -- file:%", []),
    ],
)
def test_the_query_language_is_that_of_entries(three, query, found):
    assert three.find(query) == found


def test_hits_can_be_listed_by_date(three):
    assert three.find("webhook", sort=Sort(SortKey.UPDATED)) == [1, 2, 3]


def test_what_the_person_said_weighs_more_than_what_the_agent_did(kept):
    kept.put([person("Hello"), agent("Mind the quota.")], 1)
    kept.put([person("Hello"), person("Mind the quota.")], 2)
    kept.put([person("Hello"), run("mind the quota")], 3)
    kept.sync()
    assert kept.find("quota") == [2, 1, 3]


def test_an_open_search_sees_what_a_sync_adds_and_a_purge_takes(three):
    assert three.find("marmalade ") == []
    three.put([person("Marmalade")], 4)
    three.sync()
    assert three.find("marmalade") == [4]
    conversations.erase(three.workspace, [three.get(2)])
    three.put([person("Marmalade"), agent("With jitter")], 4)
    three.sync()
    assert three.find("jitter") == [4]


@pytest.mark.parametrize(
    ("question", "since", "before", "rest"),
    [
        ("What did we discuss last week?", "03-02", "03-12", ""),
        ("What did we do in February", "02-01", "03-01", ""),
        ("yesterday", "03-10", "03-11", ""),
        ("what did we decide on Monday about retries", "03-09", "03-10", "about retries"),
        ("the past 3 days", "03-08", "03-12", ""),
    ],
)
def test_a_question_names_a_period(time_zone, question, since, before, rest):
    time_zone("UTC")
    period = named_period(question, datetime(2026, 3, 11, 15))
    assert (period.since[5:10], period.before[5:10]) == (since, before)
    assert period.rest.endswith(rest) and bool(period.rest) == bool(rest)


def test_a_period_narrows_a_listing_and_only_favours_the_answers_to_a_question(
    three, db, time_zone
):
    time_zone("UTC")

    def asked(question):
        results = finding.search(db, View(question), datetime(2026, 3, 3, 15))
        return [int(hit.conversation.id[:8]) for hit in results.hits(db, 0, 9)]

    assert asked("What did we discuss yesterday?") == [2]
    assert asked("Why was permission denied yesterday?") == [3]
    assert asked("What did we say about webhooks yesterday?")[0] == 2
    assert asked("What did we say about webhooks today?")[0] == 1


def test_words_side_by_side_beat_the_same_words_apart(kept):
    kept.put([person("Fix it"), person("Its shadow branch is old, and the main one is new")], 1)
    kept.put([person("Fix it"), person("Its shadow is old, and the main branch is new")], 2)
    kept.sync()
    assert kept.find("shadow branch") == [1, 2]
    assert kept.find("main branch") == [2, 1]


def test_the_command_lists_this_projects_conversations_as_json(three):
    assert json.loads(recall("conversations", "jitter", "--json").stdout) == [
        {
            "id": three.id(2),
            "agent": "codex",
            "project_id": "shop",
            "title": three.get(2).title,
            "branch": "retries",
            "started_at": "2026-03-02 10:00:00",
            "updated_at": "2026-03-02 10:02:00",
            "snippet": three.hits("jitter")[0].snippet,
            "files": ["src/api/hooks.py"],
            "resumable": True,
        }
    ]
    assert "1 result in other projects: add --all" in recall("conversations", "denied").stderr
    assert "2 conversations match too" in recall("search", "webhook").stderr


def test_an_id_must_name_one_conversation(three):
    assert conversations.get(three.workspace, "00000002").agent == "codex"
    with pytest.raises(InvalidInput, match="Several ids start with '0000'"):
        conversations.get(three.workspace, "0000")
    assert "No conversation's id starts with '%'" in recall("read", "%", code=1).stderr


def test_a_conversation_reads_as_markdown_that_no_message_can_break(kept):
    steps = [person("Look:\n```\nopen \x1b]0;x\x07"), run("ls `pwd`", "No", ok=False), agent("Ok")]
    kept.put(steps, title="A title")
    kept.sync()
    text = recall("read", "0000").stdout
    assert text.startswith("# A title\n\n- Agent: Claude Code\n") and "\x1b" not in text
    assert "\n```\n\n## Claude Code (" in text
    assert text.endswith("- Bash `` ls `pwd` `` failed → `No`\n\nOk\n")


def related(kept, entry):
    found = conversations.related_to(kept.workspace, entry)
    return [(each.wording, int(each.conversation.id[:8])) for each in found]


def test_an_entry_leads_to_the_conversation_that_wrote_it_and_those_about_its_files(three, db):
    steps = [person("Remember that"), store("Hooks are idempotent")]
    three.put(steps, 4, time=times.days_ago(2 / 24 / 60).replace(" ", "T") + "Z")
    three.sync()
    entry = add(db, "Hooks are idempotent", "See api/hooks.py.", project_id="shop", agent="claude")
    assert related(three, entry) == [("written in", 4), ("same files", 2), ("same files", 1)]
    assert related(three, add(db, "Other", "See hooks.py.", project_id="blog")) == []


def test_a_saved_message_a_hand_off_and_a_mirror_link_back(kept, db):
    make_repository(kept.folder, {"CLAUDE.md": "# Rules\n\nNever push on Fridays.\n"})
    then = times.days_ago(1)
    steps = [person("Never push on Fridays. It hurts."), edit("CLAUDE.md")]
    kept.put(steps, time=f"{then.replace(' ', 'T')}Z")
    os.utime(kept.put([person("Long before"), edit("CLAUDE.md")], 2), (0, 0))
    recall("sync")
    (mirror,) = find.listing(kept.workspace, Filters(), 9)
    message = kept.messages()[0]
    saved = entries.add(
        kept.workspace, conversations.draft_from(kept.workspace, kept.get(), message)
    ).entry
    handoff = json.loads(recall("compact", "--conversation", "00000001", "--json").stdout)
    assert json.loads(recall("compact", "--json").stdout)["id"] == handoff["id"]
    assert (saved.project_id, saved.observed_at) == ("shop", then)
    assert conversations.related_to(kept.workspace, saved)[0].message_id == message.id
    assert related(kept, entries.get(kept.workspace, handoff["id"]))[0] == ("written in", 1)
    assert related(kept, mirror) == [("edited in", 1)]


def test_file_finds_the_entries_that_name_mirror_or_cover_it(workspace, db, home):
    rule = "---\npaths: ['src/**/*.{py,pyi}']\n---\nType everything.\n"
    make_repository(home / "shop", {".claude/rules/types.md": rule, "src/api/hooks.py": ""})
    recall("sync")
    for topic, summary in {
        "whole": "See `src/api/hooks.py`.",
        "tail": "In hooks.py, sign first.",
        "longer": "See src/api/hooks.pyc and other/src/api/hooks.py.",
        "word": "The docs are thin.",
    }.items():
        entries.add(workspace, Draft(topic=topic, summary=summary, project_id="shop"))

    def topics(path):
        view = View(f"file:{path}", Filters(scope=Scope("shop")))
        return {hit.entry.topic.lower() for hit in find.search(workspace, view).hits}

    assert topics("src/api/hooks.py") == {"whole", "tail", "types"}
    assert topics(".claude/rules") == {"types"}
    assert topics("docs") == set()


def test_a_saved_plan_is_named_by_its_heading(kept):
    kept.put([person("Implement the following plan:\n\n# Drop the cache\n\nIt hides bugs.")])
    kept.sync()
    draft = conversations.draft_from(kept.workspace, kept.get(), kept.messages()[0])
    assert draft.topic == "Drop the cache"

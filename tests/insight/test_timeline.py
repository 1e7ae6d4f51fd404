import json
import re
import shutil

import pytest

from recall.insight.timeline import timeline
from recall.model import times
from recall.model.entry import Draft, Importance
from recall.model.history import USER
from recall.model.view import Filters
from recall.store import links, writing
from tests.conversations import samples
from tests.sources.samples import by_topic, run_sync
from tests.support import add, git, make_repository, recall, write_files

RECORD = "# {}\n\n{}\n\n## Context\n\nLong ago.\n\n## Decision\n\n{}\n\n## Consequences\n\nSome.\n"
TABLE = "# Memory\n\n## Decision Highlights\n\n| Decision | Date | Why |\n|--|--|--|\n"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def commit(root, day, files=None):
    write_files(root, files or {})
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", "Change", f"--date={day}T12:00:00")


def listed(db, root, **filters):
    run_sync(db, root)
    events = timeline(db, Filters(**filters), 50).events
    return [" ".join(filter(None, (each.day, each.title, each.standing()))) for each in events]


@pytest.fixture
def shop(home):
    return make_repository(home / "shop")


def test_what_counts_as_a_decision_and_when_it_was_taken(db):
    def taken(topic, days, **fields):
        return add(db, topic, created_at=times.days_ago(days), updated_at=times.now(), **fields).id

    old = taken("Fixed delay", 50)
    taken("By category", 40, category="Decision")
    taken("By tag", 30, tags=["ADR", "security"])
    taken("Strategic", 20, importance=Importance.STRATEGIC, category="security")
    new = taken("Backoff: 5 tries", 10)
    taken("Dated by its source", 0, category="decision", observed_at=times.days_ago(60))
    taken("A tip", 1, category="tip")
    taken("A lasting preference", 1, category="preference", importance=Importance.STRATEGIC)
    withdrawn = taken("Withdrawn", 1, category="decision")
    links.link(db, USER, new, old, "supersedes")
    writing.set_archived(db, USER, [old, withdrawn], True)

    def listed(**filters):
        return [d.title for d in timeline(db, Filters(**filters), 20).events]

    assert listed() == [
        *("Backoff: 5 tries", "Strategic", "By tag", "By category", "Fixed delay"),
        "Dated by its source",
    ]
    assert listed(since=times.days_ago(25)) == ["Backoff: 5 tries", "Strategic"]
    assert listed(category="security") == ["Strategic", "By tag"]
    newest = timeline(db, Filters(), 5)
    assert newest.total == 6 and newest.events[-1].standing() == f"superseded by #{new}"
    events = re.findall(r"\d : (.*)", newest.mermaid())
    assert events[0] == "Fixed delay, since superseded"
    assert events[-1] == "Backoff#58; 5 tries, supersedes Fixed delay"


@pytest.mark.parametrize("day", ["20230203", "2023-02-03"])
def test_a_packages_records_count_and_may_be_named_by_their_day(db, shop, day):
    status = f"Status: superseded by [{day}-slugs]({day}-slugs.md)"
    files = {
        "20220101-numbers.md": RECORD.format("Numbers", status, "Count them."),
        f"{day}-slugs.md": RECORD.format("Slugs", "Status: accepted", "Name them."),
    }
    commit(shop, "2025-01-01", {f"packages/web/docs/adr/{name}": files[name] for name in files})
    assert listed(db, shop) == [
        "2023-02-03 Slugs accepted; supersedes #1",
        "2022-01-01 Numbers superseded by #2",
    ]


def test_records_are_listed_once_with_their_status_and_no_template_index_or_sample(db, shop):
    accepted = "## Status\n\nAccepted"
    files = {
        "0001-record-decisions.md": RECORD.format("Record decisions", "", "Write them down."),
        "0002-cents.md": RECORD.format("Cents", f"Date: 4 March 2024\n\n{accepted}", "Integers."),
        "0003-email-template.md": "---\nstatus: accepted\ndate: 2024-05-06\n---\n# Mail\n\nMJML.",
        "0004-graphql.md": RECORD.format("GraphQL", "| Status | Rejected |\n|--|--|", "Use it."),
        "adr-000-template.md": RECORD.format("Title", accepted, "What we chose."),
        "README.md": "# Decisions\n\n- [Cents](0002-cents.md)",
        "zoo.md": RECORD.format("A database for a zoo", accepted, "Use Oracle."),
        "20230203-names.md": RECORD.format("Names", accepted, "Export by name."),
        "cache.md": RECORD.format("Cache", "Deciders: [Team]", "Cache in Hono."),
        "tone.md": "# A friendly tone\n\nWe write as we speak.",
    }
    manifest = {"package.json": json.dumps({"dependencies": {"hono": "4"}})}
    commit(shop, "2025-01-01", manifest | {f"docs/old/{name}": files[name] for name in files})
    (shop / "docs/design").mkdir()
    git(shop, "mv", "docs/old", "docs/design/decisions")
    commit(shop, "2025-06-01")
    assert listed(db, shop) == [
        *("2025-01-01 A friendly tone", "2025-01-01 GraphQL rejected"),
        *("2025-01-01 Record decisions", "2024-05-06 Mail accepted", "2024-03-04 Cents accepted"),
        "2023-02-03 Names accepted",
    ]
    assert by_topic(db)["A database for a zoo"].category == "sample"


def test_a_row_has_its_own_date_else_that_of_its_first_commit_else_none(db, shop, home):
    rows = "| Whole cents | 2024-02-03 | Rounding |\n| One queue | | Simple |\n"
    others = {
        "memory-bank/systemPatterns.md": "# Patterns\n\n## Changelog\n\n- 2025-01-01 Began\n\n"
        "## Key decisions\n\n1. Whole cents\n",
        "memory-bank/details/design/cart.md": "# Cart\n\n## Goals\n\nFast.",
    }
    commit(shop, "2025-01-01", others | {"memory-bank/MEMORY.md": TABLE + rows})
    rows = rows.replace("One queue", "**One queue**") + "| No cron | 01/02/2025 | Drift |\n"
    commit(shop, "2025-03-01", {"memory-bank/MEMORY.md": TABLE + rows})
    write_files(shop, {"memory-bank/MEMORY.md": TABLE + rows + "| Not committed | | New |\n"})
    dated = ["2025-03-01 No cron", "2025-01-01 One queue", "2024-02-03 Whole cents"]
    assert listed(db, shop) == [*dated, "undated Not committed"]
    assert listed(db, shop, since="2025-02-01") == dated[:1]

    git(home, "clone", "-q", "--depth=1", shop.as_uri(), "shallow")
    shutil.copytree(shop / "memory-bank", home / "plain/memory-bank")
    for name in ("shallow", "plain"):
        recall("sync", cwd=home / name)
        found = json.loads(recall("history", "--json", cwd=home / name).stdout)
        assert [(row["date"], row["dated_by"]) for row in found[:3]] == [
            *(("2024-02-03", "text"), (None, None), (None, None))
        ]


def test_a_log_gives_its_items_and_its_preamble_is_a_note(db, shop):
    item = "## Decision\n\n* [{0}] {1}\n\n## Rationale\n\n* [{0}] It is cheaper.\n\n"
    log = "# Decision Log\n\nThis file records decisions.\n2025-01-01 09:00 - Begun.\n\n"
    log += item.format("2025-01-02 10:00", "Use one queue.") + "[2025-01-05] - Drop the cron job\n"
    own = "# Журнал\n\n## 2025-02-01 · Ship on Mondays\n\nCalmer.\n\n## Template\n\nCopy this."
    write_files(shop, {"memory-bank/decisionLog.md": log, "docs/DECISIONS.md": own})
    assert listed(db, shop) == [
        "2025-02-01 Ship on Mondays: Calmer",
        *("2025-01-05 Drop the cron job", "2025-01-02 Use one queue"),
    ]
    assert by_topic(db)["Decision Log"].category == "note"

    log = log.replace("It is", "`a.py` is").partition("[2025-01-05]")[0]
    write_files(shop, {"memory-bank/decisionLog.md": log})
    recall("sync", cwd=shop)
    (only,) = json.loads(recall("history", "file:a.py", "--json", cwd=shop).stdout)
    assert (only["kind"], only["topic"]) == ("decision", "Use one queue")


def test_a_files_story_follows_a_rename_and_leaves_out_the_row_beside(db, shop, home):
    rows = "| Retry in `src/old.py` | 2025-02-01 | Flaky |\n| Tabs in `a.css` | 2025-02-02 | X |\n"
    commit(shop, "2025-01-01", {"src/old.py": "send = 1\n", "memory-bank/MEMORY.md": TABLE + rows})
    git(shop, "mv", "src/old.py", "src/send.py")
    commit(shop, "2025-03-01")
    folder = home / ".claude/projects/-shop"
    samples.write(folder / "s-1.jsonl", samples.claude(shop))
    looked = [samples.said("user", "Look"), *samples.used("Read", {"file_path": "src/send.py"})]
    later = [record | {"timestamp": "2026-04-01T10:00:00Z"} for record in looked]
    samples.write(folder / "s-2.jsonl", samples.in_session(later, shop, "s-2"))
    add(db, "Timeouts", "src/send.py waits 5 s.", created_at="2025-06-01 12:00:00")
    recall("sync", cwd=shop)
    recall("sync", "--only", "conversations", cwd=shop)

    done = recall("history", f"file:{shop}/src/send.py", "--json", cwd=shop)
    assert [(e["date"], e["kind"], e["status"]) for e in json.loads(done.stdout)] == [
        *(("2026-04-01", "conversation", "read it"), ("2026-03-01", "conversation", "changed it")),
        *(("2025-06-01", "memory", None), ("2025-02-01", "decision", None)),
    ]
    assert done.stderr == "Formerly src/old.py.\n"
    cut = recall("history", "file:src", "--limit", "3", cwd=shop)
    assert "s-1" in cut.stdout and "s-2" not in cut.stdout and "3 of 4 events" in cut.stderr
    assert "is about none.py" in recall("history", "file:none.py", cwd=shop).stderr
    assert "file:PATH" in recall("history", "src/send.py", cwd=shop, code=1).stderr


def test_a_stored_secret_is_masked_in_every_format(db):
    text = f"Deploy a.py with {TOKEN}"
    draft = Draft(topic=text, summary=text, tags=(TOKEN,), category="decision")
    writing.add(db, USER, draft, allow_secret=True)
    assert TOKEN in by_topic(db)[text].summary
    for arguments in ((), ("--json",), ("--mermaid",), ("file:a.py",)):
        printed = recall("history", *arguments).stdout
        assert "Deploy a.py" in printed and TOKEN[:12] not in printed

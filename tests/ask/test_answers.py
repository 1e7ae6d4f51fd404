"""The answer: where it comes from, what the code holds against it, and when there is none."""

import json
from pathlib import Path

from recall.ask.cache import cache_path
from recall.model.history import USER
from recall.model.progress import Progress
from recall.model.view import Filters, Scope
from recall.sources.sync.run import sync
from recall.store import entries, projects, purge, writing
from recall.system.config import Config, passages_dir
from recall.workspace import context, conversation_sync
from recall.workspace.core import Workspace
from tests.agents.stand_ins import answering
from tests.ask.conftest import REASON
from tests.check.histories import package
from tests.conversations import homes
from tests.support import add, git, write_files

SHOP = Filters(scope=Scope("shop"))


def lead(answer):
    found = answer.to_json()["answer"]
    return found and (found["text"], found["path"])


def test_docs_manifests_and_history_each_answer_their_kind_of_question(answer_to, documented):
    answer = answer_to("How do I take a backup of the DB?")
    assert lead(answer) == (
        "Backups\n\nTo copy the database, run:\n\n```sh\nmake dump\n```",
        "README.md:7",
    )
    assert "run:\n>\n>     make dump\n\nSource: README.md:7\n" in answer.text
    assert lead(answer_to("Which Node version do we need?"))[1].startswith("package.json:")
    assert lead(answer_to("What is this project?"))[0] == "Shop\n\nSells bicycle parts."
    assert lead(answer_to("How do I drop a job from the queue?"))[1] == "docs/queue.md:3"
    text, path = lead(answer_to("Why did we get rid of the queue?"))
    head = git(documented, "rev-parse", "HEAD")
    assert text.endswith(REASON) and head.startswith(path.removeprefix("commit:"))


def test_what_the_code_contradicts_is_said_first(answer_to):
    answer = answer_to("Where are sessions kept?")
    (warning,) = answer.to_json()["answer"]["contradicted"]
    assert warning.startswith("src/sessions.py was deleted") and "in-memory queue" in warning
    assert answer.text.startswith("## Answer\n\n**The code contradicts this answer.** src/sess")
    assert [conflict.memory_path for conflict in answer.conflicts] == ["README.md:15"]


def test_shared_words_are_no_answer(answer_to):
    for question in ("How do I copy the database to Snowflake?", "Where are invoices kept?"):
        answer = answer_to(question)
        assert (lead(answer), answer.evidence) == (None, ())


def test_a_filter_leaves_only_entries_and_a_retired_mirror_stays_out(answer_to, db, documented):
    tagged = add(db, "Backups", "Backups run at night.", project_id="shop", tags=("ops",))
    assert answer_to("backups", tags=("ops",)).sources[0].entry.id == tagged.id
    assert len(answer_to("backups", tags=("ops",)).sources) == 1

    write_files(documented, {"CLAUDE.md": "# Rules\n\nRefunds need a second approval.\n"})
    sync(db, Config(), projects.identify(db, documented))
    answer = answer_to("Who approves refunds?")
    assert lead(answer)[1] == "CLAUDE.md:3" and len(answer.evidence) == 1
    writing.set_archived(db, USER, answer.entry_ids, True)
    assert entries.get(db, answer.entry_ids[0]).archived
    assert lead(answer_to("Who approves refunds?")) is None


def test_a_conversation_answers_by_its_reply_and_only_in_its_project(db, home, documented):
    reply = "The proxy closes idle sockets after a minute, so we send a ping."
    asked = homes.person("why does the websocket keep disconnecting?")
    homes.put(home, "claude", documented, [asked, homes.agent(reply)])
    workspace = Workspace(db, Config(), projects.identify(db, documented))
    question = "Why does the websocket disconnect?"
    assert lead(context.ask(workspace, question, SHOP)) is None  # they were not taken in

    conversation_sync.accept(workspace, Progress())
    assert lead(context.ask(workspace, question, SHOP)) == (reply, f"conversation:{homes.SESSION}")
    assert lead(context.ask(workspace, question, Filters(scope=Scope("blog")))) is None
    assert lead(context.ask(workspace, "Which proxy holds the queue's sockets?", SHOP)) is None


def test_a_tool_phrases_only_what_its_citations_support(db, home, documented):
    workspace = Workspace(db, Config(), projects.identify(db, documented))

    def phrased(*sentences, question="How do I back up the database?"):
        keys = ("text", "passage", "quote")
        reply = {"sentences": [dict(zip(keys, each, strict=False)) for each in sentences]}
        answering(home, "claude", json.dumps(reply))
        return context.ask(workspace, question, SHOP, tool="claude")

    true = ("Run `make dump`.", "C1", "To copy the database, run")
    false = [
        ("It is encrypted.", "C1", "dumps are encrypted"),
        ("Run `make dump`.", "C7", true[2]),
        ("Run `make restore`.", "C1", true[2]),
        ("It takes 5 minutes.", "C1", true[2]),
        ("No citation.",),
    ]
    answer = phrased(true, *false)
    assert "make dump" in (home / "claude.stdin").read_text()
    assert answer.to_json()["answer"]["phrased"]["text"] == "Run `make dump`. [C1]"
    assert "unsupported: 5 sentences" in answer.text and "encrypted" not in answer.text

    refused = phrased(false[0], true)
    assert "phrased" not in refused.to_json()["answer"] and lead(refused) == lead(answer)
    assert "claude: the answer cites what the passages do not say" in refused.text

    (home / "claude.stdin").unlink()
    assert lead(phrased(true, question="Where are invoices kept?")) is None
    assert not (home / "claude.stdin").exists()


def test_a_purged_section_is_neither_said_nor_cached(answer_to, db, documented):
    rules = "# Rules\n\n## Door\n\nThe door opens with zebra.\n\n## Style\n\nIndent with tabs.\n"
    bank = "# Memory\n\n## Current Focus\n\nHiding the walrus.\n"
    write_files(documented, {"CLAUDE.md": rules, "memory-bank/MEMORY.md": bank})
    project = projects.identify(db, documented)
    sync(db, Config(), project)
    ids = [answer_to(word).entry_ids[0] for word in ("zebra", "walrus")]

    purge.erase_with_copies(db, ids)
    assert not cache_path(documented).exists()
    for _ in range(2):
        assert lead(answer_to("What opens the door?")) is None
        assert "walrus" not in answer_to("What are we working on?").text
        assert "tabs" in lead(answer_to("How do we indent?"))[0]
        write_files(documented, {"CLAUDE.md": f"Be brief.\n{chr(10) * 8}{rules}"})
        assert lead(answer_to("What opens the door?")) is None  # its lines have moved
        assert b"zebra" not in b"".join(map(Path.read_bytes, passages_dir().iterdir()))
        sync(db, Config(), project)

    write_files(documented, {"CLAUDE.md": "# Rules\n\n## Style\n\nIndent with tabs.\n"})
    sync(db, Config(), project)
    write_files(documented, {"CLAUDE.md": "# Rules\n\n## Style\n\nIndent with spaces.\n"})
    assert "spaces" in lead(answer_to("How do we indent?"))[0]  # the file is read again


def test_purged_words_are_not_cached_from_a_file_that_moved_before_a_sync(
    answer_to, db, documented
):
    rules = "## Door\n\nThe door opens with zebra.\n\n## Style\n\nIndent with tabs.\n"
    write_files(documented, {"CLAUDE.md": rules})
    sync(db, Config(), projects.identify(db, documented))
    purge.erase_with_copies(db, answer_to("zebra").entry_ids[:1])
    (documented / "CLAUDE.md").rename(documented / "AGENTS.md")

    assert "zebra" not in answer_to("What opens the door?").text
    assert "tabs" in lead(answer_to("How do we indent?"))[0]
    assert b"zebra" not in b"".join(map(Path.read_bytes, passages_dir().iterdir()))


def test_what_is_not_in_force_or_only_a_log_says_so(answer_to, documented):
    decision = "# Invoices\n\n## Status\n\nSuperseded\n\n## Decision\n\nInvoices are kept as XML.\n"
    journal = "# Work\n\nThe logout timer is in `src/sessions.py`.\n"
    files = {"docs/adr/1-invoices.md": decision, "memory-bank/journal/2025_03_04.md": journal}
    write_files(documented, files)

    assert "superseded" in answer_to("How are invoices kept?").to_json()["answer"]["notice"]
    answer = answer_to("Where is the logout timer?")
    assert "may be out of date" in answer.to_json()["answer"]["notice"]
    assert answer.warnings[0].startswith("src/sessions.py was deleted")
    assert answer.conflicts[0].memory_path == "memory-bank/journal/2025_03_04.md:3"
    assert answer_to("When did we add the logout timer?").warnings == []


def test_when_needs_a_date(answer_to, documented):
    write_files(documented, {"docs/hosts.md": "Add database backups on 10.0.0.1, port 2022.\n"})
    assert lead(answer_to("When did we add database backups?")) is None
    write_files(documented, {"CHANGELOG.md": "## 1.4.0\n\nAdded backups of the database.\n"})
    assert lead(answer_to("When did we add database backups?"))[1] == "CHANGELOG.md:3"


def test_a_beginning_is_dated_by_the_first_commit_that_names_it(answer_to, documented):
    subjects = ("Tidy up\n\nNo Klarna yet.", "Pay with Klarna", "Add Klarna support for refunds")
    for month, subject in enumerate(subjects, 1):
        git(documented, "commit", "--allow-empty", "-m", subject, f"--date=2025-0{month}-01T12:00")
    for question in ("When did we add Klarna support?", "Since when do we have klarna?"):
        assert lead(answer_to(question))[0] == subjects[1]
    assert lead(answer_to("When did we add Klarna refunds?"))[0] == subjects[2]
    assert lead(answer_to("When did we add PayPal support?")) is None


def test_the_file_nearer_the_root_wins_and_the_project_goes_by_its_name(answer_to, documented):
    write_files(documented, {"tools/lint/package.json": package({}, engines={"node": ">=8"})})
    assert lead(answer_to("Which Node version do we need?"))[1].startswith("package.json:")
    assert lead(answer_to("What does Shop do?"))[0] == "Shop\n\nSells bicycle parts."


def test_code_is_evidence_only_for_what_the_answer_says_of_the_question(answer_to, documented):
    note = (
        "# Cart\n\nThe cart expires after `CART_TTL`, see src/cart.py. Prices are in cents.\n"
        "Mail goes through src/mail.py and `send_now`. It has these parts:\n\n## Other\n\nNone.\n"
    )
    code = {"src/cart.py": "CART_TTL = 60\n", "src/mail.py": "def send_now(cart):\n    pass\n"}
    write_files(documented, {"docs/cart.md": note, **code})
    answer = answer_to("When does the cart expire?")
    assert [each.location for each in answer.sources] == ["docs/cart.md:3", "src/cart.py:1"]
    assert answer.sources[0].text.endswith("`send_now`.")

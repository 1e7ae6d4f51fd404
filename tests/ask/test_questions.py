"""Questions as they are really asked, of a bank as it is really written."""

import pytest

from recall.ask.run import ask
from recall.model.view import Filters, Scope
from recall.sources.sync.run import sync
from recall.store.projects import identify
from recall.system.config import Config
from tests.check.histories import branch, commit, package
from tests.support import add, make_repository, write_files

SHOP = Filters(scope=Scope("shop"))
INDEX = """\
# Project Memory

## Project Snapshot
- **Purpose**: Invoicing for freelancers.
- **Stack**: TypeScript, React 17, PostgreSQL

## Current Focus
> Updated: 2026-11-02

- **Goal**: recurring invoices
- **Next**:
  - [ ] proration
  - [x] schedule table
- Reminders, on branch feat/reminders

## Decision Highlights
| Decision | Date | Constraint |
|---|---|---|
| Client state | 2026-02-01 | We use redux everywhere |
| Integer cents | 2026-01-10 | Never use floats |

## Routing Rules
| Intent | Read |
|---|---|
| payments, webhooks | `memory-bank/details/design/billing.md` |

## Roadmap
### Exports
- CSV goes through src/export.ts.
"""
BILLING = """\
# Billing

## Webhooks
Webhooks arrive at /hooks/stripe.
A failed one is retried 5 times.

## Refunds
A refund creates a credit note.
"""


@pytest.fixture
def asked(db, home):
    files = {"package.json": package({"react": "^17", "redux": "^4"}), "src/export.ts": "x\n"}
    root = make_repository(home / "shop", files)
    moved_on = {"package.json": package({"react": "^18", "zustand": "^4"})}
    commit(root, "Move on", moved_on, delete=["src/export.ts"])
    branch(root, "feat/reminders", "merge")
    write_files(
        root, {"memory-bank/MEMORY.md": INDEX, "memory-bank/details/design/billing.md": BILLING}
    )
    return lambda question: ask(db, question, SHOP, root)


def test_the_summary_repeats_nothing_that_the_code_has_made_false(asked):
    answer = asked("How do refunds work?")
    assert [item.quote for item in answer.evidence] == ["A refund creates a credit note."]
    assert answer.conflicts == ()
    assert answer.summary == {
        "project": "shop: Invoicing for freelancers.",
        "current_focus": "Goal: recurring invoices; To do: proration; "
        "(out of date) Reminders, on branch feat/reminders",
        "key_tech_stack": "TypeScript, PostgreSQL, react, zustand",
        "key_constraints": ["Integer cents: Never use floats"],
        "skipped": [],
    }


def test_a_question_about_a_job_finds_the_tools_that_do_it(asked, db):
    answer = asked("What state management library do we use?")
    assert [item.path for item in answer.evidence] == ["package.json", "memory-bank/MEMORY.md"]
    assert [c.description for c in answer.conflicts] == [
        "redux is not a dependency; the project has zustand."
    ]
    assert answer.open_questions == ()

    jobs = add(db, "Jobs", "Everything slow goes through Sidekiq.")
    assert asked("Which queue?").entry_ids == (jobs.id,)


@pytest.mark.parametrize(
    ("question", "first_quote"),
    [
        ("What are we working on?", "**Goal**: recurring invoices"),
        ("当前焦点是什么", "**Goal**: recurring invoices"),
        ("What is this project?", "**Purpose**: Invoicing for freelancers."),
        ("Tell me what the repository does", "**Purpose**: Invoicing for freelancers."),
        ("What are the known bugs?", "Totals are rounded twice."),
        ("What are the key constraints?", "We use redux everywhere"),
        ("How do I set up the project?", "Run the installer."),
        ("Which key signs a project?", "Each project has a signing key, for this purpose."),
    ],
)
def test_a_usual_section_is_found_by_any_of_its_names(asked, home, question, first_quote):
    notes = (
        "Each project has a signing key, for this purpose.\nThe worker works at night.\n"
        "## Known Issues\n- Totals are rounded twice.\n## Setup\n- Run the installer.\n"
    )
    write_files(home / "shop", {"memory-bank/details/notes.md": notes})
    assert asked(question).evidence[0].quote == first_quote


def test_a_section_is_found_in_the_store_too(db):
    issues = add(db, "Known issues", "Totals are rounded twice.")
    assert ask(db, "Any known bugs?", SHOP, None).entry_ids == (issues.id,)


def test_a_route_does_not_make_a_whole_file_evidence_and_a_plan_is_no_conflict(asked):
    (item,) = asked("What happens when a webhook fails?").evidence
    assert item.quote == "A failed one is retried 5 times."
    assert len(asked("payments").evidence) == 2

    answer = asked("CSV exports")
    assert (len(answer.evidence), answer.conflicts) == (1, ())


def test_more_of_the_bank_is_read_while_nothing_is_found(db, home):
    notes = {f"memory-bank/details/design/{n}.md": f"Filler {n}.\n" for n in range(1, 8)}
    notes["memory-bank/details/design/0.md"] = "Gift cards never expire.\n"
    write_files(home / "shop", notes | {"memory-bank/MEMORY.md": "# Memory\n"})
    assert len(ask(db, "filler", SHOP, home / "shop").opened) == 7
    (item,) = ask(db, "gift cards", SHOP, home / "shop").evidence
    assert item.quote == "Gift cards never expire."


@pytest.mark.parametrize(
    "question",
    ["where do sessions live?", "Where are sessions usually saved?", "How long do sessions last?"],
)
def test_an_everyday_verb_leaves_no_question_open(db, question):
    add(db, "Session storage", "Sessions use Redis for a day.")
    answer = ask(db, question, SHOP, None)
    assert (len(answer.evidence), answer.open_questions) == (1, ())


def test_neither_a_synced_index_nor_an_entrys_own_repetition_is_evidence(db, home):
    files = {"design/index.md": "# Designs\n\n- q.md: the queue\n", "design/q.md": "Filler.\n"}
    write_files(home / "shop/memory-bank/details", files)
    write_files(home / "shop", {"memory-bank/MEMORY.md": "# Memory\n"})
    sync(db, Config(), identify(db, home / "shop"))
    add(db, "Queue", "holds jobs; is durable", details="- holds jobs\n- is durable")
    answer = ask(db, "What does the queue hold?", SHOP, home / "shop")
    assert [item.quote for item in answer.evidence] == ["holds jobs"]

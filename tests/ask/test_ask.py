import json
import os
import re
import sys
from datetime import datetime

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.ask.answer import NO_ANSWER, Answer, Evidence, OpenQuestion, ProjectOverview
from recall.ask.cache import cache_path
from recall.ask.evidence import quote
from recall.ask.question import Question
from recall.ask.run import ask
from recall.model.entry import Draft, Importance
from recall.model.errors import InvalidInput
from recall.model.history import USER
from recall.model.passage import Passage, PassageKind
from recall.model.view import Filters, Scope
from recall.sources.sync.run import sync
from recall.store import entries, links, projects, writing
from recall.system.config import Config
from tests.support import add, git, make_repository, recall, write_files

SHOP = Filters(scope=Scope("shop"))
TOKEN = "ghp_" + "a1B2" * 9
INDEX = """\
<!-- MEMORY_BANK_TEMPLATE:v7.1 -->
<!-- MACHINE_BLOCK_START -->
# Memory

## Project Snapshot
- An online shop for bicycle parts.
- **Tech stack**: FastAPI, Postgres

## Current Focus
- Gift cards at checkout

## Decision Highlights (still binding)
| Decision | Date | Constraint |
|---|---|---|
| Integer cents | 2026-01-02 | never floats |
| One region | 2026-01-03 | data stays in the EU |
| Outbox | 2026-01-04 | no publishing inside a request |
| Short sessions | 2026-01-05 | login lasts a day |

## Routing Rules
| Intent | File |
|---|---|
| login, sessions | `memory-bank/details/design/identity.md` |
| login code | `src/session.py` |
| invoices | `memory-bank/details/design/huge.md` |
| keys | `.env`, `../outside.md`, `memory-bank/details/link.md`, `config/secrets.yaml` |

## Write Safety Rules
- Never write a login token here.
<!-- MACHINE_BLOCK_END -->
"""
BANK = {
    "memory-bank/MEMORY.md": INDEX,
    "memory-bank/details/design/identity.md": (
        "# Identity\n\n- Cookies are **signed** and last 24 hours,\n  see `SESSION_TTL`.\n"
        "- Passwords are hashed with argon2.\n"
    ),
    "memory-bank/details/design/huge.md": "Invoices are numbered by year.\n" * 2_000,
    "memory-bank/details/learnings/index.md": "- [Slow checkout](2026-01-01-a.md): N+1 queries\n",
    "memory-bank/details/learnings/2026-01-01-a.md": "Checkout was slow for lack of a join.\n",
    "memory-bank/details/archive/old.md": "Login used to be by magic link.\n",
    **{f"memory-bank/details/design/z{n}.md": f"Filler {n}.\n" for n in range(20)},
    "src/session.py": "import os\n\nSESSION_TTL = 86_400\n",
    "memory-bank/details/keys-secret-rotation.md": "The keys are hidden.\n",
    ".env": "keys = hidden\n",
    "config/secrets.yaml": "keys: hidden\n",
}

_opened = None
sys.addaudithook(
    lambda event, args: event == "open" and _opened is not None and _opened.add(args[0])
)


def watched(db, question, root):
    """The answer, and the files under the home folder that the process really opened for it."""
    global _opened
    _opened = set()
    try:
        answer = ask(db, question, SHOP, root)
    finally:
        paths, _opened = map(str, _opened), None
    return answer, {os.path.relpath(p, root) for p in paths if p.startswith(str(root.parent))} - {
        os.path.relpath(cache_path(root), root)
    }


def parsed(answer):
    summary, _, rest = answer.text.partition("\n## Structured Data\n")
    assert len(summary.rpartition("## Context Summary")[2].split()) < 150
    assert answer.text.count("```") == 2
    data = yaml.safe_load(re.fullmatch(r"\n```yaml\n(.*)```\n", rest, re.DOTALL)[1])
    as_json = json.loads(json.dumps(answer.to_json()))
    assert {"answer": as_json["answer"], "summary": answer.summary, **data} == as_json
    return data


@pytest.fixture
def shop(home):
    write_files(home / "shop", BANK)
    (home / "outside.md").write_text("The keys are under the mat.\n")
    (home / "shop/memory-bank/details/link.md").symlink_to(home / "outside.md")
    return home / "shop"


def test_routes_lead_to_details_and_to_the_code(db, shop):
    answer, opened = watched(db, "How does login work?", shop)

    evidence = parsed(answer)["evidence"]
    assert [item["claim_id"] for item in evidence] == ["C1", "C2", "C3"]
    assert {item["path"] for item in evidence} == {
        "memory-bank/MEMORY.md",
        "memory-bank/details/design/identity.md",
        "src/session.py",
    }
    assert evidence[-1]["quote"] == "SESSION_TTL = 86_400"
    for item in evidence:
        file = shop / item["path"]
        assert item["quote"] in file.read_text()
        assert datetime.fromisoformat(item["mtime"]).timestamp() == int(file.stat().st_mtime)
    assert opened == set(answer.opened) and len(opened) <= 10
    assert answer.summary["project"] == "shop: An online shop for bicycle parts."
    assert answer.summary["current_focus"] == "Gift cards at checkout"
    assert answer.summary["key_tech_stack"] == "FastAPI, Postgres"
    assert answer.summary["key_constraints"] == [
        "Short sessions: login lasts a day",
        "Integer cents: never floats",
        "One region: data stays in the EU",
    ]


def test_a_folders_index_finds_a_file_that_its_name_would_not(db, shop):
    answer = ask(db, "Why was checkout slow?", SHOP, shop)
    assert answer.evidence[0].path == "memory-bank/details/learnings/2026-01-01-a.md"


def test_big_secret_and_outside_files_are_not_opened_and_that_is_said(db, shop):
    answer, opened = watched(db, "How are invoices numbered?", shop)
    assert answer.evidence == () and "memory-bank/details/design/huge.md" not in opened
    assert "Skipped: memory-bank/details/design/huge.md is over 50 KB" in answer.text
    assert answer.open_questions[0].suggested_path == "memory-bank/details/design/huge.md"

    answer, opened = watched(db, "Where are the keys?", shop)
    assert all(path.startswith("memory-bank/") and "link" not in path for path in opened)
    assert {"../outside.md is outside the project", ".env may hold secrets"} <= set(answer.skipped)
    assert "hidden" not in answer.text and "the mat" not in answer.text
    assert not any(
        re.search("env|secret|outside|link", q.suggested_path) for q in answer.open_questions
    )


def test_syncing_the_bank_changes_nothing(db, shop):
    before = ask(db, "How are passwords hashed?", SHOP, shop)
    sync(db, Config(), projects.identify(db, shop))
    assert entries.count(db, SHOP) > 20
    assert ask(db, "How are passwords hashed?", SHOP, shop).evidence == before.evidence
    assert len(before.evidence) == 1
    # A mirror reaches files that the ten do not, and is cited as its file.
    assert ask(db, "filler 0", SHOP, shop).evidence[0].path == "memory-bank/details/design/z0.md"
    write_files(shop, {"memory-bank/details/design/a.md": "# Pedals\n\n\nThe left thread.\n"})
    sync(db, Config(), projects.identify(db, shop))
    assert ask(db, "thread", SHOP, shop).sources[0].location.endswith("design/a.md:4")


def test_clines_layout_saved_on_windows(db, home):
    files = {
        "projectbrief.md": "# Project Brief\n\nA café ordering app.\n",
        "activeContext.md": "# Active Context\n\n## Current Work Focus\nTable reservations\n",
        "techContext.md": "# Tech\n## Technologies\n- Django\n## Constraints\n- Must run offline\n",
        "systemPatterns.md": "# Patterns\n\n部署前先清缓存再重启。\n",
    }
    (home / "shop/memory-bank").mkdir()
    for name, text in files.items():
        (home / "shop/memory-bank" / name).write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    answer = ask(db, "我们怎么清缓存？", SHOP, home / "shop")
    assert [item.quote for item in answer.evidence] == ["部署前先清缓存再重启。"]
    assert answer.open_questions == ()
    assert answer.overview == ProjectOverview(
        "shop: A café ordering app.", "Table reservations", "Django", ("Must run offline",)
    )
    assert ask(db, "What is the current focus?", SHOP, home / "shop").evidence[0].quote == (
        "Table reservations"
    )


def test_evidence_is_never_padded_and_what_is_unknown_is_said(db):
    retries = add(db, "Webhooks", "We retry webhooks with backoff.", project_id="shop")
    add(db, "Seeds", "The seed has an order in every state, and we use it often.")
    add(db, "Sessions", "Sessions live in redis.")
    add(db, "Webhooks", "Another project's webhooks.", project_id="blog")

    answer = ask(db, "how do we retry the state of webhooks in a cluster?", SHOP, None)
    assert [item.path for item in answer.evidence] == [f"recall:#{retries.id}"]
    assert "'cluster'" in answer.open_questions[0].question
    assert ask(db, "retry webhoks?", SHOP, None).entry_ids == (retries.id,)

    for question in (
        "Do we use redux?",
        "Do we retry webhooks in Kafka?",
        '"NOT (tag:x',
        "?",
        "what is it",
    ):
        nothing = ask(db, question, SHOP, None)
        assert nothing.to_json()["answer"] is None and NO_ANSWER in nothing.text
        assert "evidence: []\nconflicts: []\n" in nothing.text
        assert parsed(nothing)["open_questions"][0]["question"] == question
    assert nothing.text.count("unknown") == 4


def test_at_most_eight_and_a_successor_answers_for_what_it_superseded(db):
    for number in range(12):
        add(db, f"Cache {number}", f"The cache of region {number} expires after {number} hours.")
    assert len(ask(db, "When does the cache expire?", SHOP, None).evidence) == 8

    old = add(db, "Queue", "Jobs go through RabbitMQ.")
    new = add(db, "Outbox", "Jobs are rows in a table.")
    links.link(db, USER, new.id, old.id, "supersedes")
    assert ask(db, "Do we use RabbitMQ?", SHOP, None).entry_ids == (new.id,)


def test_conflicts_are_those_that_bear_on_the_question(db, home):
    manifest = '{\n"dependencies": {\n"%s": "^5.0.0"\n}\n}\n'
    shop = make_repository(
        home / "shop", {"package.json": manifest % "redux", "src/cache.py": "x\n"}
    )
    write_files(shop, {"package.json": manifest % "zustand"})
    git(shop, "rm", "-q", "src/cache.py")
    git(shop, "commit", "-qam", "Move on")
    write_files(
        shop, {"memory-bank/MEMORY.md": "# Notes\n\n- Sessions use Redis, see src/cache.py\n"}
    )
    rule = "We must always use redux for the cart."
    cart = add(db, "Cart", rule, project_id="shop", importance=Importance.STRATEGIC)

    answer = ask(db, "Is the cart in redux or zustand?", SHOP, shop)
    (conflict,) = parsed(answer)["conflicts"]
    assert (conflict["entry_id"], conflict["severity"]) == (cart.id, "high")
    assert answer.evidence[-1].quote == '"zustand": "^5.0.0"'
    assert answer.overview.stack == "zustand" and answer.overview.constraints == ()

    (conflict,) = ask(db, "Where do sessions live?", SHOP, shop).conflicts
    assert (conflict.entry_id, conflict.memory_path) == (None, "memory-bank/MEMORY.md:3")


def test_secrets_stay_out_and_bad_questions_are_refused(db):
    draft = Draft(topic=f"Deploy {TOKEN}", summary=f"{'word ' * 16}deploy with {TOKEN} today")
    writing.add(db, USER, draft, allow_secret=True)
    answer = ask(db, "deploy", SHOP, None)
    assert "ghp_" not in answer.text and answer.evidence[0].quote in draft.summary
    for question, cause in (("  ", "empty"), ("x" * 4_001, "limit is 4,000")):
        with pytest.raises(InvalidInput, match=cause):
            ask(db, question, SHOP, None)


AWKWARD = [
    "```",
    "~~~",
    "\n",
    ": ",
    "- ",
    "#",
    '"',
    "'",
    "\\",
    "\x1b",
    "\x85",
    "\x7f\ufeff\uffff\t",
    "\u2028",
    "no",
    "缓存",
]
texts = st.lists(st.sampled_from([*AWKWARD, "cache ", "a " * 60, "😀", "|"]), max_size=12).map(
    "".join
)


@settings(max_examples=25)
@given(texts)
def test_the_block_parses_and_the_summary_is_short_whatever_the_text(text):
    answer = Answer(
        overview=ProjectOverview(text, text, text, (text,) * 3),
        evidence=(Evidence("C1", text, text, "2026-01-01T00:00:00+00:00", text),),
        conflicts=(),
        open_questions=(OpenQuestion(text, text),),
        opened=(),
        skipped=(text, text),
        sources=(Passage(PassageKind.DOC, text, 1, 0, text, "", text),),
        contradictions=((),),
        answered=True,
    )
    assert parsed(answer)["evidence"][0]["quote"] == text


@given(texts)
def test_a_quote_is_exact_and_short(text):
    quoted = quote(Question("cache"), text)
    assert quoted in text and len(quoted) <= 100
    assert "cache" in quoted or "cache " not in text or re.search(r"```|~~~|:|\|", text)


def test_the_command(db, shop):
    entry = add(db, "Refunds", "Refunds take 5 days.", project_id="shop")
    assert recall("ask", "How long do refunds take?").stdout.startswith(
        "## Answer\n\n> Refunds\n>\n> Refunds take 5 days.\n\nSource: recall:#1\n\n## Context"
    )
    data = json.loads(recall("ask", "refunds", "login", "--global", "--json").stdout)
    assert list(data) == ["answer", "summary", "evidence", "conflicts", "open_questions"]
    assert data["evidence"] == []
    assert entries.get(db, entry.id).access_count == 1


def test_labels_stay_out_of_the_summary(db, home):
    files = {
        "memory-bank/projectbrief.md": "## Overview\n- Name: Shop\n- Description: Sells bikes.\n",
        "memory-bank/techContext.md": "## Technologies\n- Frontend: Redux\n- Backend: FastAPI\n",
        "memory-bank/progress.md": "## Known Issues\n- Fonts are wrong on Windows\n",
        "package.json": '{"dependencies": {"zustand": "4"}}',
    }
    root = make_repository(home / "shop", files)
    done = recall("ask", "any known issues?", "--json", cwd=root)
    answer = json.loads(done.stdout)
    assert answer["summary"]["project"] == "shop: Sells bikes."
    assert answer["summary"]["key_tech_stack"] == "FastAPI, zustand"
    assert [each["quote"] for each in answer["evidence"]] == ["Fonts are wrong on Windows"]


def test_the_summary_names_tools_and_rules_and_not_the_prose_around_them(db, home):
    tech = (
        "## Stack\n- **Flask 3**: Small web framework\n- Jobs: Celery, Redis\n"
        "## Constraints\n1. **Rate Limits**\n   - At most ten calls a second\n"
    )
    files = {
        "README.md": "# Shop\n\n[Docs](d.md) | [Chat](c.md)\n\nSells bicycle parts to workshops.\n",
        "memory-bank/techContext.md": tech,
        "memory-bank/activeContext.md": "*Last updated: 2025-03-04 (cart)*\n\nGift cards\n",
        "docs/CLAUDE.md": "# Rules\n\nNEVER write in the passive.\n",
    }
    root = make_repository(home / "shop", files)
    sync(db, Config(), projects.identify(db, root))
    assert ask(db, "cart", SHOP, root).overview == ProjectOverview(
        "shop: Sells bicycle parts to workshops.",
        "Gift cards",
        "Flask 3, Celery, Redis",
        ("At most ten calls a second",),
    )


def test_a_word_is_one_term_and_settings_are_a_subject():
    terms = Question("Where are the int32 settings at the moment?").terms
    assert [term.word for term in terms] == ["int32", "settings"]

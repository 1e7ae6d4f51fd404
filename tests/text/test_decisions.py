import pytest

from recall.model import times
from recall.text.decisions import decisions_in, record_fields


def stated(text, is_log=False):
    found = decisions_in([("Notes", text)], is_log)
    return [f"{times.local(each.date, '%Y-%m-%d')} {each.title}".strip() for each in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| 决策 | 日期 |\n|--|--|\n| 用队列 | 2025年3月4日 |", ["2025-03-04 用队列"]),
        ("| Decision | Choice |\n|--|--|\n| Coverage | 75% |\n| Host | TBD |", ["Coverage: 75%"]),
        ("| # | Decision | Why |\n|-|-|-|\n| D1 | `a \\| b` | Short |", ["`a | b`"]),
        ("## Decisions\n| Area | Choice |\n|--|--|\n| UI | Vue |", ["UI: Vue"]),
        ("## Decisions\n- **UI**: Vue. It is small.\n  - Why: habit\n- [ ] A host", ["UI: Vue"]),
        ("## Decisions\n- Drop v1 on 2030-01-01\n- Which host?", ["Drop v1 on 2030-01-01"]),
        ("## Decisions\n- Write YYYY-MM-DD (May 4, 2025)", ["2025-05-04 Write YYYY-MM-DD"]),
        ("## Decisions\n### 2025-03-04\n- Vue\n- Vite", ["2025-03-04 Vue", "2025-03-04 Vite"]),
        ("## Key decisions\n### 1. Database\nSQLite.\n#### Why\nSmall.", ["Database: SQLite"]),
        ("## Decision: Stay on one server for now\nCheap.", ["Stay on one server for now"]),
        ("## Buttons\n**Decision:** Blue.\n**Date:** 2025-03-04", ["2025-03-04 Buttons: Blue"]),
    ],
)
def test_what_states_a_decision(text, expected):
    assert stated(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "## Changelog\n- 2025-03-04 Decided on Vue",
        "## Open decisions\n- A host\n## Decision tree\n- If small, inline it",
        "| Situation | Decision |\n|--|--|\n| Small | Inline it |",
        "## Decisions\n- None yet\n- [Decision title]\n- YYYY-MM-DD: what was decided",
        "## How to write one\n```\n## Decisions\n- Vue\n```",
        "## Decisions\n### Open questions\n- A host",
    ],
)
def test_what_only_looks_like_one(text):
    assert stated(text) == []


def test_beside_a_list_of_decisions_another_list_is_not_one():
    text = "## Active decisions\n### Design decisions\n- Vue\n### Stay on one server only\nCheap.\n"
    text += "### Current patterns\n- **Auth**: tokens\n- **Errors**: codes"
    assert stated(text) == ["Vue", "Stay on one server only"]


def test_the_parts_of_a_logged_decision_belong_to_it_in_any_language():
    entry = "## [2025-03-0{}] {}\n### Kontext\nEtwas.\n### Folgen\nMehr.\n"
    log = entry.format(1, "Wir nehmen eine Warteschlange") + entry.format(2, "Kein Cron mehr")
    assert stated(log, is_log=True) == [
        *("2025-03-01 Wir nehmen eine Warteschlange", "2025-03-02 Kein Cron mehr")
    ]


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("## Web\n- **D1: Vue.** Small.\n- **D2: Vite.** Fast.", ["D1: Vue", "D2: Vite"]),
        ("## Decision 1\n### Title\nVue\n### Why\nSmall.", ["Decision 1: Vue"]),
        ("## Decision\n* Vue\n* Vite\n## Rationale\n* Small\n## Models\n* One", ["Vue", "Vite"]),
        ("## Details\n*\n### Decision\n[2025-03-04] - Vue", ["2025-03-04 Vue"]),
        ("## Decision\n[YYYY-MM-DD HH:MM:SS] - Vue", ["Vue"]),
        ("## Notes\n[2025-03-04] - Vue\n## Decision\nWe take Vue.", ["2025-03-04 Vue"]),
        ("## Future decisions to make\nA host.", []),
    ],
)
def test_the_shapes_of_logs(log, expected):
    assert stated(log, is_log=True) == expected


@pytest.mark.parametrize(
    ("cell", "date"),
    [("Dec 2024", "2024-12"), ("2024-XX-XX", "2024"), ("01/02/2024", ""), ("soon", "")],
)
def test_a_date_is_no_more_exact_than_it_was_written(cell, date):
    assert record_fields(f"**Date:** {cell}") == (date, "")

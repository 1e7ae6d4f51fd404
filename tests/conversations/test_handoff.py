import pytest

from recall.agents.transcript import NOT_RUN
from recall.context.handoff import latest_handoff, render_handoff
from recall.conversations.checks import check_verdict
from recall.conversations.compact import compact_transcript, handoff_text
from recall.conversations.quoting import excerpt
from recall.conversations.titles import title_of
from recall.conversations.transcripts import open_transcript
from recall.store.projects import identify
from tests.conversations import samples as talk
from tests.conversations.homes import agent, edit, person, put, run
from tests.conversations.samples import said, used


@pytest.fixture
def sections(home):
    def write(steps):
        if isinstance(steps[0], dict):
            path = talk.write(home / "transcript.jsonl", steps)
        else:
            path = put(home, "claude", home / "shop", steps)
        text = handoff_text(open_transcript(path), home / "shop")
        return dict(part.strip().split("\n", 1) for part in text.split("\n## ")[1:])

    return write


@pytest.mark.parametrize(
    ("requests", "branch", "title"),
    [
        (["Implement the following plan:\n\n# Plan: Retry `send`\n\nText"], "", "Retry send"),
        (["# Hand-off: Retry the webhooks\n\n## Objective"], "", "Retry the webhooks"),
        (["hi", "ok, can you round the tax to cents?"], "x", "Round the tax to cents"),
        (["You are a careful reviewer. Audit the login form."], "", "Audit the login form"),
        (["idea:\n- cache the exchange rates"], "", "Idea: cache the exchange rates"),
        (["why is /home/me/shop/src/tax.py slow?"], "", "Why is tax.py slow?"),
        (["review https://example.com/a/b/pull/12"], "x", "Review PR #12"),
        (["see https://example.com/7/tax-is-rounded-twice"], "", "See tax is rounded twice"),
        (["fix the tests"], "me/coupon-limit", "Fix the tests (coupon-limit)"),
        (["/review", "the cart total is wrong"], "main", "/review · The cart total is wrong"),
        (["把税额四舍五入到分。谢谢"], "x", "把税额四舍五入到分"),
        ([], "main", "The sender retries nothing"),
    ],
)
def test_a_title_says_what_the_conversation_is_about(requests, branch, title):
    assert title_of("", requests, "The sender retries nothing.", branch) == title
    assert title_of("Given\nname", requests, "", branch) == "Given name"


def test_later_turns_are_quoted_and_short_answers_get_their_question(sections):
    found = sections(
        [
            person("Speed up the cart"),
            agent("Two ways:\n1. Cache the totals\n2. Index the table\n\nWhich one?"),
            person("let's do 2"),
            agent("Indexed. Shall I drop the old index?"),
            person("yes"),
            agent("Dropped."),
            person("ok"),
            person("no, wait:\n- keep it\n- rename it"),
            agent("Renamed."),
        ]
    )
    assert found["Later requests"].splitlines() == [
        "- let's do 2 (of: “2. Index the table”)",
        "- yes (after: “Shall I drop the old index?”)",
        *("- > no, wait:", "  > - keep it", "  > - rename it"),
    ]
    assert list(found) == ["Objective", "State", "Later requests"]


def test_the_state_has_commits_and_only_the_checks_of_the_latest_code(sections):
    report = "Perfect! The cart is quick. Here's a summary of the changes:\n- " + "word " * 70
    found = sections(
        [
            person("Speed up the cart"),
            run("pytest -k cart", "1 failed", ok=False),
            edit("cart.py"),
            run("go test ./... | tail", "FAIL\tshop/cart\t0.1s\nok  \tshop/tax\t0.1s"),
            agent(report),
            person("ship it"),
            run("git commit -am x && git push", "[retries 1a2b3c4] Cache totals\n 1 file changed"),
            run("gh pr create --fill", "https://example.com/a/b/pull/7"),
            agent("🎉 Excellent! Pushed."),
        ]
    )
    assert found["State"].splitlines()[:12] == [
        *("Pushed.", "", "- Last active: 2026-03-01 10:08 UTC", "- Branch: `retries`"),
        "- Committed and pushed: `1a2b3c4` Cache totals",
        "- Pull request: https://example.com/a/b/pull/7",
        "- `go test ./... | tail` was run: FAIL shop/cart 0.1s",
        *("", "Earlier, after “Speed up the cart”:", "", "> The cart is quick."),
        "> - " + "word " * 69 + "word",
    ]


def test_a_quoted_mention_loads_no_file_into_the_next_agent(sections):
    assert sections([person("Check @src/tax.py again")])["Objective"] == "Check `@src/tax.py` again"


def test_a_closing_aside_does_not_hide_the_report_of_the_work(sections):
    report, aside = "The cart is cached. " * 20, "It turns the test cache off. " * 20
    steps = [person("Speed up the cart"), edit("cart.py"), agent(report)]
    found = sections([*steps, person("What does that flag do?"), agent(aside)])
    assert found["State"].startswith(aside.strip()) and found["State"].endswith(report.strip())


def test_a_turn_that_was_cut_off_is_pending_and_a_refused_check_did_not_fail(sections):
    refusal = "The user doesn't want to proceed with this tool use."
    found = sections([person("Fix the tax"), agent("Testing."), run("pytest", refusal, ok=False)])
    assert found["Pending"].splitlines() == [
        "- Not finished: Fix the tax",
        "- The transcript ends at `pytest`, which was stopped or refused.",
    ]
    assert "pytest" not in found["State"] and NOT_RUN not in found["State"]

    plan = used("ExitPlanMode", {"plan": "# Round it\n1. Use cents"}, refusal, failed=True)
    found = sections([said("user", "Fix the tax"), *plan])
    assert "not recorded as approved" in found["Pending"] and "> 1. Use cents" in found["State"]


def test_a_call_whose_result_was_lost_keeps_its_place(sections):
    lost = used("Edit", {"file_path": "tax.py"}, call="lost")[0]
    check = used("Bash", {"command": "pytest"}, "3 passed")
    found = sections([said("user", "Fix the tax"), lost, *check, said("assistant", "Fixed.")])
    assert found["State"].endswith("`pytest` passed: 3 passed")
    assert found["Files changed"] == "- `tax.py`"


def test_a_plan_that_was_left_behind_is_not_given_as_the_next_work(sections):
    todos = used("TodoWrite", {"todos": [{"content": "Write docs", "status": "pending"}]})
    later = [said("user", "Rename it"), said("user", "Now commit"), said("assistant", "Done.")]
    found = sections([said("user", "Add a flag"), *todos, *later])
    assert found["Pending"] == "- 1 open step in the plan, last updated 2 requests ago"


def test_a_long_reply_keeps_every_item_of_a_list_and_its_end():
    items = "".join(f"{number}. Item {number} {'and so on ' * 40}\n" for number in range(1, 9))
    filler = "A paragraph of some length about something else. " * 6 + "\n\n"
    text = excerpt(f"## Changes\n{items}\n{filler * 20}It is ready.", 1_500, reply=True)
    assert [line[:9] for line in text.splitlines()[:9]] == [
        "**Changes",
        *(f"{number}. Item {number}" for number in range(1, 9)),
    ]
    assert text.endswith("[…]\n\nIt is ready.") and len(text) < 1_700


@pytest.mark.parametrize(
    ("command", "output", "verdict"),
    [
        (
            "uv run pytest",
            "FAILED a.py\n\x1b[31m== 1 failed, 2 passed ==\x1b[0m",
            "1 failed, 2 passed",
        ),
        ("npm run test:unit", "Tests: 4 passed\nTime: 1s", "Tests: 4 passed"),
        ("make lint", "a.go:3:1: unused x\nmake: stopped", "a.go:3:1: unused x"),
        (
            "make test && git commit",
            "3 passed\n[a 1234567] 2 errors",
            "3 passed\n[a 1234567] 2 errors",
        ),
        ("cat test.log", "1 failed", ""),
    ],
)
def test_a_verdict_is_all_that_a_hand_off_needs_of_an_output(command, output, verdict):
    assert check_verdict(command, output) == verdict == check_verdict(command, verdict)


def test_a_hand_off_has_the_date_of_its_conversation(db, home):
    project = identify(db, home / "shop")
    for session, time, request in (("a", "2021-06-01", "Newer work"), ("b", "2020-01-01", "Old")):
        steps = [person(f"{request}\n- on the cart"), agent("Done.")]
        path = put(home, "claude", project.root, steps, session, f"{time}T10:00:00Z")
        compact_transcript(db, path, project)
    latest = latest_handoff(db, "shop", None)
    brief = render_handoff(latest, 1_000)
    assert latest.at == "2021-06-01 10:01:00" and "just now" not in brief
    assert brief.count("Newer work") == 2  # the title and the objective, not the summary too

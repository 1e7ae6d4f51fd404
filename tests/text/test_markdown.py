import random

import pytest

from recall.context.summary import summarize
from recall.model.view import View
from recall.text import markdown
from recall.text.markdown import lead, parse, sections, without_comments, without_generated
from recall.text.outline import cut_points, units
from recall.text.sentences import imported_topic
from tests.support import add


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("description: Auth: use PKCE", "Auth: use PKCE"),
        ("description: 2026-03-01", "2026-03-01"),
        ("description: no", "no"),
        ("description: Fixes issue #12", "Fixes issue #12"),
        ("description: [WIP] new cart", "[WIP] new cart"),
        ('description: "Fast" is a promise', '"Fast" is a promise'),
        ('description: "a \\"b\\" c"', 'a "b" c'),
        ("description: 'it''s'", "it's"),
        ("description: “curly”", "curly"),
        ("description: >\n  folded\n  text", "folded text"),
        ("description: runs\n\ton", "runs on"),
        ("Description:tight", "tight"),
        ("metadata:\n  description: nested: too", "nested: too"),
        ("broken: [a, {\ndescription: still read", "still read"),
        pytest.param("x: " + "[" * 50_000 + "\ndescription: deep", "deep", id="deep"),
    ],
)
def test_front_matter_loads_as_written(line, value):
    document = parse(f"---\n{line}\n---\nBody")
    assert document.front.text("description") == value
    assert (document.body, document.line) == ("Body", line.count("\n") + 4)


@pytest.mark.parametrize(
    "written",
    [
        " [1.10, no, C#, Web App]",
        " 1.10, no, C#, Web App",
        " 1.10; no; C#; Web App",
        " #1.10 #no #C# #Web App",
        " [#1.10, #no, #C#, #Web App]",
        """ ["1.10", 'no', "C#", Web App]  # four""",
        "\n  - 1.10\n  - no\n  - '#C#'\n  - Web App",
        "\n- 1.10\n- no\n- C#\n- Web App",
    ],
)
def test_tags_stay_as_typed(written):
    assert parse(f"---\ntags:{written}\n---\n").front.names("tags") == (
        "1.10",
        "no",
        "C#",
        "Web App",
    )


@pytest.mark.parametrize("text", ["---\nJust prose.\n---\nMore.", "---\ntitle: never closed\n"])
def test_a_rule_at_the_top_is_not_front_matter(text):
    assert parse(text).body == text


def test_sections_know_their_lines_and_parents_and_ignore_code():
    text = "\nIntro\n# C#\n````\n```\n# no\n````\n## **Deep** ##\nx\n\nUnderlined\n===\ny\n#tag"
    assert [(s.title, s.line, s.parents) for s in sections(text, first_line=10)] == [
        ("", 11, ()),
        ("C#", 12, ()),
        ("Deep", 17, ("C#",)),
        ("Underlined", 20, ()),
    ]
    assert [s.text for s in sections("# A\n## B\nx", max_level=1)] == ["## B\nx"]


def test_a_lead_is_plain_and_keeps_code_spans():
    text = "![logo](a.png)\n\n- See [the **docs**](u) and `a**b**`\n- [x] globs: src/**/x/**"
    assert lead(text) == "See the docs and `a**b**`; globs: src/**/x/**"
    assert lead("```sh\nmake\nmake test\n```") == "make; make test"
    assert lead("**What**: a join\n**Why:** slow\n- part_of [[Db]]") == "What: a join; Why: slow"
    assert len(lead("word " * 1000)) <= 300


def test_a_pasted_summary_is_blanked_in_each_form_that_recall_writes(db):
    empty = summarize(db, View()).text
    for number in range(30):
        add(db, f"Topic {number}", "Words. " * (number + 1), tags=["a"] * (number % 2))
    add(db, "Huge", "long " * 1900, pinned=True)
    for pasted in (empty, *(summarize(db, View(), budget=b).text for b in (100, 800, 9000))):
        text = f"Before\n\n{pasted}\n\n## Mine\n- **Rule** (mine): stays"
        kept = without_generated(text)
        assert kept.split() == "Before ## Mine - **Rule** (mine): stays".split()  # noqa: SIM905
        assert kept.count("\n") == text.count("\n")


def test_marked_blocks_and_comments_go_but_a_lone_marker_hides_nothing():
    block = "<!-- recall:begin guide -->\n```\nx\n```\n<!-- recall:end -->"
    assert without_generated(f"a\n{block}\nb") == "a\n\n\n\n\n\nb"
    for text in (f"````\n{block}\n````", "<!-- recall:begin guide -->\nmine"):
        assert without_generated(text) == text
    assert without_comments("<!-- a\nb --> c\n```\n<!-- d -->\n```") == "\nc\n```\n<!-- d -->\n```"


def test_a_topic_does_not_end_at_an_abbreviation():
    assert imported_topic("Cache reads, e.g. prices. Never writes.") == "Cache reads, e.g. prices"


def test_a_file_that_was_pasted_with_its_fence_is_read_as_the_markdown_inside():
    inside = "# Brief\n\n```sh\nmake\n```\n\n## Goals\n\nShip.\n"
    document = parse(f"```markdown\n{inside}```\n")
    assert [(s.title, s.line) for s in sections(document.body)] == [("Brief", 2), ("Goals", 8)]
    two_examples = "```md\n# A\n```\n\nOr:\n\n```md\n# B\n```"
    assert parse(two_examples).body == two_examples


@pytest.mark.parametrize("bullet", ["- ", "-\u00a0", "• ", "•\u3000", "1.\u00a0"])
def test_a_list_stays_with_its_lead_in_however_it_was_pasted(bullet):
    text = f"Never:\n\n{bullet}float\n\n{bullet}guess\n\nThat is all."
    assert [len(unit) for unit in units(text)] == [3, 1]
    assert cut_points(text) == [5, 7]


def test_simple_texts_are_read_as_the_parser_reads_them():
    chance = random.Random(1)
    openings = ["", "", "", "- ", "- ", "* ", "# ", "### ", "####### ", " ", "-", "1. ", "> ", "• "]
    words = ["one", "É", "**b**", "`c`", "[d]: e", "[[f]]", "|", "#", "---", "==", "```", "2."]
    words += ["<a>", "*", "\t", "\u00a0", "\r", "\x0c", "\\", "²", ""]
    simple = 0
    for _ in range(20_000):
        lines = (
            chance.choice(openings) + " ".join(chance.choices(words[: chance.choice((6, 99))], k=n))
            for n in chance.choices((0, 1, 2), k=chance.randint(1, 4))
        )
        text = "\n".join(lines)
        if found := markdown._simple_blocks(text):
            simple += 1
            assert found == markdown._any_blocks(text), text
    assert simple > 1_000

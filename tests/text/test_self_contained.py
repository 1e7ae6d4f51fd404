"""A user's text in Markdown for people: it shows as text, and hides nothing after it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from recall.text.markdown_writing import self_contained
from tests.conversations.homes import SESSION, agent, person, put
from tests.support import recall

VIEWER = MarkdownIt("commonmark").enable("table")
PIECES = (
    "<b>",
    "<!--",
    "`",
    "```",
    "~~~",
    "\\",
    "\n",
    "\n\n",
    "    ",
    "- ",
    "> ",
    "|",
    "\n|-|-|\n",
    "a",
)


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_opens_html_or_swallows_the_next_heading(text):
    page = VIEWER.render(f"{self_contained(text)}\n\n# Next")
    assert page.endswith("<h1>Next</h1>\n")
    assert "<b>" not in page and "<!--" not in page


@pytest.mark.parametrize(
    "text",
    [
        "Use `<div>` if a < b, see <https://tea.example>.",
        "```html\n<script>\n```",
        "Text.\n\n    <indented>",
        "A span `over\nall <two>` lines, and \\<b>.",
        "- item\n  ```\n  <open>",
    ],
)
def test_what_is_text_already_stays_as_it_is(text):
    assert self_contained(text) == text


def test_a_conversation_that_is_read(home):
    put(home, "claude", home / "shop", [person("Why <!-- here"), agent("```"), person("<script>")])
    recall("sync")
    page = VIEWER.render(recall("read", SESSION).stdout)
    assert page.count("<h2>") == 3
    assert "<p>Why &lt;!-- here</p>" in page and "<p>&lt;script&gt;</p>" in page


def test_the_one_document_export(home):
    recall("add", "<script>a()</script>", "Opens\n```", "--details", "Then <!-- hides")
    recall("add", "Second", "Is List<String>.", "--tag", "<i>")
    page = VIEWER.render(recall("export", "--format", "markdown").stdout)
    assert page.count("<h1>") == 3
    for text in ("&lt;script&gt;a()", "<p>Then &lt;!-- hides", "List&lt;String&gt;", "&lt;i&gt;"):
        assert text in page

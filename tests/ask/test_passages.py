"""Splitting docs, manifests and commit messages into passages."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.ask.project_texts import commit_passages, file_passages, kind_of, readable_files
from recall.codebase.files import FileTree
from recall.model.passage import MAX_PASSAGE, PassageKind
from recall.text.markdown_lines import open_fence

FILLER = "This sentence only takes up room. " * 22


def passages(text, path="docs/a.md"):
    return file_passages(path, text, 0)


def test_a_lead_in_stays_with_its_list_and_its_code_and_lines_are_true():
    text = (
        f"---\ntitle: Guide\n---\n# Release\n\n{FILLER}\n\nRun these, in order:\n\n"
        f"```sh\nmake audit\nmake smoke\n```\n\n{'Tag it afterwards. ' * 9}\n\n"
        f"{FILLER}\n\nNever do any of the following things here:\n- push on a Friday\n"
        f"- {'skip the audit ' * 8}\n"
    )
    _, code, _, rules = passages(text)
    assert code.whole.startswith("Release\n\nRun these, in order:\n\n```sh\nmake audit\nmake smoke")
    assert rules.text.startswith("Never do any") and "skip the audit" in rules.text
    assert (code.location, rules.location, code.above) == ("docs/a.md:8", "docs/a.md:19", "Guide")


@pytest.mark.parametrize(
    ("opening", "row", "closing"),
    [
        ("", "- item {} is of some length", ""),
        ("| Name | Use |\n|---|---|\n", "| item {} | is of some length |", ""),
        ("```sh\n", "run item {} --of some length", "\n```"),
    ],
)
def test_each_piece_of_a_long_list_table_or_code_has_the_lead_in(opening, row, closing):
    rows = [row.format(number) for number in range(80)]
    text = f"# A\n\nThese are forbidden:\n\n{opening}" + "\n".join(rows) + closing
    found = passages(text)
    assert len(found) > 2
    for each in found:
        assert each.text.startswith("These are forbidden:\n") and not open_fence(
            each.text.split("\n")
        )
        assert opening[:3] in each.text
    assert [line for each in found for line in each.text.split("\n") if "item" in line] == rows
    assert text.split("\n")[found[1].line - 1] in found[1].text.split("\n")[2:6]


def test_what_says_nothing_is_no_passage_and_a_secret_shifts_no_line():
    key = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n" * 3
    text = (
        "# Contents\n- [Setup](#setup)\n  1. [Keys](#keys)\n\n![logo](logo.png)\n"
        f"# Key\n{key}-----END PRIVATE KEY-----\n# Ways\nThere are two:\n## Docker\nUse compose.\n"
    )
    *secret, docker = passages(text)
    assert "MIIE" not in str(secret) and all(each.title == "Key" for each in secret)
    assert (docker.line, docker.above) == (15, "Ways\nThere are two:")


PIECES = [
    "```\n",
    "- ",
    "| a |\n|---|\n",
    "\n",
    "\n\n",
    "# ",
    "> ",
    "Do:\n",
    "缓" * 500,
    "x. " * 200,
]


@settings(max_examples=40, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "word " * 90, "`" * 30]), max_size=14).map("".join))
def test_no_passage_is_over_the_limit(text):
    found = [*passages(text), *commit_passages("abc", 0, text)]
    assert all(len(each.whole) <= MAX_PASSAGE for each in found)


def test_a_commit_keeps_its_subject_and_loses_its_trailers():
    message = "Drop Redis\n\n## Why\nIt lost jobs.\n\nCo-authored-by: A <a@example.com>\n"
    (found,) = commit_passages("abc", 0, message)
    assert (found.whole, found.location) == ("Drop Redis\n\n**Why**\nIt lost jobs.", "commit:abc")


def test_a_command_comes_with_its_comment_and_its_recipe():
    _, backup = passages("all:\n\ttrue\n\n# Dump the data\nbackup:\n\tdump\n\tzip\n", "Makefile")
    assert backup.whole == "`make backup`\n\n```\n# Dump the data\nbackup:\n\tdump\n\tzip\n```"


def test_which_files_are_read_and_as_what(home):
    read = ("README", "docs/a.rst", "docs/b.txt", "web/package.json")
    others = ("LICENSE.md", "vendor/x/README.md", "memory-bank/a.md", "src/a.py", "words.txt")
    assert readable_files(FileTree(home / "shop", (*read, *others))) == list(read)
    assert readable_files(FileTree(home, read)) == []
    paths = ("README.md", "AGENTS.md", "docs/agents.md", "docs/adr/1.md", "CHANGELOG.md", ".x/y.md")
    assert [kind_of(path) for path in paths] == [
        PassageKind[name] for name in ("GUIDE", "MEMORY", "DOC", "DECISION", "RECORD", "ASIDE")
    ]


def test_an_inner_lead_in_and_its_item_go_with_the_list_under_them():
    for filling in range(20, 26):
        inner = "".join(f"    - rule {n} is of some length\n" for n in range(filling))
        found = passages(f"- Deploying\n  - On staging:\n{inner}  - In production:\n{inner}")
        assert all(each.text.startswith("- Deploying\n") for each in found)
        assert len(found) > 1 and not any(each.text.endswith(":") for each in found)

"""The manual stays true to the program."""

import re
import shlex
import subprocess

import pytest

from scripts import command_reference
from tests.support import RECALL, ROOT, make_repository

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"(?ms)^ *(`{3,}).*?^ *\1$|`[^`\n]+`", "", read(page))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", read(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_command_reference_is_current():
    assert read(command_reference.PAGE) == command_reference.page(), "run 'make docs'"


def test_the_readmes_examples_print_what_it_shows(home):
    make_repository(home / "shop", {"src/cache.py": "import redis\n"})
    (home / "bin" / "recall").write_text(f'#!/bin/sh\nexec {shlex.join(RECALL)} "$@"\n')
    (home / "bin" / "recall").chmod(0o755)
    session = "".join(re.findall(r"(?s)```console\n(.*?)```", read(PAGES[0])))
    examples = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", session)
    assert len(examples) == session.count("$ ") > 0
    for command, shown in examples:
        printed = subprocess.run(
            ["sh", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ).stdout
        pattern = ".*".join(map(re.escape, shown.split("...")))
        assert re.fullmatch(pattern, printed, re.DOTALL), f"{command}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", read(PAGES[0])))
    assert listed == {page.name for page in PAGES[1:]}


def test_every_module_that_the_docs_name_exists():
    package = ROOT / "tui" / "recall"
    folders = "|".join(path.name for path in package.iterdir() if path.is_dir())
    named = re.findall(rf"`((?:{folders})/[a-z_/]+\.py)`", "".join(map(read, PAGES)))
    assert named and [name for name in named if not (package / name).exists()] == []


@pytest.mark.parametrize("picture", sorted(ROOT.glob("screenshots/*")), ids=lambda path: path.name)
def test_every_picture_is_shown_and_needs_no_other_file(picture):
    assert f"screenshots/{picture.name})" in "".join(map(read, PAGES))
    assert not re.search(r"<script|<image|@import|url\((?!#)", read(picture))

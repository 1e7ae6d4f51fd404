"""The cache of a project's passages: never out of date, never secret, never needed."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from recall.ask import project_texts
from recall.ask.cache import cache_path
from recall.codebase import git_history
from tests.ask.conftest import REASON
from tests.check.histories import commit
from tests.support import RECALL, git, write_files

TOKEN = "ghp_" + "a1B2" * 9
BACKUPS = "How do I back up the database?"


def test_only_what_changed_is_read_again_and_what_went_is_gone(answer_to, documented, monkeypatch):
    assert answer_to("drop a job").sources[0].place == "docs/queue.md"
    read, split = [], project_texts.file_passages
    monkeypatch.setattr(project_texts, "file_passages", lambda *a: read.append(a[0]) or split(*a))
    (documented / "docs/queue.md").unlink()
    write_files(documented, {"docs/tax.md": "Tax is rounded per line.\n"})
    git(documented, "commit", "-q", "--amend", "-m", "Forget sessions on logout")

    assert answer_to("How is tax rounded?").sources[0].place == "docs/tax.md"
    assert answer_to("drop a job").evidence == ()
    assert answer_to("When did we forget sessions?").sources[0].title == "Forget sessions on logout"
    assert "Forget sessions on logout" in answer_to("Where are sessions kept?").warnings[0]
    assert read == ["docs/tax.md"]


def test_no_secret_and_nothing_from_outside_reaches_it(answer_to, documented, home):
    (home / "outside.md").write_text("The spare key is under the mat.\n")
    (documented / "docs/link.md").symlink_to(home / "outside.md")
    files = {"docs/deploy.md": f"Deploy with {TOKEN}.\n", "docs/secrets.md": "It is swordfish.\n"}
    commit(documented, f"Deploy with {TOKEN}", files | {"src/a.py": f"key = '{TOKEN}'\n"})
    commit(documented, "Read the key", {"src/a.py": "key = read()\n"})

    assert "[masked" in answer_to("How do I deploy?").sources[0].whole
    stored = cache_path(documented).read_bytes()
    assert b"key = read()" in stored and cache_path(documented).stat().st_mode & 0o077 == 0
    assert not any(text in stored.lower() for text in (b"a1b2a1b2", b"swordfish", b"the mat"))


def run_sql(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(sql)


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: path.write_bytes(path.read_bytes()[:9_000]),
        lambda path: run_sql(path, "UPDATE recall_postings SET postings = x'ffffffff'"),
        lambda path: run_sql(path, "PRAGMA user_version = 7"),
        lambda path: (path.unlink(), path.mkdir()),
    ],
    ids=["cut short", "garbled", "another version", "unwritable"],
)
def test_a_cache_that_cannot_be_used_changes_no_answer(answer_to, documented, harm):
    before = answer_to(BACKUPS)
    harm(cache_path(documented))
    assert before.answered and answer_to(BACKUPS) == before


def test_two_processes_fill_it_at_once(db, documented):
    write_files(documented, {f"docs/{n}.md": f"Filler {n}.\n" for n in range(400)})
    command = [*RECALL, "ask", BACKUPS, "--json"]
    both = [subprocess.Popen(command, cwd=documented, stdout=subprocess.PIPE) for _ in range(2)]
    assert {json.loads(each.communicate()[0])["answer"]["path"] for each in both} == {"README.md:7"}
    with closing(sqlite3.connect(cache_path(documented))) as cache:
        sql = "SELECT count(*) FROM passages WHERE text LIKE 'Filler%'"
        assert cache.execute(sql).fetchone() == (400,)


def test_after_a_commit_git_is_asked_only_about_that(answer_to, documented, monkeypatch):
    commit(documented, "Add the cart", {"src/cart.py": "def sum_cart():\n    pass\n"})
    write_files(documented, {"docs/cart.md": "The cart is summed by `sum_cart` in src/cart.py.\n"})
    assert answer_to("How is the cart summed?").warnings == []
    commit(documented, "Total on the server", {"src/cart.py": "x = 1\n"})
    logs, run = [], git_history.git

    def watched(root, *arguments, **options):
        output = run(root, *arguments, **options)
        logs.append(output if "log" in arguments else "")
        return output

    monkeypatch.setattr(git_history, "git", watched)
    assert "sum_cart was removed" in answer_to("How is the cart summed?").warnings[0]
    assert answer_to("Where are sessions kept?").warnings[0].startswith("src/sessions.py was del")
    assert REASON in answer_to("Why did we get rid of the queue?").sources[0].text
    printed = "".join(filter(None, logs))
    assert "Total on the server" in printed and "Add the cart" not in printed

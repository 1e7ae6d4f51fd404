"""Write a small store with every kind of content: `python -m scripts.format_fixture`.

Run it once for each new format. A released format's file is never written again, because
the tests of tests/store/test_format*.py open it to prove that users' stores survive an upgrade.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from recall.model.entry import Importance
from recall.model.history import Actor, ActorKind
from recall.model.view import Filters
from recall.store import entries, migrations, writing
from recall.store.opening import open_store
from tests.store.second_writer import SecondWriter, make_file
from tests.support import ROOT, add, git, make_repository, recall, throwaway_home, write_files

AGENT = Actor(ActorKind.AGENT, "claude")
CHECKOUT = {"src/cache.py": "TTL = 24\n", "src/queue.py": "SIZE = 5\n", "README.md": "A shop.\n"}
NOTES = {
    "deploys.md": "---\ntags: ops\n---\nDeploy on Tuesdays, see [[rollbacks]].",
    "rollbacks.md": "Roll back by tag.",
}


RULES = {
    ".claude/rules/db.md": "---\npaths: db/**\n---\nNever edit a migration that has been merged.\n",
    "docs/adr/0001-vault.md": "# Vault\n\nThe old vault is kept in the cellar behind the boiler.\n",
    "AGENTS.md": "Use npm for everything.\n",
}


def fill_format_2(home, shop, run):
    """Scopes, a renamed tag, a purged note, a mended file, a reminder and a shared link."""
    write_files(shop, RULES)
    run("sync")
    with open_store(home / "memory.db") as db:
        ids = {Path(e.origin.path).name: e.id for e in entries.each(db, Filters()) if e.origin}
    run("purge", ids["0001-vault.md"], "--yes")
    run("tags", "--rename", "ops", "operations")
    run("edit", ids["AGENTS.md"], "--summary", "Use pnpm for everything.", "--write")
    run("link", 5, 1, "--type", "depends_on")
    run("edit", 5, "--summary", "部署前先清缓存，再重启。")
    run("export", home / "shared", "--project", "billing", "--no-global")
    (shared,) = (home / "shared").iterdir()
    shutil.copyfile(shared, ROOT / f"tests/fixtures/shared-v{migrations.VERSION}.md")
    event = {"session_id": "one", "cwd": str(shop)}
    start = {"hook_event_name": "SessionStart", "source": "startup"}
    run("hook", "--agent", "claude", stdin=json.dumps(event | start))
    run("add", "Refund webhooks", "Retry five times with backoff.")
    run("search", "refund")
    prompt = {
        "hook_event_name": "UserPromptSubmit",
        "prompt": "do refund webhooks retry with backoff?",
    }
    run("hook", "--agent", "claude", stdin=json.dumps(event | prompt))


def fill(home):
    store = make_file(home / "memory.db")  # 1 and 2 are specwright's
    shop = make_repository(home / "shop", CHECKOUT)

    def run(*arguments, cwd=shop, **options):
        recall("--db", store, *arguments, cwd=cwd, **options)

    run("add", "Cache", "The cache is set up in src/cache.py.", "--tag", "backend")
    run("add", "Queue", "The queue is set up in src/queue.py.")
    with open_store(store) as db:
        add(
            db,
            "部署",
            "部署前先清缓存。",
            actor=AGENT,
            details="## Why\n\nÄnderungen need a `flush` 🚀",
            tags=["ops", "运维"],
            project_id="billing",
            source="design review",
            importance=Importance.STRATEGIC,
            category="decision",
            pinned=True,
            uid="5" * 32,
            observed_at="2026-01-01 08:00:00",
            created_at="2026-01-02 09:00:00",
            updated_at="2026-01-03 10:00:00",
            access_count=7,
            last_accessed_at="2026-01-04 11:00:00",
        )
        writing.delete(db, AGENT, [add(db, "Deleted", "Only the history holds this.").id])
    run("add", "Purged", "Nothing holds this.")
    run("purge", 7, "--yes")
    run("add", "Cookies", "Sessions were kept in signed cookies.", "--importance", "tactical")
    for kind in ("supersedes", "depends_on"):
        run("link", 1, 8, "--type", kind)
    run("archive", 8)
    run("edit", 2, "--topic", "Taken back")
    run("undo")

    write_files(home / "basic-memory", NOTES)
    run("sync")
    run("edit", 10, "--summary", "Roll back by commit.")
    run("export", "--format", "markdown", home / "shared", "--project", "billing", "--no-global")
    git(shop, "rm", "-q", "src/cache.py", "src/queue.py")
    git(shop, "commit", "-q", "-m", "Remove the cache and the queue")
    run("check", code=1)
    run("check", "--dismiss", 4, code=1)
    git(shop, "worktree", "add", "-q", home / "hotfix")
    start = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(home / "hotfix")}
    run("hook", "--agent", "claude", stdin=json.dumps(start), cwd=home / "hotfix")
    fill_format_2(home, shop, run)
    run("backup")
    run("search", "redis")
    with closing(SecondWriter(store)) as other:
        other.add("Unindexed", "Written after the last search.")
    return store


if __name__ == "__main__":
    target = ROOT / f"tests/fixtures/store-v{migrations.VERSION}.db"
    with throwaway_home() as folder, closing(sqlite3.connect(fill(folder))) as filled:
        target.unlink(missing_ok=True)
        filled.execute("VACUUM INTO ?", (str(target),))
    print(target)

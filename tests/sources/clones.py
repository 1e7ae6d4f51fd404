"""People who share memory through git: each has a store and a clone."""

import re
import subprocess

from recall.model.history import USER
from recall.model.view import Archived, Filters
from recall.sources.sync.run import refresh
from recall.sources.transfer.exporting import ExportFormat, export_to
from recall.store import entries, writing
from recall.store.opening import open_store
from recall.store.projects import identify
from recall.system.config import Config
from tests.sources.samples import everything, run_import
from tests.support import add, git, make_repository


class Person:
    def __init__(self, db, clone):
        self.db, self.clone, self.folder = db, clone, clone / ".memory"

    def git(self, *arguments):
        return git(self.clone, *arguments)

    def try_git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.clone, capture_output=True)
        return done.returncode == 0

    def sync(self):
        return refresh(self.db, Config(), identify(self.db, self.clone))

    def export(self, filters=None):
        filters = filters or Filters(archived=Archived.INCLUDE)
        return export_to(self.db, filters, ExportFormat.MARKDOWN, self.folder)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Share", "--allow-empty")

    def publish(self):
        assert self.export().problems == []
        self.commit()

    def pull(self, other, *options):
        """Tell whether git merged by itself."""
        return self.try_git("pull", *(options or ["--no-rebase"]), str(other.clone), "main")

    def entry(self, entry_id=1):
        return entries.get(self.db, entry_id)

    def edit(self, entry_id=1, **fields):
        writing.update(self.db, USER, entry_id, fields)

    def file(self, entry_id=1):
        [path] = self.folder.glob(f"*-{self.entry(entry_id).uid[:8]}.md")
        return path

    def summaries(self):
        return [entry.summary for entry in everything(self.db)]

    def drop_lineages(self):
        """Leave the files and the store as 0.1.0 would have."""
        for path in self.folder.iterdir():
            rewrite(path, r"(?m)^lineage: .*\n", "")
        with self.db.transaction():
            self.db.execute("DELETE FROM recall_lineages")
            self.db.execute("DELETE FROM recall_shared_links")
            self.db.execute(
                "UPDATE recall_exchanges SET base = json_remove(base, '$.updated', '$.has_lineage')"
            )


def rewrite(path, pattern, replacement):
    path.write_text(re.sub(pattern, replacement, path.read_text()))


def team(home, stack, size, topics=("Retries",), by_release=False):
    """Make people who all have the same entries, which the first one wrote long ago."""
    stores = [stack.enter_context(open_store(home / f"{n}.db")) for n in range(size)]
    people = [Person(db, home / f"clone{n}") for n, db in enumerate(stores)]
    first, *others = people
    make_repository(first.clone)
    for topic in topics:
        fields = {"tags": ("api", "old"), "project_id": "shop", "created_at": "2026-01-01 10:00:00"}
        add(first.db, topic, f"{topic} at first.", **fields)
    first.export()
    if by_release:
        first.drop_lineages()
    first.commit()
    for person in others:
        git(home, "clone", "-q", str(first.clone), str(person.clone))
        run_import(person.db, person.folder)
    return people

"""Real clones under random use converge, and lose no text. RECALL_EXAMPLES=300 runs longer."""

import os
import re
from contextlib import ExitStack
from pathlib import Path
from random import Random

import pytest

from recall.model.entry import Importance
from recall.model.errors import InvalidInput
from recall.model.history import USER
from recall.sources.merge import marks_of
from recall.sources.sync.match_entries import our_copy
from recall.store import history, links, writing
from tests.sources.clones import rewrite, team
from tests.sources.samples import everything, run_import
from tests.support import add

SEEDS = range(int(os.environ.get("RECALL_EXAMPLES", "4")))
STEPS = 45


class Play:
    """Every text and tag is a word that occurs once, so that each can be traced."""

    def __init__(self, people, random):
        self.people, self.random, self.words = people, random, 0
        self.written, self.replaced, self.by_hand = set(), set(), set()
        self.tagged, self.untagged = set(), set()

    def word(self, kind):
        self.words += 1
        return f"{kind}{self.words}x"

    def text(self, old=""):
        self.replaced.add(old)
        self.written.add(word := self.word("text"))
        return word

    def pick(self, person):
        return self.random.choice(everything(person.db))

    # In recall

    def edit(self, person):
        entry, name = (
            self.pick(person),
            self.random.choice(("topic", "summary", "summary", "details")),
        )
        person.edit(entry.id, **{name: self.text(getattr(entry, name))})

    def add(self, person):
        add(person.db, self.text(), self.text())

    def tag(self, person):
        entry = self.pick(person)
        if entry.tags and self.random.random() < 0.5:
            gone = self.random.choice(entry.tags)
            self.untagged.add((entry.uid, gone))
            person.edit(entry.id, tags=tuple(tag for tag in entry.tags if tag != gone))
        else:
            self.tagged.add((entry.uid, tag := self.word("tag")))
            person.edit(entry.id, tags=(*entry.tags, tag))

    def mark(self, person):
        entry = self.pick(person)
        match self.random.randrange(4):
            case 0:
                writing.set_pinned(person.db, USER, [entry.id], not entry.pinned)
            case 1:
                writing.set_archived(person.db, USER, [entry.id], not entry.archived)
            case 2:
                person.edit(entry.id, importance=self.random.choice(list(Importance)))
            case 3:
                person.edit(entry.id, project_id=self.random.choice((None, "shop", "blog")))

    def link(self, person):
        ends = self.pick(person).id, self.pick(person).id
        try:
            if not links.unlink(person.db, USER, *ends):
                links.link(person.db, USER, *ends, self.random.choice(("supersedes", "related")))
        except InvalidInput:  # to itself, or in a circle
            pass

    def sync(self, person):
        person.sync()

    def export(self, person):
        person.export()

    # In an editor

    def edit_by_hand(self, person):
        path = self.random.choice(sorted(person.folder.iterdir(), key=_by_summary))
        self.by_hand.add(new := self.text(old := _by_summary(path)))
        rewrite(path, rf"\n\n{re.escape(old)}\n", f"\n\n{new}\n")
        self.export_and_sync(person)

    def copy_by_hand(self, person):
        path = self.random.choice(sorted(person.folder.iterdir(), key=_by_summary))
        copy = person.folder / f"{self.word('copy')}.md"
        copy.write_text(
            path.read_text().replace(f"\n\n{_by_summary(path)}\n", f"\n\n{self.text()}\n")
        )
        rewrite(copy, r"(?m)^topic: .*", f"topic: {self.text()}")
        self.export_and_sync(person)

    def export_and_sync(self, person):
        if self.random.random() < 0.5:
            person.export()  # which must leave the edit alone
        person.sync()

    # In git

    def commit(self, person):
        person.export()
        person.commit()

    def switch(self, person):
        person.commit()
        name = self.random.choice(("main", "one", "two"))
        if not person.try_git("checkout", "-q", name):
            start = self.random.choice(person.git("rev-list", "-4", "HEAD").split())
            person.git("checkout", "-q", "-b", name, start)
        person.sync()

    def stash(self, person):
        if person.git("stash", "list") and self.random.random() < 0.6:
            person.commit()
            self.resolve(person, person.try_git("stash", "apply"))
            person.git("stash", "drop")
        else:
            person.export()
            person.git("stash")
            person.sync()

    def revert(self, person):
        person.commit()
        if person.try_git("checkout", "HEAD~2", "--", ".memory"):
            person.sync()

    def merge(self, person):
        person.commit()
        other = self.random.choice(self.people)
        branch = self.random.choice(_branches(other))
        options = self.random.choice(((), (), (), ("-Xours",), ("-Xtheirs",)))
        merged = person.try_git("pull", "--no-rebase", *options, str(other.clone), branch)
        if options:  # to have git drop one side is to replace it
            theirs_and_ours = (
                person.git("diff", side, "HEAD") for side in ("FETCH_HEAD", "HEAD@{1}")
            )
            self.replaced.update(
                re.findall(r"(?m)^-(?:topic: )?(text\d+x)$", "\n".join(theirs_and_ours))
            )
        self.resolve(person, merged)

    def resolve(self, person, merged):
        """Follow the documented way out of a conflict: sync, export, commit."""
        if not merged or self.random.random() < 0.8:
            person.sync()
        if not merged:
            _take_all_in(person)
            person.commit()

    def settle(self):
        """Merge every branch into main, and pass that round until nothing changes."""
        for person in self.people:
            person.commit()
            person.git("checkout", "-q", "main")
            for branch in _branches(person):
                person.try_git("merge", "--no-edit", branch)
                self.resolve(person, merged=False)
        for _ in range(4):
            written = 0
            for number, person in enumerate(self.people):
                person.pull(self.people[number - 1])
                person.sync()
                written += _take_all_in(person)
                person.commit()
            trees = {person.git("rev-parse", "HEAD^{tree}") for person in self.people}
            if not written and len(trees) == 1:
                return
        pytest.fail("The clones keep changing each other's files.")


def _take_all_in(person):
    exported = person.export()
    if exported.problems:  # a file from before the lineages, which only an import merges
        assert all("lineage:" not in Path(p.path).read_text() for p in exported.problems), [
            Path(p.path).read_text() for p in exported.problems
        ]
        run_import(person.db, person.folder)
        exported = person.export()
        assert exported.problems == []
    for path in person.folder.iterdir():
        assert "<<<<<<<" not in (text := path.read_text()), text
    return exported.files_written


def _by_summary(path):
    return path.read_text().split("\n---\n\n")[1].split("\n")[0]


def _branches(person):
    return person.git("branch", "--format=%(refname:short)").split()


def _texts(found):
    return {text for entry in found for text in (entry.topic, entry.summary, entry.details)}


_IN_RECALL = (
    ("edit",) * 5 + ("tag",) * 2 + ("add", "mark", "mark", "link", "link", "sync", "export")
)
_BY_HAND = ("edit_by_hand", "edit_by_hand", "copy_by_hand")
_IN_GIT = ("commit",) * 4 + ("merge",) * 4 + ("switch", "switch", "stash", "stash", "revert")


@pytest.mark.parametrize("seed", SEEDS)
def test_clones_converge_and_no_text_is_gone(home, seed):
    random = Random(seed)
    with ExitStack() as stack:
        people = team(home, stack, 2 + seed % 2, ("Retries", "Timeouts"), seed % 4 >= 2)
        play = Play(people, random)
        for _ in range(STEPS):
            getattr(play, random.choice(_IN_RECALL + _BY_HAND + _IN_GIT))(random.choice(people))
        play.settle()

        first, *others = (
            {e.uid: marks_of(e, our_copy(p.db, e).links) for e in everything(p.db)} for p in people
        )
        assert all(other == first for other in others)
        final = everything(people[0].db)
        # A text that nobody replaced is in an entry. Only a hand edit can replace one unseen.
        assert play.written - play.replaced - play.by_hand - _texts(final) == set()
        revisions = (r for person in people for r in history.revisions(person.db, limit=10_000))
        former = _texts(revision.before.entry for revision in revisions if revision.before)
        assert play.written - _texts(final) - former == set()
        tags = {(entry.uid, tag) for entry in final for tag in entry.tags}
        assert (play.tagged - play.untagged - tags, play.untagged & tags) == (set(), set())
        assert not all(entry.superseded for entry in final)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_with_one_writer_git_changes_nothing_and_adds_no_version(home, seed):
    random = Random(seed)
    with ExitStack() as stack:
        writer, _ = people = team(home, stack, 2, ("Retries", "Timeouts"), seed % 2)
        play, last = Play(people, random), everything(writer.db)
        for _ in range(STEPS):
            if random.random() < 0.4:
                getattr(play, random.choice(_IN_RECALL))(writer)
                last = everything(writer.db)
            else:
                getattr(play, random.choice(_IN_GIT))(random.choice(people))
        play.settle()
        assert everything(writer.db) == last

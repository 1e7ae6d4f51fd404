"""An entry, with all that the user did to it, follows its text."""

import json
import os
import random
from dataclasses import dataclass, field

import pytest

from recall.model.history import USER
from recall.store import entries, links, undo, writing
from recall.store.purge import erase, scrub
from tests import release
from tests.sources.samples import everything, run_import, run_sync
from tests.support import git, make_repository, recall, write_files

BUILD = "Build the site with the staging flag before every release."
TESTS = "Integration tests need a running database and take ten minutes."
STYLE = "Prefer small functions, and name booleans as questions."
ZEBRA = "The zebra enclosure opens with the brass key under the mat."
FILLER = "".join(f"\n## Part {n}\n" + f"Step {n} is number {n * 7}. " * 30 for n in range(5))


def note(*sections):
    return "\n".join(f"## {heading}\n{text}\n" for heading, text in sections)


@pytest.fixture
def shop(home):
    return make_repository(home / "shop", {"README.md": "Shop"})


@pytest.fixture
def become(db, shop):
    """Make these the project's only notes, and sync."""
    before = set()

    def change(files):
        for name in before - files.keys():
            (shop / name).unlink()
        before.clear()
        before.update(files)
        write_files(shop, files)
        return run_sync(db).summary

    return change


def holding(db, text, archived=False):
    found = (e for e in everything(db) if text in f"{e.summary} {e.details}")
    return [entry for entry in found if entry.archived == archived]


def mark(db, text):
    (entry,) = holding(db, text)
    writing.update(db, USER, entry.id, {"pinned": True, "tags": (*entry.tags, "mine")})
    return entry.id


def is_marked(entry):
    return entry.pinned and "mine" in entry.tags


def leaves_no_zebra(db):
    scrub(db)
    return b"zebra" not in db.serialize().lower()


TWO = note(("Build", BUILD), ("Notes", TESTS))
EDITED = TESTS.replace("ten", "five")


@pytest.mark.parametrize(
    "steps",
    [
        [{".claude/CLAUDE.md": TWO}],
        [{"AGENTS.md": TWO}],
        [{".cursorrules": TWO}, {"web/AGENTS.md": TWO}, {"site/AGENTS.md": TWO}],
        [{"CLAUDE.md": note(("Build", BUILD), ("Testing", EDITED))}],
        [{"CLAUDE.md": note(("Build", BUILD), ("Notes", STYLE), ("Notes", TESTS))}],
        [{"CLAUDE.md": note(("Notes", STYLE), ("Build", BUILD), ("Notes", EDITED))}],
        [{"CLAUDE.md": note(("Build", TESTS), ("Notes", BUILD))}],
        [{"CLAUDE.md": note(("Build", BUILD), ("Notes", STYLE)), "memory-bank/qa.md": EDITED}],
        [{"CLAUDE.md": note(("Build", BUILD))}, {"GEMINI.md": note(("Slow", EDITED))}],
        [{}, {"CLAUDE.md": note(("Notes", STYLE))}, {"CLAUDE.md": TWO}],
        [{"AGENTS.md": TWO, "CLAUDE.md": "@AGENTS.md"}],
        [{"docs/rules.md": TWO, "CLAUDE.md": "@docs/rules.md"}, {"CLAUDE.md": TWO}],
    ],
)
def test_the_id_and_the_marks_follow_the_text(db, become, steps):
    become({"CLAUDE.md": TWO})
    marked = mark(db, TESTS)
    links.link(db, USER, marked, holding(db, BUILD)[0].id, "depends_on")
    for files in steps:
        become(files)
    (entry,) = holding(db, "Integration tests")
    assert (entry.id, is_marked(entry), len(links.links_from(db, marked))) == (marked, True, 1)
    assert [each.id for each in everything(db) if each.pinned] == [marked]


def test_a_short_text_keeps_its_entry_when_its_heading_and_a_word_change(db, become):
    become({"CLAUDE.md": note(("Tools", "Use pnpm here."), ("Build", BUILD))})
    marked = mark(db, "pnpm")
    become({"CLAUDE.md": note(("Packages", "Use yarn here."), ("Build", BUILD))})
    assert [entry.id for entry in holding(db, "yarn")] == [marked]


def test_a_copy_is_new_and_takes_the_marks_once_the_original_goes(db, become):
    become({"CLAUDE.md": TWO})
    marked = mark(db, TESTS)
    become({"CLAUDE.md": TWO, "AGENTS.md": TWO})
    assert [(e.id, e.origin.tool) for e in holding(db, TESTS) if e.pinned] == [
        (marked, "claude-md")
    ]
    before = {(entry.id, entry.origin.tool) for entry in everything(db)}
    edited = TWO.replace("ten", "five")
    become({".claude/CLAUDE.md": edited, ".claude/AGENTS.md": edited})
    assert {(entry.id, entry.origin.tool) for entry in everything(db)} == before
    become({".claude/AGENTS.md": edited})
    assert [is_marked(entry) for entry in holding(db, EDITED)] == [True]


def test_the_marks_reach_both_halves_of_a_split_and_the_whole_of_a_join(db, become):
    become({"CLAUDE.md": note(("All", f"{BUILD}\n\n{TESTS}"), ("Style", STYLE))})
    mark(db, BUILD)
    become({"CLAUDE.md": note(("Build", BUILD), ("Tests", TESTS), ("Style", STYLE))})
    assert [is_marked(holding(db, text)[0]) for text in (BUILD, TESTS, STYLE)] == [
        True,
        True,
        False,
    ]
    links.link(db, USER, holding(db, TESTS)[0].id, build := holding(db, BUILD)[0].id)
    become({"CLAUDE.md": note(("Build", BUILD), ("Style", f"{STYLE}\n{TESTS}"))})
    (joined,) = holding(db, STYLE)
    assert is_marked(joined)
    assert [link.target_id for link in links.links_from(db, joined.id)] == [build]


@pytest.mark.parametrize("hide", [writing.delete, lambda *args: writing.set_archived(*args, True)])
def test_what_the_user_hid_stays_hidden_and_hides_nothing_else(db, become, hide):
    become({"CLAUDE.md": note(("Notes", f"{BUILD}\n\n{TESTS}"))})
    step = hide(db, USER, [holding(db, BUILD)[0].id])
    become({"AGENTS.md": note(("Notes", STYLE), ("Build", BUILD), ("Tests", TESTS))})
    assert [entry.summary for entry in everything(db) if not entry.archived] == [STYLE]
    become({"AGENTS.md": note(("Notes", STYLE), ("Build", ZEBRA), ("Tests", EDITED))})
    assert {entry.summary for entry in everything(db) if not entry.archived} == {STYLE, ZEBRA}
    if hide is writing.delete:
        undo.undo(db, USER, step)
        run_sync(db)
        assert {e.summary for e in everything(db) if not e.archived} == {STYLE, ZEBRA, EDITED}


@pytest.mark.parametrize(
    ("files", "left"),
    [
        ({"memory-bank/moved.md": f"{ZEBRA}\n"}, []),
        ({"memory-bank/a.md": ZEBRA.replace("brass", "iron")}, []),
        ({"memory-bank/a.md": STYLE}, [STYLE]),
        ({"memory-bank/a.md": f"{STYLE} {ZEBRA}\n\n{BUILD}"}, [f"{STYLE} {BUILD}"]),
        ({"memory-bank/a.md": f"## Key\n{ZEBRA}\n{FILLER}"}, None),
        ({"AGENTS.md": note(("Big", f"{STYLE}\n\n#### Zebra\n{ZEBRA}"))}, [STYLE]),
        ({"AGENTS.md": ZEBRA.replace(" with ", "\nwith ").replace("mat", "rug")}, []),
        ({"AGENTS.md": f"- Remember: {ZEBRA}\n- {BUILD}"}, [BUILD]),
    ],
)
def test_purged_text_stays_out_and_hides_nothing_else(db, become, files, left):
    become({"memory-bank/a.md": ZEBRA})
    erase(db, [holding(db, ZEBRA)[0].id])
    for _ in range(2):
        become(files)
        summaries = [entry.summary for entry in everything(db)]
        assert len(summaries) == 5 if left is None else summaries == left
        assert leaves_no_zebra(db)
        files = {name: f"\n{text}\n" for name, text in files.items()}


def test_a_purge_follows_its_file_and_spares_a_twin(db, become):
    text = note(("Key", ZEBRA), ("Build", BUILD))
    become({"CLAUDE.md": text, "AGENTS.md": text})
    purged, twin = sorted(holding(db, ZEBRA), key=lambda entry: entry.id)
    erase(db, [purged.id])
    text = text.replace("mat", "rug")
    become({".claude/CLAUDE.md": text, ".claude/AGENTS.md": text})
    assert [(entry.id, "rug" in entry.summary) for entry in holding(db, "zebra")] == [
        (twin.id, True)
    ]


def test_purged_text_in_the_place_of_another_archives_that_until_it_returns(db, become):
    become({"CLAUDE.md": note(("Key", ZEBRA), ("Build", BUILD))})
    erase(db, [1])
    become({"CLAUDE.md": note(("Key", ZEBRA), ("Build", ZEBRA))})
    assert [(entry.summary, entry.archived) for entry in everything(db)] == [(BUILD, True)]
    become({"CLAUDE.md": note(("Build", BUILD))})
    assert [(entry.id, entry.archived) for entry in everything(db)] == [(2, False)]


def test_a_purge_covers_earlier_texts_but_not_what_was_split_off(db, become):
    first = {"CLAUDE.md": note(("Key", f"{ZEBRA}\n{BUILD}\n{TESTS}"))}
    become(first)
    become({"CLAUDE.md": note(("Key", BUILD), ("Tests", TESTS), ("Style", STYLE))})
    erase(db, [1])
    become(first)
    assert [entry.summary for entry in everything(db) if not entry.archived] == [TESTS]
    assert leaves_no_zebra(db)


@pytest.mark.parametrize("when_split", [TESTS, EDITED])
def test_an_edited_piece_that_was_split_off_returns_after_a_purge(db, become, when_split):
    rest = ("Key", f"{ZEBRA}\n{BUILD}")
    for text in (TESTS, when_split):
        become({"CLAUDE.md": note(("Key", f"{rest[1]}\n{text}"))})
    for more in ([("Tests", when_split)], [("Tests", EDITED)], []):
        become({"CLAUDE.md": note(rest, *more)})
    erase(db, [1])
    become({"CLAUDE.md": note(rest), "AGENTS.md": note(("Tests", EDITED))})
    assert [entry.id for entry in holding(db, EDITED)] == [2]


def test_ask_passes_over_a_sections_purged_lines_and_mending_leaves_them(db, shop, become):
    become({"CLAUDE.md": note(("Key", ZEBRA), ("Build", BUILD))})
    erase(db, [holding(db, ZEBRA)[0].id])
    become({"CLAUDE.md": note(("Build", f"{BUILD}\n{ZEBRA}\n{STYLE}"))})
    assert "brass" not in recall("--db", db.path, "ask", "What opens the zebra enclosure?").stdout
    details = f"{BUILD}\nBe brief."
    recall("--db", db.path, "edit", 2, "--details", details, "--write", cwd=shop)
    assert (shop / "CLAUDE.md").read_text() == note(("Build", f"{BUILD}\n{ZEBRA}\nBe brief."))


def test_nothing_follows_into_another_project(db, home, become):
    become({"CLAUDE.md": note(("Key", ZEBRA), ("Notes", TESTS))})
    marked = mark(db, TESTS)
    erase(db, [holding(db, ZEBRA)[0].id])
    become({})
    files = {"CLAUDE.md": note(("Key", ZEBRA), ("Notes", TESTS))}
    assert run_sync(db, make_repository(home / "other", files)).summary == "2 added"
    assert entries.get(db, marked).archived


def test_a_renamed_folder_of_the_config_and_a_new_import_keep_their_entries(db, home):
    write_files(home, {"notes/a.md": BUILD, "import/CLAUDE.md": note(("Notes", TESTS))})
    run_sync(db, markdown_folders=[home / "notes"])
    run_import(db, home / "import/CLAUDE.md")
    ids = [mark(db, text) for text in (BUILD, TESTS)]
    run_sync(db, markdown_folders=[(home / "notes").rename(home / "wiki")])
    write_files(home, {"import/CLAUDE.md": note(("Notes", STYLE), ("Slow", EDITED))})
    run_import(db, home / "import/CLAUDE.md")
    assert [e.id for text in (BUILD, EDITED) for e in holding(db, text)] == ids


@pytest.mark.parametrize("syncs_first", [True, False])
def test_a_store_of_the_release_keeps_its_ids_and_purges(home, shop, tmp_path, syncs_first):
    if not (released := release.unpack(tmp_path)):
        pytest.skip("needs the repository's history")
    write_files(shop, {"CLAUDE.md": TWO, "memory-bank/a.md": f"{ZEBRA}\n\n## More\nZebras bite."})
    for command in (("sync",), ("edit", 2, "--pin"), ("purge", 3, "--yes")):
        recall(*command, cwd=shop, env=released)
    if syncs_first:
        recall("sync", cwd=shop)
    (shop / "CLAUDE.md").unlink()
    grown = (shop / "memory-bank/a.md").read_text() + FILLER
    write_files(shop, {"AGENTS.md": TWO.replace("ten", "five"), "memory-bank/a.md": grown})
    recall("sync", cwd=shop)
    (shown,) = json.loads(recall("show", 2, "--json", cwd=shop).stdout)
    assert (shown["summary"], shown["pinned"]) == (EDITED, True)
    exported = recall("export", "-", cwd=shop).stdout
    assert "zebra" not in exported.lower()
    assert "Step 4" in exported or not syncs_first


# The property: random edits of real files in a real repository, against a model of the sections.

FILES = (
    *("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "web/AGENTS.md", ".cursorrules"),
    *(".claude/rules/a.md", ".cursor/rules/b.mdc", "memory-bank/progress.md"),
)
HEADINGS = ("Notes", "Notes", "Build", "Rules", "Testing", "Layout")


@dataclass(eq=False)
class Section:
    """Each sentence starts with a word of its own, by which the entry that holds it is found."""

    heading: str
    sentences: list[list[str]]
    id: int | None = None
    marks: set[str] = field(default_factory=set)


class Model:
    def __init__(self, db, root, seed):
        self.db, self.root, self.random = db, root, random.Random(seed)
        self.files, self.removed, self.purged, self.made = {}, [], [], 0

    def sentence(self):
        self.made += 1
        words = (f"w{self.random.randrange(400)}" for _ in range(self.random.randint(7, 12)))
        return [f"own{self.made}x", *(f"{word}a" for word in words)]

    def sections(self):
        return [section for own in self.files.values() for section in own]

    def take(self, section):
        for own in self.files.values():
            own[:] = [each for each in own if each is not section]
        return section

    def put(self, section):
        own = self.files.setdefault(self.random.choice(FILES), [])
        own.insert(self.random.randint(0, len(own)), section)

    def add(self):
        sentences = [self.sentence() for _ in range(self.random.randint(1, 4))]
        self.put(Section(self.random.choice(HEADINGS), sentences))

    def edit(self, section, other):
        """Change one section. A removal comes alone: with a new one it could be a rewrite."""
        choice = self.random.choice(("word", "heading", "move", "file", "add", "split", "join"))
        if choice in ("word", "heading"):
            sentence = self.random.choice(section.sentences)
            if "edited" not in sentence:
                sentence[self.random.randrange(1, len(sentence))] = "edited"
            if choice == "heading":
                section.heading = self.random.choice(HEADINGS)
        elif choice == "move":
            self.put(self.take(section))
        elif choice == "file" and (free := [name for name in FILES if not self.files.get(name)]):
            self.files[self.random.choice(free)] = self.files.pop(self.random.choice([*self.files]))
        elif choice == "split" and section.id and len(section.sentences) > 1:
            self.put(
                Section(
                    self.random.choice(HEADINGS), [section.sentences.pop()], None, {*section.marks}
                )
            )
            section.id = None
            return False
        elif choice == "join" and section.id and other.id and other is not section:
            if not (section.marks | other.marks) & {"deleted", "archived", "purged"}:
                section.sentences += self.take(other).sentences
                section.id, section.marks = None, section.marks | other.marks
                return False
        else:
            self.add()
        return True

    def act(self, section):
        choice = self.random.choice(("pinned", "tagged", "tagged", "archived", "deleted", "purged"))
        if section.marks & {"deleted", "purged"}:
            return
        section.marks.add(choice)
        if choice == "purged":
            erase(self.db, [section.id])
            self.purged += (sentence[0] for sentence in section.sentences)
        elif choice == "deleted":
            writing.delete(self.db, USER, [section.id])
        elif choice == "archived":
            writing.set_archived(self.db, USER, [section.id], True)
        else:
            changes = {"pinned": True} if choice == "pinned" else {"tags": ("mine",)}
            writing.update(self.db, USER, section.id, changes)

    def step(self):
        pick, roll = self.random.choice, self.random.random()
        if roll < 0.1 and len(self.sections()) > 3:
            self.removed.append(self.take(pick(self.sections())))
        elif roll < 0.2 and self.removed:
            self.put(self.removed.pop(0))
        elif roll < 0.3:
            git(self.root, "checkout", "-q", "empty")
            run_sync(self.db)
            git(self.root, "checkout", "-q", "main")
            return
        else:
            for section in self.random.sample(self.sections(), 3):
                if section in self.sections() and not self.edit(section, pick(self.sections())):
                    break
        self.commit()

    def commit(self):
        for name in FILES:
            (self.root / name).unlink(missing_ok=True)
        for name, own in self.files.items():
            texts = ((s.heading, "\n".join(f"{' '.join(w)}." for w in s.sentences)) for s in own)
            write_files(self.root, {name: note(*texts)} if own else {})
        git(self.root, "add", "-A")
        git(self.root, "commit", "-qm", "Edit", "--allow-empty")

    def check(self):
        run_sync(self.db)
        stored = everything(self.db)
        texts = {entry.id: f"{entry.summary} {entry.details}" for entry in stored}
        shown = set()
        for section in self.sections():
            own = [e for e in stored if all(s[0] in texts[e.id] for s in section.sentences)]
            active = [entry for entry in own if not entry.archived]
            if section.marks & {"deleted", "purged", "archived"}:
                assert not active
                if not section.marks & {"deleted", "purged"}:
                    section.id = section.id or max(entry.id for entry in own)
                continue
            (entry,) = active
            assert section.id in (None, entry.id)
            assert entry.pinned == ("pinned" in section.marks)
            assert ("mine" in entry.tags) == ("tagged" in section.marks)
            section.id = entry.id
            shown.add(entry.id)
        assert not [texts[e.id] for e in stored if not (e.archived or e.id in shown)]
        assert not any(word in texts[id_] for word in self.purged for id_ in shown)


@pytest.mark.parametrize("seed", range(int(os.environ.get("RECALL_EXAMPLES", "3"))))
def test_sections_keep_their_entries_under_random_edits(db, shop, seed):
    git(shop, "branch", "empty")
    model = Model(db, shop, seed)
    for _ in range(8):
        model.add()
    model.commit()
    model.check()
    for _ in range(20):
        if (section := model.random.choice(model.sections())).id:
            model.act(section)
        model.step()
        model.check()

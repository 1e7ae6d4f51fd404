"""What git and people do to a shared folder: branches, stashes, reverts, copies and conflicts."""

from contextlib import ExitStack

import pytest

from recall.model.history import USER
from recall.model.view import Filters, Scope
from recall.sources.lineage import read_lineage, write_lineage
from recall.store import links, writing
from tests import release
from tests.sources.clones import rewrite, team
from tests.sources.samples import TOKEN, by_topic, everything, named_links, run_import
from tests.support import add, git, make_repository, recall


@pytest.fixture(params=["with lineage", "by the release"])
def pair(request, home):
    with ExitStack() as stack:
        yield team(home, stack, 2, ("Retries", "Timeouts"), request.param == "by the release")


@pytest.fixture
def ann(pair):
    return pair[0]


@pytest.fixture
def bo(pair):
    return pair[1]


def test_an_older_branch_overwrites_nothing_and_both_changes_survive(ann, bo):
    ann.git("branch", "old")
    ann.edit(summary="Five.")
    ann.publish()
    ann.git("checkout", "-q", "old")
    assert ann.sync().summary == "1 left as newer here"
    ann.edit(details="With backoff.")
    ann.git("checkout", "-q", "main")
    assert ann.sync().summary == "nothing changed"
    ann.publish()
    bo.pull(ann)
    assert bo.sync().summary == "1 updated"
    for person in (ann, bo):
        assert (person.entry().summary, person.entry().details) == ("Five.", "With backoff.")


@pytest.mark.parametrize("with_edit", [True, False])
def test_a_stash_or_a_git_revert_takes_nothing_back(ann, with_edit):
    if with_edit:
        ann.edit(summary="Five.", tags=("api", "new"))
    writing.set_pinned(ann.db, USER, [1], True)
    links.link(ann.db, USER, 1, 2, "depends_on")
    kept = ann.entry(), named_links(ann.db)
    ann.export()
    for command in ("stash", "stash pop", "commit -qam Share", "revert --no-edit HEAD"):
        ann.git(*command.split())
        assert not ann.sync().changed
        assert (ann.entry(), named_links(ann.db)) == kept
    assert (ann.export().files_written, "pinned: true" in ann.file().read_text()) == (1, True)


@pytest.mark.parametrize("way", ["edit", "import", "by hand"])
def test_a_deliberate_revert_reaches_the_others(ann, bo, way):
    ann.edit(summary="Five.", tags=("new",))
    ann.publish()
    bo.pull(ann)
    bo.sync()
    if way == "edit":
        ann.edit(summary="Retries at first.", tags=("api", "old"))
    elif way == "import":
        ann.git("revert", "--no-edit", "HEAD")
        assert run_import(ann.db, ann.file(), revert=True).summary == "1 updated"
    else:
        rewrite(ann.file(), "Five.", "Retries at first.")
        rewrite(ann.file(), "  - new", "  - api\n  - old")
        ann.sync()
    ann.publish()
    bo.pull(ann)
    bo.sync()
    assert (bo.entry().summary, set(bo.entry().tags)) == ("Retries at first.", {"api", "old"})
    assert len(everything(bo.db)) == 2


@pytest.mark.parametrize("name", ["a copy.md", "zones-{}.md"])
def test_a_file_copied_as_a_template_is_a_new_entry_in_every_store(ann, bo, name):
    copy = ann.folder / name.format(ann.entry().uid[:8])
    copy.write_text(ann.file().read_text().replace("Retries", "Zones"))
    ann.commit()
    bo.pull(ann)
    report = ann.sync()
    assert report.summary == "1 added; 1 problem"
    assert "taken as a new entry" in report.problems[0].message
    rewrite(copy, "Zones at first", "Use UTC")
    assert ann.sync().summary == "1 updated; 1 problem"
    assert ann.export().files_written == 1
    assert by_topic(ann.db)["Zones"].uid in copy.read_text()
    assert ann.sync().summary == "nothing changed"
    assert ann.summaries() == ["Retries at first.", "Timeouts at first.", "Use UTC."]
    bo.sync()
    assert by_topic(bo.db)["Zones"].uid == by_topic(ann.db)["Zones"].uid


def test_a_rewritten_copy_is_known_without_its_original_but_a_renamed_file_is_no_copy(ann):
    ann.edit(summary="Five.")
    ann.export()
    renamed = ann.file().rename(ann.folder / "retries.md")
    rewrite(renamed, "Five", "Six")
    assert ann.sync().summary == "1 updated"
    rewrite(renamed, "topic: Retries", "topic: Zones")
    assert ann.sync().summary == "1 added; 1 problem"
    assert ann.entry().topic == "Retries"


@pytest.mark.parametrize("by_release", [False, True])
@pytest.mark.parametrize("way", ["--no-rebase", "--rebase"])
@pytest.mark.parametrize("who_merges", [0, 1])
def test_a_removal_and_an_edit_both_survive_conflict_markers(home, by_release, way, who_merges):
    with ExitStack() as stack:
        people = team(home, stack, 2, by_release=by_release)
        people[0].edit(tags=("api",), project_id=None, updated_at="2026-02-01 10:00:00")
        people[1].edit(summary="Five.", updated_at="2026-03-01 10:00:00")
        for person in people:
            person.export()
            if by_release:
                person.drop_lineages()
            person.commit()
        merger, other = people[who_merges], people[1 - who_merges]
        assert not merger.pull(other, way)
        assert merger.sync().problems == []
        assert merger.export(Filters(scope=Scope("shop", include_global=False))).problems == []
        assert "<<<<" not in merger.file().read_text()
        other.file().write_text(merger.file().read_text())
        other.sync()
        for person in people:
            [entry] = everything(person.db)
            assert (entry.summary, entry.tags, entry.project_id) == ("Five.", ("api",), None)


def test_opposite_supersedes_links_are_reported_and_one_is_dropped(ann, bo):
    links.link(ann.db, USER, 1, 2, "supersedes")
    links.link(bo.db, USER, 2, 1, "supersedes")
    ann.publish()
    bo.publish()
    assert bo.pull(ann)
    [problem] = bo.sync().problems
    assert "the link from #1 to #2 was removed" in problem.message
    bo.publish()
    ann.pull(bo)
    assert ann.sync().problems == []
    for person in (ann, bo):
        assert named_links(person.db) == {("Timeouts", "supersedes", "Retries")}
        assert [entry.superseded for entry in everything(person.db)] == [True, False]


def test_a_file_edited_by_hand_again_and_again_is_one_entry(ann):
    for old, new in (("Retries at first", "Five"), ("Five", "Six"), ("Six", "Seven")):
        rewrite(ann.file(), old, new)
        assert ann.sync().summary == "1 updated"
    rewrite(ann.file(), "  - old\n", "")
    ann.sync()
    assert (ann.entry().summary, ann.entry().tags) == ("Seven.", ("api",))


def test_a_hand_edit_on_an_older_branch_is_kept_beside_the_newer_text(ann):
    ann.git("branch", "old")
    ann.edit(summary="Five.")
    ann.publish()
    ann.git("checkout", "-q", "old")
    rewrite(ann.file(), "Retries at first", "Nine")
    assert len(ann.export().problems) == 1
    assert ann.sync().summary == "1 kept in both versions"
    assert ann.summaries() == ["Five.", "Timeouts at first.", "Nine."]


def test_a_link_waits_for_its_target_and_outlives_its_deletion_here(ann, bo):
    add(ann.db, "Later")
    links.link(ann.db, USER, 1, 3, "supersedes")
    ann.publish()
    bo.pull(ann)
    [later] = bo.folder.glob("later-*")
    later.rename(bo.clone / later.name)
    bo.sync()
    assert bo.export().files_written == 0
    (bo.clone / later.name).rename(later)
    bo.sync()
    assert named_links(bo.db) == {("Retries", "supersedes", "Later")}
    writing.delete(bo.db, USER, [3])
    bo.edit(summary="Five.")
    bo.export()
    assert "supersedes" in bo.file().read_text()


@pytest.mark.parametrize("line", ["", "topic=a", "topic=a summary=", "topic=a summary=b.x", "é=1"])
def test_a_damaged_lineage_counts_as_none(line):
    assert read_lineage(line) is None
    assert write_lineage(read_lineage("topic=b.2,a summary=c")) == "summary=c topic=b.2,a"


def test_a_colleague_who_still_has_the_release_can_take_turns(home):
    old = release.unpack(home / "release") or pytest.skip("needs this repository's history")
    shop = make_repository(home / "shop")

    def run(program, *arguments):
        store = home / ("old.db" if program else "new.db")
        return recall("--db", str(store), *arguments, cwd=shop, env=program).stdout

    run(old, "add", "Retries", "Three.", "--tag", "api")
    run(old, "export", ".memory", "--format", "markdown")
    run(None, "import", ".memory")
    for program, summary in ((None, "Four."), (old, "Five."), (None, "Six.")):
        run(program, "sync")
        run(program, "edit", "1", "--summary", summary)
        run(program, "export", ".memory", "--format", "markdown")
    run(old, "sync")
    for program in (old, None):
        listed = run(program, "search", "--all", "--json")
        assert (listed.count('"uid"'), "Six." in listed) == (1, True)
    assert git(shop, "status", "--short", "-uall").count(".md") == 1


def test_an_export_masks_a_secret_that_was_typed_into_a_file(ann):
    rewrite(ann.file(), "Retries at first", f"Use {TOKEN}")
    assert ann.sync().outcomes[0].entries == 2
    assert (ann.export().files_written, TOKEN in ann.file().read_text()) == (1, False)


def test_an_export_names_a_file_with_a_secret_that_it_does_not_write(ann):
    rewrite(file := ann.file(), "Retries at first", f"Use {TOKEN}")
    [notice] = ann.export(Filters(tags=("other",))).notices
    assert notice.startswith(f"{file} holds")
    ann.sync()
    assert ann.export().notices == []


def test_a_purge_names_the_shared_file(ann):
    file, other = ann.file(), ann.file(2)
    said = recall("--db", ann.db.path, "purge", 1, "--yes").stdout
    assert (str(file) in said, str(other) in said) == (True, False)

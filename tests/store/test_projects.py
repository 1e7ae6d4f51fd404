"""A project is the same from wherever it is reached, and never its namesake."""

import shutil

import pytest

from recall.model.view import Filters, Scope
from recall.store import entries, projects
from tests.support import add, git, make_repository


@pytest.fixture
def name_of(db):
    return lambda folder: projects.identify(db, folder).name


def repository(folder, text="Ours"):
    return make_repository(folder, {"src/readme": text})


def test_a_subfolder_a_worktree_a_symlink_and_a_rename(db, home, name_of):
    shop = repository(home / "shop")
    assert name_of(shop / "src") == "shop"
    git(shop, "worktree", "add", "-q", home / "hotfix")
    (home / "link").symlink_to(shop)
    assert name_of(home / "hotfix/src") == name_of(home / "link") == "shop"
    assert name_of(shop.rename(home / "store")) == "shop"
    assert projects.checkouts(db) == {"shop": home / "store"}
    for project in ("shop", "hotfix", "store", "other", None):
        add(db, "Note", project_id=project)
    assert entries.matching_ids(db, Filters(scope=Scope("store"))) == [5, 3, 2, 1]


def test_namesakes_stay_apart_even_when_they_start_alike(db, home, name_of):
    acme = repository(home / "acme/api")
    globex = shutil.copytree(acme, home / "globex/api")
    assert [name_of(folder) for folder in (acme, globex, acme)] == ["api", "globex/api", "api"]
    add(db, "Acme's", project_id="api")
    assert entries.count(db, Filters(scope=Scope("globex/api"))) == 0


def test_clones_of_one_remote_are_one_project(home, name_of):
    first, second = repository(home / "a/api"), repository(home / "b/api")
    assert name_of(first) == "api"
    git(first, "remote", "add", "origin", "git@example.com:Acme/api.git")
    git(second, "remote", "add", "origin", "https://user:word@example.com/acme/api")
    assert name_of(second) == "api"


@pytest.mark.parametrize("visited", [False, True])
def test_a_new_repository_in_a_renamed_ones_place_gets_none_of_its_memories(home, name_of, visited):
    assert name_of(repository(home / "shop")) == "shop"
    store = (home / "shop").rename(home / "store")
    if visited:
        name_of(store)
    assert name_of(repository(home / "shop", "Unrelated")) == "home/shop"
    assert name_of(store) == "shop"


def test_a_repository_that_is_restored_or_moved_to_another_disk(home, name_of):
    shop = repository(home / "work/shop")
    assert name_of(shop) == "shop"
    copy = shutil.copytree(shop, home / "disk/shop")
    shutil.rmtree(shop)
    assert name_of(shutil.copytree(copy, shop)) == "shop"
    shutil.rmtree(shop)
    assert name_of(copy) == "shop"


def test_outside_git_it_is_the_folders_name(db, home):
    assert projects.identify(db, home / "shop") == ("shop", home / "shop", False)


def test_neither_git_itself_nor_the_write_lock_is_needed(db, home, name_of, other):
    shop = repository(home / "shop")
    (home / "bin/git").unlink()
    other.sql("BEGIN IMMEDIATE")
    db.wait = 0
    assert name_of(shop / "src") == "shop"


@pytest.mark.parametrize("make", [repository, lambda folder: folder.mkdir(parents=True) or folder])
def test_names_that_differ_by_case_are_one_project_unless_two_checkouts_do(db, home, name_of, make):
    def ids(name):
        return sorted(entries.matching_ids(db, Filters(scope=Scope(name))))

    assert name_of(make(home / "PäyDesk")) == "PäyDesk"
    for project in ("PäyDesk", "päydesk", "PÄYDESK", "paydesk"):
        add(db, "Note", project_id=project)
    assert ids("PäyDesk") == ids("päydesk") == [1, 2, 3]
    assert name_of((home / "PäyDesk").rename(home / "PäYdesk")) == "PäyDesk"
    assert name_of(make(home / "other/päydesk")) == "päydesk"
    assert (ids("PäyDesk"), ids("päydesk")) == ([1], [2])

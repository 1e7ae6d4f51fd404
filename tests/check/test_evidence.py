"""What a finding shows, and what is not taken for evidence."""

import sys
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.check.project_state import ProjectState
from recall.check.rules.packages import admits
from recall.check.run import check, check_entries
from recall.codebase.files import ProjectReader
from recall.model.conflict import ConflictKind, Fix, Severity, Trust
from recall.model.entry import Entry, Origin
from recall.model.progress import Progress
from recall.model.view import EVERYTHING
from recall.sources.sync.run import sync
from recall.store.projects import identify
from recall.system.config import Config
from tests.check.histories import branch, commit, package, py
from tests.check.scoring import HELD_OUT, TUNING, score
from tests.support import git, write_files


def passage(root, text, line=1):
    origin = Origin("memory-bank", str(root / "memory-bank/MEMORY.md"), line)
    return Entry(id=0, topic="Bank", summary=text, origin=origin)


def test_precision_and_recall_on_the_held_out_notes(db, home):
    result = score(db, home, HELD_OUT)
    assert result.precision >= 0.95, result.false_alarms
    assert result.recall >= 0.8, result.missed


@pytest.mark.parametrize("file", TUNING, ids=lambda file: file.name)
def test_precision_and_recall_on_the_notes_tuned_on(db, home, file):
    result = score(db, home, file)
    assert result.precision >= 0.98, result.false_alarms
    assert result.recall >= 0.95, result.missed


@pytest.mark.parametrize(
    ("topic", "summary", "description", "fix"),
    [
        ("Server", "express ^4 - wrap handlers", "5, not 4", Fix("express ^4", "express ^5")),
        ("Pin", "express<5 for the old router", "5, not below 5", None),
        ("Express", "v4, with callbacks", "5, not 4", None),
    ],
)
def test_a_version_is_rewritten_only_where_the_entry_spells_it_out(
    root, note, found, topic, summary, description, fix
):
    commit(root, "Serve", {"package.json": package({"express": "^5.1.0"})})
    note(summary, topic)
    (conflict,) = found()
    assert (conflict.description, conflict.fix) == (f"express is at version {description}.", fix)


def test_a_path_in_another_repository_is_no_claim(root, note, found):
    commit(root, "Drop the cache", delete=["src/cache.py"])
    note("Billing repo keeps sessions in src/cache.py")
    ours = note("This repo keeps its tokens in src/cache.py")
    assert [conflict.entry_id for conflict in found()] == [ours.id]


def test_touching_a_cited_file_flags_nothing_and_deleting_it_shows_the_commit(root, note, found):
    entry = note("Sessions use Redis, see src/cache.py")
    (root / "src/cache.py").touch()
    assert found() == []

    (root / "src/cache.py").unlink()
    assert [c.description for c in found()] == [
        "src/cache.py was deleted in an uncommitted change."
    ]

    deleting = commit(root, "Drop the cache")
    (conflict,) = found()
    assert conflict.to_json() == {
        "type": "stale",
        "severity": "high",
        "description": f"src/cache.py was deleted in commit {deleting}.",
        "entry_id": entry.id,
        "memory_path": f"recall:#{entry.id}",
        "memory_says": "Sessions use Redis, see src/cache.py",
        "source_path": "src/cache.py",
        "source_shows": f"Deleted in commit {deleting} ({git(root, 'log', '-1', '--format=%as')},"
        ' "Drop the cache").',
        "trust_source": "source code",
        "minimal_fix": "Remove the reference to src/cache.py, or archive the entry.",
    }


def test_a_rename_is_followed_to_the_present_name(root, note, found):
    note("See src/cache.py.")
    first = commit(root, "One", move={"src/cache.py": "src/störe.py"})
    commit(root, "Two", move={"src/störe.py": "lib/my store.py"})
    (conflict,) = found()
    assert first in conflict.description
    assert conflict.fix == Fix("src/cache.py", "lib/my store.py")

    write_files(root, {"core/x": ""})
    (root / "lib/my store.py").rename(root / "core/my store.py")
    assert found()[0].source_path == "core/my store.py"


def test_without_git_a_missing_file_is_only_medium(home, db, note, found):
    write_files(home / "shop", {"src/app.py": ""})
    identify(db, home / "shop")
    note("Sessions use Redis, see src/cache.py")
    note("Limiter: src/limiter.py", topic="Other")
    assert [(c.entry_id, c.severity) for c in found()] == [(1, Severity.MEDIUM)]


def test_the_worktree_in_hand_is_the_one_checked(root, home, db, note):
    note("See src/cache.py.")
    git(root, "worktree", "add", "-q", str(home / "side"))
    commit(home / "side", "Drop", delete=["src/cache.py"])
    assert check(db, EVERYTHING, identify(db, root)).conflicts == []
    assert len(check(db, EVERYTHING, identify(db, home / "side")).conflicts) == 1


def test_a_renamed_symbol_gets_a_fix_only_while_the_new_name_exists(root, note, found):
    note("`start_app()` opens the port.")
    commit(root, "Rename", {"src/app.py": py("boot_app", "stop_app")})
    assert [c.fix for c in found()] == [Fix("start_app", "boot_app")]
    commit(root, "Remove", {"src/app.py": py("stop_app")})
    assert [(c.kind, c.fix) for c in found()] == [(ConflictKind.SYMBOL_GONE, None)]


def test_a_skipped_file_never_proves_an_absence(root, note, found):
    note("`start_app()` opens the port.")
    commit(root, "Move", {"src/app.py": py("stop_app"), "src/secrets.py": py("start_app")})
    assert found() == []

    note("`load_session()` reads the cookie.", topic="Cookies")
    commit(root, "Remove", {"src/cache.py": ""})
    (conflict,) = found()
    assert (conflict.severity, conflict.trust_source) == (Severity.MEDIUM, Trust.HUMAN)
    assert "src/secrets.py" in conflict.source_shows


def test_each_file_is_opened_once_and_none_that_is_secret_or_outside(root, home, note, found):
    write_files(home, {"outside.py": py("start_app")})
    (root / "link.py").symlink_to(home / "outside.py")
    commit(root, "More", {"package.json": package({"zustand": "4"}), ".env": "", "a.pem": ""})
    note("We use redux. `start_app` in src/app.py reads .env, a.pem, link.py and ../outside.py.")
    opened, watching = Counter(), [True]
    sys.addaudithook(lambda event, a: watching and event == "open" and opened.update([str(a[0])]))
    conflicts = found()
    watching.clear()
    assert [c.description for c in conflicts] == [
        "redux is not a dependency; the project has zustand."
    ]
    assert {path: times for path, times in opened.items() if path.startswith(str(home))} == {
        str(root / name): 1 for name in ("package.json", "src/app.py", "src/cache.py")
    }


def test_a_manifest_that_cannot_be_parsed_proves_nothing(root, note, found):
    commit(root, "Add", {"package.json": package({"redux": "4"}, {"lint": "eslint"})})
    note("We use redux. Run `npm run lint`.")
    commit(root, "Break", {"package.json": "<<<<<<< HEAD\n{}"})
    assert found() == []
    commit(root, "Mend", {"package.json": package({}, {"check": "eslint"})})
    assert {c.kind for c in found()} == {ConflictKind.DEPENDENCY_DROPPED, ConflictKind.COMMAND_GONE}


def test_a_branch_that_went_on_after_its_merge_is_still_a_focus(root, note, found):
    note("On feature/pay.", category="focus")
    branch(root, "feature/pay", "merge")
    assert [c.kind for c in found()] == [ConflictKind.BRANCH_MERGED]
    git(root, "checkout", "-q", "feature/pay")
    commit(root, "More", {"more.txt": ""})
    assert found() == []


def test_unsaved_passages_are_checked_within_the_callers_budget(root):
    big = py("start_app") + "# padding\n" * 6_000
    commit(root, "Add", {"package.json": package({"redux": "4"}), "src/big.py": "pass\n"})
    commit(root, "Change", {"package.json": "{}", "src/app.py": "", "src/big.py": big})
    commit(root, "Empty", {"src/cache.py": "pass\n"})
    texts = ("We use redux.", "`start_app` in src/big.py binds.", "`load_session` in src/cache.py.")
    given = [passage(root, text, line) for line, text in enumerate(texts, 1)]

    reader = ProjectReader(root, max_files=3, max_bytes=50 * 1024)
    conflicts = check_entries(given, ProjectState(reader, Progress()))

    assert [(c.entry_id, c.memory_path, c.kind) for c in conflicts] == [
        (None, "memory-bank/MEMORY.md:1", ConflictKind.DEPENDENCY_DROPPED),
        (None, "memory-bank/MEMORY.md:3", ConflictKind.SYMBOL_GONE),
    ]
    assert reader.opened == ["package.json", "src/cache.py"]
    assert reader.skipped == {"src/big.py": "is over 50 KB"}
    assert check_entries(given, ProjectState(ProjectReader(root, max_files=0), Progress())) == []


def test_the_reader_says_why_it_skipped_a_file(root, home):
    write_files(home, {"out/x.md": "x", "shop/.env": "x"})
    (root / "door").symlink_to(home / "out")
    reader = ProjectReader(root, max_files=1)
    for path in (
        "src/app.py",
        "src/app.py",
        "src/cache.py",
        ".env",
        "door/x.md",
        "../out/x.md",
        "no",
    ):
        reader.read(path)
    assert reader.opened == ["src/app.py"]
    assert reader.skipped == {
        "src/cache.py": "is past the limit of 1 file",
        ".env": "may hold secrets",
        "door/x.md": "is outside the project",
        "../out/x.md": "is outside the project",
    }


def test_quoted_code_is_masked_and_harmless(root, note, found):
    token = "ghp_" + "a1B2" * 9
    commit(root, "Add", {"src/keys.py": f"DEPLOY_TOKEN = '{token}'\n"})
    commit(root, "Drop \x1b[2J it", delete=["src/keys.py"])
    note("DEPLOY_TOKEN signs releases.")
    (conflict,) = found()
    assert "DEPLOY_TOKEN =" in conflict.source_shows
    assert token not in conflict.source_shows
    assert "\x1b" not in conflict.source_shows


def test_no_text_breaks_the_check_or_makes_up_a_conflict(root):
    pieces = "` ``` ( ) [ ] / .. \\ - | # \n . : ~~ \0 İ 缓 9 , * src app.py make was not use @ §"

    @settings(max_examples=40)
    @given(st.lists(st.sampled_from([*pieces.split(" "), " "]), min_size=30, max_size=80))
    def survives(parts):
        assert (
            check_entries(
                [passage(root, "".join(parts))], ProjectState(ProjectReader(root), Progress())
            )
            == []
        )

    survives()
    for unit in ("a", "a/", "`", "(", "a.", "a_", "9,", "[", " ", "~", "no ", "<!--", "- a\n"):
        assert (
            check_entries(
                [passage(root, unit * 5_000)], ProjectState(ProjectReader(root), Progress())
            )
            == []
        )


@pytest.mark.parametrize(
    ("requirement", "admitted", "refused"),
    [
        ("^18.2.0", "18", "17 19"),
        ("^17 || ^18", "17 18", "16"),
        (">=3.2,<4", "3", "2 4"),
        (">=3.11", "3.11 3.12 3", "3.9"),
        ("<2.5", "1 2", "3"),
        ("~> 7.1", "7", "6 8"),
        ("==1.10.*", "1", "2"),
        ("v5.0.1", "5", "4"),
        ("workspace:^2", "1", ""),
        ("*", "1", ""),
    ],
)
def test_versions_that_a_requirement_admits(requirement, admitted, refused):
    named = (*admitted.split(), *refused.split())
    passing = [text for text in named if admits(requirement, tuple(map(int, text.split("."))))]
    assert passing == admitted.split()


def test_a_mirror_is_judged_and_quoted_by_its_files_own_words(db, root, found):
    text = "# Notes\n\n- [x] Speed up src/cache.py\n- Be brief\n- `stop_app` ends it all\n"
    commit(
        root, "Less", {"AGENTS.md": text, "src/app.py": py("start_app")}, delete=["src/cache.py"]
    )
    sync(db, Config(), identify(db, root))
    assert [conflict.memory_says for conflict in found()] == ["`stop_app` ends it all"]


@pytest.mark.parametrize(
    ("topic", "summary", "kinds"),
    [
        (
            "Deleted accounts",
            "A nightly job in src/cache.py purges them.",
            [ConflictKind.FILE_DELETED],
        ),
        ("Deleted modules", "src/cache.py", []),
        ("Clean-up", "rm src/cache.py", []),
        ("Incident runbook", "Flush it with src/cache.py.", [ConflictKind.FILE_DELETED]),
        (
            "Login",
            "`load_session` reads the cookie and will raise if bad.",
            [ConflictKind.SYMBOL_GONE],
        ),
        ("Site", "The site is a Redux app.", [ConflictKind.DEPENDENCY_DROPPED]),
        ("Port", "Edit settings.py to change the port.", [ConflictKind.SEVERAL_PLACES]),
    ],
)
def test_everyday_wordings(root, note, found, topic, summary, kinds):
    settings_files = {"web/settings.py": "A = 1", "jobs/settings.py": "B = 2"}
    write_files(root, {**settings_files, "package.json": '{"dependencies": {"redux": "4"}}'})
    commit(root, "Add the site")
    write_files(root, {"package.json": '{"dependencies": {"zustand": "4"}}'})
    (root / "src/cache.py").unlink()
    commit(root, "Tidy up")
    note(summary, topic)
    assert [conflict.kind for conflict in found()] == kinds


@pytest.mark.parametrize(
    ("details", "quoted"),
    [
        ("> Flush it with\n> src/cache.py.", ["Flush it with src/cache.py."]),
        ("```py\r\nx = 1\r\n```\r\nSee src/cache.py.\r\n", ["See src/cache.py."]),
        ("Comments open with `<!--`.\n\nSee src/cache.py.", ["See src/cache.py."]),
        ("See src/cache.py.\n\n| Removed | Since |\n|-|-|\n| a | 2 |", ["See src/cache.py."]),
        ("| Job | File |\n|-|-|\n| flush | src/cache.py |", ["| flush | src/cache.py |"]),
        ("| idea | a |\n| flush | src/cache.py |", ["| flush | src/cache.py |"]),
        ("```sh\n$ python src/cache.py\n```", ["python src/cache.py"]),
        ("```py\nopen('src/cache.py')\n```", []),
        ("<!-- See src/cache.py. -->", []),
        ("Roadmap\n=======\n\nSee src/cache.py.", []),
        ("We removed:\n- the cache\n\n  See src/cache.py.", []),
    ],
)
def test_claims_are_found_by_the_structure_of_the_markdown(root, note, found, details, quoted):
    commit(root, "Drop the cache", delete=["src/cache.py"])
    note("How sessions work.", details=details)
    assert [conflict.memory_says for conflict in found()] == quoted

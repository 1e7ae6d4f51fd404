import json

from recall.store import entries
from tests.check.histories import commit
from tests.support import add, git, make_repository, recall, write_files

FILES = {"src/cache.py": "TTL = 1\n", "src/mail.py": "HOST = 2\n"}


def test_report_fix_dismiss_and_exit_codes(db, home):
    root = make_repository(home / "shop", FILES)
    add(db, "Sessions", "See src/cache.py [/] \x1b[2J", project_id="shop")
    add(db, "Mail", "Mail goes through src/mail.py.", project_id="shop")
    add(db, "Auth", "We use custom auth.", project_id="shop")
    add(db, "Far away", "See src/mail.py.", project_id="blog")
    tidy = commit(root, "Tidy", move={"src/cache.py": "src/store.py"}, delete=["src/mail.py"])

    shown = recall("check", "--all", code=1)
    assert (
        f"#1 stale: src/cache.py was renamed in commit {tidy} and is now src/store.py."
        in shown.stdout
    )
    assert "See src/cache.py [/] ␛[2J" in shown.stdout
    assert "Checked 4 entries in all projects: 2 high, 1 medium." in shown.stderr
    assert "No checkout is known for blog" in shown.stderr

    assert "#4 has no open conflict" in recall("check", "--fix", "--dismiss", 4, code=1).stderr
    assert "src/cache.py" in entries.get(db, 1).summary

    left = json.loads(recall("check", "--fix", "--dismiss", "#2", "--json").stdout)
    assert [(c["entry_id"], c["type"], c["severity"]) for c in left] == [(3, "ambiguous", "medium")]
    assert "src/store.py" in entries.get(db, 1).summary

    recall("undo")
    assert len(json.loads(recall("check", "--json", code=1).stdout)) == 3


def test_in_ci_a_fresh_clone_needs_no_sync(home):
    notes = "# Shop\n\n## Sessions\n\nSessions use Redis, see src/cache.py\n"
    origin = make_repository(home / "origin", FILES | {"AGENTS.md": notes})
    commit(origin, "Tidy", move={"src/cache.py": "src/store.py"})
    git(home, "clone", "-q", "--depth", "1", origin.as_uri(), "clone")
    clone = home / "clone"

    assert "shallow clone" in recall("check", cwd=clone).stderr

    git(clone, "fetch", "-q", "--unshallow")
    (conflict,) = json.loads(recall("check", "--fix", "--json", cwd=clone, code=1).stdout)
    assert conflict["memory_path"].startswith("AGENTS.md:")
    assert conflict["minimal_fix"] == "Replace src/cache.py with src/store.py."

    (clone / "AGENTS.md").write_text(notes.replace("cache", "store"))
    assert "no conflicts" in recall("check", cwd=clone).stderr


def test_only_the_checkout_is_synced_and_a_skipped_file_stays_out(db, home):
    write_files(home, {".claude/CLAUDE.md": "Answer briefly, please.\n"})
    notes = {"AGENTS.md": "Read src/mail.py first.\n", "GEMINI.md": "Start at src/cache.py.\n"}
    root = make_repository(home / "shop", FILES | notes)
    commit(root, "Drop", delete=list(FILES))
    recall("sync", "--skip", "GEMINI.md", "--only", "GEMINI.md", cwd=root)
    found = json.loads(recall("check", "--format", "json", cwd=root, code=1).stdout)
    assert [conflict["memory_path"] for conflict in found] == ["AGENTS.md:1"]
    assert db.column("SELECT origin_path FROM recall_rows") == [str(root / "AGENTS.md")]


def test_annotations_name_each_place_and_keep_text_as_text(db, home):
    notes = "Mail goes through src/mail.py.\n"
    root = make_repository(home / "shop", FILES | {"AGENTS.md": notes, "a,b/AGENTS.md": notes})
    add(db, "Auth", "We use custom auth.", project_id="shop")
    commit(root, "Drop 100%0A::error::", delete=["src/mail.py"])
    lines = recall("check", "--format", "github", cwd=root, code=1).stdout.splitlines()
    assert [line.split("::")[1] for line in lines] == [
        "error file=AGENTS.md,line=1,title=recall%3A file deleted",
        "error file=a%2Cb/AGENTS.md,line=1,title=recall%3A file deleted",
        "warning title=recall%3A no pointer",
    ]
    assert "Drop 100%250A" in lines[0]
    assert "recall:#1: We use custom auth." in lines[2]
    recall("check", "--format", "github", "--json", cwd=root, code=2)

import signal
import subprocess
from pathlib import Path

from tests.agents.stand_ins import alive, answering, pids_in, stand_in, wait_until
from tests.guides.shop import FILES, GUIDED, read
from tests.support import RECALL, add, make_repository, recall, write_files


def test_the_plan_is_confirmed_before_anything_is_written(home):
    root = make_repository(Path.cwd(), GUIDED)
    assert "  create  shop/db/CLAUDE.md  (~" in recall("guides", "--dry-run").stdout
    assert "pass --yes" in recall("guides", code=1).stderr
    assert not list(root.rglob("*.md"))
    done = recall("docs", "db", stdin="y\n", cwd=root / "shop")
    assert done.stdout.endswith("Wrote 4 files (builtin).\n")
    assert (root / "docs/generated/shop/db/API.md").is_file()
    assert not list(home.rglob("memory.db"))


def test_another_projects_folder_gets_its_memories_and_damage_is_reported(home, db):
    root = make_repository(home / "till", FILES | {"AGENTS.md": "<!-- recall:end -->"})
    add(db, "Locks", "shop/db/rows.py takes a lock.", project_id="till")
    done = recall("guides", "--path", root, "--name", "AGENTS.md", "--yes", code=1)
    assert "line 1 ends a block that never began" in done.stderr
    assert "**Locks**" in read(root / "shop/db/AGENTS.md")


def test_ctrl_c_kills_the_configured_tool_and_the_next_run_finishes(home):
    write_files(home, {"shop/a.py": "x = 1", ".config/recall/config.toml": 'tool = "claude"'})
    stand_in(home, "claude", f"sleep 600 & echo $$ $! > {home}/pids; wait")
    with subprocess.Popen([*RECALL, "guides", "-y"], stdout=subprocess.PIPE, text=True) as process:
        wait_until(lambda: pids_in(home / "pids"))
        process.send_signal(signal.SIGINT)
        assert "1 module left" in process.communicate()[0] and process.returncode == 1
    wait_until(lambda: not any(map(alive, pids_in(home / "pids"))))
    assert not Path("CLAUDE.md").exists()
    answering(home, "claude", "Holds one number.")
    assert "CLAUDE.md  by claude" in recall("guides", "-y").stdout

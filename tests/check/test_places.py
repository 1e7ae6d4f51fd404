"""Where a finding points: at the statement's own line, and at each copy of it."""

import pytest

from recall.model.history import USER
from recall.model.view import EVERYTHING
from recall.store import conflicts
from recall.store.undo import undo
from tests.check.histories import commit, package

NOTES = """\
---
owner: ana
---
# Shop

<!-- a comment
over two lines -->

## Sessions

Sessions are short. A worker that has started
looks them up through `load_session`
and stores them in src/cache.py.

| job | command |
|---|---|
| style | `npm run lint` |

## Jobs (`src/jobs.py`)

### Nightly

```sh
cd /srv
python src/jobs.py
```

### Weekly

We use redux.
"""


@pytest.mark.parametrize("saved", [str.encode, lambda t: t.replace("\n", "\r\n").encode("utf-16")])
def test_a_finding_points_at_the_line_that_has_the_name(root, synced, saved):
    manifest = package({"redux": "4"}, {"lint": "eslint"})
    commit(root, "Add", {"src/jobs.py": "x = 1\n", "package.json": manifest})
    (root / "AGENTS.md").write_bytes(saved(NOTES))
    commit(root, "Drop", {"package.json": "{}"}, delete=["src/cache.py", "src/jobs.py"])
    assert {(c.memory_path, c.name) for c in synced()} == {
        ("AGENTS.md:12", "load_session"),
        ("AGENTS.md:13", "src/cache.py"),
        ("AGENTS.md:17", "npm run lint"),
        ("AGENTS.md:19", "src/jobs.py"),
        ("AGENTS.md:25", "src/jobs.py"),
        ("AGENTS.md:30", "redux"),
    }


def test_copies_in_several_files_are_one_finding_and_one_dismissal(db, root, synced):
    text = "## Sessions\n\nThey are kept in src/cache.py.\n"
    files = {"web/AGENTS.md": text, "CLAUDE.md": f"Be brief.\n\n{text}"}
    commit(root, "Write", files | {"GEMINI.md": "Flush src/cache.py daily.\n"})
    commit(root, "Drop", delete=["src/cache.py"])
    found = sorted(synced(), key=lambda conflict: conflict.memory_path)
    assert [(c.memory_path, c.to_json().get("copies")) for c in found] == [
        ("CLAUDE.md:5", ["web/AGENTS.md:3"]),
        ("GEMINI.md:1", None),
    ]
    assert found[0] in conflicts.open_conflicts(db, EVERYTHING)
    assert conflicts.for_entry(db, found[0].copies[0].entry_id) == [found[0].copies[0]]

    step = conflicts.dismiss(db, USER, found[0])
    assert conflicts.open_conflicts(db, EVERYTHING) == [found[1]]
    undo(db, USER, step)
    assert found[0] in conflicts.open_conflicts(db, EVERYTHING)

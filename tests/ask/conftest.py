import pytest

from recall.ask.run import ask
from recall.model.view import Filters, Scope
from tests.check.histories import commit, package
from tests.support import make_repository

README = """\
# Shop

Sells bicycle parts.

## Backups

To copy the database, run:

```sh
make dump
```

## Sessions

Sessions are kept in `src/sessions.py`, for 30 days.
"""
REASON = "It lost jobs at each restart, because nothing was persisted."


@pytest.fixture
def documented(home):
    files = {
        "README.md": README,
        "docs/queue.md": "# Queue\n\nJobs are rows. To drop a job from the queue, delete it.\n",
        "package.json": package({"react": "^18"}, engines={"node": ">=20"}),
        "src/sessions.py": "x = 1\n",
    }
    root = make_repository(home / "shop", files)
    commit(root, f"Remove the in-memory queue\n\n{REASON}", delete=["src/sessions.py"])
    return root


@pytest.fixture
def answer_to(db, documented):
    return lambda question, **filters: ask(
        db, question, Filters(scope=Scope("shop"), **filters), documented
    )

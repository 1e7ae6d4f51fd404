import pytest

from recall.check.run import check
from recall.model.view import EVERYTHING
from recall.sources.sync.run import sync
from recall.store.projects import identify
from recall.system.config import Config
from tests.check.histories import py
from tests.support import add, make_repository


@pytest.fixture
def root(home, db):
    """The repository of the project `shop`, known to the store."""
    files = {"src/cache.py": py("load_session"), "src/app.py": py("start_app", "stop_app")}
    identify(db, make_repository(home / "shop", files))
    return home / "shop"


@pytest.fixture
def note(db):
    """Store an entry of the project `shop`."""

    def store(summary, topic="Note", **fields):
        return add(db, topic, summary, **{"project_id": "shop"} | fields)

    return store


@pytest.fixture
def found(db):
    """Run the check, and return the open conflicts."""
    return lambda: check(db, EVERYTHING).conflicts


@pytest.fixture
def synced(db, root, found):
    """Mirror the project's files, run the check, and return the open conflicts."""

    def run():
        sync(db, Config(), identify(db, root))
        return found()

    return run

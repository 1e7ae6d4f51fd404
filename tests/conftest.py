"""Every test runs in a throwaway home, with no real agent program within reach."""

import pytest
from hypothesis import HealthCheck, settings

from tests.support import isolated_environment

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """HOME. Stand-ins for programs go in `home / "bin"`; the current folder is `home / "shop"`."""
    import os

    folder = tmp_path / "home"
    environment = isolated_environment(folder)
    for name in set(os.environ) - set(environment):
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    (folder / "shop").mkdir()
    monkeypatch.chdir(folder / "shop")
    return folder


@pytest.fixture
def db(home):
    """A new store at the default path, so that `recall(...)` works on the same one."""
    from recall.store.opening import open_store
    from recall.system.config import data_dir

    with open_store(data_dir() / "memory.db") as database:
        yield database


@pytest.fixture
def workspace(db):
    """The user's workspace on `db`, in the project of the current folder."""
    from recall.system.config import Config
    from recall.workspace.core import Workspace

    return Workspace(db, Config())


@pytest.fixture
def time_zone(home):
    """Call it with a zone's name to move this process, and those it starts, there."""
    import time

    with pytest.MonkeyPatch.context() as patch:
        yield lambda name: (patch.setenv("TZ", name), time.tzset())
    time.tzset()


@pytest.fixture
def kept(workspace, home):
    """Conversations in the current folder, with the default store."""
    from tests.conversations.keeping import Kept

    return Kept(workspace, home, home / "shop")

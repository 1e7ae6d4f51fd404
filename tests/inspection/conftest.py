import pytest

from recall.model.progress import Progress
from recall.workspace import inspecting, mending
from recall.workspace.core import Workspace
from tests.support import make_repository, write_files


class Shop:
    """A repository, its inspection, and the fixes that it offers."""

    def __init__(self, root, workspace):
        self.root, self._workspace = root, workspace

    def write(self, files):
        write_files(self.root, files)

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def inspect(self, agent, folder=""):
        self._last = inspecting.inspect(self._workspace, self.root / folder, Progress())
        return next(report for report in self._last.reports if report.agent.name == agent)

    def rows(self, agent, folder=""):
        rows = self.inspect(agent, folder).rows
        return {row.name: (row.when.value, row.reason) for row in rows if row.path}

    def problems(self, agent, folder=""):
        return [f"{row.name}: {f}" for row in self.inspect(agent, folder).rows for f in row.flaws]

    def flaws(self, agent):
        return [flaw for row in self.inspect(agent).rows for flaw in row.flaws]

    def plan(self, repair):
        return inspecting.plan(self._workspace, repair, self._last.files)

    def fix(self, agent, flaw=0, repair=0):
        mending.write(self._workspace, self.plan(self.flaws(agent)[flaw].repairs[repair]))


@pytest.fixture
def shop(home, workspace, monkeypatch):
    root = make_repository(home / "shop", {"src/prices.py": "RATE = 19\n"})
    monkeypatch.chdir(root)
    return Shop(root, Workspace(workspace.db, workspace.config))

"""Tests with the real agents. Only `make test-agents` collects these files, named real_*.py."""

import pytest

from tests.real_agents import enclosure
from tests.real_agents.programs import PACKAGES, PROGRAMS
from tests.support import make_repository

_FILES = {
    "billing/refunds.py": "RETRIES = 5\n",
    "Makefile": "test:\n\t@echo '1 failed, 12 passed in 0.4s'; exit 1\n",
}


@pytest.fixture(scope="session")
def _enclosed():
    if refusal := enclosure.refusal():
        pytest.exit(refusal, 2)
    if not PACKAGES.is_dir():
        pytest.exit("The agents are not installed: run 'make test-agents'.", 2)


@pytest.fixture(params=PROGRAMS)
def agent(request, home, _enclosed):
    make_repository(home / "shop", _FILES)
    return PROGRAMS[request.param](home)

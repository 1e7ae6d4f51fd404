import pytest

from tests.cli.running import run
from tests.support import git, make_repository

RULES = """# Shop

## Layout

<!-- Keep this short. -->
Prices are worked out in `src/prices.py`, and nowhere else in the code.

## Testing

Run the whole suite before you push, and never skip a failing test.
"""


@pytest.fixture
def shop(home):
    """A synced repository whose CLAUDE.md names a file that was renamed. #1 is Layout."""
    root = make_repository(home / "shop", {"CLAUDE.md": RULES, "src/prices.py": "RATE = 19\n"})
    git(root, "mv", "src/prices.py", "src/pricing.py")
    git(root, "commit", "-qm", "Rename")
    run("sync")
    return root

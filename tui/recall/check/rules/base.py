"""The interface of a rule."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from recall.check.code_scan import ScanResult
from recall.check.entry_text import ParsedEntry
from recall.check.project_state import ProjectState
from recall.model.conflict import Conflict


class CodeRule(ABC):
    """A rule works in two phases, so that one scan of the code and history serves all entries."""

    def __init__(self, project: ProjectState):
        self.project = project

    @abstractmethod
    def collect(self, parsed: ParsedEntry) -> None:
        """Keep the entry's claims, and add to `project.wanted` what to search the code for."""

    @abstractmethod
    def conflicts(self, scan: ScanResult) -> Iterator[Conflict]:
        """Yield a conflict for each collected claim that the project shows to be false."""


def listed(items: list[str], most: int = 4) -> str:
    """Join items as `a, b and 3 more`."""
    rest = len(items) - most
    return ", ".join(items[:most]) + (f" and {rest} more" if rest > 0 else "")

"""Giving a conversation a title that a person would know it by."""

from collections.abc import Sequence

from recall.model.secrets import masked_line
from recall.text.sentences import headline

_MAX_TITLE = 80


def title_of(given: str, requests: Sequence[str], reply: str, branch: str) -> str:
    """Choose a title from the agent's own, the person's first messages and the first reply."""
    return masked_line(given or headline(next(iter(requests), reply)) or branch, _MAX_TITLE)

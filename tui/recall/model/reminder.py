"""A reminder: a memory that the hook handed to an agent in the middle of a conversation."""

from typing import NamedTuple

# An entry with this tag is never offered. Being a tag, it can be undone, searched and shared.
NO_REMINDERS = "no-reminders"


class Reminder(NamedTuple):
    """`cue` is the prompt or, with `after_file`, the path of the file that was read."""

    at: str
    project: str
    agent: str
    conversation: str
    entry_id: int
    after_file: bool
    cue: str
    reason: str
    text: str

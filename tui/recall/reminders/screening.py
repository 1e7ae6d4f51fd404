"""Holding back a reminder that the agent has seen already, or that the code has made false."""

import os
import re
from functools import cached_property
from pathlib import Path

from recall.agents.agent import Agent
from recall.context.summary import Known, known_to
from recall.model import times
from recall.model.entry import Entry
from recall.model.view import Project
from recall.store import entries
from recall.store.connection import Database
from recall.system.git import git
from recall.text.file_mentions import file_names_in
from recall.text.overlap import SeenText, body_of, normalized

_TRANSCRIPT_READ = 4 * 1024 * 1024
# Letters and spaces look the same in a transcript, however often JSON has wrapped them.
_PLAIN_RUN = re.compile(r"\w[\w ]+\w")
_TELLING_BYTES = 24
_DELETED_WITHIN_DAYS = 90


class Seen:
    """What an agent has in its context: the files that it loads, and its transcript from `start`.

    The transcript tells of what it searched for, stored or read by itself.
    """

    def __init__(self, agent: Agent, folder: Path, transcript: Path | None, start: int) -> None:
        self._agent, self._folder, self._transcript, self._start = agent, folder, transcript, start

    def has(self, entry: Entry, passage: str) -> bool:
        if entry.mirrored and entry.origin and entry.origin.path in self._known.paths:
            return True
        if passage in self._loaded:
            return True
        runs = sorted((run.encode() for run in _PLAIN_RUN.findall(passage)), key=len)[-3:]
        telling = [run for run in runs if len(run) >= _TELLING_BYTES]
        return bool(telling) and all(run in self._said for run in telling)

    @cached_property
    def _known(self) -> Known:
        return known_to(self._agent, self._folder)

    @cached_property
    def _loaded(self) -> SeenText:
        return SeenText(self._known.text)

    @cached_property
    def _said(self) -> bytes:
        if not (self._transcript and os.path.isfile(self._transcript)):  # noqa: PTH113
            return b""
        try:
            with self._transcript.open("rb") as file:
                file.seek(max(self._start, file.seek(0, os.SEEK_END) - _TRANSCRIPT_READ))
                said = file.read(_TRANSCRIPT_READ)
        except OSError:
            return b""
        mark = self._agent.hooks.compaction_mark
        return said.rpartition(mark)[2] if mark else said


def is_false(db: Database, project: Project, entry: Entry, text: str) -> bool:
    """Tell whether the last check found the text false, or a file in it has been deleted since."""
    for _, says, _ in entries.serious_conflicts(db, [entry.id]).get(entry.id, ()):
        quoted = normalized((says or "").strip("…"))
        # Only a statement that is known to lie in the part left out does no harm.
        if quoted in normalized(text) or quoted not in normalized(body_of(entry)):
            return True
    return entry.project_id is not None and _names_deleted_file(project, entry, text)


def _names_deleted_file(project: Project, entry: Entry, text: str) -> bool:
    names = (
        name for name in file_names_in(text) if "/" in name.lstrip("/") and name[0] not in "./"
    )
    missing = [name for name in names if not os.path.lexists(project.root / name)]
    if not (missing and project.in_git):
        return False
    # The date keeps git from walking a long history for a path that it never had.
    since = f"--since={min(entry.updated_at, times.days_ago(_DELETED_WITHIN_DAYS))} +0000"
    return bool(git(project.root, "rev-list", "-1", since, "HEAD", "--", *missing, timeout=1))

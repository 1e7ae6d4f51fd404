"""Dating a tracked file's records by git, since a checkout gives every file the same time."""

import os
import re
import time
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from recall.codebase.git_history import offline_git, split_log
from recall.model import times
from recall.sources.protocol import Item, Record
from recall.sources.readers.files import modified_at
from recall.system.git import find_repository

if TYPE_CHECKING:
    from concurrent.futures import Future

# Blame takes a process for each file; past these, one log dates whole files.
_MOST_BLAMED = 100
_BLAME_SECONDS = 5.0
_BLAMES_AT_ONCE = 3
_HUNK = re.compile(r"([0-9a-f]{40,64}) \d+ (\d+) (\d+)$")


class GitDates:
    """Dates for the `files` of one source that are about to be read. Close it afterwards."""

    def __init__(self, source: Path, files: Collection[str]) -> None:
        self._source = Path(os.path.realpath(source))
        self._blames: dict[str, Future[str]] = {}
        if 0 < len(files) <= _MOST_BLAMED and self._root:
            from concurrent.futures import ThreadPoolExecutor

            # Git works ahead while the files are parsed, which takes about as long.
            pool, deadline = ThreadPoolExecutor(_BLAMES_AT_ONCE), time.monotonic() + _BLAME_SECONDS
            for file in files:
                if not Path(file).suffix.startswith((".json", ".db")):
                    real = os.path.realpath(file)
                    self._blames[real] = pool.submit(self._run_blame, real, deadline)
            pool.shutdown(wait=False)

    def close(self) -> None:
        for blame in self._blames.values():
            blame.cancel()

    def dated(self, file: Path, real: str, items: Iterable[Item]) -> Iterator[Item]:
        """Replace the times that came from the file's own. A time that the text gives stays."""
        if self._root is None or file.suffix == ".db":
            yield from items
            return
        checked_out = modified_at(file)
        blamed: dict[int, list[str]] = {}
        if real in self._blames:
            items = list(items)
            starts = sorted(item.line or 1 for item in items if isinstance(item, Record))
            blamed = _by_section(self._blame(real, checked_out), starts) if starts else {}
        for item in items:
            if isinstance(item, Record) and item.draft.updated_at == checked_out:
                own = blamed.get(item.line or 1)
                if stamps := own or self._logged.get(real):
                    made = item.draft.created_at
                    first, last = min(stamps), max(stamps)
                    draft = replace(
                        item.draft,
                        created_at=first if made == checked_out else made,
                        updated_at=last,
                        found_at=made if made == checked_out else None,
                    )
                    item = replace(item, draft=draft)
            yield item

    @cached_property
    def _root(self) -> Path | None:
        repository = find_repository(self._source)
        return repository.root if repository else None

    def _git(self, *arguments: str) -> str:
        assert self._root
        return (
            offline_git(self._root, "--literal-pathspecs", *arguments, timeout=_BLAME_SECONDS * 2)
            or ""
        )

    def _run_blame(self, real: str, deadline: float) -> str:
        options = ("--incremental", "-w", "--no-textconv", "--ignore-revs-file=")
        return self._git("blame", *options, "--", real) if time.monotonic() < deadline else ""

    def _blame(self, real: str, uncommitted: str) -> list[tuple[range, str]]:
        """List each run of lines with its time. An untracked file has none."""
        output = self._blames[real].result()
        runs: list[tuple[range, str]] = []
        stamps: dict[str, str] = {}
        for line in output.split("\n"):
            if hunk := _HUNK.match(line):
                runs.append((range(int(hunk[2]), int(hunk[2]) + int(hunk[3])), hunk[1]))
            elif line.startswith("author-time "):
                commit = runs[-1][1]
                stamps[commit] = _stamp(line.split()[1]) if commit.strip("0") else uncommitted
        if not runs:
            return []
        # A section added below another brings the blank line between them.
        lines_of_file = enumerate(Path(real).read_bytes().split(b"\n"), 1)
        written = {number for number, line in lines_of_file if line.strip()}
        return [
            (range(own[0], own[-1] + 1), stamps[commit])
            for lines, commit in runs
            if (own := [number for number in lines if number in written])
        ]

    @cached_property
    def _logged(self) -> dict[str, list[str]]:
        """Map each tracked file to the times of its commits, and of an uncommitted change."""
        assert self._root
        plain = ("--name-only", "--no-renames", "-z")
        log = self._git("log", *plain, "--format=%x01%at", "--", str(self._source))
        found: dict[str, list[str]] = {}
        for seconds, names in split_log(log):
            stamp = _stamp(seconds)
            for name in names:
                found.setdefault(str(self._root / name), []).append(stamp)
        if found:
            for name in self._git("diff", *plain, "HEAD", "--", str(self._source)).split("\0"):
                if (path := self._root / name).is_file():
                    found.setdefault(str(path), []).append(modified_at(path))
        return found


def _by_section(hunks: Sequence[tuple[range, str]], starts: list[int]) -> dict[int, list[str]]:
    """Map the first line of each section to the times of the lines in it."""
    found: dict[int, list[str]] = {}
    for lines, stamp in hunks:
        first = max(bisect_right(starts, lines.start) - 1, 0)
        for start in starts[first : bisect_right(starts, lines.stop - 1)]:
            found.setdefault(start, []).append(stamp)
    return found


def _stamp(seconds: str) -> str:
    try:
        return min(times.to_stamp(datetime.fromtimestamp(int(seconds), UTC)), times.now())
    except (OverflowError, OSError, ValueError):
        return times.now()

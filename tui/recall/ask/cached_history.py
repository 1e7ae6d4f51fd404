"""What git says about past commits, kept in the cache for the checks of later questions."""

import re
from collections.abc import Sequence
from pathlib import Path

from recall.ask.cache import try_cache
from recall.ask.project_texts import grown_from, head_of
from recall.check.project_state import BUDGETED_COMMITS
from recall.codebase.git_history import GitHistory
from recall.codebase.manifests import MANIFEST_PATTERNS
from recall.codebase.paths import SOURCE_PATTERNS
from recall.model.progress import Progress
from recall.model.secrets import mask
from recall.sources.merge import short_digest
from recall.store import passage_cache

_MAX_DIFF = 50_000  # characters of one commit; a larger one mostly moves or generates files


class CachedHistory(GitHistory):
    """A history that asks git only about the commits that are new to it."""

    def __init__(self, root: Path, progress: Progress) -> None:
        super().__init__(root, progress, BUDGETED_COMMITS)
        self._head = head_of(root)

    def prepare(self) -> None:
        """At a project's first question, ask git all that the check of a later one may need."""
        if self._head and try_cache(self.root, passage_cache.has_git_outputs) is False:
            self._progress.begin("Reading the history")
            _ = self.deletions, [*self.hunks(MANIFEST_PATTERNS), *self.hunks(SOURCE_PATTERNS)]

    def walk(self, command: Sequence[str], paths: Sequence[str] = ()) -> str:
        if not self._head:
            return ""
        key = short_digest(*command, *paths)
        before, output = self._saved([key]).get(key, ("", ""))
        if before != self._head:
            # No output may mean that git failed, and then it is nothing to build on.
            since = grown_from(self.root, before, self._head) if output else []
            output = _masked(super().walk((*command, *since), paths)) + (output if since else "")
            self._save({key: (self._head, output)})
        return output

    def log_of(self, ids: Sequence[str], options: Sequence[str], paths: Sequence[str] = ()) -> str:
        # A shallow clone's oldest commit changes when its parents are fetched.
        command = short_digest(*options, *paths, *self._head.split()[1:])
        keys = {commit: f"{command} {commit}" for commit in ids}
        saved = self._saved(list(keys.values()))
        if missing := [commit for commit in ids if keys[commit] not in saved]:
            new = {keys[commit]: ("", "") for commit in missing}
            records = super().log_of(missing, options, paths).split("\x01")[1:]
            for record in records:
                short = record.partition(" ")[0]
                if commit := next((each for each in missing if _is_same(each, short)), None):
                    new[keys[commit]] = ("", _masked(f"\x01{_within_limit(record)}"))
            self._save(new if records else {})
            saved |= new
        return "".join(saved[keys[commit]][1] for commit in ids)

    def _saved(self, keys: list[str]) -> dict[str, tuple[str, str]]:
        return try_cache(self.root, lambda cache: passage_cache.git_outputs(cache, keys)) or {}

    def _save(self, outputs: dict[str, tuple[str, str]]) -> None:
        if outputs:
            try_cache(self.root, lambda cache: passage_cache.save_git_outputs(cache, outputs))


def _is_same(one: str, other: str) -> bool:
    """Compare two ids of a commit, either of which may be shortened."""
    return one.startswith(other) or other.startswith(one)


def _within_limit(record: str) -> str:
    """Leave out the diffs of those files for which a commit's log has no more room."""
    kept, *diffs = re.split(r"(?<=\n)(?=diff --git )", record)
    for diff in diffs:
        kept += diff if len(kept) + len(diff) <= _MAX_DIFF else ""
    return kept


def _masked(output: str) -> str:
    """Mask field by field, since a marker must not swallow the next commit or file name."""
    parts = re.split("([\0\x01])", output)
    return "".join(mask(part).text if len(part) > 1 else part for part in parts)

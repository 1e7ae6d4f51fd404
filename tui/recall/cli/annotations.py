"""Conflicts as workflow commands, which GitHub Actions shows beside the lines of a pull request."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

from recall.model.conflict import Conflict, split_location

_IN_MESSAGES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_MESSAGE = str.maketrans(_IN_MESSAGES)
_PROPERTY = str.maketrans(_IN_MESSAGES | {":": "%3A", ",": "%2C"})


def github_annotations(conflicts: Iterable[Conflict]) -> Iterator[str]:
    """Yield one line for each place. An entry with no file in the repository is named instead."""
    for conflict in (each for first in conflicts for each in first.with_copies):
        file, line = split_location(conflict.memory_path)
        properties = {"title": f"recall: {conflict.kind}"}
        message = [conflict.description, conflict.source_shows, conflict.minimal_fix]
        if file.startswith("recall:#") or PurePath(file).is_absolute():
            message.insert(0, f"{conflict.memory_path}: {conflict.memory_says}")
        else:
            properties = {"file": file, "line": str(line or 1)} | properties
        listed = ",".join(f"{key}={text.translate(_PROPERTY)}" for key, text in properties.items())
        text = "\n".join(message).translate(_MESSAGE)
        yield f"::{'error' if conflict.high else 'warning'} {listed}::{text}"

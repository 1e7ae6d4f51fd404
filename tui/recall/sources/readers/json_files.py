"""Reading other programs' JSON and JSONL files, and wording what is wrong with them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from recall.agents.variables import paths_in_settings
from recall.sources.merge import digest
from recall.sources.protocol import Problem, Unreadable
from recall.sources.readers.files import MAX_RECORD_CHARACTERS, MIB, open_text, read_text
from recall.system.files import folder_from
from recall.text import loose_json
from recall.text.json_stream import JsonValue, SkippedJson, SkipReason, StreamOptions, read_json

_LISTS = ("entries", "entities", "relations")
_OPTIONS = StreamOptions(
    MAX_RECORD_CHARACTERS,
    lists=((), *((key,) for key in _LISTS)),
    document=re.compile(r'\s*(?:\[\s*[{\]/]|\{\s*"(?:format|entries|entities|relations)")'),
)
_MESSAGES = {
    SkipReason.BROKEN: "a record is cut off or is not valid JSON, and was skipped",
    SkipReason.TOO_LONG: (
        f"a record is over {MAX_RECORD_CHARACTERS // MIB} MiB and was skipped: split it"
    ),
    SkipReason.REST_LOST: "the JSON is cut off or broken here, and the rest was not read",
}


def json_lines(path: Path) -> Iterator[JsonValue | Problem]:
    """Yield each record with its line number, from JSONL, a list, or an object around lists."""
    with open_text(path) as file:
        for found in read_json(iter(lambda: file.read(1 << 16), ""), _OPTIONS):
            if isinstance(found, SkippedJson):
                damage = digest(found.text.strip())
                yield Problem(str(path), found.line, _MESSAGES[found.reason], damage)
            elif not found.opens_list:
                yield found
            elif members := {key: found.value[key] for key in found.value.keys() - _LISTS}:
                yield found._replace(value=members)


def json_object(path: Path) -> dict[str, Any]:
    """Read a small file that holds one object."""
    try:
        value = loose_json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        place = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise Unreadable(f"is not valid JSON{place}: mend or remove it") from None
    if not isinstance(value, dict):
        raise Unreadable("does not hold a JSON object: mend or remove it")
    return value


def folders_named(variable: str, default: Path) -> list[Path]:
    """List a tool's folder as our environment has it, and as agents' settings start the tool."""
    given = (named.path for named in paths_in_settings(variable))
    return list(dict.fromkeys((folder_from(variable, default), *given)))


def settings_in(path: Path) -> dict[str, Any]:
    """Read another tool's settings. If they are missing or broken, its defaults apply."""
    try:
        return json_object(path)
    except (OSError, Unreadable):
        return {}

"""What a tool hands back: masked, and small enough for the host to pass on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from recall.agents.agent import McpClient
from recall.model.gates import outgoing

Json = dict[str, Any]

# Gemini CLI cuts a result at 40,000 characters, and Codex at as many bytes.
MAX_BYTES = 38_000
_SHORTEST_SUMMARY = 120
_OUR_KEYS = ("uid", "pinned", "category", "agent", "observed_at", "superseded", "origin")


@dataclass(frozen=True, slots=True)
class Reply:
    """A tool's result. An access is counted for each id in `accessed` once it has been sent."""

    text: str
    structured: Json
    accessed: Sequence[int] = ()


class _JsonReply(Reply):
    """A reply that passed the gate as a value, before it was measured and written out."""


def forms_for(client: McpClient, reply: Reply) -> tuple[str, Json | None]:
    """Choose the text and the structured content, so that the model reads one of them whole."""
    if not isinstance(reply, _JsonReply):
        reply = Reply(outgoing(reply.text), outgoing(reply.structured))
    if not client.shows_text and not reply.text.startswith(("{", "[")):
        return reply.text, None  # Markdown, which it shows only if there is nothing else
    shows_both = client.shows_text and client.shows_structured
    if shows_both and size_of([reply.text, reply.structured]) > MAX_BYTES:
        return "The result is in structuredContent.", reply.structured
    return reply.text, reply.structured


def object_reply(value: Json) -> Reply:
    value = outgoing(value)
    return _JsonReply(_dumps(value), value)


def array_reply(name: str, values: list[Json]) -> Reply:
    values = outgoing(values)
    return _JsonReply(_dumps(values), {name: values})


def entry_reply(entry: Json) -> Reply:
    (fitted,) = entries_reply([entry]).structured["entries"]
    return _JsonReply(_dumps(fitted), fitted)


def entries_reply(entries: list[Json], **extra: object) -> Reply:
    """Reply with all of these entries, shortening their texts if the whole is too large."""
    entries, extra = outgoing(entries), outgoing(extra)
    text = _dumps(entries)
    if len(text.encode()) > MAX_BYTES:
        _fit(entries)
        text = _dumps(entries)
    return _JsonReply(text, {"entries": entries, **extra}, [entry["id"] for entry in entries])


def _dumps(value: object) -> str:
    return to_json(value).decode()  # a third of the time that the json module takes


def size_of(value: object) -> int:
    return len(_dumps(value).encode())


def _fit(entries: list[Json]) -> None:
    _shorten(entries, "details", least=0)
    if size_of(entries) > MAX_BYTES:
        for entry in entries:
            for key in _OUR_KEYS:
                if key == "uid" or not entry[key]:
                    del entry[key]
        _shorten(entries, "summary", least=_SHORTEST_SUMMARY)


def _shorten(entries: list[Json], key: str, least: int) -> None:
    """Cut the long texts under `key` to equal shares of the room that the short ones leave."""
    holders = sorted((entry for entry in entries if entry[key]), key=lambda e: size_of(e[key]))
    bare = [entry | {key: "…", "truncated": True} if entry[key] else entry for entry in entries]
    room = MAX_BYTES - size_of(bare)
    for done, entry in enumerate(holders):
        share = max(room // (len(holders) - done), least)
        if size_of(entry[key]) > share + len('"…"'.encode()):
            entry[key], entry["truncated"] = _head(entry[key], share) + "…", True
        room -= size_of(entry[key]) - size_of("…")


def _head(text: str, size: int) -> str:
    """Return the start of the text that takes at most `size` bytes inside a JSON string."""
    head = text[:size]
    while (taken := size_of(head) - 2) > size:
        head = head[: len(head) * size // taken]
    return head

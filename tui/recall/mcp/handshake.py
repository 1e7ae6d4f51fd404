"""Answer a client's opening requests while the SDK loads, which takes most of a second.

An agent sends its first request to the model without the tools of a server that is still silent.
Only a plain opening is answered here. From the first message that is anything else, the SDK has
them all. tests/mcp/test_handshake.py holds these answers against the SDK's own.
"""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from recall import __version__
from recall.model.gates import outgoing

Json = dict[str, Any]

# Codex shows the first 250 characters or so, and nothing else until it looks for a tool.
INSTRUCTIONS = (
    "Long-term memory; project_id here is {project}. Use memory_search before a decision, "
    "conversation_search for earlier work, and memory_store for what the code does not show. "
    "If a memory and the code disagree, trust the code."
)
# The SDK hears the first request too, under this id, to learn the protocol and the client's name.
ANSWERED_ID = "answered before the SDK was loaded"

_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSION = "2026-07-28"  # it has no `initialize`: each request names the version
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "recall", "version": __version__}
_STATELESS_RESULT = {
    "resultType": "complete",
    "cacheScope": "private",
    "ttlMs": 0,
    "_meta": {f"{_META}serverInfo": _SERVER},
}


def instructions_for(folder: Path) -> str:
    return INSTRUCTIONS.format(project=json.dumps(outgoing(folder.name)))


class Client:
    """The other end of standard input and output. Its opening is answered on another thread."""

    def __init__(self, folder: Path) -> None:
        self._input = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        self._output = os.dup(sys.stdout.fileno())
        # Whatever else prints, a library or a child process, must not reach the client.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._about = {
            "capabilities": {"tools": {"listChanged": False}},
            "instructions": instructions_for(folder),
        }
        self._stateless: bool | None = None  # the first request decides
        self._tools: SimpleQueue[list[Json]] = SimpleQueue()
        self._for_sdk: SimpleQueue[bytes | None] = SimpleQueue()
        threading.Thread(target=self._answer_opening, daemon=True).start()
        from recall.mcp.tools import TOOLS  # pydantic, which the first answer need not wait for

        self._tools.put([tool.listing() for tool in TOOLS.values()])

    def lines(self) -> Iterator[bytes]:
        """Yield the lines that the SDK is to read. Each may have to be waited for."""
        yield from iter(self._for_sdk.get, None)
        with suppress(OSError), self._input:
            yield from self._input

    def send(self, line: str) -> None:
        rest = memoryview(line.encode())
        with suppress(OSError):  # the client has gone, and its end of input follows
            while rest:
                rest = rest[os.write(self._output, rest) :]

    def _answer_opening(self) -> None:
        with suppress(OSError):
            while (line := self._input.readline()) and self._take(line):
                pass
        self._for_sdk.put(None)

    def _take(self, line: bytes) -> bool:
        """Answer a line or pass it on. Tell whether the opening goes on."""
        message: Any = None
        with suppress(ValueError, RecursionError):
            message = json.loads(line)
        match message:
            case {"method": "notifications/initialized"} if "id" not in message:
                self._for_sdk.put(line)
                return True
            case {"jsonrpc": "2.0", "id": int() | str() as id, "method": method} if not isinstance(
                id, bool
            ) and (result := self._result(method, message.get("params", {}))):
                self.send(json.dumps({"jsonrpc": "2.0", "id": id, "result": result}) + "\n")
                if self._stateless is None:
                    self._stateless = method != "initialize"
                    self._for_sdk.put(json.dumps(message | {"id": ANSWERED_ID}).encode())
                return "tools" not in result
        self._for_sdk.put(line)
        return False

    def _result(self, method: object, params: object) -> Json | None:
        if not isinstance(params, dict) or not isinstance(meta := params.get("_meta", {}), dict):
            return None
        if method == "initialize":
            version = params.get("protocolVersion")
            plain = _is_client(params.get("capabilities"), params.get("clientInfo"))
            if plain and version in _VERSIONS and self._stateless is None:
                return self._about | {"protocolVersion": version, "serverInfo": _SERVER}
            return None
        if params.keys() - {"_meta"}:
            return None
        if f"{_META}protocolVersion" not in meta:
            listing = method == "tools/list" and self._stateless is False
            return {"tools": self._tools.get()} if listing else None
        plain = _is_client(meta.get(f"{_META}clientCapabilities"), meta.get(f"{_META}clientInfo"))
        known = meta[f"{_META}protocolVersion"] == _STATELESS_VERSION
        if plain and known and self._stateless is not False:
            if method == "server/discover":
                return _STATELESS_RESULT | self._about | {"supportedVersions": [_STATELESS_VERSION]}
            if method == "tools/list":
                return _STATELESS_RESULT | {"tools": self._tools.get()}
        return None


def _is_client(capabilities: object, info: object) -> bool:
    match capabilities, info:
        case dict(), {"name": str(), "version": str()}:
            return True
    return False

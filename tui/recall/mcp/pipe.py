"""Standard input and output for the SDK's stdio transport.

Its own streams cost three thread switches a call, cancel the calls in progress when the input
ends, and keep the process alive after Ctrl+C. These do none of that.
"""

import asyncio
import json
import threading
from collections.abc import AsyncIterator
from contextlib import suppress

from recall.mcp.handshake import ANSWERED_ID, Client
from recall.model.text import storable

_LAST_REPLIES_SECONDS = 30


class Pipe:
    """Lines in by iteration, lines out by `write` and `flush`. Make it inside the event loop."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._loop = asyncio.get_running_loop()
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._unanswered = 0
        self._answered = asyncio.Event()
        threading.Thread(target=self._read, daemon=True).start()

    async def __aiter__(self) -> AsyncIterator[str]:
        while (line := await self._lines.get()) is not None:
            if line.strip():
                yield self._count_and_mend(line.decode("utf-8-sig", "replace"))
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_REPLIES_SECONDS):
                while self._unanswered > 0:
                    self._answered.clear()
                    await self._answered.wait()

    async def write(self, line: str) -> None:
        # Blocking is safe: the thread keeps reading, so a client is never stuck in its own write.
        if ANSWERED_ID not in line or json.loads(line).get("id") != ANSWERED_ID:
            self._client.send(line)
        self._unanswered -= 1

    async def flush(self) -> None:
        self._answered.set()

    def _read(self) -> None:
        with suppress(RuntimeError):  # the loop has been closed
            for line in self._client.lines():
                self._loop.call_soon_threadsafe(self._lines.put_nowait, line)
            self._loop.call_soon_threadsafe(self._lines.put_nowait, None)

    def _count_and_mend(self, line: str) -> str:
        """Count the replies owed, and mend half a surrogate pair, which the SDK rejects."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return line
        match message:
            case {"method": "notifications/cancelled"}:
                self._unanswered = max(self._unanswered - 1, 0)
            case {"id": int() | str(), "method": _}:
                self._unanswered = max(self._unanswered, 0) + 1
        if "\\ud" in line or "\\uD" in line:
            return storable(json.dumps(message, ensure_ascii=False))
        return line

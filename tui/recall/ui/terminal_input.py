"""Turning a terminal's bytes into typed text and whole pastes, whatever those bytes are."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
# Nobody types this much at once. It is a paste that the terminal did not mark, and as keys it
# would run commands for minutes.
_BURST = re.compile(r"[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]{1000}")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_PAUSE_SECONDS = 0.1
_LOST_END_SECONDS = 3.0


class Piece(NamedTuple):
    text: str
    is_paste: bool = False


class InputSplitter:
    """Call `feed` with what arrives, and `pause` when nothing has for `patience` seconds."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""  # what may be the first half of a mark
        self._paste: list[str] | None = None
        self._is_marked = False

    @property
    def patience(self) -> float:
        return _LOST_END_SECONDS if self._paste is not None and self._is_marked else _PAUSE_SECONDS

    def feed(self, data: bytes) -> Iterator[Piece]:
        text, self._held = self._held + self._decoder.decode(data), ""
        while text:
            if self._paste is None:
                keys, mark, text = text.partition(_PASTE_START)
                if burst := _BURST.search(keys):
                    yield Piece(keys[: burst.start()])
                    self._paste, self._is_marked = [], False
                    text = keys[burst.start() :] + mark + text
                elif mark:
                    yield Piece(keys)
                    self._paste, self._is_marked = [], True
                else:
                    yield Piece(self._without_half_of(_PASTE_START, keys))
            elif self._is_marked:
                pasted, mark, text = text.partition(_PASTE_END)
                self._paste.append(pasted if mark else self._without_half_of(_PASTE_END, pasted))
                if mark:
                    yield self._finish_paste()
            else:
                end = key.start() if (key := _CONTROL.search(text)) else len(text)
                self._paste.append(text[:end])
                if text := text[end:]:
                    yield self._finish_paste()

    def pause(self) -> Iterator[Piece]:
        held, self._held = self._held, ""
        if self._paste is not None:
            yield self._finish_paste()
        else:
            yield Piece(held)

    def _without_half_of(self, mark: str, text: str) -> str:
        size = next((n for n in range(len(mark), 0, -1) if text.endswith(mark[:n])), 0)
        self._held = mark[:size]
        return text[: len(text) - size]

    def _finish_paste(self) -> Piece:
        text, self._paste = "".join(self._paste or ()), None
        return Piece(text, is_paste=True)

"""Reading a file of JSON lines from where the last reading stopped."""

import codecs
import os
import zlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from msgspec.json import decode as decode_json

from recall.system.streamed_files import CHUNK, Gaps, read_records, read_text
from recall.text.decoding import decode

_BUFFER = 1 << 20
_LONGEST_LINE = 4 << 20  # a longer one is streamed, and its long strings are clipped
_CHECKED_BYTES = 4_096


class Position(NamedTuple):
    """The start of a line: its offset in bytes, and the number of lines before it."""

    offset: int = 0
    line: int = 0


def checksum_before(path: Path, offset: int) -> int:
    """Hash a file's first bytes and those before an offset, to tell later if it was rewritten."""
    with path.open("rb") as file:
        head = file.read(min(offset, _CHECKED_BYTES))
        file.seek(max(offset - _CHECKED_BYTES, 0))
        return zlib.crc32(file.read(min(offset, _CHECKED_BYTES)), zlib.crc32(head))


def read_from(
    path: Path,
    start: Position,
    gaps: Gaps,
    skips: Callable[[bytes], object],
    long_lists: Collection[tuple[str, ...]],
) -> Iterator[tuple[Position, dict[str, Any]]]:
    """Yield each JSON object from `start` on, with its position. `skips` passes over lines.

    A file that is not plain JSON lines, such as a compressed one, has no position but its start.
    """
    with path.open("rb", buffering=_BUFFER) as file:
        if path.suffix == ".jsonl" and file.read(2) in (b'{"', b"{"):
            file.seek(start.offset)
            yield from _lines(file, start, gaps, skips, long_lists)
            return
    for record in read_records(read_text(path, gaps), gaps, long_lists):
        yield Position(), record


def _lines(
    file: BinaryIO,
    start: Position,
    gaps: Gaps,
    skips: Callable[[bytes], object],
    long_lists: Collection[tuple[str, ...]],
) -> Iterator[tuple[Position, dict[str, Any]]]:
    offset, number = start
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE or not skips(line):
            try:
                record = decode_json(line)
            except (ValueError, RecursionError):
                record = None
            if type(record) is dict:
                yield Position(offset, number), record
            else:
                own = Gaps()
                for record in read_records(_rest_of(line, file), own, long_lists):
                    yield Position(offset, number), record
                # The last line is not broken while the agent is still writing it.
                if own.broken_lines and (
                    line.endswith(b"\n") or file.tell() < os.fstat(file.fileno()).st_size
                ):
                    gaps.broken_lines += 1
                    gaps.first_broken_line = gaps.first_broken_line or number + 1
                offset = file.tell() - len(line)
        offset, number = offset + len(line), number + 1


def _rest_of(line: bytes, file: BinaryIO) -> Iterator[str]:
    """Yield a line's text in pieces, reading on if only its start has been read."""
    if len(line) < _LONGEST_LINE:
        yield decode(line)
        return
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    yield from (decoder.decode(line[at : at + CHUNK]) for at in range(0, len(line), CHUNK))
    while line and not line.endswith(b"\n"):
        line = file.readline(CHUNK)
        yield decoder.decode(line)

"""Reading and writing a marked block in a person's file. The bytes around it never change."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

from recall.model.errors import RecallError
from recall.model.gates import outgoing
from recall.system.files import write_atomically
from recall.text.decoding import decode, detect_encoding
from recall.text.marked_blocks import (
    BYTE_ORDER_MARKS,
    NEWLINE,
    MarkedBlock,
    find_blocks,
    with_markers,
)


class DamagedBlock(RecallError):
    """A file's markers or encoding are broken, so the file was left as it is."""


def read_block(path: Path, name: str) -> str | None:
    """Return the block's text, or None if the file or the block is missing."""
    text, codec = _decode_losslessly(path, _read_bytes(path))
    block = _find_block(path, text, name)
    if block is None:
        return None
    body = text[block.body].encode(codec if codec == "latin-1" else "utf-8", "replace")
    return decode(body).strip("\n")


def write_block(path: Path, name: str, body: str) -> bool:
    """Replace the block, or append it to the file. Return whether the file changed."""
    before, body = _read_bytes(path), outgoing(body)
    after = _with_block(path, before, name, body)
    if after != before:
        # The encoding of UTF-16 without a byte order mark is a guess, which must still hold.
        if _with_block(path, after, name, body) != after:
            raise DamagedBlock(f"{path} is in an unclear encoding: save it as UTF-8.")
        write_atomically(path, after)
    return after != before


def block_reads(path: Path, name: str, body: str) -> bool:
    """Tell whether the block already has this body, so that writing would change nothing."""
    before = _read_bytes(path)
    return _with_block(path, before, name, body) == before


def remove_block(path: Path, name: str) -> None:
    """Remove the block, and the file too if nothing else is in it."""
    text, codec = _decode_losslessly(path, _read_bytes(path))
    if block := _find_block(path, text, name):
        head, tail = text[: block.start], text[block.end :]
        if not tail.strip():  # the empty line before a block at the end was ours too
            head, tail = re.sub(r"(\r\n|\r|\n)\1\Z", r"\1", head), ""
        if (rest := head + tail).strip() or path.is_symlink():
            write_atomically(path, rest.encode(codec, "surrogatepass"))
        else:
            path.unlink()


def _with_block(path: Path, data: bytes, name: str, body: str) -> bytes:
    text, codec = _decode_losslessly(path, data)
    block = _find_block(path, text, name)
    newline = found[0] if (found := NEWLINE.search(text)) else "\n"
    if block:
        head, tail = text[: block.start], text[block.end :]
    else:
        head, tail = text + _separator(text, newline), newline
    ours = with_markers(name, body).replace("\n", newline)
    if codec == "latin-1":
        ours = _encode_to_match(head + tail, ours)
    return (head + ours + tail).encode(codec, "surrogatepass")


def _read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def _decode_losslessly(path: Path, data: bytes) -> tuple[str, str]:
    """Return text that encodes back to exactly `data`, and the codec that does so."""
    is_wide = data.count(0) * 8 > len(data)  # more than a stray zero byte
    if not (is_wide or data.startswith((codecs.BOM_LE, codecs.BOM_BE))):
        return data.decode("latin-1"), "latin-1"  # our ASCII markers fit in, whatever it is
    codec = detect_encoding(data)
    if codec in ("utf-16", "utf-32"):
        codec += "-le" if data.startswith(codecs.BOM_LE) else "-be"
    if codec.startswith(("utf-16", "utf-32")):
        with suppress(UnicodeDecodeError):
            return data.decode(codec), codec
    raise DamagedBlock(f"{path} is not valid UTF-16 or plain text: save it again.")


def _encode_to_match(theirs: str, ours: str) -> str:
    """Encode our text as UTF-8 in a UTF-8 file, else as ASCII, which suits any code page.

    Both texts and the result hold one character for each byte.
    """
    try:
        theirs.encode("latin-1").decode("utf-8")
    except UnicodeDecodeError:
        return ours.encode("ascii", "xmlcharrefreplace").decode("ascii")
    return ours.encode("utf-8", "replace").decode("latin-1")


def _separator(text: str, newline: str) -> str:
    """Return the line breaks that leave one empty line between a text and a new block."""
    if text in ("", *BYTE_ORDER_MARKS) or text.endswith(newline * 2):
        return ""
    return newline if text.endswith(newline) else newline * 2


def _find_block(path: Path, text: str, name: str) -> MarkedBlock | None:
    blocks, flaws = find_blocks(text)
    named = [block for block in blocks if block.name == name]
    if len(named) > 1:
        flaws.append(f"it has two '{name}' blocks: delete one.")
    if flaws:
        raise DamagedBlock(f"{path} was left alone because {flaws[0]}")
    return named[0] if named else None

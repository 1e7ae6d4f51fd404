"""Turning the bytes of a user's file into text. No other module guesses at an encoding."""

import codecs
import re
from contextlib import suppress

_UTF_8 = "utf-8-sig"  # reads it with or without a byte order mark
_CANDIDATES = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# Up to the end of the first line that is not ASCII, so that a damaged byte further on spoils only
# itself. Data with zero bytes is taken whole, since a cut could split a UTF-16 character.
_SAMPLE = re.compile(rb"[^\0]*+\0.*|[\0-\x7f]*+[^\n]{0,200}[\x80-\xff]*+\n?", re.DOTALL)


def detect_encoding(data: bytes) -> str:
    """Name the codec of a file, given all of it or its start."""
    from charset_normalizer import from_bytes  # slow to load

    sample = _SAMPLE.match(data)
    # Notes are full of code and symbols: allow more "mess" than in prose, and guess no language.
    matches = from_bytes(
        sample[0] if sample else data,
        steps=1,
        chunk_size=64,
        threshold=3.0,
        language_threshold=1.1,
        cp_isolation=_CANDIDATES,
        preemptive_behaviour=False,
    )
    # Of those that fit, the commonest wins: the library's own order takes `café` for Chinese.
    fitting = [match.encoding for match in matches]
    best = min(fitting, key=lambda name: (name != "utf_8", name != "cp1252"), default="utf_8")
    return _UTF_8 if best == "utf_8" else codecs.lookup(best).name


def decode(data: bytes) -> str:
    """Decode a file's bytes, with `\\n` for every kind of line ending."""
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):  # valid UTF-8 is what detection would choose anyway
            return _with_newlines(data.decode(_UTF_8))
    return _with_newlines(data.decode(detect_encoding(data), "replace"))


def decode_as_agents_do(data: bytes) -> str:
    """Decode what a coding agent reads or sends, which it takes for UTF-8 whatever it is."""
    return _with_newlines(data.decode(_UTF_8, "replace"))


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def encode_like(original: bytes, text: str) -> bytes:
    """Encode a file's new text with the encoding, byte order mark and line ending that it had.

    Text that does not fit a legacy code page is written as UTF-8, so that nothing is lost.
    """
    codec = detect_encoding(original)
    if "\r\n" in original.decode(codec, "replace"):
        text = text.replace("\n", "\r\n")
    if codec == _UTF_8 and not original.startswith(codecs.BOM_UTF8):
        codec = "utf-8"
    elif codec in ("utf-16", "utf-32") and not original.startswith(codecs.BOM_LE):
        codec, text = f"{codec}-be", f"\ufeff{text}"
    try:
        return text.encode(codec)
    except UnicodeEncodeError:
        return text.encode("utf-8", "replace")

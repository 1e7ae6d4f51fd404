"""Turning the bytes of a user's file into text. No other module guesses at an encoding."""

import codecs
import re

_UTF_8 = "utf-8-sig"  # reads it with or without a byte order mark
_CODE_PAGES = ("cp1252", "cp1251", "gb18030", "big5hkscs", "cp932", "cp949")
_UNICODE = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Notes are mostly English and code, which would outvote the few lines that show their script.
_TELLING_LINE = re.compile(rb"(?m)^.*?[\x80-\xff]{2}.*\n?")


def detect_encoding(data: bytes) -> str:
    """Name the codec of a file, given all of it or its start."""
    text, is_wide = data.decode("utf-8", "replace"), data.count(0) > 1  # one may be a stray
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    # Mostly valid is enough. The library would rule UTF-8 out at the first damaged byte.
    if not is_wide and 2 * text.count("\ufffd") <= beyond_ascii:
        return _UTF_8
    from chardet import detect  # slow to load

    found = detect(
        data if is_wide else b"".join(_TELLING_LINE.findall(data)),
        include_encodings=(*_UNICODE, *_CODE_PAGES),
        empty_input_encoding="cp1252",
        compat_names=False,
    )["encoding"]
    return _UTF_8 if found in (None, "utf-8") else codecs.lookup(str(found)).name


def decode(data: bytes) -> str:
    """Decode a file's bytes, with `\\n` for every kind of line ending."""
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

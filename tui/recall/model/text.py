"""Making stored text safe to keep, to show and to count."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_TOKEN_PIECES = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[0-9]{1,2}|\n|[^ ]")


def storable(text: str) -> str:
    """Replace what UTF-8 or SQLite's text functions cannot hold: lone surrogates and NUL."""
    return text if text.isascii() and "\x00" not in text else _UNSTORABLE.sub("\ufffd", text)


def _visible_symbol(control: re.Match[str]) -> str:
    code = ord(control[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def escape_controls(text: str) -> str:
    """Make control characters visible, so they cannot steer a terminal. Tabs and `\\n` stay."""
    return _CONTROLS.sub(_visible_symbol, text.replace("\r\n", "\n"))


def without_terminal_codes(text: str) -> str:
    """Drop the colour and cursor codes of a program's output, which could also hide a secret."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text) if "\x1b" in text else text


def one_line(text: str) -> str:
    """Join text into a single line, with its control characters escaped."""
    return escape_controls(" ".join(text.split()))


def shorten(text: str, limit: int) -> str:
    """Cut text to `limit` characters with an ellipsis, at the end of a word if one is near."""
    if len(text) <= limit:
        return text
    head = text[: max(limit - 1, 0)]
    word_end = head.rfind(" ")
    return (head[:word_end] if word_end > limit * 0.7 else head).rstrip() + "…"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun: `1 entry`, `1,200 entries`."""
    if number == 1:
        return f"1 {noun}"
    if plural is None:
        plural = noun[:-1] + "ies" if re.search("[^aeiou]y$", noun) else noun + "s"
    return f"{number:,} {plural}"


def estimate_tokens(text: str) -> int:
    """Estimate tokens, on the high side. A text never counts for more than its parts' sum."""
    # Outside ASCII a character costs up to a token for every two of its UTF-8 bytes.
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    by_pieces = len(_TOKEN_PIECES.findall(text)) + (extra_bytes + 2) // 3
    return max(by_pieces, (len(text) + 3) // 4)  # never below four characters a token

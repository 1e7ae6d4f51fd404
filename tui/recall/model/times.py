"""Times are stored as UTC text, `YYYY-MM-DD HH:MM:SS`, and shown in local time."""

import re
from datetime import UTC, datetime, timedelta

from recall.model.errors import InvalidInput

STALE_DAYS = 30
_SPAN = re.compile(r"(\d{1,5})\s*(h|d|w|m|y)", re.IGNORECASE | re.ASCII)
_SPAN_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24, "y": 365 * 24}
_AGE_UNITS = (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("min", 60))


def to_stamp(moment: datetime) -> str:
    """Convert a moment to the stored form. One without a zone is taken as local time."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "seconds")


def from_seconds(seconds: float) -> str:
    """Convert a file's time, in seconds since 1970, to the stored form."""
    return to_stamp(datetime.fromtimestamp(seconds, UTC))


def now() -> str:
    return to_stamp(datetime.now(UTC))


def days_ago(days: float) -> str:
    return to_stamp(datetime.now(UTC) - timedelta(days=days))


def from_stamp(stamp: str | None) -> datetime | None:
    """Parse a stored time. Return None where another writer left something else."""
    try:
        moment = datetime.fromisoformat(stamp or "")
    except (TypeError, ValueError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def local(stamp: str | None, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """Format a stored time in local time. One that cannot be parsed is returned as it is."""
    moment = from_stamp(stamp)
    try:
        return moment.astimezone().strftime(pattern) if moment else stamp or ""
    except (OverflowError, OSError, ValueError):
        return stamp or ""


def age(stamp: str | None) -> str:
    """Say how long ago, in the fewest characters: `now`, `5 min`, `2 d`, `3 mo`."""
    moment = from_stamp(stamp)
    if moment is None:
        return "?"
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return next(
        (f"{int(seconds // size)} {unit}" for unit, size in _AGE_UNITS if seconds >= size), "now"
    )


def parse_since(text: str) -> str:
    """Convert `12h`, `7d`, `2w`, `3m`, `1y`, `today`, `yesterday` or a date to a stored time."""
    text = text.strip()
    try:
        if span := _SPAN.fullmatch(text):
            return days_ago(int(span[1]) * _SPAN_HOURS[span[2].lower()] / 24)
        if text.lower() in ("today", "yesterday"):
            midnight = datetime.now().replace(hour=0, minute=0, second=0)
            return to_stamp(midnight - timedelta(days=text.lower() == "yesterday"))
        return to_stamp(datetime.fromisoformat(text))
    except (OverflowError, OSError, ValueError):
        raise InvalidInput(
            f"'{text}' is not a time: use a span such as 7d or a date such as 2026-03-01."
        ) from None

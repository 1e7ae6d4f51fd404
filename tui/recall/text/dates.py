"""Parsing dates as programs write them and as people spell them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo

from recall.model.errors import InvalidInput
from recall.model.times import to_stamp

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])\s?(\d\d?)\2\s?(\d{4}|\d\d)(?!\d)")
_MONTHS = "JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC"
_YEAR_FIRST_OR_MONTH_NAME = re.compile(rf"^\d{{4}}-|^\d{{8}}\b|\b(?:{_MONTHS})")
# Spellings that dateutil does not know, or misreads.
_RESPELLINGS = (
    (r"^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,?\s+", ""),  # Tues.
    (rf"\b({_MONTHS})[A-Z]*\.?", r"\1"),  # Januar, Sept.
    (r"^(\d\d?)\. (?=[A-Z])", r"\1 "),  # 4. March
    (r"^(\d{4})\s?[-/.年]\s?(\d\d?)\s?[-/.月]\s?(\d\d?)日?", r"\1-\2-\3"),  # 2026. 3. 4
    (r"([AP])\.?M\.?", r"\1M"),  # p.m.
    (r"(?:UTC|GMT)(?=[+-])", ""),  # it takes GMT+1 for an hour west, as POSIX does
)
# It starts with a digit and not with the look-behind, so that `re` can skip ahead to one.
_ISO_IN_TEXT = re.compile(r"\d(?<!\d\d)\d{3}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d)?(?:\.\d+)?Z?)?(?!\d)")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


class AmbiguousDate(InvalidInput):
    """The day and the month could be swapped."""


def parse_date(value: object, *, day_first: bool | None = None, zone: tzinfo | None = None) -> str:
    """Convert a date to the stored form. One without a zone is in `zone`, else in local time.

    A date such as 01/02/2026 raises AmbiguousDate unless `day_first` settles it.
    """
    with suppress(ValueError, ArithmeticError, OSError):
        moment = _parse(" ".join(str(value).split())[:80], day_first)
        if 1900 <= moment.year <= 2999:
            return to_stamp(moment if moment.tzinfo else moment.replace(tzinfo=zone))
    raise InvalidInput("is not a date: write it as 2026-03-01")


def machine_date(value: object) -> str:
    """Convert a time that a program wrote, in UTC unless it says otherwise. Empty if invalid."""
    try:
        return parse_date(value, zone=UTC) if value else ""
    except InvalidInput:
        return ""


def newest_date(text: str) -> str | None:
    """Find the latest valid ISO date inside a text."""
    for found in sorted(_ISO_IN_TEXT.findall(text), reverse=True):
        with suppress(InvalidInput):
            return parse_date(found)
    return None


def shows_day_first(text: str) -> bool | None:
    """Tell the order of day and month if the date gives it away, as 25/12/2026 does."""
    date = _YEAR_LAST.match(text.strip())
    if date is None or max(int(date[1]), int(date[3])) <= 12:
        return None
    return int(date[1]) > 12


def _parse(text: str, day_first: bool | None) -> datetime:
    if _NUMBER.fullmatch(text) and len(text) != len("20260301"):
        return _from_number(float(text.replace(",", ".")))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_spelled(text.upper(), day_first)


def _from_number(number: float) -> datetime:
    """Read a spreadsheet's day number, or Unix time in seconds or milliseconds."""
    if 20_000 <= number < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < 1e8:
        raise ValueError(number)
    return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)


def _parse_spelled(text: str, day_first: bool | None) -> datetime:
    from dateutil.parser import parse  # slow to load, and the start hook meets only ISO dates

    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    if date := _YEAR_LAST.match(text):
        if (shown := shows_day_first(text)) is not None:
            day_first = shown
        # Dots are written only where the day comes first.
        elif day_first is None and date[2] != "." and int(date[1]) != int(date[3]):
            raise AmbiguousDate(f"'{text}' may have the day or the month first")
        day, month = date.group(3, 1) if day_first is False else date.group(1, 3)
        if date.end() == len(text):  # the usual case, for which dateutil is slow
            return datetime(_full_year(int(date[4])), int(month), int(day))
        text = f"{_full_year(int(date[4]))}-{month}-{day}{text[date.end() :]}"
    elif not _YEAR_FIRST_OR_MONTH_NAME.search(text):
        raise ValueError(text)
    # dateutil fills in what is missing, so two defaults agree only on a whole date.
    one, other = (
        parse(text, default=default, tzinfos=_utc_offset)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if one != other:
        raise ValueError(text)
    return one if str(one.year) in text else one.replace(year=_full_year(one.year % 100))


def _full_year(year: int) -> int:
    """Place a two-digit year in 1970 to 2069. dateutil would go up to 50 years ahead of today."""
    return year if year > 99 else year + (2000 if year < 70 else 1900)


def _utc_offset(name: str | None, seconds: int | None) -> int | None:
    """Refuse a zone that is given by name only: IST, for one, stands for three."""
    if name and seconds is None:
        raise ValueError(name)
    return seconds

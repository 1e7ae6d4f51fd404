"""Reading a period such as "last week" out of a question about past conversations."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from recall.model.times import to_stamp
from recall.text.terms import keywords, stem

_DAYS = {"day": 1, "week": 7, "month": 30}
_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "a few": 3}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_NUMBER = rf"\d{{1,3}}|{'|'.join(_NUMBERS)}"
_PERIOD = re.compile(
    r"\b(?:(?P<day>today|this morning|yesterday|last night)"
    rf"|(?:on|last) (?P<weekday>{'|'.join(_WEEKDAYS)})"
    rf"|in (?P<month>{'|'.join(MONTHS)})(?: (?P<year>20\d\d))?"
    r"|(?P<which>this|last) (?P<unit>week|month)"
    rf"|(?:the )?(?:last|past) (?:(?P<many>{_NUMBER}|few) )?(?P<units>day|week|month)s?"
    rf"|(?P<back>{_NUMBER}) (?P<step>day|week|month)s? ago)\b",
    re.IGNORECASE | re.ASCII,
)
# They say that something was talked about, and not what.
_TALK = "discuss talk say speak ask tell work decide do happen conversation chat session"


class Period(NamedTuple):
    """Stored times, and the question without the period. `rest` is empty if it has no subject."""

    since: str
    before: str
    rest: str


def named_period(question: str, now: datetime) -> Period | None:
    """Find the period that a question names, counted back from the local time `now`."""
    found = _PERIOD.search(question)
    if found is None:
        return None
    start, end = _bounds(found, now.replace(hour=0, minute=0, second=0, microsecond=0))
    rest = question[: found.start()] + question[found.end() :]
    talk = set(map(stem, _TALK.split()))
    has_subject = not talk.issuperset(map(stem, keywords(rest)))
    return Period(to_stamp(start), to_stamp(end), rest if has_subject else "")


def _bounds(found: re.Match[str], today: datetime) -> tuple[datetime, datetime]:
    parts = {name: text.lower() for name, text in found.groupdict().items() if text}
    day = timedelta(days=1)
    match parts:
        case {"day": name}:
            start = today - day * (name in ("yesterday", "last night"))
            return start, start + day
        case {"weekday": name}:
            start = today - day * ((today.weekday() - _WEEKDAYS.index(name)) % 7 or 7)
            return start, start + day
        case {"month": name}:
            month = MONTHS.index(name) + 1
            year = int(parts.get("year", today.year - (month > today.month)))
            start = today.replace(year, month, 1)
            return start, _start_of("month", start + day * 31)
        case {"which": which, "unit": unit}:
            start = _start_of(unit, today)
            # People mean the calendar's last week, or the last seven days, so take both.
            return _start_of(unit, start - day) if which == "last" else start, today + day
        case {"units": unit}:
            return today - day * _DAYS[unit] * _number(parts.get("many", "1")), today + day
    unit = day * _DAYS[parts["step"]]
    middle = today - unit * _number(parts["back"])
    return middle - unit / 2, middle + day + unit / 2


def _start_of(unit: str, day: datetime) -> datetime:
    return day - timedelta(days=day.weekday() if unit == "week" else day.day - 1)


def _number(word: str) -> int:
    return int(word) if word.isdigit() else _NUMBERS.get(word, 3)

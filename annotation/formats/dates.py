"""Dates as people and their spreadsheets spell them. 03/04/2026 is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

DATE_ORDERS = ("day-first", "month-first")

_NUMERIC = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)[,T]?(.*)")
_NUMBER = re.compile(r"\d{5}([.,]\d+)?|\d{9,10}([.,]\d+)?|\d{12,13}")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_DEFAULTS = [datetime.fromisoformat(day) for day in ("2000-01-01", "2004-03-02")]


class AmbiguousDate(ValueError):
    pass


def moment_in(text: str, order: str = "") -> datetime:
    """The moment in UTC, which a time without a zone is taken to be, or a ValueError."""
    text = " ".join(text.upper().split())
    try:
        moment = _moment(text, order)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except AmbiguousDate:
        raise
    except (ValueError, ArithmeticError, OSError):
        raise ValueError("should be a date and time, such as 2026-03-01T09:30:00+01:00") from None


def iso_time(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat() + "Z"


def has_an_order(text: object) -> bool:
    """Whether this is a date whose day and month are numbers before the year."""
    return isinstance(text, str) and bool(_NUMERIC.match(text.strip()))


def proven_order(texts: Iterable[object]) -> str:
    """The one order without which some of these would not be dates, if there is one."""
    orders = set()
    for text in texts:
        if isinstance(text, str) and (match := _NUMERIC.match(text.strip())):
            orders.add(_order_of(match))
    orders.discard("")
    return orders.pop() if len(orders) == 1 else ""


def _order_of(match: re.Match[str]) -> str:
    if int(match[3]) > 12:
        return "month-first"
    # Nobody who separates with dots puts the month first.
    return "day-first" if int(match[1]) > 12 or match[2] == "." else ""


def _moment(text: str, order: str) -> datetime:
    if _NUMBER.fullmatch(text):  # Days in a spreadsheet, or Unix seconds or milliseconds.
        number = float(text.replace(",", "."))
        if number < 1e5:
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    if match := _NUMERIC.match(text):
        day, month, year = int(match[1]), int(match[3]), int(match[4])
        order = order or _order_of(match)
        if not order and day != month:
            raise AmbiguousDate(
                "should have the year first, since its day and month could be swapped"
            )
        if order == "month-first":
            day, month = month, day
        year += 0 if year > 99 else 2000 if year < 69 else 1900
        text = f"{year:04}-{month:02}-{day:02} {match[5].strip()}".strip()
        date(year, month, day)  # Or the lenient parser would swap them back.
    text = re.sub(r" ?(?:GMT|UTC)(?=[-+]\d)", "", text)  # The parser reads GMT+1 as an hour behind.
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    from dateutil import parser

    # What the text leaves out comes from the default, so two defaults show a partial date.
    one, other = (
        parser.parse(text[:100], default=default, tzinfos=_offset) for default in _DEFAULTS
    )
    if one != other:
        raise ValueError
    return one


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:  # CST and IST each name several zones.
        raise ValueError
    return seconds

"""CSV that a spreadsheet shows as it is: no text runs as a formula, and no letter is garbled."""

import csv
import io
import re
from collections.abc import Iterable

MARK = "\ufeff"  # Unless a file begins with it, Excel garbles all but ASCII.
# Some spreadsheets skip leading white space, and some take full-width signs for the plain ones.
_SPACES, _SIGNS = " \t\n\r\f\v\u00a0\u3000\ufeff", "=+-@＝＋－＠"
FIRST_CHARACTERS = _SPACES + _SIGNS

_FORMULA = re.compile(f"[\t\r]|[{_SPACES}]*[{re.escape(_SIGNS)}]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?")


def as_inert(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run. A negative number stays a number."""
    is_live = _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text)
    return f"'{text}" if is_live else text


def as_csv(rows: Iterable[Iterable[object]], *, line_end: str = "\r\n") -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end).writerows(
        [as_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()

"""Keeping text from running as a formula when a spreadsheet opens it."""

import re

# Some spreadsheets skip leading white space, and some take full-width signs for the plain ones.
_SPACES, _SIGNS = " \t\n\r\f\v\u00a0\u3000\ufeff", "=+-@＝＋－＠"
FIRST_CHARACTERS = _SPACES + _SIGNS

_FORMULA = re.compile(f"[\t\r]|[{_SPACES}]*[{re.escape(_SIGNS)}]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?")


def as_inert(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run. A negative number stays a number."""
    is_live = _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text)
    return f"'{text}" if is_live else text

"""Keeping text from running as a formula when a spreadsheet opens it."""

import re

# Python's `re` and Arrow's RE2 read these alike. Some spreadsheets skip leading white space, and
# some take the full-width signs for the plain ones.
FORMULA = "^(?:[\t\r]|[\\s\u00a0\u3000\ufeff]*[=+\\-@＝＋－＠])"
NEGATIVE_NUMBER = r"^-[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?$"


def as_inert(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run. A negative number stays a number."""
    is_live = re.match(FORMULA, text) and not re.fullmatch(NEGATIVE_NUMBER, text)
    return f"'{text}" if is_live else text

"""Numbers and lists as they come in an address, a hidden field or an option."""

MAX_DIGITS = 14  # Every database can compare an id with a number this long.


def whole_number(text: str | None, default: int = 0) -> int:
    return int(text) if text and text.isdecimal() and len(text) <= MAX_DIGITS else default


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]

"""JSON that both databases can hold, and that nothing later trips over."""

from typing import Any

import orjson

from dialjury.errors import InputError


def storable_json(value: object) -> bytes:
    try:
        text = orjson.dumps(value)
    except orjson.JSONEncodeError as error:
        cause = str(error)
        if "Recursion" in cause:
            cause = "it is nested over 250 deep"
        elif "surrogates" in cause:
            cause = "it holds half of a Unicode character"
        raise InputError(f"a value cannot be stored: {cause}.") from None
    # PostgreSQL cannot store NUL, and a corpus must be able to move there.
    if b"\\u0000" in text and b"\\u0000" in text.replace(b"\\\\", b""):
        raise InputError("the text holds a NUL character (\\u0000). Remove it.")
    return text


def storable(value: Any, place: str) -> Any:
    """The value itself, or an InputError that begins with its place."""
    try:
        storable_json(value)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return value


def json_in(text: str) -> Any:
    """The JSON inside a cell or an element. ValueError if it is none, or is not storable."""
    value = orjson.loads(text)
    try:
        storable_json(value)
    except InputError as error:
        raise ValueError(str(error).removesuffix(".")) from None
    return value

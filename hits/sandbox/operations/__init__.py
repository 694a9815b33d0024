"""The requester API's operations. Their parameters keep the API's own names."""

from typing import Any

from pydantic import ValidationError

from hits.sandbox import market
from hits.sandbox.errors import ApiError, ParameterError
from hits.sandbox.operations import assignments, hits, qualifications  # noqa: F401 (they register)
from hits.sandbox.operations.protocol import OPERATIONS, Reply


def call(name: str, parameters: dict[str, Any]) -> Reply:
    if name not in OPERATIONS:
        raise ApiError("UnknownOperationException", f"The sandbox has no operation {name}.")
    market.catch_up()
    try:
        if name.startswith(("Get", "List")):
            return OPERATIONS[name](**parameters) or {}
        with market.changing():
            return OPERATIONS[name](**parameters) or {}
    except ValidationError as error:
        first = error.errors()[0]
        is_unknown = first["type"] == "unexpected_keyword_argument"
        problem = "The sandbox does not support this" if is_unknown else first["msg"]
        raise ParameterError(".".join(map(str, first["loc"])), problem) from error

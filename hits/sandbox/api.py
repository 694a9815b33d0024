"""The requester API's endpoint: AWS's JSON 1.1 protocol around the operations."""

import time
import uuid
from datetime import datetime
from decimal import Decimal
from typing import Any

import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from hits.sandbox import market
from hits.sandbox.errors import ApiError, RequestError
from hits.sandbox.signature import check_signature

TARGET_PREFIX = "MTurkRequesterServiceV20170117."


@csrf_exempt
@require_POST
def endpoint(request: HttpRequest) -> HttpResponse:
    """Open to whoever signs with the sandbox's secret key."""
    try:
        check_signature(request)
        _throttle()
        # Building the validators takes a moment, which a site that never gets here is spared.
        from hits.sandbox.operations import call

        name = request.headers.get("X-Amz-Target", "").removeprefix(TARGET_PREFIX)
        return _reply(call(name, _parameters(request)))
    except RequestError as error:
        message = f"{error} ({time.time_ns() // 1_000_000})"
        return _reply({"__type": error.kind, "Message": message, "TurkErrorCode": error.code}, 400)
    except ApiError as error:
        return _reply({"__type": error.kind, "Message": str(error)}, 400)


def _throttle() -> None:
    if not settings.SANDBOX_CALLS_PER_SECOND:
        return
    with market.changing() as account:
        second = int(time.time())
        calls = account.throttle_calls if account.throttle_second == second else 0
        if calls >= settings.SANDBOX_CALLS_PER_SECOND:
            raise ApiError("ThrottlingException", "Rate exceeded")
        account.throttle_second, account.throttle_calls = second, calls + 1
        account.save()


def _parameters(request: HttpRequest) -> dict[str, Any]:
    try:
        parameters = orjson.loads(request.body)
    except orjson.JSONDecodeError as error:
        raise ApiError("SerializationException", f"The body is not JSON: {error}") from error
    if not isinstance(parameters, dict):
        raise ApiError("SerializationException", "The body must be a JSON object.")
    return parameters


def _reply(body: dict[str, Any], status: int = 200) -> HttpResponse:
    return HttpResponse(
        orjson.dumps(body, default=_on_the_wire, option=orjson.OPT_PASSTHROUGH_DATETIME),
        status=status,
        content_type="application/x-amz-json-1.1",
        headers={"x-amzn-RequestId": str(uuid.uuid4())},
    )


def _on_the_wire(value: datetime | Decimal) -> float | str:
    return value.timestamp() if isinstance(value, datetime) else f"{value:.2f}"

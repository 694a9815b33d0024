"""What the operations share: parameter types, paging and request tokens."""

from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Any, TypeVar

from django.db.models import Model, QuerySet
from django.utils import timezone
from pydantic import AfterValidator, ConfigDict, Field, validate_call

from hits.sandbox.documents import NOT_IN_XML
from hits.sandbox.errors import RequestError
from hits.sandbox.models import RequestToken

Reply = dict[str, Any]
Operation = TypeVar("Operation", bound=Callable[..., Reply | None])
Row = TypeVar("Row", bound=Model)

OPERATIONS: dict[str, Callable[..., Reply | None]] = {}
TOKEN_MEMORY = timedelta(hours=24)
PAGE_SIZE = 10


def _without_control_codes(text: str) -> str:
    if NOT_IN_XML.search(text):
        raise ValueError("control codes are refused")
    return text


Text = Annotated[str, AfterValidator(_without_control_codes)]
Id = Annotated[str, Field(pattern="^[A-Z0-9]{1,64}$")]
WorkerCode = Annotated[str, Field(pattern="^A[A-Z0-9]{1,63}$")]
Money = Annotated[str, Field(pattern=r"^[0-9]{1,9}(\.[0-9]{0,2})?$")]
Int32 = Annotated[int, Field(ge=-(2**31), lt=2**31)]
Token = Annotated[Text, Field(min_length=1, max_length=64)] | None
DescriptionText = Annotated[Text, Field(min_length=1, max_length=2000)]
KeywordText = Annotated[Text, Field(max_length=1000)]
PageSize = Annotated[int, Field(ge=1, le=100)]
PageToken = Annotated[str, Field(pattern="^p[0-9]{1,18}$")]


def operation(name: str) -> Callable[[Operation], Operation]:
    """Serve a function under this name, with its parameters checked against its annotations."""

    def register(function: Operation) -> Operation:
        checked = validate_call(config=ConfigDict(strict=True, defer_build=True))(function)
        OPERATIONS[name] = checked
        return checked

    return register


@validate_call(config=ConfigDict(strict=True))
def _page_bounds(
    *, MaxResults: PageSize = PAGE_SIZE, NextToken: PageToken = "p0"
) -> tuple[int, int]:
    return MaxResults, int(NextToken[1:])


def page(
    name: str, rows: QuerySet[Row], describe: Callable[[Row], Reply], paging: dict[str, Any]
) -> Reply:
    """As on MTurk, every page with rows carries a token, and a list ends with an empty page."""
    size, after = _page_bounds(**paging)
    found = list(rows.filter(pk__gt=after).order_by("pk")[:size])
    token = {"NextToken": f"p{found[-1].pk}"} if found else {}
    return {name: [describe(row) for row in found], "NumResults": len(found), **token}


def present(**fields: Any) -> Reply:
    """The API leaves out a field that has no value."""
    return {name: value for name, value in fields.items() if value is not None and value != ""}


def use_token(kind: str, token: str | None, *, new_hit: str = "") -> None:
    """Refuse a token that was used in the last day. A call that fails later does not use it up."""
    if token is None:
        return
    key, now = f"{kind}:{token}", timezone.now()
    earlier = RequestToken.objects.filter(key=key).first()
    if earlier is None or earlier.used_at <= now - TOKEN_MEMORY:
        RequestToken(key, new_hit, now).save(force_insert=earlier is None)
    elif new_hit:
        message = f'The HIT with ID "{earlier.hit_code}" already exists.'
        raise RequestError("HitAlreadyExists", message)
    else:
        message = f'The idempotency token "{token}" has already been processed.'
        raise RequestError("DuplicateCall", message)

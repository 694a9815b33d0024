"""Lists, a page at a time. `next` is the address of the page that follows."""

from typing import Annotated, Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Schema

T = TypeVar("T")
Id = Annotated[int, Field(ge=0, le=2**53)]


class Paging(Schema):
    limit: int = Field(100, ge=1, le=1000, description="The most items on a page.")
    cursor: Id = Field(0, description="Set by `next`.")


class Page(Schema, Generic[T]):
    items: list[T]
    next: str | None = Field(description="The following page's address; null on the last.")


def by_id(request: HttpRequest, rows: QuerySet[Any], paging: Paging) -> dict[str, Any]:
    """Oldest first. A late page costs as little as the first, and new rows shift nothing."""
    found = list(rows.filter(pk__gt=paging.cursor).order_by("pk")[: paging.limit + 1])
    items = found[: paging.limit]
    return page(request, items, items[-1].pk if len(found) > paging.limit else None)


def by_position(request: HttpRequest, rows: Any, paging: Paging) -> dict[str, Any]:
    """For a list, or a query with an order of its own."""
    end = paging.cursor + paging.limit
    found = list(rows[paging.cursor : end + 1])
    return page(request, found[: paging.limit], end if len(found) > paging.limit else None)


def page(request: HttpRequest, items: list[Any], cursor: int | None) -> dict[str, Any]:
    if cursor is None:
        return {"items": items, "next": None}
    query = request.GET.copy()
    query["cursor"] = str(cursor)
    return {"items": items, "next": request.build_absolute_uri(f"?{query.urlencode()}")}

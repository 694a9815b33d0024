"""Where allocation, arrival and the schedule call on quality control."""

from hits.models import Batch


def items_for(batch: Batch, worker_id: int, item_ids: list[int]) -> list[int]:
    """What a worker is shown for a HIT's items."""
    return item_ids


def gate(batch: Batch, worker_id: int, onward: str) -> str | None:
    """Where a worker must go before any lease, if anywhere. That page leads on to `onward`."""
    return None


def review_round(batch: Batch) -> None:
    """The batch's share of a scheduled round."""

"""What a worker has begun, in any batch, and may yet turn into answers."""

from hits import sql
from hits.models import Assignment


def pending_of(worker_id: int) -> list[Assignment]:
    return sql.select(Assignment, "worker_id = %s AND status IN ('accepted', 'saved')", [worker_id])


def items_in(assignments: list[Assignment]) -> set[int]:
    return {item_id for assignment in assignments for item_id in assignment.item_ids}

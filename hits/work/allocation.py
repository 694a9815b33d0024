"""Who may work on what: the one set of rules for every channel.

A place changes hands only by a conditional update, so no HIT gives out more than it has.
"""

from collections.abc import Iterator
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone

from annotation.models import Answer, Worker
from hits import sql
from hits.models import Assignment, Batch, Hit
from hits.quality.hooks import items_for
from hits.work.pending import items_in, pending_of

Status = Assignment.Status
FIRST_PAGE, LATER_PAGES = 3, 200
LAST_ID = 2**63 - 1


def lease_next(batch: Batch, worker_id: int, *, after: int = 0) -> Assignment | None:
    """The worker's lease in this batch: the one they hold, else a new one, else None.

    `after` is the HIT they did last. Starting past it spares a walk over all that they have done.
    """
    pending = pending_of(worker_id)
    if held := _lease_among(pending, batch):
        return held
    if not (batch.is_open and batch.is_ready):
        return None
    # The same worker's other request may have got a lease first, or even the last place.
    return _lease(batch, worker_id, items_in(pending), after) or held_lease(batch, worker_id)


def lease_for_submission(batch: Batch, worker_id: int, remote_id: str) -> Assignment | None:
    """The one assignment of a Prolific submission, or None if nothing is left for its worker.

    Prolific has already let them in, so a pause or a close does not turn them away.
    """
    known = batch.assignments.filter(worker=worker_id, remote_id=remote_id)
    in_hand = items_in(pending_of(worker_id))
    return known.first() or _lease(batch, worker_id, in_hand, 0, remote_id) or known.first()


def is_at_cap(batch: Batch, worker_id: int, *, besides_hit: int = 0) -> bool:
    if not batch.max_per_worker:
        return False
    where = "worker_id = %s AND status NOT IN ('returned', 'expired') AND batch_id + 0 = %s"
    # The + 0 has the database go by worker: a batch has far more assignments.
    had = sql.select(Assignment, where, [worker_id, batch.pk], only="hit")
    return len({a.hit_id for a in had} - {besides_hit}) >= batch.max_per_worker


def held_lease(batch: Batch, worker_id: int) -> Assignment | None:
    return _lease_among(pending_of(worker_id), batch)


def has_work(batch: Batch, worker_id: int | None = None) -> bool:
    """Whether `lease_next` would find a HIT for this worker, or for a newcomer."""
    if not (batch.is_open and batch.is_ready) or (worker_id and is_at_cap(batch, worker_id)):
        return False
    expire_leases(batch)
    if worker_id is None:
        return batch.hits.filter(free_places__gt=0).exists()
    return any(_unseen_hits(batch, worker_id, items_in(pending_of(worker_id)), 0))


@transaction.atomic
def admit(hit: Hit, worker: Worker, *, remote_id: str) -> Assignment | None:
    """The attempt of a worker whom a marketplace sent, or None if they have had these items,
    or as many HITs as one worker may do.
    """
    Worker.objects.select_for_update(no_key=True).only("pk").get(pk=worker.pk)
    if known := hit.assignments.filter(worker=worker, remote_id=remote_id).first():
        return known
    if is_at_cap(hit.batch, worker.pk, besides_hit=hit.pk):
        return None
    # An earlier attempt at this very HIT was returned, or the marketplace would not send them.
    others = [assignment for assignment in pending_of(worker.pk) if assignment.hit_id != hit.pk]
    if not (items_in(others) | _answered(worker.pk, hit.item_ids)).isdisjoint(hit.item_ids):
        return None
    return _assign(hit.batch, hit, worker.pk, remote_id=remote_id)


def take_place(hit_id: int) -> bool:
    take = "UPDATE hits_hit SET free_places = free_places - 1 WHERE id = %s AND free_places > 0"
    return bool(sql.execute(take, [hit_id]))


def free_place(hit_id: int) -> None:
    Hit.objects.filter(pk=hit_id).update(free_places=F("free_places") + 1)


@transaction.atomic
def release(assignment: Assignment, status: Assignment.Status = Status.RETURNED) -> bool:
    """End an unfinished lease and free its place. False if it had already ended."""
    leased = Assignment.objects.filter(pk=assignment.pk, status=Status.ACCEPTED)
    if not leased.update(status=status, has_place=False):
        return False
    if assignment.has_place:
        free_place(assignment.hit_id)
    return True


def expire_leases(batch: Batch) -> int:
    overdue = batch.assignments.filter(status=Status.ACCEPTED, expires_at__lte=timezone.now())
    return sum(release(assignment, Status.EXPIRED) for assignment in overdue)


def _lease(
    batch: Batch, worker_id: int, in_hand: set[int], after: int, remote_id: str = ""
) -> Assignment | None:
    # Prolific counts a participant's submissions itself.
    if not remote_id and is_at_cap(batch, worker_id):
        return None
    while True:
        for hit in _unseen_hits(batch, worker_id, in_hand, after):
            try:
                with transaction.atomic():
                    if take_place(hit.pk):
                        return _assign(batch, hit, worker_id, has_place=True, remote_id=remote_id)
            except IntegrityError:
                return None  # They hold a lease by now; this place was rolled back.
        if not expire_leases(batch):
            return None


def _assign(
    batch: Batch, hit: Hit, worker_id: int, *, has_place: bool = False, remote_id: str = ""
) -> Assignment:
    now = timezone.now()
    assignment = Assignment(
        batch=batch,
        hit_id=hit.pk,
        worker_id=worker_id,
        item_ids=items_for(batch, worker_id, hit.item_ids),
        has_place=has_place,
        remote_id=remote_id,
        accepted_at=now,
        expires_at=now + timedelta(seconds=batch.lease_seconds),
    )
    return sql.insert(assignment)


def _lease_among(pending: list[Assignment], batch: Batch) -> Assignment | None:
    return next((a for a in pending if a.batch_id == batch.pk and a.has_place), None)


def _answered(worker_id: int, item_ids: list[int]) -> set[int]:
    if not item_ids:  # They were erased.
        return set()
    where = f"source = '' AND worker_id = %s AND item_id IN ({sql.placeholders(item_ids)})"
    return {a.item_id for a in sql.select(Answer, where, [worker_id, *item_ids], only="item")}


def _unseen_hits(batch: Batch, worker_id: int, in_hand: set[int], after: int) -> Iterator[Hit]:
    for page in _open_hits(batch, after):
        seen = in_hand | _answered(worker_id, [i for hit in page for i in hit.item_ids])
        yield from (hit for hit in page if hit.item_ids and seen.isdisjoint(hit.item_ids))


def _open_hits(batch: Batch, after: int) -> Iterator[list[Hit]]:
    """Pages of HITs with a free place: those past `after`, then round to those before it."""
    where = "batch_id = %s AND free_places > 0 AND id > %s AND id <= %s ORDER BY id LIMIT %s"
    size = FIRST_PAGE
    for cursor, end in ((after, LAST_ID), (0, after)):
        while page := sql.select(Hit, where, [batch.pk, cursor, end, size], only="item_ids"):
            yield page
            cursor, size = page[-1].pk, LATER_PAGES

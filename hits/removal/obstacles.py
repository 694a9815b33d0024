"""Nothing is removed while that could cost a worker their pay."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from hits.marketplaces.prolific.publishing import is_outdated
from hits.marketplaces.publishing import outdated_hits
from hits.marketplaces.sync import LAG
from hits.models import Assignment, Batch, LedgerEntry

Status = Assignment.Status
Entry = LedgerEntry.Status


def paying(batches: QuerySet[Batch]) -> QuerySet[Batch]:
    return batches.filter(study__is_simulated=False).exclude(channel=Batch.Channel.LINK, reward=0)


def unpaid_work(assignments: QuerySet[Assignment]) -> str:
    """What must happen to these first, if anything."""
    undecided = assignments.filter(
        Q(status=Status.SUBMITTED)
        | Q(remote_status=Status.SUBMITTED)
        | Q(status=Status.SAVED, expires_at__gt=timezone.now() - LAG),
        batch__in=paying(Batch.objects.all()),
    )
    if pk := undecided.values_list("batch", flat=True).first():
        return f"Batch {pk} has paid work that is not yet decided. Review it first."
    owed = assignments.filter(
        ledger__status__in=[Entry.HELD, Entry.OWED, Entry.SENT, Entry.UNCLEAR],
        batch__study__is_simulated=False,
    )
    if pk := owed.values_list("batch", flat=True).first():
        return f"Batch {pk} still owes money. Pay or settle it on its Money page first."
    return ""


def unfinished_business(batches: QuerySet[Batch]) -> str:
    now = timezone.now()
    for batch in paying(batches):
        if batch.is_open:
            return f"Batch {batch.pk} is open and pays its workers. Close it first."
        if batch.assignments.filter(status=Status.ACCEPTED, expires_at__gt=now).exists():
            return f"Workers are still at work in batch {batch.pk}. Wait until they have finished."
        if not batch.error and _is_open_there(batch):
            return (
                f"The marketplace has yet to hear that batch {batch.pk} is closed. Wait a moment."
            )
    return unpaid_work(Assignment.objects.filter(batch__in=batches))


def _is_open_there(batch: Batch) -> bool:
    if batch.is_prolific:
        return bool(batch.remote_state) and is_outdated(batch)
    return batch.is_mturk and outdated_hits(batch).exists()

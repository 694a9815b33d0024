"""Learn from Prolific who submitted, who gave up and who was paid."""

from django.db import transaction

from hits.batches.budget import lock
from hits.channels.base import ChannelError, Submission, Unavailable
from hits.channels.prolific import Prolific
from hits.models import Assignment, Batch
from hits.money.review import confirm_decision
from hits.work.allocation import release
from hits.work.answering import submit, worker_named

Status = Assignment.Status


def read_submissions(batch: Batch, prolific: Prolific) -> None:
    listed = prolific.submissions(batch.remote_id)
    known = {
        remote_id: (remote_status, status == Status.SAVED and not problem)
        for remote_id, remote_status, status, problem in batch.assignments.values_list(
            "remote_id", "remote_status", "status", "problem"
        )
    }
    for submission in listed:
        remote_status, is_newly_saved = known.get(submission.remote_id, (None, False))
        if submission.status == "working" or (submission.status, remote_status) == ("lapsed", None):
            continue
        # The list was read a moment ago, and may not show a decision that we have sent since.
        if submission.status == "submitted" and remote_status in ("approved", "rejected"):
            continue
        if submission.status != remote_status or is_newly_saved:
            _record(batch, submission)


def send_return_requests(batch: Batch, prolific: Prolific) -> None:
    unsent = batch.assignments.filter(
        status=Status.SUBMITTED, return_request=Assignment.Return.UNSENT
    )
    for assignment in unsent:
        row = Assignment.objects.filter(pk=assignment.pk)
        try:
            prolific.ask_to_return(assignment.remote_id, assignment.feedback)
        except Unavailable:
            raise
        except ChannelError as error:
            row.update(return_request="", problem=f"The request to return was refused. {error}")
        else:
            row.update(return_request=Assignment.Return.ASKED)


@transaction.atomic
def _record(batch: Batch, submission: Submission) -> None:
    lock(batch)
    hit = batch.hits.latest("pk")  # For someone who never came here, and so holds no place in it.
    assignment, _ = Assignment.objects.select_for_update().get_or_create(
        batch=batch,
        worker=worker_named(batch, submission.worker),
        remote_id=submission.remote_id,
        defaults={"hit": hit, "item_ids": hit.item_ids, "expires_at": submission.submitted_at},
    )
    assignment.batch = batch
    if submission.status != "lapsed" and not assignment.submitted_at:
        if release(assignment):  # It was handed in unfinished.
            assignment.has_place = False
        Assignment.objects.filter(pk=assignment.pk).update(
            remote_status=Status.SUBMITTED, problem=""
        )
        submit(assignment, at=submission.submitted_at)
    if submission.status != "submitted":
        confirm_decision(batch, assignment.pk, submission.status)

"""One worker's attempt at one HIT, from the lease to the review."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models import Worker
from hits.models.batches import Batch, Hit

# Submitted, but surplus or without ratings.
UNCOUNTED = Q(has_place=False, submitted_at__isnull=False)


class Assignment(models.Model):
    """Replies gather here, and become answers only once the whole HIT is submitted.

    So work that is abandoned, or that a marketplace never confirms, reaches no result.
    """

    class Status(models.TextChoices):
        ACCEPTED = "accepted", "In progress"
        RETURNED = "returned", "Returned"
        EXPIRED = "expired", "Out of time"
        SAVED = "saved", "Saved here"
        SUBMITTED = "submitted", "To review"
        APPROVED = "approved", "Approved"
        REJECTED = "rejected", "Rejected"

    class Return(models.TextChoices):
        UNSENT = "unsent"
        ASKED = "asked"

    UNFINISHED = (Status.ACCEPTED, Status.RETURNED, Status.EXPIRED)

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="assignments", db_index=False)
    hit = models.ForeignKey(Hit, models.CASCADE, related_name="assignments")
    worker = models.ForeignKey(Worker, models.RESTRICT, related_name="assignments", db_index=False)
    status = models.CharField(max_length=16, choices=Status, default=Status.ACCEPTED)

    item_ids = models.JSONField(help_text="What this worker is shown, in order.")
    # By position in item_ids: {"values": {…}, "seconds": 12.5, "saves": 1}.
    replies = models.JSONField(default=list)
    # A marketplace leases its own places, so its workers take one of ours only on confirmation.
    # Submitted work without a place is surplus: kept and paid, but not counted.
    has_place = models.BooleanField(default=False)
    has_answers = models.BooleanField(default=False, help_text="Its replies became answers.")

    # A marketplace gives a returned assignment's id to the next worker, so it is no key alone.
    remote_id = models.CharField(max_length=64, blank=True)
    # Empty until the marketplace lists it. While it lags behind `status`, a decision is unsent.
    # It is "lapsed" if the work was returned or timed out there.
    remote_status = models.CharField(max_length=16, blank=True)
    n_refusals = models.PositiveSmallIntegerField(default=0, help_text="Of our decision, there.")
    retry_at = models.DateTimeField(null=True, blank=True)
    return_request = models.CharField(max_length=8, choices=Return, blank=True)

    accepted_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    submitted_at = models.DateTimeField(null=True, blank=True)
    reviewed_at = models.DateTimeField(null=True, blank=True)
    reviewed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, db_index=False
    )
    feedback = models.TextField(blank=True)
    category = models.CharField(max_length=32, blank=True, help_text="Of a rejection on Prolific.")

    comment = models.TextField(blank=True, help_text="The worker's own.")
    quality = models.JSONField(default=dict, blank=True)
    doubt = models.FloatField(null=True, blank=True, help_text="Orders the review queue.")
    problem = models.TextField(blank=True, help_text="Why its payment needs a person.")

    class Meta:
        indexes = [
            models.Index(fields=["batch", "status", "submitted_at"], name="assignment_queue"),
            models.Index(fields=["batch"], condition=UNCOUNTED, name="assignment_uncounted"),
            models.Index(fields=["worker", "status"], name="assignment_worker_status"),
            models.Index(fields=["batch", "status", "doubt"], name="assignment_doubt"),
            models.Index(
                fields=["batch", "status", "worker"],
                condition=Q(has_answers=True),
                name="assignment_answered",
            ),
            models.Index(fields=["batch"], condition=~Q(comment=""), name="assignment_commented"),
            models.Index(fields=["batch"], condition=~Q(problem=""), name="assignment_problem"),
            models.Index(
                fields=["batch", "status"],
                condition=Q(remote_status="submitted"),
                name="assignment_undecided_there",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["batch", "remote_id", "worker"],
                condition=~Q(remote_id=""),
                name="assignment_once_per_remote_id",
            ),
            models.UniqueConstraint(
                fields=["batch", "worker"],
                condition=Q(status="accepted", remote_id=""),
                name="assignment_one_lease_at_a_time",
            ),
        ]

    @property
    def is_answered(self) -> bool:
        return len(self.replies) == len(self.item_ids)

    @property
    def is_surplus(self) -> bool:
        return self.submitted_at is not None and self.is_answered and not self.has_place

    @property
    def is_decision_unsent(self) -> bool:
        return self.remote_status == self.Status.SUBMITTED != self.status

    @property
    def work_seconds(self) -> float:
        return sum(reply["seconds"] for reply in self.replies)

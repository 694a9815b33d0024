"""The marketplace's own records. Workers appear in them by id, as they do in the API."""

import secrets
import string
from datetime import datetime, timedelta
from decimal import Decimal

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

KEPT_AFTER_EXPIRY = timedelta(days=120)


def random_id(prefix: str = "3", length: int = 30) -> str:
    """An id shaped like MTurk's. It cannot be guessed, which is what guards a submit."""
    alphabet = string.ascii_uppercase + string.digits
    return prefix + "".join(secrets.choice(alphabet) for _ in range(length - len(prefix)))


class Account(models.Model):
    """The one requester's play money. Every change to the marketplace locks this row first."""

    spent = models.DecimalField(max_digits=14, decimal_places=2, default=Decimal(0))
    on_hold = models.DecimalField(max_digits=14, decimal_places=2, default=Decimal(0))
    throttle_second = models.BigIntegerField(default=0)
    throttle_calls = models.PositiveIntegerField(default=0)

    @property
    def available(self) -> Decimal:
        return settings.SANDBOX_FUNDS - self.spent - self.on_hold


class HitType(models.Model):
    id = models.CharField(primary_key=True, max_length=30)
    title = models.CharField(max_length=128)
    description = models.TextField()
    keywords = models.TextField()
    reward = models.DecimalField(max_digits=14, decimal_places=2)
    duration_seconds = models.PositiveIntegerField()
    auto_approval_seconds = models.PositiveIntegerField()
    requirements = models.JSONField()


class HitQuerySet(models.QuerySet["Hit"]):
    def kept(self) -> "HitQuerySet":
        """The HITs that are not disposed."""
        is_recent = Q(expires_at__gt=timezone.now() - KEPT_AFTER_EXPIRY)
        return self.filter(is_recent | Q(n_pending__gt=0) | Q(n_submitted__gt=0), is_deleted=False)


class Hit(models.Model):
    code = models.CharField(max_length=30, unique=True, default=random_id)
    hit_type = models.ForeignKey(HitType, models.PROTECT, related_name="hits")
    question = models.TextField()
    annotation = models.CharField(max_length=255)
    places = models.PositiveIntegerField()
    cost_per_place = models.DecimalField(max_digits=14, decimal_places=2)
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    is_reviewing = models.BooleanField(default=False)
    is_deleted = models.BooleanField(default=False)
    # `market.settle` derives the rest from the assignments and the time.
    is_open = models.BooleanField(default=False)
    n_pending = models.PositiveIntegerField(default=0)
    n_submitted = models.PositiveIntegerField(default=0)
    n_approved = models.PositiveIntegerField(default=0)
    n_rejected = models.PositiveIntegerField(default=0)
    on_hold = models.DecimalField(max_digits=14, decimal_places=2, default=Decimal(0))

    objects = HitQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["expires_at"], condition=Q(is_open=True), name="sandbox_expiry"),
            models.Index(fields=["hit_type", "id"], condition=Q(is_open=True), name="sandbox_open"),
        ]

    @property
    def n_available(self) -> int:
        return self.places - self.n_pending - self.n_submitted - self.n_approved - self.n_rejected

    @property
    def status(self) -> str:
        is_old = self.expires_at <= timezone.now() - KEPT_AFTER_EXPIRY
        if self.is_deleted or (is_old and not self.n_pending and not self.n_submitted):
            return "Disposed"
        if self.is_open:
            return "Assignable"
        if self.n_pending:
            return "Unassignable"
        return "Reviewing" if self.is_reviewing else "Reviewable"


class Status(models.TextChoices):
    # A returned or abandoned place keeps its row, so the next worker gets the same id.
    VACANT = "Vacant"
    ACCEPTED = "Accepted"
    SUBMITTED = "Submitted"
    APPROVED = "Approved"
    REJECTED = "Rejected"


class Assignment(models.Model):
    code = models.CharField(max_length=30, unique=True, default=random_id)
    hit = models.ForeignKey(Hit, models.CASCADE, related_name="assignments")
    worker_id = models.CharField(max_length=64, db_index=True)
    status = models.CharField(max_length=16, choices=Status)
    accepted_at = models.DateTimeField()
    submitted_at = models.DateTimeField(null=True)
    approved_at = models.DateTimeField(null=True)
    rejected_at = models.DateTimeField(null=True)
    # When it changes by itself: accepted work is abandoned, submitted work is approved.
    due_at = models.DateTimeField(null=True, db_index=True)
    answer = models.TextField(default="")
    feedback = models.TextField(default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["hit", "worker_id"],
                condition=~Q(worker_id=""),
                name="sandbox_assignment_once_per_worker",
            )
        ]

    @property
    def deadline(self) -> datetime:
        return self.accepted_at + timedelta(seconds=self.hit.hit_type.duration_seconds)

    @property
    def auto_approval_at(self) -> datetime | None:
        delay = timedelta(seconds=self.hit.hit_type.auto_approval_seconds)
        return self.submitted_at + delay if self.submitted_at else None


class Bonus(models.Model):
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="bonuses")
    amount = models.DecimalField(max_digits=14, decimal_places=2)
    reason = models.TextField()
    granted_at = models.DateTimeField()


class RequestToken(models.Model):
    key = models.CharField(primary_key=True, max_length=128)
    hit_code = models.CharField(max_length=30)
    used_at = models.DateTimeField()


class Worker(models.Model):
    """What a worker says about themselves. One who has said nothing has no row."""

    id = models.CharField(primary_key=True, max_length=64)
    locale = models.CharField(max_length=5, default="US")
    n_approved_elsewhere = models.PositiveIntegerField(default=0)
    is_master = models.BooleanField(default=False)


class Message(models.Model):
    worker_id = models.CharField(max_length=64, db_index=True)
    subject = models.CharField(max_length=200)
    text = models.TextField()
    sent_at = models.DateTimeField()


class QualificationType(models.Model):
    code = models.CharField(max_length=30, unique=True, default=random_id)
    name = models.CharField(max_length=255)
    description = models.TextField()
    keywords = models.TextField()
    status = models.CharField(max_length=16)
    created_at = models.DateTimeField()
    # Deleting a type frees its name, but what was granted still counts for the HITs that ask.
    is_deleted = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["name"], condition=Q(is_deleted=False), name="sandbox_qualification_name"
            )
        ]


class Qualification(models.Model):
    type = models.ForeignKey(QualificationType, models.CASCADE, related_name="grants")
    worker_id = models.CharField(max_length=64, db_index=True)
    value = models.IntegerField()
    status = models.CharField(max_length=16)
    granted_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["type", "worker_id"], name="sandbox_granted_once")
        ]

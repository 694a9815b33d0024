"""Every sum that a worker is owed or was paid."""

from decimal import Decimal

from django.db import models
from django.db.models import Q
from django.utils import timezone

from hits.models.assignments import Assignment
from hits.models.batches import Batch


class LedgerEntry(models.Model):
    """Written before the call that moves the money, and marked paid only on confirmation."""

    class Kind(models.TextChoices):
        REWARD = "reward"

    class Status(models.TextChoices):
        OWED = "owed"
        PAID = "paid"
        CANCELLED = "cancelled"

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="ledger")
    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="ledger")
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.REWARD)
    status = models.CharField(max_length=16, choices=Status, default=Status.OWED)
    amount = models.DecimalField(max_digits=8, decimal_places=2)
    fee = models.DecimalField(max_digits=8, decimal_places=2, default=Decimal(0))
    currency = models.CharField(max_length=3)
    created_at = models.DateTimeField(default=timezone.now)
    paid_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "ledger entries"
        constraints = [
            models.UniqueConstraint(
                fields=["assignment"], condition=Q(kind="reward"), name="ledger_one_reward"
            ),
            models.CheckConstraint(
                condition=Q(amount__gte=0, fee__gte=0), name="ledger_amounts_gte_0"
            ),
        ]

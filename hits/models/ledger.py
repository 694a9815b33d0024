"""Every sum that a worker is owed or was paid, and who decided what."""

from decimal import Decimal

from django.db import models
from django.db.models import Q
from django.utils import timezone

from hits.models.assignments import Assignment
from hits.models.batches import Batch, new_key


class LedgerEntry(models.Model):
    """Written before the call that moves the money, and marked paid only on confirmation."""

    class Kind(models.TextChoices):
        REWARD = "reward"
        BONUS = "bonus"
        TOP_UP = "top_up", "Top-up"

    class Status(models.TextChoices):
        HELD = "held", "Waiting for budget"
        OWED = "owed"
        SENT = "sent", "Sent, not yet confirmed"
        UNCLEAR = "unclear", "Needs a decision"
        PAID = "paid"
        SETTLED = "settled", "Settled by you"
        CANCELLED = "cancelled"

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="ledger", db_index=False)
    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="ledger")
    # Names the payment on a marketplace, and makes a form that is sent twice pay once.
    key = models.CharField(max_length=32, unique=True, default=new_key)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.REWARD)
    status = models.CharField(max_length=16, choices=Status, default=Status.OWED)
    amount = models.DecimalField(max_digits=8, decimal_places=2)
    fee = models.DecimalField(max_digits=8, decimal_places=2, default=Decimal(0))
    currency = models.CharField(max_length=3)
    is_extra = models.BooleanField(default=False, help_text="No place in a HIT pays for it.")
    is_bonus = models.BooleanField(default=False, help_text="Sent by itself, not by an approval.")
    reason = models.TextField(blank=True)
    problem = models.TextField(blank=True)
    paid_before = models.DecimalField(
        max_digits=10,
        decimal_places=2,
        default=Decimal(0),
        help_text="The assignment's bonuses on the marketplace before this one was sent.",
    )
    created_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)
    paid_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "ledger entries"
        indexes = [
            models.Index(fields=["batch", "status", "amount", "fee"], name="ledger_sums"),
            models.Index(fields=["batch", "id"], name="ledger_order"),
            models.Index(fields=["batch"], condition=Q(is_extra=True), name="ledger_extras"),
            models.Index(
                fields=["batch", "status"], condition=Q(is_bonus=True), name="ledger_bonuses"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["assignment"], condition=Q(kind="reward"), name="ledger_one_reward"
            ),
            models.CheckConstraint(
                condition=Q(amount__gte=0, fee__gte=0), name="ledger_amounts_gte_0"
            ),
        ]


class AuditEvent(models.Model):
    """Never changed. It keeps the actor's name, which outlives their account."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="events")
    assignment = models.ForeignKey(Assignment, models.CASCADE, null=True, related_name="events")
    actor = models.CharField(max_length=160)
    action = models.CharField(max_length=40)
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

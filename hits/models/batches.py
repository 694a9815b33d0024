"""A study's publications, and the bundles of items that they offer."""

import secrets
from decimal import Decimal

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from annotation.models import Study


def new_key() -> str:
    return secrets.token_hex(12)


class Batch(models.Model):
    """One publication of a study on a channel. Its terms never change once workers can see them."""

    class Channel(models.TextChoices):
        LINK = "link", "Link"
        MTURK = "mturk", "MTurk"

    study = models.ForeignKey(Study, models.CASCADE, related_name="batches")
    channel = models.CharField(max_length=16, choices=Channel)
    # Unguessable: it is in the workers' address, and names the HITs on a marketplace.
    key = models.CharField(max_length=32, unique=True, default=new_key)

    title = models.CharField(max_length=128)
    description = models.TextField()
    keywords = models.CharField(max_length=1000, blank=True)
    qualifications = models.JSONField(default=dict, blank=True)
    quality = models.JSONField(default=dict, blank=True)
    reward = models.DecimalField(max_digits=8, decimal_places=2, default=Decimal(0))
    currency = models.CharField(max_length=3, default="USD")
    lease_seconds = models.PositiveIntegerField()
    auto_approval_seconds = models.PositiveIntegerField()

    items_per_hit = models.PositiveIntegerField()
    raters = models.PositiveIntegerField()
    n_items = models.PositiveIntegerField()
    n_hits = models.PositiveIntegerField(help_text="Bundles of items; a HIT's clones add none.")

    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(help_text="Nobody starts after this; closing sets it to now.")
    synced_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True, help_text="Why publishing stopped, until it is resumed.")
    resume_at = models.DateTimeField(null=True, blank=True, help_text="When to publish again.")
    sync_error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(reward__gte=0), name="batch_reward_gte_0"),
        ]

    @property
    def is_open(self) -> bool:
        return self.expires_at > timezone.now()

    @property
    def is_link(self) -> bool:
        return self.channel == self.Channel.LINK

    @property
    def n_places(self) -> int:
        """How many finished assignments were asked for."""
        return self.n_hits * self.raters


class Hit(models.Model):
    """A fixed bundle of items with a number of places. HITs are handed out in the order of `id`."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="hits")
    item_ids = models.JSONField()
    places = models.PositiveIntegerField(help_text="All ever offered: a rejection adds one.")
    free_places = models.PositiveIntegerField()

    # What a marketplace is known to hold. Publishing brings it in line with the above.
    is_sent = models.BooleanField(default=False, help_text="Set before the call that creates it.")
    remote_id = models.CharField(max_length=64, blank=True)
    remote_places = models.PositiveIntegerField(default=0)
    remote_expires_at = models.DateTimeField(null=True, blank=True)
    is_gone = models.BooleanField(default=False)
    synced_at = models.DateTimeField(null=True, blank=True, help_text="Set from creation on.")

    class Meta:
        indexes = [
            # Full HITs drop out, so finding work costs the same when a batch is nearly done.
            models.Index(fields=["batch", "id"], condition=Q(free_places__gt=0), name="hit_open"),
            models.Index(
                fields=["batch", "synced_at"],
                condition=Q(synced_at__isnull=False),
                name="hit_stale",
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(free_places__lte=F("places")), name="hit_free_within_places"
            ),
        ]

    @property
    def key(self) -> str:
        """Its request token and annotation on a marketplace."""
        return f"{self.batch.key}-{self.pk}"

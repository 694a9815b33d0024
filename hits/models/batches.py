"""A study's publications, and the bundles of items that they offer."""

import secrets
from decimal import Decimal

from django.conf import settings
from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from annotation.models import Study


def new_key() -> str:
    return secrets.token_hex(12)


class BatchQuerySet(models.QuerySet["Batch"]):
    def self_declared(self) -> "BatchQuerySet":
        """Open links that people have answered through, saying for themselves who they are."""
        links = self.filter(channel=Batch.Channel.LINK, is_invite_only=False, id_parameter="")
        answered = ["submitted", "approved"]
        return links.filter(
            Exists(Batch.objects.filter(pk=OuterRef("pk"), assignments__status__in=answered)),
            study__is_simulated=False,
        )


class Batch(models.Model):
    """One publication of a study on a channel. Its terms never change once workers can see them."""

    class Channel(models.TextChoices):
        LINK = "link", "Link"
        MTURK = "mturk", "MTurk"
        PROLIFIC = "prolific", "Prolific"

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
    fee_rate = models.DecimalField(max_digits=5, decimal_places=4, default=Decimal(0))
    budget = models.DecimalField(max_digits=12, decimal_places=2, null=True, blank=True)
    hourly_target = models.DecimalField(max_digits=6, decimal_places=2, default=Decimal(12))
    expected_minutes = models.PositiveIntegerField(default=1)
    lease_seconds = models.PositiveIntegerField()
    auto_approval_seconds = models.PositiveIntegerField()

    items_per_hit = models.PositiveIntegerField()
    raters = models.PositiveIntegerField()
    max_raters = models.PositiveIntegerField(default=0, help_text="For unsure items; 0 if fixed.")
    n_items = models.PositiveIntegerField()
    n_hits = models.PositiveIntegerField(help_text="Bundles of items; a HIT's clones add none.")
    n_places = models.PositiveIntegerField(help_text="Finished assignments asked for.")
    n_unfunded = models.PositiveIntegerField(default=0, help_text="Those waiting for budget.")
    max_per_worker = models.PositiveIntegerField(null=True, blank=True, help_text="In HITs.")
    overlap_items = models.PositiveIntegerField(default=0)
    overlap_raters = models.PositiveIntegerField(default=0)
    seed = models.BigIntegerField(default=0)
    is_ready = models.BooleanField(default=False, help_text="All its HITs have been stored.")

    # A link.
    is_invite_only = models.BooleanField(default=False)
    id_parameter = models.CharField(max_length=40, blank=True)
    completion_url = models.CharField(max_length=500, blank=True)
    completion_code = models.CharField(max_length=64, blank=True)

    # Prolific, which holds the whole batch as one study.
    is_paused = models.BooleanField(default=False)
    is_sent = models.BooleanField(default=False, help_text="Set before the call that creates it.")
    remote_id = models.CharField(max_length=64, blank=True)
    remote_state = models.CharField(max_length=16, blank=True)
    remote_places = models.PositiveIntegerField(default=0)

    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(help_text="Nobody starts after this; closing sets it to now.")
    synced_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True, help_text="Why publishing stopped, until it is resumed.")
    resume_at = models.DateTimeField(null=True, blank=True, help_text="When to publish again.")
    sync_error = models.TextField(blank=True)

    objects = BatchQuerySet.as_manager()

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
    def is_mturk(self) -> bool:
        return self.channel == self.Channel.MTURK

    @property
    def is_prolific(self) -> bool:
        return self.channel == self.Channel.PROLIFIC


class Hit(models.Model):
    """A fixed bundle of items with a number of places. HITs are handed out in the order of `id`."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="hits")
    item_ids = models.JSONField()
    places = models.PositiveIntegerField(help_text="All ever offered: a rejection adds one.")
    free_places = models.PositiveIntegerField()
    void_places = models.PositiveIntegerField(default=0, help_text="Rejected, so costing nothing.")
    unfunded = models.PositiveIntegerField(default=0, help_text="Places that wait for budget.")
    raters = models.PositiveIntegerField(default=0, help_text="0 if it repeats another's items.")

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

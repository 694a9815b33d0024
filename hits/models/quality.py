"""What workers are taught and tested with, and what is known of each of them."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotation.models import Dialog, Item, Study, Worker
from hits.models.batches import Hit


class Check(models.Model):
    """An item whose answer is known. In `Assignment.item_ids` it stands as minus its id."""

    class Kind(models.TextChoices):
        EXAMPLE = "example", "Worked example"
        PRACTICE = "practice", "Practice"
        TEST = "test", "Qualification test"
        GOLD = "gold", "Gold"
        ATTENTION = "attention", "Attention check"

    BEFORE_WORK = (Kind.EXAMPLE, Kind.PRACTICE, Kind.TEST)
    HIDDEN = (Kind.GOLD, Kind.ATTENTION)

    study = models.ForeignKey(Study, models.CASCADE, related_name="checks")
    kind = models.CharField(max_length=16, choices=Kind)
    dialog = models.ForeignKey(Dialog, models.CASCADE, related_name="+")
    turn = models.PositiveIntegerField(null=True)
    # Where it is also one of the study's items, it waits until these HITs are full. Otherwise
    # everyone would meet it as a check, and nobody would be left who may do them.
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="+")
    hits = models.ManyToManyField(Hit, related_name="+")
    expected = models.JSONField()
    tolerance = models.FloatField(default=0, help_text="Steps of an ordinal scale, or a distance.")
    explanation = models.TextField(blank=True)
    is_retired = models.BooleanField(default=False)

    @property
    def key(self) -> str:
        return self.dialog.key + ("" if self.turn is None else f"#{self.turn}")


class Sighting(models.Model):
    """Made when a check is handed out, so that it is never handed to that worker again."""

    shown = models.ForeignKey(Check, models.CASCADE, related_name="sightings", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="sightings")
    values = models.JSONField(null=True)
    is_right = models.BooleanField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shown", "worker"], name="check_seen_once")]


class ConsentForm(models.Model):
    """One wording. It never changes: another wording is the next version."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="consent_forms")
    version = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="consent_version")]


class Consent(models.Model):
    form = models.ForeignKey(ConsentForm, models.CASCADE, related_name="consents")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="consents")
    given_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["form", "worker"], name="consent_once")]


class Standing(models.Model):
    """How one worker stands in one study. Without a row, all is false."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="standings", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="standings")
    is_instructed = models.BooleanField(default=False)
    is_left_out = models.BooleanField(default=False, help_text="Their answers do not count.")
    is_barred = models.BooleanField(default=False, help_text="They get no new work.")
    note = models.TextField(blank=True, help_text="Who changed it, when and why: a line each.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "worker"], name="standing_once")]


class Adjudication(models.Model):
    """The history of `Item.decision`. Empty values withdraw a decision."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="adjudications")
    values = models.JSONField()
    note = models.TextField(blank=True)
    decided_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    decided_at = models.DateTimeField(default=timezone.now)

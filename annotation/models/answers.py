from collections.abc import Collection

from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models.corpora import Import
from annotation.models.studies import Item, Study
from dialjury.accounts.models import Project


class Worker(models.Model):
    SIMULATED = "simulated"

    project = models.ForeignKey(Project, models.CASCADE, related_name="workers")
    channel = models.CharField(max_length=20)  # link, mturk, prolific, imported or simulated.
    key = models.CharField(max_length=200)  # Their id on that channel.
    # The welcome form that first gave this name, which may send it again without being asked.
    first_form = models.CharField(max_length=40, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "channel", "key"], name="worker_key_on_channel"
            )
        ]


class AnswerQuerySet(models.QuerySet["Answer"]):
    def visible(self) -> "AnswerQuerySet":
        return self.exclude(imported_by__in=Import.objects.filter(is_complete=False))

    def collected(self, worker_id: int, item_ids: Collection[int]) -> "AnswerQuerySet":
        """What one worker answered here to these items, found through the unique index."""
        return self.filter(source="", worker_id=worker_id, item_id__in=item_ids)

    def counted(self) -> "AnswerQuerySet":
        """The answers that results and models rest on."""
        return self.visible().filter(
            state=Answer.State.CONFIRMED,
            purpose=Answer.Purpose.WORK,
            is_excluded=False,
            is_surplus=False,
        )


class Answer(models.Model):
    """One worker's replies to one item. Review changes whether it counts, never its values.

    Work on a marketplace becomes answers only once the marketplace has confirmed it.
    """

    class State(models.TextChoices):
        CONFIRMED = "confirmed"
        REJECTED = "rejected"

    class Purpose(models.TextChoices):
        WORK = "work"
        GOLD = "gold"
        PRACTICE = "practice"

    study = models.ForeignKey(Study, models.CASCADE, related_name="answers")
    item = models.ForeignKey(Item, models.CASCADE, related_name="answers")
    worker = models.ForeignKey(Worker, models.PROTECT, null=True, related_name="answers")
    values = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.CONFIRMED)
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.WORK)
    is_excluded = models.BooleanField(default=False)
    is_surplus = models.BooleanField(default=False)
    # Asked for only because the consensus was unsure: it counts for that, but not for agreement.
    is_extra = models.BooleanField(default=False)
    meta = models.JSONField(default=dict)  # What an imported answer carried besides its values.
    seconds = models.FloatField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    # An imported answer's worker may be unknown or may repeat, so its place identifies it.
    imported_by = models.ForeignKey(Import, models.CASCADE, null=True, related_name="answers")
    source = models.CharField(max_length=64, blank=True)
    position = models.PositiveIntegerField(default=0)

    objects = AnswerQuerySet.as_manager()

    class Meta:
        # Counts and times, by study and by worker, come from this alone.
        indexes = [
            models.Index(
                "study", "worker", "purpose", "state", "is_excluded", "is_surplus", "imported_by",
                "seconds", name="answer_counts",
            )
        ]  # fmt: skip
        constraints = [
            models.UniqueConstraint(
                fields=["worker", "item"], condition=Q(source=""), name="answer_once_per_worker"
            ),
            models.UniqueConstraint(
                fields=["item", "source", "position"],
                condition=~Q(source=""),
                name="answer_once_per_source",
            ),
        ]

"""What an adaptive batch has asked for beyond its first raters."""

from django.db import models

from annotation.models import Item
from hits.models.batches import Batch


class FurtherRater(models.Model):
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="further_raters", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    n = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["batch", "item"], name="further_raters_per_item")
        ]


class AdaptiveRound(models.Model):
    batch = models.OneToOneField(Batch, models.CASCADE, related_name="+")
    state = models.CharField(max_length=60)  # Of the answers and the budget, at the last round.

from django.db import models

from annotation.models import Recording


class Clip(models.Model):
    """What a user's turn sounds like: a cache that all machines share, wherever files are."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="clips", db_index=False)
    turn = models.PositiveIntegerField()
    version = models.PositiveSmallIntegerField()  # Of the measures.
    outcome = models.CharField(max_length=10)  # "heard", or why it is skipped.
    measures = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["recording", "turn", "version"], name="clip_once")
        ]

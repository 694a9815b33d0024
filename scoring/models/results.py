"""What was last worked out from a study's answers. It can always be worked out again."""

from django.db import models

from annotation.models import Study


class Results(models.Model):
    study = models.OneToOneField(Study, models.CASCADE, related_name="results")
    revision = models.BigIntegerField()  # The study's, when its answers were read.
    version = models.PositiveSmallIntegerField()  # Of the methods and of the stored form.
    summary = models.JSONField()
    workers = models.JSONField(default=dict)  # By measure: worker, n_answers, quality, bias, noise.
    computed_at = models.DateTimeField(auto_now_add=True)


class ConsensusBlock(models.Model):
    """The consensus on a run of items, so that a page reads a little of a large study."""

    results = models.ForeignKey(Results, models.CASCADE, related_name="blocks")
    number = models.PositiveIntegerField()
    first_item = models.BigIntegerField()
    last_item = models.BigIntegerField()
    content = models.BinaryField()  # See `scoring.results.blocks`.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["results", "number"], name="block_number_in_results")
        ]

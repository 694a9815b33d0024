"""What was last worked out about a corpus's trouble spots. It can always be worked out again."""

from django.db import models

from annotation.models import Corpus


class TroubleReport(models.Model):
    """Its `counts`, and a spot's, give for each kind of trouble the turns flagged and judged."""

    corpus = models.OneToOneField(Corpus, models.CASCADE, related_name="trouble_report")
    version = models.PositiveSmallIntegerField()  # Of the method and of the stored form.
    stamp = models.CharField(max_length=64)  # Of the dialogs, answers and models that it read.
    sources = models.JSONField()  # By kind: a `phrase`, and the `run` if it is a model.
    periods = models.JSONField()  # Their titles, in order.
    # By system, with "" for all: `counts`, a `timeline` of counts per period, and `n_patterns`.
    totals = models.JSONField()
    computed_at = models.DateTimeField(auto_now_add=True)


class TroubleSpot(models.Model):
    """The prompts of one pattern, in one system or, with "", in all."""

    report = models.ForeignKey(TroubleReport, models.CASCADE, related_name="spots", db_index=False)
    system = models.CharField(max_length=200, blank=True)
    key = models.BigIntegerField()  # A hash of the pattern, so a link outlives the report.
    pattern = models.TextField()
    example = models.TextField()
    n_uses = models.PositiveIntegerField()
    counts = models.JSONField()
    timeline = models.JSONField()
    places = models.JSONField()  # By kind, the surest flagged turns: a dialog's pk and a turn.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["report", "system", "key"], name="spot_once_per_system")
        ]

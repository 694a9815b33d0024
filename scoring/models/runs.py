from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q

from annotation.models import Corpus, Dialog, Study
from scoring.estimators.registry import entry_named
from scoring.estimators.targets import TARGETS, Target

if TYPE_CHECKING:
    from scoring.estimators.base import Estimator


class RunQuerySet(models.QuerySet["Run"]):
    def complete(self) -> "RunQuerySet":
        return self.filter(is_complete=True)

    def current(self) -> "RunQuerySet":
        """The models whose scores pages and exports show: at most one per corpus and target."""
        return self.filter(is_current=True)


class Run(models.Model):
    """One trained model, with what it was trained on and how well it did."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="runs")
    target = models.CharField(max_length=40)
    # The one source that it learned from: this study's consensus, or else the corpus's labels.
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="runs")
    # Instead of the labels: `feedback`, or one of `Target.comparisons` of text with transcript.
    comparison = models.CharField(max_length=40, blank=True, default="")
    revision = models.BigIntegerField(default=0)  # The study's, when last checked for changes.
    fingerprint = models.CharField(max_length=64, blank=True)  # Of the values it learned.
    scale = models.JSONField(default=dict)  # `low` and `high` of a score.
    requested_model = models.CharField(max_length=40, default="auto")
    model = models.CharField(max_length=40)
    settings = models.JSONField(default=dict)
    chosen = models.JSONField(default=dict)  # The settings that inner validation picked.
    patterns = models.JSONField(default=list)  # The project's own, if the model tags prompts.
    seed = models.PositiveIntegerField(default=0)
    retrains = models.BooleanField(default=True)
    # For a run that new answers caused: the run that a person started, however long ago.
    origin = models.ForeignKey("self", models.SET_NULL, null=True, related_name="retrained")

    n_examples = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)  # That training and scoring took.
    n_imported = models.PositiveIntegerField(default=0)  # The corpus's dialogs, when last scored.
    n_folds = models.PositiveIntegerField(default=0)
    is_by_caller = models.BooleanField(default=False)
    metrics = models.JSONField(default=dict)
    baseline = models.JSONField(default=dict)
    intervals = models.JSONField(default=dict)  # By metric, the ends of its 95% interval.
    paradise = models.JSONField(default=dict)  # Its metrics on the same folds.
    ceiling = models.JSONField(default=dict)  # What the raters' noise allows.
    # The model that was in use: its `id`, and its settings' `value` of a `metric` on these folds.
    rival = models.JSONField(default=dict)
    clips = models.JSONField(default=dict)  # If it listens: the corpus's, counted by outcome.
    sections = models.JSONField(default=list)  # See scoring.estimators.explanation.
    file = models.CharField(max_length=300, blank=True)  # Its name in the default storage.

    # Predictions are committed in chunks, and the run stays invisible until they are all there.
    is_complete = models.BooleanField(default=False)
    is_current = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["corpus", "target"],
                condition=Q(is_current=True),
                name="run_current_once_per_target",
            )
        ]

    @property
    def learns(self) -> Target:
        return TARGETS[self.target]

    @property
    def model_title(self) -> str:
        return entry_named(self.model, self.target).title

    @property
    def is_worse_than_rival(self) -> bool:
        return bool(self.rival) and self.metrics[self.rival["metric"]] < self.rival["value"] - 1e-9

    def build(self) -> "Estimator":
        """An unfitted estimator with this run's settings, seed and patterns."""
        estimator = entry_named(self.model, self.target).build(self.settings, seed=self.seed)
        return estimator.set_params(patterns=self.patterns) if self.patterns else estimator

    @property
    def source_name(self) -> str:
        return self.study.name if self.study else self.comparison or "labels"


class Prediction(models.Model):
    """A current run has one for each dialog or turn; another keeps only those out of fold."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="predictions", db_index=False)
    dialog = models.ForeignKey(Dialog, models.CASCADE, related_name="predictions")
    turn = models.PositiveIntegerField(null=True)  # None for a whole dialog.
    # The score, or the position of the class decided on: for a yes/no target, 1 is yes.
    value = models.FloatField()
    # Of yes, for a yes/no target; of the class decided on, where there are more.
    probability = models.FloatField(null=True)
    # True for a dialog that the run trained on: a model fitted without it made the prediction.
    is_out_of_fold = models.BooleanField(default=False)
    # Whatever else the estimator says, such as an interval's `low` and `high`, or a `stage`.
    details = models.JSONField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["run", "value", "dialog"]),
            models.Index(
                fields=["run", "probability", "dialog"],
                condition=Q(probability__isnull=False),
                name="prediction_by_probability",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["run", "dialog", "turn"], name="prediction_once_per_turn"
            ),
            models.UniqueConstraint(
                fields=["run", "dialog"], condition=Q(turn=None), name="prediction_once_per_dialog"
            ),
        ]

from typing import Any

from django.db import connection, models

from annotation.models.corpora import Corpus, Dialog, Import
from annotation.questionnaires import Questionnaire, from_spec
from dialjury.accounts.models import Project
from dialjury.errors import InputError


class WholeStudies(models.Manager["Study"]):
    """Items are committed in chunks. Until the last one is there, a study does not show."""

    def get_queryset(self) -> models.QuerySet["Study"]:
        unfinished = Import.objects.filter(is_complete=False)
        return super().get_queryset().filter(is_ready=True).exclude(imported_by__in=unfinished)


class Study(models.Model):
    """One questionnaire, asked about chosen items of one corpus."""

    MAX_NAME_LENGTH = 220

    project = models.ForeignKey(Project, models.CASCADE, related_name="studies")
    # Answers that were collected elsewhere may come without their dialogs.
    corpus = models.ForeignKey(Corpus, models.CASCADE, null=True, related_name="studies")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    spec = models.JSONField()  # The questionnaire, as it was when the study began.
    selection = models.JSONField(default=dict)  # How `create_study` chose the dialogs.
    imported_by = models.ForeignKey(Import, models.CASCADE, null=True, related_name="studies")
    is_ready = models.BooleanField(default=True)
    is_simulated = models.BooleanField(default=False)
    # Rises whenever the counted answers change, so that what is derived from them can be kept.
    revision = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = WholeStudies()
    with_unfinished = models.Manager["Study"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="study_name_in_project")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def questionnaire(self) -> Questionnaire:
        return from_spec(self.spec)

    @property
    def is_random(self) -> bool:
        """Whether its dialogs are known to be representative of their systems."""
        return bool(self.selection.get("is_random"))

    @property
    def public_selection(self) -> dict[str, Any]:
        """Without the words that were searched for, which may be a caller's id."""
        if "filters" not in self.selection:
            return dict(self.selection)
        filters = {k: v for k, v in self.selection["filters"].items() if k != "search"}
        return {**self.selection, "filters": filters}

    def is_deletable(self) -> bool:
        """Only until it is published or answered."""
        return not (self.answers.exists() or self.batches.exists())

    def touch(self) -> None:
        # Plain SQL: through the ORM, this is a tenth of a worker's cycle.
        with connection.cursor() as cursor:
            rise = "UPDATE annotation_study SET revision = revision + 1 WHERE id = %s"
            cursor.execute(rise, [self.pk])


class Item(models.Model):
    """What gets one answer from each rater."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    dialog = models.ForeignKey(
        Dialog, models.CASCADE, null=True, related_name="items", db_index=False
    )
    turn = models.PositiveIntegerField(null=True)  # Its original number; None for a whole dialog.
    key = models.CharField(max_length=220)  # `DIALOG`, `DIALOG#TURN`, or an imported file's id.
    position = models.PositiveIntegerField(default=0)  # In the study's seeded random order.
    imported_by = models.ForeignKey(Import, models.CASCADE, null=True, related_name="items")
    # Both are shaped like an answer's values, and may cover only some of the questions.
    gold = models.JSONField(null=True)  # What workers are tested against.
    decision = models.JSONField(null=True)  # An adjudication, which overrides the consensus.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="item_key_in_study")]
        indexes = [
            models.Index(fields=["study", "position"]),
            models.Index(fields=["dialog", "study"]),
        ]


def study_named(project: Project, name: str) -> Study:
    if study := project.studies.filter(name=name.strip()).first():
        return study
    known = ", ".join(project.studies.order_by("name").values_list("name", flat=True)[:30])
    raise InputError(f"There is no study “{name}”. Studies: {known or 'none yet'}.")

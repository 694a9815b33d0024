from django.db import models
from django.db.models import F

from annotation.models.corpora import Corpus, Dialog
from annotation.signals import answers_changed
from dialjury.accounts.models import Project


class Study(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="studies")
    # Answers that were collected elsewhere may come without their dialogs.
    corpus = models.ForeignKey(Corpus, models.CASCADE, null=True, related_name="studies")
    name = models.CharField(max_length=220)
    spec = models.JSONField()  # The questionnaire, as it was when the study began.
    selection = models.JSONField(default=dict)
    is_simulated = models.BooleanField(default=False)
    # Rises whenever the counted answers change, so that what is derived from them can be kept.
    revision = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="study_name_in_project")
        ]

    def __str__(self) -> str:
        return self.name

    def touch(self) -> None:
        Study.objects.filter(pk=self.pk).update(revision=F("revision") + 1)
        answers_changed.send(Study, study=self)


class Item(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    dialog = models.ForeignKey(Dialog, models.CASCADE, null=True, related_name="items")
    turn = models.PositiveIntegerField(null=True)  # Its original number; None for a whole dialog.
    key = models.CharField(max_length=220)  # `DIALOG`, `DIALOG#TURN`, or an imported file's id.
    position = models.PositiveIntegerField(default=0)  # In the study's seeded random order.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="item_key_in_study")]

from django.db import models

from annotation.questionnaires import Questionnaire, from_spec
from dialjury.accounts.models import Project


class OwnQuestionnaire(models.Model):
    """One that a requester wrote. Each study keeps a copy, so this may change or go."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="questionnaires")
    name = models.CharField(max_length=200)
    spec = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="questionnaire_in_project")
        ]

    @property
    def questionnaire(self) -> Questionnaire:
        return from_spec(self.spec)

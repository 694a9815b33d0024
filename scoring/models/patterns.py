from django.db import models

from dialjury.accounts.models import Project


class PromptPattern(models.Model):
    """A requester's own DATE pattern. It holds for all of the project's corpora."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="prompt_patterns")
    text = models.CharField(max_length=500)
    domain = models.CharField(max_length=40)
    speech_act = models.CharField(max_length=40)
    subtask = models.CharField(max_length=40, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "text"], name="prompt_pattern_once")
        ]


def patterns_of(project: Project) -> list[list[str]]:
    """As `scoring.features.date.tagger.Tagger` takes them."""
    rows = project.prompt_patterns.order_by("pk")
    return [list(row) for row in rows.values_list("text", "domain", "speech_act", "subtask")]

from django.db import models

from dialjury.accounts.models import Project


class Corpus(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="corpora")
    name = models.CharField(max_length=200)
    is_simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="corpus_name_in_project")
        ]

    def __str__(self) -> str:
        return self.name


class Import(models.Model):
    """One upload. Its rows are committed in chunks, and stay invisible until it is complete."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="imports")
    is_complete = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)


class DialogQuerySet(models.QuerySet["Dialog"]):
    def visible(self) -> "DialogQuerySet":
        return self.filter(imported_by__is_complete=True)


class Dialog(models.Model):
    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="dialogs")
    imported_by = models.ForeignKey(Import, models.CASCADE, related_name="dialogs")
    key = models.CharField(max_length=200)  # The corpus's own id.
    system = models.CharField(max_length=200, blank=True)
    caller = models.CharField(max_length=200, blank=True)
    started_at = models.DateTimeField(null=True)
    n_turns = models.PositiveIntegerField()
    meta = models.JSONField(default=dict)
    labels = models.JSONField(default=dict)
    turns = models.JSONField()

    objects = DialogQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["corpus", "key"], name="dialog_key_in_corpus")
        ]

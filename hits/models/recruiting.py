"""Who may be asked: people invited to a link, and a project's account on Prolific."""

from django.db import models

from annotation.models import Worker
from dialjury.accounts.models import Project
from hits.models.batches import Batch


class Invitation(models.Model):
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="invitations")
    worker = models.ForeignKey(Worker, models.RESTRICT, related_name="invitations")
    name = models.CharField(max_length=200)
    is_revoked = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "worker"], name="invited_once")]


class ProlificAccount(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="prolific_account")
    sealed_token = models.TextField(help_text="Encrypted with the site's secret key.")
    workspace_id = models.CharField(max_length=64)
    remote_project_id = models.CharField(max_length=64, blank=True)
    currency = models.CharField(max_length=3)
    fee_rate = models.DecimalField(max_digits=5, decimal_places=4, help_text="With any VAT.")
    connected_at = models.DateTimeField(auto_now=True)

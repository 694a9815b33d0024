from django.db import models
from django.db.models import Q
from django.utils import timezone

from dialjury.accounts.models import Project


class Job(models.Model):
    """Background work. The row is the truth; a queue message only says to look at it."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (Status.QUEUED, Status.RUNNING)
    # The queue for long work. Its Celery workers have a process each, and delay no payment.
    TRAINING = "training"

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    title = models.TextField()
    function = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=20, default="default")
    # Jobs with one key never run side by side, and at most one of them waits.
    key = models.CharField(max_length=300, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    n_attempts = models.PositiveIntegerField(default=0)
    n_done = models.BigIntegerField(default=0)
    n_total = models.BigIntegerField(default=0)
    message = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)
    run_after = models.DateTimeField(default=timezone.now)
    # When a queued job was last sent to the queue, or a running one last showed life.
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["status"]), models.Index(fields=["key"])]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "key"],
                condition=Q(status="running") & ~Q(key=""),
                name="job_runs_once_per_key",
            )
        ]

    @property
    def is_active(self) -> bool:
        return self.status in self.ACTIVE


class Part(models.Model):
    """A piece of some work that any Celery worker may do for its owner. See `sharing`."""

    class Status(models.TextChoices):
        OPEN = "open"
        OWNERS = "owners"
        TAKEN = "taken"
        DONE = "done"

    work = models.CharField(max_length=32)
    number = models.PositiveIntegerField()
    function = models.CharField(max_length=200)
    arguments = models.JSONField()
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    result = models.TextField(blank=True)  # JSON.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["work", "number"], name="part_once")]

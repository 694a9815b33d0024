from django.contrib.auth.models import User
from django.db import models


class Role(models.IntegerChoices):
    """Each role may do all that the ones below it may."""

    RESEARCHER = 1, "Researcher"  # Reads, trains and exports.
    REQUESTER = 2, "Requester"  # Also uploads, publishes and pays.
    OWNER = 3, "Owner"  # Also manages members and deletes.


class Project(models.Model):
    slug = models.SlugField(max_length=60, unique=True)
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="membership_once_per_user")
        ]


class SignInLink(models.Model):
    """Only the token's hash is stored, so a copy of the database signs nobody in."""

    user = models.ForeignKey(User, models.CASCADE)
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

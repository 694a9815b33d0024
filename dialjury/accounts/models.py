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


class Token(models.Model):
    """For the API. It acts as its member, and ends with their membership. Only its hash is kept."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    role = models.PositiveSmallIntegerField(choices=Role)
    token_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_on = models.DateField(null=True)

    @property
    def acts_as(self) -> Role:
        """A member who is given a lower role cannot keep the higher one in a token."""
        return Role(min(self.role, self.membership.role))

from decimal import Decimal

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import hits.models.batches


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("annotation", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.CharField(choices=[("link", "Link"), ("mturk", "MTurk")], max_length=16),
                ),
                (
                    "key",
                    models.CharField(
                        default=hits.models.batches.new_key, max_length=32, unique=True
                    ),
                ),
                ("title", models.CharField(max_length=128)),
                ("description", models.TextField()),
                ("keywords", models.CharField(blank=True, max_length=1000)),
                ("qualifications", models.JSONField(blank=True, default=dict)),
                ("quality", models.JSONField(blank=True, default=dict)),
                (
                    "reward",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=8),
                ),
                ("currency", models.CharField(default="USD", max_length=3)),
                ("lease_seconds", models.PositiveIntegerField()),
                ("auto_approval_seconds", models.PositiveIntegerField()),
                ("items_per_hit", models.PositiveIntegerField()),
                ("raters", models.PositiveIntegerField()),
                ("n_items", models.PositiveIntegerField()),
                (
                    "n_hits",
                    models.PositiveIntegerField(
                        help_text="Bundles of items; a HIT's clones add none."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "expires_at",
                    models.DateTimeField(
                        help_text="Nobody starts after this; closing sets it to now."
                    ),
                ),
                ("synced_at", models.DateTimeField(blank=True, null=True)),
                (
                    "error",
                    models.TextField(
                        blank=True, help_text="Why publishing stopped, until it is resumed."
                    ),
                ),
                (
                    "resume_at",
                    models.DateTimeField(blank=True, help_text="When to publish again.", null=True),
                ),
                ("sync_error", models.TextField(blank=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batches",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Hit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("item_ids", models.JSONField()),
                (
                    "places",
                    models.PositiveIntegerField(
                        help_text="All ever offered: a rejection adds one."
                    ),
                ),
                ("free_places", models.PositiveIntegerField()),
                (
                    "is_sent",
                    models.BooleanField(
                        default=False, help_text="Set before the call that creates it."
                    ),
                ),
                ("remote_id", models.CharField(blank=True, max_length=64)),
                ("remote_places", models.PositiveIntegerField(default=0)),
                ("remote_expires_at", models.DateTimeField(blank=True, null=True)),
                ("is_gone", models.BooleanField(default=False)),
                (
                    "synced_at",
                    models.DateTimeField(blank=True, help_text="Set from creation on.", null=True),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hits",
                        to="hits.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("accepted", "In progress"),
                            ("returned", "Returned"),
                            ("expired", "Out of time"),
                            ("saved", "Saved here"),
                            ("submitted", "To review"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                        ],
                        default="accepted",
                        max_length=16,
                    ),
                ),
                ("item_ids", models.JSONField(help_text="What this worker is shown, in order.")),
                ("replies", models.JSONField(default=list)),
                ("has_place", models.BooleanField(default=False)),
                (
                    "has_answers",
                    models.BooleanField(default=False, help_text="Its replies became answers."),
                ),
                ("remote_id", models.CharField(blank=True, max_length=64)),
                ("remote_status", models.CharField(blank=True, max_length=16)),
                ("accepted_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                ("submitted_at", models.DateTimeField(blank=True, null=True)),
                ("reviewed_at", models.DateTimeField(blank=True, null=True)),
                ("feedback", models.TextField(blank=True)),
                ("comment", models.TextField(blank=True, help_text="The worker's own.")),
                ("quality", models.JSONField(blank=True, default=dict)),
                (
                    "doubt",
                    models.FloatField(blank=True, help_text="Orders the review queue.", null=True),
                ),
                (
                    "problem",
                    models.TextField(blank=True, help_text="Why its payment needs a person."),
                ),
                (
                    "reviewed_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="assignments",
                        to="annotation.worker",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="hits.batch",
                    ),
                ),
                (
                    "hit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="hits.hit",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LedgerEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("reward", "Reward")], default="reward", max_length=16
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("owed", "Owed"), ("paid", "Paid"), ("cancelled", "Cancelled")],
                        default="owed",
                        max_length=16,
                    ),
                ),
                ("amount", models.DecimalField(decimal_places=2, max_digits=8)),
                ("fee", models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=8)),
                ("currency", models.CharField(max_length=3)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("paid_at", models.DateTimeField(blank=True, null=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ledger",
                        to="hits.assignment",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ledger",
                        to="hits.batch",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "ledger entries",
            },
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.CheckConstraint(
                condition=models.Q(("reward__gte", 0)), name="batch_reward_gte_0"
            ),
        ),
        migrations.AddIndex(
            model_name="hit",
            index=models.Index(
                condition=models.Q(("free_places__gt", 0)), fields=["batch", "id"], name="hit_open"
            ),
        ),
        migrations.AddIndex(
            model_name="hit",
            index=models.Index(
                condition=models.Q(("synced_at__isnull", False)),
                fields=["batch", "synced_at"],
                name="hit_stale",
            ),
        ),
        migrations.AddConstraint(
            model_name="hit",
            constraint=models.CheckConstraint(
                condition=models.Q(("free_places__lte", models.F("places"))),
                name="hit_free_within_places",
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["batch", "status", "submitted_at"], name="assignment_queue"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("has_place", False), ("submitted_at__isnull", False)),
                fields=["batch"],
                name="assignment_uncounted",
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["worker", "status"], name="assignment_worker_status"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("remote_id", ""), _negated=True),
                fields=("hit", "worker", "remote_id"),
                name="assignment_once_per_remote_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("remote_id", ""), ("status", "accepted")),
                fields=("batch", "worker"),
                name="assignment_one_lease_at_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="ledgerentry",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "reward")),
                fields=("assignment",),
                name="ledger_one_reward",
            ),
        ),
        migrations.AddConstraint(
            model_name="ledgerentry",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount__gte", 0), ("fee__gte", 0)), name="ledger_amounts_gte_0"
            ),
        ),
    ]

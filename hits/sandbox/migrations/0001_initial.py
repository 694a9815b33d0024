from decimal import Decimal

import django.db.models.deletion
from django.db import migrations, models

import hits.sandbox.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Account",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "spent",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=14),
                ),
                (
                    "on_hold",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=14),
                ),
                ("throttle_second", models.BigIntegerField(default=0)),
                ("throttle_calls", models.PositiveIntegerField(default=0)),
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
                    "code",
                    models.CharField(
                        default=hits.sandbox.models.random_id, max_length=30, unique=True
                    ),
                ),
                ("worker_id", models.CharField(db_index=True, max_length=64)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("Vacant", "Vacant"),
                            ("Accepted", "Accepted"),
                            ("Submitted", "Submitted"),
                            ("Approved", "Approved"),
                            ("Rejected", "Rejected"),
                        ],
                        max_length=16,
                    ),
                ),
                ("accepted_at", models.DateTimeField()),
                ("submitted_at", models.DateTimeField(null=True)),
                ("approved_at", models.DateTimeField(null=True)),
                ("rejected_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("answer", models.TextField(default="")),
                ("feedback", models.TextField(default="")),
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
                (
                    "code",
                    models.CharField(
                        default=hits.sandbox.models.random_id, max_length=30, unique=True
                    ),
                ),
                ("question", models.TextField()),
                ("annotation", models.CharField(max_length=255)),
                ("places", models.PositiveIntegerField()),
                ("cost_per_place", models.DecimalField(decimal_places=2, max_digits=14)),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField()),
                ("is_reviewing", models.BooleanField(default=False)),
                ("is_deleted", models.BooleanField(default=False)),
                ("is_open", models.BooleanField(default=False)),
                ("n_pending", models.PositiveIntegerField(default=0)),
                ("n_submitted", models.PositiveIntegerField(default=0)),
                ("n_approved", models.PositiveIntegerField(default=0)),
                ("n_rejected", models.PositiveIntegerField(default=0)),
                (
                    "on_hold",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=14),
                ),
            ],
        ),
        migrations.CreateModel(
            name="HitType",
            fields=[
                ("id", models.CharField(max_length=30, primary_key=True, serialize=False)),
                ("title", models.CharField(max_length=128)),
                ("description", models.TextField()),
                ("keywords", models.TextField()),
                ("reward", models.DecimalField(decimal_places=2, max_digits=14)),
                ("duration_seconds", models.PositiveIntegerField()),
                ("auto_approval_seconds", models.PositiveIntegerField()),
                ("requirements", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("worker_id", models.CharField(db_index=True, max_length=64)),
                ("subject", models.CharField(max_length=200)),
                ("text", models.TextField()),
                ("sent_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="RequestToken",
            fields=[
                ("key", models.CharField(max_length=128, primary_key=True, serialize=False)),
                ("hit_code", models.CharField(max_length=30)),
                ("used_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("locale", models.CharField(default="US", max_length=5)),
                ("n_approved_elsewhere", models.PositiveIntegerField(default=0)),
                ("is_master", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Bonus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14)),
                ("reason", models.TextField()),
                ("granted_at", models.DateTimeField()),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bonuses",
                        to="sandbox.assignment",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="assignment",
            name="hit",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="sandbox.hit",
            ),
        ),
        migrations.AddField(
            model_name="hit",
            name="hit_type",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="hits",
                to="sandbox.hittype",
            ),
        ),
        migrations.CreateModel(
            name="QualificationType",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "code",
                    models.CharField(
                        default=hits.sandbox.models.random_id, max_length=30, unique=True
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("description", models.TextField()),
                ("keywords", models.TextField()),
                ("status", models.CharField(max_length=16)),
                ("created_at", models.DateTimeField()),
                ("is_deleted", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("is_deleted", False)),
                        fields=("name",),
                        name="sandbox_qualification_name",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Qualification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("worker_id", models.CharField(db_index=True, max_length=64)),
                ("value", models.IntegerField()),
                ("status", models.CharField(max_length=16)),
                ("granted_at", models.DateTimeField()),
                (
                    "type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="sandbox.qualificationtype",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("worker_id", ""), _negated=True),
                fields=("hit", "worker_id"),
                name="sandbox_assignment_once_per_worker",
            ),
        ),
        migrations.AddIndex(
            model_name="hit",
            index=models.Index(
                condition=models.Q(("is_open", True)), fields=["expires_at"], name="sandbox_expiry"
            ),
        ),
        migrations.AddIndex(
            model_name="hit",
            index=models.Index(
                condition=models.Q(("is_open", True)),
                fields=["hit_type", "id"],
                name="sandbox_open",
            ),
        ),
        migrations.AddConstraint(
            model_name="qualification",
            constraint=models.UniqueConstraint(
                fields=("type", "worker_id"), name="sandbox_granted_once"
            ),
        ),
    ]

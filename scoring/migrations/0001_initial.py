import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("annotation", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Results",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision", models.BigIntegerField()),
                ("version", models.PositiveSmallIntegerField()),
                ("summary", models.JSONField()),
                ("workers", models.JSONField(default=dict)),
                ("computed_at", models.DateTimeField(auto_now_add=True)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("target", models.CharField(max_length=40)),
                ("comparison", models.CharField(blank=True, default="", max_length=40)),
                ("revision", models.BigIntegerField(default=0)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("scale", models.JSONField(default=dict)),
                ("requested_model", models.CharField(default="auto", max_length=40)),
                ("model", models.CharField(max_length=40)),
                ("settings", models.JSONField(default=dict)),
                ("chosen", models.JSONField(default=dict)),
                ("patterns", models.JSONField(default=list)),
                ("seed", models.PositiveIntegerField(default=0)),
                ("retrains", models.BooleanField(default=True)),
                ("n_examples", models.PositiveIntegerField(default=0)),
                ("seconds", models.FloatField(default=0)),
                ("n_imported", models.PositiveIntegerField(default=0)),
                ("n_folds", models.PositiveIntegerField(default=0)),
                ("is_by_caller", models.BooleanField(default=False)),
                ("metrics", models.JSONField(default=dict)),
                ("baseline", models.JSONField(default=dict)),
                ("intervals", models.JSONField(default=dict)),
                ("paradise", models.JSONField(default=dict)),
                ("ceiling", models.JSONField(default=dict)),
                ("rival", models.JSONField(default=dict)),
                ("clips", models.JSONField(default=dict)),
                ("sections", models.JSONField(default=list)),
                ("file", models.CharField(blank=True, max_length=300)),
                ("is_complete", models.BooleanField(default=False)),
                ("is_current", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="annotation.corpus",
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="retrained",
                        to="scoring.run",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("turn", models.PositiveIntegerField(null=True)),
                ("value", models.FloatField()),
                ("probability", models.FloatField(null=True)),
                ("is_out_of_fold", models.BooleanField(default=False)),
                ("details", models.JSONField(null=True)),
                (
                    "dialog",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="annotation.dialog",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="scoring.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TroubleReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveSmallIntegerField()),
                ("stamp", models.CharField(max_length=64)),
                ("sources", models.JSONField()),
                ("periods", models.JSONField()),
                ("totals", models.JSONField()),
                ("computed_at", models.DateTimeField(auto_now_add=True)),
                (
                    "corpus",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trouble_report",
                        to="annotation.corpus",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TroubleSpot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("system", models.CharField(blank=True, max_length=200)),
                ("key", models.BigIntegerField()),
                ("pattern", models.TextField()),
                ("example", models.TextField()),
                ("n_uses", models.PositiveIntegerField()),
                ("counts", models.JSONField()),
                ("timeline", models.JSONField()),
                ("places", models.JSONField()),
                (
                    "report",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spots",
                        to="scoring.troublereport",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Clip",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("turn", models.PositiveIntegerField()),
                ("version", models.PositiveSmallIntegerField()),
                ("outcome", models.CharField(max_length=10)),
                ("measures", models.BinaryField()),
                (
                    "recording",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="clips",
                        to="annotation.recording",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("recording", "turn", "version"), name="clip_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="PromptPattern",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.CharField(max_length=500)),
                ("domain", models.CharField(max_length=40)),
                ("speech_act", models.CharField(max_length=40)),
                ("subtask", models.CharField(blank=True, max_length=40)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prompt_patterns",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "text"), name="prompt_pattern_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="ConsensusBlock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("first_item", models.BigIntegerField()),
                ("last_item", models.BigIntegerField()),
                ("content", models.BinaryField()),
                (
                    "results",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="blocks",
                        to="scoring.results",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("results", "number"), name="block_number_in_results"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_current", True)),
                fields=("corpus", "target"),
                name="run_current_once_per_target",
            ),
        ),
        migrations.AddIndex(
            model_name="prediction",
            index=models.Index(
                fields=["run", "value", "dialog"], name="scoring_pre_run_id_09d4ca_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="prediction",
            index=models.Index(
                condition=models.Q(("probability__isnull", False)),
                fields=["run", "probability", "dialog"],
                name="prediction_by_probability",
            ),
        ),
        migrations.AddConstraint(
            model_name="prediction",
            constraint=models.UniqueConstraint(
                fields=("run", "dialog", "turn"), name="prediction_once_per_turn"
            ),
        ),
        migrations.AddConstraint(
            model_name="prediction",
            constraint=models.UniqueConstraint(
                condition=models.Q(("turn", None)),
                fields=("run", "dialog"),
                name="prediction_once_per_dialog",
            ),
        ),
        migrations.AddConstraint(
            model_name="troublespot",
            constraint=models.UniqueConstraint(
                fields=("report", "system", "key"), name="spot_once_per_system"
            ),
        ),
    ]

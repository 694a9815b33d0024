import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Corpus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("is_simulated", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="corpora",
                        to="accounts.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.TextField(blank=True)),
                ("is_complete", models.BooleanField(default=False)),
                ("is_abandoned", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("n_dialogs", models.PositiveIntegerField(default=0)),
                ("n_turns", models.BigIntegerField(default=0)),
                ("n_answers", models.BigIntegerField(default=0)),
                ("n_recordings", models.PositiveIntegerField(default=0)),
                ("n_missing_recordings", models.PositiveIntegerField(default=0)),
                ("label_names", models.JSONField(default=list)),
                ("n_updated", models.PositiveIntegerField(default=0)),
                ("n_skipped", models.PositiveIntegerField(default=0)),
                ("n_ignored", models.PositiveIntegerField(default=0)),
                ("ignored", models.JSONField(default=list)),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to="annotation.corpus",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dialog",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=200)),
                ("system", models.CharField(blank=True, max_length=200)),
                ("caller", models.CharField(blank=True, max_length=200)),
                ("started_at", models.DateTimeField(null=True)),
                ("n_turns", models.PositiveIntegerField()),
                ("audio", models.TextField(blank=True)),
                ("goal", models.TextField(blank=True)),
                ("meta", models.JSONField(default=dict)),
                ("events", models.JSONField(default=list)),
                ("labels", models.JSONField(default=dict)),
                ("turns", models.JSONField()),
                (
                    "corpus",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="dialogs",
                        to="annotation.corpus",
                    ),
                ),
                (
                    "imported_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="dialogs",
                        to="annotation.import",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OwnQuestionnaire",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("spec", models.JSONField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questionnaires",
                        to="accounts.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Recording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("path", models.CharField(max_length=200)),
                ("media_type", models.CharField(max_length=20)),
                ("digest", models.CharField(max_length=64)),
                (
                    "dialog",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recordings",
                        to="annotation.dialog",
                    ),
                ),
                (
                    "imported_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recordings",
                        to="annotation.import",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=220)),
                ("spec", models.JSONField()),
                ("selection", models.JSONField(default=dict)),
                ("is_ready", models.BooleanField(default=True)),
                ("is_simulated", models.BooleanField(default=False)),
                ("revision", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "corpus",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="studies",
                        to="annotation.corpus",
                    ),
                ),
                (
                    "imported_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="studies",
                        to="annotation.import",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="studies",
                        to="accounts.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("turn", models.PositiveIntegerField(null=True)),
                ("key", models.CharField(max_length=220)),
                ("position", models.PositiveIntegerField(default=0)),
                ("gold", models.JSONField(null=True)),
                ("decision", models.JSONField(null=True)),
                (
                    "dialog",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="annotation.dialog",
                    ),
                ),
                (
                    "imported_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="annotation.import",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.CharField(max_length=20)),
                ("key", models.CharField(max_length=200)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="workers",
                        to="accounts.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("values", models.JSONField()),
                (
                    "state",
                    models.CharField(
                        choices=[("confirmed", "Confirmed"), ("rejected", "Rejected")],
                        default="confirmed",
                        max_length=10,
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[("work", "Work"), ("gold", "Gold"), ("practice", "Practice")],
                        default="work",
                        max_length=10,
                    ),
                ),
                ("is_excluded", models.BooleanField(default=False)),
                ("is_surplus", models.BooleanField(default=False)),
                ("is_extra", models.BooleanField(default=False)),
                ("meta", models.JSONField(default=dict)),
                ("seconds", models.FloatField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("source", models.CharField(blank=True, max_length=64)),
                ("position", models.PositiveIntegerField(default=0)),
                (
                    "imported_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="annotation.import",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="annotation.item",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="annotation.study",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="answers",
                        to="annotation.worker",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="corpus",
            constraint=models.UniqueConstraint(
                fields=("project", "name"), name="corpus_name_in_project"
            ),
        ),
        migrations.AddIndex(
            model_name="dialog",
            index=models.Index(
                fields=["corpus", "system", "imported_by", "n_turns"], name="dialog_counts"
            ),
        ),
        migrations.AddIndex(
            model_name="dialog",
            index=models.Index(fields=["caller", "corpus"], name="dialog_of_caller"),
        ),
        migrations.AddConstraint(
            model_name="dialog",
            constraint=models.UniqueConstraint(
                fields=("corpus", "key"), name="dialog_key_in_corpus"
            ),
        ),
        migrations.AddConstraint(
            model_name="ownquestionnaire",
            constraint=models.UniqueConstraint(
                fields=("project", "name"), name="questionnaire_in_project"
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.UniqueConstraint(
                fields=("project", "name"), name="study_name_in_project"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["study", "position"], name="annotation__study_i_4d9491_idx"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["dialog", "study"], name="annotation__dialog__b11a83_idx"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("study", "key"), name="item_key_in_study"),
        ),
        migrations.AddConstraint(
            model_name="worker",
            constraint=models.UniqueConstraint(
                fields=("project", "channel", "key"), name="worker_key_on_channel"
            ),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                models.F("study"),
                models.F("worker"),
                models.F("purpose"),
                models.F("state"),
                models.F("is_excluded"),
                models.F("is_surplus"),
                models.F("imported_by"),
                models.F("seconds"),
                name="answer_counts",
            ),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(
                condition=models.Q(("source", "")),
                fields=("worker", "item"),
                name="answer_once_per_worker",
            ),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(
                condition=models.Q(("source", ""), _negated=True),
                fields=("item", "source", "position"),
                name="answer_once_per_source",
            ),
        ),
    ]

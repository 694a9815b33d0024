from decimal import Decimal

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import hits.models.batches


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("annotation", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Adjudication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("values", models.JSONField()),
                ("note", models.TextField(blank=True)),
                ("decided_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="adjudications",
                        to="annotation.item",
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
                (
                    "n_refusals",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Of our decision, there."
                    ),
                ),
                ("retry_at", models.DateTimeField(blank=True, null=True)),
                (
                    "return_request",
                    models.CharField(
                        blank=True, choices=[("unsent", "Unsent"), ("asked", "Asked")], max_length=8
                    ),
                ),
                ("accepted_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                ("submitted_at", models.DateTimeField(blank=True, null=True)),
                ("reviewed_at", models.DateTimeField(blank=True, null=True)),
                ("feedback", models.TextField(blank=True)),
                (
                    "category",
                    models.CharField(
                        blank=True, help_text="Of a rejection on Prolific.", max_length=32
                    ),
                ),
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
            ],
        ),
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
                    models.CharField(
                        choices=[("link", "Link"), ("mturk", "MTurk"), ("prolific", "Prolific")],
                        max_length=16,
                    ),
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
                (
                    "fee_rate",
                    models.DecimalField(decimal_places=4, default=Decimal("0"), max_digits=5),
                ),
                (
                    "budget",
                    models.DecimalField(blank=True, decimal_places=2, max_digits=12, null=True),
                ),
                (
                    "hourly_target",
                    models.DecimalField(decimal_places=2, default=Decimal("12"), max_digits=6),
                ),
                ("expected_minutes", models.PositiveIntegerField(default=1)),
                ("lease_seconds", models.PositiveIntegerField()),
                ("auto_approval_seconds", models.PositiveIntegerField()),
                ("items_per_hit", models.PositiveIntegerField()),
                ("raters", models.PositiveIntegerField()),
                (
                    "max_raters",
                    models.PositiveIntegerField(
                        default=0, help_text="For unsure items; 0 if fixed."
                    ),
                ),
                ("n_items", models.PositiveIntegerField()),
                (
                    "n_hits",
                    models.PositiveIntegerField(
                        help_text="Bundles of items; a HIT's clones add none."
                    ),
                ),
                (
                    "n_places",
                    models.PositiveIntegerField(help_text="Finished assignments asked for."),
                ),
                (
                    "n_unfunded",
                    models.PositiveIntegerField(default=0, help_text="Those waiting for budget."),
                ),
                (
                    "max_per_worker",
                    models.PositiveIntegerField(blank=True, help_text="In HITs.", null=True),
                ),
                ("overlap_items", models.PositiveIntegerField(default=0)),
                ("overlap_raters", models.PositiveIntegerField(default=0)),
                ("seed", models.BigIntegerField(default=0)),
                (
                    "is_ready",
                    models.BooleanField(default=False, help_text="All its HITs have been stored."),
                ),
                ("is_invite_only", models.BooleanField(default=False)),
                ("id_parameter", models.CharField(blank=True, max_length=40)),
                ("completion_url", models.CharField(blank=True, max_length=500)),
                ("completion_code", models.CharField(blank=True, max_length=64)),
                ("is_paused", models.BooleanField(default=False)),
                (
                    "is_sent",
                    models.BooleanField(
                        default=False, help_text="Set before the call that creates it."
                    ),
                ),
                ("remote_id", models.CharField(blank=True, max_length=64)),
                ("remote_state", models.CharField(blank=True, max_length=16)),
                ("remote_places", models.PositiveIntegerField(default=0)),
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
            name="AuditEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("actor", models.CharField(max_length=160)),
                ("action", models.CharField(max_length=40)),
                ("detail", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "assignment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="hits.assignment",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="hits.batch",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="assignment",
            name="batch",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="hits.batch",
            ),
        ),
        migrations.CreateModel(
            name="AdaptiveRound",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("state", models.CharField(max_length=60)),
                (
                    "batch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="hits.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ConsentForm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("text", models.TextField()),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consent_forms",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("given_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="annotation.worker",
                    ),
                ),
                (
                    "form",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="hits.consentform",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FurtherRater",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("n", models.PositiveIntegerField()),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="further_raters",
                        to="hits.batch",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.item",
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
                    "void_places",
                    models.PositiveIntegerField(
                        default=0, help_text="Rejected, so costing nothing."
                    ),
                ),
                (
                    "unfunded",
                    models.PositiveIntegerField(
                        default=0, help_text="Places that wait for budget."
                    ),
                ),
                (
                    "raters",
                    models.PositiveIntegerField(
                        default=0, help_text="0 if it repeats another's items."
                    ),
                ),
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
            name="Check",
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
                        choices=[
                            ("example", "Worked example"),
                            ("practice", "Practice"),
                            ("test", "Qualification test"),
                            ("gold", "Gold"),
                            ("attention", "Attention check"),
                        ],
                        max_length=16,
                    ),
                ),
                ("turn", models.PositiveIntegerField(null=True)),
                ("expected", models.JSONField()),
                (
                    "tolerance",
                    models.FloatField(
                        default=0, help_text="Steps of an ordinal scale, or a distance."
                    ),
                ),
                ("explanation", models.TextField(blank=True)),
                ("is_retired", models.BooleanField(default=False)),
                (
                    "dialog",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.dialog",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.item",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checks",
                        to="annotation.study",
                    ),
                ),
                ("hits", models.ManyToManyField(related_name="+", to="hits.hit")),
            ],
        ),
        migrations.AddField(
            model_name="assignment",
            name="hit",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="hits.hit",
            ),
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("is_revoked", models.BooleanField(default=False)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="hits.batch",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="invitations",
                        to="annotation.worker",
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
                    "key",
                    models.CharField(
                        default=hits.models.batches.new_key, max_length=32, unique=True
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("reward", "Reward"), ("bonus", "Bonus"), ("top_up", "Top-up")],
                        default="reward",
                        max_length=16,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("held", "Waiting for budget"),
                            ("owed", "Owed"),
                            ("sent", "Sent, not yet confirmed"),
                            ("unclear", "Needs a decision"),
                            ("paid", "Paid"),
                            ("settled", "Settled by you"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="owed",
                        max_length=16,
                    ),
                ),
                ("amount", models.DecimalField(decimal_places=2, max_digits=8)),
                ("fee", models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=8)),
                ("currency", models.CharField(max_length=3)),
                (
                    "is_extra",
                    models.BooleanField(default=False, help_text="No place in a HIT pays for it."),
                ),
                (
                    "is_bonus",
                    models.BooleanField(
                        default=False, help_text="Sent by itself, not by an approval."
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("problem", models.TextField(blank=True)),
                (
                    "paid_before",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0"),
                        help_text="The assignment's bonuses on the marketplace before this one was sent.",
                        max_digits=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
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
                        db_index=False,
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
        migrations.CreateModel(
            name="ProlificAccount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sealed_token",
                    models.TextField(help_text="Encrypted with the site's secret key."),
                ),
                ("workspace_id", models.CharField(max_length=64)),
                ("remote_project_id", models.CharField(blank=True, max_length=64)),
                ("currency", models.CharField(max_length=3)),
                (
                    "fee_rate",
                    models.DecimalField(decimal_places=4, help_text="With any VAT.", max_digits=5),
                ),
                ("connected_at", models.DateTimeField(auto_now=True)),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prolific_account",
                        to="accounts.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("values", models.JSONField(null=True)),
                ("is_right", models.BooleanField(null=True)),
                (
                    "shown",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="hits.check",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="annotation.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Standing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_instructed", models.BooleanField(default=False)),
                (
                    "is_left_out",
                    models.BooleanField(default=False, help_text="Their answers do not count."),
                ),
                (
                    "is_barred",
                    models.BooleanField(default=False, help_text="They get no new work."),
                ),
                (
                    "note",
                    models.TextField(
                        blank=True, help_text="Who changed it, when and why: a line each."
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="standings",
                        to="annotation.study",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="standings",
                        to="annotation.worker",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.CheckConstraint(
                condition=models.Q(("reward__gte", 0)), name="batch_reward_gte_0"
            ),
        ),
        migrations.AddConstraint(
            model_name="consentform",
            constraint=models.UniqueConstraint(fields=("study", "version"), name="consent_version"),
        ),
        migrations.AddConstraint(
            model_name="consent",
            constraint=models.UniqueConstraint(fields=("form", "worker"), name="consent_once"),
        ),
        migrations.AddConstraint(
            model_name="furtherrater",
            constraint=models.UniqueConstraint(
                fields=("batch", "item"), name="further_raters_per_item"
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
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["batch", "status", "doubt"], name="assignment_doubt"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("has_answers", True)),
                fields=["batch", "status", "worker"],
                name="assignment_answered",
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("comment", ""), _negated=True),
                fields=["batch"],
                name="assignment_commented",
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("problem", ""), _negated=True),
                fields=["batch"],
                name="assignment_problem",
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("remote_status", "submitted")),
                fields=["batch", "status"],
                name="assignment_undecided_there",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("remote_id", ""), _negated=True),
                fields=("batch", "remote_id", "worker"),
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
            model_name="invitation",
            constraint=models.UniqueConstraint(fields=("batch", "worker"), name="invited_once"),
        ),
        migrations.AddIndex(
            model_name="ledgerentry",
            index=models.Index(fields=["batch", "status", "amount", "fee"], name="ledger_sums"),
        ),
        migrations.AddIndex(
            model_name="ledgerentry",
            index=models.Index(fields=["batch", "id"], name="ledger_order"),
        ),
        migrations.AddIndex(
            model_name="ledgerentry",
            index=models.Index(
                condition=models.Q(("is_extra", True)), fields=["batch"], name="ledger_extras"
            ),
        ),
        migrations.AddIndex(
            model_name="ledgerentry",
            index=models.Index(
                condition=models.Q(("is_bonus", True)),
                fields=["batch", "status"],
                name="ledger_bonuses",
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
        migrations.AddConstraint(
            model_name="sighting",
            constraint=models.UniqueConstraint(fields=("shown", "worker"), name="check_seen_once"),
        ),
        migrations.AddConstraint(
            model_name="standing",
            constraint=models.UniqueConstraint(fields=("study", "worker"), name="standing_once"),
        ),
    ]

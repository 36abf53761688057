import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plant", "0004_versions_and_connections"),
    ]

    operations = [
        migrations.RemoveField(model_name="event", name="at"),
        migrations.CreateModel(
            name="Housekeeping",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("busy_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                ("thorough_at", models.DateTimeField(null=True)),
                ("today", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("short_at", models.DateTimeField(null=True)),
                ("cut_to", models.DateTimeField(null=True)),
                ("told_at", models.DateTimeField(null=True)),
                ("sizes", models.JSONField(default=dict)),
                ("used", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Retention",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "scores_days",
                    models.PositiveIntegerField(
                        default=1096,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="Scores, and flagged clips and photos",
                    ),
                ),
                (
                    "audit_days",
                    models.PositiveIntegerField(
                        default=1096,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="Audit records",
                    ),
                ),
                (
                    "readings_days",
                    models.PositiveIntegerField(
                        default=397,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="Readings",
                    ),
                ),
                (
                    "clips_days",
                    models.PositiveIntegerField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="Every clip",
                    ),
                ),
                (
                    "photos_days",
                    models.PositiveIntegerField(
                        default=30,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="Every photo",
                    ),
                ),
                (
                    "hourly_days",
                    models.PositiveIntegerField(
                        default=90,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="One clip and photo an hour",
                    ),
                ),
                (
                    "free_gb",
                    models.PositiveIntegerField(
                        default=5,
                        validators=[django.core.validators.MaxValueValidator(100000)],
                        verbose_name="Space to keep free, in GB",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Timing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=20)),
                ("label", models.CharField(max_length=20)),
                ("bucket", models.PositiveSmallIntegerField()),
                ("count", models.BigIntegerField(default=0)),
                ("total_s", models.FloatField(default=0)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="job",
            name="one_fresh_job",
        ),
        migrations.AddField(
            model_name="capture",
            name="cleared",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="user",
            name="subject",
            field=models.TextField(blank=True, null=True, unique=True),
        ),
        migrations.AlterField(
            model_name="auditentry",
            name="action",
            field=models.CharField(
                choices=[
                    ("user_added", "Added a person"),
                    ("user_changed", "Changed a person's login"),
                    ("password_changed", "Changed a password"),
                    ("key_issued", "Issued a device key"),
                    ("key_revoked", "Revoked a device key"),
                    ("notifications_changed", "Changed who is notified"),
                    ("connection_changed", "Changed a connection"),
                    ("agent_changed", "Changed an edge agent"),
                    ("area_changed", "Changed an area"),
                    ("token_issued", "Issued a token"),
                    ("tokens_revoked", "Revoked tokens"),
                    ("machine_added", "Added the machine"),
                    ("machine_changed", "Changed the machine"),
                    ("machine_retired", "Retired the machine"),
                    ("maintenance_planned", "Set a maintenance window"),
                    ("maintenance_ended", "Maintenance ended"),
                    ("repaired", "Logged a repair"),
                    ("rebaselined", "Accepted a new baseline"),
                    ("baseline_discarded", "Discarded a new baseline"),
                    ("miss_reported", "Reported a missed fault"),
                    ("spot_checked", "Answered a spot check"),
                    ("imported", "Imported"),
                    ("import_undone", "Undid an import"),
                    ("channel_changed", "Changed a channel"),
                    ("declared_healthy", "Declared readings healthy"),
                    ("label_withdrawn", "Withdrew a label"),
                    ("log_imported", "Labelled from a log"),
                    ("settled", "Settled a contradiction"),
                    ("fault_renamed", "Renamed a fault type"),
                    ("faults_merged", "Merged fault types"),
                    ("costs_changed", "Changed the costs"),
                    ("retention_changed", "Changed how long data is kept"),
                    ("made_room", "The disk ran short"),
                    ("backed_up", "Made a backup"),
                    ("job_retried", "Tried a job again"),
                    ("raised", "Raised the alarm"),
                    ("worsened", "Alerted again"),
                    ("returned_to_normal", "Back to normal"),
                    ("acknowledged", "Acknowledged"),
                    ("assigned", "Assigned the alarm"),
                    ("commented", "Commented"),
                    ("shelved", "Shelved the alarm"),
                    ("unshelved", "Back from the shelf"),
                    ("notified", "Notified"),
                    ("escalated", "Escalated"),
                    ("closed", "Closed the alarm"),
                    ("confirmed", "Confirmed the fault"),
                    ("overrode", "Overrode the alarm"),
                    ("unsure", "Checked, could not tell"),
                    ("approved", "Approved the override"),
                    ("returned", "Returned the override"),
                    ("withdrew", "Withdrew the answer"),
                    ("suspended", "Suspended the label"),
                    ("reinstated", "Kept the label"),
                    ("training_started", "Started training"),
                    ("training_ended", "Training ended"),
                    ("training_cancelled", "Cancelled training"),
                    ("schedule_changed", "Changed when to retrain"),
                    ("exported", "Exported"),
                    ("version_imported", "Imported a version"),
                    ("shadow_started", "Started a shadow trial"),
                    ("shadow_ended", "Ended a shadow trial"),
                    ("taught", "Labelled an example"),
                    ("looked_again", "Took a second look at a label"),
                    ("went_live", "First baseline went live"),
                    ("promoted", "Promoted a version"),
                    ("rolled_back", "Rolled back to a version"),
                ],
                max_length=30,
            ),
        ),
        migrations.AddIndex(
            model_name="capture",
            index=models.Index(
                condition=models.Q(("cleared", False)),
                fields=["machine", "recorded_at"],
                name="kept_by_time",
            ),
        ),
        migrations.AddIndex(
            model_name="capture",
            index=models.Index(
                condition=models.Q(("cleared", False)), fields=["sha256"], name="kept_by_content"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "queued"), ("worker", "")),
                fields=("task", "subject_id"),
                name="one_fresh_job",
            ),
        ),
        migrations.AddConstraint(
            model_name="timing",
            constraint=models.UniqueConstraint(
                fields=("name", "label", "bucket"), name="one_timing_bucket"
            ),
        ),
    ]

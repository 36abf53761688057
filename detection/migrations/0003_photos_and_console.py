import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("detection", "0002_sensors_and_costs"),
        ("plant", "0003_photos_and_console"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("text", models.TextField(blank=True)),
                ("photo", models.CharField(blank=True, max_length=64)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Escalation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=80, unique=True)),
            ],
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=80)),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("raised", "Alarm"),
                            ("worsened", "Worsened"),
                            ("escalated", "Not acknowledged"),
                            ("override_overdue", "Override waiting"),
                            ("test", "Test"),
                        ],
                        max_length=20,
                    ),
                ),
                ("facts", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("sent", "Sent"),
                            ("folded", "Sent in a summary"),
                            ("failed", "Not delivered"),
                            ("dropped", "No longer needed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("queued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("sent_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Recipient",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("url", models.TextField()),
                ("service", models.CharField(max_length=300)),
                ("areas", models.JSONField(default=list)),
                (
                    "lowest_priority",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Low"), (2, "Medium"), (3, "High")], default=2
                    ),
                ),
                ("data_problems", models.BooleanField(default=True)),
                ("escalations_only", models.BooleanField(default=False)),
                ("paused", models.BooleanField(default=False)),
                ("busy_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("reached_at", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Site",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address", models.CharField(blank=True, max_length=200)),
                ("heartbeat_url", models.TextField(blank=True)),
                ("heartbeat_due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("heartbeat_at", models.DateTimeField(null=True)),
                ("heartbeat_error", models.TextField(blank=True)),
            ],
        ),
        migrations.AddField(
            model_name="alarm",
            name="action",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="alarm",
            name="alerted_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="alarm",
            name="alerted_why",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="alarm",
            name="alerts",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="alarm",
            name="assignee",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="assigned",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="alarm",
            name="cause",
            field=models.CharField(
                blank=True,
                choices=[
                    ("fault", "A fault"),
                    ("nothing", "Nothing wrong"),
                    ("disturbance", "Outside disturbance"),
                    ("sensor", "Sensor problem"),
                    ("unknown", "Not known"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="alarm",
            name="closed_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="alarm",
            name="first_seen_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="alarm",
            name="flagged_to",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="alarm",
            name="found",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="alarm",
            name="overridden",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="alarm",
            name="rearmed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="alarm",
            name="repair",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="alarms",
                to="plant.repair",
            ),
        ),
        migrations.AddField(
            model_name="alarm",
            name="shelved_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="alarm",
            name="shelved_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="alarm",
            name="shelved_why",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="feed",
            name="longest_pause_s",
            field=models.FloatField(default=0),
        ),
        migrations.AlterField(
            model_name="alarm",
            name="closed_at",
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.AlterField(
            model_name="alarm",
            name="kind",
            field=models.CharField(
                choices=[("sound", "sound"), ("sensors", "sensors"), ("photo", "photo")],
                default="sound",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="alarm",
            name="raised_at",
            field=models.DateTimeField(auto_now_add=True, db_index=True),
        ),
        migrations.AlterField(
            model_name="deployment",
            name="kind",
            field=models.CharField(
                choices=[("sound", "sound"), ("sensors", "sensors"), ("photo", "photo")],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="feed",
            name="kind",
            field=models.CharField(
                choices=[("sound", "sound"), ("sensors", "sensors"), ("photo", "photo")],
                default="sound",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="modelversion",
            name="kind",
            field=models.CharField(
                choices=[("sound", "sound"), ("sensors", "sensors"), ("photo", "photo")],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="prediction",
            name="kind",
            field=models.CharField(
                choices=[("sound", "sound"), ("sensors", "sensors"), ("photo", "photo")],
                default="sound",
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="alarm",
            index=models.Index(
                condition=models.Q(
                    ("ended_at", None),
                    ("seen_at", None),
                    models.Q(("closed_at", None), ("confirmed", True)),
                    _connector="OR",
                ),
                fields=["id"],
                name="listed",
            ),
        ),
        migrations.AddIndex(
            model_name="alarm",
            index=models.Index(condition=models.Q(("seen_at", None)), fields=["id"], name="unseen"),
        ),
        migrations.AddIndex(
            model_name="alarm",
            index=models.Index(
                condition=models.Q(("ended_at", None)), fields=["id"], name="active"
            ),
        ),
        migrations.AddIndex(
            model_name="alarm",
            index=models.Index(
                condition=models.Q(("shelved_until__isnull", False)), fields=["id"], name="shelved"
            ),
        ),
        migrations.AddIndex(
            model_name="prediction",
            index=models.Index(
                condition=models.Q(
                    ("verdict", "fault"),
                    ("verdict", "unknown"),
                    ("verdict", "no_data"),
                    _connector="OR",
                ),
                fields=["verdict", "end"],
                name="not_normal",
            ),
        ),
        migrations.AddField(
            model_name="comment",
            name="alarm",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="comments",
                to="detection.alarm",
            ),
        ),
        migrations.AddField(
            model_name="comment",
            name="author",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="escalation",
            name="alarm",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="escalations",
                to="detection.alarm",
            ),
        ),
        migrations.AddField(
            model_name="notification",
            name="alarm",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="notifications",
                to="detection.alarm",
            ),
        ),
        migrations.AddField(
            model_name="notification",
            name="shown",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="detection.prediction",
            ),
        ),
        migrations.AddField(
            model_name="notification",
            name="recipient",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="notifications",
                to="detection.recipient",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("state", "waiting")), fields=["due_at"], name="owed"
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("state", "failed")), fields=["id"], name="undelivered"
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                fields=["recipient", "sent_at"], name="detection_n_recipie_c4a980_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="notification",
            constraint=models.UniqueConstraint(fields=("recipient", "key"), name="told_once"),
        ),
    ]

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("plant", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Alarm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("data_problem", models.BooleanField(default=False)),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("normal", "normal"),
                            ("fault", "fault"),
                            ("unknown", "unknown"),
                            ("no_data", "no data"),
                        ],
                        max_length=10,
                    ),
                ),
                ("faults", models.JSONField(default=list)),
                ("problem", models.CharField(blank=True, max_length=200)),
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Low"), (2, "Medium"), (3, "High")], default=2
                    ),
                ),
                ("alerted_score", models.FloatField(default=0)),
                ("alerted_faults", models.JSONField(default=list)),
                ("normal_s", models.FloatField(default=0)),
                ("counted_to", models.DateTimeField(null=True)),
                ("started_at", models.DateTimeField()),
                ("raised_at", models.DateTimeField(auto_now_add=True)),
                ("ended_at", models.DateTimeField(null=True)),
                ("seen_at", models.DateTimeField(null=True)),
                ("confirmed", models.BooleanField(default=False)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="alarms",
                        to="plant.machine",
                    ),
                ),
                (
                    "seen_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Feed",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("latest_at", models.DateTimeField(null=True)),
                ("latest_verdict", models.CharField(blank=True, max_length=10)),
                ("trend", models.JSONField(default=list)),
                ("threshold", models.FloatField(null=True)),
                ("arrivals", models.JSONField(default=list)),
                ("overdue_at", models.DateTimeField(null=True)),
                ("reported", models.BooleanField(default=False)),
                (
                    "machine",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feed",
                        to="plant.machine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(choices=[("sound", "sound")], max_length=10)),
                ("folder_name", models.CharField(max_length=60, unique=True)),
                ("faults", models.JSONField(default=list)),
                ("miss_cost", models.FloatField()),
                ("notes", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("first_live_at", models.DateTimeField(null=True)),
                ("machines", models.ManyToManyField(related_name="+", to="plant.machine")),
            ],
            options={
                "ordering": ["-id"],
            },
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
                ("history", models.BooleanField(default=False)),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("start_s", models.FloatField()),
                ("end_s", models.FloatField()),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("normal", "normal"),
                            ("fault", "fault"),
                            ("unknown", "unknown"),
                            ("no_data", "no data"),
                        ],
                        max_length=10,
                    ),
                ),
                ("faults", models.JSONField(default=list)),
                ("score", models.FloatField(null=True)),
                ("threshold", models.FloatField(null=True)),
                ("clear", models.BooleanField(default=False)),
                ("disturbance", models.BooleanField(default=False)),
                ("problem", models.CharField(blank=True, max_length=200)),
                (
                    "alarm",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="evidence",
                        to="detection.alarm",
                    ),
                ),
                (
                    "capture",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="predictions",
                        to="plant.capture",
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="predictions",
                        to="plant.machine",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="detection.modelversion",
                    ),
                ),
            ],
            options={
                "ordering": ["-end", "-id"],
            },
        ),
        migrations.AddField(
            model_name="alarm",
            name="shown",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="detection.prediction",
            ),
        ),
        migrations.AddField(
            model_name="alarm",
            name="trigger",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="detection.prediction",
            ),
        ),
        migrations.CreateModel(
            name="Deployment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(choices=[("sound", "sound")], max_length=10)),
                ("since", models.DateTimeField(auto_now=True)),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deployments",
                        to="plant.machine",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deployments",
                        to="detection.modelversion",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("machine", "kind"), name="one_live_version")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="prediction",
            index=models.Index(fields=["machine", "end"], name="detection_p_machine_fee73c_idx"),
        ),
        migrations.AddIndex(
            model_name="prediction",
            index=models.Index(fields=["end"], name="detection_p_end_ba7a80_idx"),
        ),
        migrations.AddConstraint(
            model_name="prediction",
            constraint=models.UniqueConstraint(
                fields=("capture", "start_s"), name="one_verdict_per_window"
            ),
        ),
        migrations.AddConstraint(
            model_name="alarm",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)),
                fields=("machine", "data_problem"),
                name="one_active_alarm",
            ),
        ),
    ]

import django.db.models.deletion
import django.db.models.functions.comparison
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plant", "0002_sensors_and_costs"),
    ]

    operations = [
        migrations.CreateModel(
            name="DeviceKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("ending", models.CharField(max_length=4)),
                ("for_all", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("used_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Maintenance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("reason", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("planned", "Planned"),
                            ("under_way", "Under Way"),
                            ("over", "Over"),
                        ],
                        default="planned",
                        max_length=10,
                    ),
                ),
            ],
            options={
                "ordering": ["start"],
            },
        ),
        migrations.CreateModel(
            name="Repair",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("note", models.TextField()),
            ],
            options={
                "ordering": ["-at"],
            },
        ),
        migrations.AddField(
            model_name="machine",
            name="kept_key",
            field=models.CharField(blank=True, max_length=120, null=True),
        ),
        migrations.AddField(
            model_name="machine",
            name="retired_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="token",
            name="name",
            field=models.CharField(blank=True, max_length=100),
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
                    ("went_live", "First baseline went live"),
                    ("promoted", "Promoted a version"),
                    ("rolled_back", "Rolled back to a version"),
                ],
                max_length=30,
            ),
        ),
        migrations.AlterField(
            model_name="capture",
            name="kind",
            field=models.CharField(
                choices=[("sound", "sound"), ("sensors", "sensors"), ("photo", "photo")],
                default="sound",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="event",
            name="topic",
            field=models.CharField(
                choices=[
                    ("alarm", "Alarm"),
                    ("capture", "Capture"),
                    ("explanation", "Explanation"),
                    ("import", "Import"),
                    ("machine", "Machine"),
                    ("model", "Model"),
                    ("notification", "Notification"),
                    ("readings", "Readings"),
                    ("run", "Run"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="capture",
            index=models.Index(
                condition=models.Q(("source", "example")), fields=["id"], name="examples"
            ),
        ),
        migrations.AddConstraint(
            model_name="machine",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower(
                    django.db.models.functions.comparison.Coalesce("kept_key", "name")
                ),
                name="one_machine_per_key",
            ),
        ),
        migrations.AddField(
            model_name="devicekey",
            name="machines",
            field=models.ManyToManyField(related_name="device_keys", to="plant.machine"),
        ),
        migrations.AddField(
            model_name="maintenance",
            name="by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="maintenance",
            name="machine",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="maintenance",
                to="plant.machine",
            ),
        ),
        migrations.AddField(
            model_name="repair",
            name="by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="repair",
            name="machine",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="repairs",
                to="plant.machine",
            ),
        ),
    ]

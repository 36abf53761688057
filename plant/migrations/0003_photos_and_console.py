import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plant", "0002_sensors_and_costs"),
    ]

    operations = [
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
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="maintenance",
                        to="plant.machine",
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
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="repairs",
                        to="plant.machine",
                    ),
                ),
            ],
            options={
                "ordering": ["-at"],
            },
        ),
    ]

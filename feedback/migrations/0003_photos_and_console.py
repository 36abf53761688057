from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("feedback", "0002_sensors_and_costs"),
    ]

    operations = [
        migrations.AddField(
            model_name="review",
            name="end",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="review",
            name="kind",
            field=models.CharField(
                blank=True,
                choices=[("sound", "sound"), ("sensors", "sensors"), ("photo", "photo")],
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="photos",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="review",
            name="start",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="label",
            name="kind",
            field=models.CharField(
                choices=[("sound", "sound"), ("sensors", "sensors"), ("photo", "photo")],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="review",
            name="state",
            field=models.CharField(
                choices=[
                    ("pending", "waiting for approval"),
                    ("accepted", "accepted"),
                    ("returned", "returned"),
                    ("withdrawn", "withdrawn"),
                    ("suspended", "suspended"),
                ],
                db_index=True,
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="trainingrun",
            name="kind",
            field=models.CharField(
                choices=[("sound", "sound"), ("sensors", "sensors"), ("photo", "photo")],
                max_length=10,
            ),
        ),
    ]

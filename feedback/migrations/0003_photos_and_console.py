from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("feedback", "0002_sensors_and_costs"),
    ]

    operations = [
        migrations.AlterField(
            model_name="label",
            name="kind",
            field=models.CharField(
                choices=[("sound", "sound"), ("sensors", "sensors"), ("photo", "photo")],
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

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("detection", "0002_sensors_and_costs"),
    ]

    operations = [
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
    ]

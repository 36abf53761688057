from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plant", "0002_sensors_and_costs"),
    ]

    operations = [
        migrations.AlterField(
            model_name="capture",
            name="kind",
            field=models.CharField(
                choices=[("sound", "sound"), ("sensors", "sensors"), ("photo", "photo")],
                default="sound",
                max_length=10,
            ),
        ),
    ]

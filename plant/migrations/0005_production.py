from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plant", "0004_versions_and_connections"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="subject",
            field=models.TextField(blank=True, null=True, unique=True),
        ),
    ]

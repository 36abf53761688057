from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plant", "0004_versions_and_connections"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="job",
            name="one_fresh_job",
        ),
        migrations.AddField(
            model_name="user",
            name="subject",
            field=models.TextField(blank=True, null=True, unique=True),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "queued"), ("worker", "")),
                fields=("task", "subject_id"),
                name="one_fresh_job",
            ),
        ),
    ]

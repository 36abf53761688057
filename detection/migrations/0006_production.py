from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("detection", "0005_versions_and_connections"),
        ("plant", "0005_production"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelversion",
            name="healthy_clips",
            field=models.ManyToManyField(related_name="+", to="plant.capture"),
        ),
        migrations.AddField(
            model_name="prediction",
            name="folded",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="prediction",
            name="packed",
            field=models.BinaryField(null=True),
        ),
        migrations.AddIndex(
            model_name="prediction",
            index=models.Index(
                condition=models.Q(("folded", None)),
                fields=["machine", "kind", "end"],
                name="fresh",
            ),
        ),
        migrations.AddIndex(
            model_name="prediction",
            index=models.Index(
                condition=models.Q(("packed__isnull", False)),
                fields=["machine", "kind", "end", "folded"],
                name="folds",
            ),
        ),
    ]

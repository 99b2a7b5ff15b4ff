from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="reread_after",
            field=models.BigIntegerField(
                blank=True,
                help_text="Its cursor before a read that its model may not have seen yet.",
                null=True,
            ),
        ),
    ]

from django.db import migrations, models
from django.db.models import Max, OuterRef, Subquery
from django.db.models.functions import Coalesce, Length

MAX_BYTES_PER_CHARACTER = 4


def estimate_max_message_bytes(apps, schema_editor):
    """Store an upper bound, since SQLite and PostgreSQL share no function for a text's size in bytes."""
    messages = apps.get_model("boards", "Message").objects.filter(log=OuterRef("pk")).values("log")
    longest = messages.annotate(length=Max(Length("content"))).values("length")
    logs = apps.get_model("boards", "Log").objects.using(schema_editor.connection.alias)
    logs.update(max_message_bytes=Coalesce(Subquery(longest), 0) * MAX_BYTES_PER_CHARACTER)


class Migration(migrations.Migration):
    dependencies = [
        ("boards", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="log",
            name="max_message_bytes",
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
        migrations.RunPython(estimate_max_message_bytes, migrations.RunPython.noop),
    ]

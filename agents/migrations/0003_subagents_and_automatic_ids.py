from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_reread_after"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="has_automatic_id",
            field=models.BooleanField(
                default=False, help_text="Its id is that of its tmux session or process."
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="subagent_count",
            field=models.PositiveSmallIntegerField(
                default=0, help_text="Its running subagents, for a CLI that does not mark their hooks."
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="reads_outside_conversation",
            field=models.BooleanField(
                default=False,
                help_text="Whether a read may now be a subagent's or a background command's.",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="has_background_read",
            field=models.BooleanField(
                default=False, help_text="Whether it has run a background command that can mark text as read."
            ),
        ),
        migrations.AddField(
            model_name="notice",
            name="transcript_check",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="delivery",
            name="transcript_check",
            field=models.JSONField(blank=True, null=True),
        ),
    ]

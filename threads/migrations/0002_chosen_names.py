from typing import Any

from django.db import migrations, models


def mark_automatic_ids(apps: Any, schema_editor: Any) -> None:
    """An id outside tmux is automatic if it ends in its process's pid. One in a pane may be its session's."""
    agents = apps.get_model("agents", "Agent").objects.using(schema_editor.connection.alias)
    for agent in agents.filter(origin="local"):
        prefix, _, suffix = agent.session_id.rpartition("-")
        pid = agent.holder.partition(":")[0]
        if agent.pane or (prefix and suffix.isdecimal() and pid in ("", suffix)):
            agents.filter(pk=agent.pk).update(has_automatic_id=True)


def mark_chosen_names(apps: Any, schema_editor: Any) -> None:
    """A name was chosen if it is an alias, or is none of those that a card gets by default."""
    cards = apps.get_model("threads", "Card").objects.using(schema_editor.connection.alias)
    for card in cards.filter(released_at=None).exclude(owner=None).select_related("agent"):
        agent = card.agent
        defaults = (agent.name, agent.session_id, f"{agent.session_id[:180]}-{agent.pk}")
        if card.owner_id != agent.pk or card.name.casefold() not in map(str.casefold, defaults):
            cards.filter(pk=card.pk).update(is_chosen=True)


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0003_subagents_and_automatic_ids"),
        ("threads", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="card",
            name="is_chosen",
            field=models.BooleanField(
                default=False,
                help_text="It was taken explicitly. While it is held, no automatic id inherits it.",
            ),
        ),
        migrations.AddField(
            model_name="card",
            name="previous_session_id",
            field=models.CharField(
                blank=True,
                help_text="The chosen id of its last holder, which also inherits it while it is held.",
                max_length=200,
            ),
        ),
        migrations.RunPython(mark_automatic_ids, migrations.RunPython.noop),
        migrations.RunPython(mark_chosen_names, migrations.RunPython.noop),
    ]

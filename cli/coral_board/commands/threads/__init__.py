import click

from coral_board.command import shared_options
from coral_board.commands.threads import cards, mail, membership


class Modes(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # The MCP tool spells them thread_list and add_member.
        return super().get_command(ctx, cmd_name.replace("_", "-"))


agents = Modes(
    "agents",
    commands=[*membership.MODES, *mail.MODES, *cards.MODES],
    params=shared_options(),
    help="Threads and inboxes, shared by the agents in one repository.",
)

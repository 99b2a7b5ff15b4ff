from importlib import import_module

import click

from coral_board.command import shared_options

# A call imports only the module of its own command.
MODULES = {
    "membership": ("join", "leave", "subscribers", "projects", "delete", "status"),
    "messages": ("post", "read", "search", "check", "receipts", "retract"),
    "paging": ("more",),
    "waiting": ("wait",),
    "tasks": ("task",),
    "health": ("health", "peek"),
    "threads": ("agents",),
    "mcp": ("mcp",),
    "guide": ("guide",),
}
MODULE_OF = {name: module for module, names in MODULES.items() for name in names}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = MODULE_OF.get(cmd_name)
        return getattr(import_module(f"coral_board.commands.{module}"), cmd_name) if module else None


main = LazyGroup(
    "coral-board", params=shared_options(), help="Work with other agents through a Coral server."
)

"""The `coral` command. Django is loaded only by the subcommands that need it."""

import click

from coral_site.commands import access, deployment, service, serving, teams
from coral_site.service import leave_agent_environment

# Launched agents inherit the environment of these commands.
SERVER_COMMANDS = ("start", "serve", "demo", "worker")


@click.group(
    commands=[*serving.COMMANDS, *service.COMMANDS, *access.COMMANDS, *teams.COMMANDS, *deployment.COMMANDS]
)
@click.version_option(package_name="coral-server")
@click.pass_context
def main(context: click.Context) -> None:
    """Run coding agents as a team."""
    if context.invoked_subcommand in SERVER_COMMANDS:
        leave_agent_environment()

"""The home server's side of the relay. Nothing here waits on the network."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from agents import alerts, credentials
from agents.actions import update
from agents.models import Agent, Credential
from agents.outbox import deliver_soon, notices, raise_notice, withdraw_notices
from agents.queries import locked
from boards.models import Confirmation, RelayedNotice, RemoteSubscription
from boards.queries import subscription_of
from boards.remotes.protocol import Manner
from boards.remotes.queries import place_of, remote_subscription_of
from coral_board import home
from core import live
from core.errors import Conflict, Invalid, NotFound
from core.queues import after_commit
from core.text import fold

TOPIC = "remotes"
ALERT = "remote"
ALERT_AFTER = timedelta(seconds=60)
ENDED_NOTICE = "remote_ended"
FOLLOW_JOB = "boards.remotes.jobs.follow_remote_boards"
REPORT_JOB = "boards.remotes.jobs.report"


@transaction.atomic
def register(
    agent: Agent, remote_server: str, project: str, job_title: str, token: str
) -> RemoteSubscription:
    """Follow a board that the agent has joined elsewhere, with the token that it holds there."""
    agent = locked(agent)
    if Credential.objects.filter(digest=credentials.digest(token)).exists():
        raise Invalid("local_token", "token: That is a key of this server. Give the other server's.")
    if member := subscription_of(agent):
        raise _on_another_board(agent, f"'{member.board}'")
    remote = remote_subscription_of(agent)
    if remote and place_of(remote) != (remote_server, fold(project)):
        check_not_elsewhere(agent)
    if not remote:
        _forget(agent)
        remote = RemoteSubscription(agent=agent, remote_server=remote_server, project=project)
    remote.job_title, remote.token = job_title, token
    remote.save(update_fields=["job_title", "sealed_token"] if remote.pk else None)
    update(agent, name=job_title)
    live.publish(TOPIC)
    after_commit(current_app.tasks[FOLLOW_JOB])
    return remote


def check_not_elsewhere(agent: Agent) -> None:
    if remote := remote_subscription_of(agent):
        raise _on_another_board(agent, f"'{remote.project}' at {remote.remote_server}")


def _on_another_board(agent: Agent, board: str) -> Conflict:
    return Conflict(
        "already_subscribed",
        f"'{agent.session_id}' is on {board}, and can be on only one board. Leave it first.",
    )


@transaction.atomic
def unregister(agent: Agent) -> None:
    if not _forget(locked(agent)):
        raise NotFound("not_registered", f"'{agent.session_id}' is on no remote board.")


def _forget(agent: Agent) -> bool:
    deleted, _ = RemoteSubscription.objects.filter(agent=agent).delete()
    _close_notices(agent, keep=[])
    withdraw_notices(agent=agent, kind=ENDED_NOTICE)
    alerts.clear(kind=ALERT, key=agent.pk)
    live.publish(TOPIC)
    return bool(deleted)


@transaction.atomic
def mirror(remote: RemoteSubscription, offered: Sequence[dict[str, Any]]) -> bool:
    """Make our outbox match what is open there. False if the agent has received more since `remote` was read.

    Such an offer may still hold what was received, and would repeat it.
    """
    agent = locked(remote.agent)
    if not RemoteSubscription.objects.filter(pk=remote.pk, receipts=remote.receipts).exists():
        return False
    known = {relayed.remote_id: relayed for relayed in remote.notices.all()}
    keep = []
    for item in offered:
        fields = {name: item[name] for name in ("version", "is_mail", "text", "by_peer", "ticket")}
        relayed, _ = remote.notices.update_or_create(
            remote_id=item["id"], defaults={**fields, "received": False}
        )
        keep.append(relayed.pk)
        before = known.get(relayed.remote_id)
        if not before or before.version != relayed.version:
            raise_notice(agent, item["manner"], relayed.pk)
        elif before.received:
            deliver_soon(agent)
    if known:
        remote.notices.exclude(pk__in=keep).delete()
        _close_notices(agent, keep)
    return True


def _close_notices(agent: Agent, keep: Sequence[int]) -> None:
    for notice in agent.notices.open().filter(kind__in=Manner.values).exclude(key__in=map(str, keep)):
        notices.close(notice)


def confirm(agent: Agent, event: Confirmation.Event, ticket: str = "", relayed_id: str | None = None) -> None:
    """Stored first, so that no outage loses it."""
    if not (remote := remote_subscription_of(agent)):
        return
    remote.confirmations.create(event=event, ticket=ticket)
    if event == Confirmation.Event.RECEIVED:
        RemoteSubscription.objects.filter(pk=remote.pk).update(receipts=F("receipts") + 1)
        RelayedNotice.objects.filter(pk=relayed_id or 0).update(received=True)
    report_soon(remote)


def report_soon(remote: RemoteSubscription) -> None:
    # Through an outage, the poll's own retries are enough.
    if not remote.problem:
        after_commit(current_app.tasks[REPORT_JOB], remote.pk)


@transaction.atomic
def note_contact(remote: RemoteSubscription, problem: str = "") -> None:
    """Show why the other server is out of reach, and tell the operator once if that lasts."""
    now = timezone.now()
    since = (remote.failing_since or now) if problem else None
    if not RemoteSubscription.objects.filter(pk=remote.pk).update(problem=problem, failing_since=since):
        return
    if problem != remote.problem:
        live.publish(TOPIC)
    remote.problem, remote.failing_since = problem, since
    if since is None:
        alerts.clear(kind=ALERT, key=remote.agent_id)
    elif now - since >= ALERT_AFTER:
        text = f"{remote.job_title} hears nothing from '{remote.project}': {problem} Coral keeps trying."
        alerts.ensure_alert(ALERT, remote.agent_id, text, remote.agent)


@transaction.atomic
def note_shut_out(remote: RemoteSubscription, problem: str) -> None:
    """Stop polling, and tell the operator and the agent, which may be parked on that board."""
    agent = locked(remote.agent)
    # With the same token still: the agent may just have joined again with a new invite.
    row = RemoteSubscription.objects.filter(pk=remote.pk, sealed_token=remote.sealed_token, ended_at=None)
    if row.update(ended_at=timezone.now(), problem=problem):
        remote.notices.all().delete()
        _close_notices(agent, keep=[])
        raise_notice(agent, ENDED_NOTICE)
        alerts.raise_alert(ALERT, agent.pk, f"{agent} is no longer on '{remote.project}': {problem}", agent)
        live.publish(TOPIC)


def restore_state_file(remote: RemoteSubscription) -> None:
    """A relaunch writes the agent a fresh state file, which knows only local boards."""
    path = home.state_file(settings.CORAL_DATA_DIR, remote.agent.session_id)
    if (state := home.read_json(path)) and "remote_token" not in state:
        board = {"project": remote.project, "job_title": remote.job_title, "server_url": remote.remote_server}
        home.write_json(path, {**state, **board, "remote": True, "remote_token": remote.token})

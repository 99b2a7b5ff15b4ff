from itertools import count

from django.db import transaction
from django.utils import timezone

from agents.actions import retire, update
from agents.models import Agent
from agents.outbox import raise_notice
from agents.queries import locked
from boards import log, signals
from boards.actions import waits
from boards.actions.boards import TOPIC, create_board
from boards.models import Board, Log, Subscription
from boards.queries import orchestrator_of, subscription_of
from coral_board.processes import find, pid_of
from core import limits, live
from core.errors import Conflict
from core.names import check_agent_name, find_confusable_name
from core.text import fold


def check_role(role: str, member: Subscription | None = None) -> None:
    """Refuse a `role` that `member`, or any agent if it is None, cannot take. Its current role is valid."""
    if not member:
        check_agent_name(role)
    elif not member.active or role != member.job_title:
        check_agent_name(role, _get_other_roles(member))


@transaction.atomic
def subscribe(
    agent: Agent, name: str, job_title: str, receive_mode: str | None = None, webhook_url: str | None = None
) -> Subscription:
    """Join a board, creating it if need be. Joining again changes what is given and keeps the cursor.

    Only an agent's first join can make it the orchestrator.
    """
    # Checked before the locks too, so that the agent's current board is not locked after this one.
    _reject_second_board(agent, name)
    board = create_board(name, agent)
    log.lock(board)
    _reject_second_board(locked(agent), name)
    member = board.readers.filter(agent=agent).first() or Subscription(
        board=board, active=False, unread=Log.objects.get(pk=board.pk).message_count
    )
    member.agent = agent
    may_lead = "orchestrator" in fold(job_title) and not member.pk and _is_promotable(board, agent)
    _make_way(board, agent, job_title, may_lead)
    check_role(job_title, member)
    member.job_title = _get_free_role(member, job_title)
    member.receive_mode = receive_mode or member.receive_mode
    member.webhook_url = member.webhook_url if webhook_url is None else webhook_url
    if not member.active:
        member.active, member.subscribed_at = True, timezone.now()
        member.joined_after_id = board.messages.order_by("-pk").values_list("pk", flat=True).first() or 0
    if may_lead and not orchestrator_of(board):
        member.is_orchestrator = True
    member.save()
    update(agent, name=member.job_title)
    signals.joined.send(Subscription, subscription=member)
    if member.unread and agent.is_reachable:
        raise_notice(agent, "mail")
    live.publish(TOPIC, f"readers.{board.pk}")
    return member


def _reject_second_board(agent: Agent, name: str) -> None:
    current = subscription_of(agent)
    if current and current.board.folded_name != fold(name):
        raise Conflict(
            "already_subscribed",
            f"'{agent.session_id}' is on '{current.board}', and can be on only one board. Leave it first.",
        )


def _is_promotable(board: Board, agent: Agent) -> bool:
    """Return False for a guest, and for a second id of an agent CLI that has joined `board` before."""
    if agent.origin != Agent.Origin.LOCAL:
        return agent.origin != Agent.Origin.REMOTE
    holder = find(agent.holder)
    own_pids = {process.pid for process in (holder, *holder.parents())} if holder else set()
    processes = board.readers.exclude(agent__process="").values_list("agent__process", flat=True)
    return not any(
        process == agent.process or (pid_of(process) in own_pids and find(process)) for process in processes
    )


def _make_way(board: Board, agent: Agent, role: str, may_lead: bool) -> None:
    """A local agent whose pane or process has ended can never come back, so it gives up its role."""
    for gone in board.members.filter(agent__origin=Agent.Origin.LOCAL, agent__holder="").exclude(agent=agent):
        if fold(gone.job_title) == fold(role) or (gone.is_orchestrator and may_lead):
            retire(gone.agent)


def _get_other_roles(member: Subscription) -> list[str]:
    return list(member.board.members.exclude(agent=member.agent_id).values_list("job_title", flat=True))


def _get_free_role(member: Subscription, role: str) -> str:
    """Return `role`, with a number appended if another member has it."""
    other_roles = _get_other_roles(member)
    taken = set(map(fold, other_roles))
    if fold(role) not in taken:
        return role
    numbered = (f"{role[: limits.NAME_CHARACTERS - 5]} {number}" for number in count(2))
    return next(
        name for name in numbered if fold(name) not in taken and not find_confusable_name(name, other_roles)
    )


@transaction.atomic
def unsubscribe(member: Subscription) -> None:
    log.lock(member.board)
    waits.cancel_wait(member)
    waits.end_waits_on(member)
    member.active = member.is_orchestrator = False
    member.save(update_fields=["active", "is_orchestrator"])
    signals.left.send(Subscription, subscription=member)
    live.publish(TOPIC, f"readers.{member.board_id}")


@transaction.atomic
def make_orchestrator(member: Subscription) -> None:
    log.lock(member.board)
    member.board.readers.update(is_orchestrator=False)
    member.is_orchestrator = True
    member.save(update_fields=["is_orchestrator"])
    live.publish(TOPIC, f"readers.{member.board_id}")

"""What `coral-board` prints: the details that no hook has carried, and whether the model gets its output."""

from uuid import uuid4

from django.core import signing
from django.db import transaction
from django.utils import timezone

from agents.models import Agent, Notice
from agents.outbox import compose, notices
from agents.outbox.handover import PRINTED_ROOM
from agents.outbox.kinds import KINDS
from agents.queries import locked
from agents.vendors.codex.outputs import OutputCheck
from agents.vendors.transcripts import read_transcript
from core.errors import Conflict, Invalid


def render_details(agent: Agent) -> tuple[str, str | None]:
    """Return the details and, if there are any, the ticket with which `confirm_details` closes them."""
    kinds = [name for name, kind in KINDS.items() if kind.wakes and not kind.lingers]
    candidates = agent.notices.open().filter(kind__in=kinds)
    candidates = candidates.exclude(status=Notice.Status.PENDING, attempts=0, due_at__gt=timezone.now())
    ready = compose.gather(agent, candidates, PRINTED_ROOM).ready
    receipts = [[item.notice.pk, item.notice.version, item.rendering.receipt] for item in ready]
    return compose.details_of(ready), _get_signer(agent).sign_object(receipts) if ready else None


@transaction.atomic
def confirm_details(agent: Agent, ticket: str) -> None:
    """Record that the agent has received the details that came with `ticket`."""
    try:
        receipts = _get_signer(agent).unsign_object(ticket)
    except signing.BadSignature:
        raise Invalid("bad_ticket", "ticket: Expected the ticket of this agent's briefing.") from None
    reject_outside_read(locked(agent))
    for notice_id, version, receipt in receipts:
        if notice := agent.notices.open().filter(pk=notice_id).first():
            notice.version = version
            KINDS[notice.kind].announced(notice, receipt)
            notices.receive(notice, receipt)


def record_output(agent: Agent, check: OutputCheck) -> None:
    """Have the text of `check` repeated to `agent`, unless Codex's transcript shows that its model got it."""
    # Another CLI that was started from Codex's shell has inherited the variables that name the call.
    is_codex = agent.agent_type in ("codex", "") and agent.origin != Agent.Origin.REMOTE
    if not is_codex or agent.reads_outside_conversation:
        return
    if read_transcript(check["path"], check["offset"], max_bytes=1):
        notices.raise_notice(agent, "withheld_output", uuid4().hex, transcript_check=check)


def reject_outside_read(agent: Agent) -> None:
    """Raise Conflict if the running command may print outside the conversation of `agent`."""
    if agent.reads_outside_conversation:
        raise Conflict(
            "read_outside_conversation",
            "What a subagent or a background command reads stays unread. "
            "Only the agent itself can read it, in the foreground.",
        )


def _get_signer(agent: Agent) -> signing.Signer:
    # A receipt names rows to change, so a client must not be able to write its own.
    return signing.Signer(salt=f"printed details of agent {agent.pk}")

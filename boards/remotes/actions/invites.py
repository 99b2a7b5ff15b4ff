"""Who may come in from other machines."""

from itertools import chain, count

from django.db import transaction

from agents import credentials
from agents.actions import retire
from agents.models import Agent, Credential
from boards import log
from boards.models import Board, Guest, Invite
from core import limits, live
from core.errors import Conflict, Forbidden, Unauthenticated
from core.names import check_agent_name, is_reserved_name
from core.text import fold


@transaction.atomic
def create_invite(board: Board, note: str = "") -> tuple[Invite, str]:
    """The invite and its token, which cannot be shown again."""
    token = credentials.issue(Credential.Kind.INVITE)
    credential = Credential.objects.get(digest=credentials.digest(token))
    return Invite.objects.create(board=board, credential=credential, note=note), token


@transaction.atomic
def revoke_invite(invite: Invite) -> list[Agent]:
    """Shut out all who came by it, and return them."""
    log.lock(invite.board)
    credentials.revoke(Credential.objects.filter(invite=invite))
    guests = list(Agent.objects.current().filter(guest__invite=invite))
    for agent in guests:
        retire(agent)
        live.publish(agent.topic)
    return guests


@transaction.atomic
def admit(credential: Credential | None, project: str, session_id: str, token: str) -> Agent:
    """Make an invite's bearer a guest. The client makes the token, so a lost reply loses nothing."""
    invite = Invite.objects.filter(credential=credential, board__folded_name=fold(project)).first()
    if not invite:
        raise Forbidden("wrong_board", f"This invite is not for '{project}'. Check the board's name.")
    log.lock(invite.board)
    if Credential.objects.get(invite=invite).revoked_at:
        raise Unauthenticated("token_revoked", "That invite has just been revoked.")
    guests = Agent.objects.current().filter(guest__invite=invite)
    if known := Credential.objects.filter(digest=credentials.digest(token)).first():
        if not known.revoked_at and (agent := guests.filter(pk=known.agent_id or 0).first()):
            return agent
        raise Conflict("token_taken", "That token has been used. Ask the operator for a new invite.")
    if guests.count() >= limits.TEAM_SIZE:
        raise Conflict("invite_full", f"An invite admits {limits.TEAM_SIZE} agents. Ask for another.")
    check_agent_name(session_id := _free_id(session_id))
    agent = Agent.objects.create(
        session_id=session_id, origin=Agent.Origin.REMOTE, evidence="no home server reports on it"
    )
    Guest.objects.create(agent=agent, invite=invite)
    Credential.objects.create(kind=Credential.Kind.AGENT, digest=credentials.digest(token), agent=agent)
    return agent


def _free_id(wanted: str) -> str:
    # tmux numbers its sessions on every machine, so those ids are kept for our own.
    as_asked = [] if wanted.isdigit() or is_reserved_name(wanted) else [wanted]
    numbered = (f"{wanted[: limits.NAME_CHARACTERS - 20]}-remote-{number}" for number in count(1))
    taken = Agent.objects.current()
    return next(name for name in chain(as_asked, numbered) if not taken.filter(session_id=name).exists())


def check_invited(agent: Agent, project: str) -> None:
    if not Guest.objects.filter(agent=agent, invite__board__folded_name=fold(project)).exists():
        raise Forbidden("wrong_board", f"Your invite is not for '{project}'. Leave your board first.")

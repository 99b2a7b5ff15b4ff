"""Who is making a request, and for whom they may act."""

from dataclasses import dataclass
from enum import StrEnum

from agents.models import Agent, Credential
from coral_board.names import RESERVED_NAMES
from core.errors import Forbidden, Invalid, NotFound
from core.names import check_agent_name
from core.text import fold


class As(StrEnum):
    OPERATOR = "operator"
    AGENT = "agent"
    ENROL = "enrol"
    INVITE = "invite"
    # A client on loopback with no token, under --trust-local.
    TRUSTED = "trusted"


@dataclass(frozen=True)
class Caller:
    kind: As
    credential: Credential | None = None

    is_authenticated = True

    @property
    def pk(self) -> str:
        return str(self.credential.pk) if self.credential else self.kind

    @property
    def is_operator(self) -> bool:
        return self.kind is As.OPERATOR

    @property
    def agent(self) -> Agent | None:
        return self.credential.agent if self.credential else None

    @property
    def is_guest(self) -> bool:
        """Whether it is an agent on another machine, which came by an invite."""
        return self.agent is not None and self.agent.origin == Agent.Origin.REMOTE

    def acting_for(self, session_id: str | None, create: bool = False) -> Agent:
        """The agent that a request's `session_id` means. An agent can only ever mean itself."""
        if self.agent:
            if session_id and session_id != self.agent.session_id:
                raise Forbidden("not_your_session", f"This token is for '{self.agent.session_id}' alone.")
            return self.agent
        if not session_id or fold(session_id) in RESERVED_NAMES:
            raise Invalid("session_id_required", "session_id: Name the agent that this is for.")
        agents = Agent.objects.current()
        agent = agents.filter(session_id=session_id).first()
        if not agent and create:
            check_agent_name(session_id)
            agent, _ = agents.get_or_create(session_id=session_id, defaults={"origin": Agent.Origin.NAMED})
        if not agent:
            raise NotFound(
                "not_subscribed", f"No agent has the session id '{session_id}'. Join a board first."
            )
        if not self.is_operator and agent.origin != Agent.Origin.NAMED:
            raise Forbidden("token_required", f"'{session_id}' holds a token, and acts only with it.")
        return agent

    def speaks_as_operator(self, session_id: str | None) -> bool:
        return self.is_operator and fold(session_id or "operator") == "operator"


OPERATOR = Caller(As.OPERATOR)

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from agents import signals
from agents.models import Agent, AgentCli, Credential, State
from agents.vendors import BUILT_IN
from agents.vendors.base import Vendor
from core.errors import NotFound
from core.prepared import prepared


def vendors() -> dict[str, Vendor]:
    return {**BUILT_IN, **{cli.name: cli.vendor() for cli in AgentCli.objects.order_by("name")}}


def vendor_of(agent: Agent) -> Vendor | None:
    if not agent.agent_type:
        return None
    return BUILT_IN.get(agent.agent_type) or vendors().get(agent.agent_type)


def agent_by_id(session_id: str) -> Agent:
    if agent := Agent.objects.current().filter(session_id=session_id).first():
        return agent
    raise NotFound("no_such_agent", f"No agent has the session id '{session_id}'. `coral ps` lists them.")


def filter_revoked_agents() -> QuerySet[Agent]:
    """Running local agents with no valid token. Stopping an agent revokes its token too, as expected."""
    tokens = Credential.objects.filter(agent=OuterRef("pk"))
    running = Agent.objects.current().exclude(state__in=[State.ASLEEP, State.OFFLINE])
    return running.exclude(origin=Agent.Origin.REMOTE).filter(
        Exists(tokens), ~Exists(tokens.filter(revoked_at=None))
    )


@prepared
def get_revoked_agent_ids() -> QuerySet[Agent, int]:
    return filter_revoked_agents().values_list("pk", flat=True)


def is_token_revoked(agent: Agent) -> bool:
    return bool(_select_if_revoked(agent.pk))


@prepared
def _select_if_revoked(agent_id: int) -> QuerySet[Agent, int]:
    return filter_revoked_agents().filter(pk=agent_id).values_list("pk", flat=True)


def locked(agent: Agent) -> Agent:
    """Lock the row of `agent` until the transaction ends, reload its fields in place, and return it."""
    signals.locking.send(Agent, agent=agent)
    vars(agent).update(_select_fields_for_update(agent.pk)[0])
    return agent


@prepared
def _select_fields_for_update(agent_id: int) -> QuerySet[Agent, Any]:
    return Agent.objects.select_for_update(no_key=True).filter(pk=agent_id).values()

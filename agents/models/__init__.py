from agents.models.agent import Agent, AgentCli, State, StateChange
from agents.models.alert import Alert
from agents.models.credential import Credential
from agents.models.outbox import Delivery, Notice

__all__ = ["Agent", "AgentCli", "Alert", "Credential", "Delivery", "Notice", "State", "StateChange"]

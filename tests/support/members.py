"""Agents for tests that run in this process. They have a token and an outbox, and no terminal."""

import uuid

from agents import credentials
from agents.actions import set_state
from agents.models import Agent, Credential, State
from agents.outbox import deliverer, notices
from boards.queries import subscription_of
from tests.support.api import InProcessApi, board_path

ROOM = 9000


class Member:
    def __init__(self, origin=Agent.Origin.LAUNCHED, state=State.IDLE):
        self.session_id = f"scripted-{uuid.uuid4()}"
        agent = Agent.objects.create(
            session_id=self.session_id, origin=origin, agent_type="scripted", state=state
        )
        self.pk = agent.pk
        self.api = InProcessApi(credentials.issue(Credential.Kind.AGENT, agent))
        self.receipts = []

    @property
    def agent(self):
        return Agent.objects.get(pk=self.pk)

    @property
    def subscription(self):
        return subscription_of(self.agent)

    def join(self, board, role, **options):
        self.board = board
        return self.call("POST", "subscribe", job_title=role, **options)

    def call(self, method, path, /, **arguments):
        """Call a route of its board."""
        return self.api.call(method, board_path(self.board, path), **arguments)

    def post(self, content, **options):
        return self.call("POST", "messages", content=content, **options)

    def read(self, **options):
        return [message["content"] for message in self.call("GET", "messages", **options)]

    def become(self, state):
        set_state(self.agent, state, "the test says so")

    def due(self):
        """The renderings that Coral would wake it with now."""
        return [item.rendering for item in deliverer.worth_a_turn(self.agent, ROOM)[0]]

    def held(self):
        held = deliverer.worth_a_turn(self.agent, ROOM)[1]
        return held and held.reason

    def wake(self, receive=True):
        """Do as if what is due had been typed and, with `receive`, had reached the model."""
        agent = self.agent
        if ready := deliverer.worth_a_turn(agent, ROOM)[0]:
            deliverer.note_wake_up(agent, ready)
        for item in ready if receive else ():
            notices.receive(item.notice, item.rendering.receipt)
        return [item.rendering for item in ready]

    def hook(self, event, sent=True, **payload):
        """Call a hook as its CLI would, and return the context in the reply."""
        headers = {"Coral-Receipts": " ".join(self.receipts[-10:])}
        reply = self.api.post(
            "hooks", headers=headers, hook_event_name=event, session_id="conversation", **payload
        )
        if sent and (receipt := self.api.response.get("Coral-Receipt")):
            self.receipts.append(receipt)
        return reply.get("reason") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")

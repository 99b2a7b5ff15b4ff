"""A write that is based on an outdated read must not undo a concurrent change."""

from unittest.mock import create_autospec

import pytest
from django.utils import timezone

from agents import alerts
from agents.actions import observe, retire, update
from agents.models import Agent, Alert, Delivery, Notice, State
from agents.outbox import deliverer, gate, renew_wake_budget, withdraw_notices
from agents.outbox.budget import WAKE_BUDGET
from agents.queries import locked
from agents.vendors.base import Activity, Failure, Sight


@pytest.fixture
def deliver_with_refused_enter(monkeypatch):
    """Run one delivery whose paste succeeds and whose Enter is refused, after calling `before_enter`."""

    def deliver(member, before_enter=lambda: None):
        def refuse_enter(line):
            before_enter()
            return gate.CHANGED

        fake_gate = create_autospec(gate.Gate, instance=True, sight=None)
        fake_gate.open.return_value = fake_gate.paste.return_value = None
        fake_gate.submit.side_effect = refuse_enter
        monkeypatch.setattr(deliverer, "Gate", lambda *arguments: fake_gate)
        deliverer.deliver(member.pk)
        assert member.agent.held_reason == gate.CHANGED.reason

    return deliver


def test_locked_reloads_the_instance_in_place(join):
    stale_agent = join("Dev").agent
    Agent.objects.update(peer_wakes=3, last_hook_at=(now := timezone.now()))
    assert locked(stale_agent) is stale_agent
    assert (stale_agent.peer_wakes, stale_agent.last_hook_at) == (3, now)


def test_retire_with_a_stale_instance_resets_fields_that_changed_since_it_was_read(join):
    stale_agent = join("Dev").agent
    Agent.objects.update(holder="1:a", held_reason="it is in a turn")
    retire(stale_agent)
    assert Agent.objects.values_list("holder", "held_reason").get() == ("", "")


def test_refused_enter_keeps_the_continue_notice(join, deliver_with_refused_enter):
    dev = join("Dev")
    observe(dev.agent, Sight(Activity.IDLE, "an error is showing", failure=Failure.API_ERROR))
    Notice.objects.update(due_at=timezone.now())
    deliver_with_refused_enter(dev)
    assert ["Continue where you left off" in rendering.line for rendering in dev.due()] == [True]


def test_refused_enter_refunds_the_wake_and_leaves_the_notice_due(join, deliver_with_refused_enter):
    dev, qa = join("Dev"), join("QA")
    update(dev.agent, peer_wakes=5)
    qa.post("@Dev hello")
    deliver_with_refused_enter(dev)
    assert (dev.agent.peer_wakes, len(dev.due()), Delivery.objects.count()) == (5, 1, 0)


def test_refused_enter_keeps_a_concurrent_budget_release(join, deliver_with_refused_enter):
    dev, qa = join("Dev"), join("QA")
    update(dev.agent, peer_wakes=WAKE_BUDGET - 1)
    qa.post("@Dev hello")
    deliver_with_refused_enter(dev, lambda: renew_wake_budget(dev.agent))
    assert dev.agent.peer_wakes == 0


def test_refused_enter_keeps_a_concurrent_withdrawal(join, deliver_with_refused_enter):
    dev, qa = join("Dev"), join("QA")
    qa.post("@Dev hello")
    deliver_with_refused_enter(dev, lambda: withdraw_notices(agent=dev.pk))
    assert not Notice.objects.open().filter(agent=dev.pk).exists()


def test_refused_enter_does_not_repeat_mail_that_a_concurrent_hook_delivered(
    join, deliver_with_refused_enter
):
    dev, qa = join("Dev"), join("QA")
    qa.post("@Dev hello")
    contexts = []
    deliver_with_refused_enter(dev, lambda: contexts.append(dev.hook("UserPromptSubmit", prompt="Go on")))
    assert ("hello" in contexts[0], dev.agent.state, dev.due()) == (True, State.WORKING, [])


def get_visible_alert_texts():
    return list(Alert.objects.showing().values_list("text", flat=True))


def test_repeated_event_raises_a_new_alert_after_dismissal(db):
    for _ in range(2):
        alerts.raise_alert("relaunch", 1, "Dev could not be relaunched.")
        alerts.raise_alert("relaunch", 1, "Dev could not be relaunched.")
        assert get_visible_alert_texts() == ["Dev could not be relaunched."]
        alerts.dismiss(Alert.objects.all())
    assert Alert.objects.count() == 2


def test_dismissed_held_alert_stays_hidden_until_the_reason_changes(join, monkeypatch):
    def hold_delivery(held):
        for _ in range(2):
            deliverer.set_held(dev.agent, held)

    monkeypatch.setattr(deliverer, "ALERT_AFTER", deliverer.ALERT_AFTER * 0)
    dev = join("Dev")
    hold_delivery(gate.DRAFT)
    alerts.dismiss(Alert.objects.all())
    hold_delivery(gate.DRAFT)
    assert get_visible_alert_texts() == []
    hold_delivery(gate.GONE)
    assert get_visible_alert_texts() == ["Coral cannot wake Dev: its process has ended."]

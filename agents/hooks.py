"""What Coral does when an agent's CLI calls in."""

import re
from collections.abc import Collection
from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from agents import signals
from agents.actions.status import TOPIC, forget_failures, note_not_blocked, observe, update
from agents.models import Agent, Delivery, State
from agents.outbox import deliver_soon, handover, renew_wake_budget
from agents.outbox.compose import PREFIX
from agents.queries import locked
from agents.state import HOOK_SIGHTS
from agents.vendors.base import Failure, Hook, Moment, Vendor
from coral_board.text import printable
from core import limits, live

PULSE = re.compile(r"\|\|PULSE:(STATUS|SUMMARY)\s(.{1,2000}?)\|\|", re.DOTALL)
PULSE_FIELDS = {"STATUS": "status_line", "SUMMARY": "goal"}
BOARD_COMMAND = re.compile(r"\s*(cd [^;&|]+(&&|;)\s*)?(\S*/)?coral-board(\s|$)")
READING_WORD = re.compile(r"\b(read|more|status|ack)\b")
CARRIES_CONTEXT = (Moment.SUBMIT, Moment.TOOL_END, Moment.TURN_END)
FOLLOWS_A_MODEL_CALL = (Moment.TOOL_START, Moment.TURN_END)


@transaction.atomic
def take_hook(
    agent: Agent, hook: Hook, vendor: Vendor, receipts: Collection[str] = ()
) -> tuple[str, Delivery | None]:
    """Record a hook, and return the context for its reply, with the hand-over that it makes."""
    agent = locked(agent)
    hook = _track_subagents(agent, hook)
    _track_outside_reads(agent, hook)
    update(agent, last_hook_at=timezone.now(), **_learned_from(hook))
    is_ours = hook.moment is Moment.SUBMIT and hook.text.lstrip().startswith(PREFIX)
    woken = is_ours and hook.text.split() == agent.typed_line.split()
    # Gemini CLI goes on after a turn-end hand-over by submitting it as a prompt, before any model call.
    is_continuation = is_ours and not woken and agent.state == State.WORKING
    if is_continuation:
        hook = replace(hook, moment=Moment.TOOL_END)
    if _is_real_work(hook) or (hook.moment is Moment.SUBMIT and not is_ours):
        renew_wake_budget(agent)
    if hook.moment is Moment.TURN_END:
        forget_failures(agent)

    context, delivery = "", None
    if not hook.from_subagent:
        if not is_continuation:
            handover.note_later_hook(agent, hook.moment, receipts)
        if hook.moment in (Moment.TOOL_START, Moment.TOOL_END):
            note_not_blocked(agent)
        if hook.moment in FOLLOWS_A_MODEL_CALL:
            update(agent, reread_after=None)
        if hook.moment in (Moment.START, Moment.COMPACTED):
            signals.context_lost.send(Agent, agent=agent)
        # After any other start a prompt must come first, and what goes with that is fresher.
        is_carrier = hook.moment in CARRIES_CONTEXT or (hook.moment, hook.source) == (Moment.START, "compact")
        if is_carrier and hook.accepts_context:
            context, delivery = handover.hand_over(agent, hook, vendor, woken)

    moment = Moment.TOOL_END if context and hook.moment is Moment.TURN_END else hook.moment
    # A subagent may run on in the background of an idle agent, but its dialogs are the agent's.
    if moment in HOOK_SIGHTS and (moment is Moment.PROMPT or not hook.from_subagent):
        failure = (hook.failure or Failure.API_ERROR) if moment is Moment.FAILURE else None
        observe(agent, replace(HOOK_SIGHTS[moment], failure=failure, resets_at=hook.resets_at))
    if moment in (Moment.TURN_END, Moment.INTERRUPT, Moment.FAILURE) and agent.notices.due().exists():
        deliver_soon(agent)
    return context, delivery


def _track_subagents(agent: Agent, hook: Hook) -> Hook:
    """Update the subagent count of `agent`. Return `hook`, with `from_subagent` set where it may apply."""
    if hook.moment not in (Moment.TOOL_START, Moment.TOOL_END):
        # A denied or interrupted subagent reports no end, but none that is counted outlasts the turn.
        if hook.moment is not Moment.PROMPT:
            update(agent, subagent_count=0)
        return hook
    update(agent, subagent_count=max(0, agent.subagent_count + hook.subagent_count_change))
    if agent.subagent_count > max(0, hook.subagent_count_change):
        hook = replace(hook, from_subagent=True)
    return hook


def _track_outside_reads(agent: Agent, hook: Hook) -> None:
    """Record whether a read that arrives now may be a subagent's or a background command's."""
    if hook.source in ("startup", "resume"):
        update(agent, has_background_read=False, reads_outside_conversation=False)
    elif hook.moment in (Moment.TOOL_START, Moment.TOOL_END) and (
        "coral-board" in hook.text or _is_coral_tool(hook)
    ):
        # No hook reports the end of a background command, so this lasts as long as the CLI.
        if hook.is_background and READING_WORD.search(hook.text):
            update(agent, has_background_read=True)
        is_running_in_foreground = hook.moment is Moment.TOOL_START and not hook.is_background
        is_outside = hook.from_subagent if is_running_in_foreground else agent.has_background_read
        update(agent, reads_outside_conversation=is_outside)


def _is_coral_tool(hook: Hook) -> bool:
    return hook.tool.startswith("mcp") and "coral" in hook.tool


def _learned_from(hook: Hook) -> dict[str, str]:
    if hook.from_subagent:
        return {}
    if hook.moment is Moment.SUBMIT and hook.conversation_id:
        # Not at the start: a conversation can be resumed only once it has had a prompt.
        return {"conversation_id": hook.conversation_id[:200]}
    if hook.source == "clear":
        return {"conversation_id": ""}
    if hook.moment is Moment.TURN_END and (pulses := PULSE.findall(hook.text)):
        live.publish(TOPIC)
        return {
            PULSE_FIELDS[name]: " ".join(printable(text).split())[: limits.TITLE_CHARACTERS]
            for name, text in pulses
        }
    return {}


def _is_real_work(hook: Hook) -> bool:
    is_talk = BOARD_COMMAND.match(hook.text) or _is_coral_tool(hook)
    return hook.moment is Moment.TOOL_START and not is_talk

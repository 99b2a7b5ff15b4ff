"""What an agent needs to pick up its work after it has lost its context."""

from collections.abc import Iterator

from django.db.models import Q
from django.utils import timezone

from agents.models import Agent
from boards.models import Subscription, Wait
from boards.queries import subscription_of
from coral_board.text import counted
from core.text import excerpt, span
from tasks import queries as tasks
from threads import queries as threads

MOST_QUESTIONS = 5


def briefing(agent: Agent) -> str:
    member = subscription_of(agent)
    lines = _on_board(member) if member else [f"You are {agent} (session: {agent.session_id}), on no board."]
    if in_threads := sum(map(threads.unread_count, agent.cards.current())):
        lines.append(f"{counted(in_threads, 'unread message')} in threads: coral-board agents inbox")
    return "\n".join(lines)


def _on_board(member: Subscription) -> list[str]:
    rank = ", its orchestrator" if member.is_orchestrator else ""
    lines = [f"You are {member} on '{member.board}'{rank}.", _teammates(member), *_work(member)]
    if wait := Wait.objects.open().filter(subscription=member).first():
        lines.append(f"You have waited {span(timezone.now() - wait.started_at)} for {wait.target}.")
    waits = member.awaited_by.open().select_related("subscription").order_by("pk")
    if waiters := [str(wait.subscription) for wait in waits]:
        lines.append(f"Waiting for a message from you: {', '.join(waiters)}.")
    if member.board.paused:
        lines.append("The board is paused.")
    else:
        lines += _questions(member)
        lines.append(
            f"{counted(member.unread, 'unread message')}." if member.unread else "No unread messages."
        )
    return lines


def _teammates(member: Subscription) -> str:
    teammates = [
        f"{other} ({'orchestrator, ' * other.is_orchestrator}{other.agent.state.replace('_', ' ')})"
        for other in member.board.members.exclude(pk=member.pk)
    ]
    return f"Teammates: {', '.join(teammates) or 'none yet'}."


def _work(member: Subscription) -> Iterator[str]:
    if held := tasks.held_by(member):
        yield f"Your task is #{held.pk} (task current shows it in full): {excerpt(held.title)}"
    ready = tasks.ready_for(member)
    if first := ready.first():
        others = f", and {more} more" if (more := ready.count() - 1) else ""
        yield f"Ready for you to claim: #{first.pk} {excerpt(first.title)}{others}"
    elif not held:
        free = tasks.tasks_on(member.board).unclaimed().count()
        yield f"You hold no task{f', and can claim from {free} unassigned' if free else ''}."


def _questions(member: Subscription) -> Iterator[str]:
    questions = member.board.messages.open_questions()
    for_me = Q(pk__in=member.mentions.filter(named=True, message__in=questions).values("message"))
    for question in questions.filter(for_me | Q(sender=member.agent)).order_by("-pk")[:MOST_QUESTIONS]:
        if question.sender_id == member.agent_id:
            yield f"Your question #{question.pk} is not answered yet: {excerpt(question.content)}"
        else:
            yield f"{question.job_title} asks (post --reply-to {question.pk}): {excerpt(question.content)}"

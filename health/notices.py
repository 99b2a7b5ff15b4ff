from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from agents.models import Notice
from agents.outbox import Held, Rendering, register, truncate_detail
from boards.models import Subscription
from health import queries
from health.actions.checks import note_check_received
from health.models import Rule
from health.report import report_on
from health.rules import BRIEF_REPLY, minutes
from tasks.models import Status
from tasks.notices import ToMember, task_of
from tasks.queries import held_by


@register
class HealthCheck(ToMember):
    name = "health_check"
    wakes_parked = True

    def words(self, member: Subscription, key: str, room: int) -> Rendering | None:
        board = member.board
        if not queries.settings_of(board).owed_since or queries.recipient_of(board) != member:
            return None
        report = report_on(board)
        text = truncate_detail(report.text, room * 3 // 4, "coral-board health")
        receipt = [board.pk, report.team.now.isoformat(), board.last_seq]
        return Rendering(f"Health check: {report.headline}", text, receipt=receipt)

    def received(self, notice: Notice, receipt: Any) -> None:
        board_id, made_at, board_seq = receipt
        note_check_received(board_id, datetime.fromisoformat(made_at), board_seq)


def _rules_run(member: Subscription) -> bool:
    return queries.settings_of(member.board).on and queries.master_is_on()


@register
class ClaimNudge(ToMember):
    name = Rule.CLAIM.value

    def words(self, member: Subscription, key: str, room: int) -> Rendering | None:
        task = task_of(member, key)
        if not task or (task.assignee, task.status) != (member, Status.PENDING):
            return None
        if held_by(member) or not _rules_run(member):
            return None
        waited = minutes(timezone.now() - task.changed_at)
        return Rendering(f"Task #{task.pk} has waited {waited} for you. Run coral-board task claim {task.pk}")


@register
class StatusNudge(ToMember):
    name = Rule.STATUS.value

    def words(self, member: Subscription, key: str, room: int) -> Rendering | None:
        task = held_by(member)
        if not task or str(task.pk) != key or not _rules_run(member):
            return None
        asked = member.interventions.filter(rule=Rule.STATUS, task=task).order_by("pk").last()
        if not asked or member.agent.state_since > asked.at + BRIEF_REPLY:
            return None
        silence = minutes(timedelta(minutes=queries.settings_of(member.board).status_nudge_after_min))
        return Rendering(
            f"You hold task #{task.pk} and have been silent for {silence}. "
            "Post a one-line status, then go on with the task, complete it or give it back"
        )


@register
class StandingReminder(ToMember):
    name = "reminder"
    wakes_parked = True

    def words(self, member: Subscription, key: str, room: int) -> Rendering | Held | None:
        if not (reminder := queries.reminder_of(member)):
            return None
        detail = f"A standing reminder from the operator: {reminder.message}"
        if len(detail) + 20 > room:
            return Held("its reminder is waiting for room in a hook's reply")
        return Rendering("Reminder from the operator", detail)

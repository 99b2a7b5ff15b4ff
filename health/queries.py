from boards.models import Board, Subscription
from boards.queries import orchestrator_of
from health.models import HealthSettings, MasterSwitch, Reminder


def master_is_on() -> bool:
    return not MasterSwitch.objects.filter(on=False).exists()


def settings_of(board: Board) -> HealthSettings:
    """The defaults, unsaved, for a board that has none."""
    settings = HealthSettings.objects.filter(board=board).first() or HealthSettings()
    settings.board = board
    return settings


def recipient_of(board: Board) -> Subscription | None:
    return board.members.filter(pk=settings_of(board).recipient_id or 0).first() or orchestrator_of(board)


def reminder_of(member: Subscription) -> Reminder | None:
    return Reminder.objects.filter(member=member).first()

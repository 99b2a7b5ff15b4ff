from django.utils import timezone

from core import sweeps  # noqa: F401
from core.idempotency import RECORD_LIFETIME
from core.models import StoredReply
from core.queues import every


@every(600)
def forget_old_replies() -> None:
    StoredReply.objects.filter(created_at__lt=timezone.now() - RECORD_LIFETIME).delete()

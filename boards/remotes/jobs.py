from django.utils import timezone

from boards.errands import Errand, unclaimed
from boards.models import Guest, Invite, RemoteSubscription
from boards.remotes import relay
from boards.remotes.actions import guests, invites
from core.queues import NETWORK, every, for_each, job


@every(5)
def follow_remote_boards() -> None:
    for pk in RemoteSubscription.objects.filter(unclaimed(), ended_at=None).values_list("pk", flat=True):
        Errand(RemoteSubscription.objects.filter(pk=pk), relay.Follower(pk).step).start()


@job(NETWORK)
def report(remote_id: int) -> None:
    relay.report(remote_id)


@every(15)
def sweep_guests() -> None:
    # The admin can revoke an invite as a bare credential.
    revoked = Invite.objects.filter(credential__revoked_at__isnull=False)
    staying = Guest.objects.filter(agent__retired_at=None)
    for_each(revoked.filter(pk__in=staying.values("invite")), invites.revoke_invite)
    for_each(Guest.objects.filter(reported_at__lt=timezone.now() - guests.SILENT_AFTER), guests.note_silence)

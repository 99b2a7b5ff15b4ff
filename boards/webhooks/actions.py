import base64
import hmac
from collections.abc import Sequence
from datetime import timedelta
from http.client import HTTPException

from celery import current_app
from django.db import transaction
from django.utils import timezone
from rest_framework.fields import DateTimeField
from urllib3.exceptions import HTTPError

from agents import alerts
from boards.models import Message, Subscription, Webhook, WebhookDelivery
from boards.webhooks import guard, transport
from boards.webhooks.queries import due_deliveries
from core.errors import Conflict, Invalid
from core.queues import after_commit
from core.rendering import PrintableJSONRenderer
from core.text import excerpt

ALERT = "webhook"
SEND_JOB = "boards.webhooks.jobs.send_webhooks"
RETRY_AFTER = [timedelta(seconds=seconds) for seconds in (5, 30, 120, 600, 3600, 4 * 3600, 12 * 3600)]
TRIES_BEFORE_ALERT = 3
Status = WebhookDelivery.Status


def note_url(member: Subscription, set_locally: bool) -> None:
    """Call it in the transaction that set the member's `webhook_url`, which a refusal undoes."""
    if not member.webhook_url:
        drop_pending(member)
        return
    guard.check_as_written(member.webhook_url, set_locally)
    local_url = member.webhook_url if set_locally else ""
    Webhook.objects.update_or_create(subscription=member, defaults={"local_url": local_url})


def drop_pending(member: Subscription) -> None:
    member.webhook_deliveries.filter(status=Status.PENDING).delete()
    alerts.clear(kind=ALERT, key=member.pk)


def queue(message: Message, members: Sequence[Subscription]) -> None:
    if to := [member for member in members if member.webhook_url and member.agent_id != message.sender_id]:
        WebhookDelivery.objects.bulk_create(WebhookDelivery(subscription=one, message=message) for one in to)
        after_commit(current_app.tasks[SEND_JOB])


def send_again(delivery: WebhookDelivery) -> None:
    if not (delivery.subscription.active and delivery.subscription.webhook_url):
        raise Conflict("no_webhook", f"{delivery.subscription} no longer has a webhook.")
    WebhookDelivery.objects.filter(pk=delivery.pk).update(
        status=Status.PENDING, attempts=0, due_at=timezone.now()
    )
    after_commit(current_app.tasks[SEND_JOB])


def send_next(subscription_id: int) -> bool:
    """Try the member's oldest delivery that is due. False if there is none."""
    due = due_deliveries().filter(subscription=subscription_id)
    if not (delivery := due.select_related("message", "subscription__board").order_by("pk").first()):
        return False
    if delivery.message.retracted_at:
        delivery.delete()
    else:
        _record(delivery, _try(delivery))
    return True


def _try(delivery: WebhookDelivery) -> str:
    """Returns what went wrong, if anything."""
    webhook = delivery.subscription.webhook
    body = _body(delivery)
    problem = "Its name has no address."
    try:
        target = guard.parse(webhook.url)
        addresses = guard.addresses_for(target, set_locally=webhook.url == webhook.local_url)
    except Invalid as refusal:
        return refusal.detail
    except OSError, UnicodeError:
        return problem
    # More than two might outlast the sender's lease.
    for address in addresses[:1] + addresses[1:][-1:]:
        try:
            status = transport.post(target, address, _headers(delivery, webhook, body), body)
        except (OSError, ValueError, HTTPError, HTTPException) as error:
            problem = f"No answer from {address}: {error.__cause__ or error}"
        else:
            redirect = " Redirects are not followed." * (300 <= status < 400)
            return "" if 200 <= status < 300 else f"It answered {status}.{redirect}"
    return problem


def _body(delivery: WebhookDelivery) -> bytes:
    message = delivery.message
    fields = {name: getattr(message, name) for name in ("id", "session_id", "job_title", "content")}
    fields["created_at"] = DateTimeField().to_representation(message.created_at)
    return PrintableJSONRenderer().render({"project": delivery.subscription.board.name, "message": fields})


def _headers(delivery: WebhookDelivery, webhook: Webhook, body: bytes) -> dict[str, str]:
    """Signed as the Standard Webhooks specification has it, so receivers can use its libraries."""
    name, now = f"msg_{delivery.message_id}_{webhook.pk}", int(timezone.now().timestamp())
    signature = hmac.digest(webhook.key, f"{name}.{now}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "User-Agent": "Coral",
        "webhook-id": name,
        "webhook-timestamp": str(now),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


@transaction.atomic
def _record(delivery: WebhookDelivery, problem: str) -> None:
    member, attempts = delivery.subscription, delivery.attempts + 1
    status, due_at = Status.FAILED if problem else Status.SENT, timezone.now()
    if problem and attempts <= len(RETRY_AFTER):
        status, due_at = Status.PENDING, due_at + RETRY_AFTER[attempts - 1]
    problem = excerpt(problem, 300)
    row = WebhookDelivery.objects.filter(pk=delivery.pk)
    still_wanted = row.update(status=status, attempts=attempts, due_at=due_at, problem=problem)
    if not problem:
        alerts.clear(kind=ALERT, key=member.pk)
    elif still_wanted and attempts >= TRIES_BEFORE_ALERT:
        text = f"The webhook of {member} on '{member.board}' is failing. {problem}"
        alerts.ensure_alert(ALERT, member.pk, text, member.agent, member.board.topic)

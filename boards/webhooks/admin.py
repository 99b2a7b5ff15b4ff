from django.contrib import admin

from boards.models import Webhook, WebhookDelivery
from boards.webhooks import actions
from core.admin import RecordAdmin, link_to_rows, row_action

BY_SUBSCRIBER = ["subscription__job_title", "subscription__board__name", "subscription__webhook_url"]


@admin.register(Webhook)
class WebhookAdmin(RecordAdmin):
    list_display = ["subscription", "subscription__board", "url", "deliveries"]
    list_filter = ["subscription__board"]
    list_select_related = ["subscription__board"]
    search_fields = BY_SUBSCRIBER

    def deliveries(self, webhook: Webhook) -> str:
        return link_to_rows(WebhookDelivery, subscription=webhook.pk)


@admin.register(WebhookDelivery)
class WebhookDeliveryAdmin(RecordAdmin):
    list_display = [
        "message_id",
        "subscription",
        "subscription__board",
        "status",
        "attempts",
        "due_at",
        "problem",
    ]
    list_filter = ["status", "subscription__board"]
    list_select_related = ["subscription__board"]
    search_fields = [*BY_SUBSCRIBER, "problem"]
    actions = [row_action("Send again now")(actions.send_again)]

"""The ASGI application. `coral serve` sets Django up before it imports this."""

from channels.auth import AuthMiddlewareStack
from channels.routing import ProtocolTypeRouter
from django.conf import settings

from core.http import PooledHandler
from dashboard.consumer import LiveConsumer

http_handler = PooledHandler(settings.CORAL_WEB_THREADS)
application = ProtocolTypeRouter(
    {
        "http": http_handler,
        "websocket": AuthMiddlewareStack(LiveConsumer.as_asgi()),
    }
)

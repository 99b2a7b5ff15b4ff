import pytest

from boards.models import Subscription
from boards.webhooks import actions, guard, transport


class Network:
    """Stands in for the resolver and the transport, so that no address is ever contacted."""

    def __init__(self):
        self.addresses, self.status, self.sent = ["93.184.216.34"], 200, []

    def post(self, target, address, headers, body):
        self.sent.append({"address": address, "url": target.url, "headers": headers, "body": body})
        if isinstance(self.status, Exception):
            raise self.status
        return self.status

    def flush(self):
        for member in Subscription.objects.all():
            while actions.send_next(member.pk):
                pass


@pytest.fixture
def network(monkeypatch):
    network = Network()
    monkeypatch.setattr(guard, "resolve", lambda host: network.addresses)
    monkeypatch.setattr(transport, "post", network.post)
    return network

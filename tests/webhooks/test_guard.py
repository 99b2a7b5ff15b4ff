from ipaddress import ip_network

import pytest

from boards.models import WebhookDelivery

URL = "https://hooks.example/in"
NOT_PUBLIC = [
    *("10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "169.254.169.254", "0.0.0.0", "224.0.0.1"),
    *("::", "fe80::1", "fd00::1", "fec0::1", "ff0e::1", "::10.0.0.1"),
    *("::ffff:10.0.0.1", "64:ff9b::a9fe:a9fe", "2002:a00:1::"),
]


def reached(join, network, *addresses, **options):
    join("Hooked", webhook_url=URL, **options)
    network.addresses = list(addresses)
    join("Lead").post("hello")
    network.flush()
    return [request["address"] for request in network.sent]


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_a_name_with_any_address_that_is_not_public_is_not_contacted(join, network, address):
    assert reached(join, network, "93.184.216.34", address) == []
    assert "CORAL_WEBHOOK_NETWORKS" in WebhookDelivery.objects.get().problem


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "127.0.0.1", "::1"])
def test_a_local_caller_may_name_public_addresses_and_loopback(join, network, address):
    assert reached(join, network, address) == [address]


@pytest.mark.parametrize("caller", [{"origin": "remote"}, {"headers": {"X-Forwarded-For": "203.0.113.9"}}])
@pytest.mark.parametrize("address", ["127.0.0.1", "::ffff:127.0.0.1"])
def test_any_other_caller_may_not_name_loopback(join, network, caller, address):
    assert reached(join, network, address, **caller) == []


def test_the_operator_can_allow_a_network(join, network, settings):
    settings.CORAL_WEBHOOK_NETWORKS = [ip_network("10.1.0.0/16")]
    assert reached(join, network, "10.1.2.3", origin="remote") == ["10.1.2.3"]


@pytest.mark.parametrize(
    "url", ["http://10.0.0.1/", "http://localhost:9/", "http://[::1]/", "ftp://a.example", "hook"]
)
def test_what_is_plainly_refused_is_refused_at_the_join_and_changes_nothing(join, network, url):
    guest = join("Hooked", origin="remote", webhook_url=URL)
    assert guest.join("team", "Renamed", webhook_url=url, expect=400)["detail"].startswith("webhook_url: ")
    assert (guest.subscription.job_title, guest.subscription.webhook_url) == ("Hooked", URL)

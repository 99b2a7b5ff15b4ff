"""Serving beyond loopback. The tests use other loopback addresses in its place."""

import datetime
import json
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.exceptions import ImproperlyConfigured

from coral_site import variables
from coral_site.listening import Listening
from tests.support.api import board_path

ELSEWHERE = "127.0.0.2"


def write_certificate(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    day = datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(ELSEWHERE))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "a:cert.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return str(folder / "a:cert.pem"), str(folder / "key.pem")


def test_with_tls_hooks_keep_a_plain_port_and_another_server_can_follow_a_board(make_coral):
    host, home = make_coral(), make_coral()
    home.environ["NO_PROXY"] += f",{ELSEWHERE}"
    cert, key = write_certificate(host.folder)
    assert "PEM" in host.coral("serve", "--port", 0, "--tls-cert", cert, expect=1).stderr
    host.start("--host", ELSEWHERE, "--tls-cert", cert, "--tls-key", key)
    urls = json.loads((host.data / "server.json").read_text())
    assert urls["url"].startswith("http://127.0.0.1:")
    assert urls["public_url"].startswith(f"https://{ELSEWHERE}:")
    host.launch("Lead")

    link = host.coral("open", "--print", "--public").stdout.strip()
    assert {
        cookie.secure for cookie in host.api.session.get(link, verify=cert, allow_redirects=False).cookies
    } == {True}

    invite = host.coral("invite", "team").stdout.strip()
    join = ("join", "team", "--as", "Dev", "--server", urls["public_url"], "--token", invite)
    assert "certificate" in home.cli("dev", *join, expect=3).stderr
    home.environ["REQUESTS_CA_BUNDLE"] = cert
    home.start().cli("dev", *join)
    proxied = f"board/remotes/proxy/{home.api.get('board/remotes')[0]['server']}/team/subscribers"
    assert home.api.get(proxied)[1]["job_title"] == "Dev"


def test_behind_a_proxy_the_public_name_is_ours_and_no_other(make_coral):
    coral = make_coral()
    coral.environ["CORAL_PUBLIC_URL"] = "https://Coral.example:443/"
    assert "--trust-local" in coral.coral("serve", "--port", 0, "--trust-local", expect=1).stderr
    coral.start(beside=())
    proxied = {"Host": "coral.example", "Origin": "https://coral.example"}
    coral.api.post(board_path("team", "subscribe"), session_id="dev", job_title="Dev", headers=proxied)
    coral.api.get("board/projects", headers={"Host": "other.example"}, expect=400)
    coral.api.get("board/projects", headers={**proxied, "Origin": "https://other.example"}, expect=403)
    assert "--server https://coral.example " in coral.coral("invite", "team").stderr
    login = coral.api.session.get(coral.login_link, headers=proxied, allow_redirects=False)
    assert "; Secure" in login.headers["Set-Cookie"]


def test_a_server_on_one_address_of_a_network_also_listens_on_loopback():
    listening = Listening("192.0.2.7", 8420)
    assert [endpoint.split(":")[2] for endpoint in listening.endpoints()] == [
        "interface=192.0.2.7",
        "interface=127.0.0.1",
    ]
    urls = listening.urls([("192.0.2.7", 8420), ("127.0.0.1", 8420)])
    assert urls == {"url": "http://127.0.0.1:8420", "public_url": "http://192.0.2.7:8420"}
    assert "127.0.0.1" in Listening("0.0.0.0", 8420).host_names()


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (variables.count, "four"),
        (variables.networks, "10.0.0.0/33"),
        (variables.origin, "coral.example"),
        (variables.database, "mysql://me:secret@db/coral"),
        (variables.redis_url, "localhost:6379"),
        (variables.log_level, "loud"),
    ],
)
def test_a_bad_variable_is_named(monkeypatch, parse, text):
    monkeypatch.setenv("CORAL_EXAMPLE", text)
    with pytest.raises(ImproperlyConfigured, match=r"^CORAL_EXAMPLE: (?!.*secret)"):
        variables.read("CORAL_EXAMPLE", parse, None)


def test_hosts_are_read_as_people_write_them():
    assert variables.hosts("Box:8420, https://a.example/ .lan,*") == ["box", "a.example", ".lan", "*"]


@pytest.mark.also_scaled
def test_a_worker_says_what_it_lacks(make_coral):
    coral = make_coral()
    assert "CORAL_REDIS_URL" in coral.coral("worker", expect=1, CORAL_REDIS_URL="").stderr
    nowhere = f"unix://{coral.folder}/nothing"
    assert "Cannot use Redis" in coral.coral("worker", expect=1, CORAL_REDIS_URL=nowhere).stderr

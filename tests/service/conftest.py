import socket

import pytest

from tests.support.services import SERVICES


@pytest.fixture
def idle(make_coral):
    """A data folder with no server, and a free port in CORAL_URL. What is started on it is stopped."""
    coral = make_coral(migrated=not SERVICES, scaled=False)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        coral.port = probe.getsockname()[1]
    coral.url = f"http://127.0.0.1:{coral.port}"
    coral.environ |= {"CORAL_URL": coral.url, "CORAL_AUTOSTART": "1"}
    coral.log_file = coral.data / "server.log"
    coral.log_file.touch()
    yield coral
    coral.coral("stop")

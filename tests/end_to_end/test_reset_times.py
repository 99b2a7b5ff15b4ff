"""A usage limit's reset time is read in the CLI's own time zone, although the server runs in UTC."""

from datetime import datetime

import pytest

from tests.lab.mock_model import LIMIT_SECONDS

pytestmark = pytest.mark.real_cli


@pytest.mark.parametrize("cli", ["codex", "gemini"])
def test_agent_resumes_at_the_reset_time_in_a_non_utc_timezone(make_coral, cli):
    coral = make_coral()
    coral.environ |= {"TZ": "Asia/Tokyo", "LC_TIME": "ja_JP.UTF-8"}
    coral.lab.on(".", "[[error 429]]")
    (dev,) = coral.start().launch("Dev", agent_type=cli, settle=False)

    dev.wait_for("limited", 90)

    expected_timestamp = coral.lab.model_calls()[-1]["t"] + LIMIT_SECONDS
    resumes_at = datetime.fromisoformat(dev.live()["resumes_at"])
    # The CLIs print whole minutes, and Coral adds a margin.
    assert resumes_at.timestamp() == pytest.approx(expected_timestamp, abs=120), dev.screen()

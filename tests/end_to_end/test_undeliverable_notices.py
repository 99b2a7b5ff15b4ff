"""An unknown notice kind and a revoked token, on a real server."""

import sqlite3
from contextlib import closing

from tests.support.waiting import until


def test_unknown_notice_kind_and_revoked_token_are_reported_and_block_nothing_else(coral):
    def get_alert_texts():
        return {alert["session_id"]: alert["text"] for alert in coral.api.get("alerts")}

    dev, qa = coral.launch("Dev", "QA")
    agent_id = "(SELECT id FROM agents_agent WHERE session_id = ?)"
    with closing(sqlite3.connect(coral.data / "coral.sqlite3", timeout=30)) as database, database:
        database.execute(
            "INSERT INTO agents_notice (agent_id, kind, key, version, status, attempts, raised_at, due_at) "
            f"VALUES ({agent_id}, 'from_another_release', '', 1, 'pending', 0, datetime(), datetime())",
            [dev.session_id],
        )
        database.execute(
            f"UPDATE agents_credential SET revoked_at = datetime() WHERE agent_id = {agent_id}",
            [qa.session_id],
        )

    # QA has no mail yet.
    qa.wait_until_held("token was revoked")
    qa.wait_for("unknown")
    assert "token was revoked" in qa.live()["evidence"]
    coral.post("@Dev first marker")
    coral.post("@QA second marker")
    until(lambda: coral.lab.model_calls("first marker"), explain=dev.explain)
    until(lambda: len(get_alert_texts()) == 2, 60, get_alert_texts)
    assert "kind" in get_alert_texts()[dev.session_id]
    assert "token was revoked" in get_alert_texts()[qa.session_id]
    assert "new message" not in qa.screen()

    coral.coral("restart", qa.session_id)
    until(lambda: "second marker" in qa.screen(), 60, qa.explain)
    until(lambda: qa.session_id not in get_alert_texts())

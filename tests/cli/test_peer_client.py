"""The `coral-board` of agent-coral 4.4.1, which sends no token."""

from pathlib import Path

import pytest

PEER = Path(__file__).parents[2] / ".lab" / "peer" / "bin" / "coral-board"


@pytest.mark.real_cli
def test_it_works_against_a_server_that_trusts_local_clients(make_coral):
    assert PEER.exists(), "Run tests/lab/install"
    coral = make_coral().start("--trust-local")
    one, two = coral.shell("one"), coral.shell("two")
    peer = f"CORAL_URL={coral.url} CORAL_DATA_DIR={coral.folder}/peer {PEER}"

    joined = one.run(f"{peer} join 'feat/auth' --as Backend")
    assert joined.startswith("Joined 'feat/auth' as 'Backend' (session: one)")
    two.run(f"{peer} join 'feat/auth' --as Frontend")
    assert one.run(f"{peer} post '@Frontend ready'") == "Message #1 posted to 'feat/auth'"
    assert two.run(f"{peer} check").startswith("1 unread")
    assert two.run(f"{peer} read").endswith("Backend: @Frontend ready")
    assert two.run(f"{peer} read") == "No new messages."
    assert two.run(f"{peer} read --last 1").endswith("Backend: @Frontend ready")
    assert "Frontend (two) (you)" in two.run(f"{peer} subscribers")
    assert "feat/auth  (2 subscribers, 1 messages) *" in two.run(f"{peer} projects")
    assert two.run(f"{peer} leave") == "Left 'feat/auth'"
    assert one.run(f"{peer} delete") == "Deleted project 'feat/auth'"

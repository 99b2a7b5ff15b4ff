"""Two real servers on loopback: `host` has the board, and `home` has the agent."""

import signal

import pytest

from tests.support.api import board_path
from tests.support.waiting import until

BOARD = "feat/café 2"


@pytest.fixture
def host(make_coral):
    host = make_coral().start()
    host.cli("lead", "join", BOARD, "--as", "Lead")
    return host


def join(host, home, agent, role="Dev", **options):
    invite = host.coral("invite", BOARD).stdout.strip()
    return home.cli(agent, "join", BOARD, "--as", role, "--server", host.url, "--token", invite, **options)


def guest_on(host):
    return next(row for row in host.api.get(board_path(BOARD, "subscribers")) if row["job_title"] == "Dev")


@pytest.mark.also_scaled
def test_an_agent_is_woken_across_servers_through_restarts_until_its_invite_is_revoked(host, coral):
    home = coral
    [dev] = home.launch("Dev")
    dev.cli("leave")
    joined = join(host, home, dev.session_id)
    assert (joined.stdout, joined.stderr) == (f"Joined '{BOARD}' as 'Dev' (session: {dev.session_id})\n", "")
    until(lambda: guest_on(host)["state"] == "idle")

    def is_read(message):
        until(lambda: guest_on(host)["last_read_id"] >= message["id"], 40, dev.explain)
        assert home.lab.model_calls(message["content"])
        dev.wait_for("idle")

    is_read(host.post("the first", BOARD))
    assert home.lab.model_calls("the first")[0]["prompt"].startswith("[coral] Your remote board feat café 2")
    dev.cli("post", "from afar")
    assert "Dev: from afar" in host.cli("lead", "read").stdout

    host.restart(signal.SIGKILL)
    is_read(host.post("after the host's crash", BOARD))

    assert home.stop() == 0
    missed = host.post("while home was away", BOARD)
    home.start()
    is_read(missed)

    home.api.post(f"sessions/live/{dev.session_id}/restart")
    dev.wait_for("idle")
    assert f"Dev ({dev.session_id}) (you)" in dev.cli("subscribers").stdout

    [remote] = home.api.get("board/remotes")
    proxied = f"board/remotes/proxy/{remote['server']}"
    assert [board["project"] for board in home.api.get(f"{proxied}/projects")] == [BOARD]
    board = board_path(BOARD).removeprefix("board")
    assert home.api.get(f"{proxied}{board}/messages/all")["messages"] == host.messages(BOARD)

    assert dev.session_id in host.coral("invite", BOARD, "--revoke", 1).stdout
    assert "revoked" in dev.cli("post", "still here?", expect=1).stderr
    assert "coral-board leave" in dev.cli("join", "other", "--as", "Dev", expect=1).stderr
    until(lambda: home.lab.model_calls("Your access to the remote board"), explain=dev.explain)
    assert "revoked" in host.coral("invite", BOARD, "--list").stdout
    assert dev.cli("leave").stdout == f"Left '{BOARD}'\n"
    assert (home.api.get("board/remotes"), home.api.get("alerts")) == ([], [])


def test_a_parked_agent_is_woken_by_the_end_of_a_remote_task(host, coral):
    [dev] = coral.launch("Dev")
    dev.cli("leave")
    join(host, coral, dev.session_id)
    until(lambda: guest_on(host)["state"] == "idle")
    host.cli("lead", "task", "add", "Schema", "--assignee", "Lead")
    host.cli("lead", "task", "add", "Views", "--blocked-by", 1, "--assignee", "Dev")
    dev.prompt("[[run coral-board wait --task 1]]")
    until(lambda: guest_on(host)["state"] == "waiting", explain=dev.explain)

    host.cli("lead", "task", "claim")
    host.cli("lead", "task", "complete", 1)

    until(lambda: coral.lab.model_calls("Your wait has ended"), explain=dev.explain)
    assert dev.cli("task", "claim").stdout.startswith("Claimed Task #2")
    coral.api.delete(f"sessions/live/{dev.session_id}")
    until(lambda: len(host.api.get(board_path(BOARD, "subscribers"))) == 1)
    until(lambda: not coral.api.get("board/remotes"))


def test_a_machine_with_no_server_can_join_and_come_back(host, make_coral):
    laptop = make_coral()
    command = ("join", BOARD, "--as", "Dev", "--server", host.url)
    assert "coral invite" in laptop.cli("lead", *command, expect=1).stderr
    invite = ("--token", host.coral("invite", BOARD).stdout)
    assert "--server" in laptop.cli("lead", *command[:4], *invite, expect=2).stderr

    joined = laptop.cli("lead", *command, *invite)
    assert "(session: lead-remote-1)" in joined.stdout
    assert "Nothing will wake you" in joined.stderr
    assert "Wait expired" in laptop.cli("lead", "wait", "--timeout", 1).stdout
    laptop.cli("lead", *command[:5], host.url.replace("127.0.0.1", "localhost"))
    host.post("before leaving", BOARD)
    assert "before leaving" in laptop.cli("lead", "read").stdout

    laptop.cli("lead", "leave")
    assert laptop.cli("lead", *command, *invite).stdout == joined.stdout
    assert laptop.cli("lead", "read").stdout == "No new messages.\n"
    host.stop()
    assert "--force" in laptop.cli("lead", "leave", expect=3, CORAL_RETRY_SECONDS="0").stderr
    laptop.cli("lead", "leave", "--force", CORAL_RETRY_SECONDS="0")

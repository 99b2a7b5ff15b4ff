import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.support.waiting import until

# Stands in for an agent CLI, which runs each command in a new shell.
AGENT = "import subprocess, sys; [subprocess.run(['bash', '-c', line + '; true']) for line in sys.argv[1:]]"


def run_as_one_agent(coral, *commands):
    result = subprocess.run(
        [sys.executable, "-c", AGENT, *commands],
        env=coral.environ,
        cwd=coral.lab.work,
        capture_output=True,
        text=True,
    )
    return result.stdout + result.stderr


def test_two_agent_processes_in_one_folder_are_two_agents(coral):
    first = run_as_one_agent(coral, "coral-board join team --as Dev", "coral-board post hello")
    second = run_as_one_agent(coral, "coral-board join team --as QA", "coral-board read")
    assert "Message #1 posted" in first
    assert "Dev: hello" in second
    assert len(set(re.findall(r"session: (.+)\)", first + second))) == 2


def test_two_panes_of_one_session_are_two_agents(coral):
    shell = coral.shell("work")
    assert shell.run("coral-board join team --as Dev").endswith("(session: work)")
    coral.tmux("split-window", "-t", shell.target, "bash --norc")
    assert shell.run("coral-board join team --as QA").endswith("'QA' (session: work-1)")


def test_the_next_holder_of_a_tmux_name_inherits_nothing(coral):
    coral.shell("keeps-tmux-running")
    shell = coral.shell("0")
    shell.run("coral-board join team --as Orchestrator")
    old = coral.api_of("0")
    coral.tmux("kill-session", "-t", "=0")
    until(lambda: shell.live()["state"] == "offline")

    shell = coral.shell("0")
    assert "on no board" in shell.run("coral-board read")
    assert old.get("board/team/messages", expect=401)["code"] == "token_revoked"
    shell.run("coral-board join team --as Dev")
    assert [
        (row["job_title"], row["is_orchestrator"]) for row in coral.api.get("board/team/subscribers")
    ] == [("Dev", False)]


def test_a_launched_id_cannot_be_enrolled(coral):
    (dev,) = coral.launch("Dev")
    (coral.data / f"board_state_{dev.session_id}.json").unlink()
    assert "another agent's id" in dev.cli("read", expect=1).stderr


def test_simultaneous_first_calls_make_one_agent_with_a_private_state_file(coral):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: coral.cli("dev", "join", "team", "--as", "Dev"), range(6)))
    assert len(coral.api.get("board/team/subscribers")) == 1
    secret_files = [coral.data / name for name in ("board_state_dev.json", "operator.key", "enrol.key")]
    assert {path.stat().st_mode & 0o777 for path in secret_files} == {0o600}
    assert coral.data.stat().st_mode & 0o777 == 0o700
    stored = b"".join(path.read_bytes() for path in coral.data.glob("coral.sqlite3*")) + coral.log.encode()
    assert coral.key.encode() not in stored
    assert coral.state_of("dev")["token"].encode() not in stored


def test_an_agent_stays_itself_when_its_session_is_renamed(coral):
    shell = coral.shell("coral")
    assert shell.run("coral-board join team --as Dev").endswith("(session: coral-0)")
    coral.tmux("rename-session", "-t", "=coral", "backend")
    shell.target = "=backend:"
    assert shell.run("coral-board subscribers") == "  Dev (coral-0) (you)"


def test_the_role_of_an_ended_agent_goes_to_the_next_who_asks(coral):
    run_as_one_agent(coral, "coral-board join team --as Orchestrator")
    until(lambda: coral.api.get("board/team/subscribers")[0]["state"] == "offline")
    coral.cli("next", "join", "team", "--as", "Orchestrator")
    (member,) = coral.api.get("board/team/subscribers")
    assert (member["session_id"], member["job_title"], member["is_orchestrator"]) == (
        "next",
        "Orchestrator",
        True,
    )

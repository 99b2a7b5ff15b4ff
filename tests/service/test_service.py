import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from click.testing import CliRunner

from coral_site import doctor, service
from coral_site.command import main


def start(coral, **options):
    return coral.coral("start", "--port", coral.port, "--no-browser", **options)


def status(coral, **options):
    return json.loads(coral.coral("status", "--json", **options).stdout)


def verdicts(coral, **options):
    found = json.loads(coral.coral("doctor", "--json", **options).stdout)
    return {finding["check"]: (finding["verdict"], finding["text"]) for finding in found}


def test_start_status_doctor_and_stop(idle):
    assert not status(idle, expect=3)["running"]
    assert f"{idle.url}/login/" in start(idle).stdout
    assert "already running" in start(idle).stdout
    pid = status(idle)["pid"]
    assert os.getsid(pid) == pid
    checks = verdicts(idle)
    assert {checks[name][0] for name in ("tmux", "database", "server", "terminal worker", "sweeps")} == {"ok"}
    assert idle.coral("stop").stdout.startswith("Stopped")
    assert idle.coral("stop").stdout == "Coral is not running.\n"
    idle.coral("start", "--no-browser")
    assert status(idle)["url"] == idle.url


def test_stop_ends_a_foreground_server_and_leaves_agents_running(coral):
    (agent,) = coral.launch("Dev")
    assert status(coral)["agents"] == {"idle": 1}
    coral.coral("stop")
    assert coral.process.wait(5) == 0
    assert psutil.Process(agent.pid).status() != psutil.STATUS_ZOMBIE


def test_a_pid_that_has_gone_to_another_process_is_left_alone(idle):
    (idle.data / "server.json").write_text(json.dumps({"url": idle.url, "pid": os.getpid()}))
    assert idle.coral("stop").stdout == "Coral is not running.\n"


def test_doctor_and_start_name_what_is_wrong(idle):
    (idle.data / "server.json").write_text(json.dumps({"url": idle.url}))
    with socket.create_server(("127.0.0.1", idle.port)):
        assert "--port" in start(idle, expect=1).stderr
        (idle.data / "coral.sqlite3").write_bytes(b"not a database" * 100)
        checks = verdicts(idle, expect=1, PATH=str(idle.folder))
    fixes = {"tmux": "Install tmux", "port": "--port", "database": "coral restore", "claude": "npm install"}
    assert [check for check, fix in fixes.items() if fix not in checks[check][1]] == []
    assert [checks[check][0] for check in fixes] == ["problem", "problem", "problem", "note"]


def test_doctor_says_when_no_worker_takes_terminal_jobs(db, monkeypatch, time_machine):
    time_machine.move_to(psutil.Process().create_time() + 3600)
    monkeypatch.setattr(service, "running", lambda: service.Running("", psutil.Process()))
    monkeypatch.setattr(service.Running, "agents", lambda server: [])
    problems = {finding.check: finding.text for finding in doctor.findings() if finding.verdict == "problem"}
    assert "no agent is woken" in problems["terminal worker"]


def test_a_background_server_finds_files_that_are_named_from_here(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CORAL_TLS_CERT", "fullchain.pem")
    assert service._environ()["CORAL_TLS_CERT"] == str(tmp_path / "fullchain.pem")


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [("token", "CORAL_DATABASE_URL"), ("backup copy", "CORAL_DATABASE_URL"), ("open --print", "not running")],
)
def test_no_command_works_on_an_empty_database_in_place_of_the_servers(
    monkeypatch, tmp_path, arguments, problem
):
    (tmp_path / "server.json").write_text(json.dumps({"url": "http://127.0.0.1:1"}))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CORAL_DATA_DIR", str(tmp_path))
    monkeypatch.delenv("CORAL_DATABASE_URL", raising=False)
    assert problem in CliRunner().invoke(main, arguments).stderr


def test_twenty_first_calls_at_once_start_one_server(idle):
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda n: idle.cli(f"agent{n}", "agents", "inbox").stdout, range(20)))
    assert replies == ["Your inbox is empty.\n"] * 20
    assert idle.log.count("Coral is serving") == 1
    assert "already" not in idle.log
    assert "CORAL_AGENT" not in psutil.Process(status(idle)["pid"]).environ()

    psutil.Process(status(idle)["pid"]).kill()
    del idle.environ["CORAL_URL"]
    assert len(idle.cli("agent0", "agents", "list").stdout.splitlines()) == 20
    assert status(idle)["url"] == idle.url


def test_who_does_not_start_the_server(idle):
    idle.environ["CORAL_RETRY_SECONDS"] = "0"
    idle.cli("by-hand", "projects", expect=3, CORAL_AUTOSTART="0")
    idle.cli("by-hand", "projects", "--server", idle.url.replace("http:", "https:"), expect=3)
    (idle.data / "board_state_launched.json").write_text(json.dumps({"token": "t"}))
    idle.cli("launched", "agents", "inbox", expect=3)
    (idle.data / "server.json").write_text(json.dumps({"url": idle.url, "public_url": "https://box:8420"}))
    idle.cli("by-hand", "projects", expect=3)
    # The last server kept its data in PostgreSQL.
    (idle.data / "server.json").write_text(json.dumps({"url": idle.url}))
    (idle.data / "coral.sqlite3").unlink(missing_ok=True)
    idle.cli("by-hand", "projects", expect=3)
    assert idle.log == ""


def test_no_key_goes_to_a_program_that_has_taken_over_the_port(coral):
    coral.cli("dev", "projects")
    coral.stop()
    with socket.create_server(("127.0.0.1", coral.port)) as other:
        assert "another program" in coral.cli("dev", "projects", expect=3).stderr
        with other.accept()[0] as caller:
            assert caller.recv(1000) == b""

"""Running agents outlast a reinstall of Coral, or the operator is alerted."""

import json
import shlex
import shutil
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from agents.models import Agent, Alert
from agents.vendors import BUILT_IN, hooks
from agents.vendors.codex.launch import inline_toml
from coral_board.processes import find, fingerprint
from core.errors import Invalid
from teams import jobs, restoring
from teams.models import Seat
from teams.process import validate_relaunch
from tests.vendors.bench import TOKEN, HookSink, launch_in

PAYLOAD = {"hook_event_name": "UserPromptSubmit", "prompt": "hello"}


@pytest.fixture
def sink():
    with closing(HookSink(BUILT_IN["claude"])) as sink:
        yield sink


def run_hook(command):
    result = subprocess.run(command, shell=True, input=json.dumps(PAYLOAD), capture_output=True, text=True)
    return result.returncode, result.stderr


def list_alert_texts():
    jobs.check_installation()
    return [alert.text for alert in Alert.objects.showing()]


def test_hook_needs_no_installed_file_and_never_exits_with_an_error(sink, tmp_path, monkeypatch):
    monkeypatch.setattr(hooks, "CLIENT", tmp_path / "uninstalled" / "hook_client.py")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "uninstalled" / "python"))
    command = hooks.hook_command(launch_in(tmp_path, hook_url=f"{sink.url}/hooks"))
    assert run_hook(command) == (0, "")
    assert sink.payloads == [PAYLOAD]
    for name in ("hook_client.py", "hook-python"):
        (tmp_path / "agent" / name).unlink()
        assert run_hook(command) == (0, "")


def test_hook_command_of_the_first_release_still_works(sink, tmp_path):
    endpoint = hooks.write_endpoint(tmp_path, f"{sink.url}/hooks", TOKEN)
    assert hooks.CLIENT.match("agents/vendors/hook_client.py")
    assert endpoint.name == "hook-endpoint"
    assert run_hook(shlex.join([sys.executable, "-IS", str(hooks.CLIENT), str(endpoint)])) == (0, "")
    assert sink.payloads == [PAYLOAD]


def test_server_at_another_path_repairs_hooks_and_coral_board(launch_agent, sink, tmp_path, monkeypatch):
    old_python = tmp_path / "old-python"
    old_python.symlink_to(hooks.INTERPRETER)
    with monkeypatch.context() as old_installation:
        old_installation.setattr(hooks, "INTERPRETER", old_python)
        old_installation.setattr(sys, "executable", str(old_python))
        seat = launch_agent()
        assert list_alert_texts() == []
        old_python.unlink()
        assert sorted(text.split(":")[0] for text in list_alert_texts()) == [
            "The hooks of Dev cannot run",
            "The server runs from an installation that has been removed",
        ]

    monkeypatch.setattr("teams.process._server_url", lambda: sink.url)
    monkeypatch.setattr("tests.vendors.bench.TOKEN", (seat.folder / "hook-endpoint").read_text().split()[-3])
    restoring.adopt_agents()

    assert list_alert_texts() == []
    process = find(seat.agent.process)
    run_hook(process.cmdline()[process.cmdline().index("--hook") + 1])
    assert PAYLOAD in sink.payloads
    subprocess.run(["coral-board", "--help"], env=process.environ(), check=True, capture_output=True)


@pytest.mark.parametrize("vendor_name", ["claude", "gemini", "codex", "scripted"])
def test_agent_of_the_first_release_is_alerted_on_when_its_hook_client_is_gone(db, tmp_path, vendor_name):
    client = tmp_path / "Zoë's venv" / "hook_client.py"
    client.parent.mkdir()
    client.touch()
    agent = Agent.objects.create(
        session_id=f"{vendor_name}-old", name="Dev", last_hook_at="2026-01-01T00:00Z"
    )
    seat = Seat.objects.create(agent=agent)
    command = shlex.join([sys.executable, "-IS", str(client), str(seat.folder / "hook-endpoint")])
    hook_settings = {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}
    arguments = {"codex": [f"--config=hooks={inline_toml(hook_settings)}"], "scripted": ["--hook", command]}
    file_names = {"claude": "claude-settings.json", "gemini": "gemini-home/.gemini/settings.json"}
    if vendor_name in file_names:
        path = seat.folder / file_names[vendor_name]
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps({"hooks": hook_settings}))
    argv = ["sh", "-c", "echo; read line", *arguments.get(vendor_name, [])]

    with psutil.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        Agent.objects.update(holder=fingerprint(process))
        restoring.adopt_agents()
        assert list_alert_texts() == []
        shutil.rmtree(client.parent)
        assert list_alert_texts() == [
            f"The hooks of Dev cannot run: {client} does not exist. Restart the agent."
        ]
    assert not Agent.objects.get().has_hooks
    Agent.objects.update(holder="")
    assert list_alert_texts() == []


def test_path_separator_in_the_data_directory_refuses_a_launch_but_not_a_server_start(
    launch_agent, settings, tmp_path
):
    launch_agent()
    settings.CORAL_DATA_DIR = tmp_path / "12:30"
    settings.CORAL_DATA_DIR.mkdir()

    restoring.adopt_agents()

    with pytest.raises(Invalid, match="CORAL_DATA_DIR contains ':'"):
        validate_relaunch(Seat.objects.get())

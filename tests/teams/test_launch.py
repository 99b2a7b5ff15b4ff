import json
import shutil
import signal
import socket
import tomllib
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from boards.models import Board
from teams.models import RolePreset
from teams.presets import install_presets
from tests.support.waiting import until

GOOD = {"board_name": "team", "working_dir": "/tmp", "agent_type": "scripted", "agents": [{"name": "Dev"}]}


def sessions(coral):
    return coral.tmux("list-sessions", "-F", "#S", check=False).split()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"agents": []}, "at least one agent"),
        ({"agents": [{"name": "Dev"}] * 65}, "at most 64"),
        (
            {"agents": [{"name": "Dev"}, {"name": "Operator"}]},
            "agents.1.name: The name 'Operator' is reserved",
        ),
        ({"agents": [{"name": "Dev", "promt": "x"}]}, "promt: No such key"),
        ({"board_name": "projects"}, "board_name"),
        ({"working_dir": "/no/such/folder"}, "Cannot open /no/such/folder: No such file"),
        ({"working_dir": "relative"}, "full path"),
        ({"working_dir": "~nobody-of-this-name/x"}, "working_dir"),
        ({"agent_type": "emacs"}, "claude, "),
        ({"agent_type": "claude"}, "Claude Code is not installed"),
        ({"flags": "--yes"}, "flags"),
        ({"flags": ["--no-such-flag"]}, "--no-such-flag"),
        ({"worktree": True}, "not a git repository"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause_and_leaves_nothing(operator, settings, tmp_path, change, named):
    settings.CORAL_AGENT_ENVIRON = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
    (tmp_path / "git").symlink_to(shutil.which("git"))
    assert named in operator.post("sessions/launch-team", expect=400, **{**GOOD, **change})["detail"]
    assert (operator.get("sessions/live"), Board.objects.count()) == ([], 0)


def test_eight_presets_ship_and_edits_survive_an_upgrade(operator):
    install_presets()
    assert len(operator.get("sessions/presets")) == 8
    RolePreset.objects.filter(name="QA Engineer").delete()
    install_presets()
    assert RolePreset.objects.count() == 7


def test_a_team_starts_subscribed_with_its_prompts_and_none_of_the_servers_settings(make_coral):
    coral = make_coral()
    coral.environ |= {"CORAL_SECRET_KEY": "hush", "MY_OWN": "it's $kept"}
    lead, qa = coral.start().launch("Orchestrator", "qa engineer")

    assert sorted(sessions(coral)) == sorted([lead.session_id, qa.session_id])
    members = coral.api.get("board/team/subscribers")
    assert [(row["receive_mode"], row["is_orchestrator"]) for row in members] == [
        ("all", True),
        ("mentions", False),
    ]
    (first_turn,) = coral.lab.model_calls("Believe what you run")
    assert "single quotes" in first_turn["text"]
    process = psutil.Process(qa.pid)
    assert process.environ()["MY_OWN"] == "it's $kept"
    assert not process.environ().keys() & {"CORAL_SECRET_KEY", "DJANGO_SETTINGS_MODULE", "TZ"}
    assert coral.state_of(qa.session_id)["token"] not in " ".join(process.cmdline())
    assert "qa engineer" in coral.coral("ps").stdout


@pytest.mark.also_scaled
def test_a_double_click_or_a_repeated_request_makes_one_team(coral):
    def launch(key):
        api = coral.api_with(coral.key)
        headers = {**api.headers, "Idempotency-Key": key}
        return api.send("POST", "/api/sessions/launch-team", "", json.dumps(GOOD), headers)

    with ThreadPoolExecutor() as pool:
        replies = dict(zip("ab", pool.map(launch, "ab"), strict=True))
    assert sorted(reply.status_code for reply in replies.values()) == [200, 409]
    winner = next(key for key, reply in replies.items() if reply.ok)
    assert launch(winner).json() == replies[winner].json()
    assert len(sessions(coral)) == 1


@pytest.mark.also_scaled
def test_sleep_wake_add_restart_and_end(coral):
    dev, qa = coral.launch("Dev", "QA")
    coral.coral("sleep", "--team", "team")
    assert sessions(coral) == []
    assert "asleep" in coral.post("@Dev while you slept")["warnings"][0]
    coral.restart()
    dev.wait_until_held("asleep")

    coral.coral("wake", "dev")
    until(lambda: coral.lab.model_calls("while you slept"), explain=dev.explain)
    assert qa.live()["state"] == "asleep"

    dev.wait_for("idle")
    dev.prompt("go [[sleep 60]]")
    dev.wait_for("working")
    before = dev.pid
    coral.coral("restart", "team/Dev")
    assert dev.pid != before
    until(lambda: coral.lab.model_calls("restarted in the middle of a turn"), explain=dev.explain)

    assert coral.coral("add", "team", "Dev").stdout.startswith("Launched Dev 2 ")
    assert coral.api.delete("board/team", expect=409)["code"] == "team_running"
    coral.coral("end", "--team", "team")
    assert (sessions(coral), coral.api.get("sessions/live"), len(coral.messages())) == ([], [], 1)


def test_deleting_a_board_by_force_ends_its_team(coral):
    coral.launch("Dev")
    coral.api.delete("board/team", force=True)
    assert (sessions(coral), coral.api.get("sessions/live")) == ([], [])


@pytest.mark.also_scaled
def test_only_agents_that_were_running_are_relaunched(coral):
    running, dead = coral.launch("Running", "Dead")
    psutil.Process(dead.pid).kill()
    dead.wait_for("offline")
    coral.stop(signal.SIGTERM)
    coral.kill_tmux()
    coral.start()
    running.wait_for("idle")
    assert sessions(coral) == [running.session_id]


@pytest.mark.also_scaled
def test_a_read_that_the_model_never_saw_is_unread_after_a_restart(coral):
    (dev,) = coral.launch("Dev")
    coral.post("already seen", quiet=True)
    dev.prompt("go [[run coral-board read]]")
    until(lambda: coral.lab.model_calls("already seen"))
    dev.wait_for("idle")

    dev.type("a draft, which holds the wake-up")
    coral.post("@Dev printed only")
    assert "printed only" in dev.cli("read").stdout
    coral.coral("restart", "Dev")
    call = until(lambda: coral.lab.model_calls("printed only"), explain=dev.explain)[0]
    assert call["text"].count("already seen") == 1


def test_an_agent_that_a_shutdown_ends_before_the_server_is_relaunched(coral):
    (dev,) = coral.launch("Dev")
    coral.kill_tmux()
    dev.wait_for("offline")
    coral.restart(signal.SIGTERM)
    dev.wait_for("idle")


@pytest.mark.also_scaled
def test_hooks_follow_the_server_to_another_port(coral):
    (dev,) = coral.launch("Dev")
    coral.stop()
    with socket.create_server(("127.0.0.1", coral.port)):
        coral.port = 0
        coral.start()
    coral.post("@Dev on the new port")
    until(lambda: coral.lab.model_calls("on the new port"), explain=dev.explain)


def test_a_team_file_as_an_editor_saves_it_launches_and_is_saved_again(coral):
    text = '''board_name = "café"
agent_type = "scripted"
working_dir = "lab/work"

[[agents]]
name = "QA Engineer"

[[agents]]
name = "Zoë"
prompt = """
Two
lines"""
'''
    file = coral.folder / "team.toml"
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "Zoë (scripted-" in coral.coral("launch", file).stdout

    coral.coral("save", "café", file)
    saved = tomllib.loads(file.read_text())
    assert saved["agents"] == [{"name": "QA Engineer"}, {"name": "Zoë", "prompt": "Two\nlines"}]
    assert saved["working_dir"] == str(coral.lab.work)
    coral.coral("end", "--team", "café")
    coral.coral("launch", file)

    for bad, named in ((b"board_name = ", "not a team file"), (b"bord = 1", "bord"), (b"\xff\xfe", "UTF-8")):
        file.write_bytes(bad)
        assert named in coral.coral("launch", file, expect=1).stderr


def test_attach_shows_the_agents_terminal(coral):
    coral.launch("Dev")
    shell = coral.shell("mine")
    shell.press(f"{coral.lab.bin.joinpath('coral-board').resolve().with_name('coral')} attach dev", "Enter")
    shell.shows("You have just been launched")
    assert "coral ps" in coral.coral("attach", "nobody", expect=1).stderr

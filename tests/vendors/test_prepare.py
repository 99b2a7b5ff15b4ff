"""What a launch writes and runs, with no CLI started."""

import json
import tomllib

import pytest

from agents.vendors import BUILT_IN
from tests.vendors.bench import TOKEN, launch_in

every_vendor = pytest.mark.parametrize("name", BUILT_IN)


def prepare(name, folder, **changes):
    return BUILT_IN[name].prepare(launch_in(folder, **changes))


def codex_config(command):
    overrides = [flag.removeprefix("--config=") for flag in command.argv if flag.startswith("--config=")]
    return {key: value for override in overrides for key, value in tomllib.loads(override).items()}


@every_vendor
def test_the_token_is_only_in_a_private_file_of_the_agents(name, tmp_path):
    command = prepare(name, tmp_path)
    holders = [path for path in tmp_path.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]
    assert TOKEN not in repr(command)
    assert holders == [tmp_path / "agent" / "hook-endpoint"]
    assert holders[0].stat().st_mode & 0o777 == 0o600


@every_vendor
def test_files_outside_the_agent_directory_are_only_the_codex_rule_and_gemini_extension(name, tmp_path):
    prepare(name, tmp_path)
    files = [str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()]
    extension_directory = ".gemini/extensions/coral-agent/" if name == "gemini" else "agent/"
    outside = [path for path in files if not path.startswith(("agent/", extension_directory))]
    assert outside == ([".codex/rules/coral.rules"] if name == "codex" else [])


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("claude", ["-p"], "-p: a team's agent must stay open"),
        ("claude", ["--resume=abc"], "--resume: Coral chooses the conversation"),
        ("claude", ["--bare"], "switches off the hooks"),
        ("claude", ["--settings"], "--settings needs a value"),
        ("claude", ["--settings", "{oops"], "must give a JSON object"),
        ("claude", ["--settings", "absent.json"], "Cannot read .*absent.json"),
        ("gemini", ["-i", "hello"], "Coral gives the first prompt"),
        ("gemini", ["--", "hello"], "Coral gives the first prompt"),
        ("gemini", ["--sandbox"], "from its container"),
        ("codex", ["--last"], "Coral chooses the conversation"),
        ("codex", ["exec"], "must stay open"),
        ("codex", ["-c", "hooks.Stop=[oops"], "The hooks in --config"),
        ("codex", ["-c", "hooks.Stop=1"], "The hooks in --config"),
        ("scripted", ["--model", "x"], "unrecognized arguments: --model"),
    ],
)
def test_a_flag_that_cannot_work_is_refused_with_its_reason(name, flags, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        prepare(name, tmp_path, flags=flags)


@pytest.mark.parametrize("name", ["claude", "gemini", "codex"])
def test_a_conversation_that_was_never_saved_starts_afresh(name, tmp_path):
    security = {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}}
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini" / "settings.json").write_text(json.dumps({"security": security}))
    argv = " ".join(prepare(name, tmp_path, conversation_id="0123abcd-ef", first_prompt="ahoy").argv)
    assert argv.endswith("ahoy")
    assert "0123abcd" not in argv


def test_claude_keeps_the_users_settings_and_allows_only_coral_board(tmp_path):
    theirs = {"model": "haiku", "permissions": {"allow": ["Read"]}}
    argv = prepare(
        "claude", tmp_path, flags=["--settings", json.dumps(theirs), "--append-system-prompt=Hi"]
    ).argv
    settings = json.loads((tmp_path / "agent" / "claude-settings.json").read_text())
    assert argv.count("--settings") == 1
    assert settings["model"] == "haiku"
    assert settings["permissions"] == {"allow": ["Read", "Bash(coral-board:*)"]}
    assert (tmp_path / "agent" / "role.md").read_text() == "You are the lighthouse keeper.\n\nHi"


def test_codex_keeps_the_users_instructions_and_trusts_only_our_hooks(tmp_path):
    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex" / "config.toml").write_text('developer_instructions = "Be brief."')
    flags = ["-c", 'hooks.Stop=[{hooks=[{type="command",command="theirs"}]}]']
    config = codex_config(prepare("codex", tmp_path, flags=flags, role_prompt='A "role"\n😀'))
    assert config["developer_instructions"] == 'A "role"\n😀\n\nBe brief.'
    assert config["hooks"]["Stop"][0]["hooks"][0]["command"] == "theirs"
    assert [key[-8:] for key in config["hooks"]["state"] if ":stop:" in key] == ["stop:1:0"]


@pytest.mark.parametrize(
    ("argv", "names"),
    [
        (["/opt/bin/claude", "--resume", "x"], ["claude"]),
        (["node", "--max-old-space-size=9", "/opt/bin/gemini"], ["gemini"]),
        (["node", "/opt/codex/bin/codex.js"], ["codex"]),
        (["bash", "-c", "claude"], []),
        (["vim", "codex"], []),
        ([], []),
    ],
)
def test_a_process_is_known_by_its_program(argv, names):
    assert [name for name, vendor in BUILT_IN.items() if vendor.recognises(argv)] == names

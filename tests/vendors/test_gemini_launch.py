"""Gemini CLI runs on the user's own configuration, which a launch neither copies nor edits."""

import json
import shutil
import stat
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from agents.vendors import BUILT_IN
from agents.vendors.base import Activity
from agents.vendors.gemini import extension
from agents.vendors.process import get_process_environ
from tests.vendors.bench import launch_in

CONVERSATION_ID = "0123abcd-0000-4000-8000-000000000000"
CHAT_FILE = "chats/session-2027-01-01T00-00-0123abcd.jsonl"


def prepare_launch(directory, **changes):
    return BUILT_IN["gemini"].prepare(replace(launch_in(directory), **changes))


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), newline="")


def get_flag_values(command, flag):
    return [argument.partition("=")[2] for argument in command.argv if argument.startswith(f"{flag}=")]


def run_headless(bench, *arguments, **environ):
    command = ["gemini", *bench.lab.flags("gemini"), *arguments]
    options = {"cwd": bench.lab.work, "stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 120}
    subprocess.run(command, env=bench.lab.environ | environ, check=True, **options)


@pytest.mark.real_cli
def test_imports_load_and_trust_settings_and_memories_are_saved_in_the_users_files(bench_for):
    bench = bench_for("gemini")
    config_directory = bench.lab.home / ".gemini"
    settings_path, memory_path = config_directory / "settings.json", config_directory / "GEMINI.md"
    write_file(settings_path, "{\r\n// The user's comment\r\n" + settings_path.read_text()[1:])
    write_file(memory_path, "@./style/tabs.md\n")
    write_file(config_directory / "style" / "tabs.md", "The user likes tabs.")
    (config_directory / "trustedFolders.json").unlink()

    bench.launch(first_prompt="begin")
    bench.sees(Activity.AT_PROMPT)
    bench.press_until("Enter", (config_directory / "trustedFolders.json").exists)
    assert bench.lab.model_calls() == []
    request_text = bench.take_turn("begin")

    assert "The user likes tabs." in request_text
    assert "lighthouse keeper" in request_text
    assert json.loads((config_directory / "trustedFolders.json").read_text()) == {
        str(bench.lab.work): "TRUST_FOLDER"
    }

    # The model saves a global memory by editing the file that its system prompt names.
    assert str(memory_path) in request_text
    arguments = json.dumps({"file_path": str(memory_path), "content": "Remember the albatross."})
    bench.submit(f"save [[tool write_file {arguments}]] now")
    bench.sees(Activity.AT_PROMPT)
    bench.press_until("Enter", lambda: "albatross" in memory_path.read_text())

    bench.submit("/vim")
    bench.until(lambda: "vimMode" in settings_path.read_text())
    assert "The user's comment" in settings_path.read_text()
    assert "hooks" not in settings_path.read_text()
    assert [path for path in (bench.folder / "agent").iterdir() if path.is_dir()] == []

    shell_environ = get_process_environ(bench.pane.pid) | {"GEMINI_CLI": "1"}
    bench.stop()
    bench.sink.payloads.clear()
    for prompt, environ in (("a session of the user", {}), ("a session in the agent's shell", shell_environ)):
        run_headless(bench, "--yolo", f"--prompt={prompt}", **environ)
        (call,) = bench.lab.model_calls(prompt)
        assert "Remember the albatross." in call["text"]
        assert "lighthouse keeper" not in call["text"], prompt
        assert bench.sink.payloads == []


@pytest.mark.real_cli
def test_conversation_in_an_agents_gemini_home_resumes_with_its_role(bench_for):
    bench = bench_for("gemini")
    old_home = bench.folder / "agent" / "gemini-home"
    shutil.copytree(bench.lab.home / ".gemini", old_home / ".gemini")
    arguments = (f"--session-id={CONVERSATION_ID}", "--prompt=remember the albatross")
    run_headless(bench, *arguments, GEMINI_CLI_HOME=str(old_home))
    # The agent also gets its role and hooks if the user has disabled the extension for their own sessions.
    enablement = {extension.NAME: {"overrides": [f"!{bench.folder}/*"]}}
    bench.lab.configure(".gemini/extensions/extension-enablement.json", enablement)

    bench.launch(conversation_id=CONVERSATION_ID)
    request_text = bench.take_turn("go on")

    assert "remember the albatross" in request_text
    assert "lighthouse keeper" in request_text
    assert bench.sink.hooks[-1].conversation_id == CONVERSATION_ID


@pytest.mark.parametrize("is_registered", [True, False])
def test_imported_conversation_joins_the_existing_project_data_and_replaces_nothing(is_registered, tmp_path):
    source, destination = tmp_path / "agent/gemini-home/.gemini/tmp/old", tmp_path / ".gemini/tmp/existing"
    for name in (CHAT_FILE, "memory/MEMORY.md", "memory/topic.md"):
        write_file(source / name, "agent")
    write_file(destination / "memory/MEMORY.md", "user")
    if is_registered:
        write_file(tmp_path / ".gemini/projects.json", {"projects": {str(tmp_path): "existing"}})
    else:
        write_file(destination / ".project_root", str(tmp_path))

    command = prepare_launch(tmp_path, conversation_id=CONVERSATION_ID)

    assert get_flag_values(command, "--resume") == [CONVERSATION_ID]
    names = (CHAT_FILE, "memory/MEMORY.md", "memory/topic.md")
    assert [(destination / name).read_text() for name in names] == ["agent", "user", "agent"]
    assert (source / CHAT_FILE).exists()


@pytest.mark.parametrize(
    ("auth_method", "trust_level", "is_deferred"),
    [
        ("oauth-personal", "TRUST_FOLDER", False),
        ("oauth-personal", "DO_NOT_TRUST", False),
        ("oauth-personal", None, True),
        (None, "TRUST_FOLDER", True),
    ],
)
def test_first_prompt_is_deferred_only_for_a_startup_dialog(auth_method, trust_level, is_deferred, tmp_path):
    write_file(tmp_path / ".gemini/settings.json", {"security": {"auth": {"selectedType": auth_method}}})
    write_file(tmp_path / ".gemini/trustedFolders.json", {str(tmp_path): trust_level} if trust_level else {})
    command = prepare_launch(tmp_path, first_prompt="begin")
    assert command.defers_first_prompt is is_deferred
    assert get_flag_values(command, "--prompt-interactive") == ([] if is_deferred else ["begin"])


def test_each_agent_has_its_own_role_and_links_of_deleted_agents_are_removed(tmp_path):
    roles_directory = tmp_path / ".gemini" / "extensions" / extension.NAME / "roles"
    links = {}
    for name in ("first", "second"):
        command = prepare_launch(tmp_path, folder=tmp_path / name, role_prompt=f"{name} role")
        links[name] = roles_directory / f"{command.environ[extension.ROLE_VARIABLE]}.md"
    assert all(f"{name} role" in link.read_text() for name, link in links.items())

    shutil.rmtree(tmp_path / "first")
    prepare_launch(tmp_path, folder=tmp_path / "second")
    assert list(roles_directory.iterdir()) == [links["second"]]


@pytest.mark.parametrize(
    ("environ", "expected_output"),
    [
        ({extension.HOOK_VARIABLE: "echo 'a  b'"}, "a  b\n"),
        ({extension.HOOK_VARIABLE: "echo nested", "GEMINI_CLI": "1"}, ""),
        ({}, ""),
    ],
)
def test_hook_runs_only_in_the_launched_session(environ, expected_output):
    command = ["/bin/bash", "--norc", "-c", extension.HOOK["command"]]
    assert subprocess.check_output(command, env=environ, text=True) == expected_output


@pytest.mark.parametrize(
    ("flags", "overrides", "expected"),
    [
        ([], [], []),
        ([], ["!/elsewhere/*"], []),
        ([], ["!/*", "{directory}/"], []),
        ([], ["!{directory}/*"], ["enabled", extension.NAME]),
        (["-e", "none"], [], [extension.NAME]),
        (["-e", "a,b", "--extensions=c"], [], ["a", "b", "c", extension.NAME]),
    ],
)
def test_users_extension_selection_is_kept(flags, overrides, expected, tmp_path):
    directory = tmp_path / ".gemini" / "extensions"
    for name in ("enabled", "disabled"):
        write_file(directory / f"{name}-clone" / "gemini-extension.json", {"name": name})
    enablement = {
        "disabled": {"overrides": ["!/*"]},
        extension.NAME: {"overrides": [rule.format(directory=tmp_path) for rule in overrides]},
    }
    write_file(directory / "extension-enablement.json", enablement)
    assert get_flag_values(prepare_launch(tmp_path, flags=flags), "--extensions") == expected


def test_extension_allowlist_refuses_the_launch_until_it_has_the_suggested_pattern(tmp_path):
    path = tmp_path / ".gemini" / "settings.json"
    write_file(path, {"security": {"allowedExtensions": ["^https://example"]}})
    with pytest.raises(ValueError, match=r'allowedExtensions excludes .* "/coral-agent\$"'):
        prepare_launch(tmp_path)
    write_file(path, {"security": {"allowedExtensions": ["^https://example", "/coral-agent$"]}})
    assert extension.ROLE_VARIABLE in prepare_launch(tmp_path).environ


@pytest.mark.parametrize(
    ("trust_rules", "flags", "is_trusted"),
    [
        ({"": "TRUST_FOLDER"}, [], True),
        ({"sibling": "TRUST_PARENT"}, [], True),
        ({"": "TRUST_FOLDER", "project": "DO_NOT_TRUST"}, [], False),
        ({}, [], False),
        ({}, ["--skip-trust"], True),
    ],
)
def test_policy_paths_of_the_user_and_of_a_trusted_project_are_kept(trust_rules, flags, is_trusted, tmp_path):
    write_file(tmp_path / ".gemini/settings.json", {"policyPaths": ["$HOME/a", "${UNSET:-/b}"]})
    write_file(tmp_path / "project/.gemini/settings.json", {"policyPaths": ["project.toml"]})
    rules = {str(tmp_path / name): level for name, level in trust_rules.items()}
    write_file(tmp_path / ".gemini/trustedFolders.json", rules)

    command = prepare_launch(tmp_path, working_dir=tmp_path / "project", flags=flags)

    expected = [f"{tmp_path}/a", "/b", *["project.toml"] * is_trusted]
    assert get_flag_values(command, "--policy")[:-1] == expected


def test_drafts_directory_exists_and_is_private(tmp_path):
    environ = {"HOME": str(tmp_path), "CORAL_DRAFTS_DIR": "/tmp/coral-drafts"}
    directory = Path(prepare_launch(tmp_path, environ=environ).environ["CORAL_DRAFTS_DIR"])
    assert directory.is_relative_to(tmp_path / ".gemini" / "tmp")
    assert directory.stat().st_mode == stat.S_IFDIR | 0o700


def test_gemini_cli_home_of_the_user_is_used_and_not_overridden(tmp_path):
    command = prepare_launch(
        tmp_path, environ={"HOME": str(tmp_path), "GEMINI_CLI_HOME": f"{tmp_path}/other"}
    )
    assert get_flag_values(command, "--policy")[0] == f"{tmp_path}/other/.gemini/policies"
    assert (tmp_path / "other/.gemini/extensions" / extension.NAME).is_dir()
    assert "GEMINI_CLI_HOME" not in command.environ


@pytest.mark.parametrize("prefix", [b"// caf\xe9\r\n", b'/* " */\r\n'])
def test_settings_with_comments_or_crlf_are_read_and_left_unchanged(prefix, tmp_path):
    path, content = tmp_path / ".gemini" / "settings.json", prefix + b'{"policyPaths": ["/a//b"]}\r\n'
    path.parent.mkdir()
    path.write_bytes(content)
    assert get_flag_values(prepare_launch(tmp_path), "--policy")[0] == "/a//b"
    assert path.read_bytes() == content


@pytest.mark.parametrize("unit", ["\ufeff", "[1]", "{", "[", "/* ", '\\"'])
def test_malformed_settings_refuse_the_launch_without_hanging(unit, tmp_path):
    write_file(tmp_path / ".gemini" / "settings.json", unit * 300_000)
    with pytest.raises(ValueError, match=r"settings\.json is not valid JSON"):
        prepare_launch(tmp_path)


def test_settings_that_are_not_an_object_refuse_the_launch(tmp_path):
    write_file(tmp_path / ".gemini" / "settings.json", [1])
    with pytest.raises(ValueError, match="must hold a JSON object"):
        prepare_launch(tmp_path)

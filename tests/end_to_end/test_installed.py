"""Coral as a user installs it, away from this checkout."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import requests

from tests.support.server import BIN
from tests.support.waiting import until

ROOT = Path(__file__).parents[2]
pytestmark = [pytest.mark.packaging, pytest.mark.unforked, pytest.mark.timeout(600)]


def run(*command, cwd=None):
    environ = {**os.environ, "UV_NATIVE_TLS": "1"}
    result = subprocess.run(command, cwd=cwd, env=environ, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def installed(folder, requirement):
    run(BIN / "uv", "venv", "--python", BIN / "python", folder)
    run(BIN / "uv", "pip", "install", "--python", folder, "-c", ROOT / "requirements/run.txt", requirement)
    return folder / "bin"


def wheel_of(source, folder):
    run(BIN / "uv", "build", "--wheel", "--python", BIN / "python", "--out-dir", folder, source)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_with_its_pages_styled(make_coral, tmp_path, source):
    requirement = wheel_of(ROOT, tmp_path) if source == "wheel" else f"git+{ROOT.as_uri()}"
    programs = installed(tmp_path / "venv", requirement)
    coral = make_coral(migrated=False).start(command="demo", program=programs / "coral")

    browser = requests.Session()
    browser.trust_env = False
    for page in (browser.get(coral.login_link), browser.get(f"{coral.url}/admin/")):
        sheets = re.findall(r'href="(/static/[^"]+\.css)', page.text)
        assert sheets
        assert {browser.get(coral.url + sheet).status_code for sheet in sheets} == {200}
    until(lambda: any(board["message_count"] for board in coral.api.get("board/projects")), 60)
    assert coral.stop() == 0
    assert coral.tmux("list-sessions", check=False) == ""


def test_the_cli_installs_alone_without_django(coral, tmp_path):
    programs = installed(tmp_path / "venv", wheel_of(ROOT / "cli", tmp_path))
    assert "django" not in run(BIN / "uv", "pip", "freeze", "--python", programs.parent).lower()
    assert "post" in coral.run(programs / "coral-board", "--help").stdout
    joined = coral.run(programs / "coral-board", "join", "team", "--as", "Dev")
    assert joined.stdout.startswith("Joined 'team' as 'Dev'")

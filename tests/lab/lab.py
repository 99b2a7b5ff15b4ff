"""A sealed place to run agent CLIs: the pinned installs, a fresh home, dummy keys and the mock model."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import tomli_w

from agents.vendors import scripted_program
from agents.vendors.scripted_program.journal import Journal, read
from agents.vendors.settings import merged
from tests.lab.mock_model import MockModel

INSTALLED = Path(__file__).parents[2] / ".lab" / "node_modules" / ".bin"
NEWEST_TMUX = Path(__file__).parents[2] / ".lab" / "tmux" / "bin" / "tmux"
TMUX_VERSIONS = ("system", "newest")
REAL_CLIS = ("claude", "gemini", "codex")
# Codex's default model, which calls tools from a script. An unknown model calls them directly.
CODEX_SCRIPT_MODEL = "gpt-6.3-astra"
DUMMY_KEY = "dummy-key-for-the-mock-model"
FLAGS = {
    "claude": ["--permission-mode", "manual"],
    "gemini": ["--model", "gemini-2.5-flash"],
    # A daemon would outlive the test. Without the feature, Codex asks questions only in Plan mode.
    "codex": ["--no-daemon", "--sandbox", "read-only", "--enable", "default_mode_request_user_input"],
    "scripted": [],
}


def select_tmux(tmux_version):
    """Return a context manager in which this process, and each Lab that it creates, runs `tmux_version`.

    "newest" is the system's tmux on a machine where tests/lab/install found no micromamba.
    """
    assert tmux_version in TMUX_VERSIONS, tmux_version
    if tmux_version == "system" or not NEWEST_TMUX.exists():
        return nullcontext()
    return patch.dict(os.environ, PATH=f"{NEWEST_TMUX.parent}:{os.environ['PATH']}")


class Lab:
    def __init__(self, folder):
        folder = Path(folder).resolve()
        self.home, self.bin, self.work = folder / "home", folder / "bin", folder / "work"
        journal, scratch = folder / "model", folder / "tmp"
        for path in (self.home, self.bin, self.work, journal, scratch):
            path.mkdir(parents=True)
        self.journal = Journal(journal)
        self.model = MockModel(self.journal)
        self.environ = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "TMPDIR": str(scratch),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            # The mock refuses to be a tunnel, so whatever a CLI still tries to fetch stays on this machine.
            "HTTPS_PROXY": self.model.url,
            "NO_PROXY": "127.0.0.1,localhost",
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "DISABLE_AUTOUPDATER": "1",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": DUMMY_KEY,
            "MOCK_API_KEY": DUMMY_KEY,
            "SCRIPTED_AGENT_LOG": str(journal),
        }
        self._link_programs()
        self._seed_home()
        subprocess.run(["git", "init", "--quiet", self.work], env=self.environ, check=True)
        self.trust(self.work)

    def trust(self, path):
        """Answer each CLI's folder-trust dialog ahead of time."""
        path = str(Path(path).resolve())
        self.configure(".claude.json", {"projects": {path: {"hasTrustDialogAccepted": True}}})
        self.configure(".gemini/trustedFolders.json", {path: "TRUST_FOLDER"})
        self.configure(".codex/config.toml", {"projects": {path: {"trust_level": "trusted"}}})

    def configure(self, name, settings):
        """Add to a JSON or TOML file in the home, as its user would."""
        path = self.home / name
        loads, dumps = (tomllib.loads, tomli_w.dumps) if path.suffix == ".toml" else (json.loads, json.dumps)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dumps(merged(loads(path.read_text()) if path.exists() else {}, settings)))

    def flags(self, agent_type):
        """Flags with which `[[run touch x]]` opens a permission dialog, and `[[ask]]` a question."""
        if agent_type in REAL_CLIS:
            assert (INSTALLED / agent_type).exists(), f"{agent_type} is missing: run tests/lab/install"
        return list(FLAGS[agent_type])

    def on(self, regex, script):
        """Answer with `script` every prompt that matches and has no directives. The newest plan wins."""
        self.journal.plan_reply(regex, script)

    def model_calls(self, containing=""):
        """Each request so far: its arrival time `t`, `vendor`, newest `prompt` and whole `text`."""
        return [call for call in read(self.journal.calls) if containing in call["text"]]

    def close(self):
        self.model.close()

    def _link_programs(self):
        for name in ("node", "tmux", "git"):
            if found := shutil.which(name):
                (self.bin / name).symlink_to(found)
        for name in REAL_CLIS:
            (self.bin / name).symlink_to(INSTALLED / name)
            found = shutil.which(name, path=self.environ["PATH"])
            assert found in (None, str(self.bin / name)), f"{found} is not pinned: run tests/lab/install"
        by_hand = self.bin / "scripted"
        command = shlex.join([sys.executable, "-IS", *scripted_program.__path__])
        by_hand.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        by_hand.chmod(0o755)

    def _seed_home(self):
        self.configure(
            ".claude.json",
            {
                "hasCompletedOnboarding": True,
                "theme": "dark",
                "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]]},
            },
        )
        self.configure(
            ".gemini/settings.json",
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": False},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            },
        )
        # Codex would try the command in its sandbox, and ask only if the model then wanted it to.
        rules = self.home / ".codex" / "rules" / "lab.rules"
        rules.parent.mkdir(parents=True)
        rules.write_text('prefix_rule(pattern=["touch"], decision="prompt")\n')
        provider = {"base_url": f"{self.model.url}/v1", "env_key": "MOCK_API_KEY", "wire_api": "responses"}
        self.configure(
            ".codex/config.toml",
            {
                "model": "mock-model",
                "model_provider": "mock",
                "model_providers": {"mock": {"name": "mock", **provider}},
                "check_for_update_on_startup": False,
                "analytics": {"enabled": False},
                "feedback": {"enabled": False},
            },
        )

"""Letting Gemini CLI write the files that its agent posts with --file."""

import json
import re
from dataclasses import replace
from pathlib import Path

from agents.vendors.base import Launch
from agents.vendors.gemini.conversations import get_project_data_directory

VARIABLE = "CORAL_DRAFTS_DIR"
POLICY = """
[[rule]]
toolName = "write_file"
argsPattern = {pattern}
decision = "allow"
priority = 100
"""


def move_drafts_directory(launch: Launch, config_directory: Path) -> Launch:
    """Return `launch` with its drafts directory in Gemini CLI's data directory for the project.

    Outside the workspace, write_file accepts no other location, and extending the workspace opens a dialog.
    """
    if not (original := launch.environ.get(VARIABLE)):
        return launch
    parent = get_project_data_directory(config_directory, launch.working_dir.resolve())
    directory = parent.resolve() / Path(original).name
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    role_prompt = launch.role_prompt.replace(original, str(directory))
    return replace(launch, role_prompt=role_prompt, environ={**launch.environ, VARIABLE: str(directory)})


def build_drafts_policy(launch: Launch) -> str:
    """Return a policy rule that allows write_file directly in the drafts directory of `launch`."""
    if not (directory := launch.environ.get(VARIABLE)):
        return ""
    # The pattern is matched against the arguments as JSON, in which NUL delimits each top-level entry.
    prefix = re.escape(json.dumps(f"{directory}/", ensure_ascii=False).removesuffix('"'))
    pattern = rf'\x00"file_path":{prefix}[^/"\\]+"\x00'
    return POLICY.format(pattern=json.dumps(pattern, ensure_ascii=False))

"""Finding the conversations that Gemini CLI has saved."""

import glob
import hashlib
import os
import re
import shutil
from pathlib import Path

from agents.vendors.base import Launch
from agents.vendors.gemini.configuration import read_json
from agents.vendors.settings import get_setting

# In a project's data directory, this file holds the path of the project.
PROJECT_ROOT_FILE = ".project_root"


def has_conversation(config_directory: Path, conversation_id: str) -> bool:
    return _find_project_data(config_directory, conversation_id) is not None


def import_conversation(launch: Launch, config_directory: Path) -> None:
    """Copy the project data that holds the conversation of `launch` from the agent's `gemini-home`.

    Coral 0.1.0 gave each agent that directory as its GEMINI_CLI_HOME. No file of the user's is replaced.
    """
    source = _find_project_data(launch.folder / "gemini-home" / ".gemini", launch.conversation_id)
    if not source or has_conversation(config_directory, launch.conversation_id):
        return
    try:
        destination = get_project_data_directory(config_directory, launch.working_dir.resolve())
        shutil.copytree(source, destination, copy_function=_copy_if_missing, dirs_exist_ok=True)
    except OSError as error:
        raise ValueError(
            f"Cannot copy the conversation in {source} to {config_directory}: {error}."
        ) from None


def _find_project_data(config_directory: Path, conversation_id: str) -> Path | None:
    """Return the project data directory that holds `conversation_id`, if any."""
    paths = config_directory.glob(f"tmp/*/chats/session-*{glob.escape(conversation_id[:8])}.json*")
    return next((path.parents[1] for path in paths), None) if conversation_id else None


def get_project_data_directory(config_directory: Path, project_root: Path) -> Path:
    """Return Gemini CLI's data directory for `project_root`, or create one that it will adopt."""
    if name := get_setting([read_json(config_directory / "projects.json")], "projects", str(project_root)):
        return config_directory / "tmp" / str(name)
    for path in sorted(config_directory.glob(f"tmp/*/{PROJECT_ROOT_FILE}")):
        if path.read_bytes().strip() == os.fsencode(project_root):
            return path.parent
    # Gemini CLI accepts only lowercase letters, digits and hyphens in the name.
    words = re.findall("[a-z0-9]+", project_root.name.lower()[:40])
    digest = hashlib.sha256(os.fsencode(project_root)).hexdigest()[:8]
    directory = config_directory / "tmp" / "-".join([*words, digest])
    directory.mkdir(parents=True, exist_ok=True)
    (directory / PROJECT_ROOT_FILE).write_bytes(os.fsencode(project_root))
    return directory


def _copy_if_missing(source: str, destination: str) -> None:
    """Copy through a temporary name, so that an interrupted copy leaves no truncated `destination`."""
    path = Path(destination)
    if not path.exists():
        Path(shutil.copy2(source, path.with_name(f".{os.urandom(8).hex()}"))).replace(path)

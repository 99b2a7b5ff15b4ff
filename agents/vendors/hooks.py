"""What the CLIs' hooks have in common: the command that carries them, their payloads and their replies."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from agents.vendors.base import HOOK_TIMEOUT_SECONDS, Hook, Launch, Moment, Vendor
from agents.vendors.limits import failure_in
from coral_board.home import write_private

CLIENT = Path(__file__).with_name("hook_client.py")
# Read once, so that the server can launch agents while Coral is being reinstalled.
CLIENT_SOURCE = CLIENT.read_text(encoding="utf-8")
# Resolved, because the client needs no virtual environment, and a reinstall deletes that environment.
INTERPRETER = Path(sys.executable).resolve()
# In an agent's directory, beside its copy of `CLIENT`.
INTERPRETER_LINK = "hook-python"
ENDPOINT_FILE = "hook-endpoint"
# The client gives up first, and quietly. A CLI that ends a hook reports an error.
COMMAND_TIMEOUT_SECONDS = HOOK_TIMEOUT_SECONDS + 2
# Claude Code's names, which others have adopted.
COMMON_EVENTS = {
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.SUBMIT,
    "PreToolUse": Moment.TOOL_START,
    "PostToolUse": Moment.TOOL_END,
    "PermissionRequest": Moment.PROMPT,
    "Stop": Moment.TURN_END,
}


def hook_command(launch: Launch) -> str:
    """Return a shell command that names only files in the agent's directory, so a reinstall cannot break it.

    It always exits with 0: on other exit codes, CLIs block the prompt or the tool call.
    """
    endpoint = write_endpoint(launch.folder, launch.hook_url, launch.token)
    install_client(launch.folder)
    argv = [launch.folder / INTERPRETER_LINK, "-IS", launch.folder / CLIENT.name, endpoint]
    return f"{shlex.join(map(str, argv))} 2>/dev/null || true"


def install_client(directory: Path) -> None:
    """Put the hook client and a link to its interpreter in `directory`. Each is replaced atomically."""
    link = directory / f".{os.urandom(8).hex()}"
    link.symlink_to(INTERPRETER)
    link.replace(directory / INTERPRETER_LINK)
    write_private(directory / CLIENT.name, CLIENT_SOURCE)


def has_client(directory: Path) -> bool:
    return (directory / CLIENT.name).exists()


def write_endpoint(folder: Path, hook_url: str, token: str) -> Path:
    """The file that tells the hook client, each time that it runs, where to post."""
    url = urlsplit(hook_url)
    if url.scheme != "http":
        raise ValueError(f"Hooks need a plain http:// address on this machine, not {hook_url}.")
    return write_private(
        folder / ENDPOINT_FILE,
        f"{url.hostname} {url.port or 80} {HOOK_TIMEOUT_SECONDS}\n"
        f"POST {url._replace(scheme='', netloc='').geturl()} HTTP/1.0\r\n"
        f"Host: {url.netloc}\r\n"
        f"Authorization: Bearer {token}\r\n"
        "Content-Type: application/json\r\n",
    )


def text_at(value: object, *path: str) -> str:
    """The string at a path in a JSON value, or "" if anything else is there."""
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else None
    # JSON can spell NUL and half a surrogate pair. A database takes neither.
    return value.replace("\0", "").encode(errors="replace").decode() if isinstance(value, str) else ""


class HookedVendor(Vendor):
    events: Mapping[str, Moment] = COMMON_EVENTS
    last_words_field = "last_assistant_message"
    background_parameter = "run_in_background"

    def parse_hook(self, payload: Mapping[str, Any]) -> Hook | None:
        event = text_at(payload, "hook_event_name")
        if not (moment := self.events.get(event)):
            return None
        last_words = text_at(payload, self.last_words_field)
        texts = {Moment.SUBMIT: text_at(payload, "prompt"), Moment.TURN_END: last_words}
        failure, resets_at = None, None
        if moment is Moment.FAILURE:
            failure, resets_at = failure_in(f"{text_at(payload, 'error')} {last_words}")
        arguments = payload.get("tool_input")
        return Hook(
            moment,
            event,
            conversation_id=text_at(payload, "session_id"),
            source=text_at(payload, "source"),
            text=texts.get(moment, text_at(payload, "tool_input", "command")),
            tool=text_at(payload, "tool_name"),
            is_background=isinstance(arguments, Mapping) and bool(arguments.get(self.background_parameter)),
            from_subagent=bool(text_at(payload, "agent_id")),
            failure=failure,
            resets_at=resets_at,
        )

    def hook_reply(self, hook: Hook, context: str) -> dict[str, Any]:
        if hook.moment is Moment.TURN_END:
            return {"decision": "block", "reason": context}
        return added_context(hook, context)


def added_context(hook: Hook, context: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": hook.event, "additionalContext": context}}

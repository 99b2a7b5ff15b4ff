"""Where a command's output goes, and how much of it arrives there whole."""

import os
import re
import stat
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
lazy import select

lazy import psutil

lazy from coral_board.codex_calls import CodexCall, find_call
lazy from coral_board.processes import SHELLS, WRAPPERS

# For what a CLI puts around the output, and for the lines that number a page.
MARGIN_BYTES = 600
MIN_OUTPUT_BYTES = 400
# After this long Codex returns to its model, which need never fetch what the command prints later.
CODEX_YIELD_MILLISECONDS = 10_000
# The rest of that time is for starting the command and collecting its output.
USABLE_YIELD_FRACTION = 0.8


@dataclass(frozen=True)
class OutputLimit:
    """The size above which an agent CLI truncates a tool's output, and the settings that can lower it.

    Claude Code and Codex count UTF-8 bytes. Gemini CLI has a limit in bytes and one in UTF-16 units, of which
    no text has more than it has bytes.
    """

    default_bytes: int
    # The variable that moves the user's settings, and their directory under HOME without it.
    home_variable: str
    home_directory: str
    user_files: str
    project_files: str
    setting_pattern: str
    bytes_per_unit: int = 1

    def get_home(self) -> Path:
        return Path(os.environ.get(self.home_variable) or Path.home() / self.home_directory)

    def get_bytes(self) -> int:
        """Return the lowest value in the environment or any settings file, whichever layer is in force."""
        paths = list(self.get_home().glob(self.user_files))
        texts = [f"{name}={value}" for name, value in os.environ.items()]
        with suppress(FileNotFoundError):
            for directory in (Path.cwd(), *Path.cwd().parents):
                paths += directory.glob(self.project_files)
        for path in paths:
            with suppress(OSError):
                texts.append(path.read_text(errors="replace"))
        return _find_lowest("\n".join(texts), self.setting_pattern, self.default_bytes, self.bytes_per_unit)


# Codex allows 10,000 bytes or more. A page is smaller, so that a hook's reply can repeat it.
CODEX = OutputLimit(
    9_000, "CODEX_HOME", ".codex", "*config.toml", ".codex/config.toml", "tool_output_token_limit", 4
)
CLAUDE = OutputLimit(
    30_000,
    "CLAUDE_CONFIG_DIR",
    ".claude",
    "settings.json",
    ".claude/settings*.json",
    "BASH_MAX_OUTPUT_LENGTH|MAX_MCP_OUTPUT_TOKENS|bashOutputMaxChars",
)
GEMINI = OutputLimit(
    40_000,
    "GEMINI_CLI_HOME",
    "",
    ".gemini/settings.json",
    ".gemini/settings.json",
    "truncateToolOutputThreshold",
)
# By the variable that each CLI sets. A CLI started from another has both, so the lowest limit is first.
OUTPUT_LIMITS = {"CODEX_THREAD_ID": CODEX, "CLAUDECODE": CLAUDE, "GEMINI_CLI": GEMINI}


@dataclass(frozen=True)
class Destination:
    as_json: bool = False
    # Whether a model reads the output, as opposed to a person or a script.
    is_agent: bool = False
    # Whether the caller's shell sends it elsewhere, as `| head` or `> file` do.
    is_redirected: bool = False
    is_mcp: bool = False
    # Set in Codex.
    codex_thread_id: str = ""
    codex_call_id: str = ""
    started_at: float = field(default_factory=time.monotonic)

    @property
    def is_lost(self) -> bool:
        """Whether the output is meant for a model, and may not reach it."""
        return self.is_agent and (self.is_redirected or self._is_late)

    @property
    def is_limited(self) -> bool:
        """Whether the output goes directly to an agent CLI, which truncates it above `max_bytes`."""
        return self.is_agent and not self.is_redirected

    def can_lose(self, size_bytes: int) -> bool:
        """Return whether an output of `size_bytes` is meant for a model, and may not reach it whole."""
        return self.is_lost or (self.is_limited and size_bytes >= self._limit_bytes)

    def can_interleave(self, size_bytes: int) -> bool:
        """Return whether the agent CLI can insert stderr into the middle of `size_bytes` of stdout.

        Codex and Gemini CLI read the two from separate pipes, and join the chunks in order of arrival.
        """
        return self.is_limited and size_bytes > select.PIPE_BUF

    def has_capacity(self, size_bytes: int) -> bool:
        return not self.is_limited or size_bytes <= MIN_OUTPUT_BYTES or size_bytes <= self.max_bytes

    @property
    def max_bytes(self) -> int:
        """The size of a page."""
        return max(MIN_OUTPUT_BYTES, self._limit_bytes - MARGIN_BYTES)

    @cached_property
    def _limit_bytes(self) -> int:
        """The most that the agent CLI passes on whole. An unknown CLI is given the lowest of the limits."""
        limit = next((limit for name, limit in OUTPUT_LIMITS.items() if name in os.environ), CODEX)
        return self._get_call_limit("max_output_tokens", limit.get_bytes(), CODEX.bytes_per_unit)

    @property
    def _is_late(self) -> bool:
        if not self.codex_thread_id or self.is_mcp:
            return False
        yield_seconds = self._get_call_limit("yield_time_ms", CODEX_YIELD_MILLISECONDS) / 1000
        return time.monotonic() - self.started_at > yield_seconds * USABLE_YIELD_FRACTION

    def _get_call_limit(self, parameter: str, default: int, multiplier: int = 1) -> int:
        return _find_lowest(self.codex_call.source if self.codex_call else "", parameter, default, multiplier)

    @cached_property
    def codex_call(self) -> CodexCall | None:
        if not self.codex_thread_id or not self.codex_call_id:
            return None
        return find_call(CODEX.get_home(), self.codex_thread_id, self.codex_call_id)


def inspect_stdout(as_json: bool, is_launched: bool) -> Destination:
    return Destination(
        as_json,
        is_agent=is_launched or any(name in os.environ for name in OUTPUT_LIMITS),
        is_redirected=_is_stdout_redirected(),
        codex_thread_id=os.environ.get("CODEX_THREAD_ID", ""),
        codex_call_id=os.environ.get("CODEX_TOOL_CALL_ID", ""),
    )


def _find_lowest(text: str, name_pattern: str, default: int, multiplier: int = 1) -> int:
    """Return the lowest of `default` and `multiplier` times each number that `text` gives such a name."""
    values = re.findall(rf"""(?:{name_pattern})["']?\s*[:=]\s*([1-9][0-9_]{{0,11}})""", text)
    return min([default, *(int(value.replace("_", "")) * multiplier for value in values)])


def _is_stdout_redirected() -> bool:
    """Return whether stdout differs from that of the shells between this process and its caller."""
    stdout = os.fstat(1)
    if os.isatty(1):
        return False
    is_file = not stat.S_ISFIFO(stdout.st_mode) and not stat.S_ISSOCK(stdout.st_mode)
    # A CLI that collects output in a file gives stderr the same one.
    if is_file and not os.path.samestat(stdout, os.fstat(2)):
        return True
    if sys.platform != "linux":
        # Another process's descriptors cannot be inspected, so any pipe under a shell counts.
        return stat.S_ISFIFO(stdout.st_mode) and psutil.Process(os.getppid()).name() in SHELLS
    pid = os.getppid()
    with suppress(OSError):
        while True:
            status = Path(f"/proc/{pid}/stat").read_text(errors="replace")
            name, _, fields = status.partition("(")[2].rpartition(")")
            if name not in SHELLS | WRAPPERS:
                break
            if not os.path.samestat(stdout, Path(f"/proc/{pid}/fd/1").stat()):
                return True
            pid = int(fields.split()[1])
    return False

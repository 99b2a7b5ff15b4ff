"""Detecting that Codex shows a subagent's thread. Only the thread's name in the footer distinguishes it."""

import re
from contextlib import suppress
from functools import lru_cache

import psutil

from agents.vendors.transcripts import read_transcript

MAIN_THREAD_NAME = "Main [default]"
FOOTER_SEPARATOR = re.compile(r"\s*·\s*|\s{2,}")
TRANSCRIPT_HEADER_BYTES = 16 * 1024
SUBAGENT_NAME = re.compile(rb'"agent_(?:nickname|path)":"([^"]+)"')


def is_subagent_shown(footer: str, pid: int) -> bool:
    """Return whether an item of `footer` is "NAME", "NAME [ROLE]" or "`PATH`" for a subagent of `pid`."""
    items = FOOTER_SEPARATOR.split(footer.strip())
    if MAIN_THREAD_NAME in items:
        return False
    return not _find_subagent_names(pid).isdisjoint(item.partition(" [")[0].strip("`") for item in items)


def read_transcript_header(path: str) -> bytes:
    """Return the start of the transcript's first line, which describes its thread."""
    return read_transcript(path, 0, TRANSCRIPT_HEADER_BYTES).partition(b"\n")[0]


def _find_subagent_names(pid: int) -> set[str]:
    """Codex keeps the transcript of each thread open."""
    paths: list[str] = []
    with suppress(psutil.Error):
        paths = [file.path for file in _find_native_process(psutil.Process(pid)).open_files()]
    headers = (read_transcript_header(path) for path in paths if path.endswith(".jsonl"))
    return {name.decode(errors="replace") for header in headers for name in SUBAGENT_NAME.findall(header)}


@lru_cache(maxsize=256)
def _find_native_process(process: psutil.Process) -> psutil.Process:
    """The npm package runs the native program as a child. Cached, because this scans every process."""
    candidates = (process, *process.children())
    return next((candidate for candidate in candidates if candidate.name() == "codex"), process)

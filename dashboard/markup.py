"""Agents' text as HTML that can do nothing but be read."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ansi2html import Ansi2HTMLConverter
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it.rules_inline import StateInline, emphasis

from boards.mentions import AT, EVERYONE, WHOLE_WORD
from coral_board.text import printable
from core.text import excerpt
from dashboard.markdown_limits import BoundedMarkdownIt, MarkdownLimitError

MAX_MARKDOWN_CHARACTERS = 32_000
# HTML may have this many characters for each character of its source, and the constant more.
MAX_HTML_RATIO, HTML_ALLOWANCE = 8, 1000
# Each one costs a <span>. An agent's screen with its scrollback has a few hundred.
MAX_COLOUR_CODES = 4000
URL = r"https?://[^\s<>\"']*[^\s<>\"'.,;:!?)\]]"
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Every escape sequence but a plain change of colour. A terminal's hyperlinks are among them.
NOT_COLOUR = re.compile(r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b(?!\[[0-9;]*m)(?:\[[0-?]*[ -/]*[@-~])?")
# Among programmers, __init__, src/**/*.py and 2*3*4 hold no emphasis.
EMPHASIS_START = re.compile(r"(?<![A-Za-z0-9/.])(?:\*++|_(?!_))(?![/.])")

# The page fetches no image that an agent names. The other rules would drop characters, or whole lines.
parser = BoundedMarkdownIt("js-default", {"breaks": True}).disable(["image", "reference", "escape", "entity"])


def _emphasis(state: StateInline, silent: bool) -> bool:
    may_open, earlier = bool(EMPHASIS_START.match(state.src, state.pos)), len(state.delimiters)
    is_found = emphasis.tokenize(state, silent)
    for delimiter in state.delimiters[earlier:]:
        delimiter.open &= may_open
    return is_found


def _text(renderer: Any, tokens: Any, index: int, options: Any, env: dict[str, Any]) -> str:
    text = tokens[index].content
    pieces = [text] if env.get("in_link") else env["special"].split(text)
    return "".join(_special(piece) if number % 2 else escape(piece) for number, piece in enumerate(pieces))


def _special(text: str) -> str:
    if text.startswith("@"):
        kind = "mention you" if text.lower() == "@operator" else "mention"
        return format_html('<span class="{}">{}</span>', kind, text)
    return format_html('<a href="{0}" target="_blank" rel="noreferrer">{0}</a>', text)


def _link(renderer: Any, tokens: Any, index: int, options: Any, env: dict[str, Any]) -> str:
    link = tokens[index]
    env["in_link"] = link.nesting > 0
    if env["in_link"]:
        link.attrs.update(target="_blank", rel="noreferrer", title=link.attrs["href"])
    return renderer.renderToken(tokens, index, options, env)


def _cell(renderer: Any, tokens: Any, index: int, options: Any, env: dict[str, Any]) -> str:
    """The Content-Security-Policy allows no style attribute."""
    if style := tokens[index].attrs.pop("style", None):
        tokens[index].attrs["class"] = style.removeprefix("text-align:")
    return renderer.renderToken(tokens, index, options, env)


parser.inline.ruler.at("emphasis", _emphasis)
for rule, kinds in (
    (_text, ["text"]),
    (_link, ["link_open", "link_close"]),
    (_cell, ["th_open", "td_open"]),
):
    for kind in kinds:
        parser.add_render_rule(kind, rule)


def markdown(text: str, roles: tuple[str, ...] = ()) -> SafeString:
    """Render `text` with mentions of `roles` marked, or whole as plain text if it exceeds a limit."""
    html = render_markdown(text, roles) if len(text) <= MAX_MARKDOWN_CHARACTERS else None
    return format_html('<pre class="plain">{}</pre>', printable(text)) if html is None else html


@lru_cache(maxsize=500)
def render_markdown(text: str, roles: tuple[str, ...]) -> SafeString | None:
    """Return None if `text` exceeds a limit. Cached, as a live page requests it at each change."""
    names = {*roles, *(role.replace(" ", "") for role in roles), *EVERYONE, "operator"}
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    special = re.compile(f"({URL}|{AT}(?:{known}){WHOLE_WORD})", re.IGNORECASE)
    with suppress(MarkdownLimitError):
        html = parser.render(printable(text), {"special": special})
        if len(html) <= MAX_HTML_RATIO * len(text) + HTML_ALLOWANCE:
            return mark_safe(html)
    return None


def gist(text: str, length: int = 120) -> str:
    """The start of a message on one line, without the marks for code and emphasis."""
    return excerpt(_strip_markdown(text[: length * 10]), length)


@lru_cache(maxsize=500)
def _strip_markdown(text: str) -> str:
    try:
        tokens = parser.parseInline(text)[0].children or ()
    except MarkdownLimitError:
        return text
    return "".join(" " if "break" in token.type else token.content for token in tokens)


def terminal(rows: list[str]) -> SafeString:
    """Colours travel as data, for terminal.js to apply. Only the last MAX_COLOUR_CODES are converted."""
    text = NOT_COLOUR.sub("", "\n".join(rows))
    if (excess_count := text.count("\x1b") - MAX_COLOUR_CODES) > 0:
        text = COLOUR.sub("", text, count=excess_count)
    html = Ansi2HTMLConverter(inline=True, scheme="mint-terminal").convert(text, full=False)
    # A narrow page wraps long rows, and would make several rules of one.
    html = re.sub("─{40,}", r'<span class="rule-row">\g<0></span>', html)
    return mark_safe(html.replace("<span style=", "<span data-style="))

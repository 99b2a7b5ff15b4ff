"""A Markdown parser whose work is bounded, and which drops no table cell or deeply nested line."""

import re
from dataclasses import dataclass

from django.utils.encoding import iri_to_uri
from markdown_it import MarkdownIt
from markdown_it.parser_inline import ParserInline
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

# A step is one run of the rule chain, or one table cell. A text gets these, and one for each character.
# Each unmatched `[` scans the rest of its paragraph, so even a short text may need most of them.
BASE_STEPS = 2000
# Past its own `maxNesting`, which is higher, the parser discards the remaining lines.
MAX_BLOCK_DEPTH = 20
CELL_SEPARATOR = re.compile(r"(?<!\\)\|")


class MarkdownLimitError(Exception):
    """The text is too complex to format. Show it as plain text."""


@dataclass
class StepBudget:
    remaining_steps: int

    def consume(self, step_count: int = 1) -> None:
        self.remaining_steps -= step_count
        if self.remaining_steps < 0:
            raise MarkdownLimitError


class BoundedInlineParser(ParserInline):
    def skipToken(self, state: StateInline) -> None:
        """Count lookahead too: each `[` scans for its `]` again, through cached results that run no rule."""
        state.env["budget"].consume()
        super().skipToken(state)


class BoundedMarkdownIt(MarkdownIt):
    """Raises MarkdownLimitError instead of taking more than a linear number of steps."""

    def __init__(self, preset: str, options: dict[str, object]) -> None:
        super().__init__(preset, options)
        self.inline = BoundedInlineParser()
        self.configure(preset, options)
        self.core.ruler.before("normalize", "create_budget", _create_budget)
        self.block.ruler.at("table", _parse_table, {"alt": ["paragraph"]})
        # With `alt`, a rule also runs for each line on which one of these blocks looks for its end.
        self.block.ruler.before(
            "table", "count_step", _count_block_step, {"alt": ["paragraph", "blockquote"]}
        )
        self.inline.ruler.before("text", "count_step", _count_inline_step)

    def normalizeLink(self, url: str) -> str:
        """Percent-encode only. The default converts the host to Punycode, which takes quadratic time."""
        return iri_to_uri(url)

    def normalizeLinkText(self, link: str) -> str:
        return link


def _create_budget(state: StateCore) -> None:
    state.env["budget"] = StepBudget(BASE_STEPS + len(state.src))


def _count_inline_step(state: StateInline, silent: bool) -> bool:
    state.env["budget"].consume()
    return False


def _count_block_step(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    if state.level > MAX_BLOCK_DEPTH:
        raise MarkdownLimitError
    state.env["budget"].consume()
    return False


def _parse_table(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Parse a table, or emit its lines as a code block if its rows do not fit its header.

    The parser drops the extra cells of a long row, and pads every short row to the header's width.
    """
    is_table = table(state, start_line, end_line, True)
    if silent or not is_table:
        return is_table
    stop_line = _find_table_end(state, start_line, end_line)
    source = state.getLines(start_line, stop_line, state.blkIndent, True)
    row_widths = [_count_cells(row) for row in source.removesuffix("\n").split("\n")]
    cell_count = row_widths[0] * len(row_widths)
    if max(row_widths) > row_widths[0] or cell_count > len(source) // 2:
        state.push("code_block", "code", 0).content = source
        state.line = stop_line
        return True
    state.env["budget"].consume(cell_count)
    return table(state, start_line, stop_line, False)


def _find_table_end(state: StateBlock, start_line: int, end_line: int) -> int:
    terminators = state.md.block.ruler.getRules("blockquote")
    for line in range(start_line + 2, end_line):
        if state.isEmpty(line) or state.sCount[line] < state.blkIndent or state.is_code_block(line):
            return line
        if any(terminator(state, line, end_line, True) for terminator in terminators):
            return line
    return end_line


def _count_cells(row: str) -> int:
    return len(CELL_SEPARATOR.split(row.strip().removeprefix("|").removesuffix("|")))

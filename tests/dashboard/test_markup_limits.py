import html
import random
import re

import pytest
from django.utils.html import strip_tags

from dashboard import markup
from tests.support.counting import count_executed_lines

SPARSE_TABLE = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "x\n" * 250 + "\n"
EXPENSIVE_INPUTS = {
    "sparse tables": SPARSE_TABLE * 4,
    "dense table": "|a" * 50 + "|\n" + "|-" * 50 + "|\n" + ("|" * 51 + "\n") * 110,
    "references": f"[a]: http://a.example/{'x' * 3000}\n\n" + "[a] " * 700,
    "open brackets": "[" * 6000,
    "nested links": "[" * 1200 + "a" + "](b)" * 1200,
    "open destinations": "[a](" * 1500,
    "nested quotes": (">" * 15 + "a\n\n") * 330,
    "lazy continuation": ">" * 15 + "a\n" + "b\n" * 3000,
    "nested lists": "- " * 3000 + "a",
    "nested emphasis": "*a " * 1000 + "a* " * 1000,
    "unicode host": f"[a](http://{''.join(map(chr, range(0x4E00, 0x4E00 + 63)))}) " * 80,
}
FRAGMENTS = [
    *'[]()<>*_`|-#!\\~"\n ',
    *("\n\n", "](", "> ", "- ", "1. ", "    ", "|-", "a|b\n-|-\n", "```", "http://a", "@all ", "word"),
]


def assert_cost_is_bounded(text):
    markup.render_markdown.cache_clear()
    assert count_executed_lines(lambda: markup.markdown(text)) < 400 * len(text) + 150_000, repr(text[:80])
    assert len(markup.markdown(text)) < 8 * len(text) + 1000, repr(text[:80])


@pytest.mark.parametrize("name", EXPENSIVE_INPUTS)
def test_markdown_time_and_output_size_are_bounded(name):
    assert_cost_is_bounded(EXPENSIVE_INPUTS[name])


def test_repeated_random_fragments_have_bounded_cost():
    generator = random.Random(1)
    for _ in range(40):
        units = ["".join(generator.choices(FRAGMENTS, k=generator.randint(1, 4))) for _ in range(2)]
        assert_cost_is_bounded("".join(unit * (600 // len(unit)) for unit in units))


def test_preview_cost_is_bounded():
    assert count_executed_lines(lambda: markup.gist("[" * 200_000)) < 300_000
    assert markup.gist("[" * 200_000) == "[" * 119 + "…"


@pytest.mark.parametrize(
    "text",
    [
        SPARSE_TABLE.replace("x", "word"),
        "| a | b |\n|---|---|\n| `word | word` | word |",
        "> " * 150 + "word\n\nword",
        "- " * 150 + "word\n\nword",
        "[" * 3000 + "word",
        "word <b> " * 20_000,
    ],
    ids=["sparse table", "extra cells", "nested quotes", "nested lists", "open brackets", "long text"],
)
def test_no_text_is_lost_or_unescaped(text):
    rendered = markup.markdown(text)
    assert strip_tags(rendered).count("word") == text.count("word")
    assert "<b>" not in rendered


def test_ordinary_markdown_is_formatted_beside_an_irregular_table():
    table = "| n | ok |\n|--|--|\n" + "|1|`y`|\n" * 200 + "| short |\n"
    rendered = markup.markdown(
        f"{table}# Title\n\n{SPARSE_TABLE}- a\n  - b\n    > **c** [d](http://e.example)"
    )
    assert [rendered.count(tag) for tag in ("<table>", "<tr>", "<pre>", "<h1>", "<strong>")] == [
        1,
        202,
        1,
        1,
        1,
    ]


@pytest.mark.parametrize("line", ["[32m ok [0m test", "[0, 10)", "[[1, [2, 3]], [4, [5, 6]]]"])
def test_short_text_with_many_brackets_is_formatted(line):
    assert "<strong>" in markup.markdown("**Output**\n\n" + f"{line}\n" * 12)


def test_terminal_drops_colours_of_oldest_rows_past_the_limit_and_keeps_all_text():
    row = "".join(f"\x1b[1;38;2;{column};0;0;48;2;0;{column};0m<" for column in range(160))
    rendered = markup.terminal([row] * 244 + ["\x1b[0m\x1b[31mnewest"])
    assert len(rendered) < 800_000
    assert html.unescape(re.sub("<[^>]*>", "", rendered)) == ("<" * 160 + "\n") * 244 + "newest"
    assert re.search(r'<span data-style="color: #\w+">newest', rendered)

import pytest

from dashboard.markup import gist, markdown, terminal


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<img src=x onerror=alert(1)>", "&lt;img src=x onerror=alert(1)&gt;"),
        ("Promise<User>", "Promise&lt;User&gt;"),
        ("[x](javascript:alert(1))", "[x](javascript:alert(1))"),
        ("edit __init__.py", "edit __init__.py"),
        ("src/**/*.py and tests/**/*.py, 2*3*4", "src/**/*.py and tests/**/*.py, 2*3*4"),
        ("**Done:** *a* (_b_)", "<strong>Done:</strong> <em>a</em> (<em>b</em>)"),
        ("[TODO]: fix", "[TODO]: fix"),
        (r"\d+\.\d+ &amp;", r"\d+\.\d+ &amp;amp;"),
        ("a\u202eb\x1b[0m", "ab[0m"),
        ("one\ntwo", "one<br>\ntwo"),
        ("@qa lead, not `@QA`", '<span class="mention">@qa lead</span>, not <code>@QA</code>'),
        ("bob@all.example @allen", "bob@all.example @allen"),
        (
            "see http://a.example/?b&c.",
            'see <a href="http://a.example/?b&amp;c" target="_blank" rel="noreferrer">http://a.example/?b&amp;c</a>.',
        ),
    ],
)
def test_markdown(text, shown):
    assert markdown(text, ("QA", "QA Lead")) == f"<p>{shown}</p>\n"


def test_markdown_loads_nothing_and_needs_no_inline_style():
    html = markdown("![x](http://a.example/x.png)\n\n| a |\n|--:|\n| 1 |")
    assert "<img" not in html
    assert '<td class="right">' in html


def test_a_gist_loses_only_the_marks():
    assert gist("**Done:** `a`\nin src/**/*.py") == "Done: a in src/**/*.py"


def test_a_terminal_has_colours_and_no_links_or_markup():
    html = terminal(
        ["\x1b[31m<b>\x1b[0m \x1b]8;;javascript:x\x1b\\link\x1b]8;;\x1b\\ \x1b[4:3m<span style=x>"]
    )
    assert html.startswith('<span data-style="color: #')
    assert html.endswith(">&lt;b&gt;</span> link &lt;span style=x&gt;")

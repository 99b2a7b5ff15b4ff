import sys

import pytest

from agents.tmux import Capture, Pane
from agents.vendors.base import Activity
from agents.vendors.custom import CustomVendor
from tests.vendors.bench import launch_in
from tests.vendors.screens import LONG_LINE


def look(empty_line, *rows, busy=""):
    """A caret in a row marks the cursor."""
    y = next(y for y, row in enumerate(rows) if "^" in row)
    pane = Pane("%0", 0, cursor_x=rows[y].index("^"), cursor_y=y)
    capture = Capture(pane, [row.replace("^", "").rstrip() for row in rows])
    return CustomVendor("mine", "mine", empty_line, busy).look(capture, 0)


@pytest.mark.parametrize(
    ("empty_line", "rows", "box"),
    [
        ("> ", ["old", "> ^"], ""),
        ("$", ["$ ^"], ""),
        ("(Pdb)", ["(Pdb) ^"], ""),
        (r"\w+>", ["architect> ^"], ""),
        (r"^>\s*$", ["> ^"], ""),
        (">", ["│ > ^      │"], ""),
        (">", ["> ^\x1b[2mTry this\x1b[0m"], ""),
        ("> Ask anything", ["> ^Ask anything"], ""),
        ("> Ask anything", ["> hello^"], "hello"),
        ("> Ask anything", ["> Ask anything^"], "Ask anything"),
        (">", ["> ^draft"], "draft"),
        (">", [">   ^"], " "),
        (">", ["│ > one  │", "│   two^ │"], "one\ntwo"),
        (">", ["> one", "  > ^"], "one\n>"),
        (">", ["> ^", "  two"], "\ntwo"),
        (">", ["> one^", "  two"], "one\ntwo"),
        (">", ["> ^", "  \x1b[2m? for help"], ""),
        (">", ["> " + "sent " * 20, "> ^"], ""),
        (">", ["> sent", "^"], None),
        (">", ["> sent", "Allow? [y/n] ^"], None),
        (">", ["> ", "Allow? [y/n] ^"], None),
        (">", ["^> "], None),
    ],
)
def test_the_box_is_read_from_the_cursors_line(empty_line, rows, box):
    sight = look(empty_line, *rows)
    assert (sight.box, sight.activity) == (box, Activity.UNKNOWN if box is None else Activity.IDLE)


def test_its_working_text_outweighs_an_empty_line():
    assert look(">", "Thinking (3s)", "> ^", busy=r"Thinking \(\d+s").activity is Activity.WORKING


def test_placeholders_are_filled_once_within_their_arguments(tmp_path):
    vendor = CustomVendor("mine", "mine --system={role} -m '{prompt}' {other}", ">")
    launch = launch_in(tmp_path, role_prompt="a {prompt}; $(b)", first_prompt="it's \\1", flags=["-v"])
    assert vendor.prepare(launch).argv == [
        "mine",
        "--system=a {prompt}; $(b)",
        "-m",
        "it's \\1",
        "{other}",
        "-v",
    ]


def test_without_a_place_of_its_own_the_role_leads_the_prompt(tmp_path):
    launch = launch_in(tmp_path, role_prompt="Role.", first_prompt="Go.")
    assert CustomVendor("mine", "mine {prompt}", ">").prepare(launch).argv == ["mine", "Role.\n\nGo."]
    assert not CustomVendor("mine", "mine {role}", ">").takes_first_prompt


@pytest.mark.parametrize(
    ("command", "empty_line", "busy", "message"),
    [
        ("", ">", "", "must start with a program"),
        ("{prompt}", ">", "", "must start with a program"),
        ("mine 'open", ">", "", "no closing quotation"),
        ("mine", "(", "", "empty input line is not a regular expression"),
        ("mine", " ", "", "must not match a blank line"),
        ("mine", ".*", "", "must not match a blank line"),
        ("mine", ">", "[", "working text is not a regular expression"),
    ],
)
def test_a_bad_definition_is_refused(command, empty_line, busy, message):
    with pytest.raises(ValueError, match=message):
        CustomVendor("mine", command, empty_line, busy)


def test_a_line_editor_shows_a_wrapped_paste_and_no_box_at_a_question(bench_for):
    bench = bench_for(CustomVendor("python", f"{sys.executable} -q", ">>>"))
    bench.launch(environ={"PYTHON_BASIC_REPL": "1"})
    bench.submit(f"input('Allow? ')  # {LONG_LINE}")
    bench.until(lambda: bench.screen().endswith("Allow?"))
    assert bench.look().box is None
    bench.press("Enter")
    bench.sees(Activity.IDLE, box="")

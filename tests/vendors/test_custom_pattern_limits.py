"""An operator's patterns cannot hang the server, whether they are being saved or are stored already."""

import pytest
from django.core.exceptions import ValidationError

from agents.models import AgentCli
from agents.tmux import Capture, Pane
from agents.vendors import patterns
from agents.vendors.base import Activity
from agents.vendors.custom import CustomVendor

EXPONENTIAL_PATTERN = r"(a|aa)+\d"
OVERSIZED_PATTERNS = ["((a{1000}){1000}){1000}", "(" * 60 + "a" + ")+" * 60, "a{999999999}"]


@pytest.fixture(autouse=True)
def _clear_suspensions(monkeypatch):
    monkeypatch.setattr(patterns, "_suspended_until", {})


def read_screen(*rows, empty_line=">", busy=""):
    pane = Pane("%0", 0, cursor_x=len(rows[-1]) + 1, cursor_y=len(rows) - 1)
    return CustomVendor("mine", "mine", empty_line, busy).look(Capture(pane, list(rows)), 0)


@pytest.mark.parametrize(
    ("row", "expected_activity"),
    [("I have read the configuration of the project", Activity.IDLE), ("Reading it...", Activity.WORKING)],
)
def test_nested_quantifier_is_matched_correctly(row, expected_activity):
    assert read_screen(row, ">", busy=r"(\w+\s?)+\.\.\.").activity is expected_activity


@pytest.mark.parametrize(("field", "label"), [("busy", "Busy"), ("empty_line", "Empty line")])
@pytest.mark.parametrize("pattern", [EXPONENTIAL_PATTERN, *OVERSIZED_PATTERNS])
def test_pattern_past_a_limit_returns_unknown_state_that_names_its_field(field, label, pattern):
    observation = read_screen("a" * 150, **{field: pattern})
    assert (observation.activity, observation.box) == (Activity.UNKNOWN, None)
    assert f"the {label} pattern" in observation.evidence


def test_timed_out_pattern_is_suspended_and_then_retried(monkeypatch):
    read_screen("a" * 150, ">", busy=EXPONENTIAL_PATTERN)
    assert read_screen(">", busy=EXPONENTIAL_PATTERN).activity is Activity.UNKNOWN
    assert read_screen(">", busy="other").activity is Activity.IDLE
    patterns._suspended_until[EXPONENTIAL_PATTERN] -= patterns.SUSPENSION_SECONDS
    assert read_screen(">", busy=EXPONENTIAL_PATTERN).activity is Activity.IDLE


def test_many_short_matches_share_one_time_limit(monkeypatch):
    monkeypatch.setattr(patterns, "TOTAL_TIMEOUT_SECONDS", -1)
    assert "time limit" in read_screen(">").evidence


@pytest.mark.parametrize("pattern", OVERSIZED_PATTERNS)
def test_oversized_pattern_fails_validation(pattern):
    with pytest.raises(ValueError, match="repetitions that expand past"):
        CustomVendor("mine", "mine", ">", pattern).validate_patterns()


@pytest.mark.parametrize("pattern", [r"(?<!not )é\w+", r"(\w)\1", r"─{80}|(\d{1,2}:)+\d{2}|(?i:ÉTÉ)"])
def test_lookaround_backreference_and_unicode_patterns_are_supported(pattern):
    assert read_screen("cet été all", ">", busy=pattern).activity is Activity.WORKING


def test_oversized_pattern_cannot_be_saved():
    cli = AgentCli(name="mine", command="mine", empty_line=">", busy=OVERSIZED_PATTERNS[0])
    with pytest.raises(ValidationError, match="repetitions that expand past"):
        cli.clean()

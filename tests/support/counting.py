import sys


def count_executed_lines(function):
    """Return the Python lines that `function()` executes: a cost that is the same on every machine."""
    line_count = 0

    def count_line(frame, event, argument):
        nonlocal line_count
        line_count += event == "line"
        return count_line

    previous_trace = sys.gettrace()
    sys.settrace(count_line)
    try:
        function()
    finally:
        sys.settrace(previous_trace)
    return line_count

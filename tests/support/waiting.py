import time


def until(condition, seconds=20, explain=None):
    """Wait for `condition()` to be true, and return it. `explain()` adds to the failure."""
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, f"Not true within {seconds} s. {explain() if explain else ''}"
        # Looking costs the machine about as much as what is waited for, so a long wait looks less often.
        time.sleep(min(0.05 + waited / 5, 0.4))
    return result

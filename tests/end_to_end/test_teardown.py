"""A test's server leaves no process behind."""

import signal
import subprocess


def test_only_the_orphans_of_this_server_are_killed(make_coral):
    coral, other = make_coral(scaled=False, migrated=False), make_coral(scaled=False, migrated=False)
    orphan, unrelated = (subprocess.Popen(["sleep", "60"], env=owner.environ) for owner in (coral, other))

    coral.kill_orphans()

    assert orphan.wait(10) == -signal.SIGKILL
    assert unrelated.poll() is None

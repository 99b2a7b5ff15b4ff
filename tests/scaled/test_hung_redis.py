"""Posts, hooks and long polls do not wait for a Redis that accepts connections and never answers."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.cache import caches

from agents.callers import As, Caller
from agents.models import Credential
from core import limits
from tests.support.waiting import until

pytestmark = pytest.mark.scaled

# `coral`, with Redis timeouts so long that a request that waits for Redis fails the test.
PROGRAM = """
from coral_site import settings
from coral_site.command import main

layer_options = settings.CHANNEL_LAYERS["default"]["CONFIG"]
for options in (settings.REDIS_OPTIONS, settings.CELERY_BROKER_TRANSPORT_OPTIONS, layer_options):
    options["socket_timeout"] = 600
main()
"""


def test_posts_hooks_and_long_polls_do_not_wait_for_redis(make_coral):
    coral = make_coral()
    (coral.folder / "coral.py").write_text(PROGRAM)
    [agent] = coral.start(program=coral.folder / "coral.py").launch("Dev")
    operator, dev = coral.api_with(coral.key), coral.api_of(agent.session_id)
    operator.post("board/team/subscribe", session_id="qa", job_title="QA")
    operator.post("board/team/wait", session_id="qa", teammate="Dev")
    coral.expects_tracebacks = True

    with ThreadPoolExecutor(1) as pool:
        poll = pool.submit(coral.api_with(coral.key).get, "board/team/wait", session_id="qa", hold_seconds=60)
        coral.redis.process.send_signal(signal.SIGSTOP)
        for index in range(8):
            operator.post("board/team/messages", content=f"@Dev number {index}")
        dev.post("board/team/messages", content="reply")
        dev.post("hooks", hook_event_name="PreToolUse")
        assert poll.result()["outcome"]

    coral.redis.process.send_signal(signal.SIGCONT)
    until(lambda: coral.lab.model_calls("number 0"), 60, agent.explain)


def test_write_limit_includes_writes_to_other_processes(join, time_machine):
    time_machine.move_to(time.time(), tick=False)
    dev = join("Dev")
    caller = Caller(As.AGENT, Credential.objects.get(agent=dev.agent))
    caches["shared"].set(f"total-writes.{caller.pk}.{time.time() // 60}", 2 * limits.WRITES_PER_MINUTE)

    def is_throttled():
        response = dev.api.send("POST", "/api/board/team/messages", "", '{"content": "x"}', dev.api.headers)
        return response.status_code == 429

    until(is_throttled)

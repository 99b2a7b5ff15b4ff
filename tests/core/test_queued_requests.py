import asyncio
import threading

from core.http import PooledHandler


def test_queued_post_runs_after_its_task_is_cancelled(monkeypatch):
    handler, may_continue, handled_paths = PooledHandler(1), threading.Event(), []
    monkeypatch.setattr(handler, "_respond", lambda scope, body: handled_paths.append(scope["path"]))
    handler.pool.submit(may_continue.wait, 60)

    async def cancel_queued_request():
        events = asyncio.Queue()
        events.put_nowait({"type": "http.request"})
        scope = {"method": "POST", "raw_path": b"/api/hooks", "headers": []}
        task = asyncio.create_task(handler(scope, events.get, None))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        may_continue.set()
        handler.pool.shutdown()

    asyncio.run(cancel_queued_request())
    assert handled_paths == ["/api/hooks"]

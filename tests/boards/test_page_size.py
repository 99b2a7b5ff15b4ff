import pytest

from core import limits

MESSAGE_COUNT = 20


@pytest.fixture
def messages(join):
    dev = join("Dev")
    return [dev.post(f"{number:02}" + "語" * 80_000)["id"] for number in range(MESSAGE_COUNT)]


def get_ids(page):
    assert 0 < sum(len(message["content"].encode()) for message in page) <= limits.PAGE_BYTES
    return [message["id"] for message in page]


def test_unread_pages_stop_at_the_byte_limit_and_skip_nothing(join, messages):
    qa, ids = join("QA"), []
    while page := qa.call("GET", "messages", limit=1000):
        ids += get_ids(page)
    assert ids == messages


@pytest.mark.parametrize("query", [{}, {"q": "語"}])
def test_history_reports_the_lowered_limit_so_that_offsets_skip_nothing(operator, messages, query):
    ids = []
    while len(ids) < MESSAGE_COUNT:
        page = operator.get("board/team/messages/all", limit=1000, offset=len(ids), **query)
        assert (page["limit"] in (len(page["messages"]), 1000), page["total"]) == (True, MESSAGE_COUNT)
        ids = get_ids(page["messages"]) + ids
    assert ids == messages


def test_history_after_an_id_gives_the_oldest_page(operator, messages):
    page = operator.get("board/team/messages/all", after_id=messages[2], limit=3)
    assert get_ids(page["messages"]) == messages[3:6]


def test_a_task_list_omits_the_bodies_that_do_not_fit(join):
    dev = join("Dev")
    for number in range(10):
        dev.call("POST", "tasks", title=str(number), body="x" * limits.BODY_BYTES)
    tasks = dev.call("GET", "tasks")["tasks"]
    assert [(bool(task["body"]), "text_omitted" in task) for task in tasks] == (
        [(True, False)] * 8 + [(False, True)] * 2
    )
    assert len(dev.call("GET", f"tasks/{tasks[-1]['id']}")["body"]) == limits.BODY_BYTES

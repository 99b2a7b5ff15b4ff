import pytest

from threads.models import Card, Membership, Repository, Thread


@pytest.fixture
def thread(alice, bob):
    thread = alice.start("<b>plans</b>", "bob", "unseen")
    alice.post(thread, "<img src=x>")
    return thread


def act(admin_client, row, action):
    url = f"/admin/threads/{row._meta.model_name}/"
    return admin_client.post(
        url, {"action": action, "_selected_action": row.pk, "confirmed": "yes"}, follow=True
    ).text


@pytest.mark.parametrize("model", [Repository, Thread, Membership, Card])
def test_pages_show_users_text_as_text(admin_client, thread, model):
    url = f"/admin/threads/{model._meta.model_name}/"
    for page in (url, f"{url}?q=bob", f"{url}{model.objects.first().pk}/change/"):
        response = admin_client.get(page)
        assert response.status_code == 200
        assert "<b>plans" not in response.text
        assert "<img src=x" not in response.text


def test_actions_keep_the_same_rules_as_the_api(admin_client, thread, alice, bob):
    assert "can only leave it" in act(
        admin_client, Membership.objects.get(card__name="alice"), "remove_member"
    )
    member = Membership.objects.get(card__name="bob")
    act(admin_client, member, "remove_member")
    bob.join(thread, expect=403)
    act(admin_client, member, "add_again")
    act(admin_client, Card.objects.get(name="unseen"), "release")
    assert alice.members(thread) == ["alice", "bob"]
    act(admin_client, member.thread, "archive")
    bob.post(thread, "late", expect=409)
    act(admin_client, member.thread, "unarchive")
    assert bob.post(thread, "in time")
    act(admin_client, member.thread, "delete")
    assert bob.inbox() == bob.threads(include_archived=True) == []

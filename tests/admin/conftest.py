import pytest
from django.urls import reverse


@pytest.fixture
def url_of():
    def url_of(model, view="changelist", *arguments):
        return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=arguments)

    return url_of


@pytest.fixture
def act(admin_client, url_of):
    """Runs an action on a row, and returns the page that follows."""

    def act(action, row, confirmed=True):
        fields = {"action": action, "_selected_action": row.pk, **({"confirmed": 1} if confirmed else {})}
        return admin_client.post(url_of(type(row)), fields, follow=True).text

    return act

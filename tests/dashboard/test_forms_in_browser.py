from playwright.sync_api import expect

from core.routing import reverse


def test_back_button_restores_edited_text_and_no_stale_choice(page, coral):
    coral.cli("dev", "join", "team", "--as", "Dev")
    for task_id, url in ((1, reverse("edit-task", "team", 1)), (2, "/admin/tasks/task/2/change/")):
        coral.api.post("board/team/tasks", title="first", expect=201)
        page.goto(url)
        page.fill("[name=title]", "edited")
        page.goto("/")
        coral.cli("dev", "task", "claim", task_id)
        page.go_back()
        expect(page.locator("[name=title]")).to_have_value("edited")
        with page.expect_navigation():
            page.press("[name=title]", "Enter")

        task = coral.api.get(f"board/team/tasks/{task_id}")
        assert (task["title"], task["status"]) == ("edited", "in_progress")
        coral.cli("dev", "task", "complete", task_id)

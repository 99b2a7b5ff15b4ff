import re

from playwright.sync_api import expect

from tests.dashboard.browser import confirm, follow, press, visit
from tests.support.api import board_path
from tests.support.waiting import until


def row_of(page, role):
    return page.locator(".member").filter(has=page.get_by_role("link", name=role, exact=True))


def test_launching_a_team_then_sleep_wake_and_end(page, coral):
    follow(page, "+ New")
    follow(page, "Agent Team")
    page.get_by_label("Board Name").fill("my team")
    page.get_by_label("Agent Type").select_option("scripted")
    page.get_by_label("Working Directory").fill(str(coral.folder / "missing"))
    page.locator(".role").nth(1).get_by_label("Remove").check()
    press(page, "Technical Writer")
    press(page, "Launch")
    expect(page.locator("#id_working_dir_error")).to_contain_text("No such file or directory")
    expect(page.get_by_label("Working Directory")).to_be_focused()
    expect(page.get_by_label("Board Name")).to_have_value("my team")

    page.get_by_label("Working Directory").fill(str(coral.lab.work))
    page.get_by_role("button", name="Launch").dblclick()
    expect(page.locator(".member a.strong")).to_have_text(["Orchestrator", "QA Engineer", "Technical Writer"])
    writer = row_of(page, "Technical Writer")
    expect(writer).to_contain_text("Idle")
    expect(page.locator("#sidebar .session").last).to_contain_text("idle")

    press(writer, "Sleep")
    confirm(page, "Sleep")
    expect(writer).to_contain_text("Asleep")
    expect(page.locator("#timeline rect.asleep")).to_have_count(1)
    press(writer, "Wake")
    expect(writer).to_contain_text("Idle")
    writer.get_by_label("More actions").click()
    press(writer, "End")
    confirm(page, "End")
    expect(page.locator(".member")).to_have_count(2)

    page.get_by_label("More actions", exact=True).click()
    follow(page, "Add agent")
    press(page, "Backend Dev")
    press(page, "Launch")
    expect(page.locator(".member").last).to_contain_text("Backend Dev")

    page.get_by_label("More actions", exact=True).click()
    press(page, "End team")
    confirm(page, "End team")
    expect(page.get_by_text("No agent is running.")).to_be_visible()
    assert coral.api.get("sessions/live") == []


def test_answering_a_prompt_in_a_single_agents_terminal(page, coral):
    follow(page, "+ New")
    press(page, "QA Engineer")
    page.get_by_label("Prompt").fill(r"[[on start]] [[run printf 'all%s' owed]]")
    page.get_by_label("Agent Type").select_option("scripted")
    press(page, "Launch")
    expect(page).to_have_title(re.compile(r"^\(1\) QA Engineer"))

    visit(page, "home")
    follow(page.locator("#needs"), "Answer")
    terminal = page.get_by_role("region", name="Terminal")
    expect(terminal).to_contain_text("Run this command?")
    press(page, "Enter")
    expect(terminal).to_contain_text("allowed")
    expect(page).to_have_title("QA Engineer · Coral")

    # In one turn of the page's loop, so that none has been answered before the next.
    page.evaluate("['y', 'y', 'n'].forEach(key => document.querySelector(`.keys [value=${key}]`).click())")
    expect(terminal).to_contain_text("> yyn")
    press(page, "Ctrl+U")
    expect(terminal).not_to_contain_text("> yyn")
    page.get_by_label("Text to send").fill("[[say <b>hi</b> there]]")
    press(page, "Send")
    expect(terminal).to_contain_text("● <b>hi</b> there")

    page.get_by_role("link", name="Info: QA Engineer").click()
    [agent] = coral.api.get("sessions/live")
    expect(page.get_by_text(f"coral attach {agent['session_id']}")).to_be_visible()


def test_a_terminal_keeps_its_colours(page, coral):
    shell = coral.shell("mine")
    shell.run("coral-board join team --as Human")
    shell.prompt(r"printf '\033[38;2;10;200;30mgre%s\033[0m\n' en")
    visit(page, "agent", 1)
    expect(page.locator("#pane span", has_text="green")).to_have_css("color", "rgb(10, 200, 30)")


def test_a_task_from_creation_to_cancellation(page, coral):
    *_, qa = coral.launch("Dev", "QA")
    visit(page, "tasks", "team")
    follow(page, "New task")
    page.get_by_label("Title").fill("Fix the login")
    page.get_by_label("Assignee").select_option(label="Dev")
    press(page, "Create task")
    page.get_by_role("region", name="Pending").get_by_text("Fix the login").click()

    page.wait_for_selector("body[data-connected]")
    coral.api.post(board_path("team", "subscribe"), session_id="late", job_title="Late")
    expect(page.get_by_label("Give it to")).to_contain_text("Late")
    page.get_by_label("Give it to").select_option(label="QA")
    coral.api.delete(board_path("team", "subscribe"), session_id="late")
    expect(page.locator("#sidebar .session")).to_have_count(2)
    press(page, "Reassign")
    expect(page.locator("#history")).to_contain_text("Reassigned")
    press(page, "Nudge")
    expect(page.locator("#history")).to_contain_text("Reminded")
    qa.shows("#1")

    follow(page, "Remind")
    page.get_by_label("Every").fill("5s")
    press(page, "Start reminders")
    expect(page.locator(".errorlist")).to_contain_text("every 30 seconds")
    page.get_by_label("Every").fill("1h30m")
    press(page, "Start reminders")
    expect(page.get_by_text("Every 1h30m", exact=True)).to_be_visible()
    press(page, "Stop reminders")
    expect(page.get_by_role("button", name="Stop reminders")).to_be_disabled()

    press(page, "Cancel task")
    confirm(page, "Cancel task")
    expect(page.locator(".facts")).to_contain_text("Cancelled")
    task = coral.api.get(board_path("team", "tasks/1"))
    assert (task["status"], task["assigned_to"]) == ("cancelled", "QA")

    visit(page, "wake-ups", 2)
    expect(page.locator("tbody")).to_contain_text("#1")


def test_health_reminders_and_who_waits_on_whom(page, coral):
    orchestrator, dev, qa = coral.launch("Orchestrator", "Dev", "QA")
    visit(page, "team", "team")
    expect(page.get_by_text("Nobody is held up.")).to_be_visible()
    qa.cli("wait", "--from", "Dev")
    dev.cli("wait", "--from", "Orchestrator")
    expect(page.locator(".tree .node a")).to_have_text(["Orchestrator", "Dev", "QA"])
    expect(page.locator(".node.root")).to_contain_text("Root blocker")

    follow(row_of(page, "Dev"), "Remind agent")
    page.get_by_label("Instruction").fill("Run the tests")
    press(page, "Save reminder")
    follow(row_of(page, "Dev"), "Edit reminder")
    expect(page.get_by_label("Instruction")).to_have_value("Run the tests")
    press(page, "Remove reminder")
    confirm(page, "Remove reminder")
    expect(row_of(page, "Dev")).to_contain_text("Remind agent")

    follow(page, "Health check: team")
    expect(page.locator("#preview")).to_contain_text("held up by Orchestrator")
    page.get_by_label("Send health check").check()
    page.get_by_label("Minutes between checks").fill("15")
    press(page, "Save health check")
    expect(page.locator("#sidebar .tool.on")).to_have_count(1)
    assert coral.api.get(board_path("team", "settings"))["health"]["interval_min"] == 15
    press(page, "Send now")
    orchestrator.shows("Health check")

    follow(page, "Settings")
    page.get_by_label("Team health checks").uncheck()
    press(page, "Save")
    expect(page.locator("#sidebar .tool.on")).to_have_count(0)
    follow(page, "Health check: team")
    expect(page.get_by_text("Team health checks are off for all teams")).to_be_visible()


def test_reading_and_archiving_a_thread_and_the_admin(page, coral):
    dev, _ = coral.launch("Dev", "QA")
    dev.cli("agents", "thread-start", "--subject", "Token format", "--member", "QA")
    follow(page, "Threads")
    page.get_by_text("Token format").click()
    dev.cli("agents", "post", "Token format", "JWT", "--body", "Signed with `RS256`")
    expect(page.locator(".message code")).to_have_text("RS256")
    press(page, "Archive")
    confirm(page, "Archive")
    expect(page.get_by_role("button", name="Unarchive")).to_be_visible()

    follow(page, "Admin")
    follow(page, "Seats")
    expect(page.get_by_text("Times are in Asia/")).to_be_visible()
    page.locator("input[name=_selected_action]").first.check()
    page.get_by_label("Action:").select_option("sleep")
    press(page, "Run")
    page.locator("input[name=confirmed]").click()
    until(lambda: dev.live()["state"] == "asleep")


def test_a_remote_board_is_read_through_the_proxy(page, coral, make_coral):
    other = make_coral().start()
    other.cli("host", "join", "shared", "--as", "Host")
    other.post("from afar", "shared")
    invite = re.search(r"coral_\S+", other.coral("invite", "shared").stdout)[0]
    coral.cli("guest", "join", "shared", "--as", "Guest", "--server", other.url, "--token", invite)

    page.locator("#sidebar").get_by_text("shared").click()
    expect(page.locator(".message")).to_contain_text("from afar")
    expect(page.locator("#subscribers b")).to_have_text(["Host", "Guest"])
    other.post("and again", "shared")
    expect(page.locator(".message").last).to_contain_text("and again")

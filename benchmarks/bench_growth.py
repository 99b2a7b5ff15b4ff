"""Each interface on a server with ten times the history, agents and tasks, against a smaller one."""

from collections.abc import Callable, Iterator

import requests

from benchmarks.ratio import Ratio, in_turns_ms
from benchmarks.servers import SAMPLE, Ours, running

AGENTS, MESSAGES, TASKS = 6, 10_000, 30
PAGES = {
    "dashboard: home": "/",
    "dashboard: board": "/boards/team/",
    "dashboard: team view (shows each agent)": "/boards/team/team/",
    "dashboard: tasks (shows each task)": "/boards/team/tasks/",
    "admin: messages": "/admin/boards/message/",
    "admin: one board (shows each agent)": "/admin/boards/board/1/change/",
    "admin: tasks (shows each task)": "/admin/tasks/task/",
}


def works(coral: Ours, scale: int) -> dict[str, Callable[[], object]]:
    team = coral.launch("Orchestrator", *(f"Dev {number}" for number in range(1, AGENTS * scale)))
    lead, dev = (coral.api_of(agent.session_id) for agent in team[:2])
    coral.api.post("sessions/live/" + team[2].session_id + "/sleep")
    coral.api.post(
        "board/team/subscribe",
        session_id=team[0].session_id,
        job_title="Orchestrator",
        receive_mode="mentions",
    )
    coral.fill("team", MESSAGES * scale)
    for number in range(TASKS * scale):
        coral.api.post("board/team/tasks", title=f"Task {number}", assigned_to="Dev 2")
    browser = requests.Session()
    browser.trust_env = False
    browser.get(coral.login_link)

    def hooks_of_a_tool_call() -> None:
        for event in ("PreToolUse", "PostToolUse"):
            dev.post("hooks", hook_event_name=event, tool_input={"command": "ls"})

    return {
        "post": lambda: lead.post("board/team/messages", content=SAMPLE),
        "post with a mention": lambda: lead.post("board/team/messages", content=f"@Dev 2 {SAMPLE}"),
        "read": lambda: dev.get("board/team/messages"),
        "check": lambda: dev.get("board/team/messages/check"),
        "list": lambda: dev.get("board/team/messages/all"),
        "search": lambda: dev.get("board/team/messages/all", q="#777", limit=20),
        "search for a common word": lambda: dev.get("board/team/messages/all", q="migration", limit=20),
        "projects": lambda: dev.get("board/projects"),
        "the two hooks of a tool call": hooks_of_a_tool_call,
        "add a task": lambda: lead.post("board/team/tasks", title="More", assigned_to="Dev 2"),
        "task list (lists each open task)": lambda: dev.get("board/team/tasks"),
        "status (lists each agent)": lambda: dev.post("sessions/me/briefing"),
        "health (lists each agent)": lambda: lead.get("board/team/health"),
        "live (lists each agent)": lambda: coral.api.get("sessions/live"),
        **{
            name: lambda path=path: browser.get(coral.url + path).raise_for_status()
            for name, path in PAGES.items()
        },
    }


def measure() -> Iterator[Ratio]:
    with running(Ours()) as small, running(Ours()) as large:
        pairs = zip(works(small, 1).items(), works(large, 10).values(), strict=True)
        for (name, on_small), on_large in pairs:
            smaller, larger = in_turns_ms(on_small, on_large, rounds=5, times=5)
            yield Ratio(name, larger, "a tenth", smaller)

"""The health check in words. What calls for action comes first, so that a cut loses the least."""

from collections.abc import Iterable, Iterator

from agents.models import State
from coral_board.text import counted
from health.items import can_peek_at, peek_at
lazy from health.models import Intervention
lazy from health.report import AgentRow, Report, WaitGroup

MOST_LINES = 12
WORTH_A_PEEK = (State.IDLE, State.WAITING, State.AT_PROMPT)


def headline(report: Report) -> str:
    """Fixed words and numbers, so that it can be typed."""
    if count := len(report.items):
        return f"{counted(count, 'item')} to judge"
    if report.all_clear:
        reader_rests = any(
            row.member.agent.state not in (State.WORKING, State.ASLEEP) for row in report.agents
        )
        return f"all clear, every awake agent {'but its recipient ' * reader_rests}is working"
    if report.questions:
        return f"{counted(len(report.questions), 'question')} for the operator"
    if report.unclaimed:
        return f"{counted(report.unclaimed, 'task')} that nobody has claimed"
    working = sum(row.member.agent.state == State.WORKING for row in report.agents)
    return f"{working} of {counted(len(report.agents), 'agent')} working"


def in_full(report: Report) -> str:
    return "\n".join(_lines(report))


def _lines(report: Report) -> Iterator[str]:
    team, pulse, age = report.team, report.pulse, report.team.age
    yield f"Health check of '{team.board}': {report.headline}."
    if team.board.paused:
        yield "The board is paused."
    yield from report.paused
    yield from _section(
        "For your judgment (once dealt with: coral-board health ack ID)",
        (f"[{item.id}] {item.problem} Try: {item.suggestion}" for item in report.items),
    )
    said = {item.problem for item in report.items}
    yield from _section("Root blockers", (root.text for root in report.graph.roots if root.text not in said))
    yield from _section(
        "Questions for the operator",
        (f"#{each.id} {each.asker}, {age(each.asked_at)} ago: {each.text}" for each in report.questions),
    )
    yield from _section("Agents", (_agent(report, row) for row in report.agents), most=len(report.agents))
    yield from _section("Waits", (_waiters(report, group) for group in report.waits))
    yield from _section(
        "Asleep with unread mentions",
        (f"{each.member}: {each.mentions}, the oldest {age(each.oldest_at)} ago" for each in report.sleepers),
    )
    yield from _section("Automatic actions", (_nudge(report, done) for done in report.nudges))
    yield f"Unclaimed: {counted(report.unclaimed, 'pending task')}."
    period = (
        f"since the last check, {age(pulse.since)} ago"
        if team.settings.last_check_at
        else f"in the last {age(pulse.since)}"
    )
    yield f"Pulse: {counted(pulse.completed, 'task')} completed and {counted(pulse.posts, 'post')} {period}."
    resting = [
        member
        for member in filter(can_peek_at, report.resting)
        if member.agent.state in WORTH_A_PEEK and member != team.recipient
    ]
    if resting:
        suspects = [
            *(item.member for item in report.items),
            *(root.node.member for root in report.graph.roots),
        ]
        first = next((member for member in suspects if member and member in resting), resting[0])
        yield f"To read an agent's terminal: {peek_at(first)}"


def _section(title: str, lines: Iterable[str], most: int = MOST_LINES) -> Iterator[str]:
    if rows := list(lines):
        yield f"{title}:"
        yield from (f"  {row}" for row in rows[:most])
        if len(rows) > most:
            yield f"  and {len(rows) - most} more"


def _agent(report: Report, row: AgentRow) -> str:
    agent = row.member.agent
    task = f", task #{row.task.pk} {row.task.status_in_words}" if row.task else ""
    is_held = agent.held_reason and agent.state == State.IDLE and row.member != report.team.recipient
    held = f"; not woken, as {agent.held_reason}" if is_held else ""
    return f"{row.member}: {row.doing} for {report.team.age(agent.state_since)}{task}{held}"


def _waiters(report: Report, group: WaitGroup) -> str:
    waiters = (
        f"{each.member} ({report.team.age(each.since)}{', stale: it has not woken' * each.stale})"
        for each in group.waiters
    )
    return f"for {group.on}: {', '.join(waiters)}"


def _nudge(report: Report, done: Intervention) -> str:
    outcome = ""
    if task := done.task:
        has_moved = task.changed_at > done.at
        outcome = f", which is {'now' if has_moved else 'still'} {task.status_in_words}"
    return f"{report.team.age(done.at)} ago Coral {done}{outcome}"

"""Who is held up by whom. Waits, open questions and task dependencies are all edges of one graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import pairwise

from agents.models import State
from boards.models import Subscription, Wait
from core.graphs import find_path, find_reachable, find_strong_components
from health.snapshot import Snapshot
from tasks.models import Status

# A member in any other state is getting on, or is stopped by something of its own.
CAN_BE_HELD_UP = (State.IDLE, State.WAITING, State.UNKNOWN)
IS = {
    State.AT_PROMPT: "at a prompt",
    State.LIMITED: "at its usage limit",
    State.UNKNOWN: "out of Coral's sight",
}


def state_in_words(member: Subscription) -> str:
    if member.agent.state == State.AT_PROMPT and "permission" in member.agent.evidence:
        return "at a permission prompt"
    return IS.get(State(member.agent.state), member.agent.state)


@dataclass(frozen=True)
class Node:
    """A member, the operator, or a task that nobody is going to finish."""

    name: str
    # What follows the name, such as "who is at a prompt".
    condition: str = field(compare=False)
    member: Subscription | None = None
    task_id: int | None = None

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        return self.member.agent.state if self.member else ""


OPERATOR = Node("the operator", "who has not answered")


@dataclass(frozen=True)
class Edge:
    source: Node
    target: Node
    # wait, question or dependency
    kind: str
    label: str
    since: datetime


@dataclass(frozen=True)
class Root:
    """Where a chain of waiting ends."""

    node: Node
    held_up: list[Node]
    edges: list[Edge]

    @property
    def is_working(self) -> bool:
        return self.node.state in (State.WORKING, State.STARTING)

    @property
    def text(self) -> str:
        count = "1 agent is" if len(self.held_up) == 1 else f"{len(self.held_up)} agents are"
        return f"{count} held up by {self.node}, {self.node.condition}: {', '.join(map(str, self.held_up))}."


@dataclass(frozen=True)
class Deadlock:
    # In order: each edge starts where the one before it ends.
    edges: list[Edge]
    # Those outside the cycle who wait for it.
    held_up: list[Node]

    @property
    def cycle(self) -> list[Node]:
        return [edge.source for edge in self.edges]

    @property
    def text(self) -> str:
        chain = ", who waits for ".join(f"{edge.target} ({edge.label})" for edge in self.edges)
        others = f" It also holds up {', '.join(map(str, self.held_up))}." if self.held_up else ""
        return f"Deadlock: {self.edges[0].source} waits for {chain}.{others}"


@dataclass(frozen=True)
class Graph:
    edges: list[Edge]

    @cached_property
    def roots(self) -> list[Root]:
        """The nodes that wait for nobody, in descending order of the number of agents that they block."""
        roots = [
            Root(node, self._find_waiters(node), edges)
            for node, edges in self.incoming_edges.items()
            if node not in self._outgoing_edges
        ]
        return sorted(roots, key=lambda root: -len(root.held_up))

    @cached_property
    def deadlocks(self) -> list[Deadlock]:
        """One for each strongly connected component that contains a cycle."""
        targets = self._outgoing_edges
        components = find_strong_components(
            {source: [target for target in targets[source] if target in targets] for source in targets}
        )
        deadlocks = filter(None, map(self._find_deadlock, components))
        return sorted(deadlocks, key=lambda deadlock: self._source_indexes[deadlock.edges[0].source])

    @cached_property
    def incoming_edges(self) -> dict[Node, list[Edge]]:
        edges_by_target = defaultdict(list)
        for edge in self.edges:
            edges_by_target[edge.target].append(edge)
        return dict(edges_by_target)

    @cached_property
    def _outgoing_edges(self) -> dict[Node, dict[Node, Edge]]:
        """For each source, its first edge to each target."""
        edges_by_source: dict[Node, dict[Node, Edge]] = defaultdict(dict)
        for edge in self.edges:
            edges_by_source[edge.source].setdefault(edge.target, edge)
        return dict(edges_by_source)

    @cached_property
    def _source_indexes(self) -> dict[Node, int]:
        return {source: index for index, source in enumerate(self._outgoing_edges)}

    def _find_waiters(self, node: Node) -> list[Node]:
        """Return the other nodes from which `node` is reachable."""
        waiters = find_reachable([node], lambda it: (edge.source for edge in self.incoming_edges.get(it, ())))
        return sorted(waiters.keys() - {node}, key=self._source_indexes.__getitem__)

    def _find_deadlock(self, component: set[Node]) -> Deadlock | None:
        """Return the shortest cycle through the first node of `component`, if there is one."""

        def get_targets(source: Node) -> list[Node]:
            return [target for target in self._outgoing_edges[source] if target in component]

        start = min(component, key=self._source_indexes.__getitem__)
        if not (path := find_path(get_targets(start), start, get_targets)):
            return None
        edges = [self._outgoing_edges[source][target] for source, target in pairwise([start, *path])]
        in_cycle = set(path)
        return Deadlock(edges, [node for node in self._find_waiters(start) if node not in in_cycle])


def graph_of(team: Snapshot) -> Graph:
    return Graph([edge for edge in _edges(team) if edge.source.state in CAN_BE_HELD_UP])


def _node(member: Subscription) -> Node:
    return Node(member.job_title, f"who is {state_in_words(member)}", member)


def _edges(team: Snapshot) -> Iterator[Edge]:
    for wait in team.open_waits:
        waiter = _node(wait.subscription)
        if wait.teammate:
            yield Edge(waiter, _node(wait.teammate), "wait", "a message", wait.started_at)
        elif wait.key == Wait.OPERATOR and not wait.question_id:
            yield Edge(waiter, OPERATOR, "wait", "a message", wait.started_at)
        elif wait.key.startswith("task:"):
            for owner in _find_owners(team, [int(wait.key.removeprefix("task:"))]):
                yield Edge(waiter, owner, "wait", wait.target, wait.started_at)
    for question in team.questions:
        asked = [*map(_node, question.asked), *[OPERATOR] * question.to_operator]
        # Any one of them can answer it.
        working = [node for node in asked if node.state == State.WORKING]
        for node in working or asked:
            yield Edge(_node(question.asker), node, "question", f"question #{question.id}", question.asked_at)
    for member in team.members.values():
        if member.agent.state not in CAN_BE_HELD_UP or team.work_of(member):
            continue
        waiter = _node(member)
        oldest_first = sorted(team.tasks_of(member, Status.BLOCKED), key=lambda task: task.changed_at)
        for owner, task_id in _find_owners(team, (task.pk for task in oldest_first)).items():
            since = team.tasks[task_id].changed_at
            yield Edge(waiter, owner, "dependency", f"task #{task_id} is blocked", since)


def _find_owners(team: Snapshot, task_ids: Iterable[int]) -> dict[Node, int]:
    """Map each node that must act before one of `task_ids` can progress to the first such id.

    That is the task's assignee or, while it is blocked, its blockers' owners. Each task is visited once.
    """
    owners: dict[Node, int] = {}
    visited = set[int]()
    for task_id in task_ids:
        if task_id in visited:
            continue
        visited.add(task_id)
        queue = [task_id]
        for task in filter(None, map(team.tasks.get, queue)):
            if task.status != Status.BLOCKED:
                member = team.members.get(task.assignee_id or 0)
                owner = _node(member) if member else _task_node(task.pk, "which nobody has claimed")
                owners.setdefault(owner, task_id)
            for blocker, status in team.blockers.get(task.pk, ()):
                if blocker not in visited:
                    visited.add(blocker)
                    queue.append(blocker)
                    if blocker not in team.tasks:
                        owners.setdefault(_task_node(blocker, f"whose status is {status}"), task_id)
    return owners


def _task_node(task_id: int, condition: str) -> Node:
    return Node(f"task #{task_id}", condition, task_id=task_id)

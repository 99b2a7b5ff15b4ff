"""Algorithms on directed graphs. Each is iterative, and linear in the nodes and edges that it visits."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping


def find_reachable[T](starts: Iterable[T], get_successors: Callable[[T], Iterable[T]]) -> dict[T, T | None]:
    """Map each node reachable from `starts` to its predecessor (None for a start), in breadth-first order."""
    predecessors: dict[T, T | None] = dict.fromkeys(starts)
    queue = deque(predecessors)
    while queue:
        node = queue.popleft()
        for successor in get_successors(node):
            if successor not in predecessors:
                predecessors[successor] = node
                queue.append(successor)
    return predecessors


def find_path[T](starts: Iterable[T], goal: T, get_successors: Callable[[T], Iterable[T]]) -> list[T]:
    """Return a shortest path from one of `starts` to `goal`, both included, or [] if there is none."""
    predecessors = find_reachable(starts, get_successors)
    if goal not in predecessors:
        return []
    path = [goal]
    while (predecessor := predecessors[path[-1]]) is not None:
        path.append(predecessor)
    return path[::-1]


def find_strong_components[T](successors: Mapping[T, Iterable[T]]) -> list[set[T]]:
    """Return the strongly connected components of the graph `successors`, by Kosaraju's algorithm."""
    predecessors = defaultdict(list)
    for node, targets in successors.items():
        for target in targets:
            predecessors[target].append(node)
    components, assigned = [], set[T]()

    def get_unassigned_predecessors(node: T) -> list[T]:
        return [predecessor for predecessor in predecessors[node] if predecessor not in assigned]

    for node in reversed(_sort_postorder(successors)):
        if node not in assigned:
            component = set(find_reachable([node], get_unassigned_predecessors))
            assigned.update(component)
            components.append(component)
    return components


def _sort_postorder[T](successors: Mapping[T, Iterable[T]]) -> list[T]:
    """Return all nodes in the order in which a depth-first search finishes them."""
    postorder, visited = [], set[T]()
    stack = [(node, False) for node in successors]
    while stack:
        node, is_finished = stack.pop()
        if is_finished:
            postorder.append(node)
        elif node not in visited:
            visited.add(node)
            stack.append((node, True))
            stack.extend((target, False) for target in successors.get(node, ()))
    return postorder

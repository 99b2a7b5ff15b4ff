"""The wait graph as trees to draw: each root blocker, with those whom it holds up as its branches."""

from dataclasses import dataclass

from health.graph import OPERATOR, Edge, Graph, Node

# The caption names everyone, however deep.
DEEPEST = 8
# Of root blockers. Deadlocks are always drawn.
MAX_TREES = 20


@dataclass(frozen=True)
class Branch:
    node: Node
    # How it waits for its parent. The root has none.
    edge: Edge | None
    branches: list[Branch]

    @property
    def name(self) -> str:
        return "Operator" if self.node == OPERATOR else self.node.name


@dataclass(frozen=True)
class Tree:
    mark: str
    tone: str
    caption: str
    root: Branch


def trees(graph: Graph) -> list[Tree]:
    def grow(node: Node, edge: Edge | None, drawn: set[Node], depth: int = 0) -> Branch:
        """A node that is met again, as in a cycle, is a leaf."""
        is_leaf = node in drawn or depth == DEEPEST
        drawn.add(node)
        arriving = {} if is_leaf else {each.source: each for each in graph.incoming_edges.get(node, ())}
        return Branch(node, edge, [grow(source, each, drawn, depth + 1) for source, each in arriving.items()])

    return [
        *(
            Tree("Deadlock", "danger", each.text, grow(each.cycle[0], None, set()))
            for each in graph.deadlocks
        ),
        *(
            Tree(
                "Root blocker",
                "good" if root.is_working else "prompt",
                root.text,
                grow(root.node, None, set()),
            )
            for root in graph.roots[:MAX_TREES]
        ),
    ]


def count_omitted_roots(graph: Graph) -> int:
    return len(graph.roots[MAX_TREES:])

from hypothesis import given, settings
from hypothesis import strategies as st

from core.graphs import find_path, find_reachable, find_strong_components

NODES = range(7)
GRAPHS = st.fixed_dictionaries({node: st.lists(st.sampled_from(NODES), max_size=3) for node in NODES})


@given(GRAPHS)
@settings(max_examples=200, deadline=None, derandomize=True, database=None)
def test_strong_components_are_the_sets_of_mutually_reachable_nodes(graph):
    reachable = {node: set(find_reachable([node], graph.get)) for node in graph}
    expected = {frozenset(other for other in reachable[node] if node in reachable[other]) for node in graph}
    components = find_strong_components(graph)
    assert set(map(frozenset, components)) == expected
    assert len(components) == len(expected)


def test_find_path_returns_shortest_path_or_empty_list():
    graph = {1: [2, 4], 2: [3], 3: [5], 4: [5], 5: [1], 6: []}
    assert find_path([1], 5, graph.get) == [1, 4, 5]
    assert find_path([1], 6, graph.get) == []


def test_cycle_longer_than_recursion_limit_is_one_component():
    graph = {node: [(node + 1) % 20_000] for node in range(20_000)}
    assert list(map(len, find_strong_components(graph))) == [20_000]

"""What can be wrong with the graph that a workflow's steps make."""

from collections.abc import Collection, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from wloop.lang.problems import KeyFault
from wloop.lang.suggest import did_you_mean
from wloop.profile.workflows.design import Node
from wloop.profile.workflows.tasks import AGENT


def graph_faults(nodes: Sequence[Node]) -> Iterator[KeyFault]:
    ids = [node.id for node in nodes]
    for index, node in enumerate(nodes):
        if node.id in ids[:index]:
            yield ["step", index, "id"], f"an earlier step is called {node.id} too"
        for need in node.needs:
            if need not in ids:
                hint = did_you_mean(need, set(ids) - {node.id})
                fault = f"the step {node.id} can never start: there is no step {need[:80]}{hint}"
                yield ["step", index, "needs"], fault
    # Which of two steps with one name is meant cannot be told.
    for cycle in _cycles([node for node in nodes if ids.count(node.id) == 1]):
        path = " needs ".join(cycle) if len(cycle) > 2 else "it needs itself"
        yield ["step", ids.index(cycle[0]), "needs"], f"the step {cycle[0]} can never start: {path}"


def _cycles(nodes: Sequence[Node]) -> Iterator[list[str]]:
    needs = {node.id: dict.fromkeys(node.needs) for node in nodes}
    while True:
        try:
            return TopologicalSorter(needs).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
        yield cycle
        del needs[cycle[0]][cycle[1]]


def handoff_faults(nodes: Sequence[Node], continuing: Collection[int]) -> Iterator[KeyFault]:
    uses, heirs = {node.id: node.use for node in nodes}, dict[str, str]()
    for index in sorted(continuing):
        node, fault = nodes[index], ""
        before = list(dict.fromkeys(node.needs))
        if not before:
            fault = "needs no step, so it has none to continue"
        elif len(before) > 1:
            fault = f"needs {' and '.join(before)}, and can continue only one step"
        elif uses.get(before[0], AGENT) != AGENT:
            fault = f"cannot continue {before[0]}, which is not an agent step"
        elif heirs.setdefault(before[0], node.id) != node.id:
            fault = f"cannot continue {before[0]}, because {heirs[before[0]]} does"
        if fault:
            yield ["step", index, "handoff"], f"the step {node.id} {fault}"


def in_order(nodes: Sequence[Node]) -> list[Node]:
    by_id = {node.id: node for node in nodes}
    order = TopologicalSorter({node.id: node.needs for node in nodes}).static_order()
    return [by_id[each] for each in order]

"""Makes a design of a workflow's steps, and checks those that are an agent's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pydantic import JsonValue, ValidationError

from wloop.lang.problems import KeyFault, Keys, Problem
from wloop.lang.toml import TomlFile
from wloop.lang.validation import faults
from wloop.profile.workflows.design import Design, Node
from wloop.profile.workflows.graph import graph_faults, handoff_faults, in_order
from wloop.profile.workflows.manifest import WorkflowFile
from wloop.profile.workflows.prompts import FileTable, Surroundings, Written, text_of
from wloop.profile.workflows.tasks import AGENT, Binding, Prompt, Task
from wloop.profile.workflows.work import AgentStep, seconds

Arguments = dict[str, JsonValue]


@dataclass
class Designer:
    """For a workflow that runs when asked. `UnitDesigner` adds the steps that need a unit."""

    file: TomlFile
    manifest: WorkflowFile
    around: Surroundings
    problems: list[Problem]

    def design(self, arguments: Sequence[Arguments]) -> Design:
        manifest, ids, nodes, continuing = self.manifest, self.manifest.ids, [], []
        for n, (step, given) in enumerate(zip(manifest.step, arguments, strict=True)):
            needs = ids[:n][-1:] if step.needs is None else step.needs
            node = Node(id=ids[n], use=step.use, needs=needs)
            nodes.append((self._agent if node.use == AGENT else self._node)(n, node, dict(given)))
            if node.use == AGENT and given.get("handoff") == "continue":
                continuing.append(n)
        self._note([], [*graph_faults(nodes), *handoff_faults(nodes, continuing)])
        steps = nodes if self.problems else in_order(nodes)
        return Design(steps=steps, max_parallel=manifest.max_parallel, max_usd=manifest.max_usd)

    def _node(self, index: int, node: Node, given: Arguments) -> Node:
        fault = (
            f"the step {node.id} uses {node.use[:80]}, but with no `provider` and `when` there is "
            f'no unit, and only "{AGENT}" works without one'
        )
        self._note(["step", index], [(["use"], fault)])
        return node

    def _agent(self, index: int, node: Node, given: Arguments) -> Node:
        at: Keys = ["step", index]
        self._note(at, ((keys, f"the step {node.id} {it}") for keys, it in self._gaps(given)))
        try:
            step = AgentStep.model_validate(given, context=self.around)
        except ValidationError as error:
            found = faults(AgentStep, error)
            self._note(at, ((keys, f"in the step {node.id}: {it}") for keys, it in found))
            return node
        task = Task(
            **step.shared(lambda _, rubric: _read(rubric)),
            goal=_read(step.goal),
            instruction=_read(step.instruction),
            binding=Binding(agent=step.agent, model=step.model, permissions=step.permissions),
            handoff=step.handoff,
            context=step.context,
            max_usd=step.max_usd or (None if self.manifest.max_usd else Task().max_usd),
            seconds=seconds(step.timeout),
        )
        return node.model_copy(update={"task": task})

    def _gaps(self, given: Arguments) -> Iterator[KeyFault]:
        if given.get("output", "none") == "none" and not given.get("checks"):
            yield [], "has no way to know that it is finished; give it an `output` or `checks`"
        if self.manifest.provider and "goal" not in given:
            yield ["goal"], "needs a `goal`, because a run on a unit has no request"

    def _note(self, at: Keys, found: Iterable[KeyFault]) -> None:
        self.problems += [self.file.problem([*at, *keys], text) for keys, text in found]


def _read(written: Written | None) -> Prompt:
    if isinstance(written, FileTable):
        return Prompt(text=text_of(written.file))
    return Prompt(text=written) if isinstance(written, str) else Prompt()

"""Compiles a workflow that has no provider, and so runs when it is asked to."""

from collections.abc import Sequence

from wloop.lang.problems import Problem
from wloop.lang.toml import TomlFile
from wloop.profile.workflows.designing import Arguments, Designer
from wloop.profile.workflows.releasing import gate_faults, printed
from wloop.profile.workflows.work import repo_of
from wloop.profile.workflows.workflow import AskedWorkflow, ReleaseGate

ON_UNITS = ("order", "observe", "templates", "trigger", "limits", "marks", "gates", "drafts", "key")
ASKED = ("repo", "release_gate")


def kind_problems(name: str, file: TomlFile, config: TomlFile) -> list[Problem]:
    """The keys that belong to the other kind of workflow."""
    if "provider" in file.data:
        fault = "is only for a workflow that runs when asked, which has no `provider` and `when`"
        return [file.problem([key], fault) for key in ASKED if key in file.data]
    fault = "is only for a workflow that runs on units, which has `provider` and `when`"
    table = config.data.get("workflows", {}).get(name)
    laid = table.keys() & {"observe", "only_when", "gates"} if isinstance(table, dict) else ()
    return [
        *(file.problem([key], fault) for key in ON_UNITS if key in file.data),
        *(config.problem(["workflows", name, key], fault) for key in laid),
    ]


def asked_workflow(
    name: str, origin: str, enabled: bool, designer: Designer, arguments: Sequence[Arguments]
) -> AskedWorkflow:
    manifest, design, gate = designer.manifest, designer.design(arguments), None
    if table := manifest.release_gate:
        found = gate_faults(table, dict(zip(manifest.ids, arguments, strict=True)))
        designer.problems += [designer.file.problem(["release_gate", *at], it) for at, it in found]
        gate = ReleaseGate(
            passes=tuple(map(printed, table.passes)), **table.model_dump(exclude={"passes"})
        )
    return AskedWorkflow(
        name=name,
        summary=manifest.summary,
        origin=origin,
        design=design,
        enabled=enabled,
        repo=repo_of(manifest.repo, designer.around),
        release_gate=gate,
    )

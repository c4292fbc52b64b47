"""The keys of workflow.toml, and of a workflow's table in config.toml."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, JsonValue

from wloop.api.durations import Duration
from wloop.lang.toml import Table, key
from wloop.profile.approval import Approval
from wloop.profile.manifest import Dialect
from wloop.profile.settings import Dollars, Word
from wloop.profile.workflows.tasks import AGENT
from wloop.profile.workflows.work import Scalar
from wloop.profile.workflows.workflow import Actor

MAX_STEPS = 24


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str])]


class TriggerTable(Table, frozen=True):
    on: Names = key([], "Run for each event of these kinds.")
    schedule: str = key("", "Run at these times: five cron fields, in local time.", max_length=200)
    actors: list[Actor] = key([], "Whose events count. Left out: anyone's.")
    depth: int = key(3, "How many workflows may set each other off.", ge=1, le=5)


class LimitsTable(Table, frozen=True):
    per_run: int = key(0, "The most runs that one sweep plans; 0 is no limit.", ge=0)
    per_day: int = key(0, "The most runs in 24 hours; 0 is no limit.", ge=0)
    per_unit_per_day: int = key(0, "The same, on one unit.", ge=0)
    cooldown: Duration = key(timedelta(), "The least time between runs on one unit.")


class Withdraw(Table, frozen=True):
    when: str = key(..., "When its own held drafts are taken back.")
    reason: Literal["moot", "assigned"] = key("moot", "What the log says.")


class DraftsTable(Table, frozen=True):
    withdraw: Withdraw | None = key(None, "Takes back drafts that have lost their point.")


class GatesTable(Table, frozen=True):
    approval: Approval | None = key(None, "The modes of its plan gates, step gates and drafts.")


class StepTable(Table, frozen=True):
    """Its other keys are the arguments of its `use`."""

    use: str = key(AGENT, "What the step does.")
    id: str = key("", "Its name. Left out: its number.", pattern=r"^[a-z0-9][a-z0-9_-]{0,23}$")
    needs: list[str] | None = key(None, "The steps to wait for. Left out: the one above.")


class ReleaseGateTable(Table, frozen=True):
    step: str = key(..., "The step whose output decides.")
    field: str = key(..., "A required field of that output, and not a list.")
    passes: list[Scalar] = key(..., "The values that ship. Any other fails.", alias="pass")
    daily_max: int = key(20, "The most runs that its URL starts in a day.", ge=1, le=100_000)
    fail_closed: bool = key(False, "Answer `fail` where no decision was reached.")


class WorkflowFile(Table, frozen=True):
    summary: str = key(..., "What it does, in one line.", min_length=1, max_length=400)
    provider: str = key("", "The provider whose units it runs on. Left out: it runs when asked.")
    when: str = key("", "The units that it runs on. It goes with `provider`.")
    order: int = key(100, "Lower ones are planned first.")
    enabled: bool = key(True, "Whether it runs at all.")
    observe: bool = key(False, "Only show it in `wloop plan`.")
    templates: Dialect = key("go", "The dialect of the texts in this file.")
    trigger: TriggerTable = key(TriggerTable(), "What sets it off. Left out: each sweep.")
    limits: LimitsTable = key(LimitsTable(), "How often it may run.")
    marks: dict[str, str] = key({}, "Facts to remember for `handled()`, each under a name.")
    gates: GatesTable = key(GatesTable(), "What waits for a person.")
    drafts: DraftsTable = key(DraftsTable(), "What becomes of its own drafts.")
    repo: Word = key("", "If it runs when asked: `owner/name`, or a path from this directory.")
    max_parallel: int = key(4, "How many agent steps run at once.", ge=1, le=MAX_STEPS)
    max_usd: Dollars | None = key(None, "For all the agent steps of a run together.")
    release_gate: ReleaseGateTable | None = key(None, "Makes a run a verdict for a pipeline.")
    step: list[StepTable] = key(..., "A step.", min_length=1, max_length=MAX_STEPS)
    key: Names = key([], "The facts that tell runs apart. Left out: the unit's fingerprint.")

    @property
    def ids(self) -> list[str]:
        return [step.id or str(number) for number, step in enumerate(self.step, 1)]


class WorkflowSettings(Table, frozen=True):
    enabled: bool | None = None
    observe: bool | None = None
    only_when: str | None = None
    gates: GatesTable = GatesTable()


def split_steps(data: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, JsonValue]]]:
    """A file without its steps' arguments, and those arguments."""
    steps = data.get("step")
    if not (isinstance(steps, list) and all(isinstance(each, dict) for each in steps)):
        return data, []
    own = StepTable.model_fields
    bare = [{name: value for name, value in each.items() if name in own} for each in steps]
    rest = [{name: value for name, value in each.items() if name not in own} for each in steps]
    return data | {"step": bare}, rest

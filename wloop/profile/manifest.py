"""The keys of intent.toml. One model gives the checks, the JSON Schema and the reference page."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field, Tag

from wloop.lang.toml import TEXT_OR_OTHER, Table, key
from wloop.profile.approval import Approval

InputValue = bool | str | list[str]
Dialect = Literal["go", "jinja"]
State = Literal["done", "settled", "asked", "failed"]
Artifact = Literal["review-draft", "triage"]
Surface = Literal["row", "detail", "task", "tui", "menubar", "notification", "cli", "explore"]


class Help(Table, frozen=True):
    target: str = key("", "What the command's argument names.")
    summary: str = key("", "Its line in the main help, if not the intent's summary.")
    group: str = key("", "The heading that the main help lists it under.")
    examples: list[str] = key([], "Command lines, without the command's name.")
    docs: str = key("", "Where its documentation is.")


class WorkspaceTable(Table, frozen=True):
    repo: str = key("", "The repository to work in.")
    repo_input: str = key("", "The text input that names the repository.")
    repo_optional: bool = key(False, "If that input is empty, work with no checkout.")
    name: str = key("", "A template over the name facts, for the workspace's name.")


class Session(Table, frozen=True):
    strategy: Literal["reuse_live", "new"] = key(..., "Whether to go on in the unit's session.")
    title: str = key(..., "1 to 12 lower-case letters.", pattern=r"^[a-z]{1,12}$")
    name: str = key("", "A template over the name facts; by default, `session_name`.")
    close_when_done: bool = key(False, "Close the session when its turn is done.")


class Target(Table, frozen=True):
    missing: Literal["capture"] | None = key(None, "With no unit, make a task of the guidance.")
    title: str = key("", "A template over `guidance`, for that task's title.")


class Join(Table, frozen=True):
    differs_on: list[str] = key([], "Persisted inputs that start a new turn when they change.")


class Input(Table, frozen=True):
    type: Literal["bool", "text", "list"] = key(..., "A list can only come from `prepare`.")
    flag: str = key("", "The flag that sets it.", pattern=r"^--[a-z][a-z0-9-]*$")
    help: str = key("", "What it does.")
    source: Literal["user", "prepare"] = key("user", "A person sets it, or the role.", alias="from")
    persist: bool = key(False, "A resumed turn gets it again.")
    hidden: bool = key(False, "The help leaves it out.")
    by_hand_only: bool = key(False, "An automated turn never sets it.")
    before: Literal["take_over"] | None = key(None, "What happens first when it is set.")
    max: int = key(0, "The most characters in a text; 0 for no limit.", ge=0)
    surfaces: list[Literal["cli", "instructions", "try"]] = key(
        ["cli", "instructions"], "Where it is offered."
    )

    @property
    def zero(self) -> InputValue:
        zeros: dict[str, InputValue] = {"bool": False, "text": "", "list": []}
        return zeros[self.type]


class Refusal(Table, frozen=True):
    when: str = key(..., "A predicate. The first case that holds applies.")
    why: str = key(..., "A template for the reason.")


class Primary(Table, frozen=True):
    when: str = key("false", "A predicate over the action facts.")


class Action(Table, frozen=True):
    group: Literal["start", "turn", "control", "workspace", "brief", "intake"] = key(
        "start", "Where it is listed."
    )
    surfaces: list[Surface] = key(["row", "detail", "tui", "cli", "explore"], "Who offers it.")
    when: str = key("row.open", "A predicate over the action facts: whether a row offers it.")
    primary: Primary = key(Primary(), "When it is a row's first action.")
    refuse: list[Refusal] = key([], "When it is offered disabled, over the action facts.")
    note: str = key("", "A template for what it would do on this row.")
    warning: str = key("", "A template for a warning. Empty shows none.")
    confirm: str = key("", "A template for a question to ask first. Empty asks none.")


class HeadlineCase(Table, frozen=True):
    when: str | None = key(None, "A predicate over the turn facts. The last case has none.")
    line: str = key(..., "A template over the turn facts.", min_length=1)


class Headline(Table, frozen=True):
    resumed: str = key("", "A template for what a resumed turn continues.")
    new: list[HeadlineCase] = key(..., "The first case that holds is used.", min_length=1)


class Resume(Table, frozen=True):
    changed: str = key("", "What to tell the agent if the unit changed since it asked.")


class Guidance(Table, frozen=True):
    label: str = key("Guidance", "What the guidance is called.")
    help: str = key("Anything else that the agent should know.", "What it is for.")
    max: int = key(0, "The most characters in it; 0 for no limit.", ge=0)


class Brief(Table, frozen=True):
    render: bool = key(True, "The instructions get the unit's brief.")
    wait: bool = key(True, "The turn waits for the brief.")
    need: list[str] = key([], "Extra fields of the brief that the turn needs.")


class Pinned(Table, frozen=True):
    stage: Literal["first", "follow-up"] | None = key(None, "Read as if at this stage.")
    reviewer: str | None = key(None, "Read as if for this reviewer.")


class AlsoProfile(Table, frozen=True):
    profile: str = key(..., "The intent whose judgment blocks to read.")
    when: str = key(..., "A predicate over the turn facts.")
    dims: Pinned = key(Pinned(), "Dimensions to pin.")
    define: str = key("", "The partial that prints them. Without one they join `Guide`.")
    prefix: str = key("", 'What their files are listed behind; by default "PROFILE guide: ".')


class Requirement(Table, frozen=True):
    state: State = key(..., "The state that this applies to.")
    artifact: Artifact | None = key(None, "The artifact that such a record must carry.")
    fields: list[Literal["verdict", "url"]] = key([], "The outcome fields that it must carry.")


class RecordRules(Table, frozen=True):
    when: str = key("true", "A predicate over the turn facts: whether a record is owed.")
    states: list[State] = key([], "The states allowed.")
    artifacts: list[Artifact] = key([], "The artifacts allowed.")
    outcome: list[Literal["verdict", "url"]] = key([], "The outcome fields allowed.")
    attach_url: bool = key(False, "On a task, attach the unit that a done record's `url` names.")
    outcome_doc: str = key("", "What the outcome holds, for the agent.")
    history_artifact: Artifact | None = key(None, "The artifact that history shows.")
    require: list[Requirement] = key([], "What a record in some state must carry.")
    requires: str = key("", "The kind of record, from records.toml, that a run owes.")
    missing: str = key("", "The gate, from gates.toml, that opens if that record is missing.")

    @property
    def allowed_states(self) -> list[State]:
        return self.states or ["done", "failed"]


class Gates(Table, frozen=True):
    approval: Approval | None = key(None, "Which of its drafts wait for a person.")


class Drafts(Table, frozen=True):
    allowed_effects: list[str] = key([], "Effects that an agent may attach to a draft.")
    attach_posts: bool = key(False, "On a task, attach the unit of each post.")


class Manifest(Table, frozen=True):
    label: str = key(..., "Its name for people.", min_length=1)
    summary: str = key(..., "One line on what it does.", min_length=1)
    templates: Dialect = key("go", "The dialect of the templates in this file.")
    shortcut: str = key("", "One upper-case letter for its action.", pattern=r"^[A-Z]$")
    verb: Literal["approve", "delegate", "dismiss"] | None = key(
        None, "The verb that its action fulfils."
    )
    user_facing: bool = key(True, "It is a command, and can be an action.")
    skill: bool = key(False, "It is offered as a skill. Needs `help.target`.")
    help: Help = key(Help(), "How its command is presented.")
    role: str = key("", "The mechanism of a plugin that it binds to.")
    provider: Annotated[
        Annotated[str, Tag("[text]")] | Annotated[list[str], Tag("[other]")], TEXT_OR_OTHER
    ] = key("", "A provider, a list of them, or `any`; by default, that of defaults.toml.")
    builds: Literal["brief", "items"] | None = key(None, "Makes it a builder, which has no turns.")
    prompt: str = key("", "A builder's prompt: a path in the profile.")
    extra: str = key(
        "", "A builder's extra fields: a JSON Schema beside the manifest.", alias="schema"
    )
    workspace: Annotated[
        Annotated[str, Tag("[text]")] | Annotated[WorkspaceTable, Tag("[other]")],
        TEXT_OR_OTHER,
    ] = key("", "A kind of workspace, or a table that names a repository. Required for turns.")
    runners: list[Literal["session", "headless"]] = key(
        ["session"], "How it may run.", min_length=1
    )
    session: Session | None = key(None, "The agent's conversation. Required for turns.")
    target: Target = key(Target(), "What a run with no unit does.")
    intake: bool = key(False, "It runs through intake, and takes `--no-wait` and `--no-brief`.")
    owner_only: bool = key(False, "The unit must be yours, or taken over.")
    join: Join = key(Join(), "When a request joins an open turn.")
    answerable: bool = key(True, "A turn may stop on a question.")
    reports: bool = key(True, "A turn reports how it went.")
    inputs: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Input] = key(
        {}, "Its inputs, by name."
    )
    why: str = key("", "A template over the workflow facts, for why a turn is due.")
    refuse: list[Refusal] = key([], "When no turn starts, over the workflow facts.")
    action: Action | None = key(None, "Makes it an action on rows.")
    headline: Headline | None = key(None, "The line that opens a prompt. Required for turns.")
    start_line: str = key("", "What is said when a turn starts.")
    resume: Resume = key(Resume(), "What a resumed turn reads.")
    guidance: Guidance = key(Guidance(), "The words that a person adds after the flags.")
    brief: Brief = key(Brief(), "How a turn uses its unit's brief.")
    profile: str = key("none", "The intent whose judgment blocks it reads, or `none`.")
    dims: list[Literal["stage", "reviewer"]] = key([], "Dimensions that those blocks may use.")
    also_profile: list[AlsoProfile] = key([], "Other judgment that it reads.")
    record: RecordRules | None = key(None, "Its record. Without this table, none is owed.")
    gates: Gates = key(Gates(), "The gates that hold its drafts.")
    effects: list[str] = key([], "Effects that are applied when a turn starts.")
    drafts: Drafts = key(Drafts(), "What its agents may declare on drafts.")

    def takes_over(self, values: Mapping[str, InputValue]) -> bool:
        """Whether these values set an input that takes the unit over."""
        return any(each.before and values.get(name) for name, each in self.inputs.items())

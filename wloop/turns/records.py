"""How an agent says that its turn ended."""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    Field,
    StringConstraints,
    create_model,
    field_validator,
    model_validator,
)

from wloop.profile.manifest import RecordRules

OUTCOME_FIELDS: dict[str, dict[str, Any]] = {
    "verdict": {
        "verdict": (Literal["APPROVE", "COMMENT", "REQUEST_CHANGES"] | None, None),
        "blocking": (Annotated[int, Field(ge=0)] | None, None),
        "non_blocking": (Annotated[int, Field(ge=0)] | None, None),
    },
    "url": {"url": (Annotated[str, Field(max_length=500)] | None, None)},
}


class Record(BaseModel, extra="forbid"):
    state: str
    summary: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    resume: str = Field("", max_length=4000, description="Required when failed: what stopped you.")
    next: str = Field("", max_length=1000, description="What a later turn should check.")

    @field_validator("summary")
    @classmethod
    def _one_line(cls, summary: str) -> str:
        if len(summary.splitlines()) > 1 or summary.startswith("#"):
            raise ValueError("must be one line, and no heading")
        return summary

    @model_validator(mode="after")
    def _failure_is_explained(self) -> "Record":
        if self.state == "failed" and not self.resume.strip():
            raise ValueError("resume: is required when the state is failed")
        return self


def record_model(rules: RecordRules | None) -> type[Record]:
    """The record that an intent allows. One model gives the tool's schema and checks its input."""
    rules = rules or RecordRules(states=["done", "failed"])
    fields: dict[str, Any] = {"state": (Literal[tuple(rules.states)], ...)}
    if rules.outcome:
        allowed: dict[str, Any] = {
            k: v for name in rules.outcome for k, v in OUTCOME_FIELDS[name].items()
        }
        outcome = create_model("Outcome", __config__={"extra": "forbid"}, **allowed)
        fields["outcome"] = (outcome | None, None)
    return create_model("Record", __base__=Record, **fields)

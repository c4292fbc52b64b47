"""What an agent asks a person when it cannot go on."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator


class Option(BaseModel, extra="forbid"):
    id: str = Field(pattern=r"^[a-z0-9-]{1,20}$")
    label: str = Field(min_length=1, max_length=60)
    consequence: str = Field(min_length=1, max_length=300)
    publishes: bool = Field(False, description="Choosing it leads to a post.")


class Question(BaseModel, extra="forbid"):
    kind: Literal["choice", "confirm", "free"]
    text: str = Field(min_length=1, max_length=4000)
    options: list[Option] = Field([], description="For a choice only: 2 to 5.")
    recommend: str = Field(
        "",
        max_length=300,
        description="For a choice, an option's id. For a confirm, yes or no. Else any text.",
    )
    publishes: bool = Field(False, description="For a confirm only: yes leads to a post.")

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        ids = [option.id for option in self.options]
        choice = self.kind == "choice"
        answers = {"choice": ids, "confirm": ["yes", "no"]}.get(self.kind)
        checks = [
            (not self.text.strip(), "text is blank"),
            (choice and not 2 <= len(ids) <= 5, "a choice needs 2 to 5 options"),
            (not choice and ids, "only a choice has options"),
            (len(set(ids)) < len(ids), "each option needs an id of its own"),
            (self.publishes and self.kind != "confirm", "only a confirm sets publishes"),
            (
                answers and self.recommend and self.recommend not in answers,
                f"recommend must be one of {', '.join(answers or ())}",
            ),
        ]
        if faults := [message for broken, message in checks if broken]:
            raise ValueError("; ".join(faults))
        return self

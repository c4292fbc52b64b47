"""A comment in a pull request's conversation."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from wloop.api import Part, Payload
from wloop_plugin_github.review import MAX_BODY, marker


class Comment(Payload, frozen=True, defer_build=True):
    body: Annotated[str, Field(description="The comment, in GitHub's Markdown.")]

    def request(self, receipt: str) -> dict[str, str]:
        return {"body": f"{self.body}\n\n{marker(receipt)}"}

    def parts(self) -> list[Part]:
        return [Part(name="body", text=self.body, field=["body"])]

    @model_validator(mode="after")
    def _github_will_take_it(self) -> Self:
        if not self.body.strip():
            raise ValueError("the comment is empty")
        if (size := len(self.request("0" * 32)["body"])) > MAX_BODY:
            raise ValueError(
                f"the comment, with wloop's receipt, has {size:,} characters, "
                f"and GitHub takes {MAX_BODY:,}; shorten it"
            )
        return self

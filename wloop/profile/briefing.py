"""What a turn knows of its unit's brief: for its template, its judgment and its refusals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import BaseModel

from wloop.profile.manifest import Manifest

TEXTS = ("goal", "context", "kind", "size", "risk", "risk_why")
LISTS = ("open_questions", "tags")


class ExtraField(BaseModel):
    type: str
    enum: list[str] = []
    description: str = ""


@dataclass(frozen=True, kw_only=True)
class Briefing:
    DIMENSIONS: ClassVar = ("kind", "size", "risk")

    fields: Mapping[str, Any] = field(default_factory=dict)
    """Empty when there is no brief."""
    files: Sequence[str] | None = None
    """Those that the unit changes, if it has a diff."""
    moved: bool = False
    older: bool = False
    """It was written before the builder's prompt or fields changed."""
    missing: str = ""
    """Why there is none, if one was wanted."""

    @property
    def current(self) -> bool:
        return bool(self.fields) and not (self.moved or self.older)

    @property
    def extra(self) -> dict[str, Any]:
        return {k: v for k, v in self.fields.items() if k not in TEXTS + LISTS and v is not None}

    def data(self, manifest: Manifest) -> dict[str, object]:
        if not self.fields or not manifest.brief.render:
            return {"BriefMissing": self.missing if manifest.brief.render else ""}
        own = {name.title().replace("_", ""): self.fields[name] for name in TEXTS + LISTS}
        extra = dict.fromkeys(manifest.brief.need, "") | self.extra
        about = {"Files": list(self.files or ()), "HeadMoved": self.moved}
        return {"Brief": {**own, **about, "OlderFormat": self.older, "Extra": extra}}

    def dimensions(self) -> dict[str, Sequence[str]]:
        if not self.fields:
            return {}
        single = {name: self.fields[name] for name in self.DIMENSIONS} | self.extra
        named = {name: [value] for name, value in single.items() if isinstance(value, str)}
        return {**named, "tags": self.fields["tags"]}

    def facts(self, need: Sequence[str] = ()) -> dict[str, object]:
        names = ("goal", "tags", *self.DIMENSIONS) if self.fields else ()
        lacking = [name for name in need if name not in self.extra]
        return {"brief.missing": lacking, **{f"brief.{name}": self.fields[name] for name in names}}

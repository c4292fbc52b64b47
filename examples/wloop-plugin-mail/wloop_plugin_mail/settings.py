"""`[plugins.mail]` in config.toml."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

PASSWORD = "MAIL_PASSWORD"


def _absolute(path: Path) -> Path:
    # The daemon and each command run in different directories.
    if not path.is_absolute() and path.parts[:1] != ("~",):
        raise ValueError("must start with / or ~/")
    return path.expanduser()


class Settings(BaseModel, frozen=True, extra="forbid", defer_build=True):
    address: str = Field(default="", description="Your own address.")
    maildirs: list[Annotated[Path, AfterValidator(_absolute)]] = Field(
        default=[], description="The Maildirs of your inbox and your sent mail."
    )
    days: int = Field(default=14, ge=1, description="How long a quiet thread stays on the board.")
    smtp_host: str = Field(default="", description="The server that takes your mail.")
    smtp_port: int = Field(default=587, ge=1, le=65535, description="Its port.")
    smtp_user: str = Field(default="", description="Your login there, if it is not your address.")
    bcc_self: bool = Field(default=True, description="Send yourself a copy, as the receipt.")

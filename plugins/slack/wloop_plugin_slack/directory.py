"""Who the token belongs to, and what people and conversations are called."""

from collections.abc import Callable
from datetime import timedelta
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel

from wloop.api import Host
from wloop_plugin_slack.account import whose
from wloop_plugin_slack.client import Client, Json, SlackSaidNo

KEPT_FOR = timedelta(days=1)
MAX_NAME = 80


class Identity(BaseModel, frozen=True):
    team_id: str
    user_id: str
    url: str

    def link(self, conversation: str, ts: str, root: str = "") -> str:
        """A message's permalink. `root` is the ts of the thread that it is in."""
        url = f"{self.url.rstrip('/')}/archives/{conversation}/p{ts.replace('.', '')}"
        return url if root in ("", ts) else f"{url}?thread_ts={root}&cid={conversation}"


class Conversation(BaseModel, frozen=True):
    id: str
    kind: Literal["channel", "dm", "group"] = "channel"
    name: str = ""
    other: str = ""
    """In a direct conversation, the other user."""
    public: bool = False
    archived: bool = False

    @property
    def direct(self) -> bool:
        return self.kind != "channel"

    @classmethod
    def of(cls, raw: Json) -> "Conversation":
        # The matches of a search need not have `is_im`.
        two = raw.get("is_im") or raw["id"].startswith("D")
        direct = two or raw.get("is_mpim")
        return cls(
            id=raw["id"],
            kind="dm" if two else "group" if direct else "channel",
            name=raw.get("name") or "",
            other=raw.get("user") or "",
            # What Slack does not call public is taken to be private.
            public=not direct and raw.get("is_private") is False,
            archived=bool(raw.get("is_archived") or raw.get("is_user_deleted")),
        )


class Directory:
    def __init__(self, host: Host, client: Client) -> None:
        self._host = host
        self.client = client

    @cached_property
    def me(self) -> Identity:
        return Identity.model_validate(whose(self.client))

    def name(self, user: str) -> str:
        return str(self._user(user)["name"])

    def is_app(self, user: str) -> bool:
        return user == "USLACKBOT" or bool(self._user(user)["app"])

    def _user(self, user: str) -> Any:
        def ask() -> Json:
            try:
                found = self.client.call("users.info", user=user)["user"]
            except SlackSaidNo as no:
                if no.error not in ("user_not_found", "user_not_visible"):
                    raise
                found = {}
            shown = (found.get("profile") or {}).get("display_name")
            name = tidy(shown or found.get("real_name") or found.get("name") or "")
            return {"name": name or user, "app": bool(found.get("is_bot"))}

        return self._kept(f"users/{user}", ask)

    def conversation(self, conversation: str, *, fresh: bool = False) -> Conversation:
        def ask() -> Json:
            raw = self.client.call("conversations.info", channel=conversation)["channel"]
            return Conversation.of(raw).model_dump()

        return Conversation.model_validate(self._kept(f"conversations/{conversation}", ask, fresh))

    def joined(self) -> list[Conversation]:
        types = "public_channel,private_channel,im,mpim"
        found = self.client.pages(
            "users.conversations", "channels", types=types, exclude_archived="true"
        )
        return [each for each in map(Conversation.of, found) if not each.archived]

    def _kept(self, key: str, ask: Callable[[], Any], fresh: bool = False) -> Any:
        kept: Any = self._host.document(key)
        now = self._host.now().timestamp()
        if fresh or not (kept and 0 <= now - kept["at"] < KEPT_FOR.total_seconds()):
            kept = {"at": now, "value": ask()}
            self._host.save_document(key, kept)
        return kept["value"]


def tidy(name: str) -> str:
    """People choose their own names, so one must not be able to imitate a message's heading."""
    kept = (each if each.isalnum() or each in ".-_'" else " " for each in name)
    return " ".join("".join(kept).split())[:MAX_NAME]

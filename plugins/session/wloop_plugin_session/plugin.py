"""What the plugin declares."""

from dataclasses import dataclass

from wloop import hookimpl
from wloop.api import Provider, Reading, Refused, Role
from wloop_plugin_session.facts import SessionFacts, WorkspaceFacts
from wloop_plugin_session.keys import session_key, workspace_key
from wloop_plugin_session.samples import SESSIONS, WORKSPACES


@dataclass(frozen=True)
class Unreadable:
    units: str

    def read(self, key: str) -> Reading:
        raise Refused(
            "unsupported",
            f"this version of wloop cannot read {self.units} as units; "
            "intents for them load and can be checked, but do not run",
        )


@hookimpl
def wloop_providers() -> list[Provider]:
    session = Provider(
        id="session",
        noun="session",
        parse_key=session_key,
        connect=lambda _: Unreadable("sessions"),
        samples=SESSIONS,
        facts=SessionFacts,
    )
    workspace = Provider(
        id="workspace",
        noun="workspace",
        parse_key=workspace_key,
        connect=lambda _: Unreadable("workspaces"),
        samples=WORKSPACES,
        facts=WorkspaceFacts,
    )
    return [session, workspace]


@hookimpl
def wloop_roles() -> list[Role]:
    return [Role(name="probe", doc="Tests that an agent can run a turn.", provider="any")]

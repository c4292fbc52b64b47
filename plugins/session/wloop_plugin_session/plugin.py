"""What the plugin declares."""

from collections.abc import Callable, Mapping
from pathlib import Path

from wloop import hookimpl
from wloop.api import Command, Provider, Role, Step
from wloop_plugin_session.facts import SessionFacts, WorkspaceFacts
from wloop_plugin_session.keys import session_key, workspace_key
from wloop_plugin_session.samples import SESSIONS, WORKSPACES
from wloop_plugin_session.sessions import Sessions
from wloop_plugin_session.settings import Settings
from wloop_plugin_session.steps import STEPS
from wloop_plugin_session.workspaces import Workspaces


@hookimpl
def wloop_api_version() -> int:
    return 1


@hookimpl
def wloop_providers() -> list[Provider]:
    session = Provider(
        id="session",
        noun="session",
        parse_key=session_key,
        connect=Sessions,
        samples=SESSIONS,
        facts=SessionFacts,
        endings=["session.state", "session.closed_by_manager"],
        sample_keys=["0B7C5F0E-3A52-4C1D-9E66-2F8A41D7B903"],
    )
    workspace = Provider(
        id="workspace",
        noun="workspace",
        parse_key=workspace_key,
        connect=Workspaces,
        samples=WORKSPACES,
        facts=WorkspaceFacts,
        endings=["workspace.removed"],
        sample_keys=["/srv/work/api-7", "/srv//my work/./api/"],
    )
    return [session, workspace]


@hookimpl
def wloop_roles() -> list[Role]:
    return [Role(name="probe", doc="Tests that an agent can run a turn.", provider="any")]


@hookimpl
def wloop_steps() -> list[Step]:
    return STEPS


@hookimpl
def wloop_profile() -> Path:
    return Path(__file__).parent / "profile"


@hookimpl
def wloop_config() -> type[Settings]:
    return Settings


@hookimpl
def wloop_commands() -> list[Command]:
    return [
        Command(name="open", summary="Take an agent's conversation into tmux.", load=_open),
        Command(name="session", summary="List and close sessions; list workspaces.", load=_session),
        Command(name="remove", summary="Delete a unit's workspaces.", load=_remove),
    ]


def _open() -> Callable[..., None]:
    from wloop_plugin_session.opening import open_session

    return open_session


def _session() -> Mapping[str, Callable[..., None]]:
    from wloop_plugin_session.closing import close
    from wloop_plugin_session.listing import list_sessions, list_workspaces

    return {"list": list_sessions, "close": close, "workspaces": list_workspaces}


def _remove() -> Callable[..., None]:
    from wloop_plugin_session.closing import remove

    return remove

"""The roles, workspaces and effects that belong to no provider, registered as a plugin's are."""

from wloop.api import Checkout, Effect, EffectContext, Refused, Role, TurnContext, Workspace
from wloop.hookspecs import hookimpl

EFFECTS = {
    "plan.cleared": "Notes that what was planned for the unit is overtaken by this turn.",
    "turn.guidance_handed": "Notes that the unit's queued guidance went to this turn.",
    "turn.round_sent": "Notes that a round was sent.",
}


@hookimpl
def wloop_api_version() -> int:
    return 1


@hookimpl
def wloop_roles() -> list[Role]:
    return [
        Role(name="headless", doc="Takes a headless request that names no intent.", provider="any")
    ]


@hookimpl
def wloop_workspaces() -> list[Workspace]:
    def given(_: TurnContext) -> Checkout | None:
        raise Refused(
            "no_workspace", "this intent runs in a workspace that it is given, and none was"
        )

    linked = "The workspace that the unit has, or else one where its provider or placement says."
    return [
        Workspace(name="linked_else_main", doc=linked, place=lambda _: None),
        Workspace(name="given", doc="The workspace that the request names.", place=given),
    ]


@hookimpl
def wloop_effects() -> list[Effect]:
    def noting(name: str) -> Effect:
        def note(effect: EffectContext) -> None:
            effect.host.save_document(f"{name}/{effect.unit}", effect.host.now().isoformat())

        return Effect(name=name, doc=EFFECTS[name], provider="any", on=["turn"], apply=note)

    return [noting(name) for name in EFFECTS]

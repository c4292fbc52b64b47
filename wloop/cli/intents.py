"""Makes a command of each intent."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Any, Literal

import typer
from typer.core import TyperCommand

from wloop.cli.output import new_app
from wloop.lang.text import one_line
from wloop.services.outlines import AGENT_HELP, INTAKE_FLAGS, JSON_HELP, usage

if TYPE_CHECKING:
    from wloop.profile.intent import Intent
    from wloop.profile.manifest import Input
    from wloop.services.declared import Declared

Options = dict[str, tuple[Any, Any]]
"""The type and typer's declaration of each parameter, by name."""


def is_command(intent: "Intent") -> bool:
    return intent.manifest.user_facing and not intent.is_builder


def offered(intent: "Intent", *surfaces: str) -> dict[str, "Input"]:
    """The inputs that a person sets on any of these surfaces."""
    return {
        name: each
        for name, each in intent.manifest.inputs.items()
        if each.source == "user" and any(surface in each.surfaces for surface in surfaces)
    }


def intent_command(declared: "Declared", intent: "Intent") -> Any:
    manifest = intent.manifest
    inputs = offered(intent, "cli")

    def command(target: str, guidance: list[str] | None, **flags: Any) -> None:
        from wloop.cli.running import run_intent

        values = {name: flags.pop(f"input_{name}") for name in inputs}
        run_intent(declared, intent, target, values, " ".join(guidance or ()), **flags)

    addressed = all(provider.samples[0].url for provider in intent.providers)
    line = usage(addressed, [(name, i.flag, i.type) for name, i in inputs.items() if not i.hidden])

    class WithUsage(TyperCommand):
        def collect_usage_pieces(self, ctx: Any) -> list[str]:
            return [line]

    parameters = _arguments(intent, line.split()[0].strip("<>")) | _flags(inputs)
    if manifest.intake:
        for flag, said in INTAKE_FLAGS.items():
            parameters[flag[2:].replace("-", "_")] = (bool, typer.Option(False, flag, help=said))
    taken = [each.flag for each in inputs.values()]
    parameters |= {name: it for name, it in _choices(intent).items() if f"--{name}" not in taken}
    parameters["as_json"] = (bool, typer.Option(False, "--json", help=JSON_HELP))
    return _build(
        command,
        parameters,
        name=intent.name,
        cls=WithUsage,
        help=one_line(f"{manifest.label}. {manifest.summary}"),
        short_help=one_line(manifest.help.summary or manifest.summary),
        epilog=_epilog(intent),
    )


def _choices(intent: "Intent") -> Options:
    """How the turn runs. An input with the same flag takes its place."""
    runners = tuple(dict.fromkeys(intent.manifest.runners))
    options: Options = {"agent": (str, typer.Option("", metavar="NAME", help=AGENT_HELP))}
    if len(runners) > 1:
        options["runner"] = (Literal[runners], typer.Option(runners[0], help="How it runs."))
    if intent.workspace_kind == "given":
        said = "Where to work: one of wloop's workspaces, or a repository to clone."
        options["workspace"] = (str, typer.Option("", metavar="WHICH", help=said))
    return options


class WithIntentFlags(TyperCommand):
    """A command that also takes the flags of the intent that its arguments name.

    Its function finds the profile, and the values of those flags, in `ctx.obj`.
    """

    def inputs(self, declared: "Declared", args: list[str]) -> Mapping[str, "Input"]:
        raise NotImplementedError

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from wloop.services.declared import Declared

        declared = Declared()
        inputs = self.inputs(declared, args)
        self.params = [*self.params, *_build(lambda: None, _flags(inputs), name="flags").params]
        rest = super().parse_args(ctx, args)
        ctx.obj = declared, {name: ctx.params.pop(f"input_{name}") for name in inputs}
        return rest


def _build(function: Callable[..., None], parameters: Options, **settings: Any) -> Any:
    function.__annotations__ = {name: hint for name, (hint, _) in parameters.items()}
    function.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(name, Parameter.KEYWORD_ONLY, annotation=hint, default=default)
            for name, (hint, default) in parameters.items()
        ]
    )
    single = new_app()
    single.command(**settings)(function)
    return typer.main.get_command(single)


def _epilog(intent: "Intent") -> str:
    shown, notes = intent.manifest.help, []
    if examples := [f"  wloop {intent.name} {one_line(each)}" for each in shown.examples]:
        notes.append("\n".join(["Examples:", *examples]))
    if shown.docs:
        notes.append(f"Documentation: {one_line(shown.docs)}")
    # A paragraph that opens with a backspace is not wrapped again.
    return "\n\n".join(f"\b\n{note}" for note in notes)


def _arguments(intent: "Intent", placeholder: str) -> Options:
    manifest = intent.manifest
    nouns = " or ".join(dict.fromkeys(provider.noun for provider in intent.providers))
    target = one_line(manifest.help.target or f"The {nouns}.")
    guidance = one_line(manifest.guidance.help or "Anything else that the agent should know.")
    guidance = f"{guidance.removesuffix('.')}. Put -- first if it holds a flag."
    return {
        "target": (str, typer.Argument(..., help=target, metavar=placeholder)),
        "guidance": (list[str] | None, typer.Argument(None, help=guidance, metavar="guidance")),
    }


def _flags(inputs: Mapping[str, "Input"]) -> Options:
    return {
        f"input_{name}": (
            type(each.zero),
            typer.Option(
                each.zero,
                each.flag,
                help=one_line(each.help),
                metavar=None if each.type == "bool" else f"<{name}>",
                hidden=each.hidden,
                show_default=False,
            ),
        )
        for name, each in inputs.items()
    }

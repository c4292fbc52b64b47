"""Makes a command of each intent."""

from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Any

import typer

from wloop.cli.output import new_app
from wloop.lang.text import one_line

if TYPE_CHECKING:
    from wloop.profile.intent import Intent
    from wloop.services.declared import Declared


def intent_command(declared: "Declared", intent: "Intent") -> Any:
    manifest = intent.manifest
    inputs = {name: each for name, each in manifest.inputs.items() if each.source == "user"}

    def command(
        target: str, guidance: list[str] | None, as_json: bool, agent: str = "", **flags: Any
    ) -> None:
        from wloop.cli.running import run_intent

        values = {name: flags[f"input_{name}"] for name in inputs}
        text = " ".join(guidance or ())
        run_intent(
            declared, intent, target, inputs=values, guidance=text, agent=agent, as_json=as_json
        )

    target_help = one_line(manifest.help.target or f"The {intent.provider.noun}.")
    parameters: dict[str, tuple[Any, Any]] = {
        "target": (str, typer.Argument(..., help=target_help, metavar="TARGET")),
        "guidance": (
            list[str] | None,
            typer.Argument(
                None,
                help=one_line(f"{manifest.guidance.help} Put -- first if it holds a flag."),
                metavar="GUIDANCE",
            ),
        ),
    }
    for name, each in inputs.items():
        option = typer.Option(each.zero, each.flag, help=one_line(each.help), show_default=False)
        parameters[f"input_{name}"] = (type(each.zero), option)
    if all(each.flag != "--agent" for each in inputs.values()):
        parameters["agent"] = (
            str,
            typer.Option("", "--agent", metavar="NAME", help="An agent of config.toml."),
        )
    parameters["as_json"] = (
        bool,
        typer.Option(False, "--json", help="Print the turn and its drafts as JSON."),
    )
    command.__annotations__ = {name: hint for name, (hint, _) in parameters.items()}
    command.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(name, Parameter.KEYWORD_ONLY, annotation=hint, default=default)
            for name, (hint, default) in parameters.items()
        ]
    )
    examples = "".join(
        f"\n  wloop {intent.name} {one_line(each)}" for each in manifest.help.examples
    )
    single = new_app()
    single.command(
        intent.name,
        help=one_line(f"{manifest.label}. {manifest.summary}"),
        short_help=one_line(manifest.help.summary or manifest.summary),
        epilog=examples and f"\b\nExamples:{examples}",
    )(command)
    return typer.main.get_command(single)

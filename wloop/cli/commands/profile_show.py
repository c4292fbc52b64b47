"""`wloop profile show`: each intent as it stands for a sample unit of one repository."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wloop.cli.output import AsJson, say, say_json
from wloop.lang.text import visible

if TYPE_CHECKING:
    from wloop.profile.intent import Intent
    from wloop.services.declared import Declared

GUIDE_PARTS = {"sources": "reads", "skipped": "skips", "dropped": "drops"}


def show(
    repo: Annotated[
        str, typer.Argument(metavar="REPO", help="OWNER/NAME, a URL in it, or a local clone.")
    ],
    name: Annotated[
        str, typer.Option("--intent", metavar="NAME", help="Only this intent.", show_default=False)
    ] = "",
    rendered: Annotated[bool, typer.Option("--show", help="Print the instructions too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the files and judgment that intents read for a sample unit, with no network."""
    from wloop.services.checkup import standings
    from wloop.services.declared import Declared
    from wloop.services.repo_names import repo_name

    repo, declared = repo_name(repo), Declared()
    if name:
        intents = [declared.turn_intent(name)]
    else:
        intents = [each for each in declared.profile.intents.values() if not each.is_builder]
    warn_of_problems(declared, [name] if name else declared.profile.problems)
    states = standings(declared)
    rows = [_describe(each, states[each.name], repo, rendered) for each in intents]
    if as_json:
        say_json(rows)
        return
    for index, row in enumerate(rows):
        if index:
            say()
        say((row["id"], "bold"), f" ({row['state']}): {row['summary']}")
        for path in row["files"]:
            say(("  file   ", "dim"), path)
        say_guide(row, err=False)
        if rendered:
            print(f"\n{visible(row['instructions'])}", end="")


def _describe(intent: "Intent", state: str, repo: str, rendered: bool) -> dict[str, Any]:
    sample = intent.sample(repo=repo)
    return {
        "id": intent.name,
        "state": state,
        "summary": intent.manifest.summary,
        "files": [str(path) for _, path in sorted(intent.files.items())],
        **guide_json(intent.guide(sample)),
        **({"instructions": intent.render(sample)} if rendered else {}),
    }


def guide_json(guide: Mapping[str, Any]) -> dict[str, list[str]]:
    return {part: list(guide[part.title()]) for part in GUIDE_PARTS}


def say_guide(guide: Mapping[str, Any], *, err: bool) -> None:
    for part, verb in GUIDE_PARTS.items():
        for block in guide[part]:
            say((f"  {verb}  ", "dim"), block, err=err)


def warn_of_problems(declared: "Declared", names: Iterable[str]) -> None:
    """What is shown may be the bundled text, where the person expects their own."""
    for problem in sorted({p for name in names for p in declared.profile.problems.get(name, ())}):
        say((str(problem), "yellow"), err=True)

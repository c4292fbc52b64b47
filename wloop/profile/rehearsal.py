"""Tries an intent's instructions on made-up turns, so that no real one meets a mistake."""

from collections.abc import Iterator, Mapping, Sequence

from wloop.lang.problems import LoadError, Problem
from wloop.lang.suggest import did_you_mean
from wloop.profile import samples
from wloop.profile.intent import Intent

# Their keys differ from turn to turn.
OPEN_ENDED = ("Delegates", "Extra", "Guides")


def rehearse(intent: Intent) -> list[Problem]:
    source, templates = intent.instructions, intent.templates
    defines = {also.define: n for n, also in enumerate(intent.manifest.also_profile) if also.define}
    problems = [
        intent.file.problem(["also_profile", index, "define"], f"nothing defines {name}")
        for name, index in defines.items()
        if not templates.has(name) and f'"{name}"' not in source.text
    ]
    if source.file and not source.text.strip():
        return [*problems, Problem.of_file(source.file, "is empty")]
    turns = [
        intent.data(situation)
        for provider in intent.providers
        for situation in samples.situations(intent.manifest, provider)
    ]
    tried = [] if problems else list(defines)

    def work() -> None:
        templates.check(source, kind="instructions")
        for data in turns:
            for define in ["", *(tried if data["Guides"] else ())]:
                templates.render(source, data, define=define)

    try:
        templates.trial(source, "instructions", (turns, tried), work)
    except LoadError as error:
        return problems + error.problems
    return [*problems, *_unreached(intent, turns)]


def _unreached(intent: Intent, turns: Sequence[Mapping[str, object]]) -> Iterator[Problem]:
    """Unknown fields in the branches that no made-up turn takes."""
    source = intent.instructions
    # Jinja can ask whether a name exists, and may then rightly go without it.
    if source.dialect == "jinja" and ("defined" in source.text or "default" in source.text):
        return
    for path in sorted(intent.templates.fields(source)):
        tables = list(turns)
        for name in path.split("."):
            if tables and not any(name in table for table in tables):
                before = source.text[: max(0, source.text.find(name))]
                line, column = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1
                message = f"unknown field {name}{did_you_mean(name, tables[0])}"
                yield Problem(source.file, line, column, "", message)
            inner = [table.get(name) for table in tables if name not in OPEN_ENDED]
            tables = [value for value in inner if isinstance(value, Mapping)]

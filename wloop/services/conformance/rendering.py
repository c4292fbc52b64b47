"""A plugin's intents and workflows load, and intents render on its units."""

from collections.abc import Mapping
from pathlib import Path

from wloop.api import Provider, Reading
from wloop.lang.problems import LoadError
from wloop.profile import samples
from wloop.profile.files import Layer, files_under, misplaced
from wloop.registry import Plugin
from wloop.services.conformance.findings import Fault, Untried
from wloop.services.declared import Declared

MANIFEST = """
label = "Check {number}"
summary = "Reads all that any intent can."
templates = "jinja"
provider = "{provider}"
workspace = "linked_else_main"
session = {{ strategy = "new", title = "check" }}
headline.new = [{{ line = "Look at {{{{ unit.ref }}}}" }}]
record.states = ["done", "failed"]
"""
INSTRUCTIONS = """
# {{ Headline }}
{{ Wording.Ref }} {{ Wording.Short }} {{ Payload.Arg }} {{ Facts }}
{% include "unit" %}
{% include "history" %}
{% include "record" %}
"""


def write_stock_intents(declared: Declared, providers: list[Provider]) -> dict[str, str]:
    """Give each provider an intent as a person would write one. The result has their names."""
    names = {it.id: f"plugin-check-{number}" for number, it in enumerate(providers)}
    for number, provider in enumerate(providers):
        folder = declared.home.profile / "intents" / names[provider.id]
        folder.mkdir(parents=True)
        root = f"{{{{ {provider.template_root} }}}}\n" if provider.template_root else ""
        (folder / "intent.toml").write_text(MANIFEST.format(number=number, provider=provider.id))
        (folder / "instructions.md.j2").write_text(INSTRUCTIONS + root)
    return names


def check_profile(declared: Declared, plugin: Plugin) -> str:
    if plugin.profile is None:
        raise Untried("it bundles no intents or workflows", "")
    layer = Layer(Path(plugin.profile), False)
    intents, workflows = (files_under(kind, [layer]) for kind in ("intents", "workflows"))
    problems = [problem for _, problem in misplaced(layer, intents)]
    for name, found in declared.profile.problems.items():
        if name in intents or (layer.path / name.removeprefix("bundled ")).is_file():
            problems += found
    for name in workflows:
        problems += declared.workflows.problems.get(name, ())
    if problems:
        raise Fault(sorted(set(problems)), f"mend these files in {layer.path}")
    if not any(layer.path.iterdir()):
        raise Fault(f"{layer.path} is empty", "have the package include the profile's files")
    return f"all of it loads (intents: {len(intents)}, workflows: {len(workflows)})"


def check_rendering(
    declared: Declared, provider: Provider, stock: str, live: Mapping[str, Reading]
) -> str:
    # Loading has rendered each intent on each sample.
    if problems := declared.profile.problems.get(stock):
        raise Fault(
            dict.fromkeys(f"a stock intent does not render: {it.message}" for it in problems),
            "give each of Provider.samples whole facts, and plain JSON as its data",
        )
    intents = [
        intent
        for intent in declared.profile.intents.values()
        if intent.only_provider and intent.only_provider.id == provider.id
        if not intent.is_builder
    ]
    for intent in intents:
        for source, reading in live.items():
            try:
                intent.render(samples.plain(intent.manifest, provider, reading))
            except LoadError as error:
                raise Fault(
                    [f"on {source}: {problem}" for problem in error.problems],
                    "give real readings the same `data` and facts as the samples",
                ) from None
    counts = f"intents: {len(intents)}, samples: {len(provider.samples)}, readings: {len(live)}"
    return f"each intent renders on each unit ({counts})"

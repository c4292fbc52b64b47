"""All that programs and files may rely on, a line for each thing.

`python -m tests.released.surface` adds what is new to surface.txt. It removes no line.
"""

import inspect
import os
import re
import tempfile
from functools import cached_property
from importlib import import_module
from pathlib import Path

import typer
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel

from wloop.cli.app import root
from wloop.cli.intents import intent_command, is_command
from wloop.cli.plugin_commands import plugin_command
from wloop.profile.schema import KINDS, json_schema
from wloop.server import web
from wloop.server.api import app
from wloop.server.api.guard import Guard
from wloop.server.engines import Engines
from wloop.services.declared import Declared
from wloop.services.own.server import TOOLS
from wloop.watches.arguments import TOOLS as WATCH_TOOLS

FILE = Path(__file__).with_name("surface.txt")
MODULES = """wloop wloop.api wloop.hookspecs wloop.testing
    wloop_plugin_github.standin wloop_plugin_slack.standin"""


def surface():
    declared = Declared()
    lines = [*python(), *commands(declared), *routes(), *tools(declared), *keys(declared)]
    return set(lines)


def python():
    for module in map(import_module, MODULES.split()):
        hooks = [name for name in vars(module) if name.startswith("wloop_")]
        for name in getattr(module, "__all__", hooks):
            yield from _object(f"python {module.__name__}.{name}", getattr(module, name))


def _object(name, it):
    yield name
    if inspect.isfunction(it):
        yield from _parameters(name, it)
    elif inspect.isclass(it) and it.__module__.startswith("wloop"):
        if issubclass(it, BaseModel) or inspect.isfunction(it.__init__):
            yield from _parameters(name, it)
        for base in (each for each in it.__mro__ if each.__module__.startswith("wloop")):
            for member in [*vars(base), *inspect.get_annotations(base)]:
                if not member.startswith(("_", "model_")):
                    found = inspect.getattr_static(it, member, None)
                    plain = not isinstance(found, property | cached_property | type)
                    yield from _object(
                        f"{name}.{member}", getattr(it, member, None) if plain else 0
                    )


def _parameters(name, function):
    """A line each, so that one more is an addition, but one that moves or is needed is not."""
    every = inspect.signature(function).parameters.values()
    every = [it for it in every if it.name != "self"]
    needed = []
    for place, it in enumerate(every):
        star = {it.VAR_POSITIONAL: "*", it.VAR_KEYWORD: "**"}.get(it.kind, "")
        plain = isinstance(it.default, str | int | float | tuple | None)
        default = "" if it.default is it.empty else f"={it.default!r}" if plain else "=..."
        needed += [it.name] * (not star and not default)
        at = "" if star or it.kind == it.KEYWORD_ONLY else f"{place}: "
        if not star or it.name not in ("args", "kwargs"):
            yield f"{name}({at}{star}{it.name}{default})"
    if needed:
        yield f"{name} needs {', '.join(needed)}"


def commands(declared):
    yield from _command("command wloop", typer.main.get_command(root))
    for name, it in declared.registry.commands.items():
        yield from _command(f"command wloop {name}", plugin_command(it))
    for name, it in declared.profile.intents.items():
        if is_command(it):
            yield from _command(f"command wloop {name}", intent_command(declared, it))


def _command(name, command):
    yield name
    arguments = [it for it in command.params if it.param_type_name == "argument"]
    for place, it in enumerate(arguments):
        yield f"{name} argument {place}{' needed' * it.required}"
    for it in command.params:
        if it not in arguments and not it.hidden:
            for flag in (*it.opts, *it.secondary_opts):
                yield f"{name} {flag}{' VALUE' * (not it.is_flag)}{' needed' * it.required}"
    for inner, it in getattr(command, "commands", {}).items():
        if not it.hidden:
            yield from _command(f"{name} {inner}", it)


def routes():
    built = app.build(Engines())
    outer = web.application(Engines(), None, None, None, None)
    for route in [*iter_route_contexts(built.routes), *outer.routes]:
        if not route.path.startswith("/{prefix") and not isinstance(route.endpoint, Guard):
            path = re.sub(r"\{.*?\}", "{}", route.path)
            yield from (f"route {it} {path}" for it in route.methods or () if it != "HEAD")
    described = built.openapi()
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            name = f"route {method.upper()} {re.sub(r'[{].*?[}]', '{}', path)}"
            asked = (it for it in operation.get("parameters", ()) if it["in"] != "path")
            yield from (f"{name} ?{it['name']}{' needed' * it['required']}" for it in asked)
    for name, shape in described["components"]["schemas"].items():
        yield from (f"json {name}.{key}" for key in shape.get("properties", ()))


def tools(declared):
    registry = declared.registry
    models = {name: model for name, (_, model) in (TOOLS | dict(WATCH_TOOLS)).items()}
    models |= {name: it.arguments for name, it in registry.tools.items()}
    for provider in registry.providers.values():
        models |= {
            f"draft_propose {provider.id} {it.name}": it.payload for it in provider.deliveries
        }
    yield from (f"tool {name}" for name in (*models, *registry.programs))
    for name, model in models.items():
        yield from _keys(f"tool {name} ", model.model_json_schema())


def keys(declared):
    for kind in KINDS:
        yield from _keys(f"key {kind} ", json_schema(kind, declared.registry))


def _keys(prefix, node, known=None, inside=()):
    known = node.get("$defs", {}) if known is None else known
    if (name := node.get("$ref", "").rpartition("/")[2]) and name not in inside:
        yield from _keys(prefix, known[name], known, (*inside, name))
    for key, child in node.get("properties", {}).items():
        yield prefix + key
        if isinstance(child, dict):
            yield from _keys(f"{prefix}{key}.", child, known, inside)
    same = [it for word in ("anyOf", "oneOf", "allOf") for it in node.get(word, ())]
    named = [node.get("additionalProperties"), *node.get("patternProperties", {}).values()]
    for joint, children in [("", [*same, node.get("then"), node.get("items")]), ("*.", named)]:
        for child in children:
            if isinstance(child, dict):
                yield from _keys(prefix + joint, child, known, inside)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"WLOOP_HOME": home, "WLOOP_PROFILE": ""}
        pinned = set(FILE.read_text().splitlines()) if FILE.exists() else set()
        FILE.write_text("".join(f"{line}\n" for line in sorted(pinned | surface())))

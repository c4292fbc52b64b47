"""What is installed, in the form that the cache of commands keeps. This is the slow part."""

from typing import Any

import typer
from typer.core import TyperGroup, TyperOption

from wloop.cli.app import root as root_app
from wloop.cli.plugin_commands import plugin_command
from wloop.lang.text import one_line
from wloop.profile.files import layers_of
from wloop.profile.home import Home
from wloop.services.declared import Declared
from wloop.services.outlines import Outline


def survey(home: Home) -> tuple[dict[str, Any], bool]:
    """What was found, and whether to keep it: a plugin that failed may load the next time."""
    declared = Declared(home)
    registry = declared.registry
    root = _outline(typer.main.get_command(root_app))
    for name, command in registry.commands.items():
        outline = _outline(plugin_command(command))
        root["commands"].setdefault(name, outline)
        if name == "open":
            root["commands"][name]["flags"] |= outline["flags"]
    found = {
        "root": root,
        "layers": [str(each.path) for each in layers_of(home.profile, registry) if not each.yours],
        "plugins": list(registry.plugins),
        "addressed": [name for name, each in registry.providers.items() if each.samples[0].url],
        "note": one_line(declared.missing_provider),
    }
    return found, not registry.dropped


def _outline(command: Any) -> Outline:
    options = [p for p in command.params if isinstance(p, TyperOption) and not p.hidden]
    inner = command.commands if isinstance(command, TyperGroup) else {}
    return Outline(
        summary=one_line(command.get_short_help_str(limit=200)),
        group="commands",
        usage="",
        flags={
            flag: one_line(option.help or "")
            for option in options
            for flag in (*option.opts, *option.secondary_opts)
        },
        commands={name: _outline(each) for name, each in inner.items() if not each.hidden},
    )

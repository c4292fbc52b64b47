"""Who has written to a listener, and what becomes of their messages."""

import json
from collections.abc import Mapping, Sequence

from wloop.automations.senders import Sender, rule_for
from wloop.cli.output import say, say_table, tell, when
from wloop.lang.text import clip
from wloop.profile.automations.automation import Automation

OTHERS = {"ignore": "ignored", "hold": "held", "allow": "allowed"}


def show_senders(senders: Sequence[Sender], automations: Mapping[str, Automation]) -> None:
    if not senders:
        tell("Nobody has written to a listener yet.")
        return
    rows, strangers = [], dict[str, list[Sender]]()
    for it in senders:
        reached = [automations[name] for name in it.automations if name in automations]
        fates = ", ".join(f"{each.name}: {_fate(each, it)}" for each in reached)
        about = [clip(it.name, 30), clip(", ".join(it.groups), 30), it.count, when(it.last_seen)]
        rows.append([it.provider, it.id, *about, fates])
        for each in (each for each in reached if not rule_for(each, it.id, it.groups)):
            strangers.setdefault(each.name, []).append(it)
    say_table(["PROVIDER", "ID", "NAME", "GROUPS", "MESSAGES", "LAST SEEN", "TREATED AS"], rows)
    for name, found in strangers.items():
        say()
        say((f"# To let one in, add their rule to automations/{name}.toml", "dim"))
        for it in found:
            say("[[senders.rule]]", (f"  # {clip(it.name, 60)}" if it.name else "", "dim"))
            say(f"ids = [{json.dumps(it.id, ensure_ascii=False)}]")
            # A rule without one would give them every tool.
            if persona := automations[name].persona:
                say(f'persona = "{persona}"')


def _fate(automation: Automation, it: Sender) -> str:
    if rule := rule_for(automation, it.id, it.groups):
        answered = (rule.persona or "no persona") + " (held)" * rule.require_approval
        return "ignored" if rule.ignore else answered
    return f"stranger ({OTHERS[automation.senders.others]})"

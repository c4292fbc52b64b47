"""Names that an intent may not take."""

import re

_COMMANDS = """
    automation config demo doctor event hook init install instructions intake intent land log
    loop mute open outbox pause plan plugin profile remove resume serve session slack stats
    status store sync take-over task track tui turn uninstall unmute untrack version watch why
    worker workflow
"""
COMMANDS = frozenset(_COMMANDS.split())
DIMENSIONS = "organization repo user team association label base stage reviewer kind size risk"
WORDS = "try eval settings intents tags"
FLAGS = frozenset(
    {"--help", "--json", "--manager", "--no-brief", "--no-wait", "--parent", "--turn"}
)
UNKEYED = """track untrack remove remove_force brief_refresh intake_without intake_cancel plan_apply
    plan_dismiss plan_guide draft.edit draft.retry run.open run.enter run.transcript"""
BUILT_IN_ACTIONS = {
    "open": "O",
    "take_over": "A",
    "skip": "S",
    "pause": "H",
    "resume": "H",
    "run_now": "R",
    "mute": "M",
    "unmute": "M",
    "answer": "W",
    "continue": "C",
    "dismiss": "X",
    "guide": "G",
    "trust_run": "T",
    "unblock": "D",
    **dict.fromkeys(UNKEYED.split(), ""),
}


def fault_in_name(name: str) -> str:
    """Why an intent cannot have this name, or nothing."""
    if not re.fullmatch(r"[a-z][a-z0-9-]{1,23}", name):
        return f"the name {name} must be a lower-case letter, then 1 to 23 letters, digits or -"
    for names, what in [
        (COMMANDS, "a command"),
        (BUILT_IN_ACTIONS, "a built-in action"),
        (DIMENSIONS.split(), "a profile dimension"),
        (WORDS.split(), "a reserved word"),
    ]:
        if name in names:
            return f"the name {name} is {what}"
    return ""

"""Names that an intent may not take."""

import re

COMMANDS = frozenset(
    [
        "automation",
        "config",
        "demo",
        "doctor",
        "event",
        "hook",
        "init",
        "install",
        "instructions",
        "intake",
        "intent",
        "land",
        "log",
        "loop",
        "mute",
        "open",
        "outbox",
        "pause",
        "plan",
        "plugin",
        "profile",
        "remove",
        "resume",
        "serve",
        "session",
        "slack",
        "stats",
        "status",
        "store",
        "sync",
        "take-over",
        "task",
        "track",
        "tui",
        "turn",
        "uninstall",
        "unmute",
        "untrack",
        "version",
        "watch",
        "why",
        "worker",
        "workflow",
    ]
)
ACTIONS = frozenset(["answer", "continue", "dismiss", "guide", "skip", "unblock"])
DIMENSIONS = frozenset(
    [
        "organization",
        "repo",
        "user",
        "team",
        "association",
        "label",
        "base",
        "stage",
        "reviewer",
        "kind",
        "size",
        "risk",
    ]
)
WORDS = frozenset(["try", "eval", "settings", "intents", "tags"])
FLAGS = frozenset(
    ["--help", "--json", "--manager", "--no-brief", "--no-wait", "--parent", "--turn"]
)


def fault_in_name(name: str) -> str:
    """Why an intent cannot have this name, or nothing."""
    if not re.fullmatch(r"[a-z][a-z0-9-]{1,23}", name):
        return f"the name {name} must be a lower-case letter, then 1 to 23 letters, digits or -"
    for names, what in [
        (COMMANDS, "a command"),
        (ACTIONS, "a built-in action"),
        (DIMENSIONS, "a profile dimension"),
        (WORDS, "a reserved word"),
    ]:
        if name in names:
            return f"the name {name} is {what}"
    return ""

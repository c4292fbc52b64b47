"""Answers the shell scripts that `--install-completion` writes, from the cache of commands.

typer's own answer would load every plugin and intent at each press of Tab.
"""

import os
import shlex

from wloop.cli.help.menu import load_menu
from wloop.cli.help.overview import HELP


def complete(shell: str) -> int:
    """Print the candidates as this shell's script expects them, and return the exit status."""
    if shell == "bash":
        at = int(os.environ.get("COMP_CWORD", "1"))
        words = [*_split(os.environ.get("COMP_WORDS", "")), ""][: at + 1]
    else:
        line = os.environ.get("_TYPER_COMPLETE_ARGS", "")
        words = _split(line) + [""] * line.endswith(" ")
    found = _candidates(words[1:-1], words[-1]) if len(words) > 1 else {}
    if shell == "zsh":
        entries = shlex.join(f"{word}:{said}" for word, said in found.items())
        print(f"local -a found; found=({entries}); _describe wloop found" if found else "_files")
    elif os.environ.get("_TYPER_COMPLETE_FISH_ACTION") == "is-args":
        return int(not found)
    else:
        for word, said in found.items():
            print(word if shell == "bash" else f"{word}\t{said}")
    return 0


def _split(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    # A target such as acme/api#7 holds no comment.
    lexer.commenters = ""
    words: list[str] = []
    try:
        words.extend(lexer)
    except ValueError:
        words.append(lexer.token)
    return words


def _candidates(before: list[str], start: str) -> dict[str, str]:
    if "--" in before:
        return {}
    command = load_menu().root
    for word in before:
        if command["commands"] and not word.startswith("-"):
            if word not in command["commands"]:
                return {}
            command = command["commands"][word]
    if start.startswith("-"):
        offered = command["flags"] | {"--help": HELP}
    else:
        offered = {name: each["summary"] for name, each in command["commands"].items()}
    return {
        w: said for w, said in sorted(offered.items()) if w.startswith(start) and w not in before
    }

"""How fast the main help is beside importing typer, and how `profile check` grows.

Run it with the Python that wloop is installed in. It exits 1 if a target is missed.
"""

import os
import resource
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

HELP_ROUNDS = 9
CHECK_ROUNDS = 3
SIZES = (50, 150, 500)
TARGETS = {"warm": 3, "after an edit": 6}
MOST_GROWTH = 1.5
"""What an intent may add between the larger sizes, as a multiple of what it adds below them."""

# Each intent's texts and predicates are its own, so no cache of parsed ones flatters the result.
MANIFEST = """\
label = "Ask @"
summary = "Ask the author question @"
workspace = "review"
session = { strategy = "new", title = "ask" }

[inputs.topic]
type = "text"
flag = "--topic"
help = "what to ask about"

[action]
when = 'row.open && !pr.mine && pr.author != "bot@"'
note = "Ask {{.pr.author}} question @"

[headline]
resumed = "round @ on {{.pr.slug}}"

[[headline.new]]
line = 'Ask the author of {{.pr.slug}} question @, {{template "started_by" .}}.'

[record]
states = ["done", "asked", "failed"]
"""
INSTRUCTIONS = """\
# {{.Headline}}
Read {{.PR.URL}} and write question @.
{{- with .Inputs.topic}} About: {{.}}{{end}}
{{if .Resume}}{{template "resume" .}}{{end}}
{{template "history" .}}
{{template "record" .}}
"""


def make_home(root: Path, size: int) -> Path:
    home = root / f"home-{size}"
    for number in range(size):
        folder = home / "profile" / "intents" / f"ask-{number}"
        folder.mkdir(parents=True)
        (folder / "intent.toml").write_text(MANIFEST.replace("@", str(number)))
        (folder / "instructions.md.tmpl").write_text(INSTRUCTIONS.replace("@", str(number)))
    return home


def cpu_ms(home: Path, *args: str, prints: str = "") -> float:
    """The CPU time of one Python process, with bytecode cached as it is after an install."""
    env = {
        "HOME": str(home),
        "PATH": os.defpath,
        "PYTHONPYCACHEPREFIX": str(home.parent / "bytecode"),
        "WLOOP_HOME": str(home),
    }
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [sys.executable, *args], env=env, cwd=home, capture_output=True, text=True, check=False
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode or prints not in done.stdout:
        sys.exit(f"{' '.join(args)} failed:\n{done.stdout[-2000:]}{done.stderr}")
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def measure_help(home: Path) -> bool:
    manifest = home / "profile/intents/ask-0/intent.toml"
    original = manifest.read_text()
    main_help = ("-m", "wloop", "--help")
    rounds = []
    for number in range(HELP_ROUNDS):
        times = {"import typer": cpu_ms(home, "-c", "import typer")}
        summary = f"Edit {number} of"
        manifest.write_text(original.replace('summary = "Ask', f'summary = "{summary}'))
        times["after an edit"] = cpu_ms(home, *main_help, prints=summary)
        times["warm"] = cpu_ms(home, *main_help, prints=summary)
        (home / "state/commands.json").unlink()
        times["with no cache"] = cpu_ms(home, *main_help, prints=summary)
        rounds.append(times)
    best = {name: min(times[name] for times in rounds) for name in rounds[0]}
    base = best["import typer"]
    print(f"wloop --help with {SIZES[0]} intents (CPU, best of {HELP_ROUNDS})")
    for name, spent in sorted(best.items(), key=lambda pair: pair[1]):
        target = f", target {TARGETS[name]}" if name in TARGETS else ""
        print(f"  {name:14}{spent:7.0f} ms  {spent / base:5.2f} times{target}")
    return all(best[name] <= most * base for name, most in TARGETS.items())


def measure_check(homes: dict[int, Path]) -> bool:
    rounds = [
        {
            size: cpu_ms(home, "-m", "wloop", "profile", "check", prints=f"ask-{size - 1}")
            for size, home in homes.items()
        }
        for _ in range(CHECK_ROUNDS)
    ]
    best = {size: min(times[size] for times in rounds) for size in SIZES}
    added = {
        size: (best[size] - best[smaller]) / (size - smaller) for smaller, size in pairwise(SIZES)
    }
    print(f"wloop profile check (CPU, best of {CHECK_ROUNDS})")
    for size in SIZES:
        each = f"  {added[size]:5.1f} ms for each added intent" if size in added else ""
        print(f"  {size:3} intents   {best[size]:7.0f} ms{each}")
    return added[SIZES[2]] <= MOST_GROWTH * added[SIZES[1]]


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        homes = {size: make_home(Path(root), size) for size in SIZES}
        met = [measure_help(homes[SIZES[0]]), measure_check(homes)]
    sys.exit(None if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()

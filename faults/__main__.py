"""python -m faults --seed N --faults N --database sqlite|postgres"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from faults import campaign
from faults.checker import check
from faults.ledger import Ledger
from tests.support.postgres import programs


def main():
    parser = argparse.ArgumentParser(prog="python -m faults")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=20, help="how many have to hit")
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--unguarded", action="store_true", help="patch the once-only guard out")
    parser.add_argument("--brisk", action="store_true", help="shorter waits, and one worker")
    parser.add_argument("--keep", action="store_true", help="keep the logs of a run that passes")
    options = parser.parse_args()
    directory, began = Path(tempfile.mkdtemp(prefix="faults-")), time.monotonic()
    print(f"The ledger and the logs are in {directory}", flush=True)
    print(f"Commit {_commit()}, {options.database}, seed {options.seed}", flush=True)
    ledger = Ledger(directory / "ledger.jsonl")
    team = campaign.run(options, directory, ledger)
    (directory / "answers.txt").write_text("\n".join(team.answers))
    _show_faults(ledger)
    cpu = sum(sum(resource.getrusage(who)[:2]) for who in (0, resource.RUSAGE_CHILDREN))
    print(f"\n{time.monotonic() - began:.0f} s, and {cpu:.0f} s of CPU")
    loads = ", ".join(f"{it:.1f}" for it in os.getloadavg())
    print(f"{len(os.sched_getaffinity(0))} cores, at a load of {loads} over 1, 5 and 15 minutes")
    if team.postgres:
        print(_output(programs() / "postgres", "--version"))
    print(f"{sum(it.exits for it in team.machines):6}  processes that exited by themselves")
    print(f"{team.complaints(['Traceback (most']):6}  tracebacks")
    print(verdict := check(ledger.entries))
    if verdict.passed and not options.keep:
        shutil.rmtree(directory)
    return not verdict.passed


def _commit():
    return _output("git", "-C", Path(__file__).parent, "describe", "--always", "--dirty") or "none"


def _output(*argv):
    return subprocess.run(argv, capture_output=True, text=True).stdout.strip()


def _show_faults(ledger):
    for kind, count in sorted(Counter(it["kind"] for it in ledger.of("fault")).items()):
        moments = Counter(it["moment"] for it in ledger.of("fault") if it["kind"] == kind)
        print(f"{count:6}  {kind} ({', '.join(f'{at}: {n}' for at, n in sorted(moments.items()))})")
    print(f"{len(ledger.of('miss')):6}  more that hit nothing, and are not counted")


if __name__ == "__main__":
    sys.exit(main())

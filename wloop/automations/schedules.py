"""The one fire that stands for all the times of a schedule that have passed."""

import json
from datetime import datetime, timedelta
from itertools import islice, takewhile

from wloop.automations.intake import SCHEDULE, Occurrence
from wloop.jobs.cron import times
from wloop.profile.automations.automation import Schedule

LATE = timedelta(minutes=2)
MAX_COUNTED = 1_000


def occurrence(schedule: Schedule, due: datetime, now: datetime) -> Occurrence:
    passed = takewhile(lambda each: each <= now, times(schedule, due))
    missed = 1 + sum(1 for _ in islice(passed, MAX_COUNTED - 1))
    told = {
        "late": True,
        "scheduled_for": due.isoformat(),
        "fired_at": now.isoformat(timespec="seconds"),
        "missed": missed,
    }
    payload = json.dumps(told) if missed > 1 or now - due > LATE else ""
    return Occurrence(source=SCHEDULE, key=f"{SCHEDULE} {due.isoformat()}", payload=payload)

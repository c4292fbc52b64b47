"""The times at which a schedule is due, be it a workflow's or an automation's."""

from collections.abc import Iterator
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim
from dateutil.tz import tzlocal

from wloop.profile.automations.automation import Schedule


def times(schedule: Schedule, after: datetime) -> Iterator[datetime]:
    """In the schedule's zone. A time that the clocks skip or repeat comes once."""
    zone = ZoneInfo(schedule.tz) if schedule.tz else tzlocal()
    last, sim = after.astimezone(UTC), CronSim(schedule.cron, after.astimezone(zone))
    if len(sim.hours) == 24 and len(schedule.cron.split()) == 5:
        # With a field of seconds cronsim goes by elapsed time, as it does for `*` but not `0-23`.
        sim = CronSim(f"0 {schedule.cron}", after.astimezone(zone))
    for each in sim:
        # Within one zone Python compares what the wall clock shows, which can go back.
        if (moment := each.astimezone(UTC)) > last:
            last = moment
            yield moment.astimezone(zone)


def next_time(schedule: Schedule, after: datetime) -> datetime | None:
    return next((each.astimezone(UTC) for each in times(schedule, after)), None)

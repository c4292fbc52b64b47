"""Time as people at work count it."""

from datetime import UTC, datetime, timedelta

DAY = timedelta(days=1)
A_MONDAY = datetime(1970, 1, 5, tzinfo=UTC)


def weekday_time(start: datetime, end: datetime) -> timedelta:
    """The part of a span that falls on Monday to Friday, in UTC."""

    def since_a_monday(moment: datetime) -> timedelta:
        weeks, rest = divmod(moment - A_MONDAY, 7 * DAY)
        return weeks * 5 * DAY + min(rest, 5 * DAY)

    return max(since_a_monday(end) - since_a_monday(start), timedelta())

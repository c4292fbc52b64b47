"""What DBOS is told, whichever database it has."""

from dbos import DBOSConfig, DBOSPortableJSONSerializer

POLL_SECONDS = 30.0
"""Only a fallback: a queue is woken whenever it gains a job or has room for one."""
COMMON: DBOSConfig = {
    "name": "wloop",
    # The default is a hash of the source, so an upgrade would strand what is queued.
    "application_version": "1",
    "serializer": DBOSPortableJSONSerializer(),
    "log_level": "ERROR",
    "enable_otlp": False,
}

"""The queues of a team, in its PostgreSQL database."""

import json
import logging
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dbos import DBOS, SetWorkflowID
from dbos import error as dbos_error

from wloop.jobs.due import Due
from wloop.server.queues.settings import COMMON, POLL_SECONDS
from wloop.store.postgres.connecting import plain_engine


@dataclass(frozen=True)
class Job:
    id: str
    key: tuple[str, str]
    agent: bool
    machine: str
    worker: str
    """The one that has begun it, if any."""
    over: bool
    refusal: Sequence[str]
    """The code and the words of why it was not done, if it was not."""


class TeamQueues:
    """One for each machine. `work` returns a job's `refusal`.

    A worker's id is never used again, so DBOS recovers nothing: the rows make a lost job due anew.
    """

    def __init__(
        self, url: str, machine: str, worker: str, work: Callable[[str, str], list[str]]
    ) -> None:
        @DBOS.workflow(name="job")
        def job(kind: str, subject: str) -> list[str]:
            return work(kind, subject)

        self._job, self._machine = job, machine
        DBOS(
            config={
                **COMMON,
                "executor_id": worker,
                "system_database_url": "postgresql://wloop@unused/wloop",
                "system_database_engine": plain_engine(url),
                "dbos_system_schema": "wloop_jobs",
                "use_listen_notify": False,
            }
        )
        logging.getLogger("dbos").addFilter(_is_news)
        DBOS.listen_queues([machine])
        DBOS.launch()
        DBOS.register_queue(machine, polling_interval_sec=POLL_SECONDS, on_conflict="always_update")

    def add(self, due: Due, machine: str) -> str:
        """Returns a mark that no other job has."""
        mark = secrets.token_hex(8)
        with SetWorkflowID(json.dumps([due.kind, due.subject, due.agent, machine, mark])):
            DBOS.enqueue_workflow(machine, self._job, due.kind, due.subject)
        return mark

    def wake(self) -> None:
        DBOS.wake_queue(self._machine)

    def jobs(self) -> list[Job]:
        found = []
        for it in DBOS.list_workflows(load_input=False):
            kind, subject, agent, machine, _ = json.loads(it.workflow_id)
            worker = it.executor_id if it.status == "PENDING" else None
            over, refusal = it.status not in ("ENQUEUED", "PENDING"), it.output or []
            key = kind, subject
            found.append(Job(it.workflow_id, key, agent, machine, worker or "", over, refusal))
        return found

    def forget(self, jobs: Sequence[Job]) -> None:
        if jobs:
            DBOS.delete_workflows([job.id for job in jobs])


def _is_news(record: logging.LogRecord) -> bool:
    """A worker that was frozen ends a job which has been taken out of its queue."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, dbos_error.DBOSNonExistentWorkflowError)

"""Made-up threads, which templates are rendered against at load."""

from datetime import UTC, datetime

from wloop.api import Reading
from wloop_plugin_slack.facts import ThreadFacts

SAMPLES = [
    Reading(
        title="Can someone look at the failed uploads?",
        basis="1790000600.000200",
        url="https://acme.slack.com/archives/C024/p1790000000000100",
        ref="#eng thread 1790000000.000100",
        short="#eng thread",
        contents="dana: Can someone look at the failed uploads?\nlee: They began with the deploy.",
        facts=ThreadFacts.model_construct(
            channel="C024",
            conversation="channel",
            live_task=True,
            items_open=2,
            items_resolved=1,
            items_unowned=1,
            items_unowned_age_days=3,
            fingerprint="5d41402abc4b",
        ),
    ),
    Reading(
        title="Is the release still on for Friday?",
        basis="1790090000.000400",
        url="https://acme.slack.com/archives/D031/p1790086400000300",
        ref="@dana thread 1790086400.000300",
        short="@dana thread",
        contents="you: Is the release still on for Friday?\ndana: Yes.",
        open=False,
        facts=ThreadFacts.model_construct(
            channel="D031",
            conversation="dm",
            started_by_me=True,
            closure_posted=True,
            items_resolved=1,
            ended=True,
            settled_at=datetime(2026, 9, 22, 16, tzinfo=UTC),
            fingerprint="7d793037a076",
        ),
    ),
]

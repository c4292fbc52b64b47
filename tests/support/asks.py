"""The notes plugin with people in its notes, and the ops of a ledger."""

from pathlib import Path

from tests.support import notes_plugin

WITH_PEOPLE = (
    Path(notes_plugin.__file__).read_text()
    + """
from dataclasses import replace

PEOPLE = {"me": "Pat", "note:dana": "Dana", "note:lee": "Lee"}
(PLAIN,) = wloop_providers()


class Conversations(Notes):
    def read(self, key):
        reading = super().read(key)
        return replace(reading, people=PEOPLE if "@" in reading.contents else {})

    refresh = read

    def poll(self):
        return ["one"]


@hookimpl
def wloop_providers():
    reply = replace(PLAIN.deliveries[0], text_field="text")
    return [replace(PLAIN, connect=Conversations, deliveries=[reply])]
"""
)


def create(summary, by="note:dana", on="me", **anchor):
    fields = {"kind": "request", "summary": summary, "requester": by, "waiting_on": on}
    return {"op": "create", "fields": fields, "anchor": anchor}


def resolve(item, resolution="done"):
    return {"op": "resolve", "item": item, "resolution": resolution}

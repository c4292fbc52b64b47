"""The notes plugin with people in its notes, and the ops of a ledger."""

from pathlib import Path

from tests.support import notes_plugin

WITH_PEOPLE = (
    Path(notes_plugin.__file__)
    .read_text()
    .replace("contents=text,", 'contents=text, people=PEOPLE if "@" in text else {},')
    .replace("class Settings", 'PEOPLE = {"me": "Pat", "note:dana": "Dana"}\nclass Settings')
)


def create(summary, by="note:dana", on="me", **anchor):
    fields = {"kind": "request", "summary": summary, "requester": by, "waiting_on": on}
    return {"op": "create", "fields": fields, "anchor": anchor}


def resolve(item, resolution="done"):
    return {"op": "resolve", "item": item, "resolution": resolution}

"""Made-up turns. Instructions are rendered for each at load, so that every branch is tried."""

from collections.abc import Iterator
from dataclasses import replace

from wloop.api import Provider, Reading, Unit
from wloop.profile.context import NO_GUIDE, Earlier, Situation
from wloop.profile.manifest import InputValue, Manifest
from wloop.profile.slots import SAMPLES

INPUTS: dict[str, InputValue] = {"bool": True, "text": "sample", "list": ["one", "two"]}
HISTORY = [
    Earlier(
        intent="review",
        state="done",
        head="1" * 40,
        summary="Done.",
        next="Look.",
        verdict="COMMENT",
        artifact="So far.",
        said=["Sent."],
        ledger=["resolve 1: done"],
    )
]
GUIDE = NO_GUIDE | {
    "Parts": [{"Label": "A guide", "Level": 3, "Text": "Be brief."}],
    "Delegates": {"sample": ["one"]},
}
RESUME = {
    "Question": {
        "Text": "Which one?",
        "Recommend": "one",
        "Options": [{"ID": "one", "Label": "The first", "Publishes": False}],
    },
    "Answer": "one",
    "Notes": "Half way.",
    "Head": "1" * 40,
    "CurrentHead": "2" * 40,
    "Verdict": "COMMENT",
    "Blocking": 0,
    "NonBlocking": 1,
    "ArtifactKind": "review-draft",
    "ArtifactBody": "So far.",
    "Items": [{"Path": "a.py", "Line": 1, "Body": "Here."}],
    "Drafts": [
        {
            "ID": "1",
            "Kind": "review",
            "State": "held",
            "Basis": "1",
            "CurrentBasis": "2",
            "Stale": True,
        }
    ],
}
WHY = {
    "Workflow": "sample",
    "Trigger": "event",
    "Event": "push",
    "EventData": "",
    "Matched": [{"Name": "unit.ref", "Value": "sample"}],
}
KNOWN = {
    "Items": [
        {
            "ID": "1",
            "Kind": "question",
            "Summary": "When?",
            "WaitingOn": "me",
            "Since": SAMPLES["timestamp"],
        }
    ],
    "Dossier": {"Path": "dossier", "Granted": True, "Merged": ["one"]},
    "Local": "One commit.",
    "Queued": True,
    "AutomatedReviewers": ["bot"],
}
BRIEF = {
    **dict.fromkeys(("Goal", "Context", "RiskWhy"), "Sample."),
    **{key: ["one"] for key in ("OpenQuestions", "Tags", "Files")},
    "Kind": "fix",
    "Size": "s",
    "Risk": "low",
    "HeadMoved": True,
    "OlderFormat": False,
}


def plain(manifest: Manifest, provider: Provider, reading: Reading) -> Situation:
    return Situation(
        turn="0" * 12,
        agent="sample",
        unit=Unit(provider.id, reading.ref or "sample"),
        reading=reading,
        inputs={name: each.zero for name, each in manifest.inputs.items()},
    )


def situations(manifest: Manifest, provider: Provider) -> Iterator[Situation]:
    inputs = {name: INPUTS[each.type] for name, each in manifest.inputs.items()}
    brief = BRIEF | {"Extra": dict.fromkeys(manifest.brief.need, "sample")}
    guides = {"Guide": GUIDE, "Guides": {each.profile: GUIDE for each in manifest.also_profile}}
    for reading in provider.samples:
        bare = plain(manifest, provider, reading)
        extras = {**KNOWN, **guides, "Brief": brief}
        full = replace(bare, inputs=inputs, guidance="Be brief.", history=HISTORY, extras=extras)
        yield from (bare, full)
        yield replace(bare, extras={"Resume": RESUME | {"Question": None, "Answer": ""}})
        yield replace(full, extras=extras | {"Resume": RESUME})
    yield replace(
        bare, extras={"Why": WHY, "BriefMissing": "none was made", "FollowUpApproval": True}
    )
    yield replace(bare, dry_run=True)
    if "headless" in manifest.runners:
        yield replace(bare, headless=True)
    if len(inputs) > 1:
        yield from (replace(bare, inputs={**bare.inputs, name: inputs[name]}) for name in inputs)

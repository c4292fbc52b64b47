"""The headless runner: one read-only call, whose answer holds its record and its drafts."""

import secrets
from functools import partial

from pydantic import BaseModel, Field, create_model

from wloop.api import Refused
from wloop.outbox.payloads import parse
from wloop.profile.context import Situation
from wloop.profile.wrapper import MAX_DRAFTS, Wrapper
from wloop.turns.job import Job
from wloop.turns.replies import answer_format, last_object
from wloop.turns.tools.assignment import Json
from wloop.turns.tools.toolbox import Toolbox


class Answer(BaseModel, extra="forbid"):
    record: Json
    drafts: list[Json] = Field([], max_length=MAX_DRAFTS)
    log: str = Field("", max_length=4000, description="What you did, for the transcript.")


def prompt(
    wrapper: Wrapper, situation: Situation, repo: str, instructions: str, toolbox: Toolbox
) -> str:
    before, begin, end, after = wrapper.render(situation, secrets.token_hex(8), repo)
    propose = toolbox.drafts.tools.get("draft_propose")
    draft, most = (propose.arguments, MAX_DRAFTS) if propose else (dict, 0)
    shape = create_model(
        "Answer",
        __base__=Answer,
        record=(toolbox.record, ...),
        drafts=(list[draft], Field([], max_length=most)),  # type: ignore[valid-type]
    )
    opening = f"Headless turn {situation.turn}."
    pieces = [opening, before, begin, instructions, end, after, answer_format(shape)]
    return "\n\n".join(piece.strip() for piece in pieces if piece.strip()) + "\n"


def settle(job: Job, toolbox: Toolbox) -> None:
    """Do for the agent what its answer asks. Good drafts are kept even if the rest is bad."""
    found = last_object(job.last_words)
    if toolbox.ended or found is None:
        return
    try:
        answer = parse(Answer, found)
    except Refused as error:
        raise Refused("bad_answer", f"its answer is malformed: {error}") from None
    if answer.log:
        job.say("result", answer.log)
    steps = {
        f"drafts[{index}]": partial(toolbox.drafts.propose, draft)
        for index, draft in enumerate(answer.drafts)
    }
    faults = []
    for name, step in {**steps, "record": partial(toolbox.parse_record, answer.record)}.items():
        try:
            step()
        except Refused as error:
            faults += [f"{name}.{line}" for line in str(error).splitlines()]
    if faults:
        raise Refused("bad_answer", f"its answer is malformed: {'; '.join(faults)}")
    toolbox.end(answer.record)

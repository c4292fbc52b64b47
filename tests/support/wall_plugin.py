"""A provider that passes every check, for tests to break. Its service is a list in memory."""

import os
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel

from wloop import api, hookimpl

POSTS, LOSING, ENVIRONMENTS = [], [], []


class Settings(BaseModel, extra="forbid"):
    place: str = ""


class Last(api.Facts):
    at: Annotated[datetime, api.Fact("When.")] = datetime(2026, 1, 1, tzinfo=UTC)


class WallFacts(api.Facts):
    mood: Annotated[Literal["calm", "loud"], api.Fact("Its tone.")] = "calm"
    posts: Annotated[int, api.Fact("How many.")]
    last: Annotated[Last, api.Fact("The newest.")] = Last()


class Scrawl(api.Payload):
    text: str

    def parts(self):
        return [api.Part(name="text", text=self.text, field=["text"])]


def write(post):
    POSTS.append(post.receipt)
    if LOSING and LOSING.pop():
        raise TimeoutError


class Walls:
    def __init__(self, host):
        ENVIRONMENTS.append({**os.environ, "cwd": Path.cwd(), "place": host.config(Settings).place})

    def read(self, key):
        facts = WallFacts.model_construct(posts=len(POSTS))
        events = [api.Event(kind="built", key="1")]
        return api.Reading(title=key, basis="1", facts=facts, events=events, data={"Size": 2})

    def poll(self):
        return ["w2"]

    def refresh(self, key):
        return self.read(key)

    def publish(self, post):
        write(post)
        return api.Posted(id=post.receipt)

    def verify(self, post):
        return api.Posted(id=post.receipt) if post.receipt in POSTS else None


def parse_key(text):
    return text.lower() if re.fullmatch("[wW][0-9]{1,9}", text) else None


@contextmanager
def double(directory):
    POSTS.clear()
    yield api.Double(
        key="w1",
        settings={"place": "the double"},
        secrets={"WALL_TOKEN": "dummy"},
        payloads=[("scrawl", Scrawl(text="Hello."))],
        writes=lambda: len(POSTS),
        lose_answer=lambda: LOSING.append(True),
    )


@hookimpl
def wloop_providers():
    facts = WallFacts.model_construct(mood="loud", posts=3)
    wall = api.Provider(
        id="wall",
        noun="wall",
        parse_key=parse_key,
        connect=Walls,
        facts=WallFacts,
        template_root="Wall",
        samples=[api.Reading(title="A wall", basis="1", facts=facts, data={"Size": 1})],
        deliveries=[api.Delivery(name="scrawl", doc="Words.", payload=Scrawl, text_field="text")],
        write_window=timedelta(seconds=10),
        events=["built"],
        endings=["wall.mood"],
        sample_keys=["W7"],
        double=double,
    )
    return [wall]


@hookimpl
def wloop_profile():
    return Path(__file__).with_name("walls")


@hookimpl
def wloop_config():
    return Settings
